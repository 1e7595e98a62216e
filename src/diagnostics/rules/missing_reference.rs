use crate::diagnostics::prelude::*;
use crate::kube::{GroupKind, Reference, Referent};

const CONFIG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop-settings}";

pub static MISSPELT: Rule = Rule {
    id: "misspelt-reference",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A name that is not in the workspace, beside an object whose name is nearly the same.",
    why: "The object may exist only in the cluster, but the likeness suggests a slip.",
    example: Example::container(
        "envFrom: [{configMapRef: {name: shop-setings}}]",
        "envFrom: [{configMapRef: {name: shop-settings}}]",
    )
    .beside(CONFIG),
    check: Check::Reference(misspelt),
};

pub static MISSING: Rule = Rule {
    id: "missing-reference",
    severity: Severity::Info,
    enabled: false,
    traits: &[],
    summary: "A reference to an object that is not in the workspace.",
    why: "Secrets and much else are often made outside the repository. Turn this on where it holds all that is deployed.",
    example: Example::container(
        "envFrom: [{configMapRef: {name: flags}}]",
        "envFrom: [{configMapRef: {name: shop-settings}}]",
    )
    .beside(CONFIG),
    check: Check::Reference(missing),
};

/// The kind and name of an object that is needed and not found.
fn unresolved<'a>(cx: &Context<'a>, reference: &Reference<'a>) -> Option<(GroupKind<'a>, &'a str)> {
    let (Referent::Object { kind, namespace }, Some(name)) = (reference.referent, reference.node.str()) else {
        return None;
    };
    let comes_with_cluster =
        matches!((kind.name, name), ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt"))
            || matches!((kind.name, name), ("ClusterRole", "view" | "edit" | "admin" | "cluster-admin"))
            || name.starts_with("system");
    let is_needed = !reference.optional && !comes_with_cluster && !name.is_empty() && !kind.name.is_empty();
    let is_absent = || cx.scope.resolve(kind, namespace, name).is_absent();
    (is_needed && is_absent() && cx.scope.made_secret(kind, namespace, name).is_none()).then_some((kind, name))
}

fn lookalike<'a>(cx: &Context<'a>, kind: GroupKind, name: &str) -> Option<&'a kube::Object> {
    // Names that differ in a digit, such as `db-1` and `db-2`, are different on purpose.
    let letters = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
    // One slip leaves the first half or the last half of a name as it was, which is quick to test.
    let half = name.len().saturating_sub(2) / 2;
    let shares_an_end = |other: &str| {
        let (name, other) = (name.as_bytes(), other.as_bytes());
        other.starts_with(&name[..half]) || other.ends_with(&name[name.len() - half..])
    };
    let is_like = |other: &str| {
        name.len() > 5
            && other.len().abs_diff(name.len()) <= 1
            && shares_an_end(other)
            && strsim::osa_distance(name, other) == 1
            && letters(name) != letters(other)
    };
    cx.scope.neighbours(kind).filter(|it| is_like(it.name())).min_by_key(|it| (it.name(), cx.scope.position(it)))
}

fn misspelt<'a>(cx: &mut Context<'a>, reference: &Reference<'a>) {
    let Some((kind, name)) = unresolved(cx, reference) else { return };
    let Some(near) = lookalike(cx, kind, name) else { return };
    let message = format!(
        "No {} named {} is in the workspace. Did you mean {}?",
        phrase::shorten(kind.name, 60),
        code(name),
        code(near.name())
    );
    let declared = near.root().at("metadata.name");
    // A name that a renderer has changed, as by a prefix, is not the one to write.
    let fix = if declared.same_value(declared.origin()) { fixes::change_to(reference.node, near.name()) } else { None };
    cx.report(&MISSPELT, reference.node, message).related(declared, "a similar name").offer(fix);
}

fn missing<'a>(cx: &mut Context<'a>, reference: &Reference<'a>) {
    let Some((kind, name)) = unresolved(cx, reference) else { return };
    if !cx.is_on(&MISSPELT) || lookalike(cx, kind, name).is_none() {
        let message = format!(
            "No {} named {} is in the workspace, so it must already be in the cluster.",
            phrase::shorten(kind.name, 60),
            code(name)
        );
        cx.report(&MISSING, reference.node, message);
    }
}
