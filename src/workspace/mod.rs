//! The files that are known, their settings, and which objects are deployed together.

mod cluster;
pub mod disk;
mod file;
pub mod helm;
mod index;
mod links;
mod patches;
mod schemas;
mod scope;
mod secrets;
pub mod settings;
pub mod settings_file;
mod snapshot;

pub use file::File;
pub use scope::Scope;
pub use settings::{Level, Settings};
pub use snapshot::{Reads, Workspace};
