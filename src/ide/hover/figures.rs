//! Which figure the key or value under the cursor is about. Its wording comes from `describe`.

use crate::describe::probe::Timed;
use crate::describe::{self, downward, qos, runtime, scheduling, sizing};
use crate::ide::View;
use crate::kube::downward::Downward;
use crate::kube::runtime::{Heap, Sizing};
use crate::kube::{CPU, Container, MEMORY, Pod, Probe};
use crate::yaml::Node;

pub fn qos<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let value = node.value();
    let is_about = |pod: &&Pod| {
        (pod.spec == value && !pod.is_fragment()) || pod.containers.iter().any(|it| it.resources.node == value)
    };
    if !node.is_key() {
        return None;
    }
    let pod = view.pods.iter().find(is_about)?;
    Some(qos::full(pod, &pod.qos()?))
}

pub fn probe<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let value = node.value();
    let is_about = |probe: Probe| value == probe.node || (value.is_scalar() && value.parent() == Some(probe.node));
    let (pod, container, probe) = view.probes().find(|(.., probe)| is_about(*probe))?;
    Some(Timed::new(pod, container, probe)?.working())
}

pub fn heap<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let value = node.value();
    let (pod, container) = view.containers().find(|(_, it)| value.ancestors().any(|up| up == it.node))?;
    let heap = Heap::of(container, pod.limit_of(container, MEMORY).known())?;
    let is_on_flag = match heap.sizing {
        Sizing::Fixed(flag) | Sizing::Percentage(flag) => {
            value == flag.node || (flag.node.name() == "value" && value.parent() == flag.node.parent())
        }
        Sizing::Default => value.text().contains("java") || value.text().contains("JAVA"),
    };
    let is_on_memory = value == container.resources.node || value == container.resources.node.at("limits.memory");
    (is_on_flag || is_on_memory).then(|| runtime::heap(pod, container))?
}

pub fn sizing<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let value = node.value();
    let is_block =
        |it: &Container| value == it.resources.node || (value.is_map() && value.parent() == Some(it.resources.node));
    let is_cpu = |it: &Container| value.name() == CPU && value.ancestors().nth(1) == Some(it.resources.node);
    let (pod, container) = view.containers().find(|(pod, it)| !pod.is_fragment() && (is_block(it) || is_cpu(it)))?;
    if is_cpu(container) {
        sizing::exclusive_cores(pod, container)
    } else {
        Some(sizing::full(view.scope, pod, container))
    }
}

pub fn downward<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let value = node.value();
    view.pods.iter().find_map(|pod| {
        let entry = Downward::all_in(pod).into_iter().find(|it| value == it.node || value.parent() == Some(it.node))?;
        Some(downward::detail(&entry, entry.seen(view.scope.object, pod).as_ref()))
    })
}

pub fn insight<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let (value, kind) = (node.value(), view.scope.object.built_in_kind());
    let explains_all_below = matches!(kind, "HorizontalPodAutoscaler" | "Service" | "PodDisruptionBudget");
    let mut places = vec![value];
    if explains_all_below {
        places.extend(value.ancestors());
    }
    let mut insights = describe::insights(view.scope);
    let index = places.into_iter().find_map(|place| insights.iter().position(|insight| insight.node == place))?;
    Some(insights.swap_remove(index).detail)
}

pub fn scheduling<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let pod = view.pods.iter().find(|pod| node.is_key() && pod.spec.get("containers") == node.value())?;
    Some(scheduling::insight(view.scope, pod)?.detail)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::ide::testing::{check_hints, check_hover, container, pod_spec};

    #[test]
    fn a_request_above_its_limit_is_not_called_below() {
        let text = container("reso$0urces: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 512Mi}}");
        check_hover(
            &text,
            expect![[r#"
            **QoS: Burstable**

            Something is requested, but not everything has a limit equal to its request.

            To be Guaranteed:
            - `web` has a memory request of 1Gi above its limit of 512Mi: make them equal

            **Eviction** ignores the class. A node short of memory first evicts pods that use more than they request, lowest priority first, then whichever is furthest over. This pod cannot pass its request of 1Gi, so it is among the last.

            If the kernel runs out of memory first, it kills Burstable containers after BestEffort ones, sooner the smaller their memory request.

            ---

            - `kubectl apply` cannot change these on a running Pod. Its `resize` subresource can, if the QoS class stays the same.

            To choose the numbers, measure them:

            ```promql
            # peak working set this week, in bytes
            max(max_over_time(container_memory_working_set_bytes{pod="web", container="web"}[7d]))
            # CPU use, in cores
            max(rate(container_cpu_usage_seconds_total{pod="web", container="web"}[5m]))
            # share of periods throttled
            sum(rate(container_cpu_cfs_throttled_periods_total{pod="web", container="web"}[5m]))
              / sum(rate(container_cpu_cfs_periods_total{pod="web", container="web"}[5m]))
            ```

            ---

            `resources`: ResourceRequirements

            Compute Resources required by this container. Cannot be updated. More info\: https\://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"#]],
        );
        check_hints(&text, &["QoS: Burstable · web: memory req > limit"]);
    }

    #[test]
    fn a_node_critical_pod_is_killed_last_in_any_class() {
        let text = pod_spec("priorityClassName: system-node-critical\ncontainers: [{name: a, reso$0urces: {}}]");
        check_hover(
            &text,
            expect![[r#"
            **QoS: BestEffort**

            No CPU or memory is requested or limited; zero counts as unset.

            To be Guaranteed:
            - `a` has no CPU limit or request: set both, equal
            - `a` has no memory limit or request: set both, equal

            **Eviction** passes over this pod: a node that is short of memory never evicts a critical one.

            If the kernel runs out of memory first, it kills this node-critical pod's containers last, whatever its class (`oom_score_adj` −997).

            ---

            - `kubectl apply` cannot change these on a running Pod. Its `resize` subresource can, if the QoS class stays the same.

            To choose the numbers, measure them:

            ```promql
            # peak working set this week, in bytes
            max(max_over_time(container_memory_working_set_bytes{pod="web", container="a"}[7d]))
            # CPU use, in cores
            max(rate(container_cpu_usage_seconds_total{pod="web", container="a"}[5m]))
            # share of periods throttled
            sum(rate(container_cpu_cfs_throttled_periods_total{pod="web", container="a"}[5m]))
              / sum(rate(container_cpu_cfs_periods_total{pod="web", container="a"}[5m]))
            ```

            ---

            `resources`: ResourceRequirements

            Compute Resources required by this container. Cannot be updated. More info\: https\://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"#]],
        );
    }
}
