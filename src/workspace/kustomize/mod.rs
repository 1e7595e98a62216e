//! Kustomize, in memory. Nothing is fetched or run: what cannot be followed becomes unknown.

mod aim;
mod build;
mod crds;
mod evaluate;
mod field_path;
mod fields;
mod fragment;
mod generate;
mod graph;
mod hash;
mod header;
mod history;
mod images;
mod include;
mod json_patch;
mod kustomization;
mod labels;
mod lazy;
mod list_keys;
mod members;
mod merge;
mod order;
mod output;
mod patch;
mod plugins;
mod probe;
mod problem;
mod reference_fields;
mod references;
mod replacements;
mod resource;
mod resources;
pub mod schema;
mod select;
mod tables;
mod trace;
mod transform;
mod vars;

pub use aim::Aim;
pub use build::{Build, overlay_names};
pub(super) use fragment::has_directives;
pub use graph::{Graph, Standing, Unparsed};
pub use json_patch::OPERATIONS;
pub use kustomization::{FILE_NAMES, Kustomization, Role, has_kustomization_name};
pub use members::Member;
pub use output::Output;
pub use probe::probe;
pub use problem::{Fault, Located, Problem, Refusal};

/// How many kustomizations may lie inside one another.
pub const MAX_NESTING: usize = 64;
/// How many objects, kustomizations and copied values one build may take in.
pub const MAX_PARTS: usize = 200_000;
