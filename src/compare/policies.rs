//! What the policies that are in force refuse of a change.

use super::effect::{Effect, stake};
use super::immutable::{Cause, Refusal};
use super::restarts;
use super::sync::Arrival;
use crate::message::Message;

/// `effect` is what would come of the arrival without any policy.
pub fn refusals(arrival: &Arrival, effect: Effect) -> Vec<Refusal> {
    let scope = &arrival.new.scope;
    let is_sent = match effect {
        Effect::Created | Effect::Updated => true,
        // It is deleted before the new one is refused, and that loss is the greater news.
        Effect::Replaced => stake(scope.object).is_none(),
        _ => false,
    };
    if !is_sent || arrival.new.member.is_fragment {
        return Vec::new();
    }
    let is_update = effect == Effect::Updated;
    let changes_jobs = arrival.fields.iter().any(|it| it.is_within("spec.jobTemplate"));
    let has_new_pods = !is_update || changes_jobs || arrival.fields.iter().any(restarts::changes_template);
    let mut refusals: Vec<Refusal> = Vec::new();
    for denial in scope.new_refusals(arrival.old.map(|it| &it.scope), is_update) {
        if denial.is_for_pods && !has_new_pods {
            continue;
        }
        let mut message = Message::from(denial.heading() + ": ");
        message.append(&denial.reason());
        if let Some(same) = refusals.iter_mut().find(|it| it.message == message) {
            same.message.origins_mut().add(message.origins());
            continue;
        }
        let object = scope.admitted().object;
        let (node, cause) =
            (denial.subject(object), if denial.is_for_pods { Cause::PolicyForPods } else { Cause::Policy });
        refusals.push(Refusal { place: node.mark(), field: node.path_from(object.root()).into(), message, cause });
    }
    refusals
}
