//! Which workloads a selector or an autoscaler picks, and the way back from a workload to those that pick it.

use super::Scope;
use super::reads::Asked;
use super::scope::sorted;
use crate::kube::{GroupKind, Object, Selector, Value};
use crate::model::index::{Answer, Distance};
use crate::model::key::{ObjectKey, Query};

impl<'a> Scope<'a> {
    /// The workloads whose pods `selector` matches. `Unknown` where those in several other folders do, or where one
    /// that did not render whole may.
    pub fn selected_by(&self, selector: &Selector) -> Value<Vec<Self>> {
        let answer = self.workloads_with(selector.pairs());
        let matching = |distance| self.within(answer, distance).filter(|it| it.has_labels_of(selector));
        let may_match = |workload: &Object| match workload.pod_template().map(|it| it.at("metadata.labels")) {
            Some(labels) if !selector.matches(labels) => !labels.is_certain(),
            _ => workload.is_template(),
        };
        match self.nearest(answer, |it| it.has_labels_of(selector)) {
            None if self.is_open() => Value::Unknown,
            None => Value::Absent,
            Some(_) if (!self.unit.is_complete || self.unit.is_chart()) && self.workloads_beside().any(may_match) => {
                Value::Unknown
            }
            Some(Distance::Anywhere) if matching(Distance::Anywhere).nth(1).is_some() => Value::Unknown,
            Some(distance) => Value::Known(sorted(matching(distance))),
        }
    }

    /// Workloads among which are all that have these labels. Those with the rarest of the labels are enough.
    fn workloads_with<'l>(&self, labels: impl Iterator<Item = (&'l str, &'l str)>) -> Answer<'a> {
        let queries = labels.map(|label| Query::labelled(self.namespace(), label));
        let rarest = queries.min_by_key(|query| self.ask(Asked::Own, *query).count());
        self.read(rarest.unwrap_or_else(|| Query::workloads(self.namespace())))
    }

    fn has_labels_of(&self, selector: &Selector) -> bool {
        self.object.pod_template().is_some_and(|pod| selector.matches(pod.at("metadata.labels")))
    }

    /// Whether [`Self::selected_by`] would list `workload`, without the cost of listing all the others.
    fn selects(&self, workload: &Self) -> bool {
        let Some(selector) = self.object.pod_selector().filter(|it| workload.has_labels_of(it)) else { return false };
        let answer = self.workloads_with(selector.pairs());
        let matches = |it: &Self| it.has_labels_of(&selector);
        match self.nearest(answer, matches) {
            Some(Distance::SameFile) => workload.locality == self.locality,
            Some(Distance::SameFolder) => workload.locality.folder == self.locality.folder,
            Some(Distance::Anywhere) => {
                self.within(answer, Distance::Anywhere).filter(matches).all(|it| it.is(workload))
            }
            None => false,
        }
    }

    /// The Services or budgets, as `kind` says, that select this workload.
    pub fn selectors(&self, kind: &str) -> Vec<Self> {
        if self.object.is_template() {
            return Vec::new();
        }
        let Some(template) = self.object.pod_template() else { return Vec::new() };
        let labels = || template.at("metadata.labels").entries().map(|(key, value)| (key, value.text()));
        let has_same_labels = |other: &Self| {
            let theirs = other.object.pod_template().map(|it| it.at("metadata.labels"));
            theirs.is_some_and(|it| {
                it.len() == labels().count() && labels().all(|(key, value)| it.get(key).text() == value)
            })
        };
        let has_double = || {
            self.within(self.workloads_with(labels()), Distance::Anywhere)
                .any(|it| !it.is(self) && has_same_labels(&it))
        };
        let pointing = |label| {
            self.pointing_here(Query::selecting(kind, self.namespace(), label), |it| it.selects(self), has_double)
        };
        sorted(labels().map(Some).chain([None]).flat_map(pointing))
    }

    /// The autoscalers, horizontal and vertical, whose target this is.
    pub fn autoscalers(&self) -> Vec<Self> {
        let key = ObjectKey { kind: self.object.group_kind(), namespace: self.namespace(), name: self.object.name() };
        let aims_here = |it: &Self| it.scale_target().known().is_some_and(|target| target.is(self));
        let has_double = || self.within(self.read(Query::named(key)), Distance::Anywhere).any(|it| !it.is(self));
        sorted(self.pointing_here(Query::scaling(key), aims_here, has_double))
    }

    /// The other autoscalers with the same target as this one.
    pub fn fellow_autoscalers(&self) -> Vec<Self> {
        let mut found = match (self.scale_target(), self.object.scale_target()) {
            (Value::Known(target), _) => target.autoscalers(),
            (Value::Absent, Some(target)) => {
                let (kind, name) = (self.object.scaled_kind(), target.get("name").text());
                let answer = self.read(Query::scaling(ObjectKey { kind, namespace: self.namespace(), name }));
                sorted(self.within(answer, Distance::SameFolder))
            }
            _ => Vec::new(),
        };
        let is_among_them = found.iter().any(|it| it.is(self));
        found.retain(|it| is_among_them && !it.is(self));
        found
    }

    /// Whether the workspace or the pulled cluster has such an object outside this unit. A file need not state the
    /// namespace that it is deployed in.
    pub fn is_deployed_elsewhere(&self, kind: GroupKind, name: &str) -> bool {
        let named = |namespace| Query::named(ObjectKey { kind, namespace, name });
        self.is_written_elsewhere(named(self.namespace()), |_| true)
            || self.is_written_elsewhere(named("default"), |_| true)
    }

    /// Whether a workload outside this unit has pods that `selector` matches.
    pub fn is_selected_elsewhere(&self, selector: &Selector) -> bool {
        let matches = |it: &Object| it.pod_template().is_some_and(|pod| selector.matches(pod.at("metadata.labels")));
        let Some(label) = selector.pairs().next() else { return false };
        [self.namespace(), "default"].iter().any(|it| self.is_written_elsewhere(Query::labelled(it, label), matches))
    }

    fn is_written_elsewhere(&self, query: Query, is_it: impl Fn(&Object) -> bool) -> bool {
        let written =
            self.read_from(Asked::Workspace, query).within(self.locality, Distance::Anywhere).map(|(_, it)| it);
        let is_own = |it: &Object| self.unit.members_from(it.tree().file()).next().is_some();
        written.filter(|it| !is_own(it)).chain(self.pulled(query)).any(is_it)
    }

    /// What this autoscaler scales.
    pub fn scale_target(&self) -> Value<Self> {
        let Some(target) = self.object.scale_target() else { return Value::Unknown };
        self.resolve(self.object.scaled_kind(), None, target.get("name").text())
    }

    /// Those in this folder that `points_here` accepts; failing that, the only one elsewhere. From another folder
    /// nothing can tell this object from a double of it, which spares a look at each candidate there.
    fn pointing_here(
        &self,
        query: Query,
        points_here: impl Fn(&Self) -> bool,
        has_double: impl Fn() -> bool,
    ) -> Vec<Self> {
        let answer = self.read(query);
        if answer.count() == 0 {
            return Vec::new();
        }
        let near: Vec<Self> = self.within(answer, Distance::SameFolder).filter(&points_here).collect();
        if !near.is_empty() || self.locality.is_closed() || has_double() {
            return near;
        }
        let far: Vec<Self> = self.within(answer, Distance::Anywhere).filter(&points_here).take(2).collect();
        if far.len() == 1 { far } else { Vec::new() }
    }
}
