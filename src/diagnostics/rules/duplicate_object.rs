use crate::diagnostics::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-object",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "An object that is defined twice in one file or kustomization.",
    why: "`kubectl apply` sends both, and the later replaces the earlier. Kustomize refuses to build, so there it is an error.",
    example: Example::file(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}",
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, namespace: shop}",
    )
    .beside("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}"),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let Some(first) = cx.scope.earlier_twin() else { return };
    // A renderer reports the twins that stop it, which are those of one API version.
    if cx.scope.unit.is_rendered() && first.object.api_version() == cx.object.api_version() {
        return;
    }
    let name = cx.object.root().at("metadata.name");
    if name.str().is_some() && !cx.object.root().at("metadata.namespace").is_unknown() {
        let message = format!("{} is defined twice, and this one replaces the first.", code(&cx.object.label()));
        cx.report(&RULE, name, message).related(first.object.root().at("metadata.name"), "the first definition");
    }
}
