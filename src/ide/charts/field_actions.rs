//! A container's actions, on the block of values that becomes that container or its `resources`.
//!
//! Each is made on a copy of the rendered object. If it changes nothing but that block, the change is written to the values.

use serde_json::Value;

use super::fields::{MARKER, with_marker_key};
use crate::diagnostics::{Fix, Purpose};
use crate::ide::actions::pod_fixes;
use crate::ide::{Action, Analysis};
use crate::message::Origins;
use crate::model::File;
use crate::text::{self, Edit, Span};
use crate::yaml::Node;
use crate::yaml::edit::{self, Literal};

impl Analysis<'_> {
    pub(in crate::ide) fn field_actions(&self, offset: u32) -> Option<Vec<Action>> {
        let document = self.document_at(offset);
        let node = document.tree.node_at(offset - document.offset)?.value();
        // An editor asks at each move of the cursor, so the chart is rendered only where an action is likely.
        let is_likely = |it: &Node| {
            it.name().to_lowercase().ends_with("resources") || (it.position().is_some() && it.get("image").is_set())
        };
        let block = std::iter::once(node).chain(node.ancestors()).find(is_likely)?;
        let (_, entry) = self.values_outline(offset, block)?;
        let (object, marker) = self.destination(&entry.chart, entry.values_with(0, with_marker_key(block))).field?;
        let field = object.tree().node(marker).parent()?;

        let mut rendered = object.root().to_json();
        remove_marker(&mut rendered);
        let copy = self.file.with_text(&rendered.to_string());
        let old = counterpart(field, object.root(), &copy);
        let mut fixes = Vec::new();
        Analysis { file: &copy, ..*self }.each_view_in(copy.own_unit(), old.span(), &mut |view| {
            let inside = Span::new(old.span().start + 1, old.span().end - 1);
            fixes.extend(pod_fixes(view, inside, None));
        });

        let (origins, secrets) = (Origins::of_tree(object.tree()), self.secrets());
        let purpose = Purpose::Refactor(vec![object.root().place()]);
        let action = |fix: Fix| {
            let edits: Vec<Edit> = fix.changes.iter().map(|it| Edit::new(it.place.span, &it.text)).collect();
            if !edits.iter().all(|it| old.span().touches(it.span.start) && old.span().touches(it.span.end)) {
                return None;
            }
            let edited = copy.with_text(&text::apply(&copy.stream.text(), &edits));
            let changes = edit::merge(block, difference(old, counterpart(field, object.root(), &edited))?)?;
            let action = self.action(&Fix::new(fix.title, changes)?.offered(&origins, &secrets)?, None)?;
            Some(self.with_side_effects(action, Some(&purpose)))
        };
        Some(fixes.into_iter().filter_map(action).collect())
    }
}

fn remove_marker(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.remove(MARKER);
            entries.values_mut().for_each(remove_marker);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_marker),
        _ => {}
    }
}

/// The node in `copy` that stands where `node` does below `root`.
fn counterpart<'a>(node: Node, root: Node, copy: &'a File) -> Node<'a> {
    let parent = if node == root { None } else { node.parent() };
    match (parent, node.position()) {
        (None, _) => copy.stream.documents()[0].tree.root(),
        (Some(list), Some(position)) => counterpart(list, root, copy).item(position),
        (Some(map), None) => counterpart(map, root, copy).get(node.name()),
    }
}

/// The parts of `new` that `old` does not have.
fn difference(old: Node, new: Node) -> Option<Literal> {
    if old.is_written() && old.same_value(new) {
        return None;
    }
    if !old.is_map() || !new.is_map() {
        return Some(Literal::of(new));
    }
    let entries = new.entries().filter_map(|(key, value)| Some((key.to_owned(), difference(old.get(key), value)?)));
    Some(Literal::Map(entries.collect()))
}
