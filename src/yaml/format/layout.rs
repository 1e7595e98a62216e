//! The spaces that each line of a document should have.

use std::ops::Range;

use super::habits::Habits;
use super::outline::{Content, Line, Nesting, Outline};
use super::tokens::{Symbol, Token};
use crate::text::{Edit, Span, lines};

struct Layout<'a> {
    outline: &'a Outline<'a>,
    habits: &'a Habits,
    /// The new column of each block.
    columns: Vec<usize>,
    edits: Vec<Edit>,
}

/// The edits in `range`, which holds whole lines. A block moves only if all of it lies there.
pub fn edits(outline: &Outline, habits: &Habits, range: Span) -> Vec<Edit> {
    let is_inside = |span: &Range<usize>| range.start as usize <= span.start && span.end <= range.end as usize;
    let mut columns = Vec::<usize>::new();
    for block in &outline.blocks {
        let (old_outer, outer) = block.parent.map_or((0, 0), |parent| (outline.blocks[parent].column, columns[parent]));
        columns.push(match block.nesting {
            _ if !is_inside(&block.span) => block.column,
            Nesting::Root => 0,
            Nesting::MapUnderKey | Nesting::TextUnderKey => outer + habits.map_indent,
            Nesting::ListUnderKey => outer + habits.list_indent,
            Nesting::Item => outer + habits.item_indent,
            Nesting::Fixed => outer + block.column - old_outer,
        });
    }
    let mut layout = Layout { outline, habits, columns, edits: Vec::new() };
    // The block scalar that the last line with text on it belongs to.
    let mut scalar_above = None;
    for line in &outline.lines {
        if is_inside(&line.span) {
            layout.line(line, scalar_above);
        }
        scalar_above = match line.content {
            Content::Text { block } => Some(block),
            _ => None,
        };
    }
    layout.edits
}

impl Layout<'_> {
    fn set(&mut self, span: Range<usize>, width: usize) {
        if span.len() != width || self.outline.source[span.clone()].contains('\t') {
            self.edits.push(Edit::new(span, " ".repeat(width)));
        }
    }

    /// Where something at `column` ends up when it moves with `block`.
    fn moved(&self, column: usize, block: usize) -> usize {
        (column + self.columns[block]).saturating_sub(self.outline.blocks[block].column)
    }

    fn line(&mut self, line: &Line, scalar_above: Option<usize>) {
        let Range { start, end } = line.span;
        let indent = start..line.tokens.first().map_or(start, |first| first.span.start);
        let (width, blocks) = match &line.content {
            Content::Blank => return self.set(start..end, 0),
            // Past its indentation, the spaces of a block scalar are part of the value.
            Content::Text { block } => {
                let column = self.outline.blocks[*block].column;
                let is_empty = end - start <= column;
                return self.set(start..end.min(start + column), if is_empty { 0 } else { self.columns[*block] });
            }
            Content::Comment { block } => {
                let width = block.map_or(indent.len(), |block| self.moved(indent.len(), block));
                // As far in as the block scalar above, it would become one of its lines.
                let swallows = |scalar: &usize| width >= self.columns[*scalar];
                let outer = scalar_above.filter(swallows).and_then(|scalar| self.outline.blocks[scalar].parent);
                (outer.map_or(width, |outer| self.columns[outer]), &[][..])
            }
            Content::Flow { block } => (self.moved(indent.len(), *block), std::slice::from_ref(block)),
            Content::Code { blocks } => (self.columns[blocks[0]], &blocks[..]),
        };
        self.set(indent, width);
        for (at, token) in line.tokens.iter().enumerate() {
            if let Some(&block) = blocks.last() {
                self.further_lines(token, block);
            }
            let Some(next) = line.tokens.get(at + 1) else { return self.set(token.span.end..end, 0) };
            let gap = match blocks.get(at + 1) {
                Some(&inner) => Some(self.columns[inner] - self.columns[blocks[at]] - 1),
                None => self.gap(token, next),
            };
            if let Some(gap) = gap {
                self.set(token.span.end..next.span.start, gap);
            }
        }
    }

    /// Moves the lines after the first of a plain or quoted scalar.
    fn further_lines(&mut self, scalar: &Token, block: usize) {
        let source = &self.outline.source[..scalar.span.end];
        if lines::end(source, scalar.span.start) == source.len() {
            return;
        }
        // They may stand to the left of the scalar's start, but not of the map or list that holds it.
        let own = &self.outline.blocks[block];
        let is_whole_block = lines::column(source, scalar.span.start) == own.column;
        let holder = if is_whole_block { own.parent.unwrap_or(block) } else { block };
        for line in lines::forward(source, scalar.span.start).skip(1) {
            let indent = lines::indent(&source[line.clone()]);
            if indent == line.len() {
                continue;
            }
            let least = if indent > self.outline.blocks[holder].column { self.columns[holder] + 1 } else { 0 };
            self.set(line.start..line.start + indent, self.moved(indent, block).max(least));
        }
    }

    /// The spaces between two tokens on one line, or `None` to leave them.
    fn gap(&self, before: &Token, after: &Token) -> Option<usize> {
        let padding = |bracket: &Token| match &self.outline.source[bracket.span.clone()] {
            "{" | "}" => self.habits.inside_braces,
            _ => self.habits.inside_brackets,
        };
        match (before.symbol, after.symbol) {
            // People line up their comments.
            (_, Symbol::Comment) => None,
            // Without the space, the punctuation could be read as a part of what is before it.
            (Symbol::Colon | Symbol::Property | Symbol::Question, Symbol::Comma | Symbol::Close) => None,
            (Symbol::Word | Symbol::Property, Symbol::Colon) => None,
            (Symbol::Open, Symbol::Close) | (_, Symbol::Comma | Symbol::Colon) => Some(0),
            (Symbol::Open, _) => Some(padding(before)),
            (_, Symbol::Close) => Some(padding(after)),
            _ => Some(1),
        }
    }
}
