//! Which policies are in force for the objects of a unit.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::registry::{Site, everything};
use crate::kube::Object;
use crate::model::DefinitionSource;
use crate::model::index::{Distance, Stamp};
use crate::model::key::Query;
use crate::policy::{Doubt, Policy, Request};
use crate::workspace::Scope;
use crate::workspace::reads::Asked;

pub struct InForce {
    pub policy: Arc<Policy>,
    pub binding: Option<Arc<Policy>>,
    /// Whether nothing says that it is deployed with the unit, so that it may be for another cluster.
    pub is_remote: bool,
    /// Why it may not hold as it is written.
    pub doubt: Option<Doubt>,
}

impl InForce {
    /// `is_filtered` says that Kyverno is not sent the request.
    pub fn reaches(&self, request: &Request, is_filtered: bool) -> bool {
        match self.binding {
            // The server's own policies never apply to each other.
            Some(_) => !request.kind.contains("AdmissionPolicy"),
            None => !(is_filtered && self.policy.kind.is_kyverno()),
        }
    }
}

pub struct PolicySet {
    /// In the order in which they mutate.
    pub policies: Vec<InForce>,
    pub exceptions: Vec<Arc<Policy>>,
    pub mutates: bool,
    pub site: Site,
    pub stamp: Stamp,
}

/// Where a policy is found. Of several with one name, those at the nearest count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Nearness {
    Setting,
    SameFile,
    SameFolder,
    SameCluster,
    SameEnvironment,
    Workspace,
    Pulled,
}

struct Found {
    policy: Arc<Policy>,
    nearness: Nearness,
    is_ambiguous: bool,
}

impl<'a> Scope<'a> {
    pub(super) fn policy_set(&self) -> &'a PolicySet {
        self.read_from(Asked::Policies, Query::policies());
        self.unrecorded_policy_set()
    }

    pub(in crate::workspace) fn unrecorded_policy_set(&self) -> &'a PolicySet {
        static NONE: LazyLock<PolicySet> = LazyLock::new(|| PolicySet::new(Vec::new(), Site::default(), false));
        let sources = [Asked::Definitions(DefinitionSource::Setting), Asked::Own, Asked::Pulled];
        let is_near = sources.into_iter().any(|asked| self.ask(asked, Query::policies()).count() > 0);
        if !is_near && self.deployed_policies().is_empty() {
            return &NONE;
        }
        let sets = &self.workspace.admission.sets;
        sets.get(&self.unit.id).unwrap_or_else(|| {
            let site = if self.is_pending() { Site::default() } else { self.workspace.site_of(self.unit) };
            let set = PolicySet::new(self.find_policies(&site), site, self.unit.is_rendered());
            sets.insert(self.unit.id.clone(), Box::new(set))
        })
    }

    /// Whether its file has just been opened, and is to be judged before any deployer is followed.
    pub(super) fn is_pending(&self) -> bool {
        self.workspace.is_pending(&self.unit.id.file)
    }

    fn deployed_policies(&self) -> &'a [(Site, Arc<Policy>)] {
        if self.is_pending() { &[] } else { &self.workspace.registry().policies }
    }

    /// Whether what nothing is known to deploy may be deployed with this unit.
    pub(super) fn takes_strays(&self, site: &Site) -> bool {
        site.cluster.is_none() && (self.unit.is_rendered() || !self.locality.is_closed())
    }

    fn find_policies(&self, site: &Site) -> Vec<(Nearness, Arc<Policy>)> {
        let scope = Scope { is_alone: false, ..Scope::new(self.workspace, self.unit, self.object) };
        let ask = |asked| scope.ask(asked, Query::policies());
        let is_named = |it: &&Object| self.settings.policies.iter().any(|path| it.tree().file().starts_with(path));
        let is_whole = |it: &&Object| self.unit.is_rendered() || !self.workspace.is_patch(it.tree().file());
        let mut objects = Vec::new();
        objects.extend(
            everything(ask(Asked::Definitions(DefinitionSource::Setting)))
                .filter(is_named)
                .map(|it| (Nearness::Setting, it)),
        );
        for (nearness, distance) in
            [(Nearness::SameFile, Distance::SameFile), (Nearness::SameFolder, Distance::SameFolder)]
        {
            let distance = if self.unit.is_rendered() { Distance::SameFolder } else { distance };
            objects.extend(
                ask(Asked::Own)
                    .within(scope.locality, distance)
                    .map(|it| it.1)
                    .filter(is_whole)
                    .map(|it| (nearness, it)),
            );
        }
        objects.extend(everything(ask(Asked::Pulled)).map(|it| (Nearness::Pulled, it)));
        objects.retain(|(_, it)| !it.is_template());
        let mut found: Vec<_> =
            objects.into_iter().filter_map(|(nearness, it)| Some((nearness, self.workspace.policy(it)?))).collect();
        for (other, policy) in self.deployed_policies() {
            let nearness = match other.is_shared_with(site) {
                true if other.cluster == site.cluster => Nearness::SameCluster,
                true => Nearness::SameEnvironment,
                false if other.is_unknown() && scope.takes_strays(site) => Nearness::Workspace,
                false => continue,
            };
            found.push((nearness, policy.clone()));
        }
        found
    }
}

impl PolicySet {
    fn new(mut candidates: Vec<(Nearness, Arc<Policy>)>, site: Site, is_rendered: bool) -> Self {
        candidates.sort_by_key(|(nearness, _)| *nearness);
        let (mut found, mut positions) = (Vec::<Found>::new(), FxHashMap::default());
        for (nearness, policy) in &candidates {
            let object = &policy.object;
            let namespace = if policy.kind.is_exception() { object.effective_namespace() } else { &policy.namespace };
            let position =
                *positions.entry((object.group(), object.kind(), namespace, object.name())).or_insert(found.len());
            match found.get_mut(position) {
                Some(first) => first.is_ambiguous |= first.nearness == *nearness && first.policy.spec != policy.spec,
                None => found.push(Found { policy: policy.clone(), nearness: *nearness, is_ambiguous: false }),
            }
        }
        found.sort_by(|a, b| (a.policy.kind, a.policy.name()).cmp(&(b.policy.kind, b.policy.name())));
        let in_force = |own: &Found, binding: Option<&Found>| InForce {
            policy: own.policy.clone(),
            binding: binding.map(|it| it.policy.clone()),
            is_remote: is_rendered && binding.unwrap_or(own).nearness == Nearness::Workspace,
            doubt: match own.is_ambiguous || binding.is_some_and(|it| it.is_ambiguous) {
                true => Some(Doubt::Ambiguous),
                false => own.policy.defect(),
            },
        };
        let mut policies = Vec::new();
        for own in found.iter().filter(|it| !it.policy.kind.is_binding() && !it.policy.kind.is_exception()) {
            let Some(kind) = own.policy.kind.binding() else {
                policies.push(in_force(own, None));
                continue;
            };
            let binds =
                |it: &&Found| it.policy.kind == kind && it.policy.spec.get("policyName").text() == own.policy.name();
            policies.extend(found.iter().filter(binds).map(|binding| in_force(own, Some(binding))));
        }
        let identities = found.iter().map(|it| (it.policy.object.id(), it.nearness, it.is_ambiguous));
        Self {
            mutates: policies.iter().any(|it| it.policy.mutates()),
            exceptions: found.iter().filter(|it| it.policy.kind.is_exception()).map(|it| it.policy.clone()).collect(),
            stamp: Stamp::of(Vec::from_iter(identities)),
            policies,
            site,
        }
    }
}
