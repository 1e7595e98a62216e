//! Whole repositories before and after an edit: charts with their tests, Flux and Argo CD, admission, capacity and `diff`.

use std::path::{Component, Path};
use std::sync::Arc;

use super::{answers, parts, words};
use crate::compare::{self, Comparison, State};
use crate::diagnostics::{self, Checker};
use crate::ide::{self, Analysis};
use crate::model::{File, Settings};
use crate::render::helm::CHART_FILE;
use crate::report::render::Masking;
use crate::text::Span;
use crate::unittest::{self, SnapshotMode, SuiteFile};
use crate::workspace::Workspace;
use crate::workspace::fixture;

/// The input is a repository in one text, where a line `#- path` starts a file, and an edit: the text before it, the old
/// text, the new text and the text after it.
pub fn repositories(input: &str) {
    let [head, old, new, tail] = parts(input);
    let [(before, old_files), (after, files)] =
        [old, new].map(|text| fixture::workspace(&[head, text, tail].concat(), Settings::default()));
    if !could_lie_on_disk(&old_files) || !could_lie_on_disk(&files) {
        return;
    }
    let checker = Checker::default();
    let (_, typed) = fixture::workspace(&[head, new].concat(), Settings::default());
    for file in &files {
        let analysis = Analysis { workspace: &after, file, checker: &checker };
        answers::about_file(analysis);
        if let Some(typed) = typed.last().filter(|it| it.path() == file.path()) {
            answers::at(analysis, file.stream.text().floor_char_boundary(typed.stream.len() as usize) as u32);
        }
        let secrets = crate::secrets::Secrets::of(&after);
        crate::report::render::file(&after, file, Masking::Hide(&secrets));
        ide::deployment::of(analysis, file, |_| false);
        _ = ide::format::edits(&after, file, Span::new(0, file.stream.len()));
        compare::of_file(&before, &after, file);
        if file.path().ends_with(CHART_FILE) {
            diagnostics::explore(&after, file);
        }
        if unittest::is_suite(file)
            && let Some(suite) = SuiteFile::in_place(&after, file.clone())
        {
            let run = unittest::run_file(&after, &suite, &unittest::Options::new(SnapshotMode::Update, []), &secrets);
            file.stream.documents().iter().for_each(|it| _ = unittest::unknown_keys(&it.tree));
            run.snapshots.iter().for_each(|it| _ = it.rewritten());
        }
    }

    let comparison = Comparison::new(&state(&before, &old_files), &state(&after, &files), None);
    diagnostics::refused_updates(&after, &comparison.changes);
    if old == new {
        assert!(comparison.changes.is_empty(), "a repository does not differ from itself");
    }
    if old_files.iter().map(|it| it.path()).eq(files.iter().map(|it| it.path())) {
        assert_edit_leads_to(before, &after, &checker);
    }
}

/// Whether no path is odd, comes twice or leads through another file.
fn could_lie_on_disk(files: &[Arc<File>]) -> bool {
    files.iter().all(|file| {
        let path = file.path();
        path.parent().is_some_and(|it| it.starts_with("/project"))
            && path.components().all(|it| it != Component::ParentDir)
            && files.iter().filter(|other| other.path().starts_with(path)).count() == 1
    })
}

fn state<'a>(workspace: &'a Workspace, files: &'a [Arc<File>]) -> State<'a> {
    State { workspace, root: Path::new("/project"), files: files.iter().map(|it| &**it).collect() }
}

/// Nothing that was built or found for `workspace` outlasts the edit that makes it `fresh`.
fn assert_edit_leads_to(mut workspace: Workspace, fresh: &Workspace, fresh_checker: &Checker) {
    let checker = Checker::default();
    workspace.files().for_each(|file| _ = checker.check(&workspace, file));
    workspace.set_file_system(fresh.file_system().clone());
    for file in fresh.files() {
        let text = file.stream.text();
        if let Some(old) = workspace.file(file.path()).filter(|it| it.stream.text() != text) {
            workspace.insert(Arc::new(old.with_text(&text)));
        }
    }
    for (path, _) in fresh.wanted_paths() {
        workspace.set_asset(path, fresh.asset(path).cloned());
    }
    for (file, again) in workspace.files().filter_map(|file| Some((file, fresh.file(file.path())?))) {
        let (kept, found) = (checker.check(&workspace, file), fresh_checker.check(fresh, again));
        assert_eq!(words(&kept), words(&found), "the findings after an edit are those of a fresh start");
    }
}
