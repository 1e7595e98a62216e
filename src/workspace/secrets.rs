//! Finding the text that is a Secret's value.

use std::sync::Arc;

use crate::kube::Object;
use crate::text::Span;
use crate::yaml::{Node, Style, Tree};

/// Keys of a Secret that hold nothing secret. Any other may: a misspelt `stringdata`, or a value indented too little.
const PUBLIC: &[&str] = &["apiVersion", "kind", "metadata", "type", "immutable"];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn spans(tree: &Tree, objects: &[Arc<Object>]) -> Vec<Span> {
    let mut spans = Vec::new();
    let is_secret = |kind: &str| kind.eq_ignore_ascii_case("Secret") || kind.eq_ignore_ascii_case("Secrets");
    for object in objects {
        if is_secret(object.kind()) || object.root().get("stringData").is_written() {
            object_spans(object.root(), &mut spans);
        }
    }
    // A JSON patch does not say what it is for.
    let is_for_data = |it: &Node| ["/data", "/stringData"].iter().any(|start| it.get("path").text().starts_with(start));
    spans.extend(
        tree.root().items().filter(is_for_data).map(|it| it.get("value")).filter(|it| it.is_set()).map(Node::span),
    );
    // Where lines did not parse or a key is repeated, the tree does not cover all of the text.
    let is_whole = tree.errors().is_empty() && tree.duplicates().is_empty() && !tree.is_templated();
    if !is_whole
        && (!spans.is_empty()
            || tree
                .source()
                .lines()
                .any(|line| (line.contains("kind") && line.contains("Secret")) || line.starts_with("secretGenerator")))
    {
        line_spans(tree.source(), &mut spans);
    }
    spans
}

fn object_spans(root: Node, spans: &mut Vec<Span>) {
    for (_, value) in root.entries().filter(|(key, _)| !PUBLIC.contains(key)) {
        spans.extend(value.descendants().filter(|node| !node.is_map() && !node.is_seq()).map(|node| node.span()));
        // Braces or a comma can make YAML read a value, or a piece of one, as a key.
        let is_stray = |node: &Node| {
            let holder = node.parent().filter(|parent| parent.is_map() && *parent != root);
            holder.is_some_and(|map| map != value || (node.is_absent() && map.style() == Style::Flow))
        };
        spans.extend(value.descendants().filter(is_stray).map(|node| node.key().span()));
    }
    let applied = root.at("metadata.annotations").get(LAST_APPLIED);
    if applied.is_set() {
        spans.push(applied.span());
    }
}

/// Hides everything but indentation and keys, except on the lines that say what the object is.
fn line_spans(source: &str, spans: &mut Vec<Span>) {
    let (mut offset, mut scalar_indent) = (0, None);
    for line in source.split_inclusive('\n') {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        let in_scalar = scalar_indent.is_some_and(|parent| indent > parent);
        let key = (content.split_once(": ").map(|(key, _)| key).or(content.strip_suffix(':'))).filter(|key| {
            !in_scalar && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
        });
        if !in_scalar && !content.is_empty() {
            let opens_scalar = key.is_some_and(|key| content[key.len() + 1..].trim_start().starts_with(['|', '>']));
            scalar_indent = opens_scalar.then_some(indent);
        }
        let is_public =
            indent == 0 && (content == "---" || key.is_some_and(|key| key != "metadata" && PUBLIC.contains(&key)));
        let hidden = key.map_or(content, |key| content[key.len() + 1..].trim_start());
        if !is_public && !hidden.is_empty() {
            let end = offset + indent + content.len();
            spans.push(Span::new((end - hidden.len()) as u32, end as u32));
        }
        offset += line.len();
    }
}
