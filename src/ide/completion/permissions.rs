//! The groups, resources and verbs of a role's rule.

use super::{Completion, CompletionKind, Spot};
use crate::kube::rbac::{self, Resource};

/// The verbs that only some resources have.
const OWN_VERBS: [(&str, &[&str]); 6] = [
    ("roles", &["bind", "escalate"]),
    ("clusterroles", &["bind", "escalate"]),
    ("users", &["impersonate"]),
    ("groups", &["impersonate"]),
    ("serviceaccounts", &["impersonate"]),
    ("signers", &["approve", "sign", "attest"]),
];

pub fn rule_words(spot: &Spot) -> Option<Vec<Completion>> {
    let (scope, node) = (spot.scope.as_ref().filter(|it| rbac::is_role(it.object))?, spot.value?);
    let list = if spot.needs_dash { node } else { node.parent().filter(|it| it.is_seq())? };
    let rule = list.parent().filter(|rule| rule.parent() == Some(scope.object.root().get("rules")))?;
    let lists =
        |key, word: &str| rule.get(key).items().any(|it| it != node && it.text().split('/').next() == Some(word));
    let allows = |key, word: &str| rule.get(key).is_empty() || lists(key, "*") || lists(key, word);
    let mut known = [Resource::built_in(), &scope.custom_resources()].concat();
    let mut words: Vec<(String, &str)> = Vec::new();
    match list.name() {
        "apiGroups" => {
            known.sort_by_key(|it| !lists("resources", &it.plural));
            words.extend(
                known.iter().map(|it| (it.group.clone(), if it.group.is_empty() { "the core group" } else { "" })),
            );
        }
        "resources" => {
            known.retain(|it| {
                allows("apiGroups", &it.group) && (scope.object.kind() != "Role" || it.is_in_reach_of_role("*"))
            });
            words.extend(known.iter().map(|it| (it.plural.clone(), it.group.as_str())));
            for it in &known {
                let own = it
                    .subresources()
                    .filter(|name| *name != "finalizers" && (*name != "status" || lists("resources", &it.plural)));
                words.extend(own.map(|name| (format!("{}/{name}", it.plural), it.group.as_str())));
            }
        }
        "verbs" => {
            let own = OWN_VERBS.iter().filter(|(plural, _)| lists("resources", plural)).flat_map(|(_, verbs)| *verbs);
            words.extend(rbac::VERBS.iter().chain(own).map(|verb| (verb.to_string(), "")));
        }
        _ => return None,
    }
    words.retain(|(word, _)| !list.items().any(|it| it != node && it.str() == Some(word)));
    let item = |(word, detail): &(String, &str)| {
        let item = spot.string(word, CompletionKind::Value).detailed(*detail);
        if word.is_empty() { Completion { label: "\"\"".to_owned(), ..item } } else { item }
    };
    Some(words.iter().map(item).collect())
}
