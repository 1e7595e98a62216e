//! Running a plan: for the rules, which get a unit, or for printing.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::helm::{Reached, hooks, jobs, passwords};
use super::kustomize::{self, Trace};
use super::reads::Reads;
use super::{Built, Output, Plan, Precision, Reader, Source, lifecycle, steps};
use crate::kube::Object;
use crate::model::{File, Gap, GapReason, Member, Unit};
use crate::render::kustomize::rules::OUTSIDE_FOLDER;
use crate::yaml::Place;

/// The outcome of a plan. It holds until something that it read changes.
pub struct Build {
    pub unit: Unit,
    pub reads: Arc<Reads>,
    /// These are those of its [`Output`]. Only a deployer's build keeps the files.
    pub files: Vec<Arc<Path>>,
    pub text_files: Vec<Arc<Path>>,
    pub folders: Vec<Arc<Path>>,
    pub targets: Vec<(Place, bool)>,
    pub reached: Vec<(Arc<Path>, Reached)>,
    /// Whether its chart may render otherwise in an upgrade.
    pub reads_revision: bool,
    /// Set for a kustomization that nothing is laid over. An edit then takes only the edited objects through it again.
    pub replay: Option<Arc<kustomize::Precedent>>,
}

impl Build {
    /// `revision` is that of its releases. The first is the install.
    pub fn new(reader: Reader, plan: &Plan, revision: u32) -> Self {
        let started = std::time::Instant::now();
        let log = Mutex::default();
        let reader = reader.recording(&log);
        let (mut output, trace) = run(reader, plan, Precision::Checked, revision);
        reader.stop_if_cancelled();

        let mut inputs: Vec<Arc<Path>> = output.files.iter().map(|it| it.path().clone()).collect();
        inputs.retain(|path| reader.file(path).is_some());
        let mut files = Vec::new();
        if let Some(deployer) = &plan.deployer {
            files.clone_from(&inputs);
            inputs.extend(plan.files.iter().map(|it| it.path().clone()).filter(|it| reader.file(it).is_some()));
            inputs.extend(deployer.tree().sources().map(|tree| tree.file().clone()));
            inputs.sort();
            inputs.dedup();
        }
        let members = members(std::mem::take(&mut output.objects));
        output.problems.extend(plan.lifecycle.iter().flat_map(|it| lifecycle::problems(it, &members)));
        output.problems.extend(passwords::problems(reader, plan, &members));
        output.problems.extend(hooks::problems(reader, plan, &members));
        output.problems.extend(jobs::problems(reader, plan, &members));
        let mut unit = Unit::rendered(plan.id.clone(), plan.settings.clone(), inputs, members, output.problems);
        unit.is_complete = !output.is_open;
        (unit.gaps, unit.request) = (output.gaps, plan.request());
        unit.is_generator = plan.generates_deployers();
        unit.lifecycle.clone_from(&plan.lifecycle);
        unit.values_name.clone_from(&plan.values_name);
        unit.variables = output.variables;
        unit.unread_values = output.unread_values;
        unit.is_base = trace.as_ref().is_some_and(|it| it.is_base);
        (unit.deployer, unit.cluster) = (plan.deployer.clone(), plan.cluster.clone());
        tracing::debug!(unit = ?unit.id, objects = unit.len(), took = ?started.elapsed(), "built");

        let replay = trace.map(|trace| Arc::new(kustomize::Precedent { unit: unit.clone(), trace }));
        let text_files = output.text_files.iter().map(|it| it.path().clone()).collect();
        let reads = Arc::new(log.into_inner().unwrap_or_else(PoisonError::into_inner));
        let reads_revision = plan.lifecycle.as_ref().is_some_and(|it| it.counts_revisions)
            && output.files.iter().any(|it| mentions_revision(it));
        let Output { folders, targets, reached, .. } = output;
        Self { unit, reads, files, text_files, folders, targets, reached, reads_revision, replay }
    }

    /// What [`Self::new`] would give now that only the `edited` files differ. `None` if that takes a complete build.
    pub fn replayed(&self, reader: Reader, edited: &[Arc<Path>]) -> Option<Self> {
        Some(Self {
            unit: self.replay.as_ref()?.replayed(reader, edited)?,
            reads: self.reads.clone(),
            files: Vec::new(),
            text_files: self.text_files.clone(),
            folders: self.folders.clone(),
            targets: Vec::new(),
            reached: Vec::new(),
            reads_revision: false,
            replay: self.replay.clone(),
        })
    }
}

fn mentions_revision(file: &File) -> bool {
    let text = file.stream.text();
    [".IsInstall", ".IsUpgrade", ".Revision"].iter().any(|word| text.contains(word))
}

/// What the plan's tool would print, with the problems that stop it.
pub fn exact(reader: Reader, plan: &Plan) -> Output {
    let (mut output, _) = run(reader, plan, Precision::Exact, 1);
    output.objects.retain(|it| !it.is_fragment);
    // A file outside the folder stops only the builds that are run with the default load restrictor.
    output.problems.retain(|it| it.is_fatal || it.rule.id == OUTSIDE_FOLDER.id);
    output.sorts_keys |= plan.deployer.is_some();
    output
}

/// Also gives the trace of a kustomization that is built by itself.
fn run(reader: Reader, plan: &Plan, precision: Precision, revision: u32) -> (Output, Option<Trace>) {
    let (mut all, mut own_trace) = (Output::default(), None);
    for source in &plan.sources {
        all.append(match source {
            Source::Files(files) => {
                let mut output = Output::default();
                files.iter().for_each(|file| output.append(Output::of_file(file)));
                output.is_open = !files.iter().all(|it| kustomize::is_whole(it));
                output
            }
            Source::Kustomize { folder, at, amendments } => {
                match (kustomize::run_folder(reader, folder, at.as_ref(), amendments, &plan.settings, precision), at) {
                    (Some((output, trace)), _) => {
                        own_trace = at.is_none().then_some(trace);
                        output
                    }
                    (None, Some(at)) => Output::not_followed(gap_at(plan, at.origin().mark())),
                    (None, None) => Output::default(),
                }
            }
            Source::Chart(release) => match (release.at_revision(revision).render(reader, precision), &release.at) {
                (Some(output), _) => output,
                (None, Some(at)) => Output::not_followed(gap_at(plan, at.clone())),
                (None, None) => Output { is_open: true, ..Output::default() },
            },
            Source::Generated(_) if precision == Precision::Exact => Output::default(),
            Source::Generated(objects) | Source::Objects(objects) => {
                Output { objects: objects.iter().cloned().map(Built::new).collect(), ..Output::default() }
            }
            Source::NotFollowed(place) => Output::not_followed(gap_at(plan, place.clone())),
        });
    }
    for step in &plan.steps {
        steps::apply(reader, plan, step, precision, &mut all);
    }
    all.problems.extend(plan.problems.iter().cloned());
    all.gaps.splice(..0, plan.gaps.iter().cloned());
    // An entry that has an error needs no second word, and the plan's own words come first.
    let mut seen: FxHashSet<Place> = all.problems.iter().filter(|it| it.is_fatal).map(|it| it.place.clone()).collect();
    seen.retain(|place| !all.gaps.iter().any(|gap| gap.reason == GapReason::Limit && gap.place == *place));
    all.gaps.retain(|gap| seen.insert(gap.place.clone()));
    (all, own_trace)
}

fn gap_at(plan: &Plan, place: Place) -> Gap {
    let is_remote = plan.remotes.iter().any(|(_, at)| *at == place);
    if is_remote { Gap::not_pulled(place) } else { Gap::unexplained(place) }
}

pub fn members(objects: Vec<Built>) -> Vec<Member> {
    let (mut members, mut in_use) = (Vec::with_capacity(objects.len()), FxHashSet::default());
    for Built { draft, extent, history, written, is_fragment, .. } in objects {
        let object = match written {
            // An object in a file can stand for one member at most.
            Some(object) if in_use.insert(object.id()) => object,
            _ => {
                let tree = Arc::new(draft.freeze(extent));
                let object = Object::new(&tree, tree.root());
                match &history.chart {
                    Some(chart) => Arc::new(object.deployed_in(chart.namespace.clone())),
                    None => Arc::new(object),
                }
            }
        };
        members.push(Member::new(object, is_fragment, history));
    }
    members
}
