//! Names, labels, annotations and finalizers.

use super::prelude::*;
use crate::schema::BuiltInKind;

pub fn check<'a>(cx: &mut Context<'a>, metadata: Node<'a>) {
    let Some(owner) = metadata.parent() else { return };
    let is_root = owner == cx.object.root();
    let is_pod = cx.object.pod_template() == Some(owner) && !cx.object.is_custom();
    let is_claim_template = owner.name() == "volumeClaimTemplate"
        || (cx.object.built_in_kind() == "ResourceClaimTemplate" && owner == cx.object.spec());
    // Other embedded metadata, as in a Job template, is not looked at when the object is sent. Nor is a review's.
    let is_read = if is_root { cx.object.known_kind().is_none_or(|it| it.stored) } else { is_pod || is_claim_template };
    if !is_read {
        return;
    }
    if is_claim_template {
        for (key, value) in metadata.entries() {
            if !matches!(key, "labels" | "annotations") && (value.is_scalar() || !value.is_empty()) {
                cx.forbid(value, "in a claim's template, which takes only labels and annotations");
            }
        }
    }
    for (_, value) in metadata.get("labels").entries() {
        cx.expect(value.key(), Format::LabelKey);
        cx.expect(value, Format::LabelValue);
    }
    let annotations = metadata.get("annotations");
    annotations.entries().for_each(|(_, value)| cx.expect(value.key(), Format::AnnotationKey));
    let size: usize = annotations.entries().map(|(key, value)| key.len() + value.text().len()).sum();
    if size > 256 << 10 {
        cx.report(
            &rules::OUT_OF_RANGE,
            annotations,
            format!("The annotations come to {} KiB, and may have 256.", size >> 10),
        );
    }
    if is_pod {
        pod_annotations(cx, annotations, owner.get("spec"));
    }
    if is_root {
        identity(cx, metadata);
    }
}

fn identity<'a>(cx: &mut Context<'a>, metadata: Node<'a>) {
    let (name, kind) = (metadata.get("name"), cx.object.built_in_kind());
    let format = match kind {
        "Service" if !cx.has(Gate::RelaxedServiceNameValidation) => Format::LetterLabel,
        "Service" | "Namespace" | "StatefulSet" => Format::DnsLabel,
        "Role" | "ClusterRole" | "RoleBinding" | "ClusterRoleBinding" | "PodDisruptionBudget" | "APIService" => {
            Format::Segment
        }
        "Event" if cx.object.group().is_empty() => Format::Segment,
        "IPAddress" => Format::Ip,
        "CertificateSigningRequest" | "ClusterTrustBundle" | "LeaseCandidate" => Format::Segment,
        _ => Format::DnsName,
    };
    if is_given(name) {
        cx.expect(name, format);
    }
    if kind == "IPAddress" {
        super::address::standard(cx, name);
    }
    let longest = match kind {
        "CronJob" => Some((52, "since each Job's name adds 11 to it")),
        "Job" if cx.object.spec().get("manualSelector").bool() != Some(true) => {
            Some((63, "since it becomes a label of its pods"))
        }
        _ => None,
    };
    if let Some((longest, reason)) = longest.filter(|(longest, _)| name.str().is_some_and(|name| name.len() > *longest))
    {
        cx.report(
            &rules::INVALID_NAME,
            name,
            format!("A {kind}'s name may have {longest} characters, {reason}. This has {}.", name.text().len()),
        );
    }
    let names_pods = matches!(kind, "Pod" | "Deployment" | "ReplicaSet" | "ReplicationController" | "Job" | "CronJob");
    if let Some(fault) =
        name.str().filter(|name| names_pods && !name.is_empty()).and_then(|name| Format::DnsLabel.fault(name))
    {
        let fix = Format::DnsLabel.mend(name.text()).and_then(|mended| fixes::change_to(name, &mended));
        cx.report(
            &rules::DOUBTFUL,
            name,
            format!("This name {fault}, and it ends up in host names, where that causes surprises."),
        )
        .offer(fix);
    }
    // The namespace of a cluster-wide object is dropped unread.
    let is_namespaced = || match cx.object.known_kind().or_else(|| BuiltInKind::named(kind).next()) {
        Some(kind) => kind.namespaced,
        None => cx
            .scope
            .definitions(cx.object.group(), cx.object.kind())
            .iter()
            .all(|crd| crd.spec().get("scope").text() == "Namespaced"),
    };
    if is_given(metadata.get("namespace")) && is_namespaced() {
        cx.expect(metadata.get("namespace"), Format::DnsLabel);
    }
    finalizers(cx, metadata.get("finalizers"));
    owners(cx, metadata.get("ownerReferences"));
}

fn owners<'a>(cx: &mut Context<'a>, list: Node<'a>) {
    for owner in list.items() {
        for key in ["apiVersion", "kind", "name", "uid"] {
            cx.need(owner, key, "in an owner reference");
        }
    }
    // The server drops an entry that is the same as an earlier one.
    let mut controllers = list.items().filter(|it| it.get("controller").bool() == Some(true));
    if let Some(first) = controllers.next()
        && let Some(second) = controllers.find(|it| !it.same_value(first))
    {
        cx.conflict(second.get("controller"), "Only one owner can be the controller.")
            .related(first.get("controller"), "the first");
    }
}

pub fn finalizers<'a>(cx: &mut Context<'a>, list: Node<'a>) {
    // Only the oldest kinds insist on a domain.
    let needs_domain = matches!(
        cx.object.group(),
        "" | "apps" | "batch" | "autoscaling" | "storage.k8s.io" | "discovery.k8s.io" | "networking.k8s.io"
    );
    for node in list.items() {
        cx.expect(node, Format::LabelKey);
        let is_bare =
            |name: &&str| !name.contains('/') && !matches!(*name, "kubernetes" | "orphan" | "foregroundDeletion");
        if let Some(name) = node.str().filter(is_bare)
            && needs_domain
        {
            cx.report(
                &rules::INVALID_NAME,
                node,
                format!("A finalizer's name needs a domain, such as {}.", code(&format!("example.com/{name}"))),
            );
        }
    }
    if let Some(orphan) = list.items().find(|it| it.text() == "orphan")
        && list.items().any(|it| it.text() == "foregroundDeletion")
    {
        cx.conflict(orphan, "`orphan` and `foregroundDeletion` cannot both be finalizers.");
    }
}

fn pod_annotations<'a>(cx: &mut Context<'a>, annotations: Node<'a>, spec: Node<'a>) {
    for (key, value) in annotations.entries() {
        let is_seccomp = key == "seccomp.security.alpha.kubernetes.io/pod"
            || key.starts_with("container.seccomp.security.alpha.kubernetes.io/");
        let is_profile = |text: &str| {
            matches!(text, "runtime/default" | "docker/default" | "unconfined") || text.starts_with("localhost/")
        };
        if is_seccomp && value.str().is_some_and(|text| !is_profile(text)) {
            cx.invalid(value, "A seccomp profile is `runtime/default`, `unconfined` or `localhost/PATH`.");
        }
        let instead = match key.split_once('/') {
            Some(("container.apparmor.security.beta.kubernetes.io", container)) => {
                let all: Vec<Node> = names(spec.get("containers")).chain(names(spec.get("initContainers"))).collect();
                if !all.iter().any(|it| it.is_unknown() || it.text() == container) {
                    cx.report(
                        &rules::UNDECLARED,
                        value.key(),
                        format!("The pod has no container {}.", code(container)),
                    );
                }
                if value.str().is_some_and(|it| {
                    !matches!(it, "" | "runtime/default" | "unconfined") && !it.starts_with("localhost/")
                }) {
                    cx.invalid(value, "An AppArmor profile is `runtime/default`, `unconfined` or `localhost/NAME`.");
                }
                "is deprecated. Use `securityContext.appArmorProfile`"
            }
            Some(
                ("seccomp.security.alpha.kubernetes.io", "pod") | ("container.seccomp.security.alpha.kubernetes.io", _),
            ) if spec.at("securityContext.seccompProfile").is_absent() => {
                "has had no effect since 1.27. Use `securityContext.seccompProfile`"
            }
            Some(("controller.kubernetes.io", "pod-deletion-cost")) => {
                let is_plain =
                    |text: &str| text.parse::<i32>().is_ok() && (text == "0" || !text.starts_with(['+', '0']));
                if value.str().is_some_and(|text| !is_plain(text)) {
                    cx.invalid(value, "A deletion cost is a whole number of 32 bits, with no `+` or leading zero.");
                }
                continue;
            }
            Some(("scheduler.alpha.kubernetes.io", "critical-pod")) => {
                "has had no effect since 1.16. Use `priorityClassName`"
            }
            Some(("security.alpha.kubernetes.io", "sysctls" | "unsafe-sysctls")) => {
                "has had no effect since 1.11. Use `securityContext.sysctls`"
            }
            _ => continue,
        };
        cx.report(&rules::OUTDATED, value.key(), format!("This annotation {instead}."));
    }
}
