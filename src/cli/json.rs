//! Output for programs. Fields may be added, but never renamed or removed.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Fatal;
use super::coverage::SkippedKind;
use super::explore::ExploredChart;
use super::names::{Names, line_and_column};
use super::not_checked::NotChecked;
use crate::diagnostics::Finding;
use crate::model::File;
use crate::render::helm::template_at;
use crate::secrets::Secrets;
use crate::text;
use crate::workspace::Workspace;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostics<'a> {
    pub diagnostics: Vec<Diagnostic<'a>>,
    pub objects_checked: usize,
    pub kinds_skipped: Vec<SkippedKind<'a>>,
    pub not_checked: BTreeSet<NotChecked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explored: Option<&'a [ExploredChart]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic<'a> {
    file: String,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    severity: &'a str,
    rule: &'a str,
    message: String,
    field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<String>,
    related: Vec<Related>,
    scopes: Vec<String>,
    environments: Vec<String>,
}

#[derive(Serialize)]
struct Related {
    file: String,
    line: u32,
    column: u32,
    message: String,
}

impl<'a> Diagnostic<'a> {
    pub fn new(
        workspace: &Workspace,
        file: &File,
        Finding { span, diagnostic }: &'a Finding,
        names: &Names,
        secrets: &Secrets,
    ) -> Diagnostic<'a> {
        let (line, column) = line_and_column(&file.stream, span.start);
        let (end_line, end_column) = line_and_column(&file.stream, span.end);
        let shown = diagnostic.show(secrets);
        let related = shown.related.into_iter().filter_map(|(place, message)| {
            let stream = &workspace.file(&place.file)?.stream;
            let (line, column) = line_and_column(stream, stream.span_of(&place)?.start);
            Some(Related { file: names.of(&place.file), line, column, message })
        });
        Diagnostic {
            related: related.collect(),
            scopes: diagnostic.units.iter().map(|id| workspace.unit_name(id, &|path| names.of(path))).collect(),
            environments: diagnostic.environments_in(workspace, file),
            file: names.of(file.path()),
            line,
            column,
            end_line,
            end_column,
            severity: diagnostic.severity.name(),
            rule: diagnostic.rule.id,
            message: shown.message,
            field: shown.field,
            template: template_at(file, span.start).map(str::to_owned),
        }
    }
}

pub fn document(value: &impl Serialize) -> Result<String, Fatal> {
    let mut json = String::new();
    // JSON lets direction marks and some control characters stand as they are. As escapes they mean the same.
    for character in serde_json::to_string_pretty(value).map_err(|error| error.to_string())?.chars() {
        match text::steers(character) && character != '\n' {
            true => json += &format!("\\u{:04x}", u32::from(character)),
            false => json.push(character),
        }
    }
    Ok(json + "\n")
}
