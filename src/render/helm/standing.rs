//! Whether anybody installs a chart with its bare defaults, or with one of its values files alone.

use std::path::Path;

use super::chart::first_tree;
use super::plans::{plan_by_id, plans_for, plans_of, release_of};
use super::registry::{configured, folder_of};
use crate::model::{File, UnitId};
use crate::render::{NotDeployed, Plan, Reader, kustomize};

/// `plan` is one of the chart's own, which no deployer asks for.
pub fn standing_of(reader: Reader, chart: &File, plan: &Plan) -> Option<NotDeployed> {
    let release = release_of(plan);
    // Only flags and settings give such a plan all of its values.
    if release.is_whole {
        return None;
    }
    let mut files = [chart].into_iter().chain(release.values_files().map(|it| &**it));
    let evidence = files.find_map(|it| reader.evidence_on(it));
    // Settings may name some of a chart's environments, and leave the others to be found.
    let is_replaced = || plan.environment.is_none() && !configured(chart).is_empty();
    evidence.or_else(|| (is_replaced() || has_releases(reader, chart, plan)).then_some(NotDeployed::ChartAlone))
}

/// Whether something installs the chart in the place of `own`, which is one of its own plans.
fn has_releases(reader: Reader, chart: &File, own: &Plan) -> bool {
    let folder = folder_of(chart);
    let is_deployed = |unit: &UnitId| reader.standing_of(unit).is_none();
    // A chart of deployers may deploy itself, and its own plans are then what leads to that release.
    let is_own_offspring = |unit: &UnitId| {
        reader.graph().and_then(|graph| graph.deployer(unit)).is_some_and(|(it, _)| it.root.file == *chart.path())
    };
    let mut releases = reader.graph().into_iter().flat_map(|graph| graph.releases_of(folder));
    // A release that asks for `values-{{ .Values.env }}.yaml`, where `env` is not known, stands for the chart's environments.
    let is_stuck = |plan: &Plan| !plan.gaps.is_empty() || !plan.problems.is_empty();
    let says_less = |plan: &Plan| own.environment.is_some() && is_stuck(plan) && reader.awaits_values(&plan.id);
    releases.any(|it| is_deployed(&it.id) && !is_own_offspring(&it.id) && !says_less(it))
        || kustomize::units_with_chart(reader, folder).iter().any(|it| is_deployed(&it.id))
}

/// Whether a file holds values that are laid over a chart's defaults.
pub fn is_values_layer(reader: Reader, file: &File) -> bool {
    let plans = plans_of(reader, file);
    !plans.is_empty() && plans.iter().all(|it| release_of(it).values_files().any(|layer| layer.path() == file.path()))
}

/// `helm create --starter` puts the new chart's name in the place of `<CHARTNAME>`, and a script in that of `%%NAME%%`.
pub fn is_in_starter(reader: Reader, path: &Path) -> bool {
    if reader.pipeline.charts.is_empty() {
        return false;
    }
    let Some(chart) = reader.pipeline.charts.nearest(path) else { return false };
    // With such a name the file may not be YAML, so its text is searched.
    let name = first_tree(chart).source().lines().find_map(|line| line.strip_prefix("name:"));
    name.is_some_and(|it| it.contains("%%")) || first_tree(chart).root().get("name").text() == "<CHARTNAME>"
}

impl Reader<'_> {
    /// Whether a unit is of a chart that another one depends on, and that gets values from there.
    pub fn is_dependency(self, unit: &UnitId) -> bool {
        unit.file.parent().is_some_and(|folder| self.pipeline.charts.readers(folder).next().is_some())
    }

    /// Whether a unit has the defaults or the `ci/` values of a chart that has values for environments too. No figure
    /// may count it.
    pub fn is_stand_in_for_environments(self, unit: &UnitId) -> bool {
        let Some((chart, plan)) = self.file(&unit.file).zip(plan_by_id(self, unit)) else { return false };
        plan.environment.is_none()
            && !release_of(plan).is_whole
            && plans_for(self, chart).iter().any(|it| it.environment.is_some())
    }
}
