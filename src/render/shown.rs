//! Which unit the editor shows a file with: that of the chosen environment, and for a chart, the chosen release.
//!
//! Findings never depend on these choices.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::helm::explore::Trial;
use super::helm::{self, Release};
use super::{NotDeployed, Plan, Reader};
use crate::model::cache::Cache;
use crate::model::{File, SharedMap, Unit, UnitId};

/// So many of a chart's releases are rendered at most, to find one in which a template makes something.
const MOST_TRIED: usize = 8;

#[derive(Clone, Default)]
pub struct Chosen {
    pub environment: Option<String>,
    /// For a chart's folder, the unit to show and the environment that was chosen along with it.
    pub releases: SharedMap<Arc<Path>, (UnitId, Option<String>)>,
    /// For a chart's folder, the values that were found for a branch that the user has asked to see.
    pub trials: SharedMap<Arc<Path>, Trial>,
    /// Whether templates are shown with what their tests run.
    pub shows_coverage: bool,
}

fn deployer_name(plan: &Plan) -> Option<&str> {
    plan.deployer.as_ref().map(|it| it.name())
}

/// The release of `plan` that `file` has a part in.
fn release_with<'a>(plan: &'a Plan, file: &File) -> Option<&'a Release> {
    plan.releases().find(|release| {
        let mut given = release.files.iter().chain(release.values_files());
        file.path().starts_with(&release.chart) || given.any(|it| it.path() == file.path())
    })
}

impl<'a> Reader<'a> {
    pub fn chosen_environment(self) -> Option<&'a str> {
        self.pipeline.chosen.environment.as_deref()
    }

    pub fn shows_coverage(self) -> bool {
        self.pipeline.chosen.shows_coverage
    }

    fn is_in_chosen_environment(self, unit: &UnitId) -> bool {
        self.chosen_environment().is_some_and(|name| self.environment_of(unit).as_deref() == Some(name))
    }

    /// The environments that something among `files` is deployed to. No chart is rendered for them.
    pub fn environments_among(self, files: impl Iterator<Item = &'a Arc<File>>) -> BTreeSet<String> {
        let mut units = BTreeSet::new();
        for file in files {
            if (file.is_manifest() || file.recipe().is_some()) && Cache::around(file.path()).is_none() {
                units.extend(self.unit_ids_of(file));
            }
        }
        units.iter().filter(|it| self.standing_of(it).is_none()).filter_map(|it| self.environment_of(it)).collect()
    }

    /// Whether an environment is chosen, and `file` is deployed to it.
    pub fn is_deployed_in_chosen_environment(self, file: &'a File) -> bool {
        self.chosen_environment().is_some()
            && self.unit_ids_of(file).iter().any(|it| self.is_in_chosen_environment(it) && self.deploys(it, file))
    }

    /// The judged units of `file`: only those of the chosen environment, if it has any there.
    pub fn offered_units(self, file: &'a File) -> Vec<&'a Unit> {
        if !self.is_deployed_in_chosen_environment(file) {
            return self.judged_units(file);
        }
        self.units_where(file, &|unit| self.is_in_chosen_environment(unit) && self.deploys(unit, file))
    }

    /// The unit that hints, hovers and faded branches are about.
    pub fn shown_unit(self, file: &'a File) -> &'a Unit {
        if let Some(plan) = self.shown_plan(file) {
            return &self.build(plan).unit;
        }
        let nearest = self.nearest_unit(file);
        if self.chosen_environment().is_none() {
            return nearest;
        }
        let units = self.overlays_where(file, &|unit| self.is_in_chosen_environment(unit));
        if units.iter().any(|it| it.id == nearest.id) {
            return nearest;
        }
        let has_part = |unit: &&&Unit| unit.members_from(file.path()).next().is_some();
        units.iter().find(has_part).or(units.first()).copied().unwrap_or(nearest)
    }

    /// The deployed units that `keep` accepts and that have the objects of `file` among their own.
    /// What those objects go on to deploy is left out, and so are charts.
    pub fn overlays_where(self, file: &'a File, keep: &dyn Fn(&UnitId) -> bool) -> Vec<&'a Unit> {
        let is_overlay = |unit: &UnitId| {
            let Some(plan) = self.plan_by_id(unit) else { return true };
            let readers = self.graph().map(|graph| graph.readers(file.path())).unwrap_or_default();
            !plan.has_chart() && readers.iter().any(|it| it.id == *unit)
        };
        self.units_where(file, &|unit| keep(unit) && is_overlay(unit) && self.deploys(unit, file))
    }
}

/// The same for the files of a chart, which may have hundreds of releases. Telling those apart takes no rendering.
impl<'a> Reader<'a> {
    /// The folder of the chart that `file` is a part of, or holds values for by itself.
    pub fn chart_with(self, file: &File) -> Option<&'a Arc<Path>> {
        Some(&helm::plans_of(self, file).first()?.releases().next()?.chart)
    }

    /// Every way to show a chart's file: its deployers' releases, and then the chart's own sets of values.
    fn chart_plans(self, file: &File) -> Vec<&'a Plan> {
        let mut own = helm::plans_of(self, file);
        if own.is_empty() || self.is_pending(file.path()) {
            return own;
        }
        let mut all = self.graph().map(|graph| graph.readers(file.path())).unwrap_or_default();
        all.retain(|plan| release_with(plan, file).is_some() && self.deploys(&plan.id, file));
        own.sort_by_cached_key(|plan| self.standing_of(&plan.id) == Some(NotDeployed::ChartAlone));
        let trial = own.first().and_then(|it| helm::trial_plan(self, &it.id.file));
        all.extend(own.into_iter().chain(trial));
        all
    }

    /// Those of `plans` that are deployed to the chosen environment, or else all of them.
    fn narrowed(self, plans: &[&'a Plan]) -> Vec<&'a Plan> {
        let mut kept = plans.to_vec();
        kept.retain(|plan| self.is_in_chosen_environment(&plan.id) && self.standing_of(&plan.id).is_none());
        if kept.is_empty() { plans.to_vec() } else { kept }
    }

    /// The releases and the sets of values that a chart's file can be shown with.
    pub fn choices(self, file: &File) -> Vec<UnitId> {
        self.chart_plans(file).into_iter().map(|it| it.id.clone()).collect()
    }

    /// Those of them that are in the chosen environment, if any are.
    pub fn offered_choices(self, file: &File) -> Vec<UnitId> {
        self.narrowed(&self.chart_plans(file)).into_iter().map(|it| it.id.clone()).collect()
    }

    pub(super) fn shown_plan(self, file: &File) -> Option<&'a Plan> {
        let chart = self.chart_with(file)?;
        let all = self.chart_plans(file);
        let mut offered = self.narrowed(&all);
        if let Some((unit, environment)) = self.pipeline.chosen.releases.get(chart)
            && let Some(chosen) = all.iter().find(|it| it.id == *unit)
        {
            if environment.as_deref() == self.chosen_environment() || offered.iter().any(|it| it.id == *unit) {
                return Some(chosen);
            }
            // The choice of a release follows the user into another environment.
            if let Some(counterpart) = offered.iter().find(|it| deployer_name(it) == deployer_name(chosen)) {
                return Some(counterpart);
            }
        }
        let is_alone = |plan: &Plan| self.standing_of(&plan.id) == Some(NotDeployed::ChartAlone);
        if !is_alone(offered.first()?) {
            offered.retain(|plan| !is_alone(plan));
        }
        let has_part = |plan: &&&Plan| self.build(plan).unit.members_from(file.path()).next().is_some();
        offered.iter().take(MOST_TRIED).find(has_part).or(offered.first()).copied()
    }

    /// The release that the editor shows `file` with.
    pub fn shown_release(self, file: &File) -> Option<&'a Release> {
        release_with(self.shown_plan(file)?, file)
    }

    /// In each environment, the release that stands for the shown one. Only a deployer of the same name does.
    pub fn counterparts(self, file: &File) -> Vec<(String, &'a Release)> {
        let Some(shown) = self.shown_plan(file) else { return Vec::new() };
        let mut found: Vec<(String, &Release)> = Vec::new();
        for plan in [shown].into_iter().chain(self.chart_plans(file)) {
            if deployer_name(plan) == deployer_name(shown)
                && self.standing_of(&plan.id).is_none()
                && let Some(environment) = self.environment_of(&plan.id)
                && found.iter().all(|it| it.0 != environment)
            {
                found.extend(release_with(plan, file).map(|release| (environment, release)));
            }
        }
        found
    }

    /// The deployed releases of `chart`, each with its unit. If `file` holds the values of certain deployers, only the
    /// releases of deployers with those names are taken.
    pub fn deployed_releases(self, chart: &Path, file: Option<&File>) -> Vec<(&'a UnitId, &'a Release)> {
        let mut plans: Vec<&Plan> = self.graph().into_iter().flat_map(|graph| graph.releases_of(chart)).collect();
        if let (Some(graph), Some(file)) = (self.graph(), file) {
            let written = graph.written_in(file.path());
            let is_given_by_file = |plan: &&&Plan| {
                let mut files = plan.releases().flat_map(|it| it.files.iter().chain(it.values_files()));
                files.any(|it| it.path() == file.path()) || written.iter().any(|it| it.id == plan.id)
            };
            let names: BTreeSet<_> = plans.iter().filter(is_given_by_file).map(|it| deployer_name(it)).collect();
            if !names.is_empty() && *file.path().as_ref() != chart.join(helm::DEFAULTS_FILE) {
                plans.retain(|it| names.contains(&deployer_name(it)));
            }
        }
        if let Some(recipe) = self.file(&chart.join(helm::CHART_FILE)) {
            plans.extend(helm::plans_of(self, recipe));
        }
        let mut found = Vec::new();
        for plan in plans.into_iter().filter(|it| self.standing_of(&it.id).is_none()) {
            found.extend(plan.releases().filter(|it| *it.chart == *chart).map(|release| (&plan.id, release)));
        }
        found
    }
}
