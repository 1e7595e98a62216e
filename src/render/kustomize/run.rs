//! Running Kustomize for a plan: from where it starts to the objects that it gives.

use std::path::Path;
use std::sync::Arc;

use super::amendments::{Amendments, Outermost};
use super::evaluate::Evaluation;
use super::exact::{self, Exact};
use super::resource::Resource;
use super::resources::Resources;
use super::trace::Trace;
use super::{FILE_NAMES, Fault, KustomizeFile, Problem, wording};
use crate::model::settings::LoadRestrictor;
use crate::model::{File, History, Settings};
use crate::render::{Built, Output, Precision, Reader};
use crate::yaml::{Draft, Extent, Place, Stream};

pub enum Start {
    Kustomization(Arc<File>),
    /// A folder without a kustomization, and the manifests and kustomizations in it.
    Files(Arc<Path>, Vec<Arc<File>>),
    /// What another renderer made. It `is_open` if there may be more.
    Objects {
        objects: Vec<Built>,
        is_open: bool,
    },
}

/// `at` is the entry of a deployer that asks for the build.
pub fn run(
    reader: Reader,
    start: Start,
    at: Option<&Draft>,
    amendments: &Amendments,
    settings: &Settings,
    precision: Precision,
) -> (Output, Trace) {
    let is_written = matches!(start, Start::Kustomization(_));
    let is_open = matches!(start, Start::Objects { is_open: true, .. });
    let (file, files, objects) = match start {
        Start::Kustomization(file) => (file, Vec::new(), Vec::new()),
        Start::Files(folder, files) => (empty_kustomization(&folder), files, Vec::new()),
        Start::Objects { objects, .. } => (empty_kustomization(Path::new("/")), Vec::new(), objects),
    };
    let own = file.kustomization().expect("a build starts from a kustomization");
    let mut evaluation = Evaluation::new(reader, None);
    evaluation.exact = (precision == Precision::Exact).then(Exact::default);
    evaluation.outermost = at.map(|at| Outermost { amendments, at, is_written, files: &files, objects, is_open });

    let Resources { mut all, is_open, .. } = evaluation.build(own);
    let is_open = is_open || all.iter().any(|it| it.extent == Extent::Partial);
    all.retain(|it| it.is_deployed() && (!it.is_foreign || precision == Precision::Exact));
    if precision == Precision::Exact {
        all = exact::finish(all, own);
    }
    evaluation.trace.note_result(&all, own.is_base());
    let objects = built(all, std::mem::take(&mut evaluation.unapplied));

    let mut problems = std::mem::take(&mut evaluation.problems);
    problems.retain(|it| is_written || it.place.doc != own.tree().id());
    // Flux builds with no load restriction, and which one Argo CD has is known only from its settings.
    if (at.is_some() && !amendments.restricts_loading) || settings.load_restrictor == LoadRestrictor::None {
        problems.retain(|it| it.fault != Fault::OutsideFolder);
    }
    let targets = take_targets(amendments, &mut problems);
    let mut problems = wording::problems(problems, &objects);
    for problem in problems.iter_mut().filter(|it| it.rule.id == super::rules::OUTSIDE_FOLDER.id) {
        problem.is_fatal |= amendments.restricts_loading;
    }

    let (files, text_files) = (evaluation.files(), evaluation.trace.unparsed_files().cloned().collect());
    let variables = evaluation.vars.iter().map(|it| it.text_of("name").to_owned()).collect();
    let Evaluation { trace, mut gaps, mut folders, charts, .. } = evaluation;
    gaps.extend(charts.gaps);
    problems.extend(charts.problems);
    folders.retain(|it| is_written || *it != own.folder);
    let output = Output {
        objects,
        problems,
        files,
        text_files,
        folders,
        is_open,
        gaps,
        targets,
        unread_values: charts.unread_values,
        reached: Vec::new(),
        variables,
        sorts_keys: true,
    };
    (output, trace)
}

fn empty_kustomization(folder: &Path) -> Arc<File> {
    Arc::new(crate::render::file(Stream::parse(folder.join(FILE_NAMES[0]).into(), ""), Arc::default()))
}

/// Whether the target of each added patch selected something. One that did not is no problem yet, since a deployer may
/// hand the same patch to several builds.
fn take_targets(amendments: &Amendments, problems: &mut Vec<Problem>) -> Vec<(Place, bool)> {
    let mut targets = Vec::new();
    for target in amendments.patches.iter().map(|it| it.get("target")).filter(Draft::is_set) {
        let place = target.origin().mark();
        let count = problems.len();
        problems.retain(|it| it.fault != Fault::SelectsNothing || it.place != place);
        targets.push((place, problems.len() == count));
    }
    targets
}

/// `patches` are those that met no object.
pub(super) fn built(resources: Vec<Resource>, patches: Vec<Resource>) -> Vec<Built> {
    let mut all = Vec::with_capacity(resources.len() + patches.len());
    let fragments = patches.into_iter().map(|it| (it.into_fragment(), true));
    for (mut resource, is_fragment) in resources.into_iter().map(|it| (it, false)).chain(fragments) {
        resource.quote_annotations();
        let (history, written, extent) = (history(&resource), resource.written().cloned(), resource.extent);
        all.push(Built { draft: resource.into_draft(), extent, history, written, is_fragment, template: None });
    }
    all
}

fn history(resource: &Resource) -> History {
    let notes = resource.notes();
    let affixes = notes.odd_affixes.iter().map(Draft::origin);
    let odd_affixes = affixes.map(|it| (it.text().to_owned(), it.mark(), it.path_from(it.tree().root()))).collect();
    let data = notes.generator.iter().flat_map(|_| resource.draft().get("data").entries());
    History {
        patches: notes.patches.clone(),
        odd_affixes,
        chart: notes.chart.clone(),
        has_hash: notes.needs_hash,
        data_files: data.filter_map(|(key, value)| Some((key.text().to_owned(), data_file(&value)?))).collect(),
    }
}

/// The file that a generator took this value from, if it is a whole file.
fn data_file(value: &Draft) -> Option<Arc<Path>> {
    let source = value.origin();
    if source.parent()?.name() != "files" {
        return None;
    }
    let path = source.text().split_once('=').map_or(source.text(), |(_, path)| path);
    Some(super::joined(source.tree().file().parent()?, path).into())
}
