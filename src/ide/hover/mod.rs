//! Hover: a chain of providers, each of which may add a section.

mod access;
mod annotation;
mod field;
mod figures;
mod image;
mod meaning;
mod mutation;
mod quantity;
#[cfg(test)]
mod tests;

use super::{Analysis, View, markdown};
use crate::message::{Message, Origins};
use crate::text::Span;
use crate::yaml::Node;

pub struct Hover {
    pub span: Span,
    pub markdown: Message,
}

/// Lies between two sections.
const RULE: &str = "\n\n---\n\n";

/// Takes the key or value under the cursor.
type Provider = for<'a> fn(&View<'a>, Node<'a>) -> Option<String>;

const PROVIDERS: &[Provider] = &[
    mutation::hover,
    quantity::hover,
    figures::qos,
    figures::probe,
    figures::heap,
    figures::sizing,
    figures::downward,
    meaning::hover,
    annotation::hover,
    image::pulled,
    image::known,
    figures::insight,
    figures::scheduling,
    access::pod_security,
    access::reachability,
    access::permissions,
];

impl Analysis<'_> {
    /// For an editor whose box holds about `lines` lines, and shows the findings at the same place above them. Also
    /// says whether anything was left out.
    pub fn brief_hover(&self, offset: u32, lines: usize) -> Option<(Hover, bool)> {
        let Hover { span, markdown } = self.hover(offset)?;
        let secrets = self.secrets();
        let markdown = markdown.show(&secrets);
        let mut findings = self.checker.check(self.workspace, self.file);
        findings.retain(|it| it.span.touches(offset));
        let is_said = findings.iter().any(|it| it.diagnostic.rule.states_amount());
        let rest = match markdown.split_once("\n\n") {
            Some((_amount, rest)) if is_said => rest,
            _ => &*markdown,
        };
        let taken: usize = findings.iter().map(|it| markdown::height(&it.diagnostic.show(&secrets).message) + 1).sum();
        let lines = lines.saturating_sub(taken);
        // A pod's `spec` has several answers, and each gets its headline before any gets its details.
        let document = self.file.stream.document_at(offset);
        let is_spec =
            document.tree.node_at(offset - document.offset).is_some_and(|it| it.is_key() && it.text() == "spec");
        if let Some((first, others)) = rest.split_once(RULE).filter(|(_, others)| is_spec && others.starts_with("**")) {
            let headlines = Vec::from_iter(others.split("\n\n").filter(|it| it.starts_with("**"))).join("\n\n");
            let headlines = markdown::lead(&headlines, lines.saturating_sub(3));
            let taken: usize = headlines.split("\n\n").map(|it| markdown::height(it) + 1).sum();
            let lead = markdown::lead(first, lines.saturating_sub(taken));
            return Some((Hover { span, markdown: format!("{lead}\n\n{headlines}").into() }, true));
        }
        let lead = markdown::lead(rest, lines);
        Some((Hover { span, markdown: lead.into() }, lead.len() < rest.len()))
    }

    /// What is said of the single value that the action at `span` prints, or else of the block that it prints.
    fn about_output(&self, span: Span) -> Vec<String> {
        let mut sections = Vec::new();
        let is_printed = |node: &Node| node.origins().any(|it| self.file.stream.span_of(&it.place()) == Some(span));
        self.each_view_in(self.workspace.shown_unit(self.file), span, &mut |view| {
            let first =
                if sections.is_empty() { view.scope.object.root().descendants().find(is_printed) } else { None };
            let node = first.map(|it| if it.is_scalar() { it } else { it.key() }).filter(|it| it.is_written());
            if let Some(node) = node
                && view.scope.object.kind() != "Secret"
            {
                sections.extend(PROVIDERS.iter().filter_map(|provider| provider(view, node)));
            }
        });
        sections
    }

    pub fn hover(&self, offset: u32) -> Option<Hover> {
        if let Some(hover) = self.action_hover(offset, |span| self.about_output(span)) {
            return Some(hover);
        }
        let document = self.document_at(offset);
        let written = document.tree.node_at(offset.checked_sub(document.offset)?)?;
        let (place, mut sections) = (written.place(), Vec::new());
        // A piece of a Secret's value may have been read as a key, whose name the hover would repeat.

        if written.is_map() || written.is_seq() || (written.is_key() && self.secrets().includes(&place)) {
            return None;
        }
        let mut origins = Origins::at(place.clone());
        let mut describe = |view: &View, sections: &mut Vec<String>| {
            // An anchored value means what it means where it is used, which may be elsewhere.
            let values = view.scope.object.root().descendants();
            let uses =
                values.flat_map(|node| [node.key(), node]).filter(|it| it.is_written() && !it.is_map() && !it.is_seq());
            for node in uses
                .filter(|node| {
                    node.origins().chain(view.own(*node)).any(|it| it.span() == written.span() && it.place() == place)
                })
                .take(8)
            {
                if sections.is_empty() {
                    sections.extend(PROVIDERS.iter().filter_map(|provider| provider(view, node)));
                    origins.add(&Origins::of_node(node));
                }
            }
        };
        self.each_view(Span::at(offset), |view| describe(view, &mut sections));
        // A value that a patch overrides is in no build.
        if sections.is_empty() && !written.is_key() && self.workspace.shown_unit(self.file).is_rendered() {
            self.each_view_in(self.workspace.as_written(self.file), Span::at(offset), &mut |view| {
                describe(view, &mut sections)
            });
        }
        sections.extend(self.values_key_hover(offset));
        let wants_field = written.is_key() || sections.is_empty();
        sections.extend(self.by_environment(written, offset, &mut origins));
        if wants_field {
            match self.values_outline(offset, written).filter(|(_, entry)| !entry.path().is_empty()) {
                Some((_, entry)) => sections.extend(field::of_value(self, &entry)),
                None => sections.extend(field::hover(self, written, offset)),
            }
        }
        let span = written.span().shifted(document.offset);
        (!sections.is_empty()).then(|| Hover { span, markdown: Message::new(sections.join(RULE), origins) })
    }
}
