//! Applying the safe fixes to a file's text, in memory.

use std::sync::Arc;

use crate::diagnostics::{self, Severity};
use crate::text;
use crate::workspace::{File, Workspace};
use crate::yaml::Stream;

/// One fix can uncover another. The limit stops two that undo each other.
const MAX_PASSES: usize = 10;
const MAX_REBUILT: usize = 200;

/// `file` with its findings of at least `min_severity` mended, or `None` if that changes nothing.
pub fn fixed(workspace: &Workspace, file: &Arc<File>, min_severity: Severity) -> Option<Arc<File>> {
    // Each pass builds the file's kustomizations again, which for every file of a large one would be quadratic.
    let built: usize = workspace.judging_builds(file).iter().map(|build| build.positions().len()).sum();
    let passes = if built > MAX_REBUILT { 1 } else { MAX_PASSES };
    let mut workspace = workspace.clone();
    let mut current = file.clone();
    for _ in 0..passes {
        let mut findings = diagnostics::check(&workspace, &current);
        findings.retain(|finding| finding.diagnostic.severity >= min_severity);
        let edits = diagnostics::safe_edits(&current, &findings);
        if edits.is_empty() {
            break;
        }
        let text = text::apply(&current.stream.text(), &edits);
        current = Arc::new(File::new(Stream::parse(file.path().clone(), &text), file.settings.clone()));
        workspace.insert(current.clone());
    }
    (!Arc::ptr_eq(&current, file) && current.stream.text() != file.stream.text()).then_some(current)
}
