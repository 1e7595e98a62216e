//! The admit step: the policies that are in force for an object change it, and then judge it.

mod cluster;
mod denial;
mod in_force;
mod registry;
mod requests;
mod review;
mod updates;

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
pub use denial::Denial;
use elsa::sync::FrozenMap;
use in_force::PolicySet;
pub use registry::PolicyCache;
use registry::Registry;
use review::Review;

use super::{Reads, Scope};
use crate::kube::{Object, ObjectId};
use crate::model::UnitId;
use crate::policy::{Doubt, Outcome, Policy, Surroundings, Verdict, mutated};
use crate::yaml::{DocId, Node, Tree};

/// All that is worked out about policies for one snapshot, each part when it is first asked for.
#[derive(Default)]
pub struct Admission {
    registry: OnceLock<Registry>,
    sets: FrozenMap<UnitId, Box<PolicySet>>,
    mutations: Memo<Mutations>,
    reviews: Memo<Review>,
    /// The documents of the objects that policies have looked up.
    trees: DashMap<DocId, Arc<Tree>>,
}

/// For an object as one unit sees it, with the lookups that the result rests on.
type Memo<T> = FrozenMap<(UnitId, ObjectId), Box<(T, Reads)>>;

/// What the policies make of an object. A workload is mutated twice: itself, and then each Pod that it creates.
#[derive(Default)]
struct Mutations {
    /// The object as it was before, if it has changed.
    written: Option<Object>,
    /// The object as it is stored, if that differs.
    stored: Option<Arc<Object>>,
    /// The stored object with a template as its Pods are stored, if that differs again.
    with_pods: Option<Arc<Object>>,
    /// For each of the two, whether a skipped mutation could have changed anything at all.
    may_differ: [bool; 2],
    /// The mutations that are skipped, or that end in an error.
    review: Review,
}

impl<'a> Scope<'a> {
    fn remembered<T>(&self, memo: &'a Memo<T>, find: impl FnOnce(&Self) -> T) -> &'a T {
        let key = (self.unit.id.clone(), self.object.id());
        let (result, reads) = memo.get(&key).unwrap_or_else(|| {
            let scope = Self { is_narrow: false, ..self.unrecorded() };
            memo.insert(key, Box::new((find(&scope), scope.take_reads())))
        });
        self.repeat(reads);
        result
    }

    /// Whether it is an object that a cluster could be sent.
    fn is_admitted(&self) -> bool {
        !self.object.is_values() && !self.object.is_template() && self.object.root().get("metadata").is_set()
    }

    fn mutations(&self) -> Option<&'a Mutations> {
        let may_change = self.policy_set().mutates && self.is_admitted();
        may_change.then(|| self.remembered(&self.workspace.admission.mutations, Self::mutate))
    }

    /// The object after the policies have changed it, with the changes to its Pods in their template.
    /// `None` if they change nothing.
    pub fn mutated(&self) -> Option<&'a Arc<Object>> {
        let mutations = self.mutations()?;
        mutations.with_pods.as_ref().or(mutations.stored.as_ref())
    }

    /// This scope, for the object as the cluster will have it.
    pub fn admitted(&self) -> Self {
        self.mutated().map_or_else(|| self.clone(), |object| Self { object, ..self.clone() })
    }

    /// The policy that has set a node of the admitted object.
    pub fn setter_of(&self, node: Node) -> Option<&'a Policy> {
        self.mutated()?;
        let policies = self.policy_set().policies.iter().rev().map(|it| &*it.policy);
        policies.filter(|it| it.mutates()).find(|it| mutated::is_set_by(node, it))
    }

    fn mutate(&self) -> Mutations {
        let (set, mut mutations) = (self.policy_set(), Mutations::default());
        let mut current: Option<Arc<Object>> = None;
        for stage in requests::stages(self.object) {
            let Some(mut request) = self.request(current.as_deref().unwrap_or(self.object), stage) else { continue };
            let (is_filtered, mut has_changed) = (self.is_hidden_from_kyverno(&request), false);
            for in_force in set.policies.iter().filter(|it| it.policy.mutates()) {
                if !in_force.reaches(&request, is_filtered) {
                    continue;
                }
                let (policy, before) = (&in_force.policy, request.object.clone());
                let surroundings =
                    Surroundings { cluster: self, exceptions: &set.exceptions, binding: in_force.binding.as_deref() };
                let object = current.as_deref().unwrap_or(self.object);
                let may_differ = request.may_differ || mutations.may_differ[0];
                request.inputs.clear();
                for outcome in policy.mutate(&mut request, surroundings) {
                    // The rule for its Pods follows, and says more than one that Kyverno fails to generate.
                    let is_of_generation =
                        outcome.is_generated && matches!(&outcome.verdict, Verdict::Error(_, all) if all.is_empty());
                    let is_repeated = mutations.review.denials.iter().any(|it| it.is_of_rule(policy, &outcome.rule));
                    if !is_of_generation && !is_repeated {
                        let verdict = outcome.verdict.doubted(in_force.doubt.or(may_differ.then_some(Doubt::Mutation)));
                        mutations.review.add(self, in_force, Outcome { verdict, ..outcome }, object, stage);
                    }
                }
                if request.object == before {
                    continue;
                }
                if let Some(doubt) = in_force.doubt {
                    mutations.review.skip(in_force, doubt, None);
                    (request.object, request.may_differ) = (before, true);
                    continue;
                }
                let changed = mutated::with_changes(object, stage.path(object), (&before, &request), policy, self);
                // The next policy sees the defaults of what this one has added.
                if let Some(next) = self.request(&changed, stage) {
                    request.object = next.object;
                }
                (current, has_changed) = (Some(Arc::new(changed)), true);
            }
            mutations.may_differ[stage as usize] = request.may_differ;
            if has_changed {
                *[&mut mutations.stored, &mut mutations.with_pods][stage as usize] = current.clone();
            }
        }
        if current.is_some() {
            mutations.written = Some(self.object.copy());
        }
        mutations
    }
}
