//! What stands inside an action.

use smallvec::SmallVec;

use super::{MAX_NESTING, Parser};
use crate::phrase::{self, code};
use crate::template::lex::{self, Kind, RawAction, Token};
use crate::template::syntax::*;
use crate::template::{Mend, all_functions, convert, function};
use crate::text::Span;

type Parsed<T> = Result<T, (Span, &'static str)>;

impl Pipeline {
    pub(super) fn broken(span: Span) -> Self {
        let operands = [Operand { span, term: Term::Broken, fields_start: span.end }].into();
        Self { commands: [Command { operands }].into(), ..Self::default() }
    }
}

impl Parser<'_> {
    /// Reads the rest of the action in hand, which may declare up to `most` variables.
    pub(super) fn action(&mut self, raw: &RawAction, most: usize) -> Action {
        let (variables, assigns) = self.declarations(most);
        let commands = match raw.flaw {
            Some(_) => None,
            None => match (self.commands(raw.span, 0), self.tokens.first()) {
                (Ok(commands), None) => Some(commands),
                (Ok(_), Some(extra)) => (self.error(extra.span, "This `)` closes no `(`."), None).1,
                (Err((span, message)), _) => (self.error(span, message), None).1,
            },
        };
        let commands = commands.unwrap_or_else(|| Pipeline::broken(raw.span).commands);
        Action { span: raw.span, pipeline: Pipeline { variables, assigns, commands } }
    }

    fn declarations(&mut self, most: usize) -> (Box<[Name]>, bool) {
        let kinds = [0, 1, 2, 3].map(|at| self.tokens.get(at).map(|it| it.kind));
        let (length, sign) = match kinds {
            [Some(Kind::Variable), Some(Kind::Comma), Some(Kind::Variable), Some(sign)] if most > 1 => (4, sign),
            [Some(Kind::Variable), Some(sign), ..] => (2, sign),
            _ => return Default::default(),
        };
        if !matches!(sign, Kind::Declare | Kind::Assign) {
            return Default::default();
        }
        let name = |token: &Token| Name { text: self.text(*token).into(), span: token.span };
        let names: Box<[Name]> = self.tokens[..length].iter().step_by(2).map(name).collect();
        self.tokens = &self.tokens[length..];
        self.variables.extend(names.iter().map(|it| it.text.clone()));
        (names, sign == Kind::Assign)
    }

    /// Stops before a closing parenthesis. `around` is blamed if there is nothing.
    fn commands(&mut self, around: Span, depth: usize) -> Parsed<Box<[Command]>> {
        let mut commands = SmallVec::<[Command; 4]>::new();
        loop {
            let mut operands = SmallVec::<[Operand; 4]>::new();
            while let Some(&token) = self.tokens.first().filter(|it| !matches!(it.kind, Kind::Pipe | Kind::Close)) {
                let is_glued = operands.last().is_some_and(|last| last.span.end == token.span.start);
                operands.push(self.operand(token, depth)?);
                if is_glued {
                    let message = if token.kind == Kind::Dot {
                        "A name must follow this dot."
                    } else {
                        "A space is missing here."
                    };
                    return Err((token.span, message));
                }
            }
            let pipe = self.tokens.first().filter(|it| it.kind == Kind::Pipe);
            match (operands.first(), pipe) {
                (None, Some(pipe)) => return Err((pipe.span, "Nothing stands before this `|`.")),
                (None, None) if commands.is_empty() => return Err((around, "A value is missing here.")),
                (None, None) => return Ok(Box::from_iter(commands)),
                (Some(head), _) => {
                    let is_constant =
                        !matches!(head.term, Term::Function(_) | Term::Broken | Term::Variable(_) | Term::Group(_));
                    if !commands.is_empty() && is_constant && !head.has_fields() {
                        return Err((head.span, "A function must follow `|`."));
                    }
                }
            }
            commands.push(Command { operands: Box::from_iter(operands) });
            if pipe.is_none() {
                return Ok(Box::from_iter(commands));
            }
            self.tokens = &self.tokens[1..];
        }
    }

    fn operand(&mut self, token: Token, depth: usize) -> Parsed<Operand> {
        let (text, mut span) = (self.text(token), token.span);
        if token.kind == Kind::Field {
            span.end = span.start;
        } else {
            self.tokens = &self.tokens[1..];
        }
        let unquoted =
            || lex::unquote(text).ok_or((span, "Go does not know an escape in this string. Double the backslash."));
        let term = match token.kind {
            Kind::Field | Kind::Dot => Term::Dot,
            Kind::Variable => self.variable(token),
            Kind::Word => self.word(token),
            Kind::Str => Term::Str(unquoted()?.into()),
            Kind::Char => match unquoted()?.chars().collect::<Vec<_>>()[..] {
                [only] => Term::Int(u32::from(only).into()),
                _ => return Err((span, "Single quotes hold one character. A string needs double quotes.")),
            },
            Kind::Number => match (convert::parse_int(text), float(&text.replace('_', ""))) {
                (Some(number), _) => Term::Int(number),
                (None, Some(number)) => Term::Float(number),
                _ => return Err((span, "This is not a number. If it is text, put it in double quotes.")),
            },
            Kind::Open if depth >= MAX_NESTING => return Err((span, "Parentheses nest deeper than the limit here.")),
            Kind::Open => {
                let (variables, assigns) = self.declarations(1);
                let commands = self.commands(span, depth + 1)?;
                let (close, rest) = self.tokens.split_first().ok_or((span, "This `(` is never closed."))?;
                (self.tokens, span.end) = (rest, close.span.end);
                Term::Group(Box::new(Pipeline { variables, assigns, commands }))
            }
            Kind::Comma => return Err((span, "Arguments are parted by spaces, not by commas.")),
            Kind::Declare | Kind::Assign | Kind::Close | Kind::Pipe => {
                return Err((span, "Only a variable can be given a value. To compare, use `eq`."));
            }
        };
        let fields_start = span.end;
        while let Some(&field) = self.tokens.first().filter(|it| it.kind == Kind::Field && it.span.start == span.end) {
            if !matches!(token.kind, Kind::Field | Kind::Variable | Kind::Open | Kind::Word) {
                return Err((field.span, "What stands before this has no fields."));
            }
            (self.tokens, span.end) = (&self.tokens[1..], field.span.end);
        }
        Ok(Operand { span, term, fields_start })
    }

    fn variable(&mut self, token: Token) -> Term {
        let name = self.text(token);
        if self.variables.iter().any(|it| it == name) {
            return Term::Variable(name.into());
        }
        let meant = phrase::nearest(name, self.variables.iter().map(|it| it.as_str())).map(str::to_owned);
        let message = format!("No variable {} is declared here. One lasts until the `end` of its block.", code(name));
        self.misspelt(token.span, message, meant, false)
    }

    fn word(&mut self, token: Token) -> Term {
        let word = self.text(token);
        let meant = match (word, self.dialect.map_or_else(|| function(word), |it| it.function(word))) {
            (_, Some(function)) => return Term::Function(function),
            ("true" | "false", _) => return Term::Bool(word == "true"),
            ("nil", _) => return Term::Nil,
            ("Values" | "Release" | "Chart" | "Capabilities" | "Files" | "Template", _) => Some(format!(".{word}")),
            ("elif" | "elseif", _) => Some("else if".to_owned()),
            ("endif", _) => Some("end".to_owned()),
            _ if self.dialect.is_some_and(|it| it.lacks.contains(&word)) => None,
            // Outside a chart, a bare word is most often a field without its dot.
            _ if self.dialect.is_some() && self.source[..token.span.start as usize].trim_end().ends_with("{{") => {
                Some(format!(".{word}"))
            }
            _ => phrase::nearest(word, all_functions().map(|(name, _)| name)).map(str::to_owned),
        };
        let tool = self.dialect.map_or("Helm", |it| it.tool);
        self.misspelt(token.span, format!("{tool} has no function {}.", code(word)), meant, true)
    }

    fn misspelt(&mut self, span: Span, mut message: String, meant: Option<String>, is_unknown_function: bool) -> Term {
        message.extend(meant.as_ref().map(|meant| format!(" Did you mean {}?", code(meant))));
        let mend = meant.map(|text| Mend { title: format!("Change to {text}"), span, text });
        self.report(SyntaxError { span, message, is_unknown_function, mend });
        Term::Broken
    }
}

/// A constant such as `1.5`, `1e9` or, with a power of two, `0x1p30`.
fn float(text: &str) -> Option<f64> {
    let text = text.to_ascii_lowercase();
    let Some((sign, hex)) = text.split_once("0x").filter(|it| ["", "+", "-"].contains(&it.0)) else {
        return if text.contains(['.', 'e']) { text.parse().ok() } else { None };
    };
    let (digits, exponent) = hex.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
    let size = mantissa * 2f64.powi(i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32);
    size.is_finite().then_some(if sign == "-" { -size } else { size })
}
