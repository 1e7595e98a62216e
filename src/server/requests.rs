//! The answers, each a function of a snapshot.

use tower_lsp::lsp_types as lsp;

use super::snapshot::Snapshot;
use super::{chart_tests, from_proto, to_proto, views};
use crate::diagnostics::Severity;
use crate::ide::{ActionKind, Hint, format};
use crate::report::explain;
use crate::text::{Encoding, Span};

/// Takes a document's URI, and returns what `podsight explain` says of it.
pub const EXPLAIN_FILE: &str = "podsight.explainFile";

/// Takes a workspace edit, and has the editor apply it. It stands in for a code action where those cannot hold edits.
pub const APPLY_EDIT: &str = "podsight.applyEdit";

pub fn explanation(snapshot: &Snapshot) -> Option<String> {
    let name = |path: &std::path::Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Some(explain::report(&snapshot.workspace, &[&snapshot.file], &name).text(&snapshot.secrets()))
}

pub fn diagnostics(snapshot: &Snapshot) -> Vec<lsp::Diagnostic> {
    [diagnostics_from(snapshot, Severity::Info), super::charts::faded(snapshot), chart_tests::diagnostics(snapshot)]
        .concat()
}

pub fn diagnostics_from(snapshot: &Snapshot, least: Severity) -> Vec<lsp::Diagnostic> {
    if snapshot.document.excluded {
        return Vec::new();
    }
    let mut findings = snapshot.checker.check(&snapshot.workspace, &snapshot.file);
    if let Some(base) = snapshot.base() {
        findings.extend(snapshot.analysis().refused_updates(&base.workspace, &base.note));
    }
    let secrets = snapshot.secrets();
    findings
        .iter()
        .filter(|it| it.diagnostic.severity >= least)
        .map(|it| to_proto::diagnostic(snapshot, it, &secrets))
        .collect()
}

/// VS Code's box is small, so the extension gets the lead and a link to the rest.
pub fn hover(snapshot: &Snapshot, position: lsp::Position) -> Option<lsp::Hover> {
    const LINES_IN_BOX: usize = 10;
    let (analysis, offset) = (snapshot.analysis(), snapshot.offset(position));
    if !snapshot.abilities.is_extension {
        return Some(to_proto::hover(snapshot, analysis.hover(offset)?));
    }
    let (mut hover, is_cut) = analysis.brief_hover(offset, LINES_IN_BOX)?;
    if is_cut {
        hover.markdown += &format!("\n\n[More…]({})", views::link(views::place(snapshot, position)));
    }
    Some(to_proto::hover(snapshot, hover))
}

/// `None` for a file that is excluded. `Err` tells the user why the file is not formatted.
pub fn formatting(snapshot: &Snapshot, range: Option<lsp::Range>) -> Option<Result<Vec<lsp::TextEdit>, String>> {
    if snapshot.document.excluded {
        return None;
    }
    let stream = &snapshot.file.stream;
    let span = range.map_or(Span::new(0, stream.len()), |it| from_proto::span(stream, it, snapshot.abilities.encoding));
    let reason = match format::edits(&snapshot.workspace, &snapshot.file, span) {
        Ok(edits) => {
            let range = |span| to_proto::range(snapshot, &snapshot.file, span);
            return Some(Ok(edits.into_iter().map(|it| lsp::TextEdit::new(range(it.span), it.text)).collect()));
        }
        Err(format::Refusal::Broken(offset)) => match stream.refusal() {
            Some(reason) => reason.to_string(),
            None => format!("line {} has a syntax error", stream.position(offset, Encoding::Utf8).line + 1),
        },
        Err(format::Refusal::WouldChangeMeaning) => "that would change what kubectl reads".to_owned(),
    };
    Some(Err(format!("podsight did not format this file: {}.", reason.trim_end_matches('.'))))
}

pub fn hints(snapshot: &Snapshot, range: lsp::Range) -> Option<Vec<lsp::InlayHint>> {
    let span = from_proto::span(&snapshot.file.stream, range, snapshot.abilities.encoding);
    let mut hints = if snapshot.show_hints { snapshot.analysis().hints(span) } else { Vec::new() };
    if snapshot.show_hints {
        if let Some(base) = snapshot.base() {
            hints.extend(snapshot.analysis().restart_hints(&base.workspace, &base.note, span));
        }
        hints.extend(chart_tests::coverage_hints(snapshot).into_iter().filter(|it| span.touches(it.offset)));
        hints.sort_by_key(|hint| hint.offset);
    }
    if snapshot.show_lenses && !snapshot.abilities.lenses {
        let lenses =
            snapshot.analysis().lenses().into_iter().filter(|it| (span.start..=span.end).contains(&it.hint_offset));
        hints.extend(lenses.map(|lens| Hint {
            topic: crate::ide::Topic::Lens,
            offset: snapshot.analysis().end_of_code(lens.hint_offset),
            label: lens.title,
            tooltip: None,
        }));
        hints.extend(chart_tests::hints(snapshot).into_iter().filter(|it| span.touches(it.offset)));
        hints.sort_by_key(|hint| hint.offset);
    }
    let secrets = snapshot.secrets();
    Some(hints.into_iter().map(|hint| to_proto::hint(snapshot, hint, &secrets)).collect())
}

pub fn lenses(snapshot: &Snapshot) -> Option<Vec<lsp::CodeLens>> {
    if !snapshot.show_lenses {
        return Some(Vec::new());
    }
    let secrets = snapshot.secrets();
    let choices = super::environments::lens(snapshot).into_iter().chain(super::charts::lens(snapshot));
    let lenses = snapshot.analysis().lenses().into_iter().map(|lens| to_proto::lens(snapshot, lens, &secrets));
    Some(choices.chain(chart_tests::lenses(snapshot)).chain(lenses).collect())
}

pub fn lens_detail(snapshot: &Snapshot, position: lsp::Position) -> Option<String> {
    Some(snapshot.analysis().lens_detail(snapshot.offset(position))?.show(&snapshot.secrets()))
}

pub fn actions(
    snapshot: &Snapshot,
    range: lsp::Range,
    context: &lsp::CodeActionContext,
) -> Option<lsp::CodeActionResponse> {
    // An excluded file has no findings to fix.
    let wanted =
        |kind| from_proto::wants(context, kind) && (kind == ActionKind::Refactor || !snapshot.document.excluded);
    let span = from_proto::span(&snapshot.file.stream, range, snapshot.abilities.encoding);
    let mut actions = Vec::new();
    if wanted(ActionKind::QuickFix) || wanted(ActionKind::Refactor) {
        actions = snapshot.analysis().actions(span);
        actions.retain(|action| wanted(action.kind));
    }
    // Its proof renders the chart again, which is too much work for the request that follows every move of the cursor.
    if wanted(ActionKind::Refactor) && context.trigger_kind != Some(lsp::CodeActionTriggerKind::AUTOMATIC) {
        // It is about the word at the cursor, and so comes before what is about the whole pod.
        let fixes = actions.iter().take_while(|it| it.kind == ActionKind::QuickFix).count();
        actions.splice(fixes..fixes, snapshot.analysis().extract_value(span));
    }
    if wanted(ActionKind::FixAll) {
        actions.extend(snapshot.analysis().fix_all());
    }
    let as_offered = |action: lsp::CodeAction| match snapshot.abilities.action_literals {
        true => action.into(),
        false => lsp::Command::new(action.title, APPLY_EDIT.into(), Some(vec![serde_json::json!(action.edit)])).into(),
    };
    let secrets = snapshot.secrets();
    let branch = wanted(ActionKind::QuickFix).then(|| super::charts::offer_to_show(snapshot, range.start)).flatten();
    let pull = wanted(ActionKind::QuickFix).then(|| super::pull::offer(snapshot, span)).flatten();
    Some(
        actions
            .into_iter()
            .filter_map(|it| to_proto::action(snapshot, it, &secrets))
            .map(as_offered)
            .chain(pull)
            .chain(branch.map(|it| as_action(snapshot, it, lsp::CodeActionKind::QUICKFIX)))
            .chain(choices(snapshot, range, context))
            .collect(),
    )
}

/// The choices of a release and of an environment. They are on the first line, as their lenses are.
fn choices(snapshot: &Snapshot, range: lsp::Range, context: &lsp::CodeActionContext) -> Vec<lsp::CodeActionOrCommand> {
    let is_wanted =
        context.only.as_ref().map_or(range.start.line == 0, |only| only.contains(&lsp::CodeActionKind::SOURCE));
    if !is_wanted {
        return Vec::new();
    }
    let action = |command| as_action(snapshot, command, lsp::CodeActionKind::SOURCE);
    let choices = super::charts::commands(snapshot).into_iter().chain(super::environments::commands(snapshot));
    choices.chain(chart_tests::coverage_command(snapshot)).map(action).collect()
}

fn as_action(snapshot: &Snapshot, command: lsp::Command, kind: lsp::CodeActionKind) -> lsp::CodeActionOrCommand {
    if !snapshot.abilities.action_literals {
        return command.into();
    }
    lsp::CodeAction { title: command.title.clone(), kind: Some(kind), command: Some(command), ..Default::default() }
        .into()
}
