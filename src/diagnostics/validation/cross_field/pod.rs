//! The pod spec as a whole.

use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::diagnostics::checker::MOST_FINDINGS;

fn containers(spec: Node) -> impl Iterator<Item = Node> + Clone {
    spec.get("initContainers").items().chain(spec.get("containers").items())
}

pub fn check<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    cx.unique(containers(spec).map(|it| it.get("name")).filter(|it| is_given(*it)));
    if !cx.object.is_live() {
        cx.forbid(spec.get("ephemeralContainers"), "in a manifest; `kubectl debug` adds them to a running Pod");
    }
    if is_blank(spec.get("serviceAccountName")) && is_given(spec.get("serviceAccount")) {
        cx.expect(spec.get("serviceAccount"), Format::DnsName);
    }
    if spec.get("dnsPolicy").text() == "None" {
        let (config, condition) = (spec.get("dnsConfig"), "when `dnsPolicy` is `None`");
        if config.is_map() { cx.need(config, "nameservers", condition) } else { cx.need(spec, "dnsConfig", condition) }
    }
    if is_given(spec.get("schedulingGates")) {
        cx.forbid(spec.get("nodeName"), "while the pod has scheduling gates");
    }
    own_resources(cx, spec.get("resources"));
    for key in ["hostNetwork", "setHostnameAsFQDN"].into_iter().filter(|key| spec.get(key).bool() == Some(true)) {
        cx.forbid(spec.get("hostnameOverride"), &format!("together with `{key}`"));
    }
    mounts(cx, spec);
    host_ports(cx, spec);
    host_namespaces(cx, spec);
    operating_system(cx, spec);
    doubts(cx, spec);
}

fn own_resources<'a>(cx: &mut Context<'a>, resources: Node<'a>) {
    cx.forbid(resources.get("claims"), "on the pod, only on a container");
    for (name, value) in Side::BOTH.into_iter().flat_map(|side| resources.get(side.key()).entries()) {
        if value.key().str().is_some() && !matches!(name, "cpu" | "memory") && !name.starts_with("hugepages-") {
            cx.invalid(
                value.key(),
                format!("A pod can set only `cpu`, `memory` and huge pages. Set {} on a container.", code(name)),
            );
        }
    }
}

fn mounts<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let templates = cx.object.spec().get("volumeClaimTemplates");
    let more = (templates.is_unknown() || templates.is_open()).then(|| templates.item(usize::MAX));
    let volumes: Vec<Node> =
        names(spec.get("volumes")).chain(templates.items().map(|it| it.at("metadata.name"))).chain(more).collect();
    let claims: Vec<Node> = names(spec.get("resourceClaims")).collect();
    let known: FxHashSet<&str> = volumes.iter().map(|name| name.text()).collect();
    let uses = containers(spec).flat_map(|it| it.get("volumeMounts").items().chain(it.get("volumeDevices").items()));
    for name in uses.map(|it| it.get("name")).filter(|name| !known.contains(name.text())).take(MOST_FINDINGS) {
        declared(cx, name, "volumes", &volumes);
    }
    for container in containers(spec) {
        let (mounts, devices) = (container.get("volumeMounts"), container.get("volumeDevices"));
        for device in devices.items().take(MOST_FINDINGS) {
            let is_same = |a: Node, b: Node| a.str().is_some() && a.str() == b.str();
            let (name, path) = (device.get("name"), device.get("devicePath"));
            if let Some(mount) =
                mounts.items().find(|it| is_same(it.get("name"), name) || is_same(it.get("mountPath"), path))
            {
                cx.conflict(name, "A volume or a path cannot be both a device and a mount.")
                    .related(mount.get("name"), "the mount");
            }
            let volume = spec.get("volumes").items().find(|it| is_same(it.get("name"), name));
            if volume.is_some_and(|it| it.get("persistentVolumeClaim").is_absent() && it.get("ephemeral").is_absent()) {
                cx.conflict(name, "Only a claim can be used as a device.");
            }
        }
        for claim in container.at("resources.claims").items() {
            declared(cx, claim.get("name"), "resourceClaims", &claims);
        }
        for name in
            container.get("env").items().map(|it| it.at("valueFrom.fileKeyRef.volumeName")).filter(|it| is_given(*it))
        {
            declared(cx, name, "volumes", &volumes);
            let volume = spec.get("volumes").items().find(|it| it.get("name").text() == name.text());
            if volume.is_some_and(|it| it.get("emptyDir").is_absent() && it.len() > 1) {
                cx.conflict(name, "A file of variables must lie in an `emptyDir`.");
            }
        }
    }
}

fn host_ports<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let on_host = spec.get("hostNetwork").bool() == Some(true);
    for port in containers(spec).flat_map(|it| it.get("ports").items()) {
        let (host, own) = (port.get("hostPort"), port.get("containerPort"));
        if let Some((_, own)) = host.int().zip(own.int()).filter(|(host, own)| on_host && *host != 0 && host != own) {
            cx.conflict(host, format!("On the host's network, `hostPort` must equal `containerPort`, {own}."))
                .fix("Remove hostPort", edit::remove(host));
        }
        if is_given(port.get("hostIP")) && (host.is_absent() || host.int() == Some(0)) && !on_host {
            cx.report(&rules::INEFFECTIVE, port.get("hostIP"), "`hostIP` does nothing without `hostPort`.");
        }
    }
    let ports = || spec.get("containers").items().flat_map(|it| it.get("ports").items());
    let address = |port: Node<'a>, number: Node<'a>| {
        Some((
            (
                number.int().filter(|it| *it != 0)?,
                text_or(port.get("protocol"), "TCP")?,
                text_or(port.get("hostIP"), "")?,
            ),
            number,
        ))
    };
    let bound = |port: Node<'a>| if on_host { port.get("containerPort") } else { port.get("hostPort") };
    for (first, again) in repeats(ports().filter_map(|port| address(port, bound(port)))) {
        cx.repeated(first, again, &format!("Port {} of the host", again.text()));
    }
    let with_host = |port: Node<'a>| {
        address(port, port.get("containerPort"))
            .map(|(key, node)| ((key, port.get("hostPort").int().unwrap_or(0)), node))
    };
    let sidecars = spec.get("initContainers").items().filter(|it| it.get("restartPolicy").text() == "Always");
    let running = sidecars.flat_map(|it| it.get("ports").items()).chain(ports());
    for (first, again) in repeats(running.filter_map(with_host)) {
        let is_shared = first.ancestors().nth(1) != again.ancestors().nth(1);
        let outcome = if is_shared { ", and only one of its containers can listen there" } else { "" };
        cx.report(&rules::SHADOWED, again, format!("Port {} is declared twice in this pod{outcome}.", again.text()))
            .related(first, "first declared here");
    }
}

fn host_namespaces<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let is_on = |key| spec.get(key).bool() == Some(true);
    if is_on("hostPID") && is_on("shareProcessNamespace") {
        cx.forbid(spec.get("shareProcessNamespace"), "together with `hostPID`");
    }
    let has_own_users = spec.get("hostUsers").bool() == Some(false) && cx.has(Gate::UserNamespacesSupport);
    for key in ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(|key| is_on(key) && has_own_users) {
        if key != "hostNetwork" || !cx.has(Gate::UserNamespacesHostNetworkSupport) {
            cx.forbid(spec.get(key), "when `hostUsers` is false");
        }
    }
    if has_own_users && cx.version.since(34) {
        containers(spec).for_each(|it| cx.forbid(it.get("volumeDevices"), "when `hostUsers` is false"));
    }
    for name in names(spec.at("securityContext.sysctls")) {
        let is_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.text().replace('/', ".").starts_with(prefix));
        let shared =
            [("hostNetwork", &["net."][..]), ("hostIPC", &["kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."])];
        if let Some((key, _)) = shared.into_iter().find(|(key, prefixes)| is_on(key) && is_of(prefixes)) {
            cx.conflict(name, format!("This sysctl cannot be set with `{key}`, since it would change the node."));
        }
    }
    let process = |holder: Node<'a>| holder.at("securityContext.windowsOptions.hostProcess");
    let is_host_process = |it: &Node<'a>| process(*it).bool().or(process(spec).bool()) == Some(true);
    let differs = |it: &Node<'a>| it.bool().zip(process(spec).bool()).is_some_and(|(own, pods)| own != pods);
    if let Some(node) = containers(spec).map(process).find(differs) {
        cx.conflict(node, "A container's `hostProcess` must be the same as the pod's.");
    } else if let Some(container) = containers(spec).find(is_host_process) {
        let node = if process(container).is_set() { process(container) } else { process(spec) };
        if !is_on("hostNetwork") && !spec.get("hostNetwork").is_unknown() {
            cx.conflict(node, "A host process needs `hostNetwork: true`.");
        } else if containers(spec).any(|it| !is_host_process(&it) && !process(it).is_unknown()) {
            cx.conflict(node, "Either all containers are host processes, or none.");
        }
    }
    for mount in containers(spec).map(|it| it.at("securityContext.procMount")).filter(|it| it.text() == "Unmasked") {
        if !has_own_users && !spec.get("hostUsers").is_unknown() {
            cx.conflict(mount, "`Unmasked` needs `hostUsers: false` on the pod.");
        }
    }
}

fn operating_system<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    const LINUX_ONLY: &[&str] = &[
        "appArmorProfile",
        "seLinuxOptions",
        "seccompProfile",
        "fsGroup",
        "fsGroupChangePolicy",
        "sysctls",
        "runAsUser",
        "runAsGroup",
        "supplementalGroups",
        "supplementalGroupsPolicy",
        "seLinuxChangePolicy",
        "capabilities",
        "readOnlyRootFilesystem",
        "privileged",
        "allowPrivilegeEscalation",
        "procMount",
    ];
    let (name, foreign) = match spec.at("os.name").text() {
        "linux" => ("Linux", &["windowsOptions"][..]),
        "windows" => ("Windows", LINUX_ONLY),
        _ => return,
    };
    let contexts = containers(spec).chain([spec]).flat_map(|it| it.get("securityContext").entries());
    contexts
        .filter(|(key, _)| foreign.contains(key))
        .for_each(|(_, value)| cx.forbid(value, &format!("on a {name} pod")));
    let shared = ["hostPID", "hostIPC"].map(|key| spec.get(key)).into_iter().filter(|it| it.bool() == Some(true));
    if name == "Windows" {
        for node in shared.chain(["shareProcessNamespace", "hostUsers", "resources"].map(|key| spec.get(key))) {
            cx.forbid(node, "on a Windows pod");
        }
    }
}

/// What the server only warns about.
fn doubts<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let grace = spec.get("terminationGracePeriodSeconds");
    if grace.int().is_some_and(|seconds| seconds < 0) {
        cx.report(&rules::DOUBTFUL, grace, "A negative grace period is taken as 1 s.");
    }
    for secret in spec.get("imagePullSecrets").items().filter(|it| is_blank(it.get("name"))) {
        cx.report(&rules::INEFFECTIVE, secret, "This pull secret has no name, so it does nothing.")
            .fix("Remove it", edit::remove(secret));
    }
    for (list, key) in [("imagePullSecrets", "name"), ("hostAliases", "ip")] {
        let values = spec.get(list).items().map(|it| it.get(key)).filter_map(|it| Some((it.str()?, it)));
        for (first, again) in repeats(values) {
            cx.report(&rules::SHADOWED, again, format!("{} is listed twice in `{list}`.", code(again.text())))
                .related(first, "first listed here");
        }
    }
}

pub fn search_domains<'a>(cx: &mut Context<'a>, list: Node<'a>) {
    for node in list.items() {
        let text = node.str().unwrap_or_default();
        let name = text.strip_suffix('.').unwrap_or(text);
        let is_relaxed = cx.has(Gate::RelaxedDNSSearchValidation)
            && (text == "." || Format::DnsName.accepts(&name.replace('_', "a")));
        if !is_relaxed && !Format::DnsName.accepts(name) {
            cx.expect(node, Format::DnsName);
        }
    }
}

pub fn selinux_policy<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    if !cx.has(Gate::SELinuxMount) && node.text() == "MountOption" {
        cx.one_of(node, &["Recursive"], "until the `SELinuxMount` feature is on");
    }
}
