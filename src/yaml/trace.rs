//! Leading the nodes of generated text back to the text and the values that it was made from.

use std::sync::Arc;

use super::alignment::Alignment;
use super::content::{Content, Notes, Parsed};
use super::embedded::Host;
use super::origin::{Numbered, Origin, OriginsBuilder, Stretch};
use super::slot::{Slot, flag};
use super::{Kind, Node, NodeId, Style, Tree};
use crate::text::{Span, lines};

/// What a generated node came from.
#[derive(Clone, Copy)]
pub enum Written<'a> {
    Node(&'a Arc<Tree>, NodeId),
    /// A part of this string's text, such as one line of the YAML that a values file holds in a block.
    Part(&'a Arc<Tree>, NodeId, Span),
    /// Text of this document that spells the scalar, though it was not read as one there.
    Spelling(&'a Arc<Tree>, Span),
    /// Text of this document that stands for the node in some other way, and so cannot be edited as it.
    Cause(&'a Arc<Tree>, Span),
    /// An action that prints all of the scalar with no quotes around it, or only its start if it prints other text too.
    /// See [`Node::printer`].
    Printer(&'a Arc<Tree>, Span),
}

/// A stretch of generated text that lies inside a string, and what printed it.
pub struct Printed<'a> {
    pub node: NodeId,
    /// Counts in the generated document.
    pub span: Span,
    /// A [`Written::Part`] or a [`Written::Spelling`] if the text is a copy.
    pub origin: Written<'a>,
}

impl<'a> Written<'a> {
    pub fn is_same(self, other: Self) -> bool {
        let identity = |written| match written {
            Written::Node(tree, id) => (tree.id(), Some(id), Span::default()),
            Written::Part(tree, id, span) => (tree.id(), Some(id), span),
            Written::Spelling(tree, span) | Written::Cause(tree, span) | Written::Printer(tree, span) => {
                (tree.id(), None, span)
            }
        };
        identity(self) == identity(other)
    }

    pub fn node(self) -> Option<Node<'a>> {
        if let Self::Node(tree, id) = self { Some(tree.node(id)) } else { None }
    }

    /// The value, if this is a key.
    pub fn value(self) -> Option<Self> {
        let Self::Node(tree, id) = self else { return None };
        tree.node(id).is_key().then(|| Self::Node(tree, tree.node(id).value().id()))
    }

    pub fn parent(self) -> Option<Self> {
        let Self::Node(tree, id) = self else { return None };
        Some(Self::Node(tree, tree.node(id).parent()?.id()))
    }

    /// The same place, as one that cannot be edited as the node.
    pub fn as_cause(self) -> Self {
        match self {
            Self::Node(tree, id) if tree.is_own_text() => Self::Cause(tree, tree.node(id).mark().span),
            Self::Spelling(tree, span) => Self::Cause(tree, span),
            other => other,
        }
    }
}

impl Tree {
    /// Gives each of [`Self::nodes`] its main origin and its others. `printed` are in the order of their spans.
    pub fn trace<'a>(&mut self, written: &[(Written<'a>, impl AsRef<[Written<'a>]>)], printed: &[Printed]) {
        let mut tracer = Tracer::default();
        let mut strings = printed.chunk_by(|a, b| a.node == b.node).peekable();
        for (node, (main, others)) in self.nodes().zip(written) {
            match tracer.resolve(node, *main) {
                Resolved::Node(tree, id) => tracer.origins.start(tree, id, node.text()),
                Resolved::Numbered(main) => tracer.origins.start_numbered(main),
            }
            for other in others.as_ref() {
                match tracer.resolve(node, *other) {
                    Resolved::Node(tree, id) => tracer.origins.add_other(tree, id),
                    Resolved::Numbered(other) => tracer.origins.add_numbered(other),
                }
            }
            if let Some(stretches) = strings.next_if(|it| it[0].node == node.id()) {
                tracer.add_stretches(node, stretches);
            }
        }
        let Tracer { mut origins, excerpts, .. } = tracer;
        for Excerpts { host, number, mut content } in excerpts {
            content.end(0);
            let own_place = host.notes().host.unwrap_or(Host::At(host.id(), 0));
            let notes = Notes { host: Some(own_place), ..Notes::default() };
            origins.fill(number, host.with_same_text(Parsed { content, notes }));
        }
        self.origins = Some(origins.finish());
    }
}

/// Scalars that stand on those stretches of a document which are no nodes of its own, such as a template's actions.
struct Excerpts {
    host: Arc<Tree>,
    /// The number of the tree that they will make up.
    number: u32,
    content: Content,
}

enum Resolved<'a> {
    Node(&'a Arc<Tree>, NodeId),
    Numbered(Numbered),
}

#[derive(Default)]
struct Tracer {
    origins: OriginsBuilder,
    excerpts: Vec<Excerpts>,
    /// The string that a part was last sought in. Most parts lie in the same one as the part before.
    aligned: Option<(Origin, Alignment)>,
}

impl Tracer {
    fn resolve<'a>(&mut self, node: Node, written: Written<'a>) -> Resolved<'a> {
        Resolved::Numbered(match written {
            Written::Node(tree, id) => return Resolved::Node(tree, id),
            Written::Part(tree, id, part) => {
                let stretches = Origin::new(tree.clone(), id).stretches(part);
                match stretches.first() {
                    Some(first) => self.part(node, first),
                    None => return Resolved::Node(tree, id),
                }
            }
            Written::Spelling(host, span) => {
                self.excerpt(host, Slot::new(span, node.kind(), node.style()), node.text())
            }
            Written::Cause(host, span) => self.excerpt(host, Slot::new(span, Kind::Unknown, Style::Plain), ""),
            Written::Printer(host, span) => self.excerpt(host, Slot::new(span, Kind::Unknown, Style::Flow), ""),
        })
    }

    /// The origin of a node that was read from this stretch of a written string.
    fn part(&mut self, node: Node, Stretch { span, origin, copied_from }: &Stretch) -> Numbered {
        let string = origin.node();
        let part = match copied_from {
            Some(offset) if span.range().len() < string.text().len() => {
                Span::new(0, span.end - span.start).shifted(*offset)
            }
            _ => return self.origins.number(&origin.tree, origin.id),
        };
        self.aligned.take_if(|(known, _)| !known.is_same(origin));
        let (_, alignment) = self.aligned.get_or_insert_with(|| (origin.clone(), Alignment::of(string)));
        let (source, found) = (origin.tree.source(), alignment.in_source(part));
        let start = source.floor_char_boundary(found.start as usize);
        let end = source.floor_char_boundary(found.end as usize).min(lines::end(source, start));
        // Inside quotes an edit would have to be escaped, and a collection is more than the key that stands for it.
        let is_spelling = !matches!(string.style(), Style::SingleQuoted | Style::DoubleQuoted)
            && !node.is_map()
            && !node.is_seq()
            && node.tree().source()[node.span().range()] == source[start..end];
        let span = Span::from(start..end);
        match is_spelling {
            true => self.excerpt(&origin.tree, Slot::new(span, node.kind(), node.style()), node.text()),
            false => self.excerpt(&origin.tree, Slot::new(span, Kind::Unknown, Style::Plain), ""),
        }
    }

    fn add_stretches(&mut self, string: Node, printed: &[Printed]) {
        let alignment = Alignment::of(string);
        self.origins.clear_stretches();
        for Printed { span: in_source, origin, .. } in printed {
            let span = alignment.in_text(*in_source);
            let Some(text) = string.text().get(span.range()).filter(|it| !it.trim().is_empty()) else { continue };
            match *origin {
                Written::Node(tree, id) => self.origins.add_stretch(&Stretch {
                    span,
                    origin: Origin::new(tree.clone(), id),
                    copied_from: None,
                }),
                Written::Part(tree, id, part) => {
                    let copied_from = offset_of_copy(tree.node(id).text().get(part.range()), text);
                    let copied_from = copied_from.map(|offset| part.start + offset);
                    self.origins.add_stretch(&Stretch { span, origin: Origin::new(tree.clone(), id), copied_from });
                }
                Written::Spelling(host, written) | Written::Cause(host, written) | Written::Printer(host, written) => {
                    self.add_template_text(host, written, span, text)
                }
            }
        }
    }

    /// Adds a stretch for each line of `text`, which stands at `span` of a string and was copied from a template. The
    /// template has the indentation of the block as well, so only single lines are exact copies.
    fn add_template_text(&mut self, host: &Arc<Tree>, written: Span, span: Span, text: &str) {
        let source = &host.source()[written.range()];
        let (mut in_text, mut in_source) = (0, 0);
        for line in text.split_inclusive('\n') {
            let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
            if let Some(at) = source[in_source..].find(content)
                && !content.is_empty()
            {
                let copy = Span::from(in_source + at..in_source + at + content.len()).shifted(written.start);
                let origin = self.excerpt(host, Slot::new(copy, Kind::Unknown, Style::Plain), content);
                let stretch = Span::from(in_text + indent..in_text + indent + content.len()).shifted(span.start);
                self.origins.add_numbered_stretch(stretch, origin, Some(0));
                in_source += at + content.len();
            }
            in_text += line.len();
        }
    }

    fn excerpt(&mut self, host: &Arc<Tree>, mut slot: Slot, text: &str) -> Numbered {
        let at = self.excerpts.iter().position(|it| it.host.id() == host.id()).unwrap_or_else(|| {
            // As in brackets, an edit writes only what is right in any surroundings. As it is open, none adds to it.
            let mut list = Slot::new(Span::at(0), Kind::Seq, Style::Flow);
            list.add(flag::OPEN);
            let mut content = Content::default();
            content.slots.push(list);
            self.excerpts.push(Excerpts { host: host.clone(), number: self.origins.reserve(host), content });
            self.excerpts.len() - 1
        });
        let Excerpts { number, content, .. } = &mut self.excerpts[at];
        content.give_text(&mut slot, text);
        content.slots.push(slot);
        Numbered(*number, NodeId(content.slots.len() as u32 - 1))
    }
}

/// Where `copy` starts in `original`, if the two differ only in the white space before them.
fn offset_of_copy(original: Option<&str>, copy: &str) -> Option<u32> {
    Some(original?.strip_suffix(copy)?.len() as u32)
}
