//! Roles and their bindings.

use super::prelude::*;

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn rule<'a>(cx: &mut Context<'a>, rule: Node<'a>) {
    let urls = rule.get("nonResourceURLs");
    if is_blank(urls) {
        cx.need(rule, "apiGroups", "in a rule about resources; the core group is `\"\"`");
        cx.need(rule, "resources", "");
    } else if cx.object.kind() == "Role" {
        cx.forbid(urls, "in a Role, only in a ClusterRole");
    } else if ["apiGroups", "resources", "resourceNames"].iter().any(|key| is_given(rule.get(key))) {
        cx.forbid(urls, "in the same rule as resources");
    }
}

pub fn role_ref<'a>(cx: &mut Context<'a>, reference: Node<'a>) {
    if cx.object.kind() == "ClusterRoleBinding" {
        cx.one_of(reference.get("kind"), &["ClusterRole"], "in a ClusterRoleBinding");
    }
}

pub fn subject<'a>(cx: &mut Context<'a>, subject: Node<'a>) {
    let group = subject.get("apiGroup");
    match subject.get("kind").text() {
        "ServiceAccount" => {
            cx.expect(subject.get("name"), Format::DnsName);
            cx.forbid(group, "for a ServiceAccount, which is in the core group");
            if cx.object.kind() == "ClusterRoleBinding" {
                cx.need(subject, "namespace", "for a ServiceAccount in a ClusterRoleBinding");
            }
        }
        "User" | "Group" if is_given(group) => cx.one_of(group, &[GROUP], ""),
        _ => {}
    }
}
