//! Which files Flux and Argo CD deploy, and the units that follow from that.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::build;
use super::graph::{Builds, Graph, Vertex, holds_deployers};
use super::repository::Layout;
use super::source::Source;
use crate::kube::Object;
use crate::model::cache::Cache;
use crate::model::guard::guarded;
use crate::model::helm::ChartValues;
use crate::model::{Change, ClusterId, File, Files, Output, Problem, Remote, Renderer, Unit, Workspace};
use crate::yaml::{Place, Tree};

#[derive(Clone, Default)]
pub struct GitOps {
    /// The files with an object of Flux or Argo CD. While there are none, this renderer costs nothing.
    pub(super) files: imbl::HashSet<Arc<Path>>,
    pub(super) layout: Arc<Layout>,
    pub(super) builds: Arc<Builds>,
    graph: Arc<OnceLock<Graph>>,
}

fn is_of_a_tool(object: &Object) -> bool {
    object.group().ends_with(".toolkit.fluxcd.io")
        || (object.group() == "argoproj.io" && object.kind().starts_with("App"))
        || object.kind() == "FluxInstance"
}

impl GitOps {
    fn graph(&self, workspace: &Workspace) -> Option<&Graph> {
        (!self.files.is_empty()).then(|| self.graph.get_or_init(|| Graph::new(workspace, self)))
    }

    fn units<'a>(&'a self, workspace: &Workspace, positions: impl IntoIterator<Item = usize>) -> Vec<&'a Unit> {
        let Some(graph) = self.graph(workspace) else { return Vec::new() };
        positions.into_iter().map(|at| &graph.vertices[at].build(workspace, self).unit).collect()
    }

    /// The deployers that have a part in `file`.
    fn vertices_in<'a>(&'a self, workspace: &Workspace, file: &File) -> Vec<&'a Vertex> {
        let Some(graph) = self.graph(workspace) else { return Vec::new() };
        graph.written_in(file.path()).iter().map(|at| &graph.vertices[*at]).collect()
    }
}

impl Renderer for GitOps {
    fn boxed_clone(&self) -> Box<dyn Renderer> {
        Box::new(self.clone())
    }

    fn update(&mut self, files: &Files, path: &Path, change: Change) {
        let was_idle = self.files.is_empty();
        match files.get(path).filter(|file| file.objects().any(|it| it.is_custom() && is_of_a_tool(it))) {
            Some(file) => _ = self.files.insert(file.path().clone()),
            None if was_idle => return,
            None => _ = self.files.remove(path),
        }
        self.graph = Arc::default();
        if was_idle || change != Change::Edited {
            (self.layout, self.builds) = Default::default();
        }
    }

    /// The values files of releases.
    fn derived_paths<'a>(&'a self, workspace: &'a Workspace) -> Vec<&'a Arc<Path>> {
        let names_files = |tree: &Tree| ["valueFiles", "valuesFiles"].iter().any(|key| tree.source().contains(key));
        let mut documents = self.files.iter().filter_map(|it| workspace.file(it)).flat_map(|it| it.stream.documents());
        let graph = documents
            .find(|it| names_files(&it.tree))
            .and_then(|it| guarded(it.tree.file(), || self.graph(workspace))?);
        let sources = graph.into_iter().flat_map(|it| &it.vertices).flat_map(|it| &it.order.sources);
        let files = sources.flat_map(|it| if let Source::Chart(release) = it { &release.files[..] } else { &[] });
        Vec::from_iter(BTreeSet::from_iter(files.map(|it| it.path()).filter(|it| Cache::around(it).is_none())))
    }

    /// A release may take its values from any YAML file.
    fn may_read(&self, path: &Path) -> bool {
        !self.files.is_empty() && path.extension().is_some_and(|it| it == "yaml" || it == "yml")
    }

    fn claims(&self, workspace: &Workspace, file: &File) -> bool {
        let has_part =
            |graph: &Graph| !graph.written_in(file.path()).is_empty() || !graph.readers(file.path()).is_empty();
        !workspace.is_pending(file.path()) && self.graph(workspace).is_some_and(has_part)
    }

    fn units_of<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> Vec<&'a Unit> {
        let mut all = workspace.beneath(self, file).units_of(workspace, file);
        let Some(graph) = self.graph(workspace) else { return all };
        all.retain(|unit| !graph.supersedes(unit));
        let own = graph.written_in(file.path()).iter().copied();
        all.extend(self.units(workspace, graph.readers(file.path()).into_iter().chain(own)));
        all.sort_by_key(|unit| &unit.id);
        all.dedup_by_key(|unit| &unit.id);
        all
    }

    fn units_in<'a>(&'a self, workspace: &'a Workspace, cluster: &ClusterId) -> Vec<&'a Unit> {
        let vertices = self.graph(workspace).into_iter().flat_map(|graph| &graph.vertices);
        let is_there =
            |it: &&Vertex| it.deployer.cluster == cluster.folder && it.deployer.destination() == &*cluster.destination;
        vertices.filter(is_there).map(|it| &it.build(workspace, self).unit).collect()
    }

    fn nearest_unit<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> &'a Unit {
        let beneath = workspace.beneath(self, file);
        let readers = self.graph(workspace).map(|graph| graph.readers(file.path())).unwrap_or_default();
        let is_in_chart = || file.objects().all(|it| it.is_template() || it.is_values());
        // A file that several deploy is shown as it is without any of them, and a chart with its own values.
        match readers[..] {
            [only] if !is_in_chart() => self.units(workspace, [only])[0],
            _ => beneath.nearest_unit(workspace, file),
        }
    }

    fn unit_of_recipe<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> &'a Unit {
        workspace.beneath(self, file).unit_of_recipe(workspace, file)
    }

    fn as_written<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> &'a Unit {
        workspace.beneath(self, file).as_written(workspace, file)
    }

    fn output(&self, workspace: &Workspace, file: &Arc<File>) -> Output {
        let mut own = self.vertices_in(workspace, file);
        // One that several clusters have is printed as the first has it.
        let mut seen = FxHashSet::default();
        own.retain(|it| it.deployer.file() == *file.path() && seen.insert(it.deployer.object.label()));
        if own.is_empty() || !holds_deployers(file) || file.objects().any(|it| it.is_template()) {
            return workspace.beneath(self, file).output(workspace, file);
        }
        let mut output = Output { sorts_keys: true, files: vec![file.clone()], ..Output::default() };
        own.iter()
            .for_each(|it| build::print(workspace, &self.layout, &it.deployer, &it.order, &it.settings, &mut output));
        output
    }

    fn chart_values_in(&self, workspace: &Workspace, file: &File) -> Vec<ChartValues> {
        let Some(graph) = self.graph(workspace) else { return Vec::new() };
        let positions = graph.written_in(file.path()).iter().copied().chain(graph.readers(file.path()));
        let mut found = Vec::new();
        for vertex in positions.map(|at| &graph.vertices[at]) {
            for source in &vertex.order.sources {
                if let Source::Chart(release) = source {
                    found.extend(release.values_in(&vertex.deployer.object, file));
                }
            }
        }
        found
    }

    fn problems_of(&self, workspace: &Workspace, file: &File) -> Vec<Problem> {
        let graph = self.graph(workspace).filter(|_| !workspace.is_pending(file.path()));
        graph.and_then(|it| it.problems.get(file.path())).cloned().unwrap_or_default()
    }

    fn jumps(&self, workspace: &Workspace, file: &File) -> Vec<(Place, Place)> {
        self.graph(workspace).and_then(|it| it.jumps.get(file.path())).cloned().unwrap_or_default()
    }

    fn links(&self, workspace: &Workspace, file: &File) -> Vec<(Place, Arc<Path>)> {
        self.vertices_in(workspace, file).into_iter().flat_map(|it| it.order.links.iter().cloned()).collect()
    }

    fn remotes(&self, workspace: &Workspace, file: &File) -> Vec<(Remote, Place)> {
        self.vertices_in(workspace, file).into_iter().flat_map(|it| it.order.remotes.iter().cloned()).collect()
    }
}
