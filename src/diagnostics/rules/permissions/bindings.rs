//! A binding that looks in the wrong place for something that is deployed with it.

use crate::diagnostics::prelude::*;
use crate::kube::{GroupKind, rbac};
use crate::model::EVERY_NAMESPACE;

macro_rules! binding {
    ($kind:literal, $namespace:literal) => {
        concat!(
            "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: web, namespace: shop}\n",
            "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ",
            $kind,
            ", name: web}\n",
            "subjects: [{kind: ServiceAccount, name: web, namespace: ",
            $namespace,
            "}]"
        )
    };
}

pub static ROLE_KIND: Rule = Rule {
    id: "rbac-role-kind",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A `roleRef` to a ClusterRole where a Role of that name is beside it, or the other way round.",
    why: "A binding to a role that does not exist is accepted, and grants nothing. The role may be in the cluster already.",
    example: Example::file(binding!("ClusterRole", "shop"), binding!("Role", "shop"))
        .beside("apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: web, namespace: shop}"),
    check: Check::Object(role_kind),
};

pub static SUBJECT_NAMESPACE: Rule = Rule {
    id: "rbac-subject-namespace",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A subject in another namespace than the ServiceAccount of that name beside it.",
    why: "The account that was meant gets nothing. The other one may be in the cluster already.",
    example: Example::file(binding!("Role", "default"), binding!("Role", "shop"))
        .beside("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, namespace: shop}"),
    check: Check::Object(subject_namespace),
};

fn role_kind(cx: &mut Context) {
    if !rbac::is_binding(cx.object) || !cx.scope.bound_role().is_absent() {
        return;
    }
    let (node, name) = (cx.object.root().at("roleRef.kind"), cx.object.root().at("roleRef.name").text());
    let (other, namespace) = match (node.text(), cx.object.kind()) {
        ("Role", _) => ("ClusterRole", ""),
        (_, "RoleBinding") => ("Role", cx.object.effective_namespace()),
        _ => ("Role", EVERY_NAMESPACE),
    };
    let Some(role) =
        cx.scope.deployed(GroupKind::built_in(other), namespace).into_iter().find(|it| it.object.name() == name)
    else {
        return;
    };
    let can_bind = cx.object.kind() == "RoleBinding";
    let advice = if can_bind { "" } else { " That needs a RoleBinding." };
    let message =
        format!("No {} named {} is in view, but a {other} is.{advice}", code(node.text()).replace('`', ""), code(name));
    cx.report(&ROLE_KIND, node, message).related(role.object.root().get("kind"), "the role").offer(if can_bind {
        fixes::change_to(node, other)
    } else {
        None
    });
}

fn subject_namespace(cx: &mut Context) {
    if !rbac::is_binding(cx.object) {
        return;
    }
    let (kind, subjects) = (GroupKind::built_in("ServiceAccount"), cx.object.root().get("subjects"));
    for subject in subjects.items().filter(|it| it.get("kind").text() == kind.name && it.is_certain()) {
        let (name, node) = (subject.get("name"), subject.get("namespace"));
        if name.text() == "default" {
            continue;
        }
        let Some(stated) = node.str().or(cx.object.namespace()) else { continue };
        if !cx.scope.resolve(kind, Some(stated), name.text()).is_absent() {
            continue;
        }
        let mut accounts = cx.scope.deployed(kind, EVERY_NAMESPACE);
        accounts.retain(|it| it.object.name() == name.text());
        let [account] = &accounts[..] else { continue };
        let is_bound = subjects.items().any(|it| rbac::covers_account(cx.object, it, account.object));
        if is_bound {
            continue;
        }
        let Some(actual) = account.object.namespace() else { continue };
        let message = format!(
            "The ServiceAccount {} here is in {}, not {}, so it gets nothing from this binding.",
            code(name.text()),
            code(actual),
            code(stated)
        );
        let changes = edit::merge(subject, Literal::map([("namespace", Literal::str(actual))]));
        cx.report(&SUBJECT_NAMESPACE, if node.is_set() { node } else { name }, message)
            .related(account.object.root().at("metadata.namespace"), "its namespace")
            .fix(format!("Set the namespace to {}", phrase::shorten(actual, 60)), changes.unwrap_or_default());
    }
}
