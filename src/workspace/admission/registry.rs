//! Where the policies of a workspace are deployed.

use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::kube::{Object, ObjectId};
use crate::model::index::{Answer, Distance, Index, Locality};
use crate::model::key::Query;
use crate::model::{ClusterId, Surroundings, Unit, UnitId};
use crate::policy::Policy;
use crate::workspace::Workspace;
use crate::yaml::Place;

/// The policies that have been read. All snapshots share it.
pub type PolicyCache = DashMap<ObjectId, Option<Arc<Policy>>, FxBuildHasher>;

/// Each edit of a policy leaves an entry that is never asked for again.
const MOST_KEPT: usize = 8192;
/// What is not available cannot be searched for policies. It is taken to have some if its deployer's name says so.
const TELLING_WORDS: [&str; 3] = ["polic", "kyverno", "gatekeeper"];
/// The environment of Argo CD's own cluster. Those of several stages may lie in it.
const HOME: &str = "in-cluster";

/// Where a unit goes.
#[derive(Clone, Default)]
pub struct Site {
    pub environment: Option<String>,
    pub cluster: Option<Arc<ClusterId>>,
}

impl Site {
    /// Whether nothing says where it goes.
    pub fn is_unknown(&self) -> bool {
        self.environment.is_none() && self.cluster.is_none()
    }

    /// Whether what is deployed here is in the same cluster as what is deployed to `other`.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        let is_whole_cluster = self.environment.as_deref().is_none_or(|it| it == HOME);
        (self.environment.is_some() && self.environment == other.environment)
            || (is_whole_cluster && self.cluster.is_some() && self.cluster == other.cluster)
    }
}

#[derive(Default)]
pub struct Registry {
    pub policies: Vec<(Site, Arc<Policy>)>,
    /// The rendered units in which policies may look for ConfigMaps, parameters and Namespaces.
    pub units: Vec<(Site, Index)>,
    unsearched: Vec<Unsearched>,
}

/// An entry that seems to deploy policies, but could not be followed.
pub struct Unsearched {
    site: Site,
    pub unit: UnitId,
    pub place: Place,
}

pub fn everything<'a>(answer: Answer<'a>) -> impl Iterator<Item = &'a Object> {
    answer.within(Locality::default(), Distance::Anywhere).map(|(_, object)| object)
}

fn suggests_policies(name: &str) -> bool {
    TELLING_WORDS.iter().any(|word| name.contains(word))
}

impl Workspace {
    pub fn policy(&self, object: &Object) -> Option<Arc<Policy>> {
        if let Some(known) = self.policy_cache.get(&object.id()) {
            return known.clone();
        }
        if self.policy_cache.len() > MOST_KEPT {
            self.policy_cache.clear();
        }
        self.policy_cache.entry(object.id()).or_insert_with(|| Policy::read(object).map(Arc::new)).clone()
    }

    /// Those whose policies would hold for a unit.
    pub fn unsearched_for_policies(&self, unit: &Unit) -> Vec<&Unsearched> {
        self.registry().unsearched.iter().filter(|it| it.site.is_shared_with(&self.site_of(unit))).collect()
    }

    pub(super) fn site_of(&self, unit: &Unit) -> Site {
        Site { environment: self.environment_of(&unit.id), cluster: unit.cluster.clone() }
    }

    pub(super) fn registry(&self) -> &Registry {
        self.admission.registry.get_or_init(|| {
            let (reader, query) = (self.reader(), Query::policies());
            let mut paths = FxHashSet::default();
            let files = everything(self.ask(query)).map(|it| it.tree().file()).filter(|it| paths.insert(*it));
            let mut units =
                reader.units_with_few_charts(|it| suggests_policies(&it.name) || reader.may_make_policies(it));
            units.extend(reader.units_of_charts_with_policies());
            units.extend(files.filter_map(|it| self.file(it)).flat_map(|it| reader.deployed_units(it)));
            units.retain(|it| !reader.is_only_tried_out(&it.id));
            units.sort_by_key(|it| &it.id);
            units.dedup_by_key(|it| &it.id);
            let policies_in = |unit: &Unit| -> Vec<Arc<Policy>> {
                let objects: Vec<&Object> = match &unit.surroundings {
                    Surroundings::Own(index, _) => everything(index.ask(query)).collect(),
                    Surroundings::Workspace(_) => unit.members().map(|it| &*it.object).collect(),
                };
                let is_whole = |it: &&Object| crate::policy::Kind::of(it).is_some() && !it.is_template();
                objects.into_iter().filter(is_whole).filter_map(|it| self.policy(it)).collect()
            };
            let mut registry = Registry::default();
            for unit in &units {
                registry.policies.extend(policies_in(unit).into_iter().map(|it| (self.site_of(unit), it)));
                if unit.deployer.as_ref().is_some_and(|it| suggests_policies(it.name())) {
                    registry.unsearched.extend(unit.gaps.iter().map(|gap| Unsearched {
                        site: self.site_of(unit),
                        unit: unit.id.clone(),
                        place: self.editable_place(unit, gap.place.clone()),
                    }));
                }
            }
            if !registry.policies.is_empty() || self.files().next().is_some_and(|it| !it.settings.policies.is_empty()) {
                for unit in units {
                    if let Surroundings::Own(index, _) = &unit.surroundings {
                        registry.units.push((self.site_of(unit), index.clone()));
                    }
                }
            }
            registry
        })
    }
}
