//! The Pod that a template would create, after defaulting.

use super::resources::is_left_out;
use super::{
    Amount, AmountSource, Amounts, CPU, Features, Gate, LimitRanges, MEMORY, Probe, ProbeKind, Quantity, Resources,
    Side, Value,
};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerRole {
    App,
    /// Runs to completion before the others start.
    Init,
    /// An init container with `restartPolicy: Always`, which keeps running.
    Sidecar,
}

pub struct Container<'a> {
    pub node: Node<'a>,
    pub name: &'a str,
    pub role: ContainerRole,
    pub resources: Resources<'a>,
}

impl<'a> Container<'a> {
    fn read(node: Node<'a>, role: ContainerRole) -> Self {
        let mut resources = Resources::read(node.get("resources"));
        resources.requests.fill_from(&resources.limits, AmountSource::Limit);
        Self { node, name: node.get("name").text(), role, resources }
    }

    pub fn probe(&self, kind: ProbeKind) -> Option<Probe<'a>> {
        let node = self.node.get(kind.key());
        node.is_map().then_some(Probe { node, kind })
    }

    pub fn probes(&self) -> impl Iterator<Item = Probe<'a>> + '_ {
        let of_kind = |kind: ProbeKind| {
            self.node.alternatives(kind.key()).filter(|it| it.is_map()).map(move |node| Probe { node, kind })
        };
        ProbeKind::ALL.into_iter().flat_map(of_kind)
    }

    pub fn ports(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.node.get("ports").items()
    }

    /// The `ports` entry with this name.
    pub fn port_named(&self, name: &str) -> Value<Node<'a>> {
        match self.ports().find(|port| port.get("name").str() == Some(name)) {
            Some(port) => Value::Known(port),
            None if self.node.get("ports").is_certain() => Value::Absent,
            None => Value::Unknown,
        }
    }

    /// The `env` entry that sets this variable; the last one wins.
    pub fn env(&self, name: &str) -> Option<Node<'a>> {
        self.node.get("env").items().filter(|entry| entry.get("name").text() == name).last()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Provenance {
    BuiltIn,
    /// A whole template in a custom resource.
    Shape,
    /// A lone `resources` block or probe.
    Fragment,
}

pub struct Pod<'a> {
    /// Holds `metadata` and `spec`.
    pub template: Node<'a>,
    pub spec: Node<'a>,
    /// Init containers first, in the order in which they start.
    pub containers: Vec<Container<'a>>,
    /// Pod-level resources, where they take the place of the containers' own.
    pub own: Option<Resources<'a>>,
    /// Whether `containers` is certainly all of them.
    pub complete: bool,
    pub ranges: LimitRanges<'a>,
    /// The RuntimeClass that it names, which adds overhead, tolerations and a node selector.
    pub runtime_class: Value<Node<'a>>,
    provenance: Provenance,
}

impl<'a> Pod<'a> {
    pub fn read(template: Node<'a>, features: Features, ranges: LimitRanges<'a>) -> Option<Self> {
        let spec = template.get("spec");
        if !spec.is_map() {
            return None;
        }
        let (init, app) = (spec.get("initContainers"), spec.get("containers"));
        let init_role = |node: Node| {
            if node.get("restartPolicy").text() == "Always" { ContainerRole::Sidecar } else { ContainerRole::Init }
        };
        let containers: Vec<Container> = (init.items().map(|node| Container::read(node, init_role(node))))
            .chain(app.items().map(|node| Container::read(node, ContainerRole::App)))
            .filter(|container| container.node.is_map())
            .collect();
        let is_whole = |list: Node| list.is_seq() && !list.is_open() && !list.is_conditional_in(spec);
        let complete = !app.is_empty()
            && is_whole(app)
            && (is_left_out(init) || is_whole(init))
            && containers.len() == init.len() + app.len();
        let (runtime_class, provenance) = (Value::read(spec.get("runtimeClassName"), |_| None), Provenance::BuiltIn);
        let mut pod = Self { template, spec, containers, own: None, complete, ranges, runtime_class, provenance };
        // Admission, where LimitRanges act, came after pod-level defaulting until 1.37.
        if !features.version.since(37) {
            pod.default_own_resources(features);
        }
        pod.containers.iter_mut().for_each(|container| pod.ranges.apply(&mut container.resources));
        if features.version.since(37) {
            pod.default_own_resources(features);
        }
        Some(pod)
    }

    fn default_own_resources(&mut self, features: Features) {
        let (node, version) = (self.spec.get("resources"), features.version);
        if !features.has(Gate::PodLevelResources) || is_left_out(node) {
            return;
        }
        let mut own = Resources::read(node);
        if version.since(37) && own.is_empty() {
            return;
        }
        let summed = |quantity| Amount { quantity, node, source: AmountSource::Containers };
        if version.since(37) || !own.limits.is_empty() {
            for name in [CPU, MEMORY] {
                own.requests.fill(name, self.aggregate(Side::Request, name).map(summed));
            }
            own.requests.fill_from(&own.limits, AmountSource::Limit);
        }
        if version.since(37) {
            for name in [CPU, MEMORY] {
                if self.containers.iter().all(|container| !container.resources.limits.get(name).is_absent()) {
                    let request = own.requests.quantity(name).known().unwrap_or(Quantity::ZERO);
                    own.limits.fill(name, self.aggregate(Side::Limit, name).map(|sum| summed(sum.max(request))));
                }
            }
        }
        self.own = Some(own);
    }

    /// The most that the containers need at any one time: all that keep running, or an init container
    /// together with the sidecars started before it.
    pub fn aggregate(&self, side: Side, name: &str) -> Value<Quantity> {
        self.peak(side, name).map(|(quantity, _)| quantity)
    }

    /// [`Self::aggregate`], and the init container that sets it, if one does.
    pub fn peak(&self, side: Side, name: &str) -> Value<(Quantity, Option<&Container<'a>>)> {
        if !self.complete {
            return Value::Unknown;
        }
        let (mut running, mut peak, mut any) = (Quantity::ZERO, (Quantity::ZERO, None), false);
        for container in &self.containers {
            let quantity = match container.resources.side(side).quantity(name) {
                Value::Known(quantity) => quantity,
                Value::Absent => continue,
                Value::Unknown => return Value::Unknown,
            };
            any = true;
            match container.role {
                ContainerRole::Init if running + quantity > peak.0 => peak = (running + quantity, Some(container)),
                ContainerRole::Init => {}
                ContainerRole::App | ContainerRole::Sidecar => running = running + quantity,
            }
        }
        if any { Value::Known(if peak.0 > running { peak } else { (running, None) }) } else { Value::Absent }
    }

    /// The pod-level value or else the containers' aggregate, without overhead.
    pub fn total(&self, side: Side, name: &str) -> Value<Quantity> {
        match self.own.as_ref().map(|own| own.side(side).quantity(name)) {
            None | Some(Value::Absent) => self.aggregate(side, name),
            Some(value) => value,
        }
    }

    /// What the scheduler reserves, and what a quota is charged.
    pub fn effective(&self, side: Side, name: &str) -> Value<Quantity> {
        let overhead = self.runtime_class.known().map_or(self.spec.get("overhead"), |it| it.at("overhead.podFixed"));
        match (self.total(side, name), Amounts::read(overhead).quantity(name)) {
            (Value::Known(total), Value::Known(overhead)) if side == Side::Request || !total.is_zero() => {
                Value::Known(total + overhead)
            }
            (Value::Absent, overhead @ Value::Known(_)) if side == Side::Request => overhead,
            (total, _) => total,
        }
    }

    /// The limit that really holds the whole pod: a sum that leaves out an unlimited container caps nothing.
    pub fn cap(&self, name: &str) -> Value<Quantity> {
        if self.containers.iter().any(|container| self.limit_of(container, name).is_absent()) {
            return Value::Absent;
        }
        self.effective(Side::Limit, name)
    }

    /// The limit that holds one container: its own, else the pod's.
    pub fn limit_of(&self, container: &Container, name: &str) -> Value<Quantity> {
        match (container.resources.limits.nonzero(name), &self.own) {
            (Value::Absent, Some(own)) => own.limits.nonzero(name),
            (limit, _) => limit,
        }
    }

    /// Every resource that the pod or a container names, CPU and memory first.
    pub fn resource_names(&self) -> Vec<&'a str> {
        let blocks = self.containers.iter().map(|container| &container.resources).chain(&self.own);
        let mut others: Vec<&str> = blocks.flat_map(|block| block.requests.known().map(|(name, _)| name)).collect();
        others.retain(|name| ![CPU, MEMORY].contains(name));
        others.sort_unstable();
        others.dedup();
        [vec![CPU, MEMORY], others].concat()
    }

    /// Whether it was found by its shape, in an object whose controller may add to it or overrule it.
    pub fn is_foreign(&self) -> bool {
        self.provenance != Provenance::BuiltIn
    }

    pub fn is_fragment(&self) -> bool {
        self.provenance == Provenance::Fragment
    }

    pub fn foreign(self) -> Self {
        Self { provenance: Provenance::Shape, ..self }
    }

    /// A part of one container of a pod that is otherwise unknown. `holder` has its probes, if any.
    pub fn fragment(holder: Node<'a>, resources: Node<'a>) -> Self {
        let container = Container {
            node: holder,
            name: holder.get("name").text(),
            role: ContainerRole::App,
            resources: Resources::read(resources),
        };
        let (containers, ranges) = (vec![container], LimitRanges::default());
        Self {
            template: holder,
            spec: holder,
            containers,
            own: None,
            complete: false,
            ranges,
            runtime_class: Value::Absent,
            provenance: Provenance::Fragment,
        }
    }

    /// Whether a container that the kubelet kills is started again.
    pub fn restarts(&self, container: &Container) -> bool {
        let own = container.node.get("restartPolicy");
        let policy = if own.is_set() { own } else { self.spec.get("restartPolicy") };
        policy.text() != "Never"
    }
}
