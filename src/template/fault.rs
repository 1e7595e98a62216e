//! What stops Helm while it runs a template, and the limits on running one.

use super::{Data, Site, Source, Value};
use crate::text::Span;

/// The work of one rendering. A step is a command, a turn of a loop, a value that is copied, or 128 bytes of text.
pub const MAX_STEPS: usize = 4_000_000;
/// How deep `include`, `template` and `tpl` may nest. It is Helm's own limit.
pub const MAX_CALLS: usize = 1000;
/// How deep calls, branches and parentheses may nest together.
pub const MAX_NESTING: usize = 10_000;
/// The longest string, and so the longest output of a template.
pub const MAX_TEXT_BYTES: usize = 32 << 20;
/// How deep a value may be that is printed, copied or compared.
pub const MAX_VALUE_DEPTH: usize = 200;

pub struct Fault {
    pub kind: FaultKind,
    pub site: Site,
    pub message: String,
    /// How Helm's own error ends, where that is known. A chart's tests may ask for it.
    pub helm_words: Option<String>,
    /// The value that it is about, if that is written somewhere.
    pub value: Source,
    /// Whether the mistake lies in that value, as when `tpl` runs it.
    pub is_in_value: bool,
    /// The calls that led there, innermost first.
    pub callers: Vec<Site>,
    /// A change to the template of `site`.
    pub mend: Option<Mend>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum FaultKind {
    Syntax,
    UnknownFunction,
    UnknownTemplate,
    NilPointer,
    /// `.Values` and the like, where the dot is no longer the root.
    WrongDot,
    /// A function or a field was used on a value that it does not take.
    WrongUse,
    /// `required` or `fail`.
    Required,
    Limit,
}

#[derive(Clone)]
pub struct Mend {
    pub title: String,
    pub span: Span,
    pub text: String,
}

/// Why a function gives no value.
pub enum Stop {
    /// A sentence that goes on from the function's name.
    Refused(String),
    Limit(Limit),
}

#[derive(Clone, Copy)]
pub enum Limit {
    Steps,
    Calls,
    Text,
    ValueDepth,
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

pub fn refuse<T>(reason: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Refused(reason.into()))
}

impl Limit {
    pub fn message(self) -> String {
        match self {
            Self::Steps => format!("Rendering takes more than the limit of {MAX_STEPS} steps here."),
            Self::Calls => format!("Templates include each other deeper than the limit of {MAX_CALLS} here."),
            Self::Text => format!("This makes a text longer than the limit of {} MiB.", MAX_TEXT_BYTES >> 20),
            Self::ValueDepth => {
                format!("This value holds itself, or is deeper than the limit of {MAX_VALUE_DEPTH} levels.")
            }
        }
    }
}

/// The work that a rendering may still do.
pub struct Budget(pub usize);

impl Default for Budget {
    fn default() -> Self {
        Self(MAX_STEPS)
    }
}

impl Budget {
    pub fn spend(&mut self, steps: usize) -> Result<(), Limit> {
        let left = self.0.checked_sub(steps);
        self.0 = left.unwrap_or(0);
        left.map(drop).ok_or(Limit::Steps)
    }

    /// Pays for a text before or after it is made.
    pub fn spend_text(&mut self, bytes: usize) -> Result<(), Limit> {
        if bytes > MAX_TEXT_BYTES { Err(Limit::Text) } else { self.spend(bytes / 128) }
    }

    /// Pays for the origins of strings that a function is about to copy. They can take far more memory than the text.
    pub fn spend_pieces(&mut self, arguments: &[Value]) -> Result<(), Limit> {
        const FREE_PIECES: usize = 256;
        let pieces = |it: &Value| if let Data::Str(_, Some(marks)) = &it.data { marks.len() } else { 0 };
        self.spend(arguments.iter().map(pieces).sum::<usize>().saturating_sub(FREE_PIECES))
    }

    /// Holds a text that is still growing against the limit of its length.
    pub fn allow_text(&self, bytes: usize) -> Result<(), Limit> {
        if bytes > MAX_TEXT_BYTES { Err(Limit::Text) } else { Ok(()) }
    }

    /// Pays for the visit of a value that lies `depth` levels down.
    pub fn descend(&mut self, depth: usize) -> Result<(), Limit> {
        if depth > MAX_VALUE_DEPTH { Err(Limit::ValueDepth) } else { self.spend(1) }
    }
}
