//! Which changes to try, and in what order. Outer branches come first, so each trial is as small as its way in allows.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::running::{Clue, Run, Step};
use super::trial::Trial;
use super::{Ending, Explorer, Head, Reaching};

/// The budget of a chart, in runs of one template.
const MOST_RUNS: usize = 10_000;
/// For one condition, each time that it is met.
const MOST_RUNS_PER_START: usize = 24;
/// How many ways to a condition are followed, where it is met under several values or from several templates.
const MOST_STARTS: usize = 4;
/// How many values are changed for one condition.
const LONGEST_CHAIN: usize = 6;
/// How many faults are mended in one trial, and how many changes are tried for each.
const MOST_REPAIRS: usize = 8;

/// A condition that has kept a branch from running.
struct Start {
    control: Head,
    trial: Trial,
    template: Arc<str>,
    clues: Vec<Clue>,
}

pub struct Search<'a> {
    explorer: &'a Explorer<'a>,
    pub unreached: FxHashSet<Head>,
    pub trials: Vec<Reaching>,
    /// For each branch that was reached, the position of its trial.
    reached_by: FxHashMap<Head, usize>,
    queue: VecDeque<Start>,
    /// For each condition, the paths of the clues of each start.
    starts: FxHashMap<Head, Vec<Vec<Vec<Step>>>>,
    runs: usize,
}

impl<'a> Search<'a> {
    pub fn new(explorer: &'a Explorer<'a>, unreached: FxHashSet<Head>) -> Self {
        let (trials, reached_by, queue, starts) = Default::default();
        Self { explorer, unreached, trials, reached_by, queue, starts, runs: 0 }
    }

    pub fn is_cut_short(&self) -> bool {
        self.runs >= MOST_RUNS
    }

    pub fn run(&mut self) {
        self.run_while(|search| !search.unreached.is_empty());
    }

    pub fn run_until(&mut self, branch: Head) -> Option<Trial> {
        self.run_while(|search| search.unreached.contains(&branch));
        Some(self.trials[*self.reached_by.get(&branch)?].trial.clone())
    }

    /// The other sets of values are only turned to for what cannot be reached from the first.
    fn run_while(&mut self, goes_on: impl Fn(&Self) -> bool) {
        for plan in 0..self.explorer.plans.len() {
            if !goes_on(self) || self.is_cut_short() {
                return;
            }
            let trial = Trial::of_plan(plan);
            let templates =
                self.explorer.run_trial(&trial, None, &|_| false).map(|run| run.templates).unwrap_or_default();
            for template in templates.iter().rev() {
                if goes_on(self) && !self.is_cut_short() {
                    self.attempt(trial.clone(), template, None);
                }
            }
            while goes_on(self)
                && !self.is_cut_short()
                && let Some(start) = self.queue.pop_front()
            {
                let mut seen = start.clues.iter().map(Clue::steps).collect();
                self.descend(&start, &start.trial, &start.clues, &mut seen, self.runs + MOST_RUNS_PER_START);
            }
        }
    }

    fn is_open(&self, control: Head) -> bool {
        self.explorer.controls[&control].branches.iter().any(|it| self.unreached.contains(&(control.0, it.head.span)))
    }

    /// Tries the changes that `clues` suggest. If the condition then reads a value that is not among those `seen`, as
    /// `and` does once its first argument holds, that change is kept and the search goes on from there.
    fn descend(&mut self, start: &Start, trial: &Trial, clues: &[Clue], seen: &mut Vec<Vec<Step>>, last_run: usize) {
        let (file, control) = (&self.explorer.templates[start.control.0], self.explorer.controls[&start.control]);
        for change in self.explorer.suggestions.for_condition(file.template(), control, clues) {
            if self.runs >= last_run || !self.is_open(start.control) {
                return;
            }
            let next = trial.with(change);
            if next == *trial {
                continue;
            }
            let Some((next, run)) = self.attempt(next, &start.template, Some(start.control)) else { continue };
            let Some((_, mut fresh)) = run.decisions.into_iter().find(|(own, _)| *own == start.control) else {
                continue;
            };
            fresh.retain(|clue| !seen.contains(&clue.steps()));
            if !fresh.is_empty() && next.len() < start.trial.len() + LONGEST_CHAIN {
                let known = seen.len();
                seen.extend(fresh.iter().map(Clue::steps));
                self.descend(start, &next, &fresh, seen, last_run);
                seen.truncate(known);
            }
        }
    }

    /// Runs a trial, gives it what the template then asks for, and notes what it reaches.
    fn attempt(&mut self, mut trial: Trial, template: &Arc<str>, control: Option<Head>) -> Option<(Trial, Run)> {
        let mut run = self.run_trial(&trial, template)?;
        if matches!(run.ending, Ending::Broken(_)) {
            self.record(&trial, template, &run);
        }
        // A repair must not undo what the trial is for.
        let of_control = |run: &Run| -> Vec<Head> {
            let own = control
                .iter()
                .flat_map(|it| self.explorer.controls[it].branches.iter().map(|branch| (it.0, branch.head.span)));
            own.filter(|branch| run.taken.contains(branch)).collect()
        };
        let (gained, explorer) = (of_control(&run), self.explorer);
        for _ in 0..MOST_REPAIRS {
            if control.is_some() && run.stop.as_ref().is_some_and(|stop| stop.guard == control) {
                break;
            }
            let keeps_gain = |next: &Run| gained.iter().all(|branch| next.taken.contains(branch));
            let repaired = repair(explorer, &trial, &run, |next| self.run_trial(next, template).filter(keeps_gain));
            let Some(repaired) = repaired else { break };
            (trial, run) = repaired;
        }
        self.record(&trial, template, &run);
        Some((trial, run))
    }

    fn run_trial(&mut self, trial: &Trial, template: &Arc<str>) -> Option<Run> {
        self.runs += 1;
        self.explorer.run_trial(trial, Some(template), &|control| self.is_open(control))
    }

    fn record(&mut self, trial: &Trial, template: &Arc<str>, run: &Run) {
        let known = self.reached_by.len();
        for branch in &run.taken {
            if self.unreached.remove(branch) {
                self.reached_by.insert(*branch, self.trials.len());
            }
        }
        let has_gained = self.reached_by.len() > known;
        if has_gained {
            self.trials.push(Reaching { trial: trial.clone(), template: template.clone(), ending: run.ending.clone() });
        }
        for (control, clues) in &run.decisions {
            let (starts, steps) = (self.starts.entry(*control).or_default(), clues.iter().map(Clue::steps).collect());
            // A trial that has led nowhere is only a start for a condition that no other has met.
            let is_wanted = starts.is_empty() || ((has_gained || trial.len() == 0) && !starts.contains(&steps));
            if is_wanted && starts.len() < MOST_STARTS {
                starts.push(steps);
                self.queue.push_back(Start {
                    control: *control,
                    trial: trial.clone(),
                    template: template.clone(),
                    clues: clues.clone(),
                });
            }
        }
    }
}

/// A trial that gets past the fault of `run`, though it may meet another.
fn repair(
    explorer: &Explorer,
    trial: &Trial,
    run: &Run,
    mut run_trial: impl FnMut(&Trial) -> Option<Run>,
) -> Option<(Trial, Run)> {
    let stop = run.stop.as_ref()?;
    for change in explorer.suggestions.for_fault(trial, &stop.clues).into_iter().take(MOST_REPAIRS) {
        let next = trial.with(change);
        let is_past =
            |after: &Run| after.stop.as_ref().is_none_or(|it| it.site != stop.site || it.template != stop.template);
        if let Some(after) = run_trial(&next).filter(is_past) {
            return Some((next, after));
        }
    }
    None
}

/// See [`Explorer::completed`].
pub fn completed(explorer: &Explorer, mut trial: Trial) -> Option<(Trial, Ending)> {
    let run_trial = |trial: &Trial| explorer.run_trial(trial, None, &|_| false);
    let mut run = run_trial(&trial)?;
    for _ in 0..MOST_REPAIRS {
        if !matches!(run.ending, Ending::Refused) {
            return Some((trial, run.ending));
        }
        (trial, run) = repair(explorer, &trial, &run, run_trial)?;
    }
    None
}
