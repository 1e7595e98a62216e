//! Whole documents about a workspace, which the commands print and the editor shows: `explain`, the report and `render`.

pub mod explain;
pub mod kyverno_test;
pub mod render;
pub mod why;

pub use explain::align;
