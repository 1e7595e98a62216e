//! Ties what a policy has worked out to the values that went into it, so that it can be hidden if one is secret.

use std::sync::Arc;

use super::request::Cluster;
use super::value::Origin;
use crate::message::{Message, Origins};
use crate::yaml::{Computed, NodeId, Tree};

/// The nodes that origins name, in `trees` or in the objects that `cluster` has given out.
pub fn inputs(origins: &[Origin], trees: &[&Arc<Tree>], cluster: &dyn Cluster) -> Vec<(Arc<Tree>, NodeId)> {
    let mut found = Vec::new();
    for (document, id) in origins.iter().flatten() {
        let own = trees.iter().find(|it| it.id() == *document).map(|it| Arc::clone(it));
        let Some(tree) = own.or_else(|| cluster.tree(*document)) else { continue };
        // An earlier policy may have worked out this very input.
        for earlier in tree.computed() {
            let mut texts = tree.node(*id).descendants().flat_map(|it| [it.name(), it.text()]);
            if texts.any(|text| earlier.texts.iter().any(|it| it == text)) {
                found.extend_from_slice(&earlier.inputs);
            }
        }
        found.push((tree, *id));
    }
    found.sort_by_key(|(tree, id)| (tree.id(), *id));
    found.dedup_by_key(|(tree, id)| (tree.id(), *id));
    found
}

/// A message that is shown as `stand_in` if one of its inputs is secret.
pub fn message(text: String, stand_in: String, inputs: Vec<(Arc<Tree>, NodeId)>) -> Message {
    let mut origins = Origins::default();
    if !inputs.is_empty() && text != stand_in {
        origins.computed.push(Arc::new(Computed { texts: vec![text.clone()], stand_in: Some(stand_in), inputs }));
    }
    Message::new(text, origins)
}
