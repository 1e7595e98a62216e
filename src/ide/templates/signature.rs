//! The parameters of the function that is being called at the cursor.

use super::KEYWORDS;
use crate::ide::Analysis;
use crate::template::lex::{Kind, Piece, Token, lex};
use crate::template::{Function, files, function};
use crate::text::Span;

pub struct Signature {
    /// The function's name and then its parameters, parted by spaces.
    pub label: String,
    /// Where each parameter is in `label`, which is ASCII.
    pub parameters: Vec<Span>,
    pub active: usize,
    pub summary: String,
}

/// A command, as far as the cursor.
#[derive(Default)]
struct Call {
    operands: Vec<Span>,
    /// Whether a `|` gives it its last argument.
    is_piped: bool,
}

impl Analysis<'_> {
    pub fn signature(&self, offset: u32) -> Option<Signature> {
        let source = self.is_template().then(|| self.file.stream.text())?;
        let (pieces, tokens) = lex(&source);
        let is_here = |span: Span| {
            let closer = if source[span.range()].ends_with("}}") { 2 } else { 0 };
            span.start < offset && offset + closer <= span.end
        };
        let own = pieces.iter().find_map(|piece| match piece {
            Piece::Action(action) if is_here(action.span) => Some(&tokens[action.tokens.clone()]),
            _ => None,
        })?;
        // In parentheses that call nothing, the call around them counts.
        calls_at(&source, own, offset).iter().rev().find_map(|call| {
            let name = &source[call.operands.first()?.range()];
            Some(signature(name.rsplit('.').next()?, self.callee(name)?, call, offset))
        })?
    }

    fn callee(&self, name: &str) -> Option<&'static Function> {
        match (name.rsplit_once(".Files."), self.dialect()) {
            (Some((_, method)), _) => files::FILES.methods.iter().find(|it| it.names == method),
            (None, Some(dialect)) => dialect.function(name),
            (None, None) => function(name),
        }
    }
}

/// The commands that are open at `offset`, outermost first.
fn calls_at(source: &str, tokens: &[Token], offset: u32) -> Vec<Call> {
    let (mut outer, mut call) = (Vec::new(), Call::default());
    for Token { kind, span } in tokens.iter().take_while(|it| it.span.start < offset) {
        match kind {
            Kind::Pipe => call = Call { operands: Vec::new(), is_piped: true },
            Kind::Declare | Kind::Assign => call = Call::default(),
            Kind::Word if call.operands.is_empty() && KEYWORDS.contains(&&source[span.range()]) => {}
            Kind::Open => {
                call.operands.push(Span::new(span.start, offset));
                outer.push(std::mem::take(&mut call));
            }
            Kind::Close => {
                call = outer.pop().unwrap_or_default();
                if let Some(group) = call.operands.last_mut() {
                    group.end = span.end;
                }
            }
            _ => match call.operands.last_mut() {
                Some(last) if last.end == span.start => last.end = span.end,
                _ => call.operands.push(*span),
            },
        }
    }
    outer.push(call);
    outer
}

/// `None` while the name is being typed, and once the call has all that it takes.
fn signature(name: &str, function: &Function, call: &Call, offset: u32) -> Option<Signature> {
    let label = function.usage(name);
    let (mut parameters, mut start) = (Vec::new(), name.len() + 1);
    for word in label.split(' ').skip(1) {
        parameters.push(Span::from(start..start + word.len()));
        start += word.len() + 1;
    }
    let position = call.operands.iter().filter(|it| it.end < offset).count().checked_sub(1)?;
    let repeated = parameters.iter().position(|it| label[it.range()].ends_with("..."));
    let active = match repeated {
        _ if call.is_piped && parameters.len() == 1 => return None,
        // Keys and values take turns.
        Some(_) if name == "dict" => position % 2,
        Some(repeated) => position.min(repeated),
        None if position + usize::from(call.is_piped) < parameters.len() => position,
        None => return None,
    };
    let mut summary = function.summary().to_owned();
    if call.is_piped {
        summary += " The last argument comes through the pipe.";
    }
    Some(Signature { label, parameters, active, summary })
}
