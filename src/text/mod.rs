//! Spans, edits, lines and positions in plain text.

mod edit;
pub mod lines;
mod position;
mod same;
mod span;
mod visible;

pub use edit::{Edit, apply, edits_between};
pub use position::{Encoding, LineIndex, Position};
pub use same::same;
pub use span::Span;
pub use visible::{steers, visible};
