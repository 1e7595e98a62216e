use super::role;
use crate::diagnostics::prelude::*;
use crate::kube::rbac;

pub static RULE: Rule = Rule {
    id: "rbac-broad-grant",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A binding to `cluster-admin`, or a rule for all resources of the core group or of every group.",
    why: "Either one includes Secrets, and so the tokens and passwords of others. A wildcard within another group, \
          such as an operator's own, is left alone.",
    example: Example::file(
        role!("{apiGroups: ['*'], resources: ['*'], verbs: ['*']}"),
        role!("{apiGroups: [apps], resources: ['*'], verbs: ['*']}"),
    ),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let root = cx.object.root();
    if rbac::is_binding(cx.object)
        && root.at("roleRef.name").text() == "cluster-admin"
        && root.at("roleRef.kind").text() == "ClusterRole"
    {
        let place = if cx.object.kind() == "RoleBinding" { "namespace" } else { "cluster" };
        let message = format!("The subjects can do anything in the {place}. Bind a role with only what they need.");
        cx.report(&RULE, root.at("roleRef.name"), message);
    }
    if !rbac::is_role(cx.object) {
        return;
    }
    for rule in root.get("rules").items().filter(|rule| rule.get("resourceNames").is_absent()) {
        let find =
            |key, words: &[&str]| rule.get(key).items().find(|it| it.str().is_some_and(|text| words.contains(&text)));
        if let Some(star) = find("apiGroups", &["*", ""])
            .and(find("verbs", &["*", "get", "list", "watch"]))
            .and(find("resources", &["*"]))
        {
            cx.report(
                &RULE,
                star,
                "This includes every Secret, and resources that are added later. Name those that are needed.",
            );
        }
    }
}
