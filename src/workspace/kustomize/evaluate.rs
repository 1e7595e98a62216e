//! The steps of a build, in Kustomize's order.

use std::path::Path;
use std::sync::Arc;

use super::kustomization::field;
use super::references::Aliases;
use super::resource::Resource;
use super::resources::Resources;
use super::trace::{Inheritance, Replay, Run, Trace};
use super::{Fault, Kustomization, MAX_NESTING, MAX_PARTS, Problem, Refusal, Role, Unparsed, transform};
use crate::workspace::{File, Workspace};
use crate::yaml::{Draft, Kind, Node};

pub struct Evaluation<'a> {
    pub workspace: &'a Workspace,
    pub problems: Vec<Problem>,
    /// The patches that met no object.
    pub unapplied: Vec<Resource>,
    /// Whether an `openapi` file says how lists merge.
    pub has_own_schema: bool,
    pub trace: Trace,
    /// Set if only a part of the build is wanted.
    pub replay: Option<Replay<'a>>,
    /// The kustomizations that are being built, each with the entry that it is following.
    trail: Vec<(&'a Path, Draft)>,
}

impl<'a> Evaluation<'a> {
    pub fn new(workspace: &'a Workspace, replay: Option<Replay<'a>>) -> Self {
        let (problems, unapplied, trail) = Default::default();
        let mut trace = Trace::default();
        trace.parts = replay.as_ref().map_or(0, |replay| replay.earlier.parts);
        Self { workspace, problems, unapplied, has_own_schema: false, trace, replay, trail }
    }

    pub fn build(&mut self, own: &'a Kustomization) -> Resources {
        let mut resources = Resources::default();
        self.run(own, &mut resources);
        resources.all.iter().for_each(|it| self.trace.note_step(it, it.is_deployed()));
        resources
    }

    /// Says that the step in hand needs all of the objects.
    pub fn spoil_replay(&mut self) {
        self.replay.iter_mut().for_each(|replay| replay.is_spoilt = true);
    }

    pub fn report(&mut self, node: Node, fault: Fault) {
        self.problems.push(Problem { place: node.mark(), field: node.path_from(node.tree().root()), fault });
    }

    pub fn refuse(&mut self, value: &Draft, refusal: Refusal) {
        self.report(value.origin(), Fault::Refused(refusal));
    }

    /// Whether the kustomization in hand is the one that is being built, and not a part of it.
    pub fn is_outermost(&self) -> bool {
        self.trail.is_empty()
    }

    /// Counts work towards the limit, and says whether it may be done.
    pub fn spend(&mut self, parts: usize, cause: &Draft) -> bool {
        let was_within = self.trace.parts <= MAX_PARTS;
        self.trace.parts += parts;
        if was_within && self.trace.parts > MAX_PARTS {
            let outermost = self.trail.first().map_or(cause, |(_, entry)| entry).clone();
            self.report(outermost.origin(), Fault::TooLarge);
        }
        self.trace.parts <= MAX_PARTS
    }

    /// Builds on `resources`, which are those of its parent for a component, and otherwise none.
    fn run(&mut self, own: &'a Kustomization, resources: &mut Resources) {
        let root = own.object.root();
        let get = |name: &str| Draft::of(own.tree(), field(root, name));
        resources.is_open |= !own.tree().errors().is_empty() || (own.is_component() && self.trail.is_empty());
        self.has_own_schema |= field(root, "openapi").is_set();
        for list in [field(root, "resources"), field(root, "bases")] {
            resources.is_open |= list.is_open() || list.kind() == Kind::Unknown;
            for entry in list.items() {
                if !self.passes_by(own, entry) {
                    self.include(own, &Draft::of(own.tree(), entry), resources);
                }
            }
        }
        let run = self.trail.iter().fold(Run::default(), |run, (_, entry)| run.through(entry));
        self.inherit(run);
        for entry in get("configurations").items() {
            let documents = self.documents(own, &entry);
            self.trace.configurations.extend(documents.into_iter().flatten());
        }
        get("crds").items().iter().for_each(|entry| _ = self.file(own, entry, Role::Config));
        for (list, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            get(list).items().iter().for_each(|it| self.generate(own, kind, it, &get("generatorOptions"), resources));
        }
        get("generators").items().iter().for_each(|entry| _ = self.documents(own, entry));
        let makers = ["generators", "helmCharts", "helmChartInflationGenerator"];
        resources.is_open |= makers.iter().any(|name| !field(root, name).is_empty());
        get("components").items().iter().for_each(|entry| self.include(own, entry, resources));

        get("patchesStrategicMerge").items().iter().for_each(|it| self.patch(own, it, &it.map(), resources));
        get("patches").items().iter().for_each(|entry| self.patch_entry(own, entry, resources));
        transform::namespace(&get("namespace"), resources);
        transform::affixes(&get("namePrefix"), &get("nameSuffix"), resources);
        get("labels").items().iter().for_each(|entry| transform::labels(entry, &self.trace.configurations, resources));
        transform::common_labels(&get("commonLabels"), &self.trace.configurations, resources);
        transform::common_annotations(&get("commonAnnotations"), resources);
        get("patchesJson6902").items().iter().for_each(|entry| self.patch_entry(own, entry, resources));
        get("replicas").items().iter().for_each(|entry| self.scale(entry, resources));
        transform::images(&get("images").items(), resources);
        get("replacements").items().iter().for_each(|entry| self.replace(own, entry, resources));
        get("transformers").items().iter().for_each(|entry| self.transformers(own, entry, resources));
        if !own.tree().errors().is_empty() {
            resources.doubt(resources.positions());
        }
        let aliases = match &self.replay {
            Some(replay) => replay.earlier.runs.get(&run).and_then(|it| it.aliases.as_ref()),
            None => Aliases::of(resources).map(|it| &*self.trace.runs.entry(run).or_default().aliases.insert(it)),
        };
        if let Some(aliases) = aliases {
            aliases.relink(&self.trace.configurations, resources);
        }
    }

    /// Notes what the bases so far have left behind or, in a replay that passed them by, takes that up.
    fn inherit(&mut self, run: Run) {
        let (configurations, has_own_schema) = (self.trace.configurations.len(), self.has_own_schema);
        match self.replay.as_ref().map(|replay| replay.earlier) {
            None => _ = self.trace.runs.insert(run, Inheritance { configurations, has_own_schema, aliases: None }),
            Some(earlier) => {
                let Some(then) = earlier.runs.get(&run) else { return self.spoil_replay() };
                self.trace.configurations = earlier.configurations[..then.configurations].to_vec();
                self.has_own_schema = then.has_own_schema;
            }
        }
    }

    fn scale(&mut self, entry: &Draft, resources: &mut Resources) {
        let (name, is_found) = (entry.get("name"), transform::replicas(entry, resources));
        let is_configured = || self.trace.configurations.iter().any(|it| it.get("replicas").is_set());
        if !is_found && name.kind() == Kind::Str && !is_configured() && resources.are_all_known() {
            self.refuse(&name, Refusal::NoSuchWorkload(name.text().to_owned()));
        }
    }

    fn kustomization_at(&self, own: &Kustomization, entry: Node) -> Option<&'a Kustomization> {
        self.workspace.kustomization_in(own.path_at(entry)?)?.kustomization()
    }

    /// Whether this is a replay, and an entry of `resources` has no bearing on its objects.
    fn passes_by(&self, own: &Kustomization, entry: Node) -> bool {
        let Some(replay) = &self.replay else { return false };
        let is_on_the_way = own.path_at(entry).is_some_and(|path| replay.paths.contains(&**path));
        let is_component = || self.kustomization_at(own, entry).is_some_and(Kustomization::is_component);
        !(is_on_the_way || (replay.earlier.has_component_as_base && is_component()))
    }

    fn include(&mut self, own: &'a Kustomization, entry: &Draft, resources: &mut Resources) {
        let inner = self.kustomization_at(own, entry.origin());
        let is_in_components = entry.origin().parent().is_some_and(|it| it.name().eq_ignore_ascii_case("components"));
        self.trace.has_component_as_base |= !is_in_components && inner.is_some_and(Kustomization::is_component);
        let is_followed = match inner {
            Some(inner) => {
                self.trail.push((&own.folder, entry.clone()));
                let is_followed = self.descend(inner, entry, resources);
                self.trail.pop();
                is_followed
            }
            None => self.file(own, entry, Role::Resource).is_some_and(|file| {
                let is_affordable = self.spend(1 + file.objects().count(), entry);
                if is_in_components {
                    self.spoil_replay();
                }
                for (number, object) in file.objects().enumerate().filter(|_| is_affordable) {
                    if self.replay.as_ref().is_none_or(|it| it.objects.contains(&(file.path().clone(), number))) {
                        let resource = Resource::of(number, object);
                        self.trace.note_step(&resource, ());
                        resources.push(resource);
                    }
                }
                is_affordable && is_whole(file)
            }),
        };
        if !is_followed && entry.is_set() {
            resources.is_open = true;
            if is_in_components {
                resources.doubt(resources.positions());
            }
        }
    }

    fn descend(&mut self, inner: &'a Kustomization, entry: &Draft, resources: &mut Resources) -> bool {
        // Bases that each include the next twice would double the work at every level.
        if !self.spend(1 + self.trail.len(), entry) {
            return false;
        }
        if let Some(start) = self.trail.iter().position(|(folder, _)| **folder == *inner.folder) {
            let cycle: Vec<Draft> = self.trail[start..].iter().map(|(_, entry)| entry.clone()).collect();
            cycle.iter().for_each(|entry| self.report(entry.origin(), Fault::Cycle));
            return false;
        }
        if self.trail.len() >= MAX_NESTING {
            let outermost = self.trail[0].1.clone();
            self.report(outermost.origin(), Fault::TooDeep);
            return false;
        }
        if inner.is_component() {
            self.run(inner, resources);
        } else {
            let mut built = Resources::default();
            self.run(inner, &mut built);
            resources.append(built);
        }
        true
    }

    /// The YAML file that `entry` names. Reports one that is known not to be there.
    pub fn file(&mut self, own: &Kustomization, entry: &Draft, role: Role) -> Option<&'a Arc<File>> {
        let path = own.path_at(entry.origin())?;
        let file = self.workspace.file(path).inspect(|file| self.trace.note_file(file, role));
        let fault = match (self.workspace.unparsed(path).filter(|_| file.is_none()), role) {
            (Some(Unparsed::Missing), Role::Env | Role::Data) => Fault::MissingInput,
            (Some(Unparsed::Missing), _) | (Some(Unparsed::Folder), Role::Patch) => Fault::MissingFile,
            (Some(Unparsed::Folder), Role::Resource) => Fault::NoKustomization,
            _ => return file,
        };
        self.report(entry.origin(), fault);
        None
    }

    /// The documents that `entry` holds or names, unless they cannot be had.
    pub fn documents(&mut self, own: &Kustomization, entry: &Draft) -> Option<Vec<Draft>> {
        let documents = match own.inline_at(entry.origin()) {
            Some(inline) => inline,
            None => {
                let is_patch = entry.origin().ancestors().any(|it| it.name().starts_with("patches"));
                let file = self.file(own, entry, if is_patch { Role::Patch } else { Role::Config })?;
                file.stream.refusal().is_none().then(|| file.stream.documents())?
            }
        };
        Some(documents.iter().map(|it| Draft::of(&it.tree, it.tree.root())).filter(Draft::is_set).collect())
    }

    /// Follows the built-in transformers that can be said in a kustomization's own fields too.
    fn transformers(&mut self, own: &Kustomization, entry: &Draft, resources: &mut Resources) {
        let Some(documents) = self.documents(own, entry) else { return resources.doubt(resources.positions()) };
        for config in documents {
            let specs = config.get("fieldSpecs").items();
            match if config.text_of("apiVersion") == "builtin" { config.text_of("kind") } else { "" } {
                "LabelTransformer" => transform::pairs(&config.get("labels"), &specs, resources),
                "AnnotationsTransformer" => transform::pairs(&config.get("annotations"), &specs, resources),
                "NamespaceTransformer" => transform::namespace_transformer(&config, resources),
                "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer" => {
                    transform::affixes_at(&config.get("prefix"), &config.get("suffix"), &specs, resources);
                }
                "ImageTagTransformer" => transform::images(&[config.get("imageTag")], resources),
                "ReplicaCountTransformer" => _ = transform::replicas(&config.get("replica"), resources),
                "PatchTransformer" | "PatchJson6902Transformer" => self.patch_entry(own, &config, resources),
                "ReplacementTransformer" => {
                    config.get("replacements").items().iter().for_each(|entry| self.replace(own, entry, resources));
                }
                _ => resources.doubt(resources.positions()),
            }
        }
    }
}

/// Whether each of the file's objects could be made out.
pub fn is_whole(file: &File) -> bool {
    let mut trees = file.stream.documents().iter().map(|document| &document.tree);
    file.stream.refusal().is_none() && trees.all(|tree| tree.errors().is_empty() && !tree.is_templated())
}
