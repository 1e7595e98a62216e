//! The names in an object that stand for something declared elsewhere.

use super::{GroupKind, Object, Pod};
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
    /// A container of the autoscaler's target.
    ScaledContainer,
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

    fn object(&mut self, node: Node<'a>, kind: &'a str) {
        self.add(node, Referent::Object { kind: GroupKind::built_in(kind), namespace: None }, false);
    }

    /// A ConfigMap or Secret named in `source`, with the keys that are picked from it.
    fn data(&mut self, source: Node<'a>, name_key: &str, kind: &'a str) {
        if !source.is_map() {
            return;
        }
        let (name, optional) =
            (source.get(name_key), !source.get("optional").is_absent() && source.get("optional").bool() != Some(false));
        self.add(name, Referent::Object { kind: GroupKind::built_in(kind), namespace: None }, optional);
        for holder in std::iter::once(source).chain(source.get("items").items()) {
            self.add(holder.get("key"), Referent::Key { kind, name }, optional);
        }
    }

    fn pod(&mut self, pod: &Pod<'a>) {
        let spec = pod.spec;
        self.object(spec.get("serviceAccountName"), "ServiceAccount");
        self.object(spec.get("priorityClassName"), "PriorityClass");
        spec.get("imagePullSecrets").items().for_each(|it| self.object(it.get("name"), "Secret"));
        for volume in spec.get("volumes").items() {
            self.object(volume.at("persistentVolumeClaim.claimName"), "PersistentVolumeClaim");
            self.data(volume.get("configMap"), "name", "ConfigMap");
            self.data(volume.get("secret"), "secretName", "Secret");
            for source in volume.at("projected.sources").items() {
                self.data(source.get("configMap"), "name", "ConfigMap");
                self.data(source.get("secret"), "name", "Secret");
            }
        }
        for container in &pod.containers {
            let node = container.node;
            for source in node.get("env").items().map(|entry| entry.get("valueFrom")) {
                self.data(source.get("configMapKeyRef"), "name", "ConfigMap");
                self.data(source.get("secretKeyRef"), "name", "Secret");
            }
            for source in node.get("envFrom").items() {
                self.data(source.get("configMapRef"), "name", "ConfigMap");
                self.data(source.get("secretRef"), "name", "Secret");
            }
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

    fn ingress(&mut self, spec: Node<'a>) {
        let paths = spec.get("rules").items().flat_map(|rule| rule.at("http.paths").items());
        for backend in paths.map(|path| path.get("backend")).chain([spec.get("defaultBackend")]) {
            // The AWS load balancer controller then takes the name for that of an action in an annotation.
            if backend.at("service.port.name").text() == "use-annotation" {
                continue;
            }
            self.object(backend.at("service.name"), "Service");
            self.add(backend.at("service.port.name"), Referent::ServicePort(backend.at("service.name")), false);
        }
        spec.get("tls").items().for_each(|tls| self.object(tls.get("secretName"), "Secret"));
    }
}

pub fn references<'a>(object: &'a Object, pods: &[Pod<'a>]) -> Vec<Reference<'a>> {
    let (mut all, root, spec) = (References(Vec::new()), object.root(), object.spec());
    pods.iter().filter(|pod| !pod.is_fragment()).for_each(|pod| all.pod(pod));
    if let Some(target) = object.scale_target() {
        all.add(target.get("name"), Referent::Object { kind: object.scaled_kind(), namespace: None }, false);
        for metric in spec.get("metrics").items() {
            all.add(metric.at("containerResource.container"), Referent::ScaledContainer, false);
        }
    }
    match object.built_in_kind() {
        "StatefulSet" => all.object(spec.get("serviceName"), "Service"),
        "Service" => {
            spec.get("ports").items().for_each(|port| all.add(port.get("targetPort"), Referent::TargetPort, false))
        }
        "Ingress" => all.ingress(spec),
        "ServiceAccount" => root.get("imagePullSecrets").items().for_each(|it| all.object(it.get("name"), "Secret")),
        "PersistentVolumeClaim" => {
            all.object(spec.get("volumeName"), "PersistentVolume");
            all.object(spec.get("storageClassName"), "StorageClass");
        }
        "RoleBinding" | "ClusterRoleBinding" => {
            all.object(root.at("roleRef.name"), root.at("roleRef.kind").text());
            for subject in root.get("subjects").items().filter(|it| it.get("kind").text() == "ServiceAccount") {
                let namespace = Some(subject.get("namespace").text()).filter(|name| !name.is_empty());
                all.add(
                    subject.get("name"),
                    Referent::Object { kind: GroupKind::built_in("ServiceAccount"), namespace },
                    false,
                );
            }
        }
        _ => {}
    }
    all.0
}
