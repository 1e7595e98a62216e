//! Text to trees with spans, read as kubectl reads it. Knows nothing of Kubernetes.

mod alignment;
mod caret;
mod composed;
mod computed;
mod content;
mod core_schema;
mod draft;
pub mod edit;
mod embedded;
pub mod format;
mod freeze;
mod generated;
#[cfg(any(test, fuzzing))]
pub mod invariants;
mod limits;
mod literal;
mod node;
mod origin;
mod parse;
mod print;
mod scalar;
mod slot;
mod stream;
#[cfg(test)]
mod tests;
mod token;
mod trace;
mod tree;

pub use caret::Caret;
pub use composed::Composed;
pub use computed::Computed;
pub use draft::Draft;
pub use freeze::Extent;
pub use generated::Gap;
pub use limits::{MAX_DEPTH, MAX_FILE_BYTES};
pub use node::Node;
pub use parse::SyntaxError;
pub use print::{Printer, UNKNOWN};
pub use scalar::{has_placeholder, int as parse_int, resolve};
pub use stream::{Document, Stream};
pub use token::Lead;
pub use trace::{Printed, Written};
pub use tree::{Alias, Change, DocId, Duplicate, Kind, NodeId, Place, Style, Tree};
