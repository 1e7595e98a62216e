//! Placing all of a cluster's pods on its nodes.
//!
//! A real scheduler takes pods one by one, and may run out of room by bad luck. What is claimed here holds whatever
//! the order: a quick packing shows that the pods fit, and only a bound or a complete search shows that they cannot.

mod alone;
mod model;
mod packing;
mod proof;
mod shortage;
pub mod terms;

pub use model::{Model, PLENTY, Revisions};
pub use packing::{Packing, Strategy};
use proof::Obstacle;
pub use proof::Verdict;
pub use shortage::{Cause, Moment, Shortage, shortages};

/// Kubernetes' own limits. Nothing is said of a cluster with more nodes or pods than these.
pub const MOST_NODES: i64 = 5_000;
pub const MOST_PODS: i64 = 150_000;
