//! Completion: a chain of providers, each of which may add items. Their order is the order shown.

mod annotations;
mod chart_fields;
mod charts;
mod downward;
mod ignore;
mod keys;
mod kinds;
mod names;
mod permissions;
mod quantities;
mod snippet;
mod spot;
mod suites;
mod templates;
#[cfg(test)]
mod tests;
mod typed;
mod values;

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::kube::Object;
use crate::message::{Message, Origins};
use crate::secrets::Secrets;
use crate::text::{Edit, Span};
use crate::yaml::{Caret, Lead, Style};
pub use snippet::Snippet;
use spot::Spot;
use typed::Replaces;

pub struct Completions {
    /// What each item replaces.
    pub span: Span,
    /// The quote that `span` starts with, which an editor takes for part of the word.
    pub quote: &'static str,
    /// A line break and the indentation of the cursor's line.
    pub line_break: String,
    /// The part of `span` that is before the cursor.
    pub typed: String,
    /// Whether each item starts another item of the list above, which has no dash on this line yet.
    pub starts_item: bool,
    /// Empty where a manifest has nothing to offer. Only [`Completions::show`] gives them to other modules.
    pub(super) items: Vec<Completion>,
}

impl Completions {
    /// The items, without those that would insert a secret.
    pub fn show(&self, secrets: &Secrets) -> Vec<Completion> {
        let near = secrets.near(&Origins::default());
        let shown = |text: &str| Message::from(text).show(&near);
        let mut items = Vec::new();
        for item in self.items.iter().filter(|item| shown(&item.label) == item.label) {
            items.push(Completion { detail: shown(&item.detail), summary: shown(&item.summary), ..item.clone() });
        }
        items
    }
}

#[derive(Clone)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub snippet: Snippet,
    pub detail: String,
    /// Plain text.
    pub summary: String,
    pub is_deprecated: bool,
    /// Whether it is a key that leaves the cursor where there may be more to offer.
    pub opens_values: bool,
    replaces: Replaces,
    /// A change elsewhere in the file that goes with it.
    pub also: Option<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Key,
    Value,
    Kind,
    Name,
    Quantity,
    Template,
    Function,
}

/// Why the editor asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    /// The user is typing a word, or may be: the protocol does not tell that from a request.
    Word,
    /// The user pressed the key that opens the list, and so wants to replace the word.
    Request,
    /// One of [`TRIGGERS`] was typed.
    Trigger,
}

pub const TRIGGERS: [&str; 5] = [" ", "\"", "[", ".", "$"];

type Provider = fn(&Spot) -> Option<Vec<Completion>>;

/// These may edit other lines of the object, and so need it as it is written.
const KIND_PROVIDERS: &[Provider] = &[kinds::envelope, kinds::kinds, kinds::api_versions];

const FIELD_PROVIDERS: &[Provider] = &[
    names::declared,
    names::labels,
    permissions::rule_words,
    downward::paths,
    annotations::keys,
    annotations::values,
    quantities::resource_names,
    quantities::amounts,
    keys::fields,
    templates::parts,
    templates::objects,
    values::listed,
];

impl Completion {
    fn new(label: impl Into<String>, kind: CompletionKind, snippet: Snippet) -> Self {
        let (detail, summary) = Default::default();
        let (is_deprecated, opens_values, replaces) = Default::default();
        Self { label: label.into(), kind, snippet, detail, summary, is_deprecated, opens_values, replaces, also: None }
    }

    fn detailed(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

impl Analysis<'_> {
    pub fn completions(&self, offset: u32, prompt: Prompt) -> Option<Completions> {
        let mut all = self.all_completions(offset, prompt)?;
        let document = self.file.stream.document_at(offset);
        let text = |end: u32| {
            let range = all.span.start.checked_sub(document.offset)? as usize..(end - document.offset) as usize;
            document.tree.source().get(range)
        };
        let (typed, word) = (text(offset)?, text(all.span.end)?);
        all.typed = typed.to_owned();
        all.spare_typed(word, prompt);
        Some(all)
    }

    /// Whether the file is a manifest, is becoming one, or goes into one. All other YAML is left alone.
    pub fn is_for_kubernetes(&self) -> bool {
        let (workspace, file) = (self.workspace, self.file);
        let mut roots = file.stream.documents().iter().map(|it| it.tree.root());
        file.is_manifest()
            || file.recipe().is_some()
            || roots.any(|root| spot::has_only_early_keys(root.entries().map(|(key, _)| key)))
            || workspace.is_patch(file.path())
            || self.is_template()
            || self.is_suite()
            || !workspace.chart_values_in(file).is_empty()
    }

    fn all_completions(&self, offset: u32, prompt: Prompt) -> Option<Completions> {
        let document = &self.document_at(offset);
        if self.file.stream.refusal().is_some() {
            return None;
        }
        if let Some(found) = self.action_completions(offset, prompt) {
            return Some(found);
        }
        // These two start something only inside an action, or in the path of a value that a test sets.
        let is_suite = self.is_suite();
        let typed = document.tree.source().get(..offset.saturating_sub(document.offset) as usize).unwrap_or_default();
        if prompt == Prompt::Trigger && typed.ends_with(['.', '$']) && !is_suite {
            return None;
        }
        let (opened, brackets) = self.below_empty_value(document, offset).unzip();
        let Some(caret) = opened.or_else(|| Caret::at(&document.tree, offset - document.offset)) else {
            return ignore::rule_ids(document, offset);
        };
        // Indenting is no request for a list.
        if prompt == Prompt::Trigger
            && caret.lead == Lead::Indent
            && caret.quotes == Style::Plain
            && !typed.ends_with('.')
        {
            return None;
        }
        let patched = self.workspace.patch_schema(self.file, document);
        let mut objects = self.file.objects_of(document, &caret.tree);
        if patched.is_some() && objects.is_empty() {
            objects.push(Object::new(&caret.tree, caret.tree.root()));
        }
        let object = objects.iter().find(|object| caret.node().ancestors().any(|it| it == object.root()));
        let scope = object.map(|object| self.scope_of(object));
        let own = if is_suite { self.suite_completions(&caret) } else { self.values_completions(offset, &caret) };
        let mut items = own.unwrap_or_default();
        if items.is_empty() && !is_suite {
            let spot = Spot::new(*self, (&caret, caret.node()), document.offset, scope, patched)?;
            let providers = KIND_PROVIDERS.iter().chain(FIELD_PROVIDERS);
            items = providers.filter_map(|provider| provider(&spot)).flatten().collect();
            let mut seen = FxHashSet::default();
            items.retain(|item| seen.insert((item.label.clone(), item.detail.clone())));
        }
        for item in &mut items {
            item.also = item.also.take().or(brackets.clone());
            item.snippet.surround(if caret.lacks_space { " " } else { "" }, if caret.lacks_comma { "," } else { "" });
        }
        Some(Completions {
            span: caret.span.shifted(document.offset),
            quote: match caret.quotes {
                Style::DoubleQuoted => "\"",
                Style::SingleQuoted => "'",
                _ => "",
            },
            line_break: format!("{}{}", document.tree.newline(), caret.indent),
            typed: String::new(),
            starts_item: caret.lacks_dash,
            items,
        })
    }
}
