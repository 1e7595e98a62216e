use crate::diagnostics::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-object",
    severity: Severity::Warning,
    enabled: true,
    summary: "An object that is defined twice in one file or kustomization.",
    why: "`kubectl apply` sends both, and the later replaces the earlier. Kustomize refuses to build.",
    example: Example::file(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}",
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, namespace: shop}",
    )
    .beside("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}"),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let Some(first) = cx.scope.twins().into_iter().find(|twin| twin.precedes(cx.scope)) else { return };
    let name = cx.object.root().at("metadata.name");
    if name.str().is_some() && !cx.object.root().at("metadata.namespace").is_unknown() {
        let outcome =
            if cx.scope.is_built() { "so Kustomize cannot build it" } else { "and this one replaces the first" };
        let message = format!("{} is defined twice, {outcome}.", code(&cx.object.label()));
        cx.report(&RULE, name, message).related(first.object.root().at("metadata.name"), "the first definition");
    }
}
