use super::examples::object;
use crate::diagnostics::prelude::*;
use crate::kube::Probe;

pub static RULE: Rule = Rule {
    id: "probe-service-port",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A probe aimed at the Service's port in place of the container's.",
    why: "The kubelet connects straight to the pod, not through the Service, so it needs the Service's `targetPort`.",
    example: Example::file(
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web, labels: {app: web}}\nspec:\n  containers:\n  - {name: web, image: web:1, readinessProbe: {tcpSocket: {port: 80}}}",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web, labels: {app: web}}\nspec:\n  containers:\n  - {name: web, image: web:1, readinessProbe: {tcpSocket: {port: 8080}}}",
    )
    .beside(object!("v1", "Service", "  selector: {app: web}\n  ports: [{port: 80, targetPort: 8080}]")),
    check: Check::Probe(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>, probe: Probe<'a>) {
    let Some((node, number)) = probe.port().and_then(|node| Some((node, node.int()?))) else { return };
    let declared = || pod.containers.iter().flat_map(Container::ports);
    let is_served = |port: Node| port.int() == Some(number) || port.is_unknown();
    if container.ports().any(|port| is_served(port.get("containerPort")))
        || probe.handlers().any(|it| it.get("host").is_set())
    {
        return;
    }
    let services = cx.scope.selectors("Service");
    let ports = || services.iter().flat_map(|it| it.object.spec().get("ports").items().map(|port| (it.object, port)));
    let target =
        |port: Node<'a>| if port.get("targetPort").is_set() { port.get("targetPort") } else { port.get("port") };
    let found = ports().find(|(_, port)| port.get("port").int() == Some(number));
    let Some((service, port)) = found else { return };
    if ports().any(|(_, port)| is_served(target(port))) || declared().any(|port| is_served(port.get("containerPort"))) {
        return;
    }
    let target = target(port);
    let message = format!(
        "{number} is the port of Service {}. The probe goes straight to the pod, which serves on {}.",
        code(service.name()),
        code(target.text())
    );
    let by_name = declared().find(|port| target.str().is_some() && port.get("name").str() == target.str());
    let number = by_name.map_or(target, |port| port.get("containerPort"));
    let change = if number.int().is_some() { edit::replace(node, Literal::of(number)) } else { None };
    cx.report(&RULE, node, message)
        .related(port.get("port"), "the Service's port")
        .fix(format!("Change to {}", number.text()), change);
}
