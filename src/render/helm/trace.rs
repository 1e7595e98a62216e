//! Leads each node of a template's output back to the text and the values that made it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::values::{Layer, Trees};
use crate::model::File;
use crate::template::{Doubt, Form, Mark, Routes, Site, Source, Value};
use crate::text::{Span, lines};
use crate::yaml::{Kind, Node, NodeId, Place, Style, Tree, UNKNOWN, Written};

/// How many of the actions that printed it a node keeps.
const MOST_ACTIONS: usize = 12;

/// What the origins in one rendering count in.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// By the engine's numbers.
    pub templates: &'a [Arc<File>],
    pub trees: &'a Trees,
    pub routes: &'a Routes,
}

/// One document of a template's output.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub text: &'a Value,
    /// Where the document starts in the text.
    pub offset: u32,
    pub template: u32,
}

type Echoes<'a> = SmallVec<[Written<'a>; 2]>;

impl Output<'_> {
    /// The marks of a stretch of the document, with spans that count in the document.
    pub fn marks(self, span: Span) -> impl Iterator<Item = Mark> {
        let moved =
            move |it: Mark| Mark { span: Span::new(it.span.start - self.offset, it.span.end - self.offset), ..it };
        self.text.marks_within(span.shifted(self.offset)).map(moved)
    }
}

impl<'a> Sources<'a> {
    fn locate(self, site: Site) -> (&'a Arc<Tree>, Span) {
        locate(&self.templates[site.template as usize], site.span)
    }

    pub fn place(self, site: Site) -> Place {
        let (tree, span) = self.locate(site);
        tree.place(span)
    }

    fn source_of(self, place: &Place) -> Option<&'a str> {
        let file = self.templates.iter().find(|it| *it.path() == place.file)?;
        file.stream.documents().iter().find(|it| it.tree.id() == place.doc).map(|it| it.tree.source())
    }

    /// Empty for a place that is in no template.
    pub fn text_of(self, place: &Place) -> &'a str {
        self.source_of(place).map_or("", |source| &source[place.span.range()])
    }

    /// Tells apart the lines of a template, and the places of any other file.
    pub fn line_of(self, place: &Place) -> usize {
        self.source_of(place)
            .map_or(place.span.start as usize, |source| lines::start(source, place.span.start as usize))
    }

    fn cause(self, site: Site) -> Written<'a> {
        let (tree, span) = self.locate(site);
        Written::Cause(tree, span)
    }

    fn is_in_action(self, site: Site) -> bool {
        self.templates[site.template as usize].template().action_at(site.span.start).is_some()
    }

    /// Gives every node of `tree` its origins, and makes the random ones unknown.
    pub fn trace(self, tree: &mut Tree, output: Output) {
        let mut written = Vec::with_capacity(tree.nodes().len());
        let mut random = Vec::new();
        for node in tree.nodes() {
            if node.is_map() || node.is_seq() {
                written.push((self.start_of(output), Echoes::new()));
                continue;
            }
            // A null has no text, but what printed nothing stands on the rest of its line.
            let end = if node.span().is_empty() {
                let text = output.text.str();
                let start = text.floor_char_boundary((output.offset + node.span().end) as usize);
                (lines::end(text, start) as u32 - output.offset).max(node.span().end)
            } else {
                node.span().end
            };
            let marks: SmallVec<[Mark; 4]> = output.marks(Span::new(node.span().start, end)).collect();
            written.push(self.of_scalar(node, &marks, output));
            if marks.iter().any(|it| it.origin.doubt != Doubt::None && !it.span.is_empty()) {
                random.push((node.id(), with_placeholders(node, &marks)));
            }
        }
        for (at, node) in tree.nodes().enumerate().rev() {
            if node.is_map() || node.is_seq() {
                written[at] = self.of_collection(node, at, &written, output);
            } else if node.span().is_empty() && node.key().is_written() && written[at].1.is_empty() {
                written[at].0 = value_of(written[at - 1].0)
                    .filter(|it| node_of(*it).is_some_and(|it| it.is_absent()))
                    .unwrap_or(written[at - 1].0);
            }
        }
        self.note_skipped_branches(tree, output, &mut written);
        for (node, text) in random {
            tree.make_unknown(node, &text);
        }
        tree.trace(&written);
    }

    fn start_of(self, output: Output) -> Written<'a> {
        self.cause(Site { template: output.template, span: Span::at(0) })
    }

    fn of_scalar(self, node: Node, marks: &[Mark], output: Output) -> (Written<'a>, Echoes<'a>) {
        let source = node.tree().source();
        let is_content = |it: &&Mark| {
            !source.get(it.span.range()).unwrap_or("").trim_matches(['"', '\'', ' ', '\n', '\r']).is_empty()
        };
        let content: SmallVec<[&Mark; 4]> = marks.iter().filter(is_content).collect();
        let value = |mark: &Mark| self.trees.get(mark.origin.source).filter(|it| it.2 != Layer::Metadata);
        let has_values = marks.iter().any(|it| it.origin.via != 0 && it.span.is_empty());
        let mut echoes = Echoes::new();

        let is_one_source = content.iter().all(|it| it.origin.source == content[0].origin.source);
        let lead = match content[..] {
            [] => marks.iter().find(|it| value(it).is_some()).or(marks.iter().find(|it| it.origin.via != 0)),
            [first, ..] if is_one_source => Some(first),
            _ => content.iter().copied().find(|it| value(it).is_some_and(|it| it.2 == Layer::Override)),
        };
        let origin = match lead.map(|it| (it, value(it), it.origin.source)) {
            Some((mark, Some((tree, id, _)), _)) => {
                let is_bare =
                    mark.origin.form == Form::Printed && node.style() == Style::Plain && mark.span == node.span();
                let printer = self.routes.of(mark.origin.via).last().filter(|_| is_bare).map(|it| self.locate(it));
                echoes.extend(printer.map(|(tree, span)| Written::Printer(tree, span)));
                Some(Written::Node(tree, id))
            }
            Some((_, _, Source::Text(site))) if !self.is_in_action(site) => {
                Some(self.literal(node, site, marks.len() == 1 || !has_values))
            }
            Some((mark, _, Source::Text(site))) if mark.origin.form != Form::Derived => Some(self.cause(site)),
            _ => None,
        };
        let actions = || marks.iter().filter_map(|it| self.routes.of(it.origin.via).next());
        let texts =
            || marks.iter().filter_map(|it| if let Source::Text(site) = it.origin.source { Some(site) } else { None });
        let origin = origin.or_else(|| Some(self.cause(actions().next().or_else(|| texts().next())?)));
        let origin = origin.unwrap_or_else(|| self.start_of(output));

        let values =
            marks.iter().filter_map(|it| self.trees.get(it.origin.source)).map(|(tree, id, _)| Written::Node(tree, id));
        let routes = marks.iter().flat_map(|it| self.routes.of(it.origin.via)).map(|it| self.cause(it));
        let mut add = |echo: Written<'a>| {
            if !echo.is_same(origin) && !echoes.iter().rev().take(MOST_ACTIONS).any(|it| it.is_same(echo)) {
                echoes.push(echo);
            }
        };
        // Every value is kept, since a Secret's data may be a whole file with a password at its end.
        values.for_each(&mut add);
        routes.take(MOST_ACTIONS).for_each(add);
        (origin, echoes)
    }

    /// The origin of a scalar that is written out in a template.
    fn literal(self, node: Node, site: Site, is_all: bool) -> Written<'a> {
        let (tree, span) = self.locate(site);
        if !is_all || site.span.range().len() != node.span().range().len() {
            return Written::Cause(tree, span);
        }
        let is_it =
            |it: &Node| it.span().start == span.start && it.is_key() == node.is_key() && it.text() == node.text();
        match tree.node_at(span.start).filter(is_it) {
            Some(found) if found.kind() == node.kind() => Written::Node(tree, found.id()),
            _ if span.range().len() == site.span.range().len() => Written::Spelling(tree, span),
            _ => Written::Cause(tree, span),
        }
    }

    /// `written` has the origins of all scalars, and of the collections that come after the node at `at`.
    fn of_collection(
        self,
        node: Node,
        at: usize,
        written: &[(Written<'a>, Echoes<'a>)],
        output: Output,
    ) -> (Written<'a>, Echoes<'a>) {
        let has_kind = |it: &Written| node_of(*it).is_some_and(|it| it.kind() == node.kind());
        let key = node.key().is_written().then(|| &written[at - 1]);
        let (first, mut echoes) = match node.is_empty() {
            true => self.of_scalar(node, &Vec::from_iter(output.marks(node.span())), output),
            false => written[at + 1].clone(),
        };
        echoes.retain(|it| !matches!(it, Written::Node(..)) || node.is_empty());
        let is_value = |it: &Written| matches!(it, Written::Node(tree, _) if self.trees.has(tree));
        let by_key = key.and_then(|it| value_of(it.0)).filter(has_kind);
        let by_content = if node.is_empty() { Some(first) } else { parent_of(first) }.filter(has_kind);
        // A block that is printed whole is known by its place in the values, though its key is in the template.
        let holds_all = |it: &Written| {
            let others = node.entries().map(|(_, it)| it.key()).chain(node.items());
            others.map(|it| written[it.id().index()].0).all(|it| is_value(&it)) && is_value(it)
        };
        let starts_alike = |it: &Written| {
            node_of(*it).is_some_and(|it| it.entries().next().map(|it| it.0) == node.entries().next().map(|it| it.0))
        };
        let origin = match key {
            Some(key) => {
                by_key.filter(is_value).or(by_content.filter(holds_all)).or(by_key).unwrap_or_else(|| as_cause(key.0))
            }
            None => by_content.filter(|it| is_value(it) || starts_alike(it)).unwrap_or_else(|| as_cause(first)),
        };
        if let Some((key, others)) = key {
            let further =
                std::iter::once(*key).filter(|it| !is_value(it) && is_value(&origin)).chain(others.iter().copied());
            let further: Echoes = further.filter(|it| !echoes.iter().any(|known| known.is_same(*it))).collect();
            echoes.extend(further);
        }
        (origin, echoes)
    }

    /// Notes on each map the empty values that kept a branch out of it, such as `resources: {}` under a `with`.
    fn note_skipped_branches(self, tree: &Tree, output: Output, written: &mut [(Written<'a>, Echoes<'a>)]) {
        let is_leaf = |it: &Node| !it.is_key() && it.is_empty();
        let mut leaves = tree.nodes().filter(is_leaf).peekable();
        let mut last = None;
        for mark in output.marks((0..tree.source().len()).into()).filter(|it| it.span.is_empty()) {
            while let Some(leaf) = leaves.next_if(|it| it.span().start <= mark.span.start) {
                last = Some(leaf);
            }
            let skipped = self
                .trees
                .get(mark.origin.source)
                .filter(|(tree, id, _)| tree.node(*id).is_map() || tree.node(*id).kind() == Kind::Null);
            if let Some(((values, id, _), holder)) = skipped.zip(last.and_then(Node::parent)) {
                written[holder.id().index()].1.push(Written::Node(values, id));
            }
        }
    }
}

/// The document that `span` starts in, and the first line of the span there.
fn locate(file: &File, span: Span) -> (&Arc<Tree>, Span) {
    let document = file.stream.document_at(span.start);
    let source = document.tree.source();
    let within = |offset: u32| source.floor_char_boundary((offset - document.offset) as usize);
    let (start, end) = (within(span.start), within(span.end));
    (&document.tree, (start..end.min(lines::end(source, start))).into())
}

pub fn place_in(file: &File, span: Span) -> Place {
    let (tree, span) = locate(file, span);
    tree.place(span)
}

fn node_of(written: Written<'_>) -> Option<Node<'_>> {
    if let Written::Node(tree, id) = written { Some(tree.node(id)) } else { None }
}

fn step<'a>(written: Written<'a>, to: impl Fn(Node) -> Option<NodeId>) -> Option<Written<'a>> {
    if let Written::Node(tree, id) = written { Some(Written::Node(tree, to(tree.node(id))?)) } else { None }
}

fn value_of(key: Written) -> Option<Written> {
    step(key, |it| it.is_key().then(|| it.value().id()))
}

fn parent_of(entry: Written) -> Option<Written> {
    step(entry, |it| it.parent().map(Node::id))
}

/// The same place, as one that cannot be edited as the node.
fn as_cause(written: Written) -> Written {
    match written {
        Written::Node(tree, id) if tree.is_own_text() => Written::Cause(tree, tree.node(id).mark().span),
        Written::Spelling(tree, span) => Written::Cause(tree, span),
        other => other,
    }
}

/// The text of a scalar, with a placeholder for each stretch that differs from run to run.
fn with_placeholders(node: Node, marks: &[Mark]) -> String {
    let mut text = node.text().to_owned();
    for mark in marks.iter().filter(|it| it.origin.doubt == Doubt::Random) {
        match node.tree().source().get(mark.span.range()).map(|it| it.trim_matches(['"', '\'', ' ', '\n'])) {
            Some("") => {}
            Some(stretch) if text.contains(stretch) => text = text.replacen(stretch, UNKNOWN, 1),
            _ => return UNKNOWN.to_owned(),
        }
    }
    text
}
