//! The text of a document that may be a Secret's value, whatever the document is used for.
//!
//! In a Secret everything is hidden but what is known to be harmless: its kind, its metadata and the keys of its data.
//! That covers comments, tags and values that were indented wrongly, however the parser happened to read them.

mod generators;
mod placeholders;

use std::path::Path;
use std::sync::Arc;

use memchr::memmem;

use super::flows::Flows;
use super::objects::{is_leaf, is_secret_in_a_string, is_secret_object, secret_leaves};
use super::{DocumentSecrets, SecretValue, merged, outline};
use crate::model::File;
use crate::text::{Span, lines};
use crate::workspace::Workspace;
use crate::yaml::{Node, Style, Tree};

pub use generators::generator_entries;

/// The top-level keys of a Secret whose values say what it is.
const PUBLIC: &[&str] = &["apiVersion", "kind", "type", "immutable"];
const PUBLIC_METADATA: &[&str] = &["name", "generateName", "namespace", "uid", "resourceVersion", "creationTimestamp"];

pub(super) fn secrets_in(workspace: &Workspace, file: &File, tree: &Tree, flows: &Flows) -> DocumentSecrets {
    let (mut hidden, mut values) = (Vec::new(), Vec::new());
    // A patch with a `target` may call itself any kind.
    if flows.patches.contains(&tree.id()) && tree.root().get("data").is_written() {
        hide_secret(tree.root(), &mut hidden);
    }
    if flows.is_secret_file {
        hide_by_line(tree.source(), &mut hidden);
        values.extend(tree.root().descendants().filter(|it| is_leaf(*it)));
    }
    if let Some(recipe) = file.recipe_in(tree) {
        generators::hide(recipe, &mut hidden);
        values.extend(generator_entries(tree.root()).into_iter().map(|(_, entry)| entry));
    }
    hide_in_document(tree, &mut hidden);
    if hidden.is_empty() && values.is_empty() {
        return DocumentSecrets::default();
    }
    values.extend(secret_leaves(tree.root()));

    let (mut hidden, mut actions) = (merged(hidden), Vec::new());
    if workspace.is_chart_template(file.path()) {
        let offset = file.stream.offset_of(tree.id()).unwrap_or_default();
        actions = placeholders::code_in_actions(file.template(), offset);
        hidden = placeholders::without_actions(hidden, &actions, tree.source());
    } else if flows.is_deployed {
        hidden = placeholders::without_variables(hidden, tree.source());
    }
    let known = values.into_iter().filter(|value| value.is_scalar());
    let values = known.map(|it| SecretValue { span: it.span(), text: it.text().to_owned(), is_credential: true });
    DocumentSecrets { hidden, values: values.collect(), concerns_secret: true, actions }
}

/// The same for one `document` of `all` that a template printed.
pub(super) fn hidden_in_output(template: &Arc<Path>, document: &str, all: &str) -> Vec<Span> {
    let mut hidden = Vec::new();
    match Tree::generated(template.clone(), document, &[]) {
        Ok(tree) => hide_in_document(&tree, &mut hidden),
        Err(_) => hide_by_line(document, &mut hidden),
    }
    // Helm cuts a Secret in two where a line of its data starts with `---`, as that of a private key does.
    let has_kind = document.lines().any(|line| line.starts_with("kind:"));
    if document.lines().any(is_kind_of_secret) || (!has_kind && all.lines().any(is_kind_of_secret)) {
        hide_by_line(document, &mut hidden);
    }
    hidden
}

fn hide_in_document(tree: &Tree, hidden: &mut Vec<Span>) {
    let (root, source) = (tree.root(), tree.source());
    let mentions_secret = memmem::find(source.as_bytes(), b"ecret").is_some();
    if is_secret(root) {
        hide_secret(root, hidden);
    } else if mentions_secret || root.get("items").is_seq() || source.contains("stringData") {
        hide_nested_secrets(tree, hidden);
    }
    hide_json_patch(tree, hidden);
    // Where lines did not parse or a key is repeated, the tree cannot be trusted to say what is a key or a name.
    if tree.errors().is_empty() && tree.duplicates().is_empty() && !tree.is_templated() {
        return;
    }
    let has_generator = source.lines().any(|line| line.starts_with("secretGenerator"));
    if !hidden.is_empty() || has_generator || source.lines().any(is_kind_of_secret) {
        hide_by_line(source, hidden);
    }
}

/// Lists, templates, chart values and inline patches all hold whole Secrets.
fn hide_nested_secrets(tree: &Tree, hidden: &mut Vec<Span>) {
    for node in tree.root().descendants() {
        if is_secret_object(node) || (node.get("apiVersion").is_written() && is_secret(node)) {
            hide_secret(node, hidden);
        } else if is_secret_in_a_string(node)
            || (node.text().lines().any(is_kind_of_secret) && node.text().contains("ata"))
        {
            hidden.push(node.span());
        }
    }
    // A Secret may have been commented out.
    let comments = tree.comments().iter();
    hidden.extend(comments.skip_while(|comment| !spells_secret(&tree.source()[comment.range()])));
}

/// A JSON patch does not say what it is for, so any that sets `data` may be for a Secret.
fn hide_json_patch(tree: &Tree, hidden: &mut Vec<Span>) {
    let (root, source) = (tree.root(), tree.source());
    if root.is_map() || !source.contains(['-', '[']) || !(source.contains("/data") || source.contains("/stringData")) {
        return;
    }
    let mut public = Vec::new();
    for (key, value) in root.items().flat_map(Node::entries) {
        public.push(value.key());
        if ["op", "path", "from"].contains(&key) {
            public.push(value);
        }
    }
    hide_all_but(root, whole(tree), &public, hidden);
}

/// Whether a map is a Secret, a misspelt one, or a patch that can be for little else.
fn is_secret(map: Node) -> bool {
    let kind = map.get("kind").text();
    let is_unclaimed = || !kind.to_ascii_lowercase().contains("config") && !map.get("apiVersion").text().contains('.');
    ["Secret", "Secrets"].iter().any(|it| it.eq_ignore_ascii_case(kind))
        || map.get("stringData").is_written()
        || (map.get("data").is_written() && map.get("metadata").is_written() && is_unclaimed())
}

/// Whether a line of `text` gives something a kind with `Secret` in it.
pub fn spells_secret(text: &str) -> bool {
    text.lines().any(|line| line.split_once("kind").is_some_and(|(_, rest)| rest.contains("Secret")))
}

/// Like [`spells_secret`], but not for other kinds, such as `ExternalSecret` and `SecretStore`.
fn is_kind_of_secret(line: &str) -> bool {
    let Some((_, rest)) = line.split_once("kind") else { return false };
    rest.split(|it: char| !it.is_alphabetic()).any(|word| word == "Secret")
}

fn hide_secret(secret: Node, hidden: &mut Vec<Span>) {
    let mut public = Vec::new();
    for (key, value) in secret.entries() {
        public.extend(key_of(value));
        if PUBLIC.contains(&key) {
            public.push(value);
        }
        // Under an unknown key, braces may be part of a value that was indented too little.
        let has_real_keys = ["data", "stringData", "metadata"].contains(&key) || value.style() != Style::Flow;
        for (inner_key, inner) in value.entries() {
            if has_real_keys {
                public.extend(key_of(inner));
            }
            if key == "metadata" && PUBLIC_METADATA.contains(&inner_key) {
                public.push(inner);
            } else if key == "metadata"
                && ["labels", "annotations", "ownerReferences", "finalizers"].contains(&inner_key)
            {
                // Tools keep a copy of the whole object in an annotation.
                let is_copy = |node: &Node| node.text().contains("ata\"") || node.text().contains("ata:");
                public.extend(inner.descendants().flat_map(|it| [it.key(), it]).filter(|it| !is_copy(it)));
            }
        }
    }
    hide_all_but(secret, extent_with_comments(secret), &public, hidden);
}

/// A map, and the comments below it. For the root, that is the whole document.
fn extent_with_comments(map: Node) -> Span {
    let source = map.tree().source();
    if map.parent().is_none() {
        return whole(map.tree());
    }
    let mut end = lines::end(source, map.span().end as usize);
    for line in source[end..].split_inclusive('\n') {
        if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
            break;
        }
        end += line.len();
    }
    Span::new(map.span().start, end as u32)
}

/// The key of `value`, unless a comma or braces may have made YAML read a piece of a value as one.
fn key_of(value: Node<'_>) -> Option<Node<'_>> {
    let is_in_braces = value.parent().is_some_and(|map| map.style() == Style::Flow);
    (value.is_set() || !is_in_braces).then(|| value.key())
}

fn whole(tree: &Tree) -> Span {
    Span::new(0, tree.source().len() as u32)
}

/// Hides the values below `holder` and all other text in `region`, except punctuation and the `public` scalars.
fn hide_all_but(holder: Node, region: Span, public: &[Node], hidden: &mut Vec<Span>) {
    let source = holder.tree().source();
    let mut shown = Vec::new();
    for node in public.iter().filter(|node| is_leaf(**node) && !node.is_aliased()) {
        // A name that runs on over several lines has swallowed something that was indented wrongly.
        if node.style() != Style::Plain || !source[node.span().range()].contains('\n') {
            shown.push(node.span());
        }
    }
    for comment in holder.tree().comments() {
        let text = &source[comment.range()];
        if text.starts_with("# Source: ") {
            shown.push(*comment);
        } else if text.starts_with("# podsight: ignore")
            && let Some(bracket) = text.find(']')
        {
            shown.push(Span::new(comment.start, comment.start + bracket as u32 + 1));
        }
    }
    shown.sort();
    // An alias stands for a value that may be written outside the region.
    let values = holder.descendants().filter(|it| is_leaf(*it)).map(Node::span);
    hidden.extend(values.filter(|span| !span.is_empty() && shown.binary_search(span).is_err()));

    let mut start = region.start;
    for next in shown.into_iter().chain([Span::at(region.end)]) {
        let end = next.start.min(region.end);
        if start < end {
            hide_words(source, Span::new(start, end), hidden);
        }
        start = start.max(next.end.min(region.end));
    }
}

/// Hides each line of `span`, without the punctuation at its ends.
fn hide_words(source: &str, span: Span, hidden: &mut Vec<Span>) {
    let is_punctuation = |it: char| it.is_whitespace() || ":,-[]{}\u{feff}".contains(it);
    let mut start = span.start as usize;
    for line in source[span.range()].split_inclusive(['\n', '\r']) {
        let from = start + line.len() - line.trim_start_matches(is_punctuation).len();
        let to = start + line.trim_end_matches(is_punctuation).len();
        if from < to {
            hidden.push(Span::from(from..to));
        }
        start += line.len();
    }
}

/// Hides everything but indentation and keys, except on the lines that say what the object is.
fn hide_by_line(source: &str, hidden: &mut Vec<Span>) {
    for line in outline::lines(source) {
        let is_public = match line.path[..] {
            _ if !line.has_key => &source[line.value.range()] == "---",
            [key] => PUBLIC.contains(&key),
            ["metadata", key] => PUBLIC_METADATA.contains(&key),
            _ => false,
        };
        if !is_public {
            hidden.push(line.value);
        }
    }
}
