use super::role;
use crate::diagnostics::prelude::*;
use crate::kube::rbac;

pub static RULE: Rule = Rule {
    id: "rbac-create-by-name",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "`create` as the only verb of a rule with `resourceNames`.",
    why: "A request to create has no name when it is authorized, so the rule does not allow it. It does count for a \
          subresource, and for a server-side apply, which also needs `patch`.",
    example: Example::file(
        role!("{apiGroups: [''], resources: [configmaps], resourceNames: [lock], verbs: [create]}"),
        role!("{apiGroups: [''], resources: [configmaps], verbs: [create]}"),
    ),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    if !rbac::is_role(cx.object) {
        return;
    }
    for rule in cx.object.root().get("rules").items().filter(|rule| rule.is_certain()) {
        let (names, verbs) = (rule.get("resourceNames"), rule.get("verbs"));
        let has_subresource = rule.get("resources").items().any(|it| it.text().contains(['/', '*']));
        if !names.is_empty() && !has_subresource && verbs.len() == 1 && verbs.item(0).text() == "create" {
            let message = "A request to create has no name yet, so this rule does not allow one. Grant `create` without `resourceNames`.";
            cx.report(&RULE, names, message);
        }
    }
}
