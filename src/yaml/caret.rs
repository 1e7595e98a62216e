//! What is being typed at a cursor.
//!
//! A half-typed line rarely parses as what it will become, so the document is read again with a stand-in for the word.

use std::ops::Range;
use std::sync::Arc;

use super::literal::{Literal, Writer};
use super::parse::line::Line;
use super::token::{Lead, Token};
use super::{Node, NodeId, Stream, Style, Tree};
use crate::text::{Span, lines};

const STAND_IN: &str = "podsight-caret";
/// From this length on, the far items of a top-level list are left out of the second reading.
const LONG_LIST: usize = 8;

pub struct Caret {
    /// The document with the stand-in.
    pub tree: Arc<Tree>,
    node: NodeId,
    /// The word in the real document, with its quotes.
    pub span: Span,
    /// The word up to the cursor, without its quote.
    pub typed: String,
    /// All of the word, without its quotes.
    pub word: String,
    pub lead: Lead,
    pub quotes: Style,
    /// The style of the collection around the word.
    pub context: Style,
    pub has_colon: bool,
    /// The word is in line with the dashes of a list, and has none yet.
    pub lacks_dash: bool,
    /// Another entry follows in the same brackets, with no comma before it.
    pub lacks_comma: bool,
    /// The word touches the colon before it.
    pub lacks_space: bool,
    /// The white space that the line starts with.
    pub indent: String,
    /// How far the word is from the end of `indent`.
    pub column: usize,
    stand_in: Span,
    writer: Writer,
}

impl Caret {
    /// `None` where no key or value can start: in a comment, a block scalar, or at an indentation that fits nothing.
    pub fn at(tree: &Tree, offset: u32) -> Option<Self> {
        let source = tree.source();
        let offset = source.floor_char_boundary(offset as usize);
        let line = lines::around(source, offset);
        let token = Token::at(source, offset, open_bracket(tree, line.start))?;
        let (word, in_flow) = (token.span.clone(), token.bracket.is_some());
        let is_key = token.has_colon || (token.lead != Lead::Colon && token.bracket != Some(b'['));
        let lacks_dash = !in_flow && token.lead == Lead::Indent && is_among_dashes(source, word.start);
        let lacks_space = token.lead == Lead::Colon && source[..word.start].ends_with(':') && !tree.is_json();
        // Brackets that this line opens and leaves open most likely end with it.
        let is_closed = !token.opens_bracket || source[word.end..line.end].contains(['}', ']']);
        let lacks_comma = in_flow && is_closed && !token.has_colon && starts_entry(source, word.end);
        let ends_entry = in_flow && token.lead == Lead::Indent && ends_entry(source, word.start);

        let when = |condition: bool, text: &'static str| if condition { text } else { "" };
        let quote = when(tree.is_json() || token.quotes != Style::Plain, "\"");
        let (head, tail) = far_items(tree, offset);
        let mut text = [&source[..head.start], &source[head.end..word.start]].concat();
        let replaced_from = text.len();
        text.extend([when(lacks_dash, "- "), when(lacks_space, " "), when(ends_entry, ",")]);
        let start = text.len() as u32;
        text.extend([quote, STAND_IN, quote, when(is_key && !token.has_colon, ": "), when(lacks_comma, ",")]);
        text.push_str(when(source[word.end..].starts_with('#'), " "));
        let stand_in = Span::from(replaced_from..text.len());
        text.push_str(&source[word.end..tail.start]);
        text.push_str(&source[tail.end..]);

        let reread = Stream::parse(tree.file().clone(), &text).document_at(start).tree.clone();
        let node = reread.node_at(start + 1).filter(|node| node.text() == STAND_IN)?;
        let is_broken = reread.broken_lines().iter().any(|line| line.touches(start));
        if is_broken && !in_flow && token.lead == Lead::Indent {
            return None;
        }
        let indent = &source[line.start..word.start];
        let indent = &indent[..indent.len() - indent.trim_start_matches([' ', '\t']).len()];
        Some(Self {
            node: node.id(),
            span: word.clone().into(),
            typed: source[word.start..offset].trim_matches(['"', '\'']).to_owned(),
            word: source[word.clone()].trim_matches(['"', '\'']).to_owned(),
            lead: token.lead,
            quotes: token.quotes,
            context: if in_flow { Style::Flow } else { Style::Block },
            has_colon: token.has_colon,
            lacks_dash,
            lacks_comma,
            lacks_space,
            indent: indent.to_owned(),
            column: word.start - line.start - indent.len(),
            stand_in,
            writer: Writer::of(&reread),
            tree: reread,
        })
    }

    /// The stand-in: a key wherever one may stand, else a value.
    pub fn node(&self) -> Node<'_> {
        self.tree.node(self.node)
    }

    /// Where a span of [`Self::tree`] near the cursor is in the real document.
    pub fn real(&self, span: Span) -> Span {
        let offset = |at: u32| match at.checked_sub(self.stand_in.end) {
            Some(after) => self.span.end + after,
            None => (self.span.start + at).saturating_sub(self.stand_in.start),
        };
        Span::new(offset(span.start), offset(span.end))
    }

    /// `text` as a scalar, in the quotes that were typed or that it needs.
    pub fn string(&self, text: &str) -> String {
        self.writer.string(text, self.quotes, self.context)
    }

    pub fn writer(&self) -> &Writer {
        &self.writer
    }

    /// How far this document indents a list, and a map, below its key.
    pub fn steps(&self) -> (usize, usize) {
        (self.writer.indent(&Literal::Seq(Vec::new())), self.writer.indent(&Literal::Map(Vec::new())))
    }
}

/// The innermost bracket that is open at the start of a line.
fn open_bracket(tree: &Tree, line_start: usize) -> Option<u8> {
    let (at, bytes) = (line_start as u32, tree.source().as_bytes());
    let node = tree.node_at(at)?;
    let around = std::iter::once(node).chain(node.ancestors()).filter(|it| it.style() == Style::Flow);
    let open = around.map(Node::span).filter(|span| span.start < at && at < span.end);
    open.map(|span| bytes[span.start as usize]).find(|byte| b"[{".contains(byte))
}

fn is_code(text: &str) -> bool {
    !text.trim().is_empty() && !text.trim_start().starts_with('#')
}

fn starts_entry(source: &str, after: usize) -> bool {
    let next = lines::forward(source, after).map(|line| &source[line]).find(|text| is_code(text));
    next.is_some_and(|text| !text.trim_start().starts_with([',', '}', ']']))
}

fn ends_entry(source: &str, before: usize) -> bool {
    let last = lines::backward(source, before).map(|line| &source[line]).find(|text| is_code(text));
    last.is_some_and(|text| !text.split(" #").next().unwrap_or(text).trim_end().ends_with([',', '{', '[', ':']))
}

/// Whether only a list item can start at `start`, the first word of its line.
fn is_among_dashes(source: &str, start: usize) -> bool {
    let column = lines::column(source, start);
    let layout = |line: Range<usize>| {
        Some(Line::read(&source[line], false)).filter(|it| !it.is_blank() && !it.text[it.indent..].starts_with("{{"))
    };
    let is_in_line = |line: &Line| line.is_item() && line.indent == column;
    let mut above = lines::backward(source, start).filter_map(layout).filter(|line| line.indent <= column).peekable();
    let follows_item = above.peek().is_some_and(is_in_line);
    let below = lines::forward(source, lines::next(source, start)).find_map(layout);
    let is_key_typed = source[start..lines::end(source, start)].contains(':');
    // After a list that is in line with its own key, another key may follow.
    let mut is_indented = || above.find(|line| !is_in_line(line)).is_some_and(|key| key.body < column);
    !is_key_typed && (below.as_ref().is_some_and(is_in_line) || (follows_item && is_indented()))
}

/// The stretches before and after `offset` that hold whole items of a long top-level list, and nothing near it.
fn far_items(tree: &Tree, offset: usize) -> (Range<usize>, Range<usize>) {
    let (at, end) = (offset as u32, tree.source().len());
    let lists = tree.root().entries().map(|(_, value)| value).filter(|it| it.is_seq() && it.len() >= LONG_LIST);
    let list = lists.take_while(|list| list.item(0).span().start <= at).last();
    if !tree.aliases().is_empty() || tree.is_templated() {
        return (0..0, end..end);
    }
    let Some(list) = list else { return (0..0, end..end) };
    let spans: Vec<Range<usize>> = list.items().map(|item| item.span().range()).collect();
    let (next, last) = (spans.partition_point(|span| span.start <= offset), spans.len() - 1);
    let tail = if next + 1 < last { spans[next + 1].start..spans[last].start } else { end..end };
    (spans[0].start..spans[next.saturating_sub(2)].start, tail)
}
