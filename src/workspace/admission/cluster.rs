//! The other objects that a policy reads: its parameters, ConfigMaps and Namespaces.

use std::sync::Arc;

use super::registry::{Site, everything};
use crate::kube::{GroupKind, Object};
use crate::model::DefinitionSource;
use crate::model::index::Answer;
use crate::model::key::{ObjectKey, Query};
use crate::policy::{Cluster, Doubt, Value, manifest};
use crate::workspace::Scope;
use crate::workspace::reads::Asked;
use crate::yaml::{DocId, Tree};

impl<'a> Scope<'a> {
    /// What the rendered units that are deployed with this one say to a query.
    pub(in crate::workspace) fn environment_answers(&self, query: Query) -> Vec<Answer<'a>> {
        if self.is_pending() {
            return Vec::new();
        }
        let site = &self.unrecorded_policy_set().site;
        let is_near = |other: &Site| other.is_shared_with(site) || (other.is_unknown() && self.takes_strays(site));
        let near = self.workspace.registry().units.iter().filter(|(other, _)| is_near(other));
        near.map(|(_, index)| index.ask(query)).filter(|it| it.count() > 0).collect()
    }

    /// The objects of an answer that are nearest: under the `policies` setting, in the unit, in the environment, in plain
    /// files or pulled.
    fn nearest_in_cluster(&self, query: Query) -> Vec<&'a Object> {
        let site = &self.policy_set().site;
        let is_named = |it: &&Object| self.settings.policies.iter().any(|path| it.tree().file().starts_with(path));
        let is_near = |it: &&Object| {
            let Some(file) = self.workspace.file(it.tree().file()).filter(|it| self.workspace.is_plain(it)) else {
                return false;
            };
            let other = self.workspace.site_of(file.own_unit());
            let is_with_it = other.is_shared_with(site) || (other.is_unknown() && self.takes_strays(site));
            file.locality.folder == self.locality.folder || (is_with_it && !self.is_not_deployed(it))
        };
        let sources: [&dyn Fn() -> Vec<&'a Object>; 5] = [
            &|| {
                everything(self.read_from(Asked::Definitions(DefinitionSource::Setting), query))
                    .filter(is_named)
                    .collect()
            },
            &|| self.within(self.read(query), crate::model::index::Distance::SameFolder).map(|it| it.object).collect(),
            &|| {
                self.read_from(Asked::Environment, query);
                self.environment_answers(query).into_iter().flat_map(everything).collect()
            },
            &|| {
                everything(self.read_from(Asked::Workspace, query))
                    .filter(|it| !it.is_template())
                    .filter(is_near)
                    .collect()
            },
            &|| self.pulled(query),
        ];
        sources.iter().map(|find| find()).find(|it| !it.is_empty()).unwrap_or_default()
    }

    pub(super) fn stored_value(&self, object: &Object) -> Value {
        self.workspace.admission.trees.entry(object.tree().id()).or_insert_with(|| object.tree().clone());
        manifest::stored(object.root(), Scope { object, ..self.clone() }.schema(), self.settings.features())
    }
}

impl Cluster for Scope<'_> {
    fn tree(&self, id: DocId) -> Option<Arc<Tree>> {
        self.workspace.admission.trees.get(&id).map(|it| it.clone())
    }

    fn objects(&self, kind: GroupKind, namespace: &str, name: Option<&str>) -> Vec<Value> {
        let namespace = self.namespace_for(kind, namespace);
        let query =
            name.map_or(Query::of_kind(kind, namespace), |name| Query::named(ObjectKey { kind, namespace, name }));
        let mut found = self.nearest_in_cluster(query);
        found.sort_by_key(|it| it.name());
        let value_of =
            |namesakes: &[&Object]| match namesakes.iter().all(|it| it.root().same_value(namesakes[0].root())) {
                true => self.stored_value(namesakes[0]),
                false => Value::unknown(Doubt::Unseen),
            };
        found.chunk_by(|a, b| a.name() == b.name()).map(value_of).collect()
    }
}
