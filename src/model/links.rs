//! Following a reference to where its name is declared.

use super::Scope;
use crate::kube::{GroupKind, Pod, Reference, Referent, Value};
use crate::yaml::Node;

impl<'a> Scope<'a> {
    /// The declarations that `reference` names. There are several when a Service selects several workloads.
    pub fn targets(&self, reference: &Reference<'a>) -> Vec<Node<'a>> {
        let name = reference.node.text();
        match reference.referent {
            Referent::Object { kind, namespace } => Vec::from_iter(
                self.resolve(kind, namespace, name).known().map(|it| it.object.root().at("metadata.name")),
            ),
            _ => self.choices(reference).into_iter().filter(|choice| choice.text() == name).collect(),
        }
    }

    /// Every declaration that `reference` could name.
    pub fn choices(&self, reference: &Reference<'a>) -> Vec<Node<'a>> {
        let names = |list: Node<'a>| list.items().map(|item| item.get("name"));
        let pods = |workloads: Vec<Self>| workloads.iter().filter_map(Self::pod).collect::<Vec<Pod>>();
        let mut choices: Vec<Node> = match reference.referent {
            Referent::Object { kind, namespace } => {
                self.candidates(kind, namespace).iter().map(|it| it.object.root().at("metadata.name")).collect()
            }
            Referent::Key { kind, name } => {
                let Value::Known(holder) = self.resolve(GroupKind::built_in(kind), None, name.text()) else {
                    return Vec::new();
                };
                let maps = ["data", "binaryData", "stringData"].map(|key| holder.object.root().get(key));
                // What cannot be a key, or is half an entry of a Secret, may be a piece of a value that was misread.
                let is_key = |(key, value): &(&str, Node)| {
                    key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
                        && (kind != "Secret" || (value.is_set() && !is_on_broken_line(value.key().origin())))
                };
                maps.into_iter().flat_map(Node::entries).filter(is_key).map(|(_, value)| value.key()).collect()
            }
            Referent::Volume(spec) => {
                let claims = self.object.spec().get("volumeClaimTemplates").items();
                names(spec.get("volumes")).chain(claims.map(|claim| claim.at("metadata.name"))).collect()
            }
            Referent::OwnPort(container) => names(container.get("ports")).collect(),
            Referent::TargetPort => {
                let selected = self.object.pod_selector().and_then(|selector| self.selected_by(&selector).known());
                let pods = pods(selected.unwrap_or_default());
                pods.iter().flat_map(|pod| &pod.containers).flat_map(|it| names(it.node.get("ports"))).collect()
            }
            Referent::ServicePort(service) => {
                let service = self.resolve(GroupKind::built_in("Service"), None, service.text()).known();
                service.iter().flat_map(|it| names(it.object.spec().get("ports"))).collect()
            }
            Referent::ScaledContainer => {
                let pods = pods(Vec::from_iter(self.scale_target().known()));
                pods.iter().flat_map(|pod| &pod.containers).map(|it| it.node.get("name")).collect()
            }
        };
        choices.retain(|choice| choice.is_set());
        choices
    }
}

fn is_on_broken_line(node: Node) -> bool {
    node.tree().broken_lines().iter().any(|line| line.overlaps(node.span()))
}
