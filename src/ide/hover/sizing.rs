//! Hover on a `resources` block: where its values come from, what changing them does, and how to measure them.

use crate::diagnostics::phrase::{self, code};
use crate::ide::{View, markdown};
use crate::kube::{CPU, Container, Object, Pod, QosClass, Role, Side, Source, Version};
use crate::yaml::Node;

pub fn hover<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let value = node.value();
    let is_block =
        |it: &Container| value == it.resources.node || (value.is_map() && value.parent() == Some(it.resources.node));
    let is_cpu = |it: &Container| value.name() == CPU && value.ancestors().nth(1) == Some(it.resources.node);
    let (pod, container) = view.containers().find(|(pod, it)| !pod.is_fragment() && (is_block(it) || is_cpu(it)))?;
    if is_cpu(container) {
        return exclusive_cores(pod, container);
    }
    let object = view.scope.object;
    let facts = defaults(pod, container)
        .into_iter()
        .chain(exclusive_cores(pod, container))
        .chain(change(object, view.scope.version));
    Some(
        format!(
            "{}\n\nTo choose the numbers, measure them:\n\n```promql\n{}```",
            markdown::bullets(facts),
            queries(object, container)
        )
        .trim()
        .to_owned(),
    )
}

/// The values that a LimitRange adds.
pub fn defaults(pod: &Pod, container: &Container) -> Vec<String> {
    let added = |side: Side| {
        let amounts = container.resources.side(side).known().filter(|(_, amount)| amount.source == Source::LimitRange);
        amounts.map(move |(name, amount)| {
            let range = pod.ranges.owner(&amount).map_or("", |range| range.name());
            format!(
                "{} of {} comes from LimitRange {}",
                code(&format!("{}.{name}: {}", side.key(), amount.quantity)),
                code(container.name),
                code(range)
            )
        })
    };
    Side::BOTH.into_iter().flat_map(added).collect()
}

fn exclusive_cores(pod: &Pod, container: &Container) -> Option<String> {
    let request = container.resources.requests.quantity(CPU).known()?;
    pod.qos().filter(|qos| qos.class == QosClass::Guaranteed && container.role != Role::Init)?;
    Some(match () {
        () if pod.own.is_some() => "No exclusive cores: pod-level resources rule them out.".to_owned(),
        () if !request.is_whole() => format!("No exclusive cores: they need a whole number, and this is {request}."),
        () => format!(
            "It gets {} on a node with the `static` CPU manager policy.",
            phrase::count(request.ceil(), "exclusive core")
        ),
    })
}

fn change(object: &Object, version: Version) -> Option<String> {
    let on_delete = object.spec().at("updateStrategy.type").text() == "OnDelete";
    let text = match object.built_in_kind() {
        "Pod" if version.since(33) => {
            "`kubectl apply` cannot change these on a running Pod. Its `resize` subresource can, if the QoS class stays the same."
        }
        "Pod" | "Job" => "These cannot be changed once it runs: it must be deleted and made again.",
        "Deployment" | "StatefulSet" | "DaemonSet" if !on_delete => {
            "Changing these starts a rollout, which replaces every pod."
        }
        "" => return None,
        _ => "Changing these starts no rollout: only pods made afterwards get them.",
    };
    Some(text.to_owned())
}

fn queries(object: &Object, container: &Container) -> String {
    // Anything else is no valid name, and could break out of the query or of the code block.
    let clean = |name: &str| -> String {
        name.chars().filter(|it| it.is_ascii_alphanumeric() || "-.".contains(*it)).take(253).collect()
    };
    let namespace = object.namespace().map(|name| format!("namespace=\"{}\", ", clean(name))).unwrap_or_default();
    let pod = if object.kind() == "Pod" {
        format!("pod=\"{}\"", clean(object.name()))
    } else {
        format!("pod=~\"{}-.*\"", clean(object.name()))
    };
    let labels = format!("{{{namespace}{pod}, container=\"{}\"}}", clean(container.name));
    format!(
        "# peak working set this week, in bytes\nmax(max_over_time(container_memory_working_set_bytes{labels}[7d]))\n\
         # CPU use, in cores\nmax(rate(container_cpu_usage_seconds_total{labels}[5m]))\n\
         # share of periods throttled\nsum(rate(container_cpu_cfs_throttled_periods_total{labels}[5m]))\n  \
         / sum(rate(container_cpu_cfs_periods_total{labels}[5m]))\n"
    )
}
