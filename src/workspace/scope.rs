//! An object together with what it is deployed with, and how it finds another by name.
//!
//! In a rendered unit an object sees the other members. Among plain files a reference resolves nearest first: the same
//! file, the same folder, then the workspace if that has exactly one candidate. Whatever is ambiguous is unknown.
//! A finding must also hold in the [narrowed](Scope::narrowed) scope, which stops at the folder.

use std::cmp::Ordering;

use super::Workspace;
use super::reads::{Asked, Log};
use crate::kube::{GroupKind, LimitRanges, Object, Pod, Value, Version, custom_kinds, holds_patterns, pods_by_shape};
use crate::model::cache::Cache;
use crate::model::index::{Answer, Distance, Locality};
use crate::model::key::{ObjectKey, Query};
use crate::model::{DefinitionSource, Settings, Surroundings, Unit};
use crate::yaml::{Node, Place};

/// An object, seen together with what it is deployed with. Lookups return the scopes of the objects that they find.
#[derive(Clone)]
pub struct Scope<'a> {
    pub object: &'a Object,
    pub version: Version,
    pub settings: &'a Settings,
    pub unit: &'a Unit,
    pub workspace: &'a Workspace,
    /// Set for a template, which is not known to be deployed with anything.
    pub(super) is_alone: bool,
    pub(super) is_narrow: bool,
    pub(super) locality: Locality,
    pub(super) reads: Log,
}

impl<'a> Scope<'a> {
    /// `object` need not be a member of `unit`: it may be one that is being typed.
    pub fn new(workspace: &'a Workspace, unit: &'a Unit, object: &'a Object) -> Self {
        let locality = match unit.surroundings {
            Surroundings::Workspace(locality) => locality,
            Surroundings::Own(..) => Locality::in_unit(0),
        };
        let (settings, is_alone, reads) = (&*unit.settings, object.is_template(), Log::default());
        let version = settings.kubernetes_version;
        Self { object, version, settings, unit, workspace, is_alone, is_narrow: false, locality, reads }
    }

    /// This scope without the objects of other folders, but for those that govern its namespace by name.
    pub fn narrowed(&self) -> Self {
        Self { is_narrow: true, ..self.clone() }
    }

    /// This scope, with lookups that no result rests on.
    pub(super) fn unrecorded(&self) -> Self {
        Self { reads: Log::default(), ..self.clone() }
    }

    pub fn has_met_other_folder(&self) -> bool {
        self.reads.met_other_folder.get()
    }

    fn sees(&self, locality: Locality, object: &Object) -> bool {
        if locality.folder == self.locality.folder {
            return true;
        }
        self.reads.met_other_folder.set(true);
        let governs = |it: &Object| matches!(it.built_in_kind(), "Namespace" | "LimitRange" | "ResourceQuota");
        match governs(object) || governs(self.object) {
            true => !self.is_not_deployed(object),
            false => !self.is_narrow && (object.built_in_kind() != "Node" || !self.is_not_deployed(object)),
        }
    }

    /// Whether an object is written in a test's fixture, in vendored code or the like.
    pub(super) fn is_not_deployed(&self, object: &Object) -> bool {
        let file = self.workspace.file(object.tree().file());
        file.is_some_and(|it| self.workspace.reader().evidence_on(it).is_some())
    }

    /// Whether the object means anything as it stands. A patch does not, nor do the values of no chart.
    pub fn can_be_judged(&self) -> bool {
        self.stands_alone(self.object)
    }

    fn stands_alone(&self, object: &Object) -> bool {
        let path = object.tree().file();
        let is_stray_values = object.is_values() && !path.parent().is_some_and(|it| self.workspace.is_chart(it));
        !is_stray_values && (self.unit.is_rendered() || !self.workspace.is_patch(path))
    }

    /// Whether it is deployed with objects that are not in view.
    pub(super) fn is_open(&self) -> bool {
        self.object.is_template() || !self.unit.is_complete
    }

    pub(super) fn within(
        &self,
        answer: Answer<'a>,
        distance: Distance,
    ) -> impl DoubleEndedIterator<Item = Self> + use<'a, '_> {
        let found = answer.within(self.locality, distance).filter(|(_, it)| !it.is_template() && self.stands_alone(it));
        let found = found.filter(|(locality, it)| self.sees(*locality, it));
        found.map(|(locality, object)| Self { object, locality, ..self.clone() })
    }

    /// How far a lookup goes, step by step.
    pub(super) fn distances(&self) -> &'static [Distance] {
        match (self.unit.is_rendered(), self.locality.is_closed()) {
            (true, _) => &[Distance::SameFolder],
            (false, true) => &[Distance::SameFile, Distance::SameFolder],
            (false, false) => &[Distance::SameFile, Distance::SameFolder, Distance::Anywhere],
        }
    }

    /// The least distance within which `keep` accepts an object of the answer.
    pub(super) fn nearest(&self, answer: Answer<'a>, keep: impl Fn(&Self) -> bool) -> Option<Distance> {
        if answer.count() == 0 {
            return None;
        }
        let mut distances = self.distances().iter().copied();
        distances.find(|distance| self.within(answer, *distance).any(|it| keep(&it)))
    }

    pub(super) fn namespace(&self) -> &'a str {
        self.object.effective_namespace()
    }

    /// The namespace of an object of `kind` that states this one. Whether it has any comes from the kind's schema.
    pub(super) fn namespace_for<'n>(&self, kind: GroupKind, stated: &'n str) -> &'n str {
        let by_definition = || {
            self.definitions(kind.group, kind.name).first().is_none_or(|it| it.spec().get("scope").text() != "Cluster")
        };
        match kind.is_namespaced().unwrap_or_else(by_definition) {
            false => "",
            true if stated.is_empty() => "default",
            true => stated,
        }
    }

    pub fn key(&self) -> ObjectKey<'a> {
        let kind = self.object.group_kind();
        ObjectKey { kind, namespace: self.namespace_for(kind, self.namespace()), name: self.object.name() }
    }

    /// The object that a reference from here means. `Unknown` where there are several candidates.
    pub fn resolve(&self, kind: GroupKind, namespace: Option<&str>, name: &str) -> Value<Self> {
        let namespace = self.namespace_for(kind, namespace.unwrap_or(self.namespace()));
        let answer = self.read(Query::named(ObjectKey { kind, namespace, name }));
        for distance in self.distances() {
            let mut found = self.within(answer, *distance);
            match (found.next(), found.next()) {
                (Some(only), None) => return Value::Known(only),
                (Some(_), Some(_)) => return Value::Unknown,
                (None, _) => {}
            }
        }
        if self.is_open() { Value::Unknown } else { Value::Absent }
    }

    /// Objects of `kind` that a reference from here could name, nearest first. One may come several times.
    pub fn candidates(&self, kind: GroupKind, namespace: Option<&str>) -> Vec<Self> {
        let answer = self.read(Query::of_kind(kind, self.namespace_for(kind, namespace.unwrap_or(self.namespace()))));
        self.distances().iter().flat_map(|distance| self.within(answer, *distance)).collect()
    }

    /// The objects of `kind` in this folder or rendered unit, in no particular order.
    pub fn neighbours(&self, kind: GroupKind) -> impl Iterator<Item = &'a Object> + use<'a> {
        let answer = self.read(Query::of_kind(kind, self.namespace_for(kind, self.namespace())));
        answer.within(self.locality, Distance::SameFolder).map(|(_, object)| object)
    }

    /// The workloads in this folder or rendered unit, in no particular order.
    pub fn workloads_beside(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.read(Query::workloads(self.namespace())).within(self.locality, Distance::SameFolder).map(|(_, it)| it)
    }

    /// The first object in this file or rendered unit that has the same key, unless that is this one.
    pub fn earlier_twin(&self) -> Option<Self> {
        let answer = self.read(Query::named(self.key()));
        if answer.count() <= 1 {
            return None;
        }
        let twins = self.within(answer, self.distances()[0]).filter(|it| it.object.group() == self.object.group());
        twins.min_by_key(|it| self.position(it.object)).filter(|first| !first.is(self))
    }

    /// Orders objects as they are rendered, or else as they are written. The index has them in the order in which
    /// they were last edited, which must not break a tie.
    pub fn position(&self, object: &Object) -> impl Ord + use<> {
        if let Some(position) = self.unit.position(object) {
            return (Some(position), None);
        }
        let place = object.root().place();
        let span = self.workspace.file(&place.file).and_then(|file| file.stream.span_of(&place));
        (None, Some((place.file, span)))
    }

    /// The CustomResourceDefinitions that may define a kind.
    pub fn definitions(&self, group: &str, kind: &str) -> Vec<&'a Object> {
        let own = self.nearest_definitions(Query::defining(group, kind));
        if own.is_empty() { Vec::from_iter(self.pulled_definition(group, kind)) } else { own }
    }

    /// The nearest CustomResourceDefinitions of any kind in `group`.
    pub fn definitions_in(&self, group: &str) -> Vec<&'a Object> {
        self.nearest_definitions(Query::defining_in(group))
    }

    /// Whether a mutating webhook that is written anywhere in the workspace gets this custom resource.
    pub fn has_mutating_webhook(&self) -> bool {
        let (group, definitions) = (self.object.group(), self.definitions(self.object.group(), self.object.kind()));
        let Some(plural) = definitions.first().map(|it| it.spec().at("names.plural").text()) else { return false };
        let names_it = |rule: Node| {
            rule.get("apiGroups").items().any(|it| it.text() == group)
                && rule.get("resources").items().any(|it| it.text() == plural || it.text() == "*")
        };
        // Some controllers fill in the rules of their own webhook when they start.
        let gets_it = |webhook: Node| match webhook.get("rules") {
            rules if rules.is_set() => rules.items().any(names_it),
            _ => webhook.get("name").text().ends_with(group),
        };
        let kind = GroupKind::built_in("MutatingWebhookConfiguration");
        let query = Query::of_kind(kind, self.namespace_for(kind, self.namespace()));
        let mut all = self.read_from(Asked::Workspace, query).within(self.locality, Distance::Anywhere);
        all.any(|(_, it)| it.root().get("webhooks").items().any(gets_it))
    }

    fn nearest_definitions(&self, query: Query) -> Vec<&'a Object> {
        let sources = [
            (Asked::Definitions(DefinitionSource::Setting), Distance::Anywhere),
            (Asked::Own, self.distances()[0]),
            (Asked::Workspace, Distance::SameFolder),
            (Asked::Workspace, Distance::Anywhere),
            (Asked::Definitions(DefinitionSource::ExcludedFile), Distance::Anywhere),
        ];
        let find = |(asked, distance)| -> Vec<_> {
            self.read_from(asked, query).within(self.locality, distance).map(|(_, it)| it).collect()
        };
        let mut found = sources.into_iter().map(find).find(|found| !found.is_empty()).unwrap_or_default();
        found.sort_by_cached_key(|it| self.position(it));
        found
    }

    /// Where the object is written. What a pulled chart makes is found at the object that deploys it.
    pub fn home(&self) -> Place {
        let is_pulled = Cache::around(self.object.tree().file()).is_some();
        match &self.unit.deployer {
            Some(deployer) if is_pulled => deployer.root().place(),
            _ => self.object.root().place(),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.object.id() == other.object.id()
    }

    /// The pod that the object would create, as policies change it and with the defaults of its namespace.
    pub fn pod(&self) -> Option<Pod<'a>> {
        self.object.pod_template()?;
        self.admitted().written_pod()
    }

    /// [`Self::pod`], without what policies change.
    pub fn written_pod(&self) -> Option<Pod<'a>> {
        let template = self.object.pod_template()?;
        let ranges = LimitRanges::new(self.policies("LimitRange").iter().map(|it| it.object));
        let mut pod = Pod::read(template, self.settings.features(), ranges)?;
        if let Some(class) = pod.spec.get("runtimeClassName").str().and_then(|name| self.class("RuntimeClass", name)) {
            pod.runtime_class = Value::Known(class.root());
        }
        Some(if self.object.is_custom() && !custom_kinds::is_workload(self.object) { pod.foreign() } else { pod })
    }

    /// Every pod template in the object and, in a custom resource, every lone part of a container. They are nodes of
    /// this very object, so ask [`Self::admitted`] first to have them as policies change them.
    pub fn pods(&self) -> Vec<Pod<'a>> {
        let mut pods = Vec::from_iter(self.written_pod());
        if self.object.is_custom() && !holds_patterns(self.object) {
            pods.extend(pods_by_shape(self.object.root(), self.object.pod_template(), self.settings.features()));
        }
        pods
    }
}

/// In an order that does not depend on hashes, and each once.
pub(super) fn sorted<'a>(scopes: impl IntoIterator<Item = Scope<'a>>) -> Vec<Scope<'a>> {
    let with_key = |it: Scope<'a>| ((it.object.kind(), it.object.name(), it.object.tree().file()), it);
    let mut keyed: Vec<_> = scopes.into_iter().map(with_key).collect();
    keyed.sort_by(|(left, a), (right, b)| {
        let by_position = || a.position(a.object).cmp(&b.position(b.object));
        match a.object.id().cmp(&b.object.id()) {
            Ordering::Equal => Ordering::Equal,
            by_id => left.cmp(right).then_with(by_position).then(by_id),
        }
    });
    let mut scopes: Vec<Scope> = keyed.into_iter().map(|(_, scope)| scope).collect();
    scopes.dedup_by_key(|it| it.object.id());
    scopes
}
