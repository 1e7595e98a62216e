//! The sets of values that a chart is rendered with when no deployer gives it any, and which of them a file is part of.

use std::path::Path;
use std::sync::Arc;

use super::chart::first_tree;
use super::registry::{configured, folder_of};
use super::release::{Crds, Release, Values};
use super::set::Typing;
use super::{CHART_FILE, ChartValues, DEFAULTS_FILE, may_hold_values, metadata, misspelt, package};
use crate::model::{File, Problem, ReleaseSettings, Remote, Unit, UnitId};
use crate::phrase;
use crate::render::environments::{declared, of_values_file};
use crate::render::helm::rules;
use crate::render::{Output, Plan, Reader, Source, build, kustomize, lifecycle};
use crate::yaml::{Draft, Place};

fn release(reader: Reader, chart: &File, given: &ReleaseSettings) -> Release {
    let flags = &chart.settings.release;
    let mut release = Release::new(folder_of(chart).into(), &chart.settings);
    release.name = flags.release_name.clone().or(given.release_name.clone()).unwrap_or(release.name);
    release.namespace = flags.namespace.clone().or(given.namespace.clone()).unwrap_or(release.namespace);
    release.values = given.values.iter().filter_map(|path| reader.file(path).cloned()).map(Values::File).collect();
    release.is_whole = release.values.len() == given.values.len();
    release.values.extend(given.set.iter().map(|it| Values::Set(it.clone(), Typing::Guessed, None)));
    release.crds = Crds::NotLoaded;
    release
}

pub(super) fn plan(chart: &File, name: Option<String>, release: Release) -> Plan {
    let id = UnitId { file: chart.path().clone(), variant: name.map(Arc::from) };
    let values_name = id.variant.clone().unwrap_or_else(|| DEFAULTS_FILE.into());
    let mut plan = Plan::new(id, chart.settings.clone(), vec![Source::Chart(Box::new(release))]);
    plan.values_name = Some(values_name);
    plan.lifecycle = Some(lifecycle::helm_upgrade().into());
    plan
}

/// A plan of this module has one source, which is a release.
pub(super) fn release_of(plan: &Plan) -> &Release {
    plan.releases().next().expect("a chart's plan has a release")
}

/// One plan for each set of values. The first is the one that the chart is shown with.
pub(super) fn plans_for<'a>(reader: Reader<'a>, chart: &File) -> &'a [Plan] {
    let known = &reader.pipeline.charts.plans;
    known.get(chart.path()).unwrap_or_else(|| known.insert(chart.path().clone(), find_plans(reader, chart)))
}

fn find_plans(reader: Reader, chart: &File) -> Vec<Plan> {
    let flags = &chart.settings.release;
    if flags.has_values() {
        return vec![plan(chart, None, release(reader, chart, flags))];
    }
    let (folder, configured) = (folder_of(chart), configured(chart));
    let defaults = Release { is_whole: false, ..release(reader, chart, &ReleaseSettings::default()) };
    let mut all = vec![plan(chart, None, defaults.clone())];
    for given in &configured {
        let last_file = given.values.last().map(|it| name_of(folder, it));
        let environment = given.environment.clone().or_else(|| of_values_file(Path::new(last_file.as_ref()?)));
        // Environments mostly share a release's name, and then their values tell them apart.
        let is_shared = configured.iter().filter(|it| it.release_name == given.release_name).count() > 1;
        let own_name = if is_shared { None } else { given.release_name.clone() };
        let mut names =
            [given.environment.clone(), own_name, last_file, given.release_name.clone()].into_iter().flatten();
        let is_free = |name: &String| all.iter().all(|it| it.id.variant.as_deref() != Some(name));
        let name = names.find(is_free).unwrap_or_else(|| format!("podsight.toml, entry {}", all.len()));
        all.push_mut(plan(chart, Some(name), release(reader, chart, given))).environment = environment;
    }
    let inside = reader.pipeline.charts.known_in(folder).filter_map(|it| reader.file(it));
    let inside = inside.filter(|it| is_override(reader, folder, it) && !is_for_other_chart(reader, chart, it));
    for file in inside.chain(values_beside(reader, folder)) {
        let name = name_of(folder, file.path());
        let is_configured = configured.iter().flat_map(|it| &it.values).any(|it| **it == **file.path());
        if !is_configured && all.iter().all(|it| it.id.variant.as_deref() != Some(&name)) {
            let environment = declared(&chart.settings, file.path()).or_else(|| of_values_file(Path::new(&name)));
            let values = vec![Values::File(file.clone())];
            all.push_mut(plan(chart, Some(name), Release { values, ..defaults.clone() })).environment = environment;
        }
    }
    all
}

/// The values files that lie beside the chart in `folder`, if it is the only one there, and that are about it.
fn values_beside<'a>(reader: Reader<'a>, folder: &Path) -> Vec<&'a Arc<File>> {
    let Some(parent) = folder.parent().filter(|it| reader.pipeline.charts.only_one_in(it).is_some()) else {
        return Vec::new();
    };
    let own = [DEFAULTS_FILE, CHART_FILE].map(|name| reader.file(&folder.join(name)));
    let is_known = |key: &str| {
        own[0].is_some_and(|it| first_tree(it).root().get(key).is_written())
            || own[1].is_some_and(|it| {
                metadata::dependencies(it).any(|it| it.name() == key || it.node.get("alias").text() == key)
            })
    };
    let is_about_chart =
        |file: &&Arc<File>| !file.is_manifest() && first_tree(file).root().entries().any(|(key, _)| is_known(key));
    let paths = reader.files_under(parent).iter().filter(|it| it.parent() == Some(parent) && may_hold_values(it));
    paths.filter_map(|it| reader.file(it)).filter(is_about_chart).collect()
}

/// One of a chart's own plans.
pub fn plan_by_id<'a>(reader: Reader<'a>, unit: &UnitId) -> Option<&'a Plan> {
    if !unit.file.ends_with(CHART_FILE) {
        return None;
    }
    let chart = reader.pipeline.charts.in_folder(unit.file.parent()?)?;
    plans_for(reader, chart).iter().chain(trial_plan(reader, &unit.file)).find(|it| it.id == *unit)
}

/// Takes a `Chart.yaml`. The plan for a branch that the user has asked to see. It is only shown, and never judged.
pub fn trial_plan<'a>(reader: Reader<'a>, chart: &Path) -> Option<&'a Plan> {
    let (folder, known) = (chart.parent()?, &reader.pipeline.charts.plans);
    let (trial, chart) = (reader.pipeline.chosen.trials.get(folder)?, reader.pipeline.charts.in_folder(folder)?);
    if let Some(plans) = known.get(folder) {
        return plans.first();
    }
    let start = plans_for(reader, chart).get(trial.plan)?;
    let name = start.id.variant.as_deref().map_or_else(|| trial.flags(), |own| format!("{own} {}", trial.flags()));
    known.insert(folder.into(), vec![plan(chart, Some(name), trial.applied_to(release_of(start)))]).first()
}

fn name_of(chart: &Path, values: &Path) -> String {
    let base = chart.ancestors().find(|it| values.starts_with(it)).unwrap_or(chart);
    package::relative(base, values)
}

/// Whether a file holds values to lay over the defaults of the chart in `folder`.
fn is_override(reader: Reader, folder: &Path, file: &File) -> bool {
    let inside = file.path().strip_prefix(folder).unwrap_or(file.path());
    may_hold_values(inside)
        && inside != Path::new(DEFAULTS_FILE)
        && !["templates", "charts", "crds", "files"].iter().any(|it| inside.starts_with(it))
        && reader.pipeline.charts.nearest(file.path()).is_some_and(|it| folder_of(it) == folder)
        && !file.is_manifest()
}

/// Whether a file has several keys, and the chart knows none of them, nor any like them.
fn is_for_other_chart(reader: Reader, chart: &File, file: &File) -> bool {
    const FEWEST_KEYS: usize = 3;
    let folder = folder_of(chart);
    let Some(defaults) = reader.file(&folder.join(DEFAULTS_FILE)) else { return false };
    let known: Vec<&str> = first_tree(defaults).root().entries().map(|(key, _)| key).collect();
    let keys: Vec<&str> = first_tree(file).root().entries().map(|(key, _)| key).filter(|it| *it != "global").collect();
    // A dependency may read any key.
    if keys.len() < FEWEST_KEYS || known.is_empty() || metadata::dependencies(chart).next().is_some() {
        return false;
    }
    if keys.iter().any(|key| known.contains(key) || phrase::nearest(key, known.iter().copied()).is_some()) {
        return false;
    }
    let templates = reader.pipeline.charts.known_in(folder).filter(|it| reader.is_chart_template(it));
    let is_read = |template: &Arc<File>| keys.iter().any(|key| misspelt::spells(template, &format!("Values.{key}")));
    !templates.filter_map(|it| reader.file(it)).any(is_read)
}

/// The ways of rendering a chart that `file` has a part in.
pub fn plans_of<'a>(reader: Reader<'a>, file: &File) -> Vec<&'a Plan> {
    let (charts, path) = (&reader.pipeline.charts, file.path());
    if charts.is_empty() {
        return Vec::new();
    }
    let own = charts.nearest(path);
    if let Some(chart) = own {
        let inside = path.strip_prefix(folder_of(chart)).unwrap_or(path);
        let is_fixed_part = [CHART_FILE, DEFAULTS_FILE, "requirements.yaml"].iter().any(|it| inside == Path::new(it));
        if is_fixed_part || inside.starts_with("templates") {
            return plans_for(reader, charts.outermost(chart)).iter().collect();
        }
    }
    let mut users: Vec<_> =
        charts.readers(path).filter(|it| Arc::ptr_eq(it, charts.outermost(it))).chain(own).collect();
    if own.is_none() && may_hold_values(path) {
        users.extend(path.parent().and_then(|it| charts.only_one_in(it)));
    }
    users.sort_by_key(|it| folder_of(it));
    users.dedup_by_key(|it| it.path());
    let plans = users.into_iter().flat_map(|it| plans_for(reader, it));
    plans.filter(|it| release_of(it).values_files().any(|it| it.path() == path)).collect()
}

/// The chart's own units that `keep` accepts, and those of the kustomizations that render it.
pub fn units_of<'a>(reader: Reader<'a>, file: &File, keep: &dyn Fn(&UnitId) -> bool) -> Vec<&'a Unit> {
    let plans = plans_of(reader, file);
    let mut units: Vec<&Unit> = plans.iter().filter(|it| keep(&it.id)).map(|it| &reader.build(it).unit).collect();
    if let Some(first) = plans.first() {
        let built = kustomize::units_with_chart(reader, &release_of(first).chart);
        units.extend(built.into_iter().filter(|it| it.inputs().contains(file.path())));
    }
    units
}

/// The first of the chart's own plans in which `file` leaves a trace.
pub fn nearest_plan<'a>(reader: Reader<'a>, file: &File) -> Option<&'a Plan> {
    let all = plans_of(reader, file);
    let has_part = |plan: &&&Plan| reader.build(plan).unit.members_from(file.path()).next().is_some();
    all.iter().find(has_part).or(all.first()).copied()
}

/// The first plan of the innermost chart that `file` lies in.
pub fn default_plan<'a>(reader: Reader<'a>, file: &File) -> Option<&'a Plan> {
    plans_for(reader, reader.pipeline.charts.nearest(file.path())?).first()
}

/// What `helm template` would print for a chart, for one of its templates, or with a values file.
pub fn output(reader: Reader, file: &Arc<File>) -> Output {
    let (chart, release) = match (reader.pipeline.charts.nearest(file.path()), plans_of(reader, file).first()) {
        (Some(chart), _) if file.recipe().is_some() => {
            (chart, release(reader, chart, configured(chart).first().unwrap_or(&&ReleaseSettings::default())))
        }
        (_, Some(first)) => (reader.file(&first.id.file).unwrap_or(file), release_of(first).clone()),
        _ => return Output::default(),
    };
    // The command takes the values as complete, and does not fetch what is missing.
    let release = Release { is_whole: true, needs_dependencies: true, ..release };
    let mut output = build::exact(reader, &plan(chart, None, release));
    if let Some(recipe) = file.recipe().filter(|it| !it.stands_alone()) {
        let message = "A library chart has nothing to render by itself.".to_owned();
        output.problems.push(Problem::at(&rules::INVALID_CHART, recipe.object().root().get("type"), message));
    }
    if reader.is_chart_template(file.path()) {
        output.retain(|tree| tree.sources().chain([tree]).any(|it| it.file() == file.path()));
    }
    output
}

/// The dependencies of a `Chart.yaml` that its `charts/` lacks.
pub fn remotes(reader: Reader, file: &File) -> Vec<(Remote, Place)> {
    if !file.path().ends_with(CHART_FILE) {
        return Vec::new();
    }
    let held = package::in_folder(reader, folder_of(file)).unwrap_or_default();
    let lock = metadata::lock_file(&held);
    let requirements = held.get("requirements.yaml").and_then(|it| it.yaml());
    let mut lacking = Vec::new();
    for dependency in metadata::dependencies(requirements.map_or(file, |it| &**it)) {
        if !held.keys().any(|path| is_of_subchart(path, dependency.name())) {
            lacking.extend(dependency.remote(lock.as_deref()).map(|it| (it, dependency.node.get("name").mark())));
        }
    }
    lacking
}

/// `charts/redis/Chart.yaml` and `charts/redis-1.2.3.tgz` belong to `redis`, but `charts/redis-ha-1.2.3.tgz` does not.
fn is_of_subchart(path: &str, name: &str) -> bool {
    let Some(rest) = path.strip_prefix("charts/").and_then(|it| it.strip_prefix(name)) else { return false };
    let version = rest.strip_prefix('-').unwrap_or_default().trim_start_matches('v');
    rest.starts_with(['/', '.']) || version.starts_with(|it: char| it.is_ascii_digit())
}

/// The names in a template that are near misses of keys in its chart's values.
pub fn problems_of(reader: Reader, file: &File) -> Vec<Problem> {
    let Some(defaults) = reader.chart_values(file.path()) else { return Vec::new() };
    // A library reads the values of the charts that use it.
    let recipe = reader.pipeline.charts.nearest(file.path()).and_then(|it| it.recipe());
    if recipe.is_none_or(|it| !it.stands_alone()) {
        return Vec::new();
    }
    let chart = defaults.path().parent().unwrap_or(defaults.path());
    let templates: Vec<_> = reader.pipeline.charts.known_in(chart).filter(|it| reader.is_chart_template(it)).collect();
    let is_read = |path: &str| templates.iter().filter_map(|it| reader.file(it)).any(|it| misspelt::spells(it, path));
    let trees = reader.overrides(file).into_iter().map(|it| first_tree(it));
    let mut given: Vec<Draft> = trees.map(|tree| Draft::of(tree, tree.root())).collect();
    if !reader.is_pending(file.path())
        && let Some(graph) = reader.graph()
    {
        for values in graph.releases_of(chart).flat_map(Plan::releases).flat_map(|it| &it.values) {
            if let Values::Map(map) = values {
                given.push(map.clone());
            }
        }
    }
    misspelt::near_misses(file, defaults, &given, &is_read)
}

/// The documents of a file that is one of a chart's own values files.
pub fn chart_values_in(reader: Reader, file: &File) -> Vec<ChartValues> {
    if file.recipe().is_some() || reader.is_chart_template(file.path()) || file.path().ends_with("requirements.yaml") {
        return Vec::new();
    }
    let Some(first) = plans_of(reader, file).first().copied() else { return Vec::new() };
    let (chart, documents) = (&release_of(first).chart, file.stream.documents().iter());
    documents.map(|it| ChartValues { document: it.tree.id(), keys: Vec::new(), chart: chart.clone() }).collect()
}

/// What the editor asks about a file of a chart.
impl<'a> Reader<'a> {
    /// The values files that the chart of `file` is rendered with.
    pub fn overrides(self, file: &File) -> Vec<&'a Arc<File>> {
        let first = plans_of(self, file).first().copied();
        let chart = first.and_then(|it| self.pipeline.charts.in_folder(&release_of(it).chart));
        chart.into_iter().flat_map(|it| plans_for(self, it)).flat_map(|it| release_of(it).values_files()).collect()
    }
}
