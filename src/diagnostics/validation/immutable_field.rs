use std::sync::Arc;

use crate::compare::{Cause, Change};
use crate::diagnostics::Diagnostic;
use crate::diagnostics::checker::graded;
use crate::diagnostics::prelude::*;

macro_rules! class_after {
    ($value:literal) => {
        concat!("# Before the change, `value` was 100.\napiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: batch}\n", $value)
    };
}

pub static RULE: Rule = Rule {
    id: "immutable-field",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::NeedsHistory],
    summary: "A change that the server refuses on an object that already exists.",
    why: "It is found by comparing with an earlier state, so `podsight diff` reports it and `podsight check` does not. \
          In an editor it is a warning, since the object may not have been deployed yet.",
    example: Example::file(class_after!("value: 200"), class_after!("value: 100\ndescription: Reports")),
    check: Check::Shared,
};

/// The refused updates among `changes`. One that several units have is reported once.
pub fn diagnostics(changes: &[Change]) -> Vec<Arc<Diagnostic>> {
    let mut all: Vec<Diagnostic> = Vec::new();
    for change in changes {
        // What a policy refuses is a finding of its own rule.
        for refusal in change.refusals.iter().filter(|it| it.cause == Cause::Server) {
            let place = change.scope.workspace.editable_place(change.scope.unit, refusal.place.clone());
            let mut message = refusal.message.clone();
            message.prepend(&format!("{}: ", code(&change.scope.object.label())));
            message.origins_mut().add_tree(change.scope.object.tree());
            let found = Diagnostic { field: refusal.field.clone(), ..Diagnostic::new(&RULE, place, message) };
            let unit = change.scope.unit.is_rendered().then(|| change.scope.unit.id.clone());
            for found in graded(vec![found], change.scope.settings).into_iter().map(Arc::unwrap_or_clone) {
                let known = all.iter().position(|it| it.place == found.place && it.message == found.message);
                let at = known.unwrap_or(all.len());
                all.extend(known.is_none().then_some(found));
                all[at].units.extend(unit.clone());
                if let Some(name) = &change.environment
                    && let Err(position) = all[at].environments.binary_search(name)
                {
                    all[at].environments.insert(position, name.clone());
                }
            }
        }
    }
    all.into_iter().map(Arc::new).collect()
}
