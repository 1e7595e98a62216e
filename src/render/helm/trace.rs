//! Leads each node of a template's output back to the text and the values that made it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::values::{Layer, Trees};
use crate::model::File;
use crate::template::{Doubt, Form, Mark, Routes, Site, Source, Value};
use crate::text::{Span, lines};
use crate::yaml::{Kind, Node, Place, Printed, Style, Tree, UNKNOWN, Written};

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

type Others<'a> = SmallVec<[Written<'a>; 2]>;

impl Output<'_> {
    /// The marks of a stretch of the document, with spans that count in the document.
    pub fn marks(self, span: Span) -> impl Iterator<Item = Mark> {
        self.marks_with_hashed(span).filter(|it| it.origin.form != Form::Hashed)
    }

    pub fn marks_with_hashed(self, span: Span) -> impl Iterator<Item = Mark> {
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

    /// [`Self::place`], with all of its lines.
    pub fn whole_place(self, site: Site) -> Place {
        let (tree, span) = locate_all(&self.templates[site.template as usize], site.span);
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

    pub fn is_in_action(self, site: Site) -> bool {
        self.templates[site.template as usize].template().action_at(site.span.start).is_some()
    }

    /// Gives every node of `tree` its origins, and makes the random ones unknown.
    pub fn trace(self, tree: &mut Tree, output: Output) {
        self.trace_with(tree, output, true);
    }

    /// [`Self::trace`], but a random value keeps the text that stands in for it.
    pub fn trace_with_stand_ins(self, tree: &mut Tree, output: Output) {
        self.trace_with(tree, output, false);
    }

    fn trace_with(self, tree: &mut Tree, output: Output, hides_random: bool) {
        let mut written = Vec::with_capacity(tree.nodes().len());
        let (mut random, mut parts, mut printed) = (Vec::new(), Vec::new(), Vec::new());
        // Elsewhere a hash is a checksum of a whole template, whose values would bury the node's real origins.
        let keeps_hashed = tree.root().get("kind").text() == "Secret";
        for node in tree.nodes() {
            if node.is_map() || node.is_seq() {
                written.push((self.start_of(output), Others::new()));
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
            let mut marks: SmallVec<[Mark; 4]> = output.marks(Span::new(node.span().start, end)).collect();
            marks.retain(|mark| !is_skipped_neighbour(mark, node));
            let (_, others) = written.push_mut(self.of_scalar(node, &marks, output));
            if keeps_hashed {
                let hashed = output.marks_with_hashed(node.span()).filter(|it| it.origin.form == Form::Hashed);
                others.extend(hashed.filter_map(|it| self.value(it.origin.source)));
            }
            parts.extend(self.part_of_block(node, &marks).map(|part| (node, part)));
            self.add_printed(node, output, &mut printed);
            if hides_random && marks.iter().any(|it| it.origin.doubt != Doubt::None && !it.span.is_empty()) {
                random.push((node.id(), with_placeholders(node, &marks)));
            }
        }
        for (at, node) in tree.nodes().enumerate().rev() {
            if node.is_map() || node.is_seq() {
                written[at] = self.of_collection(node, at, &written, output);
            } else if node.span().is_empty() && node.key().is_written() && written[at].1.is_empty() {
                written[at].0 = written[at - 1]
                    .0
                    .value()
                    .filter(|it| it.node().is_some_and(|it| it.is_absent()))
                    .unwrap_or(written[at - 1].0);
            }
        }
        self.note_skipped_branches(tree, output, &mut written);
        for (node, part) in parts {
            let (main, others) = &mut written[node.id().index()];
            others.insert(0, std::mem::replace(main, part));
            // A collection is shown by its key.
            if node.is_key() && (node.value().is_map() || node.value().is_seq()) {
                written[node.value().id().index()].0 = part;
            }
        }
        for (node, text) in random {
            tree.make_unknown(node, &text);
        }
        tree.trace(&written, &printed);
    }

    fn value(self, source: Source) -> Option<Written<'a>> {
        self.trees.get(source).map(|(tree, id, _)| Written::Node(tree, id))
    }

    /// The part of a string in the values that a mark is an exact copy of.
    fn copied_part(self, mark: &Mark, document: &str) -> Option<Written<'a>> {
        let (tree, id, _) = self.trees.get(mark.origin.source)?;
        let part = Span::new(0, mark.span.end - mark.span.start).shifted(mark.origin.offset);
        let is_copy = tree.node(id).text().get(part.range())? == document.get(mark.span.range())?;
        (is_copy && mark.origin.form == Form::Printed).then_some(Written::Part(tree, id, part))
    }

    /// Where a scalar is spelt, if it comes from YAML that the values hold as a block of text.
    fn part_of_block(self, node: Node, marks: &[Mark]) -> Option<Written<'a>> {
        let [mark] = marks else { return None };
        let (block, _) = self.trees.node(mark.origin.source)?;
        if block.text().len() <= node.span().range().len() || !block.text().contains('\n') {
            return None;
        }
        self.copied_part(mark, node.tree().source())
    }

    /// Notes the stretches of a string that may be parsed later, such as an Application's `values` or a TOML file.
    fn add_printed(self, node: Node, output: Output, printed: &mut Vec<Printed<'a>>) {
        let has_entries = node.text().contains(':') || node.name().ends_with(".toml");
        if node.style() == Style::Plain || !has_entries || !node.text().contains(['\n', '{']) {
            return;
        }
        // An empty mark stands for a further input of the text after it.
        let mut inputs = Vec::new();
        for mark in output.marks_with_hashed(node.span()) {
            let origin = match mark.origin.source {
                Source::Text(site) if mark.origin.form == Form::Printed => {
                    let (tree, span) = locate_all(&self.templates[site.template as usize], site.span);
                    Some(Written::Spelling(tree, span))
                }
                source => self.copied_part(&mark, node.tree().source()).or(self.value(source)),
            };
            if !mark.span.is_empty() {
                let origins = origin.into_iter().chain(inputs.drain(..));
                printed.extend(origins.map(|origin| Printed { node: node.id(), span: mark.span, origin }));
            } else if mark.origin.form != Form::Printed {
                inputs.extend(self.value(mark.origin.source));
            }
        }
    }

    fn start_of(self, output: Output) -> Written<'a> {
        self.cause(Site { template: output.template, span: Span::at(0) })
    }

    fn of_scalar(self, node: Node, marks: &[Mark], output: Output) -> (Written<'a>, Others<'a>) {
        let source = node.tree().source();
        let is_content = |it: &&Mark| {
            !source.get(it.span.range()).unwrap_or("").trim_matches(['"', '\'', ' ', '\n', '\r']).is_empty()
        };
        let content: SmallVec<[&Mark; 4]> = marks.iter().filter(is_content).collect();
        let value = |mark: &Mark| {
            self.trees.get(mark.origin.source).filter(|it| matches!(it.2, Layer::Defaults | Layer::Override))
        };
        let has_values = marks.iter().any(|it| it.origin.via != 0 && it.span.is_empty());
        let mut others = Others::new();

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
                if is_bare {
                    others.extend(self.printer(node, mark, output));
                }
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
        let mut add = |other: Written<'a>| {
            if !other.is_same(origin) && !others.iter().rev().take(MOST_ACTIONS).any(|it| it.is_same(other)) {
                others.push(other);
            }
        };
        // Every value is kept, since a Secret's data may be a whole file with a password at its end.
        values.for_each(&mut add);
        routes.take(MOST_ACTIONS).for_each(add);
        (origin, others)
    }

    /// The action that prints a bare scalar. There is none if the scalar is spelt in a block of YAML in the values.
    fn printer(self, node: Node, mark: &Mark, output: Output) -> Option<Written<'a>> {
        /// Enough to reach from a value back to its key.
        const REACH: u32 = 8;
        let site = self.routes.of(mark.origin.via).last()?;
        let (tree, span) = self.locate(site);
        let before = Span::new(mark.span.start.saturating_sub(REACH), mark.span.start);
        let previous = output.marks(before).filter(|it| !it.span.is_empty()).last();
        let prints_more = previous.is_some_and(|it| self.routes.of(it.origin.via).any(|other| other == site));
        if !prints_more {
            return Some(Written::Printer(tree, span));
        }
        if self.part_of_block(node, &[*mark]).is_some() {
            return None;
        }
        Some(Written::Printer(tree, Span::at(span.start)))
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
        written: &[(Written<'a>, Others<'a>)],
        output: Output,
    ) -> (Written<'a>, Others<'a>) {
        let has_kind = |it: &Written| it.node().is_some_and(|it| it.kind() == node.kind());
        let key = node.key().is_written().then(|| &written[at - 1]);
        let (first, mut others) = match node.is_empty() {
            true => self.of_scalar(node, &Vec::from_iter(output.marks(node.span())), output),
            false => written[at + 1].clone(),
        };
        others.retain(|it| !matches!(it, Written::Node(..)) || node.is_empty());
        let is_value = |it: &Written| matches!(it, Written::Node(tree, _) if self.trees.has(tree));
        let by_key = key.and_then(|it| it.0.value()).filter(has_kind);
        let by_content = if node.is_empty() { Some(first) } else { first.parent() }.filter(has_kind);
        // A block that is printed whole is known by its place in the values, though its key is in the template.
        let holds_all = |it: &Written| {
            let others = node.entries().map(|(_, it)| it.key()).chain(node.items());
            others.map(|it| written[it.id().index()].0).all(|it| is_value(&it)) && is_value(it)
        };
        let starts_alike = |it: &Written| {
            it.node().is_some_and(|it| it.entries().next().map(|it| it.0) == node.entries().next().map(|it| it.0))
        };
        let origin = match key {
            Some(key) => {
                by_key.filter(is_value).or(by_content.filter(holds_all)).or(by_key).unwrap_or_else(|| key.0.as_cause())
            }
            None => by_content.filter(|it| is_value(it) || starts_alike(it)).unwrap_or_else(|| first.as_cause()),
        };
        if let Some((key, of_key)) = key {
            let further =
                std::iter::once(*key).filter(|it| !is_value(it) && is_value(&origin)).chain(of_key.iter().copied());
            let further: Others = further.filter(|it| !others.iter().any(|known| known.is_same(*it))).collect();
            others.extend(further);
        }
        (origin, others)
    }

    /// Notes on each map the empty values that kept a branch out of it, such as `resources: {}` under a `with`.
    fn note_skipped_branches(self, tree: &Tree, output: Output, written: &mut [(Written<'a>, Others<'a>)]) {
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

/// Whether a mark stands for skipped lines before or after a scalar. They could have given a null or a block its content.
fn is_skipped_neighbour(mark: &Mark, node: Node) -> bool {
    let span = node.span();
    let is_open_ended = span.is_empty() || node.tree().source()[span.range()].starts_with(['|', '>']);
    let is_at_edge = mark.span.is_empty() && [span.start, span.end].contains(&mark.span.start);
    mark.origin.skips_lines && is_at_edge && !is_open_ended
}

/// The document that `span` starts in, and the first line of the span there.
fn locate(file: &File, span: Span) -> (&Arc<Tree>, Span) {
    let (tree, span) = locate_all(file, span);
    (tree, Span::new(span.start, span.end.min(lines::end(tree.source(), span.start as usize) as u32)))
}

/// The document that `span` starts in, and as much of the span as lies there.
fn locate_all(file: &File, span: Span) -> (&Arc<Tree>, Span) {
    let document = file.stream.document_at(span.start);
    let source = document.tree.source();
    let within = |offset: u32| source.floor_char_boundary((offset - document.offset) as usize);
    let (start, end) = (within(span.start), within(span.end));
    (&document.tree, (start..end).into())
}

pub fn place_in(file: &File, span: Span) -> Place {
    let (tree, span) = locate(file, span);
    tree.place(span)
}

/// The text of a scalar, with a placeholder for each stretch that differs from run to run.
fn with_placeholders(node: Node, marks: &[Mark]) -> String {
    let mut text = node.text().to_owned();
    for mark in marks.iter().filter(|it| it.origin.doubt.is_random()) {
        match node.tree().source().get(mark.span.range()).map(|it| it.trim_matches(['"', '\'', ' ', '\n'])) {
            Some("") => {}
            Some(stretch) if text.contains(stretch) => text = text.replacen(stretch, UNKNOWN, 1),
            _ => return UNKNOWN.to_owned(),
        }
    }
    text
}
