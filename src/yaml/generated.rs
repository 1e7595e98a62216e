//! Text that a template made: reading it, and leading its nodes back to the text that it was made from.

use std::path::Path;
use std::sync::Arc;

use super::content::{Content, Notes, Parsed};
use super::draft::{Origin, Sources};
use super::embedded::Host;
use super::freeze::Origins;
use super::limits::Usage;
use super::slot::{Slot, flag};
use super::{Kind, Node, NodeId, Style, Tree, parse, stream};
use crate::text::Span;

/// A placeholder in generated text, for something that could not be worked out.
#[derive(Clone, Copy)]
pub struct Gap {
    pub span: Span,
    /// Whether, on a line of its own, it may stand for lines at any depth and not only at its own.
    pub is_at_any_depth: bool,
}

/// What a generated node came from.
#[derive(Clone, Copy)]
pub enum Written<'a> {
    Node(&'a Arc<Tree>, NodeId),
    /// Text of this document that spells the scalar, though it was not read as one there.
    Spelling(&'a Arc<Tree>, Span),
    /// Text of this document that stands for the node in some other way, and so cannot be edited as it.
    Cause(&'a Arc<Tree>, Span),
    /// An action that prints all of the scalar with no quotes around it. See [`Node::printer`].
    Printer(&'a Arc<Tree>, Span),
}

impl Written<'_> {
    pub fn is_same(self, other: Self) -> bool {
        let identity = |written| match written {
            Written::Node(tree, id) => (tree.id(), Some(id), Span::default()),
            Written::Spelling(tree, span) | Written::Cause(tree, span) | Written::Printer(tree, span) => {
                (tree.id(), None, span)
            }
        };
        identity(self) == identity(other)
    }
}

impl Node<'_> {
    /// The action that prints this scalar bare, so that quotes around its origin would not reach it.
    pub fn printer(self) -> Option<Self> {
        self.origins().find(|it| it.is_unknown() && it.style() == Style::Flow)
    }
}

impl Tree {
    /// One document in which only the ordered `gaps` are not what they seem. `Err` names a limit that it passes.
    pub fn generated(file: Arc<Path>, text: &str, gaps: &[Gap]) -> Result<Self, String> {
        let parsed = parse::generated(text, gaps, Usage::default()).map_err(|limit| limit.to_string())?;
        Ok(Self::new(file, text, parsed))
    }

    /// The first document of `text` that is not empty, or else its last. `None` past a limit.
    pub fn first_in(text: &str) -> Option<Self> {
        let (file, mut found): (Arc<Path>, _) = (Path::new("").into(), None);
        let mut start = 0;
        for source in stream::split(text) {
            // The spans count from the start of the whole text.
            let padded =
                if start == 0 { source.into() } else { " ".repeat(start - 1) + "\n" + &blank_separator(source) };
            let tree = found.insert(Self::generated(file.clone(), &padded, &[]).ok()?);
            if tree.root().is_set() || !tree.errors().is_empty() || source.starts_with(stream::SEPARATOR) {
                break;
            }
            start += source.len();
        }
        found
    }

    /// Its keys and values, those that lookups pass over included.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator {
        (0..self.content.slots.len() as u32).map(|index| Node::new(self, index))
    }

    /// Makes a scalar an unknown value with this text.
    pub fn make_unknown(&mut self, node: NodeId, text: &str) {
        let holders: Vec<NodeId> = self.node(node).ancestors().map(Node::id).collect();
        let mut slot = self.content.slots[node.0 as usize];
        slot.set_kind(Kind::Unknown);
        self.content.give_text(&mut slot, text);
        self.content.slots[node.0 as usize] = slot;
        holders.into_iter().chain([node]).for_each(|it| self.content.slots[it.0 as usize].add(flag::UNCERTAIN));
    }

    /// Gives each of [`Self::nodes`] its origin, and the other places that have a part in it.
    pub fn trace<'a>(&mut self, written: &[(Written<'a>, impl AsRef<[Written<'a>]>)]) {
        let mut tracer = Tracer::default();
        let (mut nodes, mut echoes) = (Vec::with_capacity(written.len()), Vec::new());
        for (node, (origin, echo)) in self.nodes().zip(written) {
            nodes.push(tracer.refer(node, *origin));
            echoes.extend(echo.as_ref().iter().map(|echo| (node.id().0, tracer.refer(node, *echo))));
        }
        let Tracer { sources, excerpts } = tracer;
        let mut trees = sources.trees;
        let count = trees.len() as u32;
        trees.extend(excerpts.into_iter().map(|(host, content)| Arc::new(excerpt(host, content))));
        for (tree, _) in nodes.iter_mut().chain(echoes.iter_mut().map(|(_, echo)| echo)).filter(|it| it.0 >= EXCERPT) {
            *tree = *tree - EXCERPT + count;
        }
        self.origins = Some(Box::new(Origins { trees, nodes, echoes }.flattened()));
    }
}

fn blank_separator(source: &str) -> String {
    source.replacen(stream::SEPARATOR, "   ", 1)
}

/// Where the numbers of excerpts start while the count of the other trees is not yet known.
const EXCERPT: u32 = 1 << 31;

#[derive(Default)]
struct Tracer<'a> {
    sources: Sources,
    /// For each document, scalars that stand on the stretches of it that are no nodes of its own.
    excerpts: Vec<(&'a Arc<Tree>, Content)>,
}

impl<'a> Tracer<'a> {
    fn refer(&mut self, node: Node, written: Written<'a>) -> (u32, u32) {
        let (host, mut slot, text) = match written {
            Written::Node(tree, id) => return self.sources.number(&Origin::new(tree.clone(), id)),
            Written::Spelling(host, span) => (host, Slot::new(span, node.kind(), node.style()), node.text()),
            Written::Cause(host, span) => (host, Slot::new(span, Kind::Unknown, Style::Plain), ""),
            Written::Printer(host, span) => (host, Slot::new(span, Kind::Unknown, Style::Flow), ""),
        };
        let at = self.excerpts.iter().position(|(known, _)| known.id() == host.id()).unwrap_or_else(|| {
            // As in brackets, an edit writes only what is right in any surroundings. As it is open, none adds to it.
            let mut list = Slot::new(Span::at(0), Kind::Seq, Style::Flow);
            list.add(flag::OPEN);
            self.excerpts.push_mut((host, Content::default())).1.slots.push(list);
            self.excerpts.len() - 1
        });
        let content = &mut self.excerpts[at].1;
        content.give_text(&mut slot, text);
        content.slots.push(slot);
        (EXCERPT + at as u32, content.slots.len() as u32 - 1)
    }
}

fn excerpt(host: &Tree, mut content: Content) -> Tree {
    content.end(0);
    let notes = Notes { host: Some(Host::At(host.id(), 0)), ..Notes::default() };
    host.with_same_text(Parsed { content, notes })
}
