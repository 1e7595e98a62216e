//! What the policies that validate make of an object, and of its Pods.

use std::sync::Arc;

use super::in_force::InForce;
use super::requests::{Stage, stages};
use crate::kube::Object;
use crate::policy::{Action, Breach, Doubt, Outcome, Policy, Surroundings, Verdict};
use crate::workspace::Scope;
use crate::yaml::Tree;

/// A rule that the object, or one of its Pods, does not meet.
pub struct Denial {
    pub policy: Arc<Policy>,
    /// Empty for a policy that has no rules.
    pub rule: String,
    pub action: Action,
    /// Whether the policy may be for another cluster.
    pub is_remote: bool,
    pub is_for_pods: bool,
    pub breach: Breach,
    /// The object as the rule saw it. The origins of the breach lie in it.
    pub tree: Arc<Tree>,
}

/// A policy that applies, but has no result.
#[derive(Clone)]
pub struct Skip {
    pub policy: Arc<Policy>,
    pub doubt: Doubt,
}

#[derive(Default)]
pub struct Review {
    pub denials: Vec<Denial>,
    /// Each policy once.
    pub skipped: Vec<Skip>,
}

impl<'a> Scope<'a> {
    /// Is worked out once for a snapshot, whoever asks.
    pub fn review(&self) -> &'a Review {
        static NONE: Review = Review { denials: Vec::new(), skipped: Vec::new() };
        if self.policy_set().policies.is_empty() || !self.is_admitted() {
            return &NONE;
        }
        self.remembered(&self.workspace.admission.reviews, Self::validate)
    }

    fn validate(&self) -> Review {
        let (set, mutations, mut review) = (self.policy_set(), self.mutations(), Review::default());
        let mut object: &Object = mutations.and_then(|it| it.written.as_ref()).unwrap_or(self.object);
        // For each policy, the rules that the workload itself has settled, so that its Pods would only repeat them.
        let mut settled = vec![Vec::new(); set.policies.len()];
        let mut may_differ = false;
        for stage in stages(object) {
            if let Some(mutations) = mutations {
                object = [&mutations.stored, &mutations.with_pods][stage as usize].as_deref().unwrap_or(object);
                may_differ |= mutations.may_differ[stage as usize];
            }
            let Some(request) = self.request(object, stage) else { continue };
            let is_filtered = self.is_hidden_from_kyverno(&request);
            for (in_force, settled) in set.policies.iter().zip(&mut settled) {
                if !in_force.reaches(&request, is_filtered) {
                    continue;
                }
                let surroundings =
                    Surroundings { cluster: self, exceptions: &set.exceptions, binding: in_force.binding.as_deref() };
                let doubt = in_force.doubt.or(may_differ.then_some(Doubt::Mutation));
                for outcome in in_force.policy.validate(&request, surroundings) {
                    let earlier =
                        settled.iter().find(|(rule, _)| stage == Stage::Pod && *rule == outcome.rule).map(|it| it.1);
                    let outcome = Outcome { verdict: outcome.verdict.doubted(doubt), ..outcome };
                    let is_denied = matches!(&outcome.verdict, Verdict::Fail(_))
                        || matches!(&outcome.verdict, Verdict::Error(_, all) if !all.is_empty());
                    if is_denied || (outcome.is_generated && matches!(outcome.verdict, Verdict::Pass)) {
                        settled.push((outcome.rule.clone(), is_denied));
                    }
                    if earlier.is_none_or(|was_denied| is_denied && !was_denied) {
                        review.add(in_force, outcome, object, stage);
                    }
                }
            }
        }
        review.skipped.extend(mutations.into_iter().flat_map(|it| it.skipped.iter().cloned()));
        review.skipped.sort_by(|a, b| (a.policy.name(), a.doubt).cmp(&(b.policy.name(), b.doubt)));
        review.skipped.dedup_by(|a, b| a.policy.name() == b.policy.name());
        review
    }
}

impl Review {
    fn add(&mut self, in_force: &InForce, outcome: Outcome, object: &Object, stage: Stage) {
        let policy = &in_force.policy;
        let breaches = match outcome.verdict {
            Verdict::Pass | Verdict::Skip => return,
            Verdict::Fail(breaches) => breaches,
            Verdict::Error(_, breaches) if !breaches.is_empty() => breaches,
            Verdict::Error(..) => return self.skipped.push(Skip { policy: policy.clone(), doubt: Doubt::Fails }),
            Verdict::Unknown(doubt) => return self.skipped.push(Skip { policy: policy.clone(), doubt }),
        };
        self.denials.extend(breaches.into_iter().map(|breach| Denial {
            policy: policy.clone(),
            rule: outcome.rule.to_string(),
            action: outcome.action,
            is_remote: in_force.is_remote,
            is_for_pods: stage == Stage::Pod,
            breach,
            tree: object.tree().clone(),
        }));
    }
}
