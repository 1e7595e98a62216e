//! The actions that belong together: an `if`, `with`, `range`, `define` or `block`, its `else` branches and its `end`.

use super::KEYWORDS;
use crate::ide::Analysis;
use crate::template::Template;
use crate::template::lex::lex;
use crate::template::syntax::{Node, each_node};
use crate::text::Span;

pub struct Block {
    /// Its opener and each `else`.
    pub heads: Vec<Span>,
    /// `None` while it is still to be typed.
    pub end: Option<Span>,
}

impl Block {
    pub fn actions(&self) -> impl Iterator<Item = Span> {
        self.heads.iter().copied().chain(self.end)
    }
}

/// In the order of their openers.
pub fn blocks(template: &Template) -> Vec<Block> {
    let mut all = Vec::new();
    let mut add = |heads: Vec<Span>, end: Option<Span>| {
        // The parser ends such a block at a guess, which may be the `end` of another.
        let lacks_end = template.lacks_end && template.errors.iter().any(|it| it.span == heads[0]);
        all.push(Block { heads, end: if lacks_end { None } else { end } });
    };
    let first_from =
        |offset: u32| template.actions.get(template.actions.partition_point(|it| it.start < offset)).copied();
    for definition in &template.definitions {
        let Span { start, end } = definition.extent;
        let last = template.actions.get(template.actions.partition_point(|it| it.end < end)).copied();
        if let Some(opener) = first_from(start) {
            add(vec![opener], last);
        }
    }
    for body in template.bodies() {
        each_node(body, &mut |node| {
            if let Node::Control(control) = node {
                let end = control.branches.last().and_then(|it| first_from(it.extent.end));
                add(control.branches.iter().map(|it| it.head.span).collect(), end);
            }
        });
    }
    all.sort_by_key(|it| it.heads[0]);
    all
}

/// The keywords that an action starts with, such as `else if`.
pub fn keywords(template: &Template, action: Span) -> Option<Span> {
    let text = &template.source[action.range()];
    let (_, tokens) = lex(text);
    let last = tokens.iter().take_while(|it| KEYWORDS.contains(&&text[it.span.range()])).last()?;
    Some(Span::new(tokens[0].span.start, last.span.end).shifted(action.start))
}

impl Analysis<'_> {
    /// The keywords of the block that has one of its own at `offset`, or the braces before one.
    pub fn matching_keywords(&self, offset: u32) -> Option<Vec<Span>> {
        let template = self.parsed_template()?;
        let is_here = |action: Span| {
            action.touches(offset)
                && keywords(&template, action).is_some_and(|words| {
                    let is_bare = !template.source[words.end as usize..action.end as usize].contains(['.', '$', '"']);
                    offset <= words.end || is_bare
                })
        };
        let block = blocks(&template).into_iter().rfind(|it| it.actions().any(is_here))?;
        Some(block.actions().filter_map(|it| keywords(&template, it)).collect())
    }
}
