//! The fields of a kustomization.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use crate::schema::{Custom, Definition};
use crate::yaml::{Stream, Tree};

static DEFINITION: LazyLock<(Arc<Tree>, Definition)> = LazyLock::new(|| {
    let stream = Stream::parse(Path::new("schema.yaml").into(), include_str!("schema.yaml"));
    let tree = stream.documents()[0].tree.clone();
    let definition = Definition::read(tree.root());
    (tree, definition)
});

pub fn of_kustomization() -> Option<&'static Custom> {
    let (tree, definition) = &*DEFINITION;
    definition.versions.first()?.schema(tree)
}
