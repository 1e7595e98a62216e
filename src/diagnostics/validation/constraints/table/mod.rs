//! What the server demands of each built-in type, beyond the types, required fields and allowed values in `schemas/`.
//!
//! A row is a path from the type and the demands on what is there; `""` is the type itself.

use super::Constraint::{self, *};
use super::Format::*;
use super::Row;
use crate::diagnostics::validation::cross_field::*;

macro_rules! table {
    ($($($name:literal)+ { $($path:literal => $($constraint:expr),+;)+ })+) => {
        pub static TABLE: Table = &[$((&[$($name),+], &[$(($path, &[$($constraint),+])),+])),+];
    };
}

const COUNT: Constraint = Range(0, i64::MAX);
const ONE_OR_MORE: Constraint = Range(1, i64::MAX);
const PORT_NUMBER: Constraint = Range(1, 65535);
/// Zero stands for "not set".
const OPTIONAL_PORT: Constraint = Range(0, 65535);
const UNIX_ID: Constraint = Range(0, i32::MAX as i64);

mod cluster;
mod devices;
mod pods;
mod workloads;

/// Each entry is the names of some types, and the rows that hold for them.
type Table = &'static [(&'static [&'static str], &'static [Row])];

pub fn entries() -> impl Iterator<Item = &'static (&'static [&'static str], &'static [Row])> {
    [pods::TABLE, workloads::TABLE, cluster::TABLE, devices::TABLE].into_iter().flatten()
}
