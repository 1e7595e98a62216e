//! Which units a file is judged by, and what else the pipeline knows of a file.
//!
//! A file has one renderer of its own: its chart, the kustomizations that name it, or none. Deployers build on that.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::deploy::{self, Graph};
use super::kustomize::KustomizeFile;
use super::{Output, Plan, Reader, Source, build, helm, kustomize};
use crate::kube::Object;
use crate::model::{ClusterId, File, Problem, Remote, Unit, UnitId};
use crate::render::helm::ChartValues;
use crate::yaml::{Node, Place};

#[derive(Clone, Copy, PartialEq)]
enum Renderer {
    Helm,
    Kustomize,
    /// The file is applied as it is written.
    None,
}

/// What a file is printed as, though it has other environments too.
pub struct Choice {
    /// `None` for a chart with its defaults.
    pub shown: Option<String>,
    pub others: BTreeSet<String>,
}

impl<'a> Reader<'a> {
    fn renderer_of(self, file: &File) -> Renderer {
        if !helm::plans_of(self, file).is_empty() {
            Renderer::Helm
        } else if kustomize::claims(self, file) {
            Renderer::Kustomize
        } else {
            Renderer::None
        }
    }

    /// The graph of deployers, if one of them builds `file` or is written in it.
    fn graph_with(self, file: &File) -> Option<&'a Graph> {
        if self.is_pending(file.path()) {
            return None;
        }
        self.graph().filter(|graph| !graph.written_in(file.path()).is_empty() || !graph.readers(file.path()).is_empty())
    }

    /// The plans of the deployers that are written in `file`, in whole or in part.
    fn plans_written_in(self, file: &File) -> Vec<&'a Plan> {
        self.graph().map(|graph| graph.written_in(file.path())).unwrap_or_default()
    }

    /// The units that `file` has a part in and that are part of no other, whether or not they are deployed.
    pub fn units_of(self, file: &'a File) -> Vec<&'a Unit> {
        self.units_where(file, &|_| true)
    }

    /// Those of them that `keep` accepts. A chart is not rendered for the others.
    pub(super) fn units_where(self, file: &'a File, keep: &dyn Fn(&UnitId) -> bool) -> Vec<&'a Unit> {
        let mut all = match self.renderer_of(file) {
            Renderer::Helm => helm::units_of(self, file, keep),
            Renderer::Kustomize | Renderer::None => self.own_units_of(file),
        };
        let graph = self.graph_with(file);
        all.retain(|unit| !graph.is_some_and(|it| it.supersedes(unit)) && keep(&unit.id));
        let Some(graph) = graph else { return all };
        for plan in graph.readers(file.path()).into_iter().chain(graph.written_in(file.path())) {
            if keep(&plan.id) {
                all.push(&self.build(plan).unit);
            }
        }
        all.sort_by_key(|unit| &unit.id);
        all.dedup_by_key(|unit| &unit.id);
        all
    }

    /// The ids of [`Self::units_of`]. No chart is rendered for them.
    pub(super) fn unit_ids_of(self, file: &'a File) -> Vec<UnitId> {
        let ids = RefCell::new(Vec::new());
        self.units_where(file, &|unit| {
            ids.borrow_mut().push(unit.clone());
            false
        });
        ids.into_inner()
    }

    /// The units that `file` would be judged by if there were no deployers.
    pub(super) fn own_units_of(self, file: &'a File) -> Vec<&'a Unit> {
        match self.renderer_of(file) {
            Renderer::Helm => helm::units_of(self, file, &|_| true),
            Renderer::Kustomize => kustomize::units_of(self, file),
            Renderer::None => vec![file.own_unit()],
        }
    }

    /// The units that are deployed to a cluster.
    pub fn units_in(self, cluster: &ClusterId) -> Vec<&'a Unit> {
        let plans = self.graph().into_iter().flat_map(Graph::plans);
        plans.filter(|it| it.cluster.as_deref() == Some(cluster)).map(|it| &self.build(it).unit).collect()
    }

    /// The units that deploy `file`, whichever environments are selected.
    pub fn deployed_units(self, file: &'a File) -> Vec<&'a Unit> {
        self.units_where(file, &|unit| self.deploys(unit, file))
    }

    /// The units that deployers deploy. Of those with a chart, only the ones that `is_wanted` accepts are built.
    pub fn units_with_few_charts(self, is_wanted: impl Fn(&helm::Release) -> bool) -> Vec<&'a Unit> {
        let plans = self.graph().into_iter().flat_map(Graph::plans);
        let wanted = plans.filter(|it| !it.has_chart() || it.releases().any(&is_wanted));
        wanted.filter(|it| self.standing_of(&it.id).is_none()).map(|it| &self.build(it).unit).collect()
    }

    /// The unit of each deployer. None is built for this.
    pub fn units_of_deployers(self) -> impl Iterator<Item = &'a UnitId> {
        self.graph().into_iter().flat_map(Graph::plans).map(|it| &it.id)
    }

    /// The deployers that lead to a unit, outermost first.
    pub fn deployers_of(self, unit: &UnitId) -> Vec<&'a Arc<Object>> {
        let plans = self.graph().into_iter().flat_map(|graph| graph.chain(unit));
        let mut all: Vec<_> = plans.filter_map(|it| it.deployer.as_ref()).collect();
        all.reverse();
        all
    }

    /// The plan of a deployer, or of a chart with one set of values.
    pub(super) fn plan_by_id(self, unit: &UnitId) -> Option<&'a Plan> {
        let deployed = self.graph().and_then(|graph| graph.deployer(unit)).map(|(_, plan)| plan);
        deployed.or_else(|| helm::plan_by_id(self, unit))
    }

    /// The charts that a unit renders, each with its values.
    pub fn releases_in(self, unit: &UnitId) -> impl Iterator<Item = &'a helm::Release> + use<'a> {
        self.plan_by_id(unit).into_iter().flat_map(Plan::releases)
    }

    /// The kustomizations that a unit is built from directly, and not as bases.
    pub fn top_kustomizations(self, unit: &UnitId) -> Vec<&'a Object> {
        let mut files = Vec::from_iter(self.file(&unit.file));
        for source in self.plan_by_id(unit).into_iter().flat_map(|it| &it.sources) {
            if let Source::Kustomize { folder, .. } = source {
                files.extend(self.recipe_in(folder));
            }
        }
        files.dedup_by_key(|it| it.path());
        files.into_iter().filter_map(|it| Some(&it.kustomization()?.object)).collect()
    }

    /// What the tool of a unit would print for it.
    pub fn output_of_unit(self, unit: &UnitId) -> Output {
        match (self.plan_by_id(unit), self.file(&unit.file)) {
            (Some(plan), _) => build::exact(self, plan),
            (None, Some(file)) => kustomize::output(self, file),
            (None, None) => Output::default(),
        }
    }

    pub fn has_deployers(self) -> bool {
        self.graph().is_some_and(|graph| graph.plans().any(|it| self.standing_of(&it.id).is_none()))
    }

    /// The files with a deployer that has a patch for every object of a kind, whatever its name.
    pub fn files_that_patch_every(self, kind: &'a str) -> impl Iterator<Item = &'a Arc<Path>> {
        let is_for_all = move |target: Node| target.get("kind").text() == kind && target.get("name").is_absent();
        let patches_all =
            move |deployer: &Arc<Object>| deployer.spec().get("patches").items().any(|it| is_for_all(it.get("target")));
        let files = self.pipeline.deployers.files.iter().filter_map(move |it| self.file(it));
        files.filter(move |file| file.objects().any(patches_all)).map(|it| it.path())
    }

    /// The unit that shows `file` with the least laid over it.
    pub fn nearest_unit(self, file: &'a File) -> &'a Unit {
        // A file that several deploy is shown as it is without any of them, and a chart with its own values.
        if let Some(graph) = self.graph_with(file)
            && let [only] = graph.readers(file.path())[..]
            && !file.objects().all(|it| it.is_template() || it.is_values())
        {
            return &self.build(only).unit;
        }
        match self.renderer_of(file) {
            Renderer::Helm => helm::nearest_plan(self, file).map_or(file.own_unit(), |it| &self.build(it).unit),
            Renderer::Kustomize => kustomize::nearest_unit(self, file),
            Renderer::None => file.own_unit(),
        }
    }

    /// What a recipe makes by itself, whatever includes it.
    pub fn unit_of_recipe(self, file: &'a File) -> &'a Unit {
        match self.renderer_of(file) {
            Renderer::Helm => helm::default_plan(self, file).map_or(file.own_unit(), |it| &self.build(it).unit),
            Renderer::Kustomize => kustomize::unit_of_recipe(self, file),
            Renderer::None => file.own_unit(),
        }
    }

    /// The objects of `file` with nothing done to them.
    pub fn as_written(self, file: &'a File) -> &'a Unit {
        match self.renderer_of(file) {
            Renderer::Kustomize => kustomize::as_fragments(file),
            Renderer::Helm | Renderer::None => file.own_unit(),
        }
    }

    /// Whether nothing changes `file` before it is applied.
    pub fn is_plain(self, file: &File) -> bool {
        self.graph_with(file).is_none() && self.renderer_of(file) == Renderer::None
    }

    /// What the file's tool would print. For a file of deployers, that is what they deploy.
    pub fn output(self, file: &Arc<File>) -> Output {
        let mut own = self.plans_written_in(file);
        if deploy::is_tool_file(file) {
            // As the tool does, it prints one environment.
            let (mut output, first) = (Output::default(), own.first().and_then(|it| it.cluster.as_ref()));
            own.iter().filter(|it| it.cluster.as_ref() == first).for_each(|it| output.append(build::exact(self, it)));
            output.files.extend(own.iter().flat_map(|it| &it.files).chain([file]).cloned());
            return output;
        }
        // A deployer that several clusters have is printed as the first has it.
        let mut seen = FxHashSet::default();
        own.retain(|plan| {
            let identity =
                plan.deployer.as_ref().map(|it| (it.label(), it.root().at("metadata.namespace").origin().text()));
            plan.id.file == *file.path() && seen.insert(identity)
        });
        let is_template = file.objects().any(|it| it.is_template());
        let problems = self.graph().map_or(&[][..], |graph| graph.problems_in(file.path()));
        let problems: Vec<Problem> = problems.iter().filter(|it| it.is_fatal).cloned().collect();
        if !(own.is_empty() && problems.is_empty()) && deploy::holds_deployers(file) && !is_template {
            let mut output = Output { files: vec![file.clone()], problems, ..Output::default() };
            own.into_iter().for_each(|plan| output.append(build::exact(self, plan)));
            return output;
        }
        match self.renderer_of(file) {
            Renderer::Helm => helm::output(self, file),
            Renderer::Kustomize => kustomize::output(self, file),
            Renderer::None => Output::of_file(file),
        }
    }

    /// The environment that [`Self::output`] takes for `file`, if that leaves out others.
    pub fn silent_choice(self, file: &'a File) -> Option<Choice> {
        let own = self.plans_written_in(file);
        let mut others = self.environments_of_all_units(file);
        if self.renderer_of(file) == Renderer::Helm {
            let first = helm::plans_of(self, file).into_iter().find(|it| it.releases().any(|it| it.is_whole));
            let is_defaults = file.recipe().is_some() && !file.settings.release.has_values();
            let shown = first.and_then(|it| it.environment.clone());
            others.retain(|it| Some(it) != shown.as_ref());
            return (is_defaults && !others.is_empty()).then_some(Choice { shown, others });
        }
        let shown = self.environment_of(&own.first()?.id)?;
        // Different deployers in one file are all printed. Only one that several clusters have is a choice.
        let repeats = own
            .iter()
            .filter(|it| it.cluster.as_ref().map(|it| &it.folder) != own[0].cluster.as_ref().map(|it| &it.folder));
        others = repeats.filter_map(|it| self.environment_of(&it.id)).filter(|it| *it != shown).collect();
        (!others.is_empty()).then_some(Choice { shown: Some(shown), others })
    }

    /// The maps in a file that are values for a chart, which the editor completes and explains from that chart.
    pub fn chart_values_in(self, file: &File) -> Vec<ChartValues> {
        let mut plans = self.plans_written_in(file);
        plans.extend(self.graph().into_iter().flat_map(|graph| graph.readers(file.path())));
        let given = plans.into_iter().flat_map(|it| &it.chart_values).filter(|it| it.0 == *file.path());
        let mut all: Vec<ChartValues> = given.map(|it| it.1.clone()).collect();
        all.extend(helm::chart_values_in(self, file));
        all.extend(kustomize::chart_values_in(self, file));
        all
    }

    /// What is wrong with a file whatever the unit, such as that no recipe lists it.
    pub fn problems_of(self, file: &File) -> Vec<Problem> {
        let mut all = Vec::new();
        if !self.is_pending(file.path())
            && let Some(graph) = self.graph()
        {
            all.extend_from_slice(graph.problems_in(file.path()));
        }
        all.extend(helm::problems_of(self, file));
        all.extend(kustomize::problems_of(self, file));
        all
    }

    /// The references in a file to objects of other units, each with the name that it leads to.
    pub fn jumps(self, file: &File) -> Vec<(Place, Place)> {
        self.graph().map(|graph| graph.jumps_in(file.path()).to_vec()).unwrap_or_default()
    }

    /// The paths that deployers in a file name, each with the file that it stands for.
    pub fn links(self, file: &File) -> Vec<(Place, Arc<Path>)> {
        self.plans_written_in(file).into_iter().flat_map(|it| it.links.iter().cloned()).collect()
    }

    /// What a file refers to on other machines, whether or not it has been pulled.
    /// An entry has several choices if only the server can say which of them it names.
    pub fn remotes(self, file: &File) -> Vec<(Vec<Remote>, Place)> {
        let (mut plans, selected) = (self.plans_written_in(file), &file.settings.selection.environments);
        if !selected.is_empty() {
            plans.retain(|plan| self.environment_of(&plan.id).is_some_and(|it| selected.contains(&it)));
        }
        let mut all: Vec<_> = plans.into_iter().flat_map(|it| it.remotes.clone()).collect();
        all.extend(helm::remotes(self, file));
        let mut all: Vec<_> = all.into_iter().map(|(remote, place)| (vec![remote], place)).collect();
        all.extend(kustomize::remotes(file));
        all
    }
}
