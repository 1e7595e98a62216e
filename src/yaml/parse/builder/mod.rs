//! Turns yaml-rust2's events into slots: one pass over one text, which stops at the first error.

mod frame;
mod sharing;

use std::ops::Range;

use rustc_hash::FxHashMap;
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::{ScanError, TScalarStyle};

use self::frame::Frame;
use super::cursor::Cursor;
use super::scratch::Scratch;
use crate::text::{Span, lines, same};
use crate::yaml::content::{Content, Notes, Parsed};
use crate::yaml::limits::{Limit, MAX_DEPTH, Usage};
use crate::yaml::slot::{Slot, flag, sketch};
use crate::yaml::{Kind, Style, scalar};

/// What stays the same over all attempts to read a document.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub source: &'a str,
    /// Where the YAML starts, after a byte order mark and a `---`.
    pub start: usize,
    pub json: bool,
    /// Whether a last line without a line break gets one, as it does from kubectl and not from Helm's `fromYaml`.
    pub ends_last_line: bool,
    pub actions: &'a [Span],
    /// What the file's earlier documents have used of the limits.
    pub spent: Usage,
}

/// Where an attempt stopped, in offsets of the source.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    /// Where the parser noticed, which is often below the mistake.
    pub noticed: usize,
    /// The start of the last scalar that was read.
    pub last_scalar: usize,
    /// The end of the last token that was read.
    pub reached: usize,
    /// The outermost and innermost brackets that were still open.
    pub outer_bracket: Option<usize>,
    pub inner_bracket: Option<usize>,
}

/// The tree as far as it could be read.
pub struct Attempt {
    pub parsed: Parsed,
    pub failure: Option<Failure>,
}

pub fn build(input: Input, scratch: &Scratch, broken: &[Span]) -> Result<Attempt, Limit> {
    let mut builder = Builder::new(input, scratch, broken);
    let mut outcome = builder.root();
    if outcome.is_ok() && input.json && builder.cursor.peek() == b'{' {
        builder = Builder::new(input, scratch, broken);
        outcome = builder.json_stream();
    }
    if outcome.is_ok() && builder.cursor.peek() != 0 && !builder.cursor.rest().starts_with("...") {
        outcome = Err(Stop::Syntax(builder.cursor.at));
    }
    match outcome {
        Ok(()) => Ok(builder.finish(None)),
        Err(Stop::Syntax(offset)) => Ok(builder.finish(Some(offset))),
        Err(Stop::Limit(limit)) => Err(limit),
    }
}

enum Stop {
    Syntax(usize),
    Limit(Limit),
}

struct Builder<'a> {
    input: Input<'a>,
    scratch: &'a Scratch<'a>,
    broken: &'a [Span],
    cursor: Cursor<'a>,
    content: Content,
    notes: Notes,
    frames: Vec<Frame>,
    anchors: FxHashMap<usize, (u32, Span)>,
    last_scalar: usize,
    may_have_placeholders: bool,
    keys: Vec<u32>,
}

impl<'a> Builder<'a> {
    fn new(input: Input<'a>, scratch: &'a Scratch<'a>, broken: &'a [Span]) -> Self {
        Self {
            input,
            scratch,
            broken,
            cursor: Cursor::new(scratch.text(), input.start),
            content: Content::with_capacity((input.source.len() / 6).min(1 << 12)),
            notes: Notes { json: input.json, ..Notes::default() },
            frames: Vec::with_capacity(16),
            anchors: FxHashMap::default(),
            last_scalar: input.start,
            may_have_placeholders: scalar::may_have_placeholders(input.source),
            keys: Vec::new(),
        }
    }

    fn json_stream(&mut self) -> Result<(), Stop> {
        self.notes.json_stream = true;
        self.cursor.peek();
        let start = self.cursor.at;
        let index = self.push(Slot::new(Span::default(), Kind::Seq, Style::Flow))?;
        self.frames.push(Frame::new(index, Kind::Seq, start, 0, false));
        while self.cursor.peek() == b'{' {
            self.root()?;
        }
        self.close()
    }

    /// Reads one top-level value.
    fn root(&mut self) -> Result<(), Stop> {
        let (start, text) = (self.cursor.at, self.cursor.rest());
        if !self.input.json {
            return self.follow(Parser::new_from_str(text), start);
        }
        // After `---` a bracket cannot begin a key, so the scanner does not hold back every token until it closes.
        let trimmed = text.trim_start_matches([' ', '\t', '\r', '\n']);
        self.follow(Parser::new("--- ".chars().chain(trimmed.chars())), start + text.len() - trimmed.len())
    }

    /// Takes the events of one value, whose text is at `start`.
    fn follow(&mut self, mut parser: Parser<impl Iterator<Item = char>>, start: usize) -> Result<(), Stop> {
        let depth = self.frames.len();
        loop {
            // Moving the event out of the result would stall the processor, since it has only just been written.
            let token = parser.next_token();
            match &token.as_ref().map_err(|error| self.stop(error, start))?.0 {
                Event::Nothing | Event::StreamStart | Event::DocumentStart => continue,
                Event::StreamEnd | Event::DocumentEnd => return Ok(()),
                Event::Scalar(value, style, anchor, tag) => self.scalar(value, *style, *anchor, tag.as_ref())?,
                Event::Alias(anchor) => self.alias(*anchor)?,
                Event::MappingStart(anchor, tag) => self.open(Kind::Map, *anchor, tag.is_some())?,
                Event::SequenceStart(anchor, tag) => self.open(Kind::Seq, *anchor, tag.is_some())?,
                Event::MappingEnd | Event::SequenceEnd => self.close()?,
            }
            if self.frames.len() == depth {
                return Ok(());
            }
        }
    }

    fn stop(&self, error: &ScanError, start: usize) -> Stop {
        if error.info().contains("recursion limit") {
            return Stop::Limit(Limit::Depth);
        }
        let text = self.scratch.text();
        let mut below = lines::forward(text, start).skip(error.marker().line().saturating_sub(1));
        // This error is marked at the scalar above the tab.
        let line = if error.info().contains("found a tab") {
            below.find(|line| text[line.clone()].trim_start_matches(' ').starts_with('\t'))
        } else {
            below.next()
        };
        Stop::Syntax(line.map_or(text.len(), |line| line.end))
    }

    #[inline(always)]
    fn span(&self, range: Range<usize>) -> Span {
        let Range { start, end } = self.scratch.source_range(range);
        (self.input.source.floor_char_boundary(start)..self.input.source.floor_char_boundary(end)).into()
    }

    fn slot(&mut self, index: u32) -> &mut Slot {
        &mut self.content.slots[index as usize]
    }

    fn wants_key(&self) -> bool {
        self.frames.last().is_some_and(Frame::wants_key)
    }

    /// Passes the punctuation before a node.
    #[inline(always)]
    fn lead_in(&mut self) -> Result<(), Stop> {
        let Some(top) = self.frames.last() else { return Ok(()) };
        let cursor = &mut self.cursor;
        if let Some(key) = top.key {
            if cursor.flow_depth == 0 {
                cursor.eat_word(b':');
                return Ok(());
            }
            let attached = cursor.rest().starts_with(':') && self.content.slots[key as usize].style() == Style::Plain;
            if cursor.eat(b':') && attached && cursor.rest().starts_with([',', ']', '}']) {
                // To kubectl this colon is part of the scalar.
                return Err(Stop::Syntax(cursor.at));
            }
            return Ok(());
        }
        if top.bracketed {
            cursor.eat(b',');
        }
        match top.kind {
            Kind::Map => cursor.eat_word(b'?'),
            _ => self.content.slots[top.index as usize].style() == Style::Block && cursor.eat(b'-'),
        };
        Ok(())
    }

    /// Passes the anchor and tag of the node that is pushed next.
    #[cold]
    fn properties(&mut self, anchor: usize, tagged: bool) {
        for _ in 0..usize::from(anchor > 0) + usize::from(tagged) {
            let is_anchor = self.cursor.peek() == b'&';
            let name = self.cursor.name();
            if is_anchor {
                self.anchors.insert(anchor, (self.content.slots.len() as u32, self.span(name)));
            }
        }
    }

    #[inline]
    fn push(&mut self, slot: Slot) -> Result<u32, Stop> {
        let index = self.content.slots.len();
        self.input.spent.plus(Usage { nodes: index + 1, aliased: self.notes.aliased }).map_err(Stop::Limit)?;
        self.content.slots.push(slot);
        Ok(index as u32)
    }

    fn scalar(&mut self, value: &str, style: TScalarStyle, anchor: usize, tag: Option<&Tag>) -> Result<(), Stop> {
        self.lead_in()?;
        if anchor > 0 || tag.is_some() {
            self.properties(anchor, tag.is_some());
        }
        let indent = self.frames.last().map_or(0, |top| top.indent);
        let (style, range) = match style {
            TScalarStyle::Plain if value.is_empty() && self.wants_key() => {
                self.cursor.peek();
                return Err(Stop::Syntax(self.cursor.at));
            }
            TScalarStyle::Plain if value.is_empty() => (Style::Plain, self.cursor.end..self.cursor.end),
            TScalarStyle::Plain => (Style::Plain, self.cursor.plain(value, indent)),
            TScalarStyle::SingleQuoted => (Style::SingleQuoted, self.cursor.quoted(self.input.json)),
            TScalarStyle::DoubleQuoted => (Style::DoubleQuoted, self.cursor.quoted(self.input.json)),
            TScalarStyle::Literal | TScalarStyle::Folded => (Style::Block, self.cursor.block(indent)),
        };
        self.last_scalar = range.start;
        let last_block = if style == Style::Block { self.last_block(value, range.clone()) } else { None };
        let value = last_block.as_deref().unwrap_or(value);
        let span = self.span(range);
        let mut slot = Slot::new(span, Kind::Str, style);

        let masked = overlapping(self.input.actions, span);
        let mut inner = span.range();
        if matches!(style, Style::SingleQuoted | Style::DoubleQuoted) {
            let quote = if style == Style::SingleQuoted { '\'' } else { '"' };
            let written = &self.input.source[inner.clone()];
            let opened = written.strip_prefix(quote).unwrap_or(written);
            inner.start += written.len() - opened.len();
            inner.end = inner.start + opened.strip_suffix(quote).unwrap_or(opened).len();
        }
        let written = &self.input.source[inner.clone()];
        // The scratch copy may hold stand-ins, so the source is preferred wherever it needs no decoding.
        let is_as_written = same(written.as_bytes(), value.as_bytes())
            || masked
            || (style == Style::Plain && !written.contains(['\n', '\r']));
        let text = if is_as_written { written } else { value };
        if !is_as_written || inner != slot.inner() {
            self.content.give_text(&mut slot, text);
        } else {
            slot.set_extent(sketch(text));
        }
        let typed = match tag {
            Some(tag) => matches!(tag.suffix.as_str(), "int" | "float" | "bool" | "null"),
            None => style == Style::Plain,
        };
        let is_invented = span.is_empty() && !value.is_empty();
        if masked || is_invented || ((self.may_have_placeholders || !is_as_written) && scalar::has_placeholder(text)) {
            slot.set_kind(Kind::Unknown);
        } else if typed {
            slot.set_kind(scalar::resolve(text));
        }
        let index = self.push(slot)?;
        self.completed(index)
    }

    /// The value of a block scalar that ends the text, where yaml-rust2 adds line breaks that are not there.
    fn last_block(&self, value: &str, range: Range<usize>) -> Option<String> {
        let (written, rest) = (&self.scratch.text()[range.clone()], &self.scratch.text()[range.end..]);
        let header = written.split(|it: char| it.is_whitespace()).next().unwrap_or_default();
        if header.contains('-') || !rest.trim_start_matches([' ', '\r', '\n']).is_empty() {
            return None;
        }
        let is_added = self.input.ends_last_line && !rest.ends_with(['\r', '\n']);
        let breaks = rest.replace("\r\n", "\n").matches(['\r', '\n']).count() + usize::from(is_added);
        // Lines of spaces may be a part of the text. With no text, the first break ends the header.
        let text = value.trim_end_matches('\n');
        let passed = text[text.trim_end().len()..].matches('\n').count() + usize::from(text.is_empty());
        let most = if header.contains('+') { usize::MAX } else { usize::from(!text.is_empty()) };
        Some(text.to_owned() + &"\n".repeat(breaks.saturating_sub(passed).min(most)))
    }

    fn open(&mut self, kind: Kind, anchor: usize, tagged: bool) -> Result<(), Stop> {
        self.lead_in()?;
        if anchor > 0 || tagged {
            self.properties(anchor, tagged);
        }
        self.cursor.peek();
        let start = self.cursor.at;
        if self.wants_key() {
            return Err(Stop::Syntax(start));
        }
        if self.frames.len() >= MAX_DEPTH {
            return Err(Stop::Limit(Limit::Depth));
        }
        let bracketed = self.cursor.eat(if kind == Kind::Map { b'{' } else { b'[' });
        self.cursor.flow_depth += usize::from(bracketed);
        let (style, indent) = match self.cursor.flow_depth {
            0 => (Style::Block, lines::column(self.scratch.text(), start) + 1),
            _ => (Style::Flow, 0),
        };
        let index = self.push(Slot::new(Span::default(), kind, style))?;
        self.frames.push(Frame::new(index, kind, start, indent, bracketed));
        Ok(())
    }

    fn close(&mut self) -> Result<(), Stop> {
        if self.frames.last().is_some_and(|top| top.bracketed) {
            self.cursor.eat(b',');
            if !self.cursor.eat(b'}') && !self.cursor.eat(b']') {
                return Err(Stop::Syntax(self.cursor.at));
            }
            self.cursor.flow_depth -= 1;
        }
        match self.seal() {
            Some(index) => self.completed(index),
            None => Err(Stop::Syntax(self.cursor.at)),
        }
    }

    /// Ends the innermost collection at the last token.
    fn seal(&mut self) -> Option<u32> {
        let Frame { index, start, may_repeat, .. } = self.frames.pop()?;
        let span = self.span(start..self.cursor.end.max(start));
        self.slot(index).set_span(span);
        self.content.end(index);
        if may_repeat {
            self.settle_keys(index);
        }
        Some(index)
    }

    /// Files a whole node in the innermost collection.
    #[inline(always)]
    fn completed(&mut self, index: u32) -> Result<(), Stop> {
        let Some(top) = self.frames.last_mut() else { return Ok(()) };
        let (is_key, parent) = (top.wants_key(), top.index);
        let key = std::mem::replace(&mut top.key, is_key.then_some(index));
        if is_key {
            let slot = &mut self.content.slots[index as usize];
            slot.add(flag::KEY);
            top.note_key(*slot);
            if slot.kind() == Kind::Unknown {
                self.slot(parent).add(flag::OPEN);
            }
        }
        match key {
            Some(key)
                if self.content.has_text(self.input.source, key, "<<") && self.slot(key).style() == Style::Plain =>
            {
                self.merge(parent, key)
            }
            _ => Ok(()),
        }
    }

    fn finish(mut self, stopped_at: Option<usize>) -> Attempt {
        let offset = |at: usize| self.span(at..at).start as usize;
        let failure = stopped_at.map(|at| Failure {
            noticed: offset(at),
            last_scalar: offset(self.last_scalar),
            reached: offset(self.cursor.end),
            outer_bracket: self.frames.iter().find(|frame| frame.bracketed).map(|frame| offset(frame.start)),
            inner_bracket: self.frames.iter().rfind(|frame| frame.bracketed).map(|frame| offset(frame.start)),
        });
        if self.frames.last().is_some_and(|top| top.key.is_some()) {
            let span = self.span(self.cursor.end..self.cursor.end);
            self.content.slots.push(Slot::new(span, Kind::Unknown, Style::Plain));
        }
        while let Some(index) = self.seal() {
            self.slot(index).add(flag::OPEN);
        }
        if self.content.slots.is_empty() {
            let kind = if failure.is_some() { Kind::Unknown } else { Kind::Null };
            self.content.slots.push(Slot::new(Span::at(self.input.start as u32), kind, Style::Plain));
        }
        self.notes.comments = self.cursor.comments.iter().map(|comment| self.span(comment.clone())).collect();
        for (range, cause) in std::mem::take(&mut self.cursor.faults) {
            self.notes.errors.push(cause.at(self.span(range)));
        }
        self.notes.duplicates.sort_by_key(|duplicate| duplicate.lost);
        Attempt { parsed: Parsed { content: self.content, notes: self.notes }, failure }
    }
}

/// Whether one of the sorted, disjoint `spans` shares a byte with `span`.
pub fn overlapping(spans: &[Span], span: Span) -> bool {
    spans.get(spans.partition_point(|other| other.end <= span.start)).is_some_and(|other| other.start < span.end)
}
