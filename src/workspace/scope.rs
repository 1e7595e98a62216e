//! What an object is deployed with.
//!
//! Among plain files a reference resolves nearest first: the same file, the same folder, then the workspace if that
//! has exactly one candidate. Whatever is ambiguous resolves to nothing.

use std::cmp::Ordering;

use super::index::{Answer, Home, Key, Reach};
use super::kustomize::Build;
use super::reads::{Log, Shelf};
use super::{File, Settings, Workspace};
use crate::kube::{LimitRanges, Object, Pod, Selector, Value, Version, pods_by_shape};

/// The most objects that one lookup returns. More than this is no real deployment, and would make checking quadratic.
const MOST: usize = 32;

/// An object, seen together with what it is deployed with. Lookups return the scopes of the objects that they find.
#[derive(Clone)]
pub struct Scope<'a> {
    pub object: &'a Object,
    pub version: Version,
    pub settings: &'a Settings,
    pub(super) workspace: &'a Workspace,
    /// Set for a template, which is not known to be deployed with anything.
    pub(super) is_alone: bool,
    home: Home,
    pub(super) build: Option<&'a Build>,
    pub(super) reads: Log,
}

impl<'a> Scope<'a> {
    /// `None` for a fragment (a patch or a template), which cannot be judged as it stands.
    pub fn of(workspace: &'a Workspace, file: &'a File, object: &'a Object) -> Option<Self> {
        Some(Self::even_of_fragment(workspace, file, object)).filter(|scope| !scope.is_fragment(object))
    }

    /// For looking things up from an object that may be incomplete, or not in `file` yet. Never for judging it.
    pub fn even_of_fragment(workspace: &'a Workspace, file: &'a File, object: &'a Object) -> Self {
        if let Some(build) = workspace.nearest_build(file) {
            return Self::in_build(workspace, build, object);
        }
        let (settings, home) = (&*file.settings, file.home);
        Self {
            object,
            version: settings.kubernetes_version,
            settings,
            workspace,
            is_alone: object.is_template(),
            home,
            build: None,
            reads: Log::default(),
        }
    }

    /// An object among those of a build, which sees no others.
    pub fn in_build(workspace: &'a Workspace, build: &'a Build, object: &'a Object) -> Self {
        let (settings, is_alone) = (&*build.settings, object.is_template());
        let (version, home, reads) = (settings.kubernetes_version, Home::BUILT, Log::default());
        Self { object, version, settings, workspace, is_alone, home, build: Some(build), reads }
    }

    pub fn is_built(&self) -> bool {
        self.build.is_some()
    }

    /// Whether it is deployed with objects that are not in view.
    fn is_open(&self) -> bool {
        self.object.is_template() || self.build.is_some_and(|build| build.is_open)
    }

    fn is_fragment(&self, object: &Object) -> bool {
        let is_stray_values =
            object.is_values() && !object.tree().file().parent().is_some_and(|it| self.workspace.is_chart(it));
        is_stray_values || (!self.is_built() && self.workspace.is_patch(object.tree().file()))
    }

    fn within(&self, answer: Answer<'a>, reach: Reach) -> impl DoubleEndedIterator<Item = Self> + use<'a, '_> {
        let found =
            answer.within(self.home, reach).filter(|(_, object)| !object.is_template() && !self.is_fragment(object));
        found.map(|(home, object)| Self { object, home, ..self.clone() })
    }

    fn reaches(&self) -> &'static [Reach] {
        if self.home.is_closed() {
            &[Reach::File, Reach::Folder]
        } else {
            &[Reach::File, Reach::Folder, Reach::Workspace]
        }
    }

    /// The objects that `keep` accepts at the nearest reach that has any, and that reach.
    fn nearest(&self, answer: Answer<'a>, keep: impl Fn(&Self) -> bool) -> Option<(Vec<Self>, Reach)> {
        if answer.count() == 0 {
            return None;
        }
        self.reaches().iter().find_map(|reach| {
            let found: Vec<Self> = self.within(answer, *reach).take(8 * MOST).filter(&keep).take(MOST).collect();
            (!found.is_empty()).then_some((found, *reach))
        })
    }

    fn namespace(&self) -> &'a str {
        self.object.effective_namespace()
    }

    /// The object that a reference from here means. `Unknown` where there are several candidates.
    pub fn resolve(&self, kind: &str, namespace: Option<&str>, name: &str) -> Value<Self> {
        let namespace = Object::namespace_for(kind, namespace.or(Some(self.namespace())));
        match self.nearest(self.read(Key::named(kind, namespace, name)), |_| true) {
            None if self.is_open() => Value::Unknown,
            None => Value::Absent,
            Some((mut found, _)) if found.len() == 1 => Value::Known(found.remove(0)),
            Some(_) => Value::Unknown,
        }
    }

    /// Objects of `kind` that a reference from here could name, nearest first.
    pub fn candidates(&self, kind: &str, namespace: Option<&str>) -> Vec<Self> {
        let answer = self.read(Key::kind(kind, Object::namespace_for(kind, namespace.or(Some(self.namespace())))));
        self.reaches().iter().flat_map(|reach| self.within(answer, *reach).take(8 * MOST)).collect()
    }

    /// The objects of `kind` in this folder, if they are few enough that a likeness of names means something.
    pub fn neighbours(&self, kind: &str) -> Vec<&'a Object> {
        self.few_in_folder(Key::kind(kind, Object::namespace_for(kind, Some(self.namespace()))))
    }

    pub fn workloads_beside(&self) -> Vec<&'a Object> {
        self.few_in_folder(Key::workloads(self.namespace()))
    }

    fn few_in_folder(&self, key: Key) -> Vec<&'a Object> {
        let mut found: Vec<_> = self.read(key).within(self.home, Reach::Folder).take(MOST).map(|(_, it)| it).collect();
        if found.len() == MOST {
            return Vec::new();
        }
        found.sort_by_cached_key(|it| self.position(it));
        found
    }

    /// Other objects in this file or build with the same kind, namespace and name.
    pub fn twins(&self) -> Vec<Self> {
        let answer = self.read(Key::named(self.object.kind(), self.namespace(), self.object.name()));
        if answer.count() < 2 {
            return Vec::new();
        }
        let is_twin = |it: &Self| it.object.id() != self.object.id() && it.object.group() == self.object.group();
        let mut twins: Vec<Self> = self.within(answer, Reach::File).take(MOST).filter(is_twin).collect();
        twins.sort_by_cached_key(|it| self.position(it.object));
        twins
    }

    /// Whether this object is written before `other` in their file.
    pub fn precedes(&self, other: &Self) -> bool {
        self.position(self.object) < self.position(other.object)
    }

    /// Orders objects as they are built, or else as they are written. The index has them in the order in which they
    /// were last edited, which must not break a tie.
    fn position(&self, object: &Object) -> impl Ord + use<> {
        if let Some(position) = self.build.and_then(|build| build.position(object)) {
            return (Some(position), None);
        }
        let place = object.root().place();
        let span = self.workspace.file(&place.file).and_then(|file| file.stream.span_of(&place));
        (None, Some((place.file, span)))
    }

    /// The CustomResourceDefinitions that may define this object. Those named by `--crds` come before the workspace's.
    pub fn definitions(&self, group: &str, kind: &str) -> Vec<&'a Object> {
        self.nearest_definitions(Key::defining(group, kind))
    }

    /// The nearest CustomResourceDefinitions of any kind in `group`.
    pub fn definitions_in(&self, group: &str) -> Vec<&'a Object> {
        self.nearest_definitions(Key::defining_in(group))
    }

    fn nearest_definitions(&self, key: Key) -> Vec<&'a Object> {
        let sources = [
            (Shelf::Definitions, Reach::Workspace),
            (Shelf::Own, Reach::File),
            (Shelf::Workspace, Reach::Folder),
            (Shelf::Workspace, Reach::Workspace),
        ];
        let find = |(shelf, reach)| -> Vec<_> {
            self.read_from(shelf, key).within(self.home, reach).map(|(_, it)| it).take(MOST).collect()
        };
        let mut found = sources.into_iter().map(find).find(|found| !found.is_empty()).unwrap_or_default();
        found.sort_by_cached_key(|it| self.position(it));
        found
    }

    /// The workloads whose pods `selector` matches. `Unknown` where those in several other folders do.
    pub fn selected_by(&self, selector: &Selector) -> Value<Vec<Self>> {
        // Any match has each label that is asked for, so the rarest is enough to look under.
        let mut keys: Vec<Key> = selector.pairs().map(|label| Key::labelled(self.namespace(), label)).collect();
        keys.sort_by_cached_key(|key| self.ask(Shelf::Own, *key).count());
        let answer = self.read(keys.first().copied().unwrap_or_else(|| Key::workloads(self.namespace())));
        let matches =
            |it: &Self| it.object.pod_template().is_some_and(|pod| selector.matches(pod.at("metadata.labels")));
        match self.nearest(answer, matches) {
            None if self.is_open() || answer.count() > 8 * MOST => Value::Unknown,
            None => Value::Absent,
            Some((found, Reach::Workspace)) if found.len() > 1 => Value::Unknown,
            Some((found, _)) if found.len() == MOST => Value::Unknown,
            Some((found, _)) => Value::Known(sorted(found)),
        }
    }

    /// The Services or budgets, as `kind` says, that select this workload.
    pub fn selectors(&self, kind: &str) -> Vec<Self> {
        let Some(template) = self.object.pod_template() else { return Vec::new() };
        let labels = template.at("metadata.labels");
        let pairs = labels.entries().map(|(key, value)| Some((key, value.text()))).chain([None]);
        let selects_this = |it: &Self| {
            let selected = it
                .object
                .pod_selector()
                .filter(|selector| selector.matches(labels))
                .map(|selector| it.selected_by(&selector));
            selected.and_then(Value::known).is_some_and(|workloads| workloads.iter().any(|it| it.is(self)))
        };
        sorted(
            pairs
                .flat_map(|label| self.pointing_here(Key::selecting(kind, self.namespace(), label), selects_this))
                .collect(),
        )
    }

    /// The autoscalers, horizontal and vertical, whose target this is.
    pub fn autoscalers(&self) -> Vec<Self> {
        let key = Key::scaling(self.object.kind(), self.namespace(), self.object.name());
        sorted(self.pointing_here(key, |it| it.scale_target().known().is_some_and(|target| target.is(self))))
    }

    /// The other autoscalers with the same target as this one.
    pub fn fellow_autoscalers(&self) -> Vec<Self> {
        let mut found = match (self.scale_target(), self.object.scale_target()) {
            (Value::Known(target), _) => target.autoscalers(),
            (Value::Absent, Some(target)) => {
                let key = Key::scaling(self.object.scaled_kind(), self.namespace(), target.get("name").text());
                sorted(self.within(self.read(key), Reach::Folder).take(MOST).collect())
            }
            _ => Vec::new(),
        };
        let is_among_them = found.iter().any(|it| it.is(self));
        found.retain(|it| is_among_them && !it.is(self));
        found
    }

    /// What this autoscaler scales.
    pub fn scale_target(&self) -> Value<Self> {
        let Some(target) = self.object.scale_target() else { return Value::Unknown };
        self.resolve(self.object.scaled_kind(), None, target.get("name").text())
    }

    /// Those in this folder that `points_here` accepts; failing that, the only one elsewhere.
    fn pointing_here(&self, key: Key, points_here: impl Fn(&Self) -> bool) -> Vec<Self> {
        let answer = self.read(key);
        if answer.count() == 0 {
            return Vec::new();
        }
        let find = |reach| -> Vec<Self> { self.within(answer, reach).take(MOST).filter(&points_here).collect() };
        let mut near = find(Reach::File);
        near.extend(find(Reach::Folder));
        if !near.is_empty() || self.home.is_closed() {
            return near;
        }
        Some(find(Reach::Workspace)).filter(|found| found.len() == 1).unwrap_or_default()
    }

    /// The LimitRanges or quotas, as `kind` says, that govern this object. One reaches beyond its folder only if it
    /// names its namespace, and no other folder has one for that namespace.
    pub fn policies(&self, kind: &str) -> Vec<Self> {
        let answer = self.read(Key::kind(kind, self.namespace()));
        match self.nearest(answer, |_| true) {
            Some((found, Reach::Workspace)) => {
                let is_only_folder = self
                    .within(answer, Reach::Workspace)
                    .next_back()
                    .is_some_and(|it| it.home.folder == found[0].home.folder);
                let reaches = |it: &Self| is_only_folder && !it.home.is_closed() && it.object.namespace().is_some();
                sorted(found.into_iter().filter(reaches).collect())
            }
            found => sorted(found.map(|(found, _)| found).unwrap_or_default()),
        }
    }

    /// The workloads that this LimitRange or quota governs, each name once.
    pub fn governed(&self) -> Vec<Self> {
        let (workloads, kind) = (self.read(Key::workloads(self.namespace())), self.object.kind());
        let own = self.read(Key::kind(kind, self.namespace()));
        let reach = match () {
            () if own.count() > MOST && self.within(own, Reach::Folder).nth(MOST).is_some() => return Vec::new(),
            () if self.home.is_closed() || self.object.namespace().is_none() => Reach::Folder,
            () if self.within(own, Reach::Workspace).take(MOST + 1).any(|it| it.home.folder != self.home.folder) => {
                Reach::Folder
            }
            () => Reach::Workspace,
        };
        let mut found: Vec<Self> =
            self.within(workloads, reach).filter(|it| it.policies(kind).iter().any(|it| it.is(self))).collect();
        found.sort_by_key(|it| (it.object.kind(), it.object.name(), it.home.folder != self.home.folder, it.home));
        found.dedup_by_key(|it| (it.object.kind(), it.object.name()));
        found
    }

    /// The Node objects at the nearest reach, unless they are spread over several other folders.
    pub fn nodes(&self) -> Vec<&'a Object> {
        let answer = self.read(Key::kind("Node", ""));
        let Some((_, reach)) = self.nearest(answer, |it| it.object.built_in_kind() == "Node") else {
            return Vec::new();
        };
        let found: Vec<_> = answer.within(self.home, reach).filter(|(_, it)| it.built_in_kind() == "Node").collect();
        let is_one_cluster = found.first().map(|(home, _)| home.folder) == found.last().map(|(home, _)| home.folder);
        found.into_iter().filter(|_| is_one_cluster).map(|(_, object)| object).collect()
    }

    pub fn is(&self, other: &Self) -> bool {
        self.object.id() == other.object.id()
    }

    /// The pod that the object would create, with the defaults of its namespace.
    pub fn pod(&self) -> Option<Pod<'a>> {
        let template = self.object.pod_template()?;
        let ranges = LimitRanges::new(self.policies("LimitRange").iter().map(|it| it.object));
        let pod = Pod::read(template, self.settings.features(), ranges)?;
        Some(if self.object.is_custom() { pod.foreign() } else { pod })
    }

    /// Every pod template in the object and, in a custom resource, every lone part of a container.
    pub fn pods(&self) -> Vec<Pod<'a>> {
        let mut pods = Vec::from_iter(self.pod());
        if self.object.is_custom() {
            pods.extend(pods_by_shape(self.object.root(), self.object.pod_template(), self.settings.features()));
        }
        pods
    }
}

/// In an order that does not depend on hashes, and each once.
fn sorted(mut scopes: Vec<Scope>) -> Vec<Scope> {
    scopes.sort_by(|a, b| {
        let [left, right] = [a, b].map(|it| (it.object.kind(), it.object.name(), it.object.tree().file()));
        let by_position = || a.position(a.object).cmp(&b.position(b.object));
        match a.object.id().cmp(&b.object.id()) {
            Ordering::Equal => Ordering::Equal,
            by_id => left.cmp(&right).then_with(by_position).then(by_id),
        }
    });
    scopes.dedup_by_key(|it| it.object.id());
    scopes
}
