//! Completion in a chart's values, from the Kubernetes field that they become and the charts that they are passed on to.

use serde_json::json;

use super::{Completion, FIELD_PROVIDERS, Spot};
use crate::ide::Analysis;
use crate::ide::charts::ValuesEntry;
use crate::ide::charts::fields::{MARKER, with_marker_key};
use crate::render::helm::Outline;
use crate::text::{Edit, lines};
use crate::yaml::{Caret, Document, Style, Tree};

impl Analysis<'_> {
    pub(super) fn field_completions(&self, entry: &ValuesEntry, caret: &Caret) -> Option<Vec<Completion>> {
        let (node, mut needs_dash) = (caret.node(), false);
        let probe = |levels, value| self.destination(&entry.chart, entry.values_with(levels, value));
        let map = if node.is_key() { node.parent() } else { None };
        let destination = match map {
            None => probe(0, json!(MARKER)),
            Some(map) => {
                let mut entries = with_marker_key(map);
                entries.as_object_mut()?.remove(node.text());
                let mut destination = probe(1, entries.clone());
                // A lone word may also become a list's item, or the first key of one.
                if !destination.is_found() && map.len() == 1 && !caret.has_colon && caret.context == Style::Block {
                    needs_dash = map.position().is_none();
                    for item in [entries, json!(MARKER)] {
                        if !destination.is_found() {
                            destination = probe(1, if needs_dash { json!([item]) } else { item });
                        }
                    }
                }
                destination
            }
        };

        let mut items = Vec::new();
        if !needs_dash {
            for (chart, path) in &destination.passed_to {
                let outline = Outline::load(self.workspace.reader(), chart)?;
                items.extend(self.chart_completions(&outline, path.clone(), caret).unwrap_or_default());
            }
        }
        if let Some((object, marker)) = &destination.field {
            let marker = object.tree().node(*marker);
            let mut spot = Spot::new(*self, (caret, marker), 0, Some(self.scope_of(object)), None)?;
            spot.needs_dash |= needs_dash;
            items.extend(FIELD_PROVIDERS.iter().filter_map(|provider| provider(&spot)).flatten());
        }
        Some(items)
    }

    /// On an indented line below `resources: {}` or `tolerations: []` in values: the caret as it is without the brackets,
    /// and the edit that removes them.
    pub(super) fn below_empty_value(&self, document: &Document, offset: u32) -> Option<(Caret, Edit)> {
        let (source, at) = (document.tree.source(), (offset - document.offset) as usize);
        let is_code = |text: &str| !text.trim().is_empty() && !text.trim_start().starts_with('#');
        let above = lines::backward(source, at).find(|line| is_code(&source[line.clone()]))?;
        let code = source[above.clone()].split(" #").next()?.trim_end();
        let key = code.strip_suffix(": {}").or(code.strip_suffix(": []"))?;
        let key_column = key.len() - key.trim_start_matches([' ', '-']).len();
        if lines::indent(source.get(lines::start(source, at)..at)?) <= key_column {
            return None;
        }
        let brackets = above.start + key.len() + 1..above.start + code.len();
        let text = [&source[..brackets.start], "   ", &source[brackets.end..]].concat();
        let caret = Caret::at(&Tree::generated(document.tree.file().clone(), &text, &[]).ok()?, at as u32)?;
        self.values_around(offset, caret.node())?;
        let mut edit = Edit::new(brackets, "");
        edit.span = edit.span.shifted(document.offset);
        Some((caret, edit))
    }
}
