use super::super::examples::{DEPLOYMENT_AND_SERVICE, object};
use crate::diagnostics::prelude::*;
use crate::kube::network::{Flow, opened_ports};
use crate::kube::ports::{self, Protocol};
use crate::model::EVERY_NAMESPACE;
use crate::workspace::Scope;

pub static RULE: Rule = Rule {
    id: "network-policy-service-port",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A NetworkPolicy that opens the Service's port in place of the pod's.",
    why: "A policy sees a connection after the Service has been resolved, so it needs the `targetPort`.",
    example: Example::file(
        object!(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            "  podSelector: {matchLabels: {app: web}}\n  ingress: [{ports: [{port: 80}]}]"
        ),
        object!(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            "  podSelector: {matchLabels: {app: web}}\n  ingress: [{ports: [{port: 8080}]}]"
        ),
    )
    .beside(DEPLOYMENT_AND_SERVICE),
    check: Check::Object(check),
};

/// The workloads whose ports a rule opens.
fn destinations<'a>(cx: &Context<'a>, flow: Flow, rule: Node) -> Vec<Scope<'a>> {
    let home = cx.object.effective_namespace();
    let is_destination = |it: &Scope| {
        it.endpoint().is_some_and(|pods| match flow {
            Flow::Ingress => pods.is_selected_by(cx.object.spec().get("podSelector")) == Some(true),
            Flow::Egress => flow.peers(rule).items().any(|peer| pods.is_peer(peer, home) == Some(true)),
        })
    };
    let workloads = cx.scope.deployed_workloads(if flow == Flow::Ingress { home } else { EVERY_NAMESPACE });
    workloads.into_iter().filter(is_destination).collect()
}

fn check(cx: &mut Context) {
    if !super::is_known_policy(cx.object) {
        return;
    }
    for flow in Flow::BOTH.into_iter().filter(|flow| flow.is_limited_by(cx.object)) {
        for rule in flow.rules(cx.object).items().filter(|rule| !rule.get("ports").is_empty()) {
            let destinations = destinations(cx, flow, rule);
            rule.get("ports").items().for_each(|entry| _ = check_port(cx, rule, entry, &destinations));
        }
    }
}

fn check_port<'a>(cx: &mut Context<'a>, rule: Node<'a>, entry: Node<'a>, destinations: &[Scope<'a>]) -> Option<()> {
    let node = entry.get("port");
    if !entry.get("endPort").is_absent() {
        return None;
    }
    let opened = Protocol::of(entry).zip(node.int())?;
    let (mut mistaken, mut severity) = (None, Severity::Warning);
    for workload in destinations {
        let template = workload.object.pod_template().filter(|it| it.is_certain())?;
        if ports::declared(template).any(|it| it.get("containerPort").same_value(node)) {
            return None;
        }
        for service in workload.selectors("Service").iter().map(|it| it.object) {
            for port in service.spec().get("ports").items() {
                let target = ports::target_in(template, port)?;
                if target == opened {
                    // Another Service leads there, though the pod declares only other ports.
                    ports::declared(template).next()?;
                    severity = Severity::Info;
                }
                let is_open = opened_ports(rule, Some(template)).contains(target.0, target.1);
                if target.0 == opened.0 && port.get("port").same_value(node) && !is_open {
                    mistaken.get_or_insert((service, port, target.1));
                }
            }
        }
    }
    let (service, port, target) = mistaken?;
    let message = format!(
        "{} is the port of Service {}. A policy sees the pod's port, {target}, which this rule does not open.",
        opened.1,
        code(service.name())
    );
    cx.report(&RULE, node, message)
        .related(port.get("port"), "the Service's port")
        .fix(format!("Change to {target}"), edit::replace(node, Literal::int(target)))
        .severity = severity;
    Some(())
}
