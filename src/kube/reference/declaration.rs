//! The names that an object offers to others.

use super::Referent;
use crate::kube::{Object, Pod};
use crate::yaml::Node;

/// What a name is the name of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind<'a> {
    /// An object of this kind.
    Object(&'a str),
    /// An entry of a ConfigMap or Secret.
    Key,
    Volume,
    Container,
    ContainerPort,
    ServicePort,
}

impl<'a> Referent<'a> {
    pub fn name_kind(self) -> NameKind<'a> {
        match self {
            Self::Object { kind, .. } => NameKind::Object(kind.name),
            Self::Key { .. } => NameKind::Key,
            Self::Volume(_) => NameKind::Volume,
            Self::OwnPort(_) | Self::TargetPort | Self::SelectedPort(_) => NameKind::ContainerPort,
            Self::ServicePort(_) | Self::MonitoredPort(_) => NameKind::ServicePort,
            Self::ScaledContainer | Self::OwnContainer(_) => NameKind::Container,
        }
    }
}

pub fn declarations<'a>(object: &'a Object, pods: &[Pod<'a>]) -> Vec<(Node<'a>, NameKind<'a>)> {
    let (root, spec) = (object.root(), object.spec());
    let names = |list: Node<'a>, kind| list.items().map(move |item| (item.get("name"), kind));
    let mut all = vec![(root.at("metadata.name"), NameKind::Object(object.kind()))];
    match object.built_in_kind() {
        "ConfigMap" | "Secret" => {
            let entries = ["data", "binaryData", "stringData"].into_iter().flat_map(|key| root.get(key).entries());
            all.extend(entries.map(|(_, value)| (value.key(), NameKind::Key)));
        }
        "Service" => all.extend(names(spec.get("ports"), NameKind::ServicePort)),
        _ => all.extend(spec.get("volumeClaimTemplates").items().map(|it| (it.at("metadata.name"), NameKind::Volume))),
    }
    for pod in pods {
        all.extend(names(pod.spec.get("volumes"), NameKind::Volume));
        for container in &pod.containers {
            all.extend(names(container.node.get("ports"), NameKind::ContainerPort));
            all.push((container.node.get("name"), NameKind::Container));
        }
    }
    all.retain(|(node, _)| node.is_set());
    all
}
