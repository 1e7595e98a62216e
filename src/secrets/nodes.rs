//! The values of written or rendered objects, for `render` and `diff`.

use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::flows::Flows;
use super::names::name_of;
use super::objects::{is_in_secret, is_leaf, is_secret_in_a_string, is_secret_object};
use super::{DocumentSecrets, MASK, SecretValue, Secrets, intersect, occurrences, with_masks};
use crate::text::Span;
use crate::yaml::{Computed, DocId, Node, Tree};

/// A shorter secret cannot be told from the text around it, so it is found by its origin.
const SHORTEST_PART: usize = 3;

/// What is secret in one tree.
pub struct TreeSecrets<'s> {
    secrets: &'s Secrets<'s>,
    /// Looking above each node is slow in a large CRD, and few trees hold a Secret.
    holds_secret_object: bool,
    /// The written documents with secrets that it is made from.
    sources: Vec<(DocId, Arc<DocumentSecrets>)>,
    files: Vec<Arc<Flows>>,
    /// What policies have worked out for it from secrets.
    computed: Vec<String>,
}

impl Secrets<'_> {
    pub fn in_tree(&self, tree: &Tree) -> TreeSecrets<'_> {
        let from_secrets = tree.computed().iter().filter(|it| self.is_computed_from_secret(it));
        TreeSecrets { computed: from_secrets.flat_map(|it| it.texts.clone()).collect(), ..self.written_in(tree) }
    }

    pub(super) fn is_computed_from_secret(&self, computed: &Computed) -> bool {
        computed.inputs.chunk_by(|a, b| a.0.id() == b.0.id()).any(|inputs| {
            let secrets = self.written_in(&inputs[0].0);
            let mut nodes = inputs.iter().flat_map(|(tree, id)| tree.node(*id).descendants());
            nodes.any(|node| secrets.masked_anywhere(node).is_some())
        })
    }

    fn written_in(&self, tree: &Tree) -> TreeSecrets<'_> {
        let mut sources = Vec::new();
        for source in tree.sources() {
            let place = source.place(Span::at(0));
            if let Some((document, _)) = self.document_at(&place)
                && document.concerns_secret
                && sources.iter().all(|(known, _)| *known != place.doc)
            {
                sources.push((place.doc, document));
            }
        }
        TreeSecrets {
            secrets: self,
            holds_secret_object: tree.nodes().any(is_secret_object),
            sources,
            files: self.with_credentials(tree.sources().chain([tree]).map(Tree::file)),
            computed: Vec::new(),
        }
    }
}

impl TreeSecrets<'_> {
    /// The text to print in place of a scalar or a key. `None` if it has no secret in it.
    pub fn masked(&self, node: Node) -> Option<String> {
        if !is_leaf(node) {
            return None;
        }
        if (self.holds_secret_object && is_in_secret(node)) || is_secret_in_a_string(node) {
            return Some(MASK.to_owned());
        }
        let text = node.text();
        if self.computed.iter().any(|it| it == text) {
            return Some(MASK.to_owned());
        }
        let mut found = Vec::new();
        if !node.is_key() && !text.is_empty() {
            for (origin, value) in self.secret_origins(node) {
                let encoded = BASE64_STANDARD.encode(&value.text);
                let spelled = [value.text.trim(), &encoded].into_iter().find(|it| text.contains(it));
                match spelled {
                    Some(spelled) if spelled.len() >= SHORTEST_PART => found.extend(occurrences(text, spelled)),
                    Some(_) => found.extend(printed_from(node, origin)),
                    None if is_derived(node, origin, value) => found.extend(printed_from(node, origin)),
                    None => {}
                }
            }
        }
        // A name is public, even if somebody also uses it as a password.
        if node.is_key() || !["name", "namespace", "image"].contains(&node.name()) {
            found.extend(self.secrets.credentials_in(text, lead_of(node), &self.files));
        }
        (!found.is_empty()).then(|| with_masks(text, found))
    }

    fn secret_origins<'n>(&self, node: Node<'n>) -> Vec<(Node<'n>, &SecretValue)> {
        let mut found = Vec::new();
        if self.sources.is_empty() {
            return found;
        }
        for origin in node.origins() {
            let place = origin.place();
            let Some((_, document)) = self.sources.iter().find(|(id, _)| *id == place.doc) else { continue };
            for value in document.values.iter().filter(|value| intersect(value.span, place.span)) {
                // All values in one quoted string have the same place.
                let is_other_value =
                    !origin.tree().is_editable() && is_leaf(origin) && !origin.text().contains(&value.text);
                if !is_other_value {
                    found.push((origin, value));
                }
            }
        }
        found
    }

    /// Whether a key on the way to `node` may be a piece of a secret.
    pub fn has_secret_key(&self, node: Node) -> bool {
        std::iter::once(node).chain(node.ancestors()).any(|step| self.masked(step.key()).is_some())
    }

    /// Whether a scalar is written where the text may be a Secret's, as in a document that does not parse.
    fn is_in_hidden_text(&self, node: Node) -> bool {
        let Some((_, document)) = self.sources.iter().find(|(id, _)| *id == node.tree().id()) else { return false };
        is_leaf(node)
            && document.hidden.iter().any(|span| span.start <= node.span().start && node.span().end <= span.end)
    }

    /// [`Self::masked`], for a tree that may not have parsed or built.
    pub fn masked_anywhere(&self, node: Node) -> Option<String> {
        self.masked(node).or_else(|| self.is_in_hidden_text(node).then(|| MASK.to_owned()))
    }

    /// `value`, which is that of `node` or what the server makes of it, with a mask in place of each secret.
    pub fn masked_json(&self, value: &Value, node: Node) -> Value {
        match value {
            Value::Null => Value::Null,
            Value::Array(items) => {
                items.iter().enumerate().map(|(at, item)| self.masked_json(item, node.item(at))).collect()
            }
            Value::Object(entries) => {
                let mut masked = serde_json::Map::new();
                for (key, inner) in entries {
                    let inner_node = node.get(key);
                    let key = self.masked(inner_node.key()).unwrap_or(key.clone());
                    masked.insert(key, self.masked_json(inner, inner_node));
                }
                masked.into()
            }
            // The server has filled it in or moved it, as it moves `stringData` into `data`.
            _ if !is_leaf(node)
                && node.ancestors().any(is_secret_object)
                && !node.ancestors().any(|it| it.name() == "metadata") =>
            {
                MASK.into()
            }
            _ => self.masked_anywhere(node).map_or_else(|| value.clone(), Value::from),
        }
    }
}

/// The parts of a scalar that come from `origin`. Where that is not recorded, it is all of the scalar.
fn printed_from(node: Node, origin: Node) -> Vec<Range<usize>> {
    let own = node.stretches().filter(|(span, from)| *from == origin && !span.is_empty());
    let mut ranges: Vec<Range<usize>> = own.map(|(span, _)| span.range()).collect();
    if ranges.is_empty() {
        ranges.push(0..node.text().len());
    }
    ranges
}

/// Whether `node` was worked out from a credential that it does not spell, as a hash is.
fn is_derived(node: Node, origin: Node, value: &SecretValue) -> bool {
    // An unknown value shows only its placeholder. A value that was cut out of a longer text has only its own part.
    let is_other_part = origin.text() != value.text && origin.text().contains(node.text());
    let is_same_text = origin.text() == node.text();
    value.is_credential && is_leaf(origin) && !node.is_unknown() && (is_same_text || !is_other_part)
}

/// The name of a value or, in a list of arguments, the flag before it.
fn lead_of(node: Node<'_>) -> &str {
    if node.is_key() {
        return "";
    }
    match (node.parent(), name_of(node)) {
        (Some(list), "") if ["args", "command"].contains(&list.name()) => {
            node.position().and_then(|at| at.checked_sub(1)).map_or("", |before| list.item(before).text())
        }
        (_, name) => name,
    }
}
