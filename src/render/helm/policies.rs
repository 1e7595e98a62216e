//! Which charts can make an admission policy. Their text tells, so that no other has to be rendered to find out.

use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use regex::bytes::Regex;

use super::CHART_FILE;
use super::chart::Chart;
use super::plans::{plan_by_id, plans_for, release_of};
use super::registry::folder_of;
use super::release::Release;
use crate::model::{File, Inputs, Unit, UnitId, hash};
use crate::render::Reader;
use crate::template::Blob;

/// Whether a text has the API version of a policy, or the kind of one of the server's own.
fn spells_policy(text: &[u8]) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"kyverno\.io/(v[0-9]|\{|%)|(constraints|mutations)\.gatekeeper\.sh/|tingAdmissionPolicy")
            .expect("the pattern is valid")
    });
    SIGN.is_match(text)
}

fn file_spells_policy(file: &File) -> bool {
    file.stream.documents().iter().any(|it| spells_policy(it.tree.source().as_bytes()))
}

/// The loaded files that spell a policy. A keystroke reads only the file that it changes.
#[derive(Clone, Default)]
pub struct PolicyFiles(imbl::OrdSet<Arc<Path>>);

impl PolicyFiles {
    pub fn update(&mut self, inputs: &Inputs, path: &Path) {
        match inputs.file(path) {
            Some(file) if file_spells_policy(file) => self.0.insert(file.path().clone()),
            _ => self.0.remove(path),
        };
    }

    fn has_any_in(&self, folder: &Path) -> bool {
        let mut later = self.0.range::<_, Path>((Bound::Included(folder), Bound::Unbounded));
        later.next().is_some_and(|it| it.starts_with(folder))
    }
}

/// What each chart has besides loaded files, such as archives. It is dropped whenever such a file changes.
#[derive(Default)]
pub struct PolicySearches(DashMap<Arc<Path>, Arc<Search>>);

#[derive(Default)]
struct Search {
    /// Those of the chart and of its subcharts.
    folders: Vec<PathBuf>,
    /// Of the files that list their dependencies.
    stamp: u64,
    spells_policy: bool,
}

impl Search {
    fn of(reader: Reader, path: &Arc<Path>) -> Self {
        let mut search = Self::default();
        let loaded = Chart::load(reader, path).and_then(Result::ok);
        for chart in loaded.iter().flat_map(Chart::all) {
            let mut files = chart.templates.iter().map(|it| &it.1).chain(&chart.defaults);
            let is_manifest = |name: &str| {
                !name.starts_with("crds/") && [".yaml", ".yml", ".tpl", ".json"].iter().any(|it| name.ends_with(it))
            };
            let mut others =
                chart.files.iter().filter(|(name, part)| is_manifest(name) && !reader.is_loaded(&part.path));
            search.spells_policy = search.spells_policy
                || files.any(|it| !reader.is_loaded(it.path()) && file_spells_policy(it))
                || others.any(|(_, part)| part.bytes().is_some_and(spells_policy));
            search.folders.push(chart.folder().to_owned());
        }
        if search.folders.is_empty() {
            search.folders.push(path.to_path_buf());
        }
        Self { stamp: search.stamp_now(reader), ..search }
    }

    fn stamp_now(&self, reader: Reader) -> u64 {
        let paths = self.folders.iter().flat_map(|it| [it.join(CHART_FILE), it.join("requirements.yaml")]);
        hash(Vec::from_iter(paths.map(|it| reader.file(&it))))
    }
}

impl<'a> Reader<'a> {
    /// Whether the chart of a release, or a file that gives it values, spells a policy.
    pub fn may_make_policies(self, release: &Release) -> bool {
        let values = release.files.iter().chain(release.values_files()).map(|it| it.path());
        let mut given = values.chain(release.deployer_files.iter());
        given.any(|it| self.pipeline.charts.policy_files.0.contains(it)) || self.chart_spells_policy(&release.chart)
    }

    fn chart_spells_policy(self, chart: &Arc<Path>) -> bool {
        let known = &self.pipeline.layout.policy_searches().0;
        let search = match known.get(chart).map(|it| it.clone()) {
            Some(search) if search.stamp == search.stamp_now(self) => search,
            _ => {
                let search = Arc::new(Search::of(self, chart));
                known.insert(chart.clone(), search.clone());
                search
            }
        };
        search.spells_policy || search.folders.iter().any(|it| self.pipeline.charts.policy_files.has_any_in(it))
    }

    /// The deployed units of the workspace's own charts that may make a policy.
    pub fn units_of_charts_with_policies(self) -> Vec<&'a Unit> {
        let (charts, mut units) = (&self.pipeline.charts, Vec::new());
        for chart in charts.all().filter(|it| Arc::ptr_eq(it, charts.outermost(it))) {
            let folder: Arc<Path> = folder_of(chart).into();
            let has_values_elsewhere = !chart.settings.charts.is_empty() || chart.settings.release.has_values();
            let is_given_policies = || plans_for(self, chart).iter().any(|it| self.may_make_policies(release_of(it)));
            if self.chart_spells_policy(&folder) || (has_values_elsewhere && is_given_policies()) {
                units.extend(self.deployed_units(chart));
            }
        }
        units
    }

    /// Whether a unit has a chart with values that are there to test it, or that others are meant to replace.
    pub fn is_only_tried_out(self, unit: &UnitId) -> bool {
        let Some(plan) = plan_by_id(self, unit) else { return false };
        let is_for_ci = unit.variant.as_deref().is_some_and(|it| it.starts_with("ci/"));
        plan.environment.is_none()
            && !release_of(plan).is_whole
            && (is_for_ci || self.is_dependency(unit) || self.is_stand_in_for_environments(unit))
    }
}
