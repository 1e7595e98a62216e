//! The schema that a patch is written against.

use crate::schema::{Schema, Type};
use crate::yaml::Node;

/// The operations of a JSON patch.
pub const OPERATIONS: [&str; 6] = ["add", "remove", "replace", "move", "copy", "test"];

/// The steps of a JSON pointer.
pub fn pointer(text: &str) -> Vec<String> {
    text.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}

/// Holds the schema of the objects that a patch is aimed at.
#[derive(Clone, Copy)]
pub struct PatchSchema<'a>(pub Schema<'a>);

impl<'a> PatchSchema<'a> {
    /// The schema of a node in the patch; for a key, that of its value. In a JSON patch only a `value` has one.
    pub fn schema_at(self, node: Node) -> Option<Schema<'a>> {
        let root = node.tree().root();
        if !root.is_seq() {
            return self.0.at(root, node);
        }
        let operation = node.ancestors().find(|it| it.parent() == Some(root))?;
        let value = operation.get("value");
        std::iter::once(node).chain(node.ancestors()).find(|it| *it == value)?;
        let descend = |schema: Schema<'a>, step: &String| match schema.ty() {
            Type::List => schema.item(),
            _ => schema.get(step),
        };
        pointer(operation.get("path").str()?).iter().try_fold(self.0, descend)?.at(value, node)
    }
}
