//! Runs templates with a recorder, and leads what their conditions read back to paths among the values.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::trial::{Basis, Trial};
use super::{Ending, Explorer, Head};
use crate::model::{File, Problem};
use crate::render::helm::assembly::Prepared;
use crate::render::helm::release::Release;
use crate::render::helm::trace::Sources;
use crate::render::helm::{faults, rules};
use crate::template::{Fault, FaultKind, Read, Recorder, Routes, Site, Source, Value};
use crate::yaml::Place;

/// Of the values that one condition reads, so many of the last are tried.
const MOST_CLUES: usize = 8;
/// A template can make a value hold itself.
const DEEPEST_PATH: usize = 12;

/// A value that had a say in a condition or in a fault.
#[derive(Clone)]
pub struct Clue {
    /// The keys that lead to it, or to the outermost list that it lies in.
    pub keys: Vec<SmolStr>,
    /// That list, and the way on from there.
    pub inside_list: Option<(Value, Vec<Step>)>,
    pub value: Value,
}

#[derive(Clone, PartialEq)]
pub enum Step {
    Key(SmolStr),
    Index(usize),
}

pub struct Run {
    /// The templates that the release has an output of.
    pub templates: Vec<Arc<str>>,
    pub taken: Vec<Head>,
    /// In order, and each once. The clues are ordered from the last that was read to the first.
    pub decisions: Vec<(Head, Vec<Clue>)>,
    pub ending: Ending,
    pub stop: Option<Stop>,
}

/// Where a run has ended early.
pub struct Stop {
    pub site: Site,
    pub template: Arc<str>,
    pub clues: Vec<Clue>,
    /// For a call of `fail`, the condition that was decided last before it.
    pub guard: Option<Head>,
}

impl Clue {
    pub fn steps(&self) -> Vec<Step> {
        let inside = self.inside_list.iter().flat_map(|(_, steps)| steps.iter().cloned());
        self.keys.iter().cloned().map(Step::Key).chain(inside).collect()
    }
}

impl Explorer<'_> {
    /// Runs one template, or all up to the first fault. Clues are gathered for the conditions that `is_wanted` accepts.
    /// `None` if the chart's schema refuses the changes.
    pub(super) fn run_trial(
        &self,
        trial: &Trial,
        only: Option<&Arc<str>>,
        is_wanted: &dyn Fn(Head) -> bool,
    ) -> Option<Run> {
        let release = Release { is_whole: true, only_template: only.cloned(), ..self.release(trial) };
        let prepared = Prepared::new(&release, self.reader, self.chart);
        // Defaults that lack what the schema asks of the user are no reason to stop seeking.
        let is_about_change =
            |it: &&Problem| it.rule.id == rules::VALUES_SCHEMA.id || it.rule.id == rules::INVALID_VALUES.id;
        let breaches = prepared.problems.iter().filter(is_about_change).count();
        let allowed = if only.is_some() { self.breaches_of_defaults.get() } else { 0 };
        if trial.len() == 0 {
            self.breaches_of_defaults.set(breaches.max(allowed));
        } else if breaches > allowed {
            return None;
        }

        let pulse = || self.reader.stop_if_cancelled();
        let mut engine = prepared.engine(true, &pulse);
        engine.recorder = Some(Recorder::default());
        let mut last = 0;
        for number in prepared.numbers_to_run() {
            last = number;
            prepared.run_one(&mut engine, number);
            if !engine.faults.is_empty() {
                break;
            }
        }
        let recorder = engine.recorder.take().unwrap_or_default();
        let is_own = |file: &Arc<File>| self.templates.iter().position(|it| Arc::ptr_eq(it, file));
        let own_numbers: Vec<Option<usize>> = prepared.members.iter().map(|it| is_own(&it.file)).collect();
        let head = |site: &Site| Some((own_numbers[site.template as usize]?, site.span));
        let own_members =
            prepared.members.iter().zip(&own_numbers).filter(|(member, own)| own.is_some() && !member.is_partial());
        let own_members: Vec<_> = own_members.map(|(member, _)| member).collect();
        let paths =
            LazyCell::new(|| Paths::of(own_members.first().and_then(|it| it.root.get("Values")).unwrap_or_default()));
        let clues = |reads: &Range<usize>| paths.clues(&recorder.reads[reads.clone()]);

        let mut decisions: Vec<(Head, Vec<Clue>)> = Vec::new();
        for (site, reads) in &recorder.decisions {
            let Some(control) = head(site).filter(|it| is_wanted(*it)) else { continue };
            match decisions.iter_mut().find(|(known, _)| *known == control) {
                // A definition may be called for many values, and any of them will do.
                Some((_, known)) if known.len() < MOST_CLUES => {
                    let further: Vec<Clue> = clues(reads)
                        .into_iter()
                        .filter(|new| known.iter().all(|it| it.steps() != new.steps()))
                        .collect();
                    known.extend(further);
                }
                Some(_) => {}
                None => decisions.push((control, clues(reads))),
            }
        }
        let (templates, taken) =
            (own_members.iter().map(|it| it.name.as_str().into()).collect(), recorder.taken.iter().filter_map(head));
        let mut run = Run { templates, taken: taken.collect(), decisions, ending: Ending::Rendered, stop: None };

        let Some(fault) = engine.faults.first() else { return Some(run) };
        let template = prepared.members[last as usize].name.as_str().into();
        let failed_reads = &recorder.reads[recorder.failed_reads.clone().unwrap_or_default()];
        let mut stop = Stop { site: fault.site, template, clues: paths.clues(failed_reads), guard: None };
        let source = &prepared.members[fault.site.template as usize].file.template().source;
        if source[fault.site.span.range()].starts_with("fail")
            && let Some((site, reads)) = recorder.decisions.last()
        {
            (stop.clues, stop.guard) = (clues(reads), head(site));
        }
        run.ending = match is_fault_of_chart(fault, trial, &paths, failed_reads) {
            true => Ending::Broken(Box::new(self.problem(&prepared, &engine.routes, fault))),
            false => Ending::Refused,
        };
        Some(Run { stop: Some(stop), ..run })
    }

    /// One in a library or a subchart is shown where the chart's own template calls that.
    fn problem(&self, prepared: &Prepared, routes: &Routes, fault: &Fault) -> Problem {
        let templates: Vec<Arc<File>> = prepared.members.iter().map(|it| it.file.clone()).collect();
        let mut problem = faults::of_fault(Sources { templates: &templates, trees: &prepared.trees, routes }, fault);
        let is_own = |place: &Place| self.templates.iter().any(|it| *it.path() == place.file);
        if !is_own(&problem.place)
            && let Some(caller) = problem.related.iter().position(|(place, _)| is_own(place))
        {
            let (place, _) = problem.related.remove(caller);
            problem.related.insert(0, (std::mem::replace(&mut problem.place, place), "it shows here".to_owned()));
        }
        problem.fixes.retain(|(_, changes)| changes.iter().all(|it| it.place.file == problem.place.file));
        problem
    }
}

/// Whether the template would fail with any values that get this far.
fn is_fault_of_chart(fault: &Fault, trial: &Trial, paths: &Paths, reads: &[Read]) -> bool {
    match fault.kind {
        FaultKind::Required | FaultKind::Limit => false,
        FaultKind::WrongDot | FaultKind::Syntax | FaultKind::UnknownFunction if !fault.is_in_value => true,
        _ => {
            let is_ours =
                |clue: &Clue| trial.touches(&clue.keys, Basis::MadeUp) || trial.touches(&clue.keys, Basis::Emptied);
            let mut clues = paths.all_clues(reads);
            // Whoever switches a feature on is to give the value that a function then needs.
            let lacks_value = fault.kind == FaultKind::WrongUse
                && clues.first().is_some_and(|it| it.value.is_nil() || it.value.as_list().is_some_and(<[_]>::is_empty));
            clues.extend(paths.clue_of_source(fault.value));
            !lacks_value && !clues.iter().any(is_ours)
        }
    }
}

/// Where each part of the values lies.
struct Paths {
    /// Each with the position of its holder.
    parts: Vec<(usize, Step, Value)>,
    by_address: FxHashMap<usize, usize>,
    by_source: FxHashMap<Source, usize>,
}

impl Paths {
    fn of(values: Value) -> Self {
        let (by_address, by_source) = Default::default();
        let mut paths = Self { parts: Vec::new(), by_address, by_source };
        paths.add(0, Step::Index(0), values, 0);
        paths
    }

    fn add(&mut self, holder: usize, step: Step, value: Value, depth: usize) {
        let position = self.parts.len();
        self.parts.push((holder, step, value.clone()));
        if matches!(value.origin.source, Source::Node(..)) {
            // A global value is copied into each subchart, and the outermost is the one to change.
            let is_outer = |known: &usize| self.steps_to(*known).len() <= depth;
            if !self.by_source.get(&value.origin.source).is_some_and(is_outer) {
                self.by_source.insert(value.origin.source, position);
            }
        }
        if depth == DEEPEST_PATH {
            return;
        }
        if let Some(map) = value.as_map()
            && self.by_address.insert(value.address(), position).is_none()
        {
            for entry in map.entries().iter() {
                self.add(position, Step::Key(entry.key.clone()), entry.value.clone(), depth + 1);
            }
        }
        for (at, item) in value.as_list().unwrap_or_default().iter().enumerate() {
            self.add(position, Step::Index(at), item.clone(), depth + 1);
        }
    }

    /// The parts on the way from the top, which is not among them.
    fn steps_to(&self, mut position: usize) -> Vec<usize> {
        let mut way = Vec::new();
        while position > 0 {
            way.insert(0, position);
            position = self.parts[position].0;
        }
        way
    }

    fn clue(&self, Read { holder: (address, source), key, found }: &Read) -> Option<Clue> {
        match self.by_address.get(address).or_else(|| self.by_source.get(source)) {
            Some(holder) => Some(self.clue_at(*holder, Some(key))),
            None => self.clue_of_source(*found),
        }
    }

    fn clue_of_source(&self, source: Source) -> Option<Clue> {
        self.by_source.get(&source).filter(|it| **it > 0).map(|position| self.clue_at(*position, None))
    }

    /// The part at `position`, or its entry under `last_key`.
    fn clue_at(&self, position: usize, last_key: Option<&SmolStr>) -> Clue {
        let mut clue = Clue { keys: Vec::new(), inside_list: None, value: self.parts[0].2.clone() };
        let way = self.steps_to(position).into_iter().map(|at| (self.parts[at].1.clone(), self.parts[at].2.clone()));
        let last = last_key.map(|key| (Step::Key(key.clone()), self.parts[position].2.get(key).unwrap_or_default()));
        for (step, value) in way.chain(last) {
            let holder = std::mem::replace(&mut clue.value, value);
            match (&mut clue.inside_list, step) {
                (Some((_, steps)), step) => steps.push(step),
                (None, Step::Key(key)) => clue.keys.push(key),
                (None, step) => clue.inside_list = Some((holder, vec![step])),
            }
        }
        clue
    }

    /// From the last read to the first, without the maps that were only passed on the way to another.
    fn all_clues(&self, reads: &[Read]) -> Vec<Clue> {
        let mut found: Vec<(Vec<Step>, Clue)> = Vec::new();
        for clue in reads.iter().rev().filter_map(|read| self.clue(read)) {
            let steps = clue.steps();
            if !found.iter().any(|(later, _)| later.starts_with(&steps)) {
                found.push((steps, clue));
            }
        }
        found.into_iter().map(|(_, clue)| clue).collect()
    }

    fn clues(&self, reads: &[Read]) -> Vec<Clue> {
        let mut clues = self.all_clues(&reads[reads.len().saturating_sub(8 * MOST_CLUES)..]);
        clues.truncate(MOST_CLUES);
        clues
    }
}
