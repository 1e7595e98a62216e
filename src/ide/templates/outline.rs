//! The outline of a template: its definitions and its blocks, with its objects among them.

use std::cmp::Reverse;

use super::blocks::{blocks, keywords};
use crate::ide::{Analysis, Symbol, SymbolKind};
use crate::phrase::shorten;
use crate::secrets::spells_secret;
use crate::template::Template;
use crate::template::lex::{Kind, lex};
use crate::text::Span;

impl Analysis<'_> {
    /// `objects` are those that the template's text shows when it is read as YAML.
    pub(in crate::ide) fn with_template_symbols(&self, objects: Vec<Symbol>) -> Vec<Symbol> {
        let Some(template) = self.parsed_template() else { return objects };
        let hides_strings = spells_secret(&template.source);
        let mut all = Vec::new();
        for block in blocks(&template) {
            let opener = block.heads[0];
            let span = Span::new(opener.start, block.actions().last().unwrap_or(opener).end);
            let named = template.definitions.iter().find(|it| it.extent.start == opener.start);
            let (kind, name, selection) = match named {
                Some(it) => (SymbolKind::Definition, it.name.text.to_string(), it.name.span),
                None if !template.source[span.range()].contains('\n') => continue,
                None => {
                    let selection = keywords(&template, opener).unwrap_or(opener);
                    (SymbolKind::Branch, code_in(&template, opener, hides_strings), selection)
                }
            };
            all.push(Symbol::plain(kind, &shorten(&name, 80), span, selection));
        }
        let mut written = Vec::new();
        for mut object in objects {
            written.append(&mut object.children);
            written.push(object);
        }
        written.iter_mut().for_each(|it| fit_to_blocks(it, &all));
        all.append(&mut written);
        nested(all)
    }
}

/// YAML knows nothing of blocks. It would have an object go on past the `end` around it, and into a `define` after it.
fn fit_to_blocks(object: &mut Symbol, blocks: &[Symbol]) {
    for block in blocks {
        let Span { start, end } = block.span;
        if block.span.touches(object.selection.start) && start < object.span.start {
            object.span.end = object.span.end.min(end).max(object.selection.end);
        } else if start < object.span.start && object.span.start < end {
            object.span.start = start;
        } else if block.kind == SymbolKind::Definition && object.selection.end <= start {
            object.span.end = object.span.end.min(start);
        }
    }
}

/// What stands between the braces of an action, on one line.
fn code_in(template: &Template, action: Span, hides_strings: bool) -> String {
    let text = &template.source[action.range()];
    let (mut code, mut end) = (String::new(), None);
    for token in lex(text).1 {
        if end.is_some_and(|it| it < token.span.start) {
            code.push(' ');
        }
        code += if hides_strings && token.kind == Kind::Str { "\"…\"" } else { &text[token.span.range()] };
        end = Some(token.span.end);
    }
    code
}

/// Puts each symbol into the one that it starts in, which grows to hold it.
fn nested(mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    symbols.sort_by_key(|it| (it.span.start, Reverse(it.span.end)));
    let (mut top, mut open) = (Vec::new(), Vec::<Symbol>::new());
    let mut close_before = |open: &mut Vec<Symbol>, offset: u32| {
        while let Some(closed) = open.pop_if(|it| it.span.end <= offset) {
            match open.last_mut() {
                Some(parent) => {
                    parent.span.end = parent.span.end.max(closed.span.end);
                    parent.children.push(closed);
                }
                None => top.push(closed),
            }
        }
    };
    for symbol in symbols {
        close_before(&mut open, symbol.span.start);
        open.push(symbol);
    }
    close_before(&mut open, u32::MAX);
    top
}
