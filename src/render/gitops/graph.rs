//! Every deployer in the workspace, found by following each cluster from its root.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build::Build;
use super::catalog::Catalog;
use super::deployer::{Deployer, Tool, fingerprint};
use super::repository::{NamedPaths, below};
use super::source::{Context, Order, Source};
use super::{GitOps, application_set, argo, conflicts, flux, references, release};
use crate::kube::{GroupKind, Object};
use crate::model::{File, Problem, Settings, Unit, UnitId, Workspace};
use crate::render::kustomize;
use crate::yaml::Place;

/// No more deployers than this are followed. An Application can deploy itself under ever new names.
const MOST_DEPLOYERS: usize = 20_000;

/// The last build of each unit, with the hash of what it was asked for. Snapshots share it.
pub type Builds = DashMap<UnitId, (u64, Arc<Build>)>;

pub struct Vertex {
    pub deployer: Deployer,
    pub order: Order,
    pub settings: Arc<Settings>,
    /// A chart is rendered only when it is asked about. All else is built on the way.
    build: OnceLock<Arc<Build>>,
}

#[derive(Default)]
pub struct Graph {
    pub vertices: Vec<Vertex>,
    /// The deployers whose builds read a file.
    readers: FxHashMap<Arc<Path>, Vec<usize>>,
    /// The deployers that are written, in whole or in part, in a file.
    written_in: FxHashMap<Arc<Path>, Vec<usize>>,
    /// The releases of a chart.
    releases: FxHashMap<Arc<Path>, Vec<usize>>,
    /// The folders of the kustomizations that some deployer builds.
    folders: FxHashSet<Arc<Path>>,
    pub problems: FxHashMap<Arc<Path>, Vec<Problem>>,
    /// By file, its references and what each names.
    pub jumps: FxHashMap<Arc<Path>, Vec<(Place, Place)>>,
}

impl Vertex {
    pub fn build(&self, workspace: &Workspace, renderer: &GitOps) -> &Arc<Build> {
        self.build.get_or_init(|| {
            let mut state = self.order.fingerprint.clone();
            fingerprint(self.deployer.object.root(), &mut state);
            (&self.order.variables, Arc::as_ptr(&self.settings), self.order.problems.len()).hash(&mut state);
            self.deployer.awaits_values.hash(&mut state);
            for source in &self.order.sources {
                std::mem::discriminant(source).hash(&mut state);
                if let Source::Files(files) = source {
                    files.iter().for_each(|file| file.path().hash(&mut state));
                }
            }
            let (id, key) = (self.deployer.unit_id(), state.finish());
            let earlier = renderer.builds.get(&id).map(|it| it.clone());
            if let Some((_, build)) = earlier.filter(|(then, build)| *then == key && build.is_current(workspace)) {
                return build;
            }
            let build = Arc::new(Build::new(workspace, &renderer.layout, &self.deployer, &self.order, &self.settings));
            renderer.builds.insert(id, (key, build.clone()));
            build
        })
    }

    /// Its build, unless that is a chart's that nobody has asked for.
    pub fn built(&self) -> Option<&Build> {
        self.build.get().map(|it| &**it).filter(|_| !self.has_chart())
    }

    pub fn has_chart(&self) -> bool {
        self.order.sources.iter().any(|it| matches!(it, Source::Chart(_)))
    }
}

impl Graph {
    pub fn new(workspace: &Workspace, renderer: &GitOps) -> Self {
        let mut files: Vec<&Arc<File>> = renderer.files.iter().filter_map(|path| workspace.file(path)).collect();
        files.sort_by_key(|file| file.path());
        let mut walk = Walk::new(workspace, renderer, &files);
        // What another deployer reaches is followed from there, with that one's patches.
        files.retain(|file| holds_deployers(file));
        files.sort_by_cached_key(|file| {
            let only_releases = file.objects().filter_map(|it| Tool::of(it)).all(|it| it == Tool::HelmRelease);
            (only_releases || walk.is_reached(file), only_releases)
        });
        let is_first = |file: &&&Arc<File>| !walk.is_reached(file);
        let first = files.iter().take_while(is_first).count();
        for batch in [&files[..first]].into_iter().chain(files[first..].chunks(1)) {
            batch.iter().for_each(|file| walk.start_at(file));
            walk.follow();
        }
        walk.finish()
    }

    /// The deployers that build `file`, or render it as a part of their chart.
    pub fn readers(&self, file: &Path) -> Vec<usize> {
        let charts = file.ancestors().filter(|_| !self.releases.is_empty()).filter_map(|it| self.releases.get(it));
        let mut all: Vec<usize> = self.readers.get(file).into_iter().chain(charts).flatten().copied().collect();
        all.sort();
        all.dedup();
        all
    }

    pub fn written_in(&self, file: &Path) -> &[usize] {
        self.written_in.get(file).map_or(&[], Vec::as_slice)
    }

    /// Whether a deployer builds this unit of another renderer, so that it is never applied as it stands.
    pub fn supersedes(&self, unit: &Unit) -> bool {
        let is_built = |at: &usize| !self.vertices[*at].has_chart();
        match unit.id.variant.is_none() && kustomize::has_kustomization_name(&unit.id.file) {
            true => self.folders.contains(unit.folder()),
            false => self.readers.get(&unit.id.file).is_some_and(|it| it.iter().any(is_built)),
        }
    }
}

/// Whether a file has deployers, or is a template that may give some.
pub fn holds_deployers(file: &File) -> bool {
    let may_be_one =
        |it: &Object| it.is_template() && matches!(it.kind(), "Application" | "ApplicationSet" | "HelmRelease");
    file.objects().any(|it| Tool::of(it).is_some() || may_be_one(it))
}

struct Walk<'a> {
    workspace: &'a Workspace,
    renderer: &'a GitOps,
    graph: Graph,
    queue: VecDeque<Deployer>,
    seen: FxHashSet<(Arc<Path>, u64)>,
    started: FxHashSet<UnitId>,
    catalogs: FxHashMap<Arc<Path>, Catalog>,
    written: Catalog,
    own_addresses: Vec<String>,
    paths: NamedPaths,
    /// For each folder that those lead to, the files that name it.
    targets: FxHashMap<Arc<Path>, Vec<Arc<Path>>>,
}

impl<'a> Walk<'a> {
    fn new(workspace: &'a Workspace, renderer: &'a GitOps, files: &[&Arc<File>]) -> Self {
        let (graph, queue, seen, started, catalogs, written, own_addresses, paths, targets) = Default::default();
        let mut walk =
            Self { workspace, renderer, graph, queue, seen, started, catalogs, written, own_addresses, paths, targets };
        let mut named = Vec::new();
        for object in files.iter().flat_map(|file| file.objects()) {
            walk.written.add(object);
            let spec = object.spec();
            match (object.kind(), Tool::of(object)) {
                ("GitRepository", _) if object.name() == flux::SYSTEM => {
                    walk.own_addresses.push(spec.get("url").text().to_owned())
                }
                ("FluxInstance", _) => walk.own_addresses.push(spec.at("sync.url").text().to_owned()),
                (_, Some(Tool::FluxKustomization)) => named.push((object, spec.get("path"))),
                (_, Some(Tool::Application)) => {
                    named.extend(argo::sources(spec).into_iter().map(|it| (object, it.get("path"))))
                }
                (_, Some(Tool::HelmRelease)) if spec.at("chart.spec.chart").text().contains('/') => {
                    named.push((object, spec.at("chart.spec.chart")))
                }
                _ => {}
            }
        }
        walk.paths = NamedPaths::new(named.iter().filter_map(|(_, path)| path.str()).map(str::to_owned).collect());
        for (object, path) in named.into_iter().filter(|(it, path)| path.is_set() || it.kind() == "Kustomization") {
            let file = object.tree().file();
            let repository = renderer.layout.repository(workspace, file, &walk.paths);
            if let Some(target) = repository.and_then(|it| below(&it.root, &it.root, path.text())) {
                walk.targets.entry(target.into()).or_default().push(file.clone());
            }
        }
        walk
    }

    /// Whether the path of a deployer in another file seems to lead to this one. Nothing is built to tell.
    fn is_reached(&self, file: &File) -> bool {
        let folders = kustomize::folders_using(self.workspace, file.path());
        let mut above = folders.iter().map(|it| &***it).chain([&**file.path()]).flat_map(Path::ancestors);
        above.any(|it| self.targets.get(it).is_some_and(|from| from.iter().any(|from| from != file.path())))
    }

    /// Takes the deployers that a file has a part in as roots, unless they have been followed from another.
    fn start_at(&mut self, file: &File) {
        let workspace = self.workspace;
        let is_released = || self.graph.readers(file.path()).iter().any(|at| self.graph.vertices[*at].has_chart());
        if file.objects().any(|it| it.is_template()) && is_released() {
            return;
        }
        for unit in workspace.beneath(self.renderer, file).units_of(workspace, file) {
            if self.graph.supersedes(unit) || !self.started.insert(unit.id.clone()) {
                continue;
            }
            let cluster = match unit.id.variant.as_ref().filter(|_| unit.is_chart()) {
                // A chart's sets of values are alternatives, which as a rule go to different clusters.
                Some(values) => unit.folder().join(values.replace('/', "-")).into(),
                None => cluster_of(unit.folder()),
            };
            if !self.catalogs.contains_key(&cluster) {
                self.catalogs.insert(cluster.clone(), self.bootstrapped(&cluster));
            }
            self.take(unit, &cluster, None);
        }
    }

    /// What lies in a cluster's folder, which is applied with its root deployers.
    fn bootstrapped(&self, cluster: &Path) -> Catalog {
        let (workspace, mut catalog, mut seen) = (self.workspace, Catalog::default(), FxHashSet::default());
        let is_whole_tree = cluster.parent().is_some_and(|it| it.ends_with("clusters"));
        let paths = self.renderer.layout.files_under(workspace, cluster).iter();
        for file in paths.filter(|it| is_whole_tree || it.parent() == Some(cluster)).filter_map(|it| workspace.file(it))
        {
            let units = workspace.beneath(self.renderer, file).units_of(workspace, file).into_iter();
            units
                .filter(|it| it.folder().starts_with(cluster) && seen.insert(&it.id))
                .for_each(|it| catalog.add_unit(it));
        }
        catalog
    }

    /// Adds a unit's objects to their cluster, and queues the deployers among them.
    fn take(&mut self, unit: &Unit, cluster: &Arc<Path>, parent: Option<usize>) {
        self.catalogs.entry(cluster.clone()).or_default().add_unit(unit);
        for member in unit.members().filter(|it| !it.is_fragment) {
            let awaits_values = member.history().chart.as_ref().is_some_and(|it| !it.has_whole_values);
            self.enqueue(&member.object, cluster, parent, awaits_values);
        }
    }

    fn enqueue(&mut self, object: &Arc<Object>, cluster: &Arc<Path>, parent: Option<usize>, awaits_values: bool) {
        let Some(tool) = Tool::of(object).filter(|_| self.seen.len() < MOST_DEPLOYERS) else { return };
        // Two that are written apart under one name are alternatives, and each is followed.
        let identity = (object.kind(), object.namespace(), object.name(), object.root().place().file);
        if self.seen.insert((cluster.clone(), crate::model::hash(identity))) {
            self.queue.push_back(Deployer {
                object: object.clone(),
                tool,
                cluster: cluster.clone(),
                parent,
                awaits_values,
            });
        }
    }

    /// Empties the queue. A deployer waits for as long as another may yet bring what it refers to.
    fn follow(&mut self) {
        while !self.queue.is_empty() {
            self.workspace.stop_if_cancelled();
            let waiting = std::mem::take(&mut self.queue);
            let (mut ready, mut rest): (VecDeque<_>, VecDeque<_>) =
                waiting.into_iter().partition(|it| self.is_ready(it));
            if ready.is_empty() {
                // A release brings nothing that the others need, so it waits longest.
                let last = rest.iter().all(|it| it.tool == Tool::HelmRelease);
                (ready, rest) = rest.into_iter().partition(|it| last || it.tool != Tool::HelmRelease);
                ready.iter().for_each(|deployer| self.anticipate(deployer));
            }
            self.queue = rest;
            ready.into_iter().for_each(|deployer| self.visit(deployer));
        }
    }

    fn is_ready(&self, deployer: &Deployer) -> bool {
        let catalog = &self.catalogs[&deployer.cluster];
        let mut needed = references::of(deployer).into_iter().filter(|it| it.is_input);
        needed.all(|it| it.name.text() == flux::SYSTEM || catalog.find(it.kind, it.namespace, it.name.text()).is_some())
    }

    /// A Kustomization may deploy the very ConfigMap that it takes its variables from.
    fn anticipate(&mut self, deployer: &Deployer) {
        let spec = deployer.object.spec();
        let repository = self.renderer.layout.repository(self.workspace, &deployer.file(), &self.paths);
        let Some(folder) = repository.and_then(|it| below(&it.root, &it.root, spec.get("path").str()?)) else { return };
        let Some(catalog) = self.catalogs.get_mut(&deployer.cluster) else { return };
        for entry in spec.at("postBuild.substituteFrom").items() {
            let (kind, name) = (entry.get("kind").text(), entry.get("name").text());
            if catalog.find(GroupKind::built_in(kind), deployer.object.namespace(), name).is_some() {
                continue;
            }
            let files = self
                .renderer
                .layout
                .files_under(self.workspace, &folder)
                .iter()
                .filter_map(|it| self.workspace.file(it));
            let mut named =
                files.flat_map(|it| it.objects()).filter(|it| it.built_in_kind() == kind && it.name() == name);
            if let (Some(only), None) = (named.next(), named.next()) {
                catalog.add(only);
            }
        }
    }

    fn visit(&mut self, deployer: Deployer) {
        let (workspace, at, file) = (self.workspace, self.graph.vertices.len(), deployer.file());
        let parent = deployer.parent.map(|parent| &self.graph.vertices[parent]);
        let settings = workspace.file(&file).map(|it| &it.settings).or(parent.map(|it| &it.settings));
        let settings = settings.cloned().unwrap_or_default();
        let cx = Context {
            workspace,
            layout: &self.renderer.layout,
            deployer: &deployer,
            settings: &settings,
            repository: self.renderer.layout.repository(workspace, &file, &self.paths),
            catalog: &self.catalogs[&deployer.cluster],
            written: &self.written,
            own_addresses: &self.own_addresses,
            variables: parent.and_then(|it| it.order.variables.as_ref()),
        };
        let order = match deployer.tool {
            Tool::FluxKustomization => flux::order(&cx),
            Tool::HelmRelease => release::order(&cx),
            Tool::Application => argo::order(&cx),
            Tool::ApplicationSet => {
                let applications = application_set::applications(&cx);
                let Deployer { cluster, parent, awaits_values, .. } = deployer;
                return applications.iter().for_each(|it| self.enqueue(it, &cluster, parent, awaits_values));
            }
        };
        let vertex = Vertex { deployer, order, settings, build: OnceLock::new() };
        let mut is_followed = true;
        for source in &vertex.order.sources {
            if let Source::Chart(release) = source {
                self.graph.releases.entry(release.chart.clone()).or_default().push(at);
                release.files.iter().for_each(|it| self.graph.readers.entry(it.path().clone()).or_default().push(at));
                is_followed = self.renderer.files.iter().any(|it| it.starts_with(&release.chart));
            } else if !matches!(source, Source::Unknown(_)) {
                is_followed = true;
                break;
            }
        }
        for file in vertex.files() {
            self.graph.written_in.entry(file).or_default().push(at);
        }
        if is_followed {
            let build = vertex.build(workspace, self.renderer).clone();
            build.files.iter().for_each(|it| self.graph.readers.entry(it.path().clone()).or_default().push(at));
            self.graph.folders.extend(build.folders.iter().cloned());
            self.take(&build.unit, &vertex.deployer.cluster, Some(at));
        }
        self.graph.vertices.push(vertex);
    }

    fn finish(self) -> Graph {
        let Self { mut graph, catalogs, written, renderer, .. } = self;
        let (mut problems, jumps) = references::check(&graph.vertices, &catalogs, &written);
        problems.extend(conflicts::check(&graph.vertices));
        let mut seen = FxHashSet::default();
        for problem in problems.into_iter().filter(|it| seen.insert(it.place.clone())) {
            graph.problems.entry(problem.place.file.clone()).or_default().push(problem);
        }
        jumps.into_iter().for_each(|jump| graph.jumps.entry(jump.0.file.clone()).or_default().push(jump));
        if renderer.builds.len() > 2 * graph.vertices.len() {
            let present: FxHashSet<UnitId> = graph.vertices.iter().map(|it| it.deployer.unit_id()).collect();
            renderer.builds.retain(|id, _| present.contains(id));
        }
        graph
    }
}

impl Vertex {
    /// The files that it is written in. For a release, only those that can change what its chart gives.
    fn files(&self) -> FxHashSet<Arc<Path>> {
        let object = &self.deployer.object;
        if self.deployer.tool != Tool::HelmRelease {
            return object.tree().sources().map(|tree| tree.file().clone()).collect();
        }
        let parts = ["values", "valuesFrom", "postRenderers", "chart", "chartRef"].map(|key| object.spec().get(key));
        let nodes = parts.into_iter().flat_map(|it| it.descendants()).chain([object.root()]);
        nodes.map(|node| node.origin().tree().file().clone()).collect()
    }
}

/// By Flux's convention a cluster is a folder in `clusters`. Elsewhere a root's own folder stands for one.
fn cluster_of(folder: &Path) -> Arc<Path> {
    folder.ancestors().find(|it| it.parent().is_some_and(|it| it.ends_with("clusters"))).unwrap_or(folder).into()
}
