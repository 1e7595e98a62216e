//! What `kustomize build` would print: a build with every value, in Kustomize's order.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::evaluate::Evaluation;
use super::fields::each;
use super::kustomization::{field, with_usual_case};
use super::resource::Resource;
use super::{Kustomization, Problem, order};
use crate::workspace::{File, Workspace};
use crate::yaml::{DocId, Draft, Extent, Kind, Node, NodeId, Place, Style, Tree, UNKNOWN};

/// What an evaluation keeps when its result is to be printed.
#[derive(Default)]
pub struct Exact {
    /// The entries that could not be followed.
    pub skipped: Vec<Place>,
    /// The written nodes from which come the values that were copied out of Secrets.
    pub secret_origins: FxHashSet<(DocId, NodeId)>,
    /// The definitions in the `openapi` file.
    pub definitions: Option<Arc<Value>>,
    /// The folders of the kustomizations that were run.
    pub folders: Vec<Arc<Path>>,
}

pub struct Output {
    /// Each with [`Extent::Partial`] if something that could not be followed may change it.
    pub objects: Vec<(Tree, Extent)>,
    pub problems: Vec<Problem>,
    /// The YAML files that Kustomize parses for it, kustomizations included, in order of their paths.
    pub files: Vec<Arc<File>>,
    /// The entries that could not be followed, such as remote bases and plugins.
    pub skipped: Vec<Place>,
    secret_origins: FxHashSet<(DocId, NodeId)>,
}

impl Output {
    /// Builds afresh, and reads the files that generators name.
    pub fn of(workspace: &Workspace, own: &Kustomization) -> Self {
        let mut evaluation = Evaluation::new(workspace, None);
        evaluation.exact = Some(Exact::default());
        let mut resources = evaluation.build(own).all;
        resources.retain(Resource::is_deployed);
        let get = |name: &str| with_usual_case(Draft::of(own.tree(), field(own.object.root(), name)));
        order::sort(&mut resources, &get("sortOptions"));
        let notes = get("buildMetadata").items();
        let objects = resources.into_iter().map(|it| finished(it, &notes, &own.folder)).collect();

        let Exact { mut skipped, secret_origins, folders, .. } = evaluation.exact.unwrap_or_default();
        let mut seen = FxHashSet::default();
        skipped.retain(|place| seen.insert(place.clone()));
        let kustomizations = folders.iter().filter_map(|folder| workspace.kustomization_in(folder));
        let mut files: Vec<Arc<File>> = evaluation.trace.parsed_files().chain(kustomizations).cloned().collect();
        files.sort_by(|a, b| a.path().cmp(b.path()));
        files.dedup_by(|a, b| a.path() == b.path());
        Self { objects, problems: evaluation.problems, files, skipped, secret_origins }
    }

    /// Whether a replacement or a var put a Secret's value, or a part of one, into this node of one of its objects.
    pub fn is_from_secret(&self, node: Node) -> bool {
        self.secret_origins.contains(&(node.origin().tree().id(), node.origin().id()))
    }
}

/// `notes` are the entries of `buildMetadata`.
fn finished(mut resource: Resource, notes: &[Draft], folder: &Path) -> (Tree, Extent) {
    for note in notes {
        let (map, key, value) = match note.text() {
            "originAnnotations" => ("annotations", "config.kubernetes.io/origin", origin(&resource, folder)),
            "transformerAnnotations" => ("annotations", "alpha.config.kubernetes.io/transformations", UNKNOWN.into()),
            "managedByLabel" => ("labels", "app.kubernetes.io/managed-by", format!("kustomize-{UNKNOWN}")),
            _ => continue,
        };
        each(resource.draft_mut(), &format!("metadata/{map}"), Some(note), &mut |it| it.set(key, note.string(&value)));
    }
    resource.quote_annotations();
    if let Some(metadata) = resource.draft_mut().get_mut("metadata")
        && metadata.get("annotations").kind() != Kind::Unknown
        && metadata.get("annotations").entries().is_empty()
    {
        metadata.remove("annotations");
    }
    resource
        .draft_mut()
        .each_written(&is_bare_date, &mut |date| *date = date.string(&format!("{}T00:00:00Z", date.text())));
    (resource.draft().freeze(Extent::Whole), resource.extent)
}

/// Kustomize reads an unquoted date as a time, and prints all of that.
fn is_bare_date(node: Node) -> bool {
    let is_annotation = || node.parent().is_some_and(|it| it.name() == "annotations");
    node.style() == Style::Plain
        && !node.is_key()
        && node.text().len() == "2000-01-01".len()
        && node.text().parse::<chrono::NaiveDate>().is_ok()
        && !is_annotation()
}

/// The annotation that says where an object is written, as seen from the folder that is built.
fn origin(resource: &Resource, folder: &Path) -> String {
    let draft = resource.draft();
    let file = draft.origin().tree().file();
    let shared = file.iter().zip(folder).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".into());
    let path = Vec::from_iter(up.chain(file.iter().skip(shared).map(|it| it.to_string_lossy()))).join("/");
    if resource.marks().generator.is_none() {
        return format!("path: {path}\n");
    }
    format!("configuredIn: {path}\nconfiguredBy:\n  apiVersion: builtin\n  kind: {}Generator\n", resource.kind())
}
