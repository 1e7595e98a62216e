//! The files that are known, their settings, and which objects are deployed together.

pub mod disk;
mod file;
mod patches;
mod scope;
mod secrets;
pub mod settings;
pub mod settings_file;
mod snapshot;

pub use file::File;
pub use scope::Scope;
pub use settings::{Level, Settings};
pub use snapshot::Workspace;
