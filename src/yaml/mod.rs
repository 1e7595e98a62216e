//! Text to trees with spans, read as kubectl reads it. Knows nothing of Kubernetes.

mod builder;
mod cursor;
pub mod edit;
mod limits;
mod literal;
mod node;
mod parse;
mod scalar;
mod scratch;
mod stream;
mod syntax;
mod tree;

pub use limits::MAX_FILE_BYTES;
pub use node::Node;
pub use stream::{Document, Stream};
pub use syntax::SyntaxError;
pub use tree::{Alias, Change, DocId, Duplicate, Kind, NodeId, Place, Style, Tree};
