//! Helm: a chart and its values become objects whose nodes lead back to templates and values files.

mod archive;
mod built_ins;
mod chart;
mod dependencies;
mod faults;
mod helmignore;
mod manifests;
mod metadata;
mod order;
mod outline;
mod package;
mod pitfalls;
mod release;
mod renderer;
mod set;
mod trace;
mod unread;
mod values;
mod values_schema;

pub use built_ins::members as built_in_members;
pub use metadata::ChartFile;
pub use outline::{KeyPath, Outline};
pub use release::{Manifest, Release, Rendered, Values};
pub use renderer::Helm;
pub use set::{Typing, check as check_assignments};
