use std::path::Path;
use std::sync::Arc;

use super::Rule;
use crate::model::UnitId;
use crate::text::Span;
use crate::yaml::{Change, Node, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// A judgement that a good team may decide the other way.
    Info,
    /// Accepted, but it does not do what it says.
    Warning,
    /// The cluster refuses the object, or every Pod that it would create.
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    pub changes: Vec<Change>,
    /// Whether it is the one reasonable reading, and so may be applied unseen.
    pub safe: bool,
}

impl Fix {
    pub fn new(title: impl Into<String>, changes: impl IntoIterator<Item = Change>) -> Option<Self> {
        let changes: Vec<Change> = changes.into_iter().collect();
        (!changes.is_empty()).then(|| Self { title: title.into(), changes, safe: false })
    }

    pub fn safe_if(self, safe: bool) -> Self {
        Self { safe, ..self }
    }
}

/// Placed relative to its document, so that it outlives edits elsewhere in the file.
#[derive(Clone)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub place: Place,
    pub message: String,
    pub field: String,
    pub related: Vec<(Place, String)>,
    pub fixes: Vec<Fix>,
    /// The rendered units that have it.
    pub units: Vec<UnitId>,
    /// Files in which a change may have brought it about, besides those of `related`.
    pub causes: Option<Arc<[Arc<Path>]>>,
}

impl Diagnostic {
    pub fn new(rule: &'static Rule, place: Place, message: String) -> Self {
        let (field, related, fixes, units, causes) = Default::default();
        Self { rule, severity: rule.severity, place, message, field, related, fixes, units, causes }
    }

    pub fn related(&mut self, node: Node, note: impl Into<String>) -> &mut Self {
        self.related.push((node.mark(), note.into()));
        self
    }

    pub fn offer(&mut self, fixes: impl IntoIterator<Item = Fix>) -> &mut Self {
        self.fixes.extend(fixes);
        self
    }

    /// Offers a fix that the user should look at. No changes means no fix.
    pub fn fix(&mut self, title: impl Into<String>, changes: impl IntoIterator<Item = Change>) -> &mut Self {
        self.offer(Fix::new(title, changes))
    }

    /// Offers the one reasonable fix, which `--fix` applies.
    pub fn safe_fix(&mut self, title: impl Into<String>, changes: impl IntoIterator<Item = Change>) -> &mut Self {
        self.offer(Fix::new(title, changes).map(|fix| fix.safe_if(true)))
    }
}

/// A diagnostic at its present position in a file.
#[derive(Clone)]
pub struct Finding {
    pub span: Span,
    pub diagnostic: Arc<Diagnostic>,
}
