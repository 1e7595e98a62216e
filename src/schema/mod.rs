//! What fields an object may have: the built-in types of each version, and CustomResourceDefinitions.
//!
//! [`Schema`] reads the same over both. Nothing here knows of files or words a message.

mod built_in;
mod cel;
mod constraints;
mod cursor;
mod custom;
mod dropped;
pub mod expression;
pub mod format;
mod gates;
mod index;
pub mod json_schema;
mod kinds;
mod pattern;
mod removed;
#[cfg(test)]
mod tests;
mod version;

pub use cel::{Breach, Budget, CelValue, call_cel_function, parse_policy_expression};
pub use constraints::{Constraint, Measure, Relation};
pub use cursor::{Field, Schema, Type};
pub use custom::{Custom, Definition};
pub use gates::{Features, Gate, GateSettings};
pub use index::{FieldIndex, TypeIndex};
pub use kinds::{BuiltInKind, is_built_in_group, kinds};
pub use pattern::{compile as go_regex, is_unreadable_pattern, with_compiled as with_go_regex};
pub use removed::Removed;
pub use version::{Version, Versions};
