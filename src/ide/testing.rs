//! The harness for editor features. `$0` in a fixture marks the cursor.

use expect_test::Expect;

use super::Analysis;
use crate::diagnostics::testing::workspace;
use crate::diagnostics::{Checker, Within};
use crate::model::Settings;
use crate::text::{self, Span};

pub fn container(fragment: &str) -> String {
    Within::Container.wrap(fragment)
}

pub fn pod_spec(fragment: &str) -> String {
    Within::PodSpec.wrap(fragment)
}

/// Asks about the file that has the cursor, or else the first.
pub fn ask<T>(fixture: &str, question: impl FnOnce(&Analysis, u32) -> T) -> T {
    let (_, marked) = workspace(fixture, Settings::default());
    let cursor = marked.iter().enumerate().find_map(|(index, file)| Some((index, file.stream.text().find("$0")?)));
    let (index, offset) = cursor.unwrap_or_default();
    let (workspace, files) = workspace(&fixture.replacen("$0", "", 1), Settings::default());
    question(&Analysis { workspace: &workspace, file: &files[index], checker: &Checker::default() }, offset as u32)
}

#[track_caller]
pub fn check_hover(fixture: &str, expected: Expect) {
    expected.assert_eq(&hover(fixture));
}

#[track_caller]
pub fn hover(fixture: &str) -> String {
    ask(fixture, |analysis, offset| analysis.hover(offset).expect("no hover").markdown.show(&analysis.secrets()))
}

#[track_caller]
pub fn check_hints(fixture: &str, expected: &[&str]) {
    let hints = ask(fixture, |analysis, _| analysis.hints(analysis.whole()));
    assert_eq!(hints.iter().map(|hint| hint.label.unchecked()).collect::<Vec<_>>(), expected);
}

#[track_caller]
pub fn check_lenses(fixture: &str, expected: &[&str]) {
    let lenses = ask(fixture, |analysis, _| analysis.lenses());
    assert_eq!(lenses.iter().map(|lens| lens.title.unchecked()).collect::<Vec<_>>(), expected);
}

/// Applies the action whose title starts with `title`.
#[track_caller]
pub fn check_action(title: &str, before: &str, after: &str) {
    let (actions, text) =
        ask(before, |analysis, offset| (analysis.actions(Span::at(offset)), analysis.file.stream.text()));
    let titles: Vec<_> = actions.iter().map(|action| &action.title).collect();
    let action =
        actions.iter().find(|it| it.title.starts_with(title)).unwrap_or_else(|| panic!("not among {titles:#?}"));
    let edits: Vec<_> = action.edits.iter().map(|(_, edit)| edit.clone()).collect();
    assert_eq!(text::apply(&text, &edits), after);
}

/// A fixture of several files, after edits to any of them.
pub fn after_edits(fixture: &str, edits: &super::Edits) -> String {
    let (_, files) = workspace(&fixture.replacen("$0", "", 1), Settings::default());
    let after = |file: &std::sync::Arc<crate::model::File>| {
        let own: Vec<_> = edits.iter().filter(|(path, _)| path == file.path()).map(|(_, it)| it.clone()).collect();
        let name = file.path().strip_prefix("/project").unwrap().display();
        format!("#- {name}\n{}", text::apply(&file.stream.text(), &own))
    };
    files.iter().map(after).collect()
}

/// Each line that `edits` write, with the name of its file.
pub fn changed_lines(workspace: &crate::workspace::Workspace, edits: &super::Edits) -> String {
    let mut all = String::new();
    for own in edits.chunk_by(|a, b| a.0 == b.0) {
        let old = workspace.file(&own[0].0).unwrap().stream.text();
        let new = text::apply(&old, &Vec::from_iter(own.iter().map(|it| it.1.clone())));
        for line in new.lines().filter(|line| !line.is_empty() && !old.lines().any(|it| it == *line)) {
            all += &format!("{}: {line}\n", own[0].0.strip_prefix("/project").unwrap().display());
        }
    }
    all
}
