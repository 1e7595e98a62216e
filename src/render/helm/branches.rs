//! Which branches and definitions of a template are run.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::chart::Chart;
use super::dependencies::Instance;
use super::plans::plans_of;
use super::values::{self, Trees};
use crate::model::File;
use crate::render::{Plan, Reader};
use crate::template::syntax::{Node, each_node};
use crate::text::Span;

/// What one rendering ran of one template.
#[derive(Default)]
pub struct Reached {
    /// The heads of the branches that were taken, and the names of the definitions that were called.
    pub taken: FxHashSet<Span>,
    /// The heads of the branches of which it is not known.
    pub undecided: FxHashSet<Span>,
}

impl<'a> Reader<'a> {
    /// The templates that are written for the chart of this `Chart.yaml`. Those of a library chart count too if it lies
    /// elsewhere in the workspace, since only the charts that use it can run them.
    pub fn own_templates(self, chart: &Path) -> Vec<Arc<File>> {
        let Some(Ok(chart)) = chart.parent().and_then(|folder| Chart::load(self, &folder.into())) else {
            return Vec::new();
        };
        let is_own_library =
            |it: &&Chart| it.is_library() && !it.folder().starts_with(chart.folder()) && self.is_chart(it.folder());
        let charts = std::iter::once(&chart).chain(chart.subcharts.iter().filter(is_own_library));
        charts.flat_map(|it| &it.templates).map(|(_, file)| file.clone()).collect()
    }

    /// Takes the `Chart.yaml` of a subchart, and then those of its parents. Whether their defaults leave it switched on.
    pub fn is_on_by_default(self, charts: &[&Arc<File>]) -> bool {
        let [own, .., outermost] = charts else { return true };
        let Some(Ok(chart)) = outermost.path().parent().and_then(|folder| Chart::load(self, &folder.into())) else {
            return true;
        };
        let instance = Instance::of(&chart, None, &values::empty(), &mut Trees::default());
        instance.all().iter().any(|it| it.chart.file.path() == own.path())
    }

    /// A subchart under several aliases is run several times.
    pub(super) fn runs_of(self, file: &File, plans: impl IntoIterator<Item = &'a Plan>) -> Vec<&'a Reached> {
        let all = plans.into_iter().flat_map(|plan| &self.build(plan).reached);
        all.filter(|it| it.0 == *file.path()).map(|it| &it.1).collect()
    }

    /// The outermost branches of a template that do not run with the values that it is shown with.
    pub fn idle_branches(self, file: &File) -> Vec<Span> {
        let runs = self.runs_of(file, self.shown_plan(file));
        if runs.is_empty() {
            return Vec::new();
        }
        let may_run = |head: Span| runs.iter().any(|it| it.taken.contains(&head) || it.undecided.contains(&head));
        let template = file.template();
        let called = template.definitions.iter().filter(|it| may_run(it.name.span)).map(|it| &it.body[..]);
        let mut pending: Vec<&[Node]> = called.chain([&template.body[..]]).collect();
        let mut idle = Vec::new();
        while let Some(body) = pending.pop() {
            for node in body {
                let Node::Control(control) = node else { continue };
                for branch in &control.branches {
                    if may_run(branch.head.span) { pending.push(&branch.body) } else { idle.push(branch.extent) }
                }
            }
        }
        idle.sort();
        idle
    }

    /// For a template, the stretches that none of its chart's releases runs, or without those, none of its sets of values.
    pub fn unrendered(self, file: &File) -> Option<Vec<Span>> {
        let mut plans = plans_of(self, file);
        if plans.is_empty() || !self.is_chart_template(file.path()) {
            return None;
        }
        if !self.is_pending(file.path()) {
            let is_deployed = |plan: &&Plan| self.standing_of(&plan.id).is_none();
            let readers = self.graph().into_iter().flat_map(|graph| graph.readers(file.path()));
            let releases: Vec<&Plan> = readers.filter(|it| it.has_chart()).filter(is_deployed).collect();
            if !releases.is_empty() {
                plans.retain(is_deployed);
                plans.extend(releases);
            }
        }
        plans.retain(|plan| self.is_in_focus(&plan.id));
        let runs = self.runs_of(file, plans);
        if runs.is_empty() {
            return Some(vec![Span::new(0, file.stream.len())]);
        }
        let (template, is_taken) = (file.template(), |head: Span| runs.iter().any(|it| it.taken.contains(&head)));
        let unused = template.definitions.iter().filter(|it| !is_taken(it.name.span));
        let mut spans: Vec<Span> = unused.map(|it| it.extent).collect();
        for body in template.bodies() {
            each_node(body, &mut |node| {
                if let Node::Control(control) = node {
                    spans.extend(control.branches.iter().filter(|it| !is_taken(it.head.span)).map(|it| it.extent));
                }
            });
        }
        Some(spans)
    }
}
