//! What the policies that validate make of an object, and of its Pods.

use super::denial::{Denial, Skip};
use super::in_force::InForce;
use super::requests::{Stage, stages};
use crate::kube::Object;
use crate::policy::{Doubt, Outcome, Surroundings, Verdict, computed};
use crate::workspace::Scope;

#[derive(Clone, Default)]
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
        self.remembered(&self.workspace.admission.reviews, |scope| scope.validate(None))
    }

    /// With a `live` object, the request updates that one.
    pub(super) fn validate(&self, live: Option<&Object>) -> Review {
        let (set, mutations) = (self.policy_set(), self.mutations());
        let mut review = mutations.map(|it| it.review.clone()).unwrap_or_default();
        let mut object: &Object = mutations.and_then(|it| it.written.as_ref()).unwrap_or(self.object);
        // For each policy, the rules that the workload itself has settled, so that its Pods would only repeat them.
        let mut settled = vec![Vec::new(); set.policies.len()];
        let mut may_differ = false;
        for stage in stages(object) {
            if let Some(mutations) = mutations {
                object = [&mutations.stored, &mutations.with_pods][stage as usize].as_deref().unwrap_or(object);
                may_differ |= mutations.may_differ[stage as usize];
            }
            let Some(mut request) = self.request(object, stage) else { continue };
            if stage == Stage::Object
                && let Some(earlier) = live.and_then(|it| self.request(it, stage))
            {
                (request.operation, request.old_object) = ("UPDATE", earlier.object);
            }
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
                        review.add(self, in_force, outcome, object, stage);
                    }
                }
            }
        }
        review.skipped.sort_by(|a, b| (a.policy.name(), a.doubt).cmp(&(b.policy.name(), b.doubt)));
        review.skipped.dedup_by(|a, b| a.policy.name() == b.policy.name());
        review
    }
}

impl Review {
    /// What is wrong with a policy itself explains any other doubt.
    pub(super) fn skip(&mut self, in_force: &InForce, doubt: Doubt, error: Option<&'static str>) {
        let (doubt, error) = in_force.doubt.map_or((doubt, error), |own| (own, None));
        self.skipped.push(Skip { policy: in_force.policy.clone(), doubt, error });
    }

    pub(super) fn add(&mut self, scope: &Scope, in_force: &InForce, outcome: Outcome, object: &Object, stage: Stage) {
        let policy = &in_force.policy;
        let breaches = match outcome.verdict {
            Verdict::Pass | Verdict::Skip => return,
            Verdict::Fail(breaches) => breaches,
            Verdict::Error(_, breaches) if !breaches.is_empty() => breaches,
            Verdict::Error(error, _) => return self.skip(in_force, Doubt::Fails, Some(error.reason())),
            Verdict::Unknown(doubt) => return self.skip(in_force, doubt, None),
        };
        self.denials.extend(breaches.into_iter().map(|breach| Denial {
            policy: policy.clone(),
            rule: outcome.rule.to_string(),
            action: outcome.action,
            is_remote: in_force.is_remote,
            is_for_pods: stage == Stage::Pod,
            is_generated: outcome.is_generated,
            inputs: computed::inputs(&breach.inputs, &[object.tree(), policy.object.tree()], scope),
            breach,
            tree: object.tree().clone(),
        }));
    }
}
