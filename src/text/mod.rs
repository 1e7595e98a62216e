//! Spans, edits, lines and positions in plain text.

mod edit;
pub mod lines;
mod position;
mod same;
mod span;

pub use edit::{Edit, apply};
pub use position::{Encoding, LineIndex, Position};
pub use same::same;
pub use span::Span;
