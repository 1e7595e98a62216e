//! Hides the `{{ }}`, `{% %}` and `${ }` actions of a template, so that what is literal in it can be read.

use std::ops::Range;

use super::line::Line;
use super::unknown::Hole;
use crate::text::{Span, lines};
use crate::yaml::Gap;

pub struct Masked {
    /// As long as the source, so offsets carry over.
    pub text: String,
    pub actions: Vec<Span>,
    /// The actions that stand for whole lines or decide which lines there are.
    pub structural: Vec<Span>,
    pub holes: Vec<Hole>,
    /// The stretches that an `if`, an `else` or a loop may leave out.
    pub conditionals: Vec<Span>,
}

enum ActionKind {
    Opens,
    Branches,
    Closes,
    /// A comment or an assignment.
    Silent,
    Prints,
}

/// `None` if the text holds no action.
pub fn mask(text: &str, start: usize) -> Option<Masked> {
    mask_actions(text, start, find(text, start), &[])
}

/// `None` if there are no gaps.
pub fn mask_gaps(text: &str, start: usize, gaps: &[Gap]) -> Option<Masked> {
    mask_actions(text, start, gaps.iter().map(|gap| gap.span).collect(), gaps)
}

fn mask_actions(text: &str, start: usize, actions: Vec<Span>, gaps: &[Gap]) -> Option<Masked> {
    if actions.is_empty() {
        return None;
    }
    // Inside a value an action becomes letters. What is on a line of its own is first marked, then blanked.
    let mut bytes = text.as_bytes().to_vec();
    for action in &actions {
        bytes[action.range()].fill(MARK);
    }
    let marked = String::from_utf8(bytes).ok()?;
    let mut masker = Masker { text, gaps, bytes: marked.clone().into_bytes(), ..Masker::default() };
    let mut pending = actions.as_slice();
    for line in lines::forward(&marked, start) {
        let here;
        (here, pending) = pending.split_at(pending.partition_point(|action| (action.start as usize) < line.end));
        masker.line(&marked[line.clone()], line, here);
    }
    Some(Masked {
        text: String::from_utf8(masker.bytes).ok()?,
        actions,
        structural: masker.structural,
        holes: masker.holes,
        conditionals: masker
            .conditionals
            .into_iter()
            .chain(masker.controls.iter().map(|it| Span::new(it.start, text.len() as u32)))
            .collect(),
    })
}

const MARK: u8 = 1;

/// An `if` or a loop that is open.
struct Control {
    start: u32,
    /// The least indentation of the lines seen in it.
    least: usize,
}

#[derive(Default)]
struct Masker<'a> {
    text: &'a str,
    gaps: &'a [Gap],
    bytes: Vec<u8>,
    structural: Vec<Span>,
    holes: Vec<Hole>,
    conditionals: Vec<Span>,
    controls: Vec<Control>,
    /// In a block scalar, the least indentation of its text.
    text_indent: Option<usize>,
}

impl Masker<'_> {
    fn line(&mut self, marked: &str, range: Range<usize>, actions: &[Span]) {
        let code = marked.trim_start_matches([' ', '\t', MARK as char]);
        let indent = lines::indent(marked);
        let in_text = self.text_indent.is_some_and(|least| indent >= least);
        if code.is_empty() || (code.starts_with('#') && !in_text && !marked.trim_start().starts_with('#')) {
            if !actions.is_empty() {
                // Line breaks, since a line of spaces would count as the indentation of a block scalar.
                self.bytes[range.clone()].fill(b'\n');
            }
            if in_text && !actions.is_empty() {
                self.holes.push(Hole::Text { at: range.start });
            }
            for &action in actions {
                self.standalone(action, indent, in_text);
            }
            return;
        }
        for action in actions {
            self.bytes[action.range()].fill(b'x');
        }
        if !in_text && !code.starts_with('#') {
            self.content(marked, range, actions);
        }
        // An `if` that opens within a line may be closed on a line of its own.
        for action in actions {
            self.nest(&kind_of_action(&self.text[action.range()]), *action);
        }
    }

    fn content(&mut self, marked: &str, range: Range<usize>, actions: &[Span]) {
        // A branch of whole lines may trim all up to the colon of the key above it.
        let key = marked.trim_end_matches(MARK as char);
        let trailing = &actions[actions.partition_point(|it| (it.start as usize) < range.start + key.len())..];
        let is_branch = |action: &Span| self.gap(*action).is_some_and(|it| it.is_at_any_depth);
        let has_lines_below = trailing.first().is_some_and(is_branch)
            && Line::read(key, false).colon.is_some_and(|colon| colon + 1 == key.len());
        let line = Line::read(if has_lines_below { key } else { marked }, false);
        if let Some(least) = self.controls.last_mut().map(|it| &mut it.least).filter(|least| line.indent < **least) {
            *least = line.indent;
            self.holes.push(Hole::Conditional { at: range.start, column: line.indent });
        }
        let value = line.value();
        let owner = if line.colon.is_some() { line.body } else { line.body.saturating_sub(2) };
        self.text_indent = value.starts_with(['|', '>']).then_some(owner + 1);
        // `labels: {{ include "labels" . | nindent 4 }}` prints below its line.
        if let [.., last] = actions
            && value.bytes().all(|byte| byte == MARK)
            && value.len() == last.range().len()
            && self.text[last.range()].contains("nindent")
        {
            self.bytes[last.range()].fill(b'\n');
            self.standalone(*last, 0, false);
        } else if has_lines_below {
            self.bytes[range.start + key.len()..range.end].fill(b'\n');
            trailing.iter().for_each(|action| self.standalone(*action, 0, false));
        }
    }

    fn gap(&self, action: Span) -> Option<Gap> {
        self.gaps.binary_search_by_key(&action, |gap| gap.span).ok().map(|at| self.gaps[at])
    }

    fn standalone(&mut self, action: Span, indent: usize, in_text: bool) {
        let written = &self.text[action.range()];
        let kind_of_action = kind_of_action(written);
        self.nest(&kind_of_action, action);
        if !in_text {
            self.structural.push(action);
        }
        let level = match self.gap(action) {
            Some(gap) => (!gap.is_at_any_depth).then_some(indent),
            None => printed_indent(written, indent),
        };
        if matches!(kind_of_action, ActionKind::Prints) && (!in_text || level.is_some()) {
            let columns = level.map_or(0..=usize::MAX, |level| level..=level);
            self.holes.push(Hole::Lines { at: action.start as usize, columns });
        }
    }

    fn nest(&mut self, kind_of_action: &ActionKind, action: Span) {
        if matches!(kind_of_action, ActionKind::Branches | ActionKind::Closes) {
            self.conditionals.extend(self.controls.pop().map(|it| Span::new(it.start, action.start)));
        }
        if matches!(kind_of_action, ActionKind::Opens | ActionKind::Branches) {
            self.controls.push(Control { start: action.end, least: usize::MAX });
        }
    }
}

fn kind_of_action(action: &str) -> ActionKind {
    if action.starts_with('$') {
        return ActionKind::Prints;
    }
    let inner = action[2..action.len() - 2].trim_matches(['-', '+']).trim();
    let mut words = inner.split(|c: char| c.is_whitespace() || c == '(').filter(|word| !word.is_empty());
    match words.next().unwrap_or("") {
        "if" | "range" | "with" | "define" | "block" | "for" | "macro" | "raw" => ActionKind::Opens,
        "else" | "elif" => ActionKind::Branches,
        "end" | "endif" | "endfor" | "endwith" | "endblock" | "endmacro" | "endraw" => ActionKind::Closes,
        "" | "fail" | "break" | "continue" => ActionKind::Silent,
        "set" if action.starts_with("{%") => ActionKind::Silent,
        word if word.starts_with("/*") => ActionKind::Silent,
        word if word.starts_with('$') && (word.contains(":=") || matches!(words.next(), Some(":=" | "="))) => {
            ActionKind::Silent
        }
        _ => ActionKind::Prints,
    }
}

/// The column that `| nindent 4` or `| indent 4` prints at.
fn printed_indent(action: &str, own_indent: usize) -> Option<usize> {
    let (before, after) = action.rsplit_once("indent ")?;
    let width: u16 = after.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    (before.ends_with('n') || own_indent == 0).then_some(width.into())
}

fn find(text: &str, start: usize) -> Vec<Span> {
    let bytes = text.as_bytes();
    let last_comment_end = text.rfind("*/").unwrap_or(0);
    let mut actions = Vec::new();
    let mut at = start;
    while let Some(found) = memchr::memchr(b'{', &bytes[at..]) {
        let open = at + found;
        at = match bytes.get(open + 1) {
            Some(b'{' | b'%') => match action_end(text, open, last_comment_end) {
                Ok(end) => (actions.push((open..end).into()), end).1,
                Err(resume) => resume,
            },
            // envsubst and Flux: `${NAME}` or `${NAME:=default}`.
            Some(b'A'..=b'Z' | b'a'..=b'z' | b'_') if open > at && bytes[open - 1] == b'$' => {
                match bytes[open..].iter().take(256).take_while(|byte| **byte != b'\n').position(|byte| *byte == b'}') {
                    Some(length) => (actions.push((open - 1..open + length + 1).into()), open + length + 1).1,
                    None => open + 1,
                }
            }
            _ => open + 1,
        };
    }
    actions
}

/// Where the action at `open` ends or, if it never does, where to go on looking.
fn action_end(text: &str, open: usize, last_comment_end: usize) -> Result<usize, usize> {
    let bytes = text.as_bytes();
    let closer = if bytes[open + 1] == b'{' { b'}' } else { b'%' };
    let mut at = open + 2;
    while at + 1 < bytes.len() {
        at += match (bytes[at], bytes[at + 1]) {
            (first, b'}') if first == closer => return Ok(at + 2),
            (b'{', b'{' | b'%') => return Err(at),
            (b'/', b'*') if at + 2 <= last_comment_end => text[at + 2..].find("*/").map_or(1, |end| end + 4),
            (b'`', _) => text[at + 1..].find('`').map_or(1, |end| end + 2),
            (b'"', _) => string_length(&bytes[at..]).unwrap_or(1),
            (b'\\', _) => 2,
            _ => 1,
        };
    }
    Err(bytes.len())
}

fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\n' => return None,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
