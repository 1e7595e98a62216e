//! Advice on the settings that hand a pod its node. A namespace that enforces a Pod Security level has already
//! decided for them or against them.

use crate::diagnostics::prelude::*;

pub static PRIVILEGED: Rule = Rule {
    id: "privileged-container",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A privileged container.",
    why: "It has every capability and every device of its node, so whoever takes it over has the node. Not reported in \
          a namespace that is labelled to enforce `privileged`.",
    example: Example::container(
        "securityContext: {privileged: true}",
        "securityContext: {capabilities: {add: [NET_ADMIN]}}",
    ),
    check: Check::Container(privileged),
};

pub static NAMESPACE: Rule = Rule {
    id: "host-namespace",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A pod that shares its node's network, processes or shared memory.",
    why: "It can see and reach what other pods on the node keep to themselves. Not reported in a namespace that is \
          labelled to enforce `privileged`.",
    example: Example::pod_spec(
        "hostPID: true\ncontainers: [{name: web, image: web:1}]",
        "shareProcessNamespace: true\ncontainers: [{name: web, image: web:1}]",
    ),
    check: Check::Pod(namespaces),
};

pub static MOUNT: Rule = Rule {
    id: "sensitive-host-path",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A volume with the node's root folder or its container runtime's socket.",
    why: "Either one gives the pod the credentials of every other pod on the node. Not reported in a namespace that is \
          labelled to enforce `privileged`.",
    example: Example::pod_spec(
        "volumes: [{name: host, hostPath: {path: /}}]\ncontainers: [{name: web, image: web:1}]",
        "volumes: [{name: host, hostPath: {path: /var/log}}]\ncontainers: [{name: web, image: web:1}]",
    ),
    check: Check::Pod(mounts),
};

const RUNTIME_SOCKETS: [&str; 5] = ["docker.sock", "containerd.sock", "crio.sock", "cri-dockerd.sock", "podman.sock"];

fn advise(cx: &mut Context, rule: &'static Rule, node: Node, message: &str) {
    if cx.scope.pod_security().enforce.is_none() {
        cx.report(rule, node, message);
    }
}

fn privileged<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>) {
    let node = container.node.at("securityContext.privileged");
    if node.bool() == Some(true) {
        advise(cx, &PRIVILEGED, node, "This container is root on its node. Add only the capabilities that it needs.");
    }
}

fn namespaces<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    for (key, message) in [
        (
            "hostNetwork",
            "The pod can reach what listens on its node's loopback, and NetworkPolicies may not apply to it.",
        ),
        ("hostPID", "The pod can see every process on its node, with its arguments."),
        ("hostIPC", "The pod can read the shared memory of its node's processes."),
    ] {
        if pod.spec.get(key).bool() == Some(true) {
            advise(cx, &NAMESPACE, pod.spec.get(key), message);
        }
    }
}

fn mounts<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    for node in pod.spec.get("volumes").items().map(|volume| volume.at("hostPath.path")) {
        let message = match node.str() {
            Some("/") => {
                "This is all of the node's disk, with other pods' Secrets. Mount only the folder that is needed."
            }
            Some(path) if path.rsplit('/').next().is_some_and(|name| RUNTIME_SOCKETS.contains(&name)) => {
                "Through the runtime's socket the pod can start any container on its node, even if it is mounted read-only."
            }
            _ => continue,
        };
        advise(cx, &MOUNT, node, message);
    }
}
