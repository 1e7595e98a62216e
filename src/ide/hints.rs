//! Inlay hints: the QoS class, and the values that the manifest implies without stating.

use super::{Analysis, View};
use crate::describe::{downward, qos, scheduling, sizing};
use crate::kube::QosClass;
use crate::kube::downward::Downward;
use crate::kube::{AmountSource, CPU, ContainerRole, MEMORY, Pod, Side};
use crate::message::Message;
use crate::phrase::{self, code};
use crate::text::{Span, lines};
use crate::yaml::Node;

pub struct Hint {
    pub offset: u32,
    pub topic: Topic,
    pub label: Message,
    /// Markdown.
    pub tooltip: Option<Message>,
}

/// What a hint is about. A place has one hint on each topic.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Qos(QosClass),
    Merged,
    Defaults,
    Recommendation,
    /// What a container used over time, or when its cluster was pulled.
    Usage,
    Downward,
    ImpliedRequest,
    PodRequest,
    Scheduling,
    /// A schema or a chart that has not been pulled.
    Lacking,
    /// An edit that replaces a workload's pods.
    Restart,
    /// A branch that no test runs.
    Coverage,
    /// The title of a lens, for an editor that shows no lenses.
    Lens,
}

/// Collects the hints of one object.
struct Hints<'v, 'a> {
    view: &'v View<'a>,
    all: &'v mut Vec<Hint>,
}

impl Analysis<'_> {
    pub fn hints(&self, range: Span) -> Vec<Hint> {
        // A history comes first, and so takes the place of a single sample.
        let mut all = self.history_hints(range);
        self.each_view(range, |view| {
            let mut hints = Hints { view, all: &mut all };
            for pod in &view.pods {
                hints.qos(pod);
                hints.implied_requests(pod);
                hints.effective_request(pod);
                hints.defaults(pod);
                hints.merged(pod);
                hints.recommendations(pod);
                hints.usage(pod);
                hints.downward(pod);
                if let Some(insight) = scheduling::insight(view.scope, pod) {
                    hints.add(Topic::Scheduling, insight.node, insight.title, insight.detail);
                }
            }
        });
        all.extend(self.lacking_hints(range).chain(self.release_hints()));
        all.retain(|hint| range.touches(hint.offset));
        all.sort_by_key(|hint| hint.offset);
        // One patch may be applied to many objects.
        let mut seen = rustc_hash::FxHashSet::default();
        all.retain(|hint| seen.insert((hint.offset, std::mem::discriminant(&hint.topic))));
        self.add_overlay_classes(range, &mut all);
        for hint in &mut all {
            hint.offset = self.end_of_code(hint.offset);
        }
        all
    }

    /// Where a hint about `offset` splits no code: at the end of its line, or before the comment there.
    pub fn end_of_code(&self, offset: u32) -> u32 {
        let document = self.file.stream.document_at(offset);
        let (source, comments) = (document.tree.source(), document.tree.comments());
        let at = source.floor_char_boundary((offset - document.offset) as usize);
        let comment = comments.get(comments.partition_point(|it| (it.start as usize) < at));
        let end = lines::end(source, at).min(comment.map_or(usize::MAX, |it| it.start as usize));
        document.offset + (at + source[at..end.max(at)].trim_end().len()) as u32
    }
}

impl<'a> Hints<'_, 'a> {
    fn add(&mut self, topic: Topic, node: Node, label: String, tooltip: String) {
        if let Some(offset) = self.view.hint_offset(node) {
            self.all.push(Hint {
                offset,
                topic,
                label: self.view.message(phrase::shorten(&label, qos::HINT_WIDTH)),
                tooltip: Some(self.view.message(tooltip)),
            });
        }
    }

    fn qos(&mut self, pod: &Pod) {
        if let Some(class) = pod.qos() {
            let node = if pod.is_fragment() { pod.containers[0].resources.node } else { pod.spec };
            self.add(Topic::Qos(class.class), node, qos::hint(pod, &class), qos::full(pod, &class));
            // In a chart's values, it stands on each block that decides the class, even an empty one that is left out.
            let containers = if self.view.is_from_chart { &pod.containers[..] } else { &[] };
            let blocks = containers.iter().flat_map(|it| {
                let amounts = it.resources.node.descendants().filter(|it| it.is_scalar()).flat_map(Node::origins);
                let printed = it.node.descendants().filter(|it| !it.is_scalar()).flat_map(Node::origins);
                printed.chain(amounts.flat_map(Node::ancestors))
            });
            let is_values = !self.view.scope.workspace.is_chart_template(self.view.file.path());
            for block in
                blocks.filter(|it| is_values && it.name().to_lowercase().ends_with("resources") && !it.is_key())
            {
                self.add(Topic::Qos(class.class), block, qos::hint(pod, &class), qos::full(pod, &class));
            }
        }
    }

    fn merged(&mut self, pod: &Pod) {
        for container in &pod.containers {
            if let Some(label) = self.view.merged_resources(container)
                && !self.view.is_from_chart
            {
                self.add(
                    Topic::Merged,
                    container.resources.node,
                    label,
                    "CPU and memory, with this patch applied.".to_owned(),
                );
            }
        }
    }

    fn defaults(&mut self, pod: &Pod) {
        for container in &pod.containers {
            let side = |side: Side| {
                let added =
                    container.resources.side(side).known().filter(|(_, it)| it.source == AmountSource::LimitRange);
                let amounts: Vec<String> = added.map(|(_, amount)| amount.quantity.to_string()).collect();
                (!amounts.is_empty()).then(|| format!("{:.3} {}", side.name(), amounts.join("/")))
            };
            let parts: Vec<String> = Side::BOTH.into_iter().filter_map(side).collect();
            if !parts.is_empty() {
                let node = if container.resources.node.is_map() {
                    container.resources.node
                } else {
                    container.node.get("name")
                };
                self.add(
                    Topic::Defaults,
                    node,
                    format!("LimitRange: {}", parts.join(", ")),
                    super::markdown::bullets(sizing::defaults(pod, container)),
                );
            }
        }
    }

    fn recommendations(&mut self, pod: &Pod) {
        for vpa in self.view.scope.vpas() {
            for container in &pod.containers {
                let why = format!("The target in the status of VerticalPodAutoscaler {}.", code(vpa.0.name()));
                let mut unwritten = Vec::new();
                for name in [CPU, MEMORY] {
                    let node = container.resources.node.get("requests").get(name);
                    match vpa.recommendation(container.name, name) {
                        Some(target) if node.is_set() => {
                            self.add(Topic::Recommendation, node, format!("VPA recommends {target}"), why.clone())
                        }
                        target => unwritten.extend(target.map(|target| format!("{target} {}", phrase::resource(name)))),
                    }
                }
                if !unwritten.is_empty() {
                    self.add(
                        Topic::Recommendation,
                        container.node.get("image"),
                        format!("VPA recommends {}", unwritten.join(", ")),
                        why,
                    );
                }
            }
        }
    }

    fn usage(&mut self, pod: &Pod) {
        let Some(cluster) = self.view.scope.pulled_cluster() else { return };
        for (container, name) in pod.containers.iter().flat_map(|it| [(it, CPU), (it, MEMORY)]) {
            let request =
                container.resources.requests.get(name).known().filter(|it| it.source != AmountSource::LimitRange);
            let Some((request, sample)) = request.zip(self.view.scope.sample(container.name, name)) else { continue };
            let [mean, most] =
                [sample.mean, sample.most].map(|it| if name == CPU { it.to_string() } else { phrase::binary(it) });
            let label = if mean == most { format!("used {mean}") } else { format!("used {mean}, most {most}") };
            let (pods, summary) = (phrase::count(sample.pods, "pod"), &cluster.summary);
            let why = format!(
                "The mean of {pods} in {} on {}. One sample is not a peak.",
                code(&summary.context),
                code(&summary.date)
            );
            self.add(Topic::Usage, request.node, label, why);
        }
    }

    fn downward(&mut self, pod: &Pod<'a>) {
        for entry in Downward::all_in(pod) {
            if let Some(seen) = entry.seen(self.view.scope.object, pod) {
                self.add(
                    Topic::Downward,
                    entry.path(),
                    format!("= {}", downward::value(&seen)),
                    downward::detail(&entry, Some(&seen)),
                );
            }
        }
    }

    fn implied_requests(&mut self, pod: &Pod) {
        if pod.is_fragment() {
            return;
        }
        for resources in pod.containers.iter().map(|container| &container.resources).chain(&pod.own) {
            for (name, amount) in resources.requests.known() {
                if amount.source == AmountSource::Limit && [CPU, MEMORY].contains(&name) {
                    let why = "No request is written, so it is copied from the limit.".to_owned();
                    self.add(Topic::ImpliedRequest, amount.node, format!("request also {}", amount.quantity), why);
                }
            }
        }
    }

    fn effective_request(&mut self, pod: &Pod) {
        let (mut amounts, mut reasons) = (Vec::new(), Vec::new());
        for name in [CPU, MEMORY] {
            let (Some(total), Some((aggregate, init))) =
                (pod.effective(Side::Request, name).known(), pod.peak(Side::Request, name).known())
            else {
                continue;
            };
            let resource = phrase::resource(name);
            amounts.push(format!("{total} {resource}"));
            let mut sidecars = pod.containers.iter().filter(|container| container.role == ContainerRole::Sidecar);
            reasons.extend(match init {
                _ if pod.total(Side::Request, name).known() != Some(aggregate) => None,
                Some(init) => Some(format!(
                    "{resource}: init container {}, with any sidecars before it, needs more than all that keeps running",
                    code(init.name)
                )),
                None => (sidecars.any(|sidecar| sidecar.resources.requests.nonzero(name).known().is_some()))
                    .then(|| format!("{resource}: sidecars add to the containers")),
            });
        }
        if !reasons.is_empty() {
            let why = format!("Reserved for the pod's whole life.\n\n{}", super::markdown::bullets(reasons));
            self.add(
                Topic::PodRequest,
                pod.spec.get("initContainers"),
                format!("pod requests {}", amounts.join(", ")),
                why,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::ide::testing::{ask, check_hints, check_hover, container, pod_spec};

    #[test]
    fn classes() {
        let class = |resources: &str, hint: &str| check_hints(&container(resources), &[hint]);
        class("", "QoS: BestEffort · no requests or limits");
        class("resources: {requests: {cpu: 0}, limits: {cpu: 0}}", "QoS: BestEffort · no requests or limits");
        class(
            "resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 1Gi}}",
            "QoS: Burstable · web has no CPU limit",
        );
        class("resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1000m, memory: 1024Mi}}", "QoS: Guaranteed");
        class(
            "resources: {requests: {cpu: 0, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}",
            "QoS: Burstable · web: CPU request < limit",
        );
    }

    #[test]
    fn limits_imply_requests_and_a_bare_init_container_counts() {
        let limits = "containers: [{name: web, resources: {limits: {cpu: 1, memory: 1Gi}}}]";
        check_hints(&pod_spec(limits), &["QoS: Guaranteed", "request also 1", "request also 1Gi"]);
        let text = pod_spec(&format!("{limits}\ninitContainers: [{{name: unpack-maps}}]"));
        check_hints(&text, &["QoS: Burstable · unpack-maps: no resources", "request also 1", "request also 1Gi"]);
        check_hover(
            &text.replace("spec:", "sp$0ec:"),
            expect![[r#"
            **QoS: Burstable**

            Something is requested, but not everything has a limit equal to its request.

            To be Guaranteed:
            - init container `unpack-maps` has no CPU limit or request: set both, equal
            - init container `unpack-maps` has no memory limit or request: set both, equal

            **Eviction** ignores the class. A node short of memory first evicts pods that use more than they request, lowest priority first, then whichever is furthest over. This pod is in the first group once it uses more than 1Gi.

            If the kernel runs out of memory first, it kills Burstable containers after BestEffort ones, sooner the smaller their memory request.

            ---

            **Pod Security: baseline.**

            For `restricted`:
            - `unpack-maps` must set `allowPrivilegeEscalation: false`
            - `unpack-maps` must set `capabilities.drop: [ALL]`
            - `unpack-maps` must set `runAsNonRoot: true`
            - `unpack-maps` must set `seccompProfile.type: RuntimeDefault`
            - `web` must set `allowPrivilegeEscalation: false`
            - `web` must set `capabilities.drop: [ALL]`
            - `web` must set `runAsNonRoot: true`
            - `web` must set `seccompProfile.type: RuntimeDefault`

            ---

            `spec`: PodSpec, required

            Specification of the desired behavior of the pod. More info\: https\://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md\#spec-and-status"#]],
        );
    }

    #[test]
    fn a_hint_splits_no_code() {
        let text = "apiVersion: v1\nkind: Pod\nspec: {containers: [{name: 'a #'}]}  # é\r\n";
        let offset = ask(text, |analysis, _| analysis.hints(analysis.whole())[0].offset);
        assert_eq!(&text[offset as usize..], "  # é\r\n");
    }

    #[test]
    fn pod_level_resources_decide_alone() {
        let text = pod_spec(
            "resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}\ncontainers: [{name: a}]",
        );
        check_hints(&text, &["QoS: Guaranteed"]);
    }

    #[test]
    fn sidecars_count_towards_later_init_containers() {
        let text = pod_spec(
            "
overhead: {memory: 120Mi}
initContainers:
- {name: a-very-long-name-for-a-sidecar, restartPolicy: Always, resources: {requests: {memory: 100Mi}}}
- {name: init, resources: {requests: {memory: 2Gi}}}
containers: [{name: web, resources: {requests: {memory: 256Mi}}}]",
        );
        check_hints(&text, &["QoS: Burstable · a-very-long…: no CPU limit", "pod requests 2268Mi memory"]);
    }

    #[test]
    fn nothing_is_claimed_of_an_unknown_value() {
        check_hints(
            &container("resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: $(CPU), memory: 1Gi}}"),
            &[],
        );
    }

    /// These are the answers of kubelet 1.34.
    #[test]
    fn what_the_downward_api_gives_for_a_limit_that_is_not_set() {
        let text = "apiVersion: v1\nkind: Pod\nspec:
  resources: {limits: {memory: 200Mi}}
  initContainers:
  - name: init
    env:
    - {name: OWN, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
    - {name: INIT, valueFrom: {resourceFieldRef: {resource: limits.memory, containerName: init}}}
    - {name: APP, valueFrom: {resourceFieldRef: {resource: limits.memory, containerName: app}}}
  containers: [{name: app}]
  volumes:
  - downwardAPI:
      items:
      - resourceFieldRef: {resource: limits.memory, containerName: init}
      - resourceFieldRef: {resource: limits.memory, containerName: app}";
        let hints = crate::ide::testing::ask(text, |analysis, _| analysis.hints(analysis.whole()));
        let mut labels: Vec<String> = hints.iter().map(|it| it.label.unchecked()).collect();
        labels.retain(|it| it.starts_with("= "));
        assert_eq!(
            labels,
            ["= \"209715200\"", "= \"0\"", "= \"209715200\"", "= node allocatable", "= node allocatable"]
        );
    }
}
