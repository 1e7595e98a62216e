//! What the policies refuse of a change. Each object is judged as if it were created, which an update is not.

use super::Denial;
use crate::policy::{Action, Kind};
use crate::workspace::Scope;

impl<'a> Scope<'a> {
    /// The denials that stop this object or its Pods, and that did not stop the `earlier` one.
    /// `is_update` says that the earlier one is changed in place, and not made anew.
    pub fn new_refusals(&self, earlier: Option<&Self>, is_update: bool) -> Vec<Denial> {
        let refuses = |it: &&Denial| it.action == Action::Refuse && !it.is_remote;
        let mut found: Vec<Denial> = self.review().denials.iter().filter(refuses).cloned().collect();
        let Some(earlier) = earlier else { return found };
        found.retain(|new| {
            let mut old = earlier.review().denials.iter().filter(refuses);
            !old.any(|it| it.is_of_rule(&new.policy, &new.rule) && it.breach.message == new.breach.message)
        });
        if found.is_empty() || !is_update {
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
}
