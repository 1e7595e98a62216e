//! What the policies that are in force refuse of a change.

use super::effect::{Effect, Outcome, stake};
use super::immutable::{Cause, Refusal};
use super::restarts;
use super::sync::{Applied, Arrival};
use crate::message::Message;
use crate::workspace::Denial;

/// `applied` is what would come of the arrival without any policy.
pub fn admit(arrival: &Arrival, applied: Applied) -> Applied {
    let Some(outcome) = &applied.outcome else { return applied };
    let (known, new): (Vec<Denial>, Vec<Denial>) = (denials(arrival, outcome.effect).into_iter())
        .partition(|denial| arrival.old.is_some_and(|old| old.scope.is_refused_alike(denial)));
    if !new.is_empty() {
        return Applied { outcome: Some(Outcome::plain(Effect::Refused)), refusals: refusals(arrival, &new) };
    }
    // If the earlier object runs, either it is older than the policy or the cluster has an exception for it.
    let Some(denial) = known.first() else { return applied };
    let reason = format!(
        "{}, as it did before the change. What follows happens only if the cluster has an exception.",
        denial.heading()
    );
    Applied { outcome: Some(Outcome::new(Effect::Unknown, reason)), refusals: Vec::new() }
}

fn denials(arrival: &Arrival, effect: Effect) -> Vec<Denial> {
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
    let mut denials = scope.refusals(if is_update { arrival.old.map(|it| &it.scope) } else { None });
    denials.retain(|it| has_new_pods || !it.is_for_pods);
    denials
}

fn refusals(arrival: &Arrival, denials: &[Denial]) -> Vec<Refusal> {
    let mut refusals: Vec<Refusal> = Vec::new();
    for denial in denials {
        let mut message = Message::from(denial.heading() + ": ");
        message.append(&denial.reason());
        if let Some(same) = refusals.iter_mut().find(|it| it.message == message) {
            same.message.origins_mut().add(message.origins());
            continue;
        }
        let object = arrival.new.scope.admitted().object;
        let (node, cause) =
            (denial.subject(object), if denial.is_for_pods { Cause::PolicyForPods } else { Cause::Policy });
        refusals.push(Refusal { place: node.mark(), field: node.path_from(object.root()).into(), message, cause });
    }
    refusals
}
