//! How many objects were held against a schema, so that none passes in silence.

use std::collections::BTreeMap;

use serde::Serialize;

use super::terminal::count;
use crate::diagnostics::{self};
use crate::model::File;
use crate::model::cache::Cache;
use crate::phrase;
use crate::render::helm::CHART_FILE;
use crate::text::visible;
use crate::workspace::{Scope, Workspace};

const MOST_KINDS: usize = 8;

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
        let is_template = workspace.is_chart_template(file.path());
        let written = file
            .objects()
            .filter(|it| !it.is_values() && !is_template)
            .map(|it| Scope::new(workspace, file.own_unit(), it));
        let written = written.filter(|scope| scope.can_be_judged() || workspace.is_wanted(file.path()));
        // What a pulled chart or base gives is counted with the object that deploys it.
        let deployed = if file.objects().any(|it| it.is_custom()) { workspace.judged_units(file) } else { Vec::new() };
        let pulled = deployed.into_iter().filter(|unit| unit.is_deployed_by(file.path())).flat_map(|unit| {
            unit.members().filter(|it| it.is_pulled()).map(move |it| Scope::new(workspace, unit, &it.object))
        });
        for scope in written.chain(pulled).chain(rendered(workspace, file)) {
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

    /// The kinds without a schema, each with its API version.
    pub fn skipped_kinds(&self) -> impl Iterator<Item = &(String, String)> {
        self.skipped.keys()
    }

    pub fn is_whole(&self) -> bool {
        self.skipped.is_empty()
    }

    pub fn text(&self) -> String {
        let checked = count(self.checked, "object");
        match (self.checked, self.skipped.values().sum()) {
            (0, 0) => String::new(),
            (_, 0) => format!("{checked} checked against a schema, none skipped.\n"),
            (_, objects) => {
                let mut by_kind = BTreeMap::<&str, usize>::new();
                self.skipped.iter().for_each(|((kind, _), objects)| *by_kind.entry(kind).or_default() += objects);
                let mut kinds = Vec::from_iter(by_kind);
                kinds.sort_by_key(|(_, objects)| std::cmp::Reverse(*objects));
                let shown = kinds
                    .iter()
                    .take(MOST_KINDS)
                    .map(|(kind, objects)| format!("{objects} {}", phrase::shorten(kind, 60)));
                let rest = (kinds.len() > MOST_KINDS).then(|| count(kinds.len() - MOST_KINDS, "other kind"));
                format!(
                    "{}% of objects had no schema to check their fields against ({objects} of {}): {}.\n\
                     Run `podsight pull` to get their schemas, or name their CRDs with --crds.\n",
                    (objects * 100).div_ceil(objects + self.checked),
                    objects + self.checked,
                    visible(&phrase::list(shown.chain(rest), "and")),
                )
            }
        }
    }
}

/// What a chart's template renders to with any of its values, each object once. `Chart.yaml` has its archives' objects.
fn rendered<'a>(workspace: &'a Workspace, file: &'a File) -> Vec<Scope<'a>> {
    let is_chart = file.path().ends_with(CHART_FILE);
    if !is_chart && !workspace.is_chart_template(file.path()) {
        return Vec::new();
    }
    let mut found = BTreeMap::new();
    for unit in workspace.judged_units(file) {
        for object in unit.members_from(file.path()).map(|it| &it.object) {
            let template = object.tree().file();
            // What a deployer gets from the cache is counted with that deployer.
            let is_counted = unit.deployer.is_some() && Cache::around(template).is_some();
            if template == file.path() || (is_chart && workspace.file(template).is_none() && !is_counted) {
                found.entry((template, object.label())).or_insert_with(|| Scope::new(workspace, unit, object));
            }
        }
    }
    found.into_values().collect()
}
