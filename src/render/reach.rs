//! Which units a change can reach. No chart is rendered to tell.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::build::Build;
use super::helm::Surveys;
use super::reads::Affected;
use super::{Change, Plan, Reader, Source, Step, kustomize};
use crate::model::{ClusterId, File, Unit, UnitId, hash};
use crate::yaml::Extent;

/// The only units that are judged in a snapshot.
#[derive(Default)]
pub struct Focus {
    units: FxHashSet<UnitId>,
    /// Whether no other unit is built even to find secrets, because the caller knows theirs from elsewhere.
    is_strict: bool,
    surveys: Surveys,
    /// For the other units that have been asked about, whether they can make a Secret or a deployer.
    may_hold_secret: DashMap<UnitId, bool>,
}

impl Focus {
    pub fn on(units: FxHashSet<UnitId>) -> Self {
        Self { units, ..Self::default() }
    }

    /// No other unit is built, not even for its secrets.
    pub fn only(unit: UnitId) -> Self {
        Self { is_strict: true, ..Self::on(FxHashSet::from_iter([unit])) }
    }
}

/// A path at which something has changed.
pub struct ChangedPath {
    path: Arc<Path>,
    affected: Affected,
}

impl ChangedPath {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), affected: Affected::by(path, Change::Edited) }
    }
}

/// One snapshot, with what has been learnt of its charts.
pub struct Reach<'a> {
    reader: Reader<'a>,
    surveys: Surveys,
}

impl<'a> Reach<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        Self { reader, surveys: Surveys::default() }
    }

    /// The plan of a unit, if all of its objects come from charts.
    fn chart_plan(&self, unit: &UnitId) -> Option<&'a Plan> {
        let only_charts =
            |plan: &&Plan| plan.has_chart() && plan.sources.iter().all(|it| matches!(it, Source::Chart(_)));
        self.reader.plan_by_id(unit).filter(only_charts)
    }

    fn build(&self, unit: &UnitId) -> Option<&'a Build> {
        match self.reader.plan_by_id(unit) {
            Some(plan) => Some(self.reader.build(plan)),
            None => kustomize::build_of(self.reader, self.reader.file(&unit.file)?),
        }
    }

    /// Builds a unit, if that takes anything.
    pub fn unit(&self, id: &UnitId) -> Option<&'a Unit> {
        if let Some(build) = self.build(id) {
            return Some(&build.unit);
        }
        let file = self.reader.file(&id.file)?;
        Some(if id.variant.is_some() { self.reader.as_written(file) } else { file.own_unit() })
    }

    /// Whether the build of a unit reads a file. The files that only its plan is made from do not count.
    pub fn builds_from(&self, unit: &UnitId, ChangedPath { path, affected }: &ChangedPath) -> bool {
        if let Some(plan) = self.chart_plan(unit) {
            return plan.releases().any(|it| self.surveys.reads(self.reader, it, path, affected));
        }
        let Some(build) = self.build(unit) else { return unit.file == *path };
        build.reads.has_any(affected) || build.files.contains(path)
    }

    /// Whether a file has a part in what a unit asks for, as its deployer's own file or a values file does.
    pub fn is_planned_from(&self, unit: &UnitId, ChangedPath { path, .. }: &ChangedPath) -> bool {
        let Some(plan) = self.reader.plan_by_id(unit) else { return false };
        let values = plan.releases().flat_map(|it| it.files.iter().chain(it.values_files()));
        let mut sources = plan.deployer.iter().flat_map(|it| it.tree().sources());
        values.chain(&plan.files).any(|it| it.path() == path) || sources.any(|it| it.file() == path)
    }

    /// Whether a unit comes out here as it does in `other`, which differs at the `changed` paths.
    pub fn is_untouched(&self, other: &Self, unit: &UnitId, changed: &[ChangedPath]) -> bool {
        if changed.iter().any(|path| self.builds_from(unit, path) || other.builds_from(unit, path)) {
            return false;
        }
        if let (Some(own), Some(theirs)) = (self.chart_plan(unit), other.chart_plan(unit)) {
            return own.fingerprint() == theirs.fingerprint() || ask_the_same(own, theirs);
        }
        let (Some(own), Some(theirs)) = (self.unit(unit), other.unit(unit)) else { return false };
        let mut folders = own.gaps.iter().flat_map(|gap| &gap.folder);
        std::ptr::eq(own, theirs) && !folders.any(|folder| changed.iter().any(|it| it.path.starts_with(folder)))
    }

    pub fn cluster(&self, unit: &UnitId) -> Option<&'a ClusterId> {
        self.reader.plan_by_id(unit)?.cluster.as_deref()
    }

    /// Whether a unit's chart or its values spell `name`. What is no chart is quick to build, and so always may.
    pub fn may_name(&self, unit: &UnitId, name: &str) -> bool {
        let Some(plan) = self.chart_plan(unit) else { return true };
        has_patches(plan) || plan.releases().any(|it| self.surveys.spells(self.reader, it, |text| text.contains(name)))
    }

    pub fn is_released_in(&self, unit: &UnitId, namespace: &str) -> bool {
        self.reader.releases_in(unit).any(|it| it.namespace == namespace)
    }
}

fn has_patches(plan: &Plan) -> bool {
    plan.steps.iter().any(|it| matches!(it, Step::Kustomize { .. } | Step::Substitute(_)))
}

/// Whether two plans of charts differ at most in where their parts are written.
fn ask_the_same(own: &Plan, theirs: &Plan) -> bool {
    let step = |step: &Step| {
        let argument = match step {
            Step::AddMetadata(draft) | Step::DefaultNamespace(draft) | Step::MarkOwner(draft) => {
                draft.freeze(Extent::Whole).root().to_json().to_string()
            }
            Step::Kustomize { .. } | Step::Substitute(_) | Step::KeepLast | Step::RequireNamespace => String::new(),
        };
        (std::mem::discriminant(step), argument)
    };
    let content = |plan: &Plan| {
        let releases = Vec::from_iter(plan.releases().map(|it| it.content()));
        let steps = Vec::from_iter(plan.steps.iter().map(step));
        hash((releases, steps, &plan.lifecycle, &plan.cluster, plan.problems.len(), plan.gaps.len()))
    };
    let is_same_deployer = match (&own.deployer, &theirs.deployer) {
        (Some(own), Some(theirs)) => own.root().same_value(theirs.root()),
        (own, theirs) => own.is_none() && theirs.is_none(),
    };
    is_same_deployer
        && !has_patches(own)
        && (Arc::ptr_eq(&own.settings, &theirs.settings) || own.settings == theirs.settings)
        && content(own) == content(theirs)
}

impl<'a> Reader<'a> {
    pub(super) fn is_in_focus(self, unit: &UnitId) -> bool {
        self.pipeline.focus.as_ref().is_none_or(|focus| focus.units.contains(unit))
    }

    /// [`Self::units_of`]. Under a focus, that is without the other charts which cannot make a Secret or a deployer.
    pub fn units_for_secrets(self, file: &'a File) -> Vec<&'a Unit> {
        static KIND: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u:\bSecret\b)").expect("the pattern is valid"));
        let Some(focus) = &self.pipeline.focus else { return self.units_of(file) };
        let may_hold_secret = |plan: &Plan| {
            !plan.has_chart()
                || has_patches(plan)
                || plan.releases().any(|it| {
                    self.has_deployers_below(&it.chart) || focus.surveys.spells(self, it, |text| KIND.is_match(text))
                })
        };
        let is_needed = |unit: &UnitId| {
            if let Some(known) = focus.may_hold_secret.get(unit) {
                return *known;
            }
            let may_hold = self.plan_by_id(unit).is_none_or(may_hold_secret);
            focus.may_hold_secret.insert(unit.clone(), may_hold);
            may_hold
        };
        self.units_where(file, &|unit| focus.units.contains(unit) || (!focus.is_strict && is_needed(unit)))
    }

    /// Whether a deployer reads `path`, is written in it, or installs the chart that it lies in.
    pub fn is_known_to_deployer(self, path: &Path) -> bool {
        self.graph().is_some_and(|graph| !graph.written_in(path).is_empty() || !graph.readers(path).is_empty())
    }

    /// Whether a unit's deployer comes from a chart with values missing, so that it stands for deployers that are not known.
    pub fn awaits_values(self, unit: &UnitId) -> bool {
        self.graph().and_then(|graph| graph.deployer(unit)).is_some_and(|(deployer, _)| deployer.awaits_values)
    }

    /// Whether something is wrong in a file that only all deployers together can show.
    pub fn has_deployer_problems(self, path: &Path) -> bool {
        self.graph().is_some_and(|graph| !graph.problems_in(path).is_empty())
    }
}
