use super::examples::{DEPLOYMENT, object};
use crate::diagnostics::prelude::*;
use crate::kube::{Reference, Referent, Selector};

pub static RULE: Rule = Rule {
    id: "service-unknown-port",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A port name that the selected pods, or the Service of an Ingress or a monitor, do not have.",
    why: "A pod without the named `targetPort` is left out of the Service's endpoints, so connections are refused.",
    example: Example::file(
        object!("v1", "Service", "  selector: {app: web}\n  ports: [{port: 80, targetPort: web}]"),
        object!("v1", "Service", "  selector: {app: web}\n  ports: [{port: 80, targetPort: http}]"),
    )
    .beside(DEPLOYMENT),
    check: Check::Reference(check),
};

fn check<'a>(cx: &mut Context<'a>, reference: &Reference<'a>) {
    let Some(name) = reference.node.str().filter(|name| name.bytes().any(|byte| byte.is_ascii_alphabetic())) else {
        return;
    };
    let must_exist = match reference.referent {
        Referent::TargetPort | Referent::ServicePort(_) => !reference.optional,
        Referent::MonitoredPort(_) | Referent::SelectedPort(_) => kube::custom_kinds::monitored(cx.object).is_some(),
        _ => false,
    };
    if !must_exist {
        return;
    }
    let choices = cx.scope.choices(reference);
    if choices.iter().any(|it| it.text() == name) {
        return;
    }
    let (owners, outcome) = match reference.referent {
        Referent::ServicePort(service) => (
            Vec::from_iter(cx.scope.resolve(kube::GroupKind::built_in("Service"), None, service.text()).known()),
            "this backend gets no traffic",
        ),
        Referent::MonitoredPort(spec) => {
            let is_selected = |it: &crate::workspace::Scope| {
                Selector::full(spec.get("selector"))
                    .is_some_and(|by| by.matches(it.object.root().at("metadata.labels")))
            };
            (cx.scope.monitored_services(spec).into_iter().filter(is_selected).collect(), "nothing is scraped there")
        }
        Referent::SelectedPort(selector) => (
            Selector::full(selector).and_then(|it| cx.scope.selected_by(&it).known()).unwrap_or_default(),
            "nothing is scraped there",
        ),
        _ => (
            cx.object.pod_selector().and_then(|it| cx.scope.selected_by(&it).known()).unwrap_or_default(),
            "this port has no endpoints",
        ),
    };
    let is_certain = |owner: &crate::workspace::Scope| match owner.pod() {
        // A mesh injects containers, with ports of their own.
        Some(pod) => {
            let is_injected = pod.template.get("metadata").descendants().any(|it| it.name().contains("inject"));
            pod.complete
                && !pod.is_foreign()
                && !is_injected
                && pod.containers.iter().all(|it| it.node.get("ports").is_certain() && owner.is_well_formed(it.node))
        }
        None => owner.object.spec().get("ports").is_certain(),
    };
    let Some(owner) = owners.first() else { return };
    if !owners.iter().all(is_certain) {
        return;
    }
    let advice = match choices.is_empty() {
        true => "Name the port there, or use its number.".to_owned(),
        false => format!("It has {}.", phrase::list(choices.iter().map(|it| code(it.text())), "and")),
    };
    let message = format!("{} has no port named {}, so {outcome}. {advice}", code(&owner.object.label()), code(name));
    cx.report(&RULE, reference.node, message)
        .related(choices.first().copied().unwrap_or(owner.object.root().at("metadata.name")), "looked for here")
        .offer(choices.iter().take(5).filter_map(|choice| fixes::change_to(reference.node, choice.text())));
}
