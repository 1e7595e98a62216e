use crate::describe::pod_security::{offence, requirement};
use crate::diagnostics::checker::MOST_FINDINGS;
use crate::diagnostics::prelude::*;
use crate::kube::pod_security::{LABEL_PREFIX, Level, Standard, Violation, pinned_version};

pub static RULE: Rule = Rule {
    id: "pod-security",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::FromAbsence, Trait::HoldsInCustomResources, Trait::OfAdmission],
    summary: "A pod that breaks the Pod Security Standard of its namespace.",
    why: "A workload is accepted, and then every Pod that it creates is refused. The level comes from the Namespace's \
          `enforce` label, or from the `pod-security` setting if the Namespace is not in view. What breaks only the \
          `warn` label is a warning.",
    example: Example::file(
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\nspec:\n  shareProcessNamespace: false\n  hostPID: true\n  containers: [{name: web, image: web:1}]",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\nspec:\n  shareProcessNamespace: true\n  hostPID: false\n  containers: [{name: web, image: web:1}]",
    )
    .beside("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  labels: {pod-security.kubernetes.io/enforce: baseline}"),
    check: Check::Pod(check),
};

pub static LABEL: Rule = Rule {
    id: "pod-security-label",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "A Pod Security label with a level or a version that does not exist, or with a misspelt key.",
    why: "The server refuses the Namespace. A misspelt key is a warning: it is accepted, and nothing is enforced.",
    example: Example::file(
        "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: bank\n  labels: {pod-security.kubernetes.io/enforce: strict}",
        "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: bank\n  labels: {pod-security.kubernetes.io/enforce: restricted}",
    ),
    check: Check::Object(check_labels),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    if cx.object.pod_template() != Some(pod.template) {
        return;
    }
    let security = cx.scope.pod_security();
    let mut reported: Vec<Violation> = Vec::new();
    for (mode, standard) in [("enforce", security.enforce), ("warn", security.warn)] {
        let Some(standard) = standard else { continue };
        let mut violations = standard.violations(pod.template);
        // The controller of a custom resource may add what is missing.
        violations.retain(|it| !pod.is_foreign() || it.node.is_set());
        violations.truncate(MOST_FINDINGS);
        let fix = fixes::pod_security::comply(pod.spec, standard.level, &violations);
        violations.retain(|it| !reported.iter().any(|known| (known.control, known.node) == (it.control, it.node)));
        let demand = demand(cx, security.namespace, mode, standard);
        let is_refused = mode == "enforce" && cx.object.kind() != "PodTemplate";
        let outcome = match (is_refused, cx.object.kind()) {
            (true, "Pod") => "The Pod is refused",
            (true, _) => "No Pod is created",
            (false, _) => "The server warns",
        };
        for (node, clause) in clauses(&violations) {
            let diagnostic = cx.report(&RULE, node, format!("{outcome}: {demand}, which {clause}.")).offer(fix.clone());
            if !is_refused {
                diagnostic.severity = Severity::Warning;
            }
            if let Some(namespace) = security.namespace {
                diagnostic
                    .related(namespace.root().at("metadata.labels").get(&format!("{LABEL_PREFIX}{mode}")), "the level");
            }
        }
        reported = violations;
    }
}

fn demand(cx: &Context, namespace: Option<&kube::Object>, mode: &str, standard: Standard) -> String {
    let pin = if standard.version == cx.version { String::new() } else { format!(" as of {}", standard.version) };
    let level = standard.level.name();
    match (namespace, mode) {
        (None, _) => format!("the `pod-security` setting is `{level}`"),
        (Some(it), "enforce") => format!("namespace {} enforces `{level}`{pin}", code(it.name())),
        (Some(it), _) => format!("namespace {} asks for `{level}`{pin}", code(it.name())),
    }
}

/// One for each offending value, and one for all that a container lacks.
fn clauses<'a>(violations: &[Violation<'a>]) -> Vec<(Node<'a>, String)> {
    let mut clauses = Vec::new();
    for own in violations.chunk_by(|a, b| a.owner == b.owner) {
        let offences = own.iter().filter(|it| requirement(it).is_none());
        clauses.extend(offences.map(|it| (it.node, format!("forbids {}", offence(it)))));
        let (missing, container) = (phrase::list(own.iter().filter_map(requirement), "and"), own[0].owner);
        if !missing.is_empty() {
            let (context, name) = (container.get("securityContext"), container.get("name"));
            let clause = format!("needs {missing} in the `securityContext` of {}", code(name.text()));
            clauses.push((if context.is_written() { context.key() } else { name }, clause));
        }
    }
    clauses
}

fn check_labels(cx: &mut Context) {
    const KEYS: [&str; 6] = ["enforce", "audit", "warn", "enforce-version", "audit-version", "warn-version"];
    if cx.object.built_in_kind() != "Namespace" {
        return;
    }
    for (label, node) in cx.object.root().at("metadata.labels").entries() {
        let (Some(key), Some(value)) = (label.strip_prefix(LABEL_PREFIX), node.str()) else { continue };
        if !KEYS.contains(&key) {
            let Some(meant) = phrase::nearest(key, KEYS).map(|meant| format!("{LABEL_PREFIX}{meant}")) else {
                continue;
            };
            let message = format!("Pod Security does not read this label. Did you mean {}?", code(&meant));
            cx.report(&LABEL, node.key(), message).offer(fixes::change_to(node.key(), &meant)).severity =
                Severity::Warning;
        } else if key.ends_with("-version") && pinned_version(value, cx.version).is_none() {
            let message = format!(
                "{} is not a version of the Pod Security Standards. Write `latest`, or one such as `v{}`.",
                code(value),
                cx.version
            );
            let meant = Some(format!("v{value}")).filter(|it| pinned_version(it, cx.version).is_some());
            cx.report(&LABEL, node, message).offer(meant.and_then(|it| fixes::change_to(node, &it)));
        } else if !key.ends_with("-version") && Level::named(value).is_none() {
            let message =
                format!("{} is not a Pod Security level. Write `privileged`, `baseline` or `restricted`.", code(value));
            let meant = phrase::nearest(value, Level::ALL.map(Level::name));
            cx.report(&LABEL, node, message).offer(meant.and_then(|it| fixes::change_to(node, it)));
        }
    }
}
