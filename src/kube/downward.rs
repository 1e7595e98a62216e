//! The Downward API: what a container learns about itself.

use super::{CPU, Container, ContainerRole, Object, Pod, Quantity, Value};
use crate::yaml::Node;

/// Paths that both env and volumes take, beside single labels and annotations.
const COMMON_PATHS: [&str; 3] = ["metadata.name", "metadata.namespace", "metadata.uid"];
const ENV_PATHS: [&str; 6] =
    ["spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"];
const VOLUME_PATHS: [&str; 2] = ["metadata.labels", "metadata.annotations"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Env,
    Volume,
}

impl Channel {
    pub fn paths(self) -> impl Iterator<Item = &'static str> {
        COMMON_PATHS.iter().chain(if self == Self::Env { &ENV_PATHS[..] } else { &VOLUME_PATHS }).copied()
    }
}

/// One `fieldRef` or `resourceFieldRef`.
#[derive(Clone, Copy)]
pub struct Downward<'p, 'a> {
    pub node: Node<'a>,
    pub channel: Channel,
    /// The variable that it sets; empty in a volume.
    pub variable: &'a str,
    /// The container whose resources are meant.
    pub container: Option<&'p Container<'a>>,
}

pub enum Seen {
    Text(String),
    /// `exact` is false where the amount was rounded up to a whole number of divisors.
    Number {
        value: i128,
        amount: Quantity,
        exact: bool,
    },
    NodeAllocatable,
}

/// `metadata.labels['app']` as `("metadata.labels", "app")`.
pub fn subscript(path: &str) -> Option<(&str, &str)> {
    path.strip_suffix("']")?.split_once("['").filter(|(map, _)| VOLUME_PATHS.contains(map))
}

impl<'p, 'a> Downward<'p, 'a> {
    pub fn all_in(pod: &'p Pod<'a>) -> Vec<Self> {
        let mut all = Vec::new();
        let mut add = |holder: Node<'a>, channel, variable, own: Option<&'p Container<'a>>| {
            for node in
                [holder.get("fieldRef"), holder.get("resourceFieldRef")].into_iter().filter(|node| node.is_map())
            {
                let name = node.get("containerName").text();
                let container = if name.is_empty() { own } else { pod.containers.iter().find(|it| it.name == name) };
                all.push(Self { node, channel, variable, container });
            }
        };
        for container in &pod.containers {
            for entry in container.node.get("env").items() {
                add(entry.get("valueFrom"), Channel::Env, entry.get("name").text(), Some(container));
            }
        }
        for volume in pod.spec.get("volumes").items() {
            let sources = std::iter::once(volume).chain(volume.at("projected.sources").items());
            sources
                .flat_map(|it| it.at("downwardAPI.items").items())
                .for_each(|item| add(item, Channel::Volume, "", None));
        }
        all
    }

    pub fn is_resource(&self) -> bool {
        self.node.name() == "resourceFieldRef"
    }

    /// The `fieldPath` or the `resource`.
    pub fn path(&self) -> Node<'a> {
        self.node.get(if self.is_resource() { "resource" } else { "fieldPath" })
    }

    /// `("limits", "cpu")`, if the server takes it.
    pub fn resource(&self) -> Option<(&'a str, &'a str)> {
        if !self.is_resource() {
            return None;
        }
        let (side, name) = self.path().str()?.split_once('.')?;
        let is_offered = [CPU, "memory", "ephemeral-storage"].contains(&name) || name.starts_with("hugepages-");
        (matches!(side, "limits" | "requests") && is_offered).then_some((side, name))
    }

    pub fn divisor(&self) -> Option<Quantity> {
        Value::read(self.node.get("divisor"), Quantity::of).filter(|it| !it.is_zero()).or(Quantity::whole(1))
    }

    /// What the container sees, where the manifest decides it.
    pub fn seen(&self, object: &Object, pod: &Pod) -> Option<Seen> {
        if !self.is_resource() {
            return self.field(object, pod).map(|text| Seen::Text(text.to_owned()));
        }
        let ((side, name), container) = (self.resource()?, self.container?);
        let names_init_container = container.role != ContainerRole::App && self.node.get("containerName").is_set();
        let limit = match (self.channel, container.resources.limits.nonzero(name)) {
            (Channel::Volume, own) => own,
            // For a variable that names its container, the kubelet fills in the limits of app containers only.
            (Channel::Env, Value::Absent) if names_init_container => Value::Known(Quantity::ZERO),
            (Channel::Env, _) => pod.limit_of(container, name),
        };
        let amount = match (side, limit) {
            ("requests", _) => container.resources.requests.quantity(name).or(Quantity::ZERO)?,
            (_, Value::Absent) => return Some(Seen::NodeAllocatable),
            (_, limit) => limit.known()?,
        };
        let divisor = self.divisor().filter(|divisor| *divisor > Quantity::ZERO)?.milli();
        Some(Seen::Number {
            value: (amount.milli() + divisor - 1) / divisor,
            amount,
            exact: amount.milli() % divisor == 0,
        })
    }

    fn field<'o>(&self, object: &'o Object, pod: &Pod<'o>) -> Option<&'o str> {
        match self.path().str()? {
            "metadata.name" if object.kind() == "Pod" => object.root().at("metadata.name").str(),
            "metadata.namespace" => object.namespace(),
            "spec.nodeName" => pod.spec.get("nodeName").str(),
            "spec.serviceAccountName" => {
                let name = |key| Value::read(pod.spec.get(key), Node::str);
                name("serviceAccountName").or(name("serviceAccount").or("default")?)
            }
            // A label that is not written may still be added by a controller or a webhook.
            path => subscript(path).and_then(|(map, key)| pod.template.at(map).get(key).str()),
        }
    }
}
