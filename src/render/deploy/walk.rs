//! Finds every deployer, by following each cluster from its root.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::helmfile::has_helmfile_name;
use super::reach::{Reach, Targets};
use super::repository::{NamedPaths, Repository, below};
use super::{
    Context, Deployer, Graph, Role, Root, Tool, conflicts, holds_deployers, naming, owner_of, references, tool_of,
};
use crate::kube::Object;
use crate::model::rule::LIMIT_EXCEEDED;
use crate::model::{File, Problem, Unit, UnitId, hash};
use crate::render::{NotDeployed, Plan, Reader, Source, helm};
use crate::yaml::{Extent, Node};

const MOST_DEPLOYERS: usize = 20_000;
/// How often one template's deployer may lie below itself, as in a chart that serves each level of an app of apps.
const MOST_RECURRENCES: usize = 5;

pub fn graph(reader: Reader) -> Graph {
    let mut files: Vec<&Arc<File>> = reader.pipeline.deployers.files.iter().filter_map(|it| reader.file(it)).collect();
    files.sort_by_key(|file| file.path());
    let mut walk = Walk::new(reader, &files);
    // One that another names is followed from there, and as a rule lies deeper or has no name that its tool looks for.
    let mut tool_files: Vec<_> = files.iter().filter_map(|file| Some((*file, owner_of(file)?))).collect();
    tool_files.sort_by_key(|(file, _)| (!has_helmfile_name(file.path()), file.path().components().count()));
    for (file, tool) in tool_files {
        walk.start_at_tool_file(file, tool);
    }
    files.retain(|file| holds_deployers(file));
    // What another deployer reaches is followed from there, with that one's patches. So such files come later.
    let order = |file: &&Arc<File>| {
        let only_releases = file.objects().filter_map(|it| as_deployer(it)).all(|it| it == Role::Release);
        // An example that points to a real root must not take that root's place.
        let is_example = reader.evidence_on(file).is_some();
        let reach = walk.targets.reach(reader, file);
        (is_example || only_releases || reach != Reach::None, is_example, only_releases, reach)
    };
    files.sort_by_cached_key(order);
    let root_count = files.partition_point(|it| !order(it).0);
    let (roots, others) = files.split_at_mut(root_count);
    walk.targets.sort_outermost_first(reader, others);
    others.sort_by_cached_key(order);
    for batch in [&*roots].into_iter().chain(others.chunks(1)) {
        batch.iter().for_each(|file| walk.start_at(file));
        walk.follow();
    }
    walk.finish()
}

/// The role of an object that can be followed as a deployer. A template must be rendered first.
fn as_deployer(object: &Object) -> Option<Role> {
    let (_, role) = tool_of(object)?;
    (role != Role::Input && !object.is_template()).then_some(role)
}

/// Where a deployer was found.
#[derive(Clone, Copy)]
enum Holder<'u> {
    /// In a unit that nothing deploys.
    Root(&'u UnitId),
    /// In what the deployer at this position deploys.
    Deployer(usize),
}

impl Holder<'_> {
    fn parent(self) -> Option<usize> {
        match self {
            Self::Root(_) => None,
            Self::Deployer(at) => Some(at),
        }
    }
}

struct Walk<'a> {
    reader: Reader<'a>,
    graph: Graph,
    queue: VecDeque<Deployer>,
    /// The deployers that have been queued, each with its cluster.
    seen: FxHashSet<(Arc<Path>, u64)>,
    /// The units whose deployers have been taken as roots.
    started: FxHashSet<UnitId>,
    /// The objects of each cluster so far.
    catalogs: FxHashMap<Arc<Path>, Catalog>,
    /// The objects of tools as they are written, in whatever cluster.
    written: Catalog,
    own_addresses: Vec<String>,
    /// The limits that were passed.
    problems: Vec<Problem>,
    paths: NamedPaths,
    targets: Targets,
}

impl<'a> Walk<'a> {
    fn new(reader: Reader<'a>, files: &[&Arc<File>]) -> Self {
        let (graph, queue, seen, started, catalogs, written, own_addresses, paths, targets) = Default::default();
        let problems = Vec::new();
        let mut walk =
            Self { reader, graph, queue, seen, started, catalogs, written, own_addresses, problems, paths, targets };
        let mut named = Vec::new();
        for object in files.iter().flat_map(|file| file.objects()) {
            walk.written.add(object);
            let Some((tool, _)) = tool_of(object) else { continue };
            walk.own_addresses.extend(tool.own_address(object).map(str::to_owned));
            if let Some(implied) = tool.implied_by(reader, object) {
                walk.own_addresses.extend(tool.own_address(&implied).map(str::to_owned));
                walk.written.add(&Arc::new(implied));
            }
            if as_deployer(object).is_some() {
                named.extend(tool.folders(object).into_iter().map(|path| (object.tree().file(), path)));
            }
        }
        walk.paths = NamedPaths::new(named.iter().filter_map(|(_, path)| path.str()).map(str::to_owned).collect());
        for (file, path) in named {
            if reader.file(file).is_some_and(|it| reader.evidence_on(it).is_some()) {
                continue;
            }
            if let Some(repository) = walk.repository(file)
                && let Some(folder) = below(&repository.root, &repository.root, path.text())
            {
                walk.targets.add(file, &folder, &repository.root);
            }
        }
        walk
    }

    fn repository(&self, file: &Path) -> Option<Arc<Repository>> {
        self.reader.pipeline.layout.repositories().of(self.reader, file, &self.paths)
    }

    /// Takes the deployers that a file has a part in as roots, unless they have been followed from another.
    fn start_at(&mut self, file: &'a File) {
        let is_template = file.objects().any(|it| it.is_template());
        if is_template && self.graph.readers(file.path()).iter().any(|it| it.has_chart()) {
            return;
        }
        for unit in self.reader.own_units_of(file) {
            if self.graph.supersedes(unit) || !self.started.insert(unit.id.clone()) {
                continue;
            }
            let roots = self.deployers_of_itself(unit);
            let cluster = match &unit.id.variant {
                // A chart's sets of values are alternatives, which as a rule go to different clusters.
                Some(values) if unit.is_chart() => {
                    let plan = helm::plan_by_id(self.reader, &unit.id);
                    let name = plan.and_then(|it| it.environment.as_deref()).unwrap_or(values);
                    unit.folder().join(name.replace('/', "-")).into()
                }
                // A root may stand for one of several clusters in such a folder, as `clusters/prod/00` does.
                _ => {
                    let own = cluster_of(unit.folder());
                    roots.iter().map(|(_, folder)| folder).find(|it| it.starts_with(&own)).cloned().unwrap_or(own)
                }
            };
            if !self.catalogs.contains_key(&cluster) {
                self.catalogs.insert(cluster.clone(), self.bootstrapped(&cluster));
            }
            if !roots.is_empty() {
                self.catalogs.entry(cluster.clone()).or_default().add_unit(unit);
                roots.iter().for_each(|(root, _)| self.enqueue(root, &cluster, Holder::Root(&unit.id), false));
                self.follow();
            }
            if !self.graph.supersedes(unit) {
                self.take(unit, &cluster, Holder::Root(&unit.id));
            }
        }
    }

    fn start_at_tool_file(&mut self, file: &Arc<File>, tool: &'static dyn Tool) {
        if self.graph.written_in.contains_key(file.path()) {
            return;
        }
        let root = UnitId { file: file.path().clone(), variant: None };
        let not_deployed = self.evidence_against(&root, tool, None);
        for Root { cluster, environment, object, plan } in tool.roots_in(self.reader, file) {
            let tree = Arc::new(object.freeze(Extent::Whole));
            let object = Arc::new(Object::new(&tree, tree.root()));
            self.catalogs.entry(cluster.clone()).or_default();
            let (role, root) = (Role::Release, root.clone());
            let deployer = Deployer {
                object,
                tool,
                role,
                cluster,
                parent: None,
                lacks_parent: false,
                awaits_values: false,
                root,
                not_deployed,
            };
            self.visit(deployer, |cx| {
                let mut plan = plan(cx);
                plan.environment = Some(environment);
                plan
            });
        }
    }

    /// What shows that a root deployer in a unit is not deployed.
    fn evidence_against(&self, root: &UnitId, tool: &dyn Tool, deployer: Option<&Object>) -> Option<NotDeployed> {
        let file = self.reader.file(&root.file)?;
        if file.settings.environments.iter().any(|it| it.covers(&root.file)) {
            return None;
        }
        if self.reader.is_stand_in_for_environments(root) {
            return Some(NotDeployed::ChartAlone);
        }
        let evidence = self.reader.evidence_on(file)?;
        if evidence != NotDeployed::SourceIgnored {
            return Some(evidence);
        }
        // A root that is applied by hand need not be in the source itself, so long as what it deploys is.
        let repository = self.repository(&root.file);
        let is_in_source = |path: Node| {
            let folder = repository.as_ref().and_then(|it| below(&it.root, &it.root, path.text()));
            let first = folder.and_then(|it| self.reader.files_under(&it).first());
            first.is_some_and(|it| self.reader.evidence_on_folders(it).is_none())
        };
        let deploys_source = deployer.is_some_and(|it| tool.folders(it).into_iter().any(is_in_source));
        (tool.heeds_source_ignore() && !deploys_source).then_some(evidence)
    }

    /// The deployers in a kustomization that deploy that very kustomization, each with the folder that it names. The others
    /// in it are their children, and get their variables.
    fn deployers_of_itself(&self, unit: &'a Unit) -> Vec<(&'a Arc<Object>, Arc<Path>)> {
        let mut found = Vec::new();
        if unit.is_chart() {
            return found;
        }
        let Some(repository) = self.repository(&unit.id.file) else { return found };
        for object in unit.members().filter(|it| !it.is_fragment).map(|it| &it.object) {
            let Some((tool, Role::Deployer)) = tool_of(object) else { continue };
            let paths = tool.folders(object).into_iter().filter_map(|it| it.str());
            let mut folders = paths.filter_map(|it| below(&repository.root, &repository.root, it));
            if let Some(folder) = folders.find(|it| unit.is_rendered() && unit.folder().starts_with(it)) {
                found.push((object, folder.into()));
            }
        }
        found
    }

    /// What lies in a cluster's folder, which is applied with its root deployers.
    fn bootstrapped(&self, cluster: &Path) -> Catalog {
        let (mut catalog, mut seen) = (Catalog::default(), FxHashSet::default());
        let is_whole_tree = cluster.parent().is_some_and(|it| it.ends_with("clusters"));
        let paths = self.reader.files_under(cluster).iter().filter(|it| is_whole_tree || it.parent() == Some(cluster));
        for unit in paths.filter_map(|it| self.reader.file(it)).flat_map(|it| self.reader.own_units_of(it)) {
            if unit.folder().starts_with(cluster) && seen.insert(&unit.id) {
                catalog.add_unit(unit);
            }
        }
        catalog
    }

    /// Adds a unit's objects to their cluster, and queues the deployers among them.
    fn take(&mut self, unit: &Unit, cluster: &Arc<Path>, holder: Holder) {
        self.catalogs.entry(cluster.clone()).or_default().add_unit(unit);
        let above = holder.parent().map(|at| &self.graph.deployers[at]);
        let inherits = above.is_some_and(|(deployer, plan)| deployer.awaits_values && plan.generates_deployers());
        for member in unit.members().filter(|it| !it.is_fragment) {
            let awaits_values = inherits || member.history().chart.as_ref().is_some_and(|it| !it.has_whole_values);
            self.enqueue(&member.object, cluster, holder, awaits_values);
        }
    }

    fn enqueue(&mut self, object: &Arc<Object>, cluster: &Arc<Path>, holder: Holder, awaits_values: bool) {
        let Some((tool, role)) = tool_of(object) else { return };
        if as_deployer(object).is_none() {
            return;
        }
        // Two that are written apart under one name are alternatives, and each is followed.
        let identity = (object.kind(), object.namespace(), object.name(), object.root().place().file);
        if !self.seen.insert((cluster.clone(), hash(identity))) {
            return;
        }
        let parent = holder.parent();
        if let Some(message) = self.passed_limit(object, parent) {
            return self.problems.push(Problem::at(&LIMIT_EXCEEDED, object.root().get("kind"), message));
        }
        let (object, cluster) = (object.clone(), cluster.clone());
        let (root, not_deployed) = match holder {
            Holder::Root(unit) => (unit.clone(), self.evidence_against(unit, tool, Some(&object))),
            Holder::Deployer(at) => (self.graph.deployers[at].0.root.clone(), self.graph.deployers[at].0.not_deployed),
        };
        let lacks_parent = parent.is_none() && role == Role::Deployer && self.lies_below_patches(&root, &object);
        self.queue.push_back(Deployer {
            object,
            tool,
            role,
            cluster,
            parent,
            lacks_parent,
            awaits_values,
            root,
            not_deployed,
        });
    }

    /// Whether a root lies below a kustomization that is deployed and does not list it, or in a folder that another
    /// deployer names in a repository that patches all of its kind.
    fn lies_below_patches(&self, root: &UnitId, deployer: &Object) -> bool {
        if root.file.ancestors().any(|it| self.graph.folders.contains(it)) {
            return true;
        }
        if self.reader.file(&root.file).is_none_or(|it| self.targets.reach(self.reader, it) != Reach::Folder) {
            return false;
        }
        let patching = Vec::from_iter(self.reader.files_that_patch_every(deployer.kind()));
        !patching.is_empty() && !patching.contains(&&deployer.root().place().file)
    }

    /// Why a deployer is not followed, if it is one too many.
    fn passed_limit(&self, object: &Object, parent: Option<usize>) -> Option<String> {
        let kind = object.kind();
        if self.seen.len() > MOST_DEPLOYERS {
            return Some(format!("This {kind} is past the limit of {MOST_DEPLOYERS} deployers, and is not followed."));
        }
        let above = std::iter::successors(parent, |at| self.graph.deployers[*at].0.parent);
        let above = above.map(|at| &self.graph.deployers[at].0.object);
        let recurrences: Vec<_> = above.filter(|it| it.root().place() == object.root().place()).collect();
        if recurrences.iter().any(|it| it.spec().same_value(object.spec())) {
            return Some(format!(
                "This {kind} deploys itself again under a new name, without end. It is not followed."
            ));
        }
        (recurrences.len() >= MOST_RECURRENCES).then(|| {
            format!(
                "This {kind} deploys itself more than the limit of {MOST_RECURRENCES} levels deep, and is not followed."
            )
        })
    }

    /// Empties the queue. A deployer waits for as long as another may yet bring what it refers to.
    fn follow(&mut self) {
        while !self.queue.is_empty() {
            self.reader.stop_if_cancelled();
            let waiting = std::mem::take(&mut self.queue);
            let (mut ready, mut rest): (VecDeque<_>, VecDeque<_>) =
                waiting.into_iter().partition(|it| self.is_ready(it));
            if ready.is_empty() {
                let only_releases = rest.iter().all(|it| it.role == Role::Release);
                (ready, rest) = rest.into_iter().partition(|it| only_releases || it.role != Role::Release);
                ready.iter().filter(|it| it.role == Role::Deployer).for_each(|it| self.anticipate(it));
            }
            self.queue = rest;
            ready.into_iter().for_each(|deployer| self.visit(deployer, |cx| cx.deployer.tool.follow(cx)));
        }
    }

    fn is_ready(&self, deployer: &Deployer) -> bool {
        let catalog = &self.catalogs[&deployer.cluster];
        let mut needed = deployer.references().into_iter().filter(|it| it.is_input && !it.is_built_in);
        needed.all(|it| catalog.find(it.kind, it.namespace, it.name.text()).is_some())
    }

    /// A deployer may itself deploy the ConfigMap that it takes its variables from.
    fn anticipate(&mut self, deployer: &Deployer) {
        let path = deployer.tool.folders(&deployer.object).first().and_then(|it| it.str());
        let repository = self.repository(&deployer.file());
        let Some(folder) = repository.zip(path).and_then(|(it, path)| below(&it.root, &it.root, path)) else { return };
        let Some(catalog) = self.catalogs.get_mut(&deployer.cluster) else { return };
        for reference in deployer.references().into_iter().filter(|it| it.is_input && it.kind.group.is_empty()) {
            let name = reference.name.text();
            if catalog.find(reference.kind, reference.namespace, name).is_some() {
                continue;
            }
            let files = self.reader.files_under(&folder).iter().filter_map(|it| self.reader.file(it));
            let mut named = files.flat_map(|it| it.objects());
            let mut next = || named.find(|it| it.built_in_kind() == reference.kind.name && it.name() == name);
            if let (Some(only), None) = (next(), next()) {
                catalog.add(only);
            }
        }
    }

    fn visit(&mut self, deployer: Deployer, plan: impl FnOnce(&Context) -> Plan) {
        let parent = deployer.parent.map(|parent| &self.graph.deployers[parent].1);
        let own_settings = self.reader.file(&deployer.file()).map(|it| &it.settings);
        let cx = Context {
            reader: self.reader,
            deployer: &deployer,
            settings: own_settings.or(parent.map(|it| &it.settings)).cloned().unwrap_or_default(),
            repository: self.repository(&deployer.file()),
            catalog: &self.catalogs[&deployer.cluster],
            written: &self.written,
            own_addresses: &self.own_addresses,
            parent,
        };
        let plan = plan(&cx);
        self.add(deployer, plan);
    }

    fn add(&mut self, deployer: Deployer, plan: Plan) {
        let at = self.graph.deployers.len();
        for release in plan.releases() {
            self.graph.releases.entry(release.chart.clone()).or_default().push(at);
            release.files.iter().for_each(|it| self.graph.readers.entry(it.path().clone()).or_default().push(at));
        }
        let mut written_in = FxHashSet::from_iter(deployer.tool.written_in(&deployer.object));
        written_in.extend(plan.files.iter().map(|it| it.path().clone()));
        for file in written_in {
            self.graph.written_in.entry(file).or_default().push(at);
        }
        let build = plan.sources.iter().any(|it| self.may_bring_deployers(it)).then(|| self.reader.build(&plan));
        let (cluster, is_example, has_chart) =
            (deployer.cluster.clone(), deployer.not_deployed.is_some(), plan.has_chart());
        self.graph.positions.insert(plan.id.clone(), at);
        self.graph.deployers.push((deployer, plan));
        let Some(build) = build else { return };
        // What only an example deploys still stands by itself, unless it is a part of that example.
        let reader = self.reader;
        let takes_over =
            |file: Option<&Arc<File>>| !is_example || file.is_none_or(|it| reader.evidence_on(it).is_some());
        for file in build.files.iter().chain(&build.text_files) {
            self.graph.readers.entry(file.clone()).or_default().push(at);
            if !has_chart && takes_over(reader.file(file)) {
                self.graph.built_files.insert(file.clone());
            }
        }
        self.graph.folders.extend(build.folders.iter().filter(|it| takes_over(reader.recipe_in(it))).cloned());
        self.take(&build.unit, &cluster, Holder::Deployer(at));
    }

    /// A chart is slow to render, so that waits until it is asked about, unless it has templates of deployers.
    fn may_bring_deployers(&self, source: &Source) -> bool {
        match source {
            Source::Chart(release) => self.reader.has_deployers_below(&release.chart),
            Source::Files(_) | Source::Kustomize { .. } | Source::Objects(_) | Source::Generated(_) => true,
            Source::NotFollowed(_) => false,
        }
    }

    fn finish(self) -> Graph {
        let Self { reader, mut graph, catalogs, written, problems: passed_limits, .. } = self;
        let (mut problems, jumps) = references::check(&graph.deployers, &catalogs, &written);
        problems.splice(..0, passed_limits);
        problems.extend(conflicts::check(reader, &graph.deployers));
        for problem in problems {
            let of_file = graph.problems.entry(problem.place.file.clone()).or_default();
            match of_file.iter_mut().find(|it| it.place == problem.place) {
                Some(first) => first.found_in.extend(problem.found_in),
                None => of_file.push(problem),
            }
        }
        for jump in jumps {
            graph.jumps.entry(jump.0.file.clone()).or_default().push(jump);
        }
        graph.cluster_names = naming::cluster_names(reader, &graph.deployers);
        let present: FxHashSet<&UnitId> = graph.plans().map(|it| &it.id).collect();
        reader.pipeline.builds.retain(|unit| unit.deployer.is_none() || present.contains(&unit.id));
        graph
    }
}

/// By Flux's convention a cluster is a folder in `clusters`. Elsewhere a root's own folder stands for one.
fn cluster_of(folder: &Path) -> Arc<Path> {
    folder.ancestors().find(|it| it.parent().is_some_and(|it| it.ends_with("clusters"))).unwrap_or(folder).into()
}
