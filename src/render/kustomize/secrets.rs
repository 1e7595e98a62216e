//! The text in a kustomization that may be a Secret's value.

use super::Kustomization;
use crate::model::secrets::{hide_all_but, hide_in_document, key_of, whole};
use crate::text::Span;
use crate::yaml::Node;

/// The keys in and below an entry of `secretGenerator` whose values are no secret.
const PUBLIC_IN_GENERATOR: &[&str] = &["name", "namespace", "behavior", "type", "options"];

pub fn hide(own: &Kustomization, hidden: &mut Vec<Span>) {
    let (tree, root) = (own.tree(), own.object.root());
    let mut entries = root.entries().peekable();
    while let Some((key, generators)) = entries.next() {
        if !key.to_ascii_lowercase().starts_with("secret") {
            continue;
        }
        let mut public = Vec::new();
        for (key, value) in generators.items().flat_map(Node::entries) {
            // `files: [password=hunter2]` is a literal in the wrong list.
            let is_path = |it: &Node| {
                own.path_at(*it).is_some()
                    && it.text().split_once('=').is_none_or(|(_, path)| path.contains(['.', '/']))
            };
            let is_field_name = key.bytes().all(|byte| byte.is_ascii_alphabetic());
            public
                .extend(key_of(value).filter(|_| is_field_name).into_iter().chain(value.descendants().filter(is_path)));
            if PUBLIC_IN_GENERATOR.contains(&key) {
                public.extend(value.descendants().flat_map(|it| [it.key(), it]));
            }
        }
        let start = generators.key().span().end;
        let end = entries.peek().map_or(whole(tree).end, |(_, next)| next.key().span().start);
        hide_all_but(generators, Span::new(start, end.max(start)), public.into_iter(), hidden);
    }
    for host in root.descendants() {
        let Some(patches) = own.inline_at(host) else { continue };
        let mut inside = Vec::new();
        patches.iter().for_each(|patch| hide_in_document(&patch.tree, &mut inside));
        let target = host.parent().map_or("", |entry| entry.at("target.kind").text());
        let is_bare_data =
            patches.iter().map(|it| it.tree.root()).any(|it| it.get("data").is_written() && it.get("kind").is_absent());
        if target.contains("Secret") || (target != "ConfigMap" && (is_bare_data || !inside.is_empty())) {
            hidden.push(host.span());
            hidden.extend(tree.comments().iter().filter(|comment| comment.start > host.span().start));
        }
    }
}
