//! `check --explore`: what it finds in each chart, and how far it got.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::load::{Loaded, Target};
use super::names::line_and_column;
use crate::diagnostics::{self, Diagnostic};
use crate::model::{File, guard};
use crate::phrase::count;
use crate::render::helm::CHART_FILE;
use crate::text::{Span, visible};
use crate::vfs::Failure;

#[derive(Default)]
pub struct Explored {
    pub charts: Vec<ExploredChart>,
    pub diagnostics: Vec<Arc<Diagnostic>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExploredChart {
    /// Its `Chart.yaml`.
    file: String,
    branches: usize,
    /// By its releases and its own sets of values.
    already_run: usize,
    /// Of the others.
    reached: usize,
    unreached: Vec<Branch>,
    is_cut_short: bool,
}

#[derive(Serialize)]
struct Branch {
    file: String,
    line: u32,
}

/// Explores the charts that the PATHs have a part of. A subchart in `charts/` is explored only if its parent is not.
pub fn run(loaded: &mut Loaded) -> Explored {
    let mut charts = Vec::new();
    for Target { file, workspace } in &loaded.targets {
        let reader = loaded.workspaces[*workspace].reader();
        if file.path().ends_with(CHART_FILE) || reader.is_chart_template(file.path()) {
            charts.extend(reader.charts_around(file.path()).next().map(|chart| (chart, *workspace)));
        }
    }
    charts.sort_by_key(|(chart, _)| chart.path());
    charts.dedup_by_key(|(chart, _)| chart.path());
    let all = charts.clone();
    charts.retain(|(chart, workspace)| {
        let mut parents = loaded.workspaces[*workspace].reader().charts_around(chart.path()).skip(1);
        let is_vendored = parents.any(|parent| all.iter().any(|(other, _)| other.path() == parent.path()));
        !is_vendored && chart.recipe().is_some_and(|it| it.stands_alone())
    });

    let explore = |(chart, workspace): &(&Arc<File>, usize)| {
        guard::guarded(chart.path(), || diagnostics::explore(&loaded.workspaces[*workspace], chart))
    };
    let (outcomes, mut explored): (Vec<_>, _) = (charts.par_iter().map(explore).collect(), Explored::default());
    for ((chart, _), outcome) in charts.iter().zip(outcomes) {
        let Some(outcome) = outcome else {
            loaded.failures.push(Failure::new(chart.path(), "not explored because of a bug in podsight"));
            continue;
        };
        let Some((exploration, diagnostics)) = outcome else { continue };
        explored.diagnostics.extend(diagnostics);
        let branch = |(file, head): &(Arc<File>, Span)| Branch {
            file: loaded.names.of(file.path()),
            line: line_and_column(&file.stream, head.start).0,
        };
        explored.charts.push(ExploredChart {
            file: loaded.names.of(chart.path()),
            branches: exploration.branches,
            already_run: exploration.already_run,
            reached: exploration.reached,
            unreached: exploration.unreached.iter().map(branch).collect(),
            is_cut_short: exploration.is_cut_short,
        });
    }
    explored
}

impl Explored {
    pub fn text(&self) -> String {
        let sum = |figure: fn(&ExploredChart) -> usize| self.charts.iter().map(figure).sum::<usize>();
        let (branches, already_run, reached) = (sum(|it| it.branches), sum(|it| it.already_run), sum(|it| it.reached));
        let mut text = format!(
            "Explored {}: reached {reached} of the {} that no set of values runs, among {branches} in all.\n",
            count(self.charts.len(), "chart"),
            count(branches - already_run, "branch"),
        );
        if already_run + reached < branches {
            text += "The others were checked only as text; --format json lists them.\n";
        }
        for chart in self.charts.iter().filter(|it| it.is_cut_short) {
            text += &format!("{}: the search ended at its budget, before all was tried.\n", visible(&chart.file));
        }
        text
    }
}
