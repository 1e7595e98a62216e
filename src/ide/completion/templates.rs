//! Whole objects and parts of them, written in the document's own style.

use std::path::Path;
use std::sync::LazyLock;

use super::kinds::{self, Served};
use super::{Completion, CompletionKind, Replaces, Snippet, Spot};
use crate::schema::Schema;
use crate::yaml::edit::Literal;
use crate::yaml::{Node, Stream, Style};

/// `objects` by kind, most used first, and `parts` by type and label. Scalars may hold snippet markup.
static TEMPLATES: LazyLock<Stream> =
    LazyLock::new(|| Stream::parse(Path::new("templates.yaml").into(), include_str!("templates.yaml")));

fn section(name: &str) -> Node<'static> {
    TEMPLATES.documents()[0].tree.root().get(name)
}

/// The place of a kind among those that have a template.
pub fn position(served: &Served) -> Option<usize> {
    let is_it =
        |(kind, body): (&str, Node)| kind == served.kind && body.get("apiVersion").text() == served.api_versions[0];
    section("objects").entries().position(is_it)
}

pub fn objects(spot: &Spot) -> Option<Vec<Completion>> {
    spot.map.filter(|map| *map == spot.root && spot.value.is_some())?;
    let item = |served: &Served| {
        let (kind, snippet) = match position(served) {
            Some(_) => (CompletionKind::Template, write(spot, &entries(spot, section("objects").get(served.kind)))),
            None => (CompletionKind::Kind, kinds::bare_object(spot, served)),
        };
        Completion::new(served.kind, kind, snippet)
            .detailed(&served.api_versions[0])
            .replacing(Replaces::KeyWithoutColon)
    };
    Some(kinds::served(spot).iter().map(item).collect())
}

pub fn parts(spot: &Spot) -> Option<Vec<Completion>> {
    if spot.caret.has_colon {
        return None;
    }
    let map = spot.map?;
    let parts = section("parts").get(spot.schema.and_then(Schema::name)?).entries();
    // Only a sidecar among the init containers may have probes.
    let takes_probes = map.ancestors().chain([map]).all(|it| !matches!(it.name(), "initContainers"))
        || map.get("restartPolicy").text() == "Always";
    let fits = |body: &Node| {
        body.entries().all(|(key, _)| !map.get(key).is_written() && (takes_probes || !key.ends_with("Probe")))
    };
    let item = |(label, body)| {
        let snippet = write(spot, &entries(spot, body));
        Completion::new(label, CompletionKind::Template, snippet).replacing(Replaces::KeyWithoutColon)
    };
    Some(parts.filter(|(_, body)| fits(body)).map(item).collect())
}

fn entries(spot: &Spot, map: Node<'static>) -> Vec<(&'static str, Literal)> {
    map.entries().map(|(key, value)| (key, literal(spot, value))).collect()
}

fn literal(spot: &Spot, node: Node<'static>) -> Literal {
    if node.is_map() {
        Literal::Map(entries(spot, node).into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    } else if node.is_seq() {
        Literal::Seq(node.items().map(|item| literal(spot, item)).collect())
    } else {
        scalar(spot, node.text())
    }
}

/// Quotes `markup` if its default needs that here.
pub fn scalar(spot: &Spot, markup: &str) -> Literal {
    let default = Snippet::new(markup).plain("");
    let is_bare = default.parse::<u32>().is_ok()
        || spot.caret.writer().string(&default, Style::Plain, spot.caret.context) == default;
    Literal::Raw(if is_bare { markup.to_owned() } else { format!("\"{markup}\"") })
}

pub fn write(spot: &Spot, entries: &[(&str, Literal)]) -> Snippet {
    let (writer, context, column) = (spot.caret.writer(), spot.caret.context, spot.column());
    let written: Vec<_> = entries.iter().map(|(key, value)| writer.entry(key, value, context, column)).collect();
    let gap = if context == Style::Block { writer.line(column) } else { ", ".to_owned() };
    Snippet::new(spot.dash().to_owned() + &written.join(&gap))
}
