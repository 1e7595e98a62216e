//! The lines of a document, and the block that each belongs to.

use std::ops::Range;

use super::tokens::{Symbol, Token, Tokens};
use crate::text::lines;
use crate::yaml::Tree;

/// How a block hangs from the one around it, which decides how far it is indented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Root,
    MapUnderKey,
    ListUnderKey,
    /// What follows a dash.
    Item,
    /// A scalar or brackets that start on the line below their key.
    TextUnderKey,
    /// A block scalar whose header gives its indentation, or what follows a `?`. It keeps its distance.
    Fixed,
}

/// Lines that start in one column and so move together.
#[derive(Debug)]
pub struct Block {
    pub parent: Option<usize>,
    pub nesting: Nesting,
    pub column: usize,
    /// With the blocks inside it.
    pub span: Range<usize>,
    is_list: bool,
}

#[derive(Debug)]
pub enum Content {
    Blank,
    Code {
        /// The block of its first token, and then that of what follows each leading dash.
        blocks: Vec<usize>,
    },
    /// A further line inside brackets, which moves with the block in which they open.
    Flow {
        block: usize,
    },
    /// A line of its own, which moves with this block.
    Comment {
        block: Option<usize>,
    },
    /// A line of a block scalar.
    Text {
        block: usize,
    },
}

#[derive(Debug)]
pub struct Line {
    /// Without the line break. A scalar may run on over others.
    pub span: Range<usize>,
    pub tokens: Vec<Token>,
    pub content: Content,
}

pub struct Outline<'a> {
    pub source: &'a str,
    pub lines: Vec<Line>,
    /// A block comes after its parent.
    pub blocks: Vec<Block>,
    /// The blocks that a further line may belong to, outermost first.
    open: Vec<usize>,
}

impl<'a> Outline<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let source = tree.source();
        let mut this = Self { source, lines: Vec::new(), blocks: Vec::new(), open: Vec::new() };
        let mut reader = Tokens::of(tree);
        let mut at = if source.starts_with(lines::BOM) { lines::BOM.len() } else { 0 };
        // The comments since the last line of code.
        let mut comments = Vec::new();
        while at < source.len() {
            let tokens = reader.line(at);
            let span = at..lines::end(source, tokens.last().map_or(at, |last| last.span.end));
            let content = match (tokens.first(), this.open.last()) {
                (None, _) => Content::Blank,
                (Some(first), Some(&block)) if first.in_flow => Content::Flow { block },
                (Some(first), _) if first.symbol == Symbol::Comment => {
                    comments.push(this.lines.len());
                    Content::Comment { block: this.open_at(first.span.start - at) }
                }
                (Some(first), _) if is_marker(&source[first.span.clone()], first) => Content::Comment { block: None },
                _ => {
                    let blocks = this.enter(at, &tokens);
                    comments.drain(..).for_each(|comment| this.attach(comment, blocks[0]));
                    Content::Code { blocks }
                }
            };
            let header = tokens.iter().find(|token| token.symbol == Symbol::Header).cloned();
            at = lines::next(source, span.end);
            this.push(Line { span, tokens, content });
            if let Some(header) = header {
                at = this.block_scalar(&header, at);
            }
        }
        this
    }

    pub fn ends_in_block_scalar(&self) -> bool {
        self.lines.last().is_some_and(|line| matches!(line.content, Content::Text { .. }))
    }

    fn push(&mut self, line: Line) {
        if !matches!(line.content, Content::Blank | Content::Comment { .. }) {
            self.open.iter().for_each(|&block| self.blocks[block].span.end = line.span.end);
        }
        self.lines.push(line);
    }

    /// The innermost open block that starts at or before `column`.
    fn open_at(&self, column: usize) -> Option<usize> {
        self.open.iter().copied().rfind(|&block| self.blocks[block].column <= column)
    }

    /// A comment belongs to the code below it, unless it lines up only with a block above.
    fn attach(&mut self, comment: usize, below: usize) {
        let line = &mut self.lines[comment];
        let column = line.tokens[0].span.start - line.span.start;
        let distance = |block: usize| column.checked_sub(self.blocks[block].column).unwrap_or(usize::MAX);
        if let Content::Comment { block } = &mut line.content
            && distance(below) != usize::MAX
            && block.is_none_or(|above| distance(below) <= distance(above))
        {
            *block = Some(below);
        }
    }

    fn begin(&mut self, nesting: Nesting, column: usize, start: usize, is_list: bool) -> usize {
        self.blocks.push(Block { parent: self.open.last().copied(), nesting, column, span: start..start, is_list });
        self.open.push(self.blocks.len() - 1);
        self.blocks.len() - 1
    }

    /// Finds or begins the blocks of a line of code.
    fn enter(&mut self, start: usize, tokens: &[Token]) -> Vec<usize> {
        let (column, is_list) = (tokens[0].span.start - start, tokens[0].symbol == Symbol::Dash);
        // A list may stand in the column of its own key, and then ends at the next key.
        let has_ended = |it: &Block| it.column > column || (it.column == column && it.is_list && !is_list);
        while self.open.pop_if(|block| has_ended(&self.blocks[*block])).is_some() {}
        let has_key = tokens.iter().any(|token| token.symbol == Symbol::Colon && !token.in_flow);
        let mut blocks = vec![match self.open.last().map(|&at| (at, &self.blocks[at])) {
            Some((at, outer)) if outer.column == column && outer.is_list == is_list => at,
            None => self.begin(Nesting::Root, column, start, is_list),
            Some((_, outer)) if outer.is_list => self.begin(Nesting::Item, column, start, is_list),
            Some(_) if is_list => self.begin(Nesting::ListUnderKey, column, start, true),
            Some(_) if has_key => self.begin(Nesting::MapUnderKey, column, start, false),
            Some(_) => self.begin(Nesting::TextUnderKey, column, start, false),
        }];
        for (at, pair) in tokens.windows(2).enumerate() {
            let nesting = match pair[0].symbol {
                Symbol::Dash => Nesting::Item,
                Symbol::Question | Symbol::Colon => Nesting::Fixed,
                _ => break,
            };
            // After `- &anchor` or `- |`, the item itself starts on a later line and in any column.
            let is_prelude = |it: &Token| matches!(it.symbol, Symbol::Property | Symbol::Header | Symbol::Comment);
            if tokens[at + 1..].iter().all(is_prelude) {
                break;
            }
            let next = &pair[1];
            blocks.push(self.begin(nesting, next.span.start - start, next.span.start, next.symbol == Symbol::Dash));
        }
        blocks
    }

    /// Takes the lines of a block scalar, which start at `from`, and returns where the next line starts.
    fn block_scalar(&mut self, header: &Token, from: usize) -> usize {
        let source = self.source;
        // A header on a line of its own is no level of indentation.
        self.open.pop_if(|block| self.blocks[*block].nesting == Nesting::TextUnderKey);
        let outer = self.open.last().map(|&block| &self.blocks[block]);
        let (outer_column, is_item) = outer.map_or((0, false), |block| (block.column, block.is_list));
        let is_blank = |line: &Range<usize>| lines::indent(&source[line.clone()]) == line.len();
        let (nesting, column) = match source[header.span.clone()].chars().find_map(|it| it.to_digit(10)) {
            Some(stated) => (Nesting::Fixed, outer_column + stated as usize),
            None => {
                let first = lines::forward(source, from).find(|line| !is_blank(line));
                let column = first.map_or(0, |line| lines::indent(&source[line])).max(outer_column + 1);
                (if is_item { Nesting::Item } else { Nesting::TextUnderKey }, column)
            }
        };
        let block = self.begin(nesting, column, from, false);
        let mut end = from;
        for span in lines::forward(source, from) {
            if !is_blank(&span) && lines::indent(&source[span.clone()]) < column {
                break;
            }
            end = lines::next(source, span.end);
            self.push(Line { span, tokens: Vec::new(), content: Content::Text { block } });
        }
        self.open.pop();
        end
    }
}

fn is_marker(text: &str, token: &Token) -> bool {
    token.symbol == Symbol::Word && text.starts_with(['-', '.', '%'])
}
