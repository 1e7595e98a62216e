//! How many objects were held against a schema, so that none passes in silence.

use std::collections::BTreeMap;

use serde::Serialize;

use super::terminal::count;
use crate::diagnostics::{self};
use crate::model::{File, Scope, Workspace};
use crate::phrase;
use crate::text::visible;

#[derive(Default)]
pub struct Coverage {
    pub checked: usize,
    /// The number of objects, by kind and API version.
    skipped: BTreeMap<(String, String), usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SkippedKind<'a> {
    api_version: &'a str,
    kind: &'a str,
    objects: usize,
}

impl Coverage {
    pub fn of(workspace: &Workspace, file: &File) -> Self {
        let mut coverage = Self::default();
        let scopes = file.objects().filter(|it| !it.is_values()).map(|it| Scope::new(workspace, file.own_unit(), it));
        for scope in scopes.filter(|scope| scope.can_be_judged() || workspace.is_wanted(file.path())) {
            if diagnostics::lacks_schema(&scope) {
                let api_version = scope.object.api_version();
                *coverage.skipped.entry((scope.object.kind().to_owned(), api_version.to_owned())).or_default() += 1;
            } else {
                coverage.checked += 1;
            }
        }
        coverage
    }

    pub fn total<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        for part in parts {
            total.checked += part.checked;
            part.skipped.iter().for_each(|(kind, objects)| *total.skipped.entry(kind.clone()).or_default() += objects);
        }
        total
    }

    pub fn skipped(&self) -> Vec<SkippedKind<'_>> {
        self.skipped.iter().map(|((kind, api_version), &objects)| SkippedKind { api_version, kind, objects }).collect()
    }

    pub fn text(&self) -> String {
        let checked = count(self.checked, "object");
        match (self.checked, self.skipped.values().sum()) {
            (0, 0) => String::new(),
            (_, 0) => format!("{checked} checked against a schema, none skipped.\n"),
            (_, objects) => {
                let mut kinds: Vec<_> = self.skipped.keys().map(|(kind, _)| phrase::shorten(kind, 60)).collect();
                kinds.dedup();
                format!(
                    "{checked} checked against a schema, {objects} skipped. No schema for {}: {}. Name the CRDs with --crds.\n",
                    count(kinds.len(), "kind"),
                    visible(&phrase::list(&kinds, "and")),
                )
            }
        }
    }
}
