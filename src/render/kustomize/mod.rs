//! Kustomize, in memory. Nothing is fetched or run: what cannot be followed becomes unknown.

mod amended;
mod build;
mod charts;
mod crds;
mod evaluate;
mod field_path;
mod fields;
mod fragment;
mod generate;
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
mod merge;
mod order;
mod output;
mod patch;
mod patch_target;
mod plugins;
mod problem;
mod references;
mod refusals;
mod remote;
mod renderer;
mod replacements;
mod resource;
mod resources;
mod schema;
mod secrets;
mod select;
mod trace;
mod transform;
mod unlisted;
mod vars;
mod wording;

pub use amended::{Amendments, Made, MadeObject, Precision, Start, add_metadata, amended};
pub use images::image_parts;
pub use include::is_whole;
pub use kustomization::{FILE_NAMES, Kustomization, has_kustomization_name, joined};
use kustomization::{KustomizeFile, PathUse};
use problem::{Fault, Located, Problem, Refusal};
pub use renderer::{Kustomize, file_in, folders_using};

/// How many kustomizations may lie inside one another.
const MAX_NESTING: usize = 64;
/// How many objects, kustomizations and copied values one build may take in.
const MAX_PARTS: usize = 200_000;
pub use renderer::units_with_chart;
