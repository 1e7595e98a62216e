//! The names in an object that stand for something declared elsewhere.

mod declaration;
mod shape;
mod spelling;
pub mod table;

pub use declaration::{NameKind, declarations};
pub use shape::with_those_by_shape;
pub use spelling::may_name;
use table::Field;

use super::custom_kinds::{Monitored, monitored};
use super::object::group_of;
use super::{GroupKind, Object, Pod};
use crate::schema::BuiltInKind;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub enum Referent<'a> {
    Object {
        kind: GroupKind<'a>,
        namespace: Option<&'a str>,
    },
    /// A key of the ConfigMap or Secret that `name` names.
    Key {
        kind: &'a str,
        name: Node<'a>,
    },
    /// A volume of the pod with this spec.
    Volume(Node<'a>),
    /// A named port of this container.
    OwnPort(Node<'a>),
    /// A named port of the pods that the Service selects.
    TargetPort,
    /// A named port of the Service that this node names.
    ServicePort(Node<'a>),
    /// A named port of the pods that this label selector picks.
    SelectedPort(Node<'a>),
    /// A named port of the Services that the ServiceMonitor with this spec picks.
    MonitoredPort(Node<'a>),
    /// A container of the autoscaler's target.
    ScaledContainer,
    /// A container of the pod with this spec.
    OwnContainer(Node<'a>),
}

#[derive(Clone, Copy)]
pub struct Reference<'a> {
    /// Written, but possibly still empty.
    pub node: Node<'a>,
    pub referent: Referent<'a>,
    pub optional: bool,
}

struct References<'a>(Vec<Reference<'a>>);

impl<'a> References<'a> {
    fn add(&mut self, node: Node<'a>, referent: Referent<'a>, optional: bool) {
        // A port may also be a number, which refers to nothing.
        if node.is_written() && !node.is_map() && !node.is_seq() && node.int().is_none() {
            self.0.push(Reference { node, referent, optional });
        }
    }

    fn fields(&mut self, outer: Node<'a>, fields: &[Field]) {
        for field in fields {
            each_at(outer, field.path, &mut |value| self.field(value, field));
        }
    }

    /// `value` is a name, or a map that holds one.
    fn field(&mut self, value: Node<'a>, field: &Field) {
        let name = if value.is_map() { value.get("name") } else { value };
        if !name.is_written() {
            return;
        }
        let Some(holder) = name.parent() else { return };
        if holder.name() == "resourceNames" {
            return self.resource_name(name, holder);
        }
        // The AWS load balancer controller then takes the name for that of an action in an annotation.
        if holder.at("port.name").text() == "use-annotation" {
            return;
        }
        let (group, _, usual_kind) = field.targets[0];
        let stated = if name.name() == "name" { stated_kind(holder) } else { None };
        let kind = match stated {
            Some(kind) if field.targets.len() == 1 && kind.name != usual_kind => return,
            Some(kind) if holder.name() == "scaleTargetRef" => {
                GroupKind { name: super::object::scalable_kind(kind.name), ..kind }
            }
            Some(kind) if field.targets.len() > 1 => kind,
            _ => GroupKind::new(group, usual_kind),
        };
        let optional = holder.get("optional");
        let optional = field.is_optional || (!optional.is_absent() && optional.bool() != Some(false));
        let namespace = if name.name() == "name" { stated_namespace(holder) } else { None };
        self.add(name, Referent::Object { kind, namespace }, optional);
        match kind.name {
            "ConfigMap" | "Secret" => self.keys(holder, Referent::Key { kind: kind.name, name }, optional),
            "Service" => self.add(holder.at("port.name"), Referent::ServicePort(name), optional),
            _ => {}
        }
    }

    /// The keys that `source` picks from a ConfigMap or Secret.
    fn keys(&mut self, source: Node<'a>, referent: Referent<'a>, optional: bool) {
        for holder in std::iter::once(source).chain(source.get("items").items()) {
            self.add(holder.get("key"), referent, optional);
        }
    }

    /// One of the `resourceNames` of a role's rule stands for an object of each of the rule's `resources`.
    fn resource_name(&mut self, name: Node<'a>, list: Node<'a>) {
        for resource in list.parent().into_iter().flat_map(|rule| rule.get("resources").items()) {
            let resource = resource.text().split('/').next().unwrap_or_default();
            if let Some(kind) = BuiltInKind::with_resource(resource).next() {
                self.add(name, Referent::Object { kind: GroupKind::built_in(kind.name()), namespace: None }, true);
            }
        }
    }

    fn pod(&mut self, pod: &Pod<'a>) {
        let spec = pod.spec;
        self.fields(spec, table::POD_OTHERS);
        self.fields(spec, table::POD_DATA);
        for container in &pod.containers {
            let node = container.node;
            self.fields(node, table::IN_CONTAINER);
            for mount in node.get("volumeMounts").items().chain(node.get("volumeDevices").items()) {
                self.add(mount.get("name"), Referent::Volume(spec), false);
                if mount.get("subPath").is_set() {
                    self.sub_path(mount, spec.get("volumes"));
                }
            }
            let actions =
                container.probes().map(|probe| probe.node).chain(node.get("lifecycle").entries().map(|(_, hook)| hook));
            for port in actions.flat_map(|action| [action.at("httpGet.port"), action.at("tcpSocket.port")]) {
                self.add(port, Referent::OwnPort(node), false);
            }
        }
    }

    /// In a volume that has a file for each key, a `subPath` is a key. The pod starts even if there is no such key.
    fn sub_path(&mut self, mount: Node<'a>, volumes: Node<'a>) {
        let Some(volume) = volumes.items().find(|it| it.get("name").text() == mount.get("name").text()) else { return };
        for (key, name_key, kind) in [("configMap", "name", "ConfigMap"), ("secret", "secretName", "Secret")] {
            let source = volume.get(key);
            if source.is_map() && source.get("items").is_empty() {
                self.add(mount.get("subPath"), Referent::Key { kind, name: source.get(name_key) }, true);
            }
        }
    }

    fn network_policy(&mut self, spec: Node<'a>) {
        each_at(spec, "ingress/ports/port", &mut |port| self.add(port, Referent::TargetPort, true));
        for rule in spec.get("egress").items() {
            for selector in rule.get("to").items().map(|peer| peer.get("podSelector")) {
                each_at(rule, "ports/port", &mut |port| self.add(port, Referent::SelectedPort(selector), true));
            }
        }
    }
}

/// Visits each value at a path of the table.
fn each_at<'a>(node: Node<'a>, path: &str, visit: &mut dyn FnMut(Node<'a>)) {
    if node.is_seq() {
        return node.items().for_each(|item| each_at(item, path, visit));
    }
    if !node.is_written() {
        return;
    }
    match path.bytes().position(|byte| matches!(byte, b'/' | b'\\')) {
        None if path.is_empty() => visit(node),
        None => each_at(node.get(path), "", visit),
        Some(at) if path.as_bytes()[at] == b'/' => each_at(node.get(&path[..at]), &path[at + 1..], visit),
        // Only the last key of a path has a slash in it.
        Some(_) => each_at(node.get(&path.replace('\\', "")), "", visit),
    }
}

/// The kind that a map such as `{apiGroup, kind, name}` names.
fn stated_kind(holder: Node<'_>) -> Option<GroupKind<'_>> {
    let group = holder.get("apiGroup").str().or(holder.get("group").str());
    Some(GroupKind::new(group.unwrap_or(group_of(holder.get("apiVersion").text())), holder.get("kind").str()?))
}

fn stated_namespace(holder: Node<'_>) -> Option<&str> {
    Some(holder.get("namespace").text()).filter(|name| !name.is_empty())
}

/// The references that Kubernetes itself follows.
pub fn references<'a>(object: &'a Object, pods: &[Pod<'a>]) -> Vec<Reference<'a>> {
    let (mut all, spec, kind) = (References(Vec::new()), object.spec(), object.built_in_kind());
    pods.iter().filter(|pod| !pod.is_fragment()).for_each(|pod| all.pod(pod));
    if !object.is_custom() {
        all.fields(object.root(), table::in_object(object.group(), kind));
    }
    if let Some(target) = object.scale_target() {
        if kind != "HorizontalPodAutoscaler" {
            all.add(target.get("name"), Referent::Object { kind: object.scaled_kind(), namespace: None }, false);
        }
        for path in ["metrics/containerResource/container", "resourcePolicy/containerPolicies/containerName"] {
            each_at(spec, path, &mut |name| all.add(name, Referent::ScaledContainer, false));
        }
    }
    match monitored(object) {
        Some(Monitored::Services) => {
            each_at(spec, "endpoints/port", &mut |port| all.add(port, Referent::MonitoredPort(spec), true));
        }
        Some(Monitored::Pods) => {
            let referent = Referent::SelectedPort(spec.get("selector"));
            each_at(spec, "podMetricsEndpoints/port", &mut |port| all.add(port, referent, true));
        }
        None => {}
    }
    match kind {
        "Service" => each_at(spec, "ports/targetPort", &mut |port| all.add(port, Referent::TargetPort, false)),
        "NetworkPolicy" => all.network_policy(spec),
        _ => {}
    }
    all.0
}
