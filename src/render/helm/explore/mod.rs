//! Finds values under which the branches of a chart run that none of its own sets of values does.
//!
//! A template is run with a recorder, which records the values that each condition read. Where a condition has kept a branch
//! from running, one of those values is changed and the template is run again. What that run reaches opens the way to the
//! branches inside it.
//!
//! | Module | Job |
//! |---|---|
//! | `trial` | Changes of values, and the flags that make them |
//! | `running` | One run of one template, and the values that decided it |
//! | `suggestions`, `examples` | What a value may be changed to |
//! | `search` | Which changes to try, and in what order |

mod examples;
mod running;
mod search;
mod suggestions;
mod trial;

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::search::Search;
use self::suggestions::Suggestions;
pub use self::trial::Trial;
use super::chart::Chart;
use super::plans::{self, plans_for, release_of};
use super::registry::folder_of;
use super::release::Release;
use crate::model::{File, Problem, Unit, UnitId};
use crate::render::build::Build;
use crate::render::{Plan, Reader};
use crate::template::syntax::{Control, Node, each_branch, each_node};
use crate::template::with_deep_stack;
use crate::text::Span;

/// A branch by its head, or an `if`, `with` or `range` by that of its first branch. The number is that of its template.
type Head = (usize, Span);

pub struct Explorer<'a> {
    reader: Reader<'a>,
    chart: &'a Chart,
    /// The chart's own sets of values. The first has its defaults, unless flags give others.
    plans: &'a [Plan],
    templates: &'a [Arc<File>],
    controls: FxHashMap<Head, &'a Control>,
    suggestions: Suggestions,
    /// How often the chart's own values break its schema, as those do that leave something to the user.
    breaches_of_defaults: Cell<usize>,
}

/// What a search has found.
pub struct Exploration {
    /// Each reaches a branch that none before it does.
    pub trials: Vec<Reaching>,
    pub branches: usize,
    /// How many of them the chart's releases and its own sets of values run.
    pub already_run: usize,
    /// How many of the others a trial reaches.
    pub reached: usize,
    /// The rest, each with its template and its head, in order.
    pub unreached: Vec<(Arc<File>, Span)>,
    /// Whether the budget ran out before all was tried.
    pub is_cut_short: bool,
}

pub struct Reaching {
    pub trial: Trial,
    /// The template that was run, such as `web/templates/service.yaml`.
    pub template: Arc<str>,
    pub ending: Ending,
}

#[derive(Clone)]
pub enum Ending {
    Rendered,
    /// The template fails, and no value that was made up is to blame.
    Broken(Box<Problem>),
    /// It calls `fail` or `required`, or cannot take a value that was made up.
    Refused,
}

impl<'a> Reader<'a> {
    /// Takes a `Chart.yaml`. `None` if its chart cannot be read.
    pub fn with_explorer<T: Send>(self, recipe: &File, work: impl FnOnce(&Explorer) -> T + Send) -> Option<T> {
        let chart = Chart::load(self, &folder_of(recipe).into())?.ok()?;
        let (plans, templates) = (plans_for(self, recipe), self.own_templates(recipe.path()));
        Some(with_deep_stack(|| {
            let mut controls = FxHashMap::default();
            for (number, file) in templates.iter().enumerate() {
                for body in file.template().bodies() {
                    each_node(body, &mut |node| {
                        if let Node::Control(control) = node {
                            controls.insert((number, control.branches[0].head.span), control);
                        }
                    });
                }
            }
            let suggestions = Suggestions::new(self, &chart, &templates);
            work(&Explorer {
                reader: self,
                chart: &chart,
                plans,
                templates: &templates,
                controls,
                suggestions,
                breaches_of_defaults: Cell::new(0),
            })
        }))
    }
}

impl Reader<'_> {
    /// The unit that shows a chart with `trial`, once that is set for it.
    pub fn unit_of_trial(self, chart: &Path, trial: &Trial) -> Option<UnitId> {
        let recipe = self.pipeline.charts.in_folder(chart)?;
        let plan = if trial.len() == 0 {
            plans_for(self, recipe).get(trial.plan)
        } else {
            plans::trial_plan(self, recipe.path())
        };
        plan.map(|it| it.id.clone())
    }

    /// The folder of a template's chart, and values under which the branch at `offset` runs.
    pub fn trial_for_branch(self, template: &File, offset: u32) -> Option<(Arc<Path>, Trial)> {
        let chart = self.chart_with(template)?;
        let recipe = self.pipeline.charts.in_folder(chart)?;
        Some((chart.clone(), self.with_explorer(recipe, |explorer| explorer.reach(template.path(), offset))??))
    }
}

impl Explorer<'_> {
    /// Seeks a way into every branch that nothing runs.
    pub fn explore(&self) -> Exploration {
        let mut unreached = FxHashSet::default();
        for (number, file) in self.templates.iter().enumerate() {
            let releases = self.reader.graph().into_iter().flat_map(|graph| graph.readers(file.path()));
            let runs = self.reader.runs_of(file, releases.filter(|it| it.has_chart()).chain(self.plans));
            for body in file.template().bodies() {
                each_branch(body, &mut |branch| {
                    if !runs.iter().any(|run| run.taken.contains(&branch.head.span)) {
                        unreached.insert((number, branch.head.span));
                    }
                });
            }
        }
        let (branches, wanted) = (self.controls.values().map(|it| it.branches.len()).sum(), unreached.len());
        let mut search = Search::new(self, unreached);
        search.run();
        let (reached, is_cut_short) = (wanted - search.unreached.len(), search.is_cut_short());
        let mut unreached: Vec<_> =
            search.unreached.iter().map(|(number, head)| (self.templates[*number].clone(), *head)).collect();
        unreached.sort_by_key(|(file, head)| (file.path().clone(), head.start));
        Exploration {
            trials: search.trials,
            branches,
            already_run: branches - wanted,
            reached,
            unreached,
            is_cut_short,
        }
    }

    /// Values under which the whole chart renders, and the branch around `offset` in a template runs.
    fn reach(&self, template: &Path, offset: u32) -> Option<Trial> {
        let number = self.templates.iter().position(|it| **it.path() == *template)?;
        let mut way = Vec::new();
        self.add_way_to(number, offset, &mut way, &mut FxHashSet::default());
        let inside = way.iter().filter(|(own, head)| *own == number && head.end <= offset);
        let target = *inside.max_by_key(|(_, head)| head.start)?;
        let mut search = Search::new(self, way.into_iter().collect());
        let trial = search.run_until(target)?;
        Some(search::completed(self, trial.clone()).map_or(trial, |(completed, _)| completed))
    }

    /// Adds the branches around `offset` and, if it is in a definition, those around each place that names that.
    fn add_way_to<'s>(&'s self, number: usize, offset: u32, way: &mut Vec<Head>, seen: &mut FxHashSet<&'s str>) {
        let template = self.templates[number].template();
        for body in template.bodies() {
            each_branch(body, &mut |branch| {
                way.extend(branch.extent.touches(offset).then_some((number, branch.head.span)))
            });
        }
        let Some(definition) = template.definitions.iter().find(|it| it.extent.touches(offset)) else { return };
        if !seen.insert(&definition.name.text) {
            return;
        }
        for (other, file) in self.templates.iter().enumerate() {
            for (at, _) in file.template().source.match_indices(&format!("\"{}\"", definition.name.text)) {
                self.add_way_to(other, at as u32, way, seen);
            }
        }
    }

    /// `trial` with the values that the chart's other templates then ask for, and how the whole chart ends with those.
    /// `None` if the chart refuses it.
    pub fn completed(&self, trial: Trial) -> Option<(Trial, Ending)> {
        search::completed(self, trial)
    }

    /// How the whole chart ends with `trial` as it is.
    pub fn ending(&self, trial: &Trial) -> Ending {
        self.run_trial(trial, None, &|_| false).map_or(Ending::Refused, |run| run.ending)
    }

    /// What `trial` renders: all of the chart, or one template.
    pub fn unit(&self, trial: &Trial, only_template: Option<Arc<str>>) -> Unit {
        // The search has held the values against the schema already.
        let release = Release { only_template, skips_schema: true, ..self.release(trial) };
        Build::new(self.reader, &plans::plan(&self.chart.file, Some(trial.flags()), release), 1).unit
    }

    fn release(&self, trial: &Trial) -> Release {
        trial.applied_to(release_of(&self.plans[trial.plan]))
    }

    /// What the user calls the values that `trial` starts from, unless those are the defaults.
    pub fn start_of(&self, trial: &Trial) -> Option<&str> {
        self.plans[trial.plan].id.variant.as_deref()
    }
}
