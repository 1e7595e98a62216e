//! Text to trees with spans, read as kubectl reads it. Knows nothing of Kubernetes.

mod builder;
mod caret;
mod content;
mod cursor;
mod dialect;
mod doubt;
mod draft;
pub mod edit;
mod embedded;
mod freeze;
#[cfg(any(test, fuzzing))]
pub mod invariants;
mod limits;
mod line;
mod literal;
mod mend;
mod node;
mod parse;
mod repair;
mod scalar;
mod scratch;
mod slot;
mod stream;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod token;
mod tree;

pub use caret::Caret;
pub use draft::Draft;
pub use freeze::Extent;
pub use limits::{MAX_DEPTH, MAX_FILE_BYTES};
pub use node::Node;
pub use stream::{Document, Stream};
pub use syntax::SyntaxError;
pub use token::Lead;
pub use tree::{Alias, Change, DocId, Duplicate, Kind, NodeId, Place, Style, Tree};
