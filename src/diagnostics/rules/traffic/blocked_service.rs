use super::super::examples::DEPLOYMENT_AND_SERVICE;
use crate::diagnostics::prelude::*;
use crate::kube::network::{Endpoint, Flow, Isolation};
use crate::kube::ports::{self, Protocol};
use crate::kube::{Address, GroupKind};
use crate::workspace::Scope;

macro_rules! client_and_policy {
    ($allowed:literal) => {
        concat!(
            "apiVersion: v1\nkind: Pod\nmetadata: {name: shop, labels: {app: shop}}\nspec:\n",
            "  containers: [{name: shop, image: shop:1, env: [{name: WEB_URL, value: 'http://web'}]}]\n---\n",
            "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: web}\nspec:\n",
            "  podSelector: {matchLabels: {app: web}}\n  ingress: [{from: [{podSelector: {matchLabels: {app: ",
            $allowed,
            "}}}]}]"
        )
    };
}

pub static RULE: Rule = Rule {
    id: "network-policy-blocks-service",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A Service that a container's `env` or arguments name, and that NetworkPolicies keep it from.",
    why: "Its connections time out. Where only a bare default-deny is in the way, the allow rule may be in the cluster, \
          and it is advice.",
    example: Example::file(client_and_policy!("gateway"), client_and_policy!("shop")).beside(DEPLOYMENT_AND_SERVICE),
    check: Check::Pod(check),
};

/// Parts of the names of settings whose address is for others to use.
const NOT_DIALLED: [&str; 7] = ["proxy", "cors", "origin", "advertise", "public", "external", "allowed"];

/// The hosts that a pod's containers are told of.
pub fn addresses<'a>(pod: &Pod<'a>) -> Vec<(Node<'a>, Address<'a>)> {
    let is_dialled = |variable: &Node| {
        let name = variable.get("name").text().to_ascii_lowercase();
        !NOT_DIALLED.iter().any(|part| name.contains(part))
    };
    let values = pod.containers.iter().flat_map(|it| {
        let variables = it.node.get("env").items().filter(is_dialled).map(|variable| variable.get("value"));
        variables.chain(it.node.get("command").items()).chain(it.node.get("args").items())
    });
    values.flat_map(|node| Address::all_in(node).into_iter().map(move |address| (node, address))).collect()
}

/// Whether one end drops the traffic to all of these ports of a Service.
fn blocks(isolation: &Isolation, other: &Endpoint, server: Node, wanted: &[Node]) -> bool {
    let open = isolation.passage(other).possible;
    let may_pass = |port: &Node| {
        // A policy that opens the Service's port has a finding of its own.
        let is_mistaken =
            Protocol::of(*port).zip(port.get("port").int()).is_some_and(|(protocol, it)| open.contains(protocol, it));
        is_mistaken || ports::target_in(server, *port).is_none_or(|(protocol, target)| open.contains(protocol, target))
    };
    !wanted.iter().any(may_pass)
}

/// The end that keeps this workload from a server.
fn obstacle<'a>(client: &Scope<'a>, server: &Scope<'a>, wanted: &[Node]) -> Option<Isolation<'a>> {
    let (from, to) = (client.endpoint()?, server.endpoint()?);
    if client.is(server) || from.may_use_host_network() || to.may_use_host_network() {
        return None;
    }
    // An end that has rules is the surer cause. A bare default-deny may have its rules in the cluster.
    let mut bare = None;
    for (end, flow, other) in [(client, Flow::Egress, to), (server, Flow::Ingress, from)] {
        let end = end.isolation(flow)?;
        if !blocks(&end, &other, to.template, wanted) {
            continue;
        }
        if end.rules().next().is_some() {
            return Some(end);
        }
        bare = bare.or(Some(end));
    }
    bare
}

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    if !cx.scope.has_network_policies() || cx.scope.has_other_network_policies() {
        return;
    }
    for (node, address) in addresses(pod) {
        let Some((name, namespace)) = address.service() else { continue };
        let Value::Known(service) = cx.scope.resolve(GroupKind::built_in("Service"), namespace, name) else { continue };
        let is_wanted = |port: &Node| address.port.is_none() || port.get("port").int() == address.port;
        let wanted: Vec<Node> = service.object.spec().get("ports").items().filter(is_wanted).collect();
        let obstacles: Option<Vec<Isolation>> =
            service.selected().iter().map(|it| obstacle(cx.scope, it, &wanted)).collect();
        if wanted.is_empty() {
            continue;
        }
        let Some(end) = obstacles.and_then(|it| it.into_iter().next()) else { continue };
        let is_bare = end.rules().next().is_none();
        let message = format!(
            "Connections to Service {} are dropped: the {} of {} is limited by {}, and no rule {}allows them.",
            code(name),
            end.flow.key(),
            code(&end.pods.workload.label()),
            phrase::list(end.policies.iter().map(|it| code(it.name())), "and"),
            if is_bare { "in view " } else { "" }
        );
        let diagnostic = cx.report(&RULE, node, message);
        for policy in end.policies.iter().take(5) {
            diagnostic.related(policy.root().at("metadata.name"), "a policy");
        }
        if is_bare {
            diagnostic.severity = Severity::Info;
        }
    }
}
