//! Gatekeeper's constraints and mutators. They are not run, but it is known which objects they are for.

use super::request::Request;
use super::value::Value;
use super::verdict::{Action, Doubt, Outcome, Verdict, all, not};

pub fn outcome(spec: &Value, request: &Request) -> Option<Outcome> {
    let filter = spec.get("match");
    let has_kind = |entries: &Value, groups_key: &str| {
        let lists =
            |list: &Value, word: &str| list.items().is_empty() || list.texts().any(|it| it == word || it == "*");
        let is_it = |it: &Value| lists(it.get("kinds"), &request.kind) && lists(it.get(groups_key), &request.group);
        Ok(entries.items().is_empty() || entries.items().iter().any(is_it))
    };
    let is_in_none = request.namespace.is_empty() && !request.is_for("Namespace");
    let namespaces = filter.get("namespaces");
    let may_match = all([
        has_kind(filter.get("kinds"), "apiGroups"),
        has_kind(spec.get("applyTo"), "groups"),
        if namespaces.items().is_empty() || is_in_none { Ok(true) } else { request.is_in(namespaces) },
        not(request.is_in(filter.get("excludedNamespaces"))),
        request.has_labels(filter.get("labelSelector")),
    ]) != Ok(false);
    let verdict = Verdict::Unknown(Doubt::Gatekeeper);
    may_match.then(|| Outcome { rule: "".into(), is_generated: false, action: Action::Refuse, verdict })
}
