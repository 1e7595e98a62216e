//! The one loader, which both front ends use: it finds a workspace's files and settings, and reads what has changed.

mod charts;
mod inputs;
mod loader;
mod past;
mod resolver;
mod root;
mod settings_file;
mod source;

pub use charts::chart_around;
pub use loader::{Loader, Observer, Store, Update};
pub use resolver::{Resolved, SettingsResolver};
pub use root::{Plan, Root, may_be_in_unit};
pub use settings_file::FILE_NAME as SETTINGS_FILE;
