//! What the policies refuse of a change. Each object is judged as if it were created, which an update is not.

use super::Denial;
use crate::policy::{Action, Kind};
use crate::workspace::Scope;

impl<'a> Scope<'a> {
    /// The denials that stop this object or its Pods. `earlier` is the live object, if that is changed in place.
    pub fn refusals(&self, earlier: Option<&Self>) -> Vec<Denial> {
        let mut found: Vec<Denial> = self.review().denials.iter().filter(|it| is_refusal(it)).cloned().collect();
        let Some(earlier) = earlier else { return found };
        if found.is_empty() {
            return found;
        }
        let of_update = self.validate(Some(earlier.admitted().object)).denials;
        let existing = &Self { object: earlier.object, ..self.clone() }.review().denials;
        found.retain_mut(|denial| {
            let is_among = |all: &[Denial]| all.iter().any(|it| it.is_of_rule(&denial.policy, &denial.rule));
            let is_spared = denial.policy.kind == Kind::Rules
                && denial.policy.allows_existing_violations(&denial.rule)
                && is_among(existing);
            if is_among(&of_update) && !is_spared {
                return true;
            }
            // The update goes through, but the Pods that it leads to are created.
            denial.is_for_pods |= denial.is_generated;
            denial.is_for_pods
        });
        found
    }

    /// Whether the same rule refuses this object with the same words.
    pub fn is_refused_alike(&self, denial: &Denial) -> bool {
        let mut own = self.review().denials.iter().filter(|it| is_refusal(it));
        own.any(|it| it.is_of_rule(&denial.policy, &denial.rule) && it.breach.message == denial.breach.message)
    }
}

fn is_refusal(denial: &Denial) -> bool {
    denial.action == Action::Refuse && !denial.is_remote
}
