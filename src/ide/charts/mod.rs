//! The editor in a chart: its templates, and the values that are given to it wherever those are written.

mod extract;
mod field_actions;
#[cfg(test)]
mod field_tests;
pub(super) mod fields;
mod hover;
mod navigation;
mod releases;
mod rename;
#[cfg(test)]
mod tests;
mod unchanged;
pub(super) mod wording;

pub(super) use hover::description;

use std::path::Path;
use std::sync::Arc;

use super::Analysis;
use crate::model::UnitId;
use crate::render::helm::{ChartValues, DEFAULTS_FILE, KeyPath, Outline};
use crate::template::survey::ANY;
use crate::text::Span;
use crate::yaml::{Document, Node};

/// A node among the values for a chart.
pub(super) struct ValuesEntry<'n> {
    pub chart: Arc<Path>,
    /// Where the file's values start among those of the chart.
    prefix: KeyPath,
    /// The values on the way from there, and last the node's own.
    steps: Vec<Node<'n>>,
}

impl ValuesEntry<'_> {
    pub fn path(&self) -> KeyPath {
        let own = self.steps.iter().map(|it| if it.key().is_written() { it.name() } else { ANY }.into());
        self.prefix.iter().cloned().chain(own).collect()
    }
}

/// The node that `keys` lead to. A number stands for an item of a list.
fn follow<'n>(root: Node<'n>, keys: &[String]) -> Node<'n> {
    keys.iter().fold(root, |holder, key| match key.parse() {
        Ok(position) if holder.is_seq() => holder.item(position),
        _ => holder.get(key),
    })
}

/// An Application may have its values as a block of text, beside the place of `valuesObject`.
fn documents_in_string(root: Node, values: &ChartValues) -> Vec<Document> {
    let Some((_, keys)) = values.keys.split_last().filter(|it| it.0 == "valuesObject") else { return Vec::new() };
    let string = follow(root, keys).get("values");
    let mut documents = if string.is_written() { string.embedded().unwrap_or_default() } else { Vec::new() };
    documents.retain(|it| it.tree.is_editable());
    documents
}

impl Analysis<'_> {
    pub(super) fn is_in_chart(&self) -> bool {
        self.workspace.reader().chart_with(self.file).is_some()
    }

    /// If this file is a template, its chart and its number there.
    pub(super) fn template_outline(&self) -> Option<(Outline, u32)> {
        let is_template = self.workspace.is_chart_template(self.file.path());
        let release = is_template.then(|| self.workspace.reader().shown_release(self.file))??;
        let outline = Outline::load(self.workspace.reader(), &release.chart)?;
        outline.number_of(self.file.path()).map(|number| (outline, number))
    }

    /// The document at `offset`, or the patch or the values that are written inside one of its strings there.
    pub(super) fn document_at(&self, offset: u32) -> Document {
        self.values_in_string(offset).map_or_else(|| self.file.innermost_document_at(offset), |it| it.0)
    }

    /// The document at `offset` in an Application's `values: |`, and the chart that it is for.
    fn values_in_string(&self, offset: u32) -> Option<(Document, Arc<Path>)> {
        let outer = self.file.stream.document_at(offset);
        if !outer.tree.source().contains("values: |") {
            return None;
        }
        for values in self.workspace.chart_values_in(self.file).into_iter().filter(|it| it.document == outer.tree.id())
        {
            for inner in documents_in_string(outer.tree.root(), &values) {
                let start = outer.offset + inner.offset;
                if Span::new(0, inner.tree.source().len() as u32).shifted(start).touches(offset) {
                    return Some((Document { offset: start, tree: inner.tree }, values.chart));
                }
            }
        }
        None
    }

    /// If `node` lies among the values for a chart, where. It is in the document at `offset`, or in a tree that stands
    /// for that while it is being edited.
    pub(super) fn values_around<'n>(&self, offset: u32, node: Node<'n>) -> Option<ValuesEntry<'n>> {
        let mut steps =
            Vec::from_iter(std::iter::once(node.value()).chain(node.ancestors()).filter(|it| it.parent().is_some()));
        steps.reverse();
        if let Some((_, chart)) = self.values_in_string(offset) {
            return Some(ValuesEntry { chart, steps, prefix: KeyPath::new() });
        }
        let is_step =
            |(key, step): (&String, &Node)| step.position().map_or(step.name() == key, |at| at.to_string() == *key);
        let document = self.file.stream.document_at(offset).tree.id();
        let mut all = self.workspace.chart_values_in(self.file).into_iter().filter(|it| it.document == document);
        let values = all.find(|it| it.keys.len() <= steps.len() && it.keys.iter().zip(&steps).all(is_step))?;
        Some(ValuesEntry { chart: values.chart, steps: steps.split_off(values.keys.len()), prefix: KeyPath::new() })
    }

    /// [`Self::values_around`], with the chart's outline. The defaults of a subchart get their prefix.
    pub(super) fn values_outline<'n>(&self, offset: u32, node: Node<'n>) -> Option<(Outline, ValuesEntry<'n>)> {
        let mut entry = self.values_around(offset, node)?;
        let outline = Outline::load(self.workspace.reader(), &entry.chart)?;
        let folder = if self.file.path().ends_with(DEFAULTS_FILE) { self.file.path().parent() } else { None };
        entry.prefix = folder.map(|it| outline.prefix_of(it)).unwrap_or_default();
        Some((outline, entry))
    }

    /// The chart that this template belongs to, or that the values at `offset` are for.
    pub(super) fn chart_at(&self, offset: u32) -> Option<Arc<Path>> {
        if self.workspace.is_chart_template(self.file.path()) {
            return Some(self.workspace.reader().shown_release(self.file)?.chart.clone());
        }
        let document = self.document_at(offset);
        Some(self.values_around(offset, document.tree.node_at(offset - document.offset)?)?.chart)
    }

    /// The key at `offset`, if that lies among the values for a chart.
    fn values_key_at(&self, offset: u32) -> Option<(Outline, KeyPath, Span)> {
        let document = self.document_at(offset);
        let key = document.tree.node_at(offset - document.offset).filter(|it| it.is_key())?;
        let (outline, entry) = self.values_outline(offset, key).filter(|it| !it.1.steps.is_empty())?;
        Some((outline, entry.path(), key.span().shifted(document.offset)))
    }

    /// Whether the file can be shown with several releases or sets of values.
    pub fn has_choices(&self) -> bool {
        self.workspace.reader().choices(self.file).len() > 1
    }

    /// What the user calls a release, or one of a chart's own sets of values.
    pub fn choice_name(&self, unit: &UnitId) -> String {
        if !self.workspace.reader().deployers_of(unit).is_empty() {
            return self.workspace.unit_name(unit, &|path| path.display().to_string());
        }
        unit.variant.as_deref().unwrap_or("the default values").to_owned()
    }

    pub fn shown_name(&self) -> String {
        self.choice_name(&self.workspace.shown_unit(self.file).id)
    }

    /// The text of a template that does not render with the values that it is shown with, and a sentence to say so.
    pub fn idle_branches(&self) -> Vec<(Span, String)> {
        if !self.workspace.is_chart_template(self.file.path()) {
            return Vec::new();
        }
        let (source, name) = (&self.file.template().source, self.shown_name());
        let trimmed = |span: Span| {
            let text = &source[span.range()];
            let start = span.end as usize - text.trim_start().len();
            (!text.trim().is_empty()).then(|| Span::from(start..start + text.trim().len()))
        };
        let idle = self.workspace.reader().idle_branches(self.file).into_iter().filter_map(trimmed);
        idle.map(|span| (span, format!("Not rendered with {name}."))).collect()
    }
}
