//! The plan of one release: its chart, its values and its patches.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{self, Notes};
use super::release;
use super::rules::INVALID_HELMFILE;
use super::state::State;
use crate::model::lifecycle::{Choice, Fate};
use crate::model::{File, Gap, Problem, Remote};
use crate::render::deploy::Context;
use crate::render::helm::{CHART_FILE, ChartValues, Typing, Values};
use crate::render::kustomize::{Amendments, joined};
use crate::render::lifecycle::helm_upgrade;
use crate::render::{Plan, Source, Step};
use crate::template::helmfile::Found;
use crate::yaml::{Draft, Extent, Kind, Node};

/// A release with all that its helmfile gives it.
pub struct Request {
    pub release: Draft,
    chart: Chart,
    values: Vec<Values>,
    values_files: Vec<Arc<File>>,
    /// The files of the environment's values.
    shared_files: Vec<Arc<Path>>,
    /// Whether all of its values are in view.
    is_complete: bool,
    patches: Vec<Draft>,
    kube_version: Option<String>,
    api_versions: Vec<String>,
    pub notes: Notes,
}

enum Chart {
    Local(PathBuf),
    Remote(Remote),
    Unknown,
}

impl Request {
    pub fn new(state: &State, release: Draft, notes: Notes) -> Self {
        let inherited = |key: &str| Some(release.get(key)).filter(Draft::is_set).unwrap_or_else(|| state.spec.get(key));
        let kube_version = inherited("kubeVersion").text().trim_start_matches('v').to_owned();
        let mut request = Self {
            chart: chart(state, &release),
            values: Vec::new(),
            values_files: Vec::new(),
            shared_files: state.values_files.clone(),
            is_complete: !release.is_open() && !release.get("values").is_open(),
            patches: Vec::new(),
            kube_version: (!kube_version.is_empty()).then_some(kube_version),
            api_versions: inherited("apiVersions").items().iter().map(|it| it.text().to_owned()).collect(),
            notes,
            release,
        };
        request.add_values(state);
        request.add_assignments(state);
        request.add_patches(state);
        request
    }

    /// The maps that these entries are, or that their files hold.
    fn documents(&mut self, state: &State, entries: Vec<Draft>) -> Vec<Draft> {
        let handlers = [&self.release, &state.spec].map(|it| it.text_of("missingFileHandler"));
        let may_lack = handlers.into_iter().find(|it| !it.is_empty()).is_some_and(|it| it != "Error");
        let (mut all, mut data) = (Vec::new(), None);
        for entry in entries.into_iter().filter(Draft::is_set) {
            if entry.is_collection() {
                all.push(entry);
                continue;
            }
            let Some(found) = state.folder.files(&entry, &mut self.notes) else {
                self.is_complete = false;
                continue;
            };
            if found.is_empty() && !may_lack {
                self.notes.problems.push(files::missing(&entry));
                self.is_complete = false;
            }
            if found.len() > 1 {
                let message = "This pattern fits several files, which helmfile refuses in a release. List them.";
                self.notes.problems.push(Problem::at(&INVALID_HELMFILE, entry.origin(), message));
            }
            for file in found {
                let freeze = || Arc::new(release::data(state, &self.release).freeze(Extent::Whole));
                all.extend(state.folder.documents(&file, || data.get_or_insert_with(freeze).clone(), &mut self.notes));
                self.values_files.push(file);
            }
        }
        all
    }

    fn add_values(&mut self, state: &State) {
        let entries = ["valuesTemplate", "values"].map(|key| self.release.get(key).items()).concat();
        let mut maps = self.documents(state, entries);
        for entry in self.release.get("secrets").items() {
            match state.secrets(&entry, &mut self.notes) {
                Some(documents) => maps.extend(documents),
                None => self.is_complete = false,
            }
        }
        for mut map in maps {
            self.is_complete &= map.kind() == Kind::Map && !map.is_open();
            map.each_text_with('+', &mut |value| {
                if is_secret_reference(value.text()) {
                    *value = value.unknown();
                }
            });
            self.values.push(Values::Map(map));
        }
    }

    fn add_assignments(&mut self, state: &State) {
        let escaped = |text: &str| text.replace('{', "\\{").replace('}', "\\}").replace(',', "\\,");
        for (key, typing) in
            [("setTemplate", Typing::Guessed), ("set", Typing::Guessed), ("setString", Typing::Strings)]
        {
            for entry in self.release.get(key).items() {
                let (value, list, file) = (entry.get("value"), entry.get("values"), entry.get("file"));
                let is_unknown = |it: &Draft| it.kind() == Kind::Unknown || is_secret_reference(it.text());
                let (text, typing, at) = if is_unknown(&value) || list.items().iter().any(is_unknown) {
                    ("unknown".to_owned(), Typing::Unknown, entry.get("name"))
                } else if value.is_set() && !value.text().is_empty() {
                    (escaped(value.text()), typing, value)
                } else if file.is_set() {
                    match state.folder.look_at(file.text()) {
                        Found::File(text) => (escaped(&text.replace('\\', "\\\\")), Typing::Strings, file),
                        _ => ("unknown".to_owned(), Typing::Unknown, file),
                    }
                } else if !list.items().is_empty() {
                    let items: Vec<String> = list.items().iter().map(|it| escaped(it.text())).collect();
                    (format!("{{{}}}", items.join(",")), typing, list)
                } else {
                    continue;
                };
                self.values.push(Values::Set(format!("{}={text}", escaped(entry.text_of("name"))), typing, Some(at)));
            }
        }
    }

    /// Each becomes an entry of a kustomization's `patches`.
    fn add_patches(&mut self, state: &State) {
        let values_files = self.values_files.len();
        for key in ["strategicMergePatches", "jsonPatches"] {
            for document in self.documents(state, self.release.get(key).items()) {
                let (mut entry, is_json) = (document.map(), key == "jsonPatches");
                let patch = if is_json { document.get("patch") } else { document.clone() };
                entry.set("patch", patch.string(&patch.freeze(Extent::Whole).root().to_json().to_string()));
                if is_json {
                    entry.set("target", document.get("target"));
                }
                self.patches.push(entry);
            }
        }
        self.values_files.truncate(values_files);
        for key in ["transformers", "dependencies", "postRenderer"] {
            if self.release.get(key).is_set() {
                let message = format!("`{key}` is not followed, so objects may be missing or differ.");
                self.notes.gaps.push(Gap::not_followed(self.release.get(key).origin(), message));
            }
        }
    }

    pub fn plan(self, cx: &Context) -> Plan {
        let (mut plan, object) = (cx.empty_plan(), &cx.deployer.object);
        let mut lifecycle = helm_upgrade();
        let reason = "helmfile uninstalls a release that has `installed: false`, but not one that it no longer lists.";
        lifecycle.uninstall = Choice::new(Fate::Unknown(reason));
        plan.lifecycle = Some(lifecycle.into());
        let at = object.root().get("chart");
        (plan.problems, plan.gaps, plan.files) = (self.notes.problems, self.notes.gaps, self.notes.files);
        let path = match self.chart {
            Chart::Remote(remote) => cx.pulled(remote, at, &mut plan),
            Chart::Local(path) => Some(path.into()),
            Chart::Unknown => None,
        };
        let Some(path): Option<Arc<Path>> = path else {
            plan.skip(Gap::not_followed(at, "This chart is in no known repository, so it is not followed."));
            return plan;
        };
        let is_plain_folder =
            !cx.reader.files_under(&path).is_empty() && !cx.reader.entry(&path.join(CHART_FILE)).is_file();
        if is_plain_folder {
            // helmfile makes a chart of a kustomization or of plain manifests.
            plan.sources.push(Source::Kustomize {
                folder: path,
                at: Some(cx.deployer.draft(at)),
                amendments: Box::default(),
            });
        } else {
            let mut release = cx.release(path, at, object.name().to_owned(), object.namespace());
            release.is_whole = self.is_complete;
            release.skips_schema = self.release.get("skipSchemaValidation").is_true();
            release.skips_hooks = self.release.get("disableHooks").is_true();
            (release.kube_version, release.api_versions) = (self.kube_version, self.api_versions);
            plan.chart_values = editable_maps(&self.values, &self.values_files, &release.chart);
            release.shared_files = self.shared_files;
            (release.values, release.files) = (self.values, self.values_files);
            plan.sources.push(Source::Chart(Box::new(release)));
        }
        if !self.patches.is_empty() {
            let amendments = Box::new(Amendments { patches: self.patches, ..Amendments::default() });
            plan.steps.push(Step::Kustomize { at: cx.deployer.draft(at), amendments });
        }
        plan.steps.extend(cx.deployer.draft_if_set(object.root().at("metadata.namespace")).map(Step::DefaultNamespace));
        plan
    }
}

/// Such as `ref+vault://secret/db#/password`, which helmfile looks up.
fn is_secret_reference(text: &str) -> bool {
    text.split_once("ref+").is_some_and(|(_, rest)| rest.contains("://"))
}

fn chart(state: &State, release: &Draft) -> Chart {
    let (name, version) = (release.get("chart"), release.get("version"));
    if name.kind() != Kind::Str || name.text().contains("::") {
        return Chart::Unknown;
    }
    if matches!(state.folder.look_at(name.text()), Found::Folder) || name.text().starts_with('.') {
        return Chart::Local(joined(state.folder.path, name.text()));
    }
    let address = name.text().split_once('/').and_then(|(alias, rest)| {
        if alias == "oci:" {
            return Some(name.text().to_owned());
        }
        let repository = state.spec.get("repositories").items().into_iter().rfind(|it| it.text_of("name") == alias)?;
        let url = Some(repository.get("url")).filter(|it| it.kind() == Kind::Str)?;
        let scheme = if repository.get("oci").is_true() && !url.text().contains("://") { "oci://" } else { "" };
        Some(format!("{scheme}{}/{rest}", url.text().trim_end_matches('/')))
    });
    match address.as_deref().and_then(|it| it.rsplit_once('/')) {
        Some((repository, name)) if version.kind() != Kind::Unknown => {
            let (name, version) = name.split_once(':').unwrap_or((name, version.text()));
            Chart::Remote(Remote::chart(repository, name, version))
        }
        _ => Chart::Unknown,
    }
}

/// The written maps in which the editor offers the chart's values: whole files, and those inside a helmfile.
fn editable_maps(values: &[Values], files: &[Arc<File>], chart: &Arc<Path>) -> Vec<(Arc<Path>, ChartValues)> {
    let mut all = Vec::new();
    let mut add = |node: Node| {
        let steps = std::iter::once(node).chain(node.ancestors()).filter(|it| it.parent().is_some());
        let mut keys: Vec<String> =
            steps.map(|it| it.position().map_or(it.name().to_owned(), |at| at.to_string())).collect();
        keys.reverse();
        all.push((node.tree().file().clone(), ChartValues { document: node.tree().id(), keys, chart: chart.clone() }));
    };
    files.iter().flat_map(|it| it.stream.documents()).for_each(|it| add(it.tree.root()));
    for given in values {
        if let Values::Map(map) = given
            && map.origin().is_map()
            && map.origin().parent().is_some_and(|it| it.is_seq())
        {
            add(map.origin());
        }
    }
    all
}
