//! How a file is mostly laid out. Formatting brings the rest of it in line.

use super::outline::{Content, Nesting, Outline};
use super::tokens::Symbol;

/// Each is a number of spaces.
pub struct Habits {
    pub map_indent: usize,
    pub list_indent: usize,
    /// From a dash to its item.
    pub item_indent: usize,
    pub inside_braces: usize,
    pub inside_brackets: usize,
}

/// How often each width is used, in the order of first use.
#[derive(Default)]
struct Tally(Vec<(usize, usize)>);

impl Tally {
    fn add(&mut self, width: usize) {
        match self.0.iter_mut().find(|(known, _)| *known == width) {
            Some((_, count)) => *count += 1,
            None => self.0.push((width, 1)),
        }
    }

    /// In a tie `usual` wins, or else the earlier.
    fn commonest(&self, usual: usize) -> usize {
        self.0.iter().rev().max_by_key(|(width, count)| (*count, *width == usual)).map_or(usual, |(width, _)| *width)
    }
}

impl Habits {
    pub fn of<'a>(outlines: impl Iterator<Item = &'a Outline<'a>>) -> Self {
        let [mut maps, mut lists, mut items, mut braces, mut brackets]: [Tally; 5] = Default::default();
        for outline in outlines {
            for block in &outline.blocks {
                let indent = block.column - block.parent.map_or(0, |parent| outline.blocks[parent].column);
                match block.nesting {
                    Nesting::MapUnderKey => maps.add(indent),
                    Nesting::ListUnderKey => lists.add(indent),
                    _ => {}
                }
            }
            for line in &outline.lines {
                if let Content::Code { blocks } = &line.content {
                    let dashes =
                        line.tokens.windows(2).take(blocks.len() - 1).filter(|it| it[0].symbol == Symbol::Dash);
                    dashes.for_each(|pair| items.add(pair[1].span.start - pair[0].span.start));
                }
                for pair in line.tokens.windows(2) {
                    if pair[0].symbol == Symbol::Open && !matches!(pair[1].symbol, Symbol::Close | Symbol::Comment) {
                        let is_brace = outline.source[pair[0].span.clone()] == *"{";
                        let tally = if is_brace { &mut braces } else { &mut brackets };
                        tally.add(usize::from(pair[1].span.start > pair[0].span.end));
                    }
                }
            }
        }
        let map_indent = maps.commonest(2);
        Self {
            map_indent,
            list_indent: lists.commonest(map_indent),
            item_indent: items.commonest(2),
            inside_braces: braces.commonest(0),
            inside_brackets: brackets.commonest(0),
        }
    }
}
