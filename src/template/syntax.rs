//! A parsed template. Spans count from the start of its text.
//!
//! All templates of a repository stay parsed, so lists have no spare room, and the names of fields are not copied.

use smol_str::SmolStr;

use super::{Function, Mend};
use crate::text::Span;

pub struct Template {
    pub source: Box<str>,
    pub body: Box<[Node]>,
    pub definitions: Vec<Definition>,
    /// What Go refuses to parse. The rest of the template is there all the same.
    pub errors: Vec<SyntaxError>,
    /// Whether a block lacks its `end`, so that where it ends is a guess.
    pub lacks_end: bool,
    /// Every action and comment with its braces, in order.
    pub actions: Vec<Span>,
}

pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub is_unknown_function: bool,
    pub mend: Option<Mend>,
}

/// A `define` or a `block`.
pub struct Definition {
    pub name: Name,
    /// From its opening action to its `end`.
    pub extent: Span,
    pub body: Box<[Node]>,
}

#[derive(Clone)]
pub struct Name {
    pub text: SmolStr,
    pub span: Span,
}

pub enum Node {
    Text(Span),
    Action(Action),
    Control(Control),
    /// `template "name" argument`.
    Call(Box<Name>, Action),
    Break,
    Continue,
}

pub struct Action {
    pub span: Span,
    pub pipeline: Pipeline,
}

/// An `if`, `with` or `range` with its `else` branches.
pub struct Control {
    pub branches: Box<[Branch]>,
    /// The least indentation of the lines that are written in it, if there are any.
    pub indent: Option<usize>,
}

pub struct Branch {
    pub keyword: Keyword,
    /// For a plain `else`, its pipeline is empty.
    pub head: Action,
    pub body: Box<[Node]>,
    /// The text between its head and the next action of its control.
    pub extent: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    If,
    With,
    Range,
    Else,
}

#[derive(Default)]
pub struct Pipeline {
    pub variables: Box<[Name]>,
    /// Whether the variables are given with `=` and not `:=`.
    pub assigns: bool,
    pub commands: Box<[Command]>,
}

/// A function or method and its arguments, or a lone value. It is never empty.
pub struct Command {
    pub operands: Box<[Operand]>,
}

pub struct Operand {
    /// Of the term and all its fields.
    pub span: Span,
    pub term: Term,
    /// Where the fields begin, as `.a.b` does in `$x.a.b`. They reach to the end of `span`.
    pub fields_start: u32,
}

/// One step of `.a.b`, without its dot.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub enum Term {
    Dot,
    /// With its dollar sign.
    Variable(SmolStr),
    Function(&'static Function),
    Group(Box<Pipeline>),
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(SmolStr),
    /// What could not be read. Its value is unknown.
    Broken,
}

impl Command {
    /// The first name of the function that it calls.
    pub fn function(&self) -> Option<&'static str> {
        if let Term::Function(function) = self.operands[0].term { function.names.split(' ').next() } else { None }
    }

    pub fn span(&self) -> Span {
        Span::new(self.operands[0].span.start, self.operands[self.operands.len() - 1].span.end)
    }
}

impl Operand {
    pub fn has_fields(&self) -> bool {
        self.fields_start < self.span.end
    }

    /// `source` is that of its template.
    pub fn fields<'a>(&self, source: &'a str) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let mut end = self.fields_start;
        source[end as usize..self.span.end as usize].split(['.']).skip(1).map(move |text| {
            let start = end + 1;
            end = start + text.len() as u32;
            Field { text, span: Span::new(start, end) }
        })
    }

    pub fn as_str(&self) -> Option<&SmolStr> {
        if let Term::Str(text) = &self.term { Some(text) } else { None }
    }
}

impl Pipeline {
    pub fn calls(&self, name: &str) -> bool {
        let mut found = false;
        self.each_command(&mut |command| found |= command.function() == Some(name));
        found
    }

    /// Visits its commands and those inside their parentheses.
    pub fn each_command<'a>(&'a self, visit: &mut impl FnMut(&'a Command)) {
        for command in &self.commands {
            visit(command);
            for operand in &command.operands {
                if let Term::Group(inner) = &operand.term {
                    inner.each_command(visit);
                }
            }
        }
    }
}

/// Visits the nodes of `body` and of its branches, in the order they are written.
pub fn each_node<'a>(body: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
    for node in body {
        visit(node);
        if let Node::Control(control) = node {
            control.branches.iter().for_each(|branch| each_node(&branch.body, visit));
        }
    }
}

/// Visits the branches in `body`, at any depth.
pub fn each_branch<'a>(body: &'a [Node], visit: &mut impl FnMut(&'a Branch)) {
    each_node(body, &mut |node| {
        if let Node::Control(control) = node {
            control.branches.iter().for_each(&mut *visit);
        }
    });
}

impl Template {
    /// Its own body, and then those of its definitions.
    pub fn bodies(&self) -> impl Iterator<Item = &[Node]> {
        std::iter::once(&self.body[..]).chain(self.definitions.iter().map(|it| &it.body[..]))
    }

    /// Visits the commands of all its actions and conditions.
    pub fn each_command<'a>(&'a self, visit: &mut impl FnMut(&'a Command)) {
        for body in self.bodies() {
            each_node(body, &mut |node| match node {
                Node::Action(action) | Node::Call(_, action) => action.pipeline.each_command(visit),
                Node::Control(control) => control.branches.iter().for_each(|it| it.head.pipeline.each_command(visit)),
                Node::Text(_) | Node::Break | Node::Continue => {}
            });
        }
    }

    /// The action or comment that has `offset` between its braces.
    pub fn action_at(&self, offset: u32) -> Option<Span> {
        let action = *self.actions[..self.actions.partition_point(|it| it.start + 2 <= offset)].last()?;
        let closer = if self.source[action.range()].ends_with("}}") { 2 } else { 0 };
        (offset + closer <= action.end).then_some(action)
    }
}
