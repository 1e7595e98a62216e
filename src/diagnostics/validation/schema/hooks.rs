//! Where checks of particular built-in fields and types join the walk, at the cost of one index lookup a node.
//!
//! Neither is called under a `status`, which the server does not validate. The `metadata` of a custom resource is a
//! built-in `ObjectMeta`, so they apply there too.

use super::deprecated_field;
use crate::diagnostics::prelude::*;
use crate::diagnostics::validation::constraints;
use crate::schema::{Field, Schema};

/// Sees each field that is set, and is unknown or passed the schema. A collection's contents may not have.
pub fn field<'a>(cx: &mut Context<'a>, field: Field<'a>, value: Node<'a>) {
    deprecated_field::check(cx, field, value);
}

/// Sees each written object, unless one of its own fields is misspelt, misplaced or refused by the schema.
pub fn object<'a>(cx: &mut Context<'a>, schema: Schema<'a>, node: Node<'a>) {
    constraints::check(cx, schema, node);
}
