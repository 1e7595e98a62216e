//! One container: its variables, resources, mounts and security.

use super::prelude::*;
use crate::diagnostics::checker::MOST_FINDINGS;
use crate::diagnostics::validation::schema::gated;
use crate::kube::ProbeKind;
use crate::kube::downward::subscript;

pub fn check<'a>(cx: &mut Context<'a>, container: Node<'a>) {
    let Some((list, spec)) = container.parent().and_then(|list| Some((list, list.parent()?))) else { return };
    let (image, policy) = (container.get("image"), container.get("restartPolicy"));
    if let Some(text) = image.str().filter(|text| text.trim() != *text) {
        cx.invalid(image, "The image's name has white space around it, so no Pod is created.")
            .offer(fixes::change_to(image, text.trim()).map(|fix| fix.safe_if(true)));
    }
    let is_init = list.name() == "initContainers";
    restarts(cx, container, is_init);
    if is_init && text_or(policy, "").is_some_and(|policy| policy != "Always") {
        for key in ProbeKind::ALL.map(ProbeKind::key).into_iter().chain(["lifecycle"]) {
            cx.forbid(container.get(key), "on an init container, unless `restartPolicy: Always` makes it a sidecar");
        }
    }
    cx.forbid(
        container.at("readinessProbe.terminationGracePeriodSeconds"),
        "on a readiness probe, which never stops the container",
    );
    if let Some(grace) =
        Value::read(spec.get("terminationGracePeriodSeconds"), Node::int).or(30).filter(|grace| *grace >= 0)
    {
        let least = i64::from(!cx.has(Gate::PodLifecycleSleepActionAllowZero));
        for (_, hook) in container.get("lifecycle").entries() {
            if least > 0 && hook.get("sleep").is_map() {
                cx.need(hook.get("sleep"), "seconds", "");
            }
            cx.within(hook.at("sleep.seconds"), least, grace, "to fit the grace period");
        }
    }
    let signal = container.at("lifecycle.stopSignal");
    if spec.get("os").is_absent() {
        cx.forbid(signal, "unless the pod has `os.name`");
    }
    if spec.get("restartPolicy").text() == "Never" {
        for resize in container.get("resizePolicy").items() {
            cx.one_of(resize.get("restartPolicy"), &["NotRequired"], "in a pod that never restarts");
        }
    }
    shadowed_variables(cx, container.get("env"));
}

fn restarts<'a>(cx: &mut Context<'a>, container: Node<'a>, is_init: bool) {
    let (policy, rules) = (container.get("restartPolicy"), container.get("restartPolicyRules"));
    if !cx.has(Gate::ContainerRestartRules) {
        match cx.version.since(34) {
            true if policy.text() != "Always" || !is_init => {
                if policy.is_set() {
                    gated::report(cx, policy, Gate::ContainerRestartRules);
                }
            }
            _ if is_init => cx.one_of(policy, &["Always"], "on an init container"),
            _ => cx.forbid(policy, "on a container before 1.35, only on an init container"),
        }
        return;
    }
    cx.one_of(policy, &["Always", "OnFailure", "Never"], "");
    if is_given(rules) {
        cx.need(container, "restartPolicy", "with `restartPolicyRules`");
    }
    if is_init && policy.text() == "Always" && !cx.has(Gate::RestartAllContainersOnContainerExits) {
        cx.forbid(rules, "on a sidecar, which always restarts");
    }
}

pub fn restart_action<'a>(cx: &mut Context<'a>, action: Node<'a>) {
    let all = ["Restart", "RestartAllContainers"];
    cx.one_of(action, if cx.has(Gate::RestartAllContainersOnContainerExits) { &all } else { &all[..1] }, "");
}

pub fn variable_source<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    let all = ["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"];
    cx.choose(source, if cx.has(Gate::EnvFiles) { &all } else { &all[..4] }, true);
}

fn shadowed_variables<'a>(cx: &mut Context<'a>, env: Node<'a>) {
    for (first, again) in
        repeats(env.items().filter_map(|it| Some((it.get("name").str()?, it)))).into_iter().take(MOST_FINDINGS)
    {
        // An entry may build on an earlier one of the same name, as in `PATH: $(PATH):/opt`, or one between may use it.
        let (name, reference) = (again.get("name"), format!("$({})", again.get("name").text()));
        let mut between =
            env.items().skip_while(|it| *it != first).skip(1).take_while(|it| *it != again).chain([again]);
        if !between.any(|it| it.get("value").text().contains(&reference)) {
            cx.report(
                &rules::SHADOWED,
                name,
                format!("{} is set twice. This one wins, and the first is lost.", code(name.text())),
            )
            .related(first.get("name"), "first set here")
            .fix("Remove the first", edit::remove(first));
        }
    }
}

pub fn variable<'a>(cx: &mut Context<'a>, entry: Node<'a>) {
    variable_name(cx, entry.get("name"));
    cx.choose(entry, &["value", "valueFrom"], false);
}

pub fn variable_name<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let Some(name) = node.str() else { return };
    if cx.has(Gate::RelaxedEnvironmentVariableValidation) {
        if name.contains(|it: char| it == '=' || !(' '..='~').contains(&it)) {
            cx.report(&rules::INVALID_NAME, node, "A variable's name takes printable ASCII characters other than `=`.");
        }
    } else if name.starts_with(|it: char| it.is_ascii_digit())
        || name.contains(|it: char| !it.is_ascii_alphanumeric() && !"-._".contains(it))
    {
        cx.report(
            &rules::INVALID_NAME,
            node,
            "Before 1.32, a variable's name takes letters, digits, `-`, `_` and `.`, and no digit first.",
        );
    }
}

/// The server checks this name as if it were a prefix, so it may end in a hyphen.
pub fn source_name<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    if is_given(node)
        && !Format::DnsName
            .accepts(&format!("{}a", node.text().strip_suffix('-').filter(|it| !it.is_empty()).unwrap_or("-")))
    {
        cx.expect(node, Format::DnsName);
    }
}

pub fn field_path_key<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let Some((map, key)) = subscript(node.text()) else { return };
    let format = if map.ends_with("labels") { Format::LabelKey } else { Format::AnnotationKey };
    if let Some(fault) = format.fault(key) {
        cx.report(&rules::INVALID_LABEL, node, format!("The key in brackets {fault}. Use {}.", format.describe()));
    }
}

/// One that a device plug-in or an administrator defines, and that comes in whole units.
pub fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

pub fn resource_name<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
    let Some(name) = node.str().filter(|name| !name.is_empty() && !STANDARD.contains(name)) else { return };
    if name.contains('/') || name.starts_with("hugepages-") {
        cx.expect(node, Format::LabelKey);
        if is_extended(name) && name.starts_with("requests.") {
            cx.invalid(node, "The `requests.` prefix belongs in a quota, not here.");
        }
        return;
    }
    let near = phrase::nearest(name, STANDARD)
        .or((name == "mem").then_some("memory"))
        .or((name == "storage").then_some("ephemeral-storage"));
    let advice = near.map_or(
        "Use `cpu`, `memory`, `ephemeral-storage`, or a name with a domain, such as `nvidia.com/gpu`.".to_owned(),
        |near| format!("Did you mean `{near}`?"),
    );
    let is_free = |near: &&str| !node.is_key() || node.parent().is_some_and(|list| !list.get(near).is_written());
    cx.invalid(node, format!("{} is not a resource of a container. {advice}", code(name)))
        .offer(near.filter(is_free).and_then(|near| fixes::change_to(node, near)));
}

pub fn resource_names<'a>(cx: &mut Context<'a>, list: Node<'a>) {
    for (name, value) in list.entries() {
        resource_name(cx, value.key());
        if is_extended(name) && Quantity::of(value).is_some_and(|amount| !amount.stored().is_whole()) {
            cx.invalid(value, format!("{} comes in whole units only.", code(name)));
        }
    }
}

pub fn resources<'a>(cx: &mut Context<'a>, block: Node<'a>) {
    let (requests, limits) = (block.get("requests"), block.get("limits"));
    resource_names(cx, requests);
    resource_names(cx, limits);
    let is_exclusive =
        |name: &str| (is_extended(name) && Format::LabelKey.accepts(name)) || name.starts_with("hugepages-");
    for (name, request) in requests.entries().filter(|(name, _)| is_exclusive(name)) {
        let (limit, amount) = (limits.get(name), Quantity::of(request));
        if limit.is_absent() || amount.zip(Quantity::of(limit)).is_some_and(|(request, limit)| request < limit) {
            let same = Literal::map([("limits", Literal::map([(name, Literal::of(request))]))]);
            cx.conflict(request, format!("{} cannot be shared, so it needs a limit equal to the request.", code(name)))
                .fix("Set the limit to the request", edit::merge(block, same).unwrap_or_default());
        }
    }
    let all = || requests.entries().chain(limits.entries());
    for (name, value) in all() {
        let Some(size) = name.strip_prefix("hugepages-") else { continue };
        let size = Quantity::parse(size).filter(|size| *size > Quantity::ZERO && size.is_whole());
        if Quantity::of(value).is_some_and(|amount| size.is_none_or(|size| amount.ceil() % size.ceil() != 0)) {
            cx.invalid(value, "Huge pages come in whole pages of the size in the name.");
        } else if block.is_certain()
            && !all().any(|(name, _)| matches!(name, "cpu" | "memory"))
            && !cx.pods.iter().any(|pod| pod.ranges.exist() || pod.own.is_some())
        {
            cx.report(&rules::INCOMPLETE, value.key(), "Huge pages need a `cpu` or `memory` value beside them.");
        }
    }
    let claims = block
        .get("claims")
        .items()
        .filter_map(|it| Some(((it.get("name").str()?, it.get("request").text()), it.get("name"))));
    repeats(claims)
        .into_iter()
        .for_each(|(first, again)| cx.repeated(first, again, &format!("The claim {}", code(again.text()))));
}

pub fn mount<'a>(cx: &mut Context<'a>, mount: Node<'a>) {
    let (propagation, recursive) = (mount.get("mountPropagation"), mount.get("recursiveReadOnly"));
    let privileged = mount.ancestors().nth(1).map(|container| container.at("securityContext.privileged"));
    if propagation.text() == "Bidirectional" && privileged.is_some_and(|it| it.is_absent() || it.bool() == Some(false))
    {
        cx.conflict(propagation, "`Bidirectional` needs a privileged container.");
    }
    if matches!(recursive.text(), "Enabled" | "IfPossible") && cx.has(Gate::RecursiveReadOnlyMounts) {
        if mount.get("readOnly").is_absent() || mount.get("readOnly").bool() == Some(false) {
            cx.conflict(recursive, "`recursiveReadOnly` needs `readOnly: true`.");
        }
        cx.one_of(propagation, &["None"], "with `recursiveReadOnly`");
    }
}

pub fn security<'a>(cx: &mut Context<'a>, context: Node<'a>) {
    let escalation = context.get("allowPrivilegeEscalation");
    let grant = Some(context.get("privileged")).filter(|it| it.bool() == Some(true));
    let grant = grant.or_else(|| context.at("capabilities.add").items().find(|it| it.text() == "CAP_SYS_ADMIN"));
    if let Some(grant) = grant
        && escalation.bool() == Some(false)
    {
        let what =
            if grant.name() == "privileged" { "A privileged container" } else { "A container with `CAP_SYS_ADMIN`" };
        cx.conflict(escalation, format!("{what} can always gain privileges, so this cannot be false."))
            .related(grant, "granted here");
    }
}

/// A seccomp or AppArmor profile.
pub fn profile<'a>(cx: &mut Context<'a>, profile: Node<'a>) {
    let (file, is_apparmor) = (profile.get("localhostProfile"), profile.name() == "appArmorProfile");
    match profile.get("type").text() {
        "Localhost" if is_apparmor && file.str().is_some_and(|name| name.trim() != name) => {
            cx.invalid(file, "The profile's name has white space around it.");
        }
        "Localhost" if is_apparmor || file.is_absent() => {
            cx.need(profile, "localhostProfile", "when `type` is `Localhost`")
        }
        "RuntimeDefault" | "Unconfined" => {
            cx.forbid(file, "unless `type` is `Localhost`");
            cx.not_empty(file);
        }
        _ => {}
    }
}

pub fn windows_user<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let user = node.text().split_once('\\').map_or(node.text(), |(_, user)| user);
    if user.len() > 104
        || user.contains(|it: char| it.is_control() || "\"/\\:;|=,+*?<>@[]".contains(it))
        || user.trim_matches(['.', ' ']).is_empty()
    {
        cx.invalid(node, "A Windows user is `user` or `DOMAIN\\user`, with up to 104 characters and none of `\"/:;|=,+*?<>@[]` in the user.");
    }
}
