//! The files that are known, their settings, and which objects are deployed together.

mod cluster;
pub mod disk;
mod file;
pub mod guard;
pub mod helm;
mod index;
pub mod kustomize;
mod links;
pub mod listing;
mod reads;
mod schemas;
mod scope;
pub mod secrets;
pub mod settings;
pub mod settings_file;
mod sharded;
mod snapshot;

pub use file::File;
pub use kustomize::Standing;
pub use reads::Reads;
pub use scope::Scope;
pub use settings::{Level, Settings};
pub use snapshot::Workspace;
