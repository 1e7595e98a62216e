//! What is deployed: files, the units that renderers make of them, and how an object finds those beside it.

pub mod cache;
mod cancellation;
mod cluster;
mod file;
pub mod guard;
pub mod helm;
mod incomplete;
mod index;
mod key;
pub mod library;
mod links;
mod patch_schema;
mod policies;
mod problem;
mod reads;
mod renderer;
mod schemas;
mod scope;
pub mod secrets;
mod selection;
pub mod settings;
mod unit;
mod workspace;

pub use cache::Remote;
pub use cancellation::{Cancellation, Cancelled, cancellable};
pub use file::{File, Files};
pub use index::{SharedMap, hash};
pub use patch_schema::{OPERATIONS, PatchSchema, pointer};
pub use problem::{Problem, ProblemKind};
pub use reads::Reads;
pub use renderer::{Asset, Change, Link, Need, Output, Recipe, Renderer};
pub use scope::Scope;
pub use settings::{Level, Settings};
pub use unit::{History, Member, Unit, UnitId, short_names};
pub use workspace::{DefinitionSource, Workspace};
