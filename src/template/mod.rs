//! Go templates and Helm's functions. Each value and each stretch of output knows where it came from.
//!
//! Nothing here knows of Kubernetes or of files, and nothing reads the environment, a clock or a network.

mod calls;
mod control;
mod convert;
mod dialect;
mod encode;
mod evaluate;
mod fault;
mod fill;
mod format;
mod functions;
pub mod lex;
mod origin;
mod parse;
mod recorder;
mod select;
pub mod survey;
pub mod syntax;
mod value;
mod version;
mod writer;

pub use convert::is_bare_action;
pub use dialect::{Dialect, MissingKey};
pub use encode::yaml::{natural_order, to_pretty_yaml, to_yaml};
pub use evaluate::{Demands, Engine, NO_VALUE, Routes, Watch, with_deep_stack};
pub use fault::{Fault, FaultKind, Mend};
pub use fill::{Filler, printed};
pub use functions::{Function, Shape, all_functions, application_set, files, function, helmfile, resource_set};
pub use origin::{Doubt, Form, Mark, Origin, Site, Source};
pub use recorder::{Read, Recorder};
pub use syntax::Template;
pub use value::{Blob, Data, Entry, ListKind, Map, MapKind, Value};
pub use version::{Range as VersionRange, Version};
pub use writer::Writer;
