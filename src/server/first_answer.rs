//! A quick answer to a keystroke in a chart that has many sets of values. Only the shown one is rendered for it.
//!
//! What that one finds is compared with what it found the last time, and the difference is applied to the diagnostics of
//! the last complete check. So the findings of the other sets stay where they are, until the complete check follows.

use std::sync::Arc;

use tower_lsp::lsp_types as lsp;

use super::edit::Edit;
use super::snapshot::Snapshot;
use super::{chart_tests, charts, from_proto, to_proto};
use crate::diagnostics::Finding;
use crate::model::File;
use crate::render::Focus;
use crate::workspace::Workspace;

/// With fewer files to render for the other sets than this, a complete check is quick enough.
const LEAST_OTHER_FILES: usize = 40;

/// The last complete check of a document.
pub struct Earlier {
    file: Arc<File>,
    workspace: Workspace,
    of_shown_values: Vec<Finding>,
    published: Vec<lsp::Diagnostic>,
}

/// The snapshot, in which only the unit that the file is shown with is judged. `None` if that saves next to nothing.
fn focused(snapshot: &Snapshot) -> Option<Workspace> {
    let reader = snapshot.workspace.reader();
    if snapshot.document.excluded || reader.chart_with(&snapshot.file).is_none() {
        return None;
    }
    let others = reader.judged_unit_ids(&snapshot.file).len().checked_sub(1).filter(|count| *count > 0)?;
    let shown = reader.shown_unit(&snapshot.file);
    (others * shown.inputs().len() >= LEAST_OTHER_FILES)
        .then(|| snapshot.workspace.with_focus(Focus::only(shown.id.clone())))
}

impl Earlier {
    pub fn of(snapshot: &Snapshot, published: &[lsp::Diagnostic]) -> Option<Self> {
        let of_shown_values = snapshot.checker.check(&focused(snapshot)?, &snapshot.file);
        let (file, workspace) = (snapshot.file.clone(), snapshot.workspace.clone());
        Some(Self { file, workspace, of_shown_values, published: published.to_vec() })
    }

    /// The diagnostics for a later text of the same document. `None` if its text is still the same.
    pub fn first_answer(&self, snapshot: &Snapshot) -> Option<Vec<lsp::Diagnostic>> {
        if Arc::ptr_eq(&self.file, &snapshot.file) {
            return None;
        }
        let workspace = focused(snapshot)?;
        let now = snapshot.checker.check(&workspace, &snapshot.file);
        let edit = Edit::between(&self.file.stream.text(), &snapshot.file.stream.text());
        let is_same = |old: &Finding, new: &Finding| {
            let (was, is) = (&old.diagnostic, &new.diagnostic);
            edit.moved(old.span) == Some(new.span) && was.rule.id == is.rule.id && was.message == is.message
        };
        let gone: Vec<&Finding> =
            self.of_shown_values.iter().filter(|old| !now.iter().any(|new| is_same(old, new))).collect();

        let mut diagnostics = [charts::faded(snapshot), chart_tests::diagnostics(snapshot)].concat();
        for old in &self.published {
            // Faded branches and tests have no rule, and have just been worked out anew.
            let Some(lsp::NumberOrString::String(rule)) = &old.code else { continue };
            let span = from_proto::span(&self.file.stream, old.range, snapshot.abilities.encoding);
            if let Some(moved) = edit.moved(span)
                && !gone.iter().any(|it| it.span == span && it.diagnostic.rule.id == rule)
            {
                diagnostics
                    .push(lsp::Diagnostic { range: to_proto::range(snapshot, &snapshot.file, moved), ..old.clone() });
            }
        }
        // What only the other sets put into a Secret is known from the earlier snapshot.
        let secrets = snapshot.checker.secrets_of_all([&workspace, &self.workspace]);
        let added = now.iter().filter(|new| !self.of_shown_values.iter().any(|old| is_same(old, new)));
        diagnostics.extend(added.map(|finding| to_proto::diagnostic(snapshot, finding, &secrets)));
        Some(diagnostics)
    }
}
