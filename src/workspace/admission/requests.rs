//! The requests that an object leads to. Each is taken to create its object.

use crate::kube::{GroupKind, Object};
use crate::policy::kyverno::filters;
use crate::policy::{Cluster, Doubt, Request, Value, manifest, path_to_pod};
use crate::schema::BuiltInKind;
use crate::workspace::Scope;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Object,
    /// A Pod that the object's controller creates.
    Pod,
}

impl Stage {
    /// The keys that lead to what the request is made from.
    pub fn path(self, object: &Object) -> &'static [&'static str] {
        if self == Self::Pod { path_to_pod(object.built_in_kind()).unwrap_or_default() } else { &[] }
    }
}

pub fn stages(object: &Object) -> Vec<Stage> {
    let has_pods = !object.is_custom() && !Stage::Pod.path(object).is_empty();
    if has_pods { vec![Stage::Object, Stage::Pod] } else { vec![Stage::Object] }
}

/// Two names that a controller might give to the Pods of a workload.
fn pod_names(workload: &Object) -> Vec<String> {
    let ends = match workload.kind() {
        "StatefulSet" => ["0", "1"],
        "Deployment" => ["5d8f7c9b64-x7k2p", "7b6c4d5f98-9qzwm"],
        "CronJob" => ["29384750-x7k2p", "30495861-9qzwm"],
        _ => ["x7k2p", "9qzwm"],
    };
    ends.map(|end| format!("{}-{end}", workload.name())).into()
}

impl<'a> Scope<'a> {
    /// `object` is this scope's, as far as it has been mutated. `None` if there is nothing to make the request from.
    pub(super) fn request(&self, object: &Object, stage: Stage) -> Option<Request<'a>> {
        let root = stage.path(object).iter().fold(object.root(), |holder, key| holder.get(key));
        if !root.is_map() {
            return None;
        }
        let mut request = self.request_without_object();
        if stage == Stage::Pod {
            (request.group, request.version) = ("".into(), "v1".into());
            (request.kind, request.resource) = ("Pod".into(), "pods".into());
            request.names = pod_names(object);
            request.schema = Some(BuiltInKind::find("v1", "Pod")?.schema(self.version));
        }
        request.object = manifest::stored(root, request.schema, self.settings.features());
        match stage {
            Stage::Object => self.add_marks_of_tools(&mut request.object),
            Stage::Pod => manifest::controlled_pod(&mut request.object, object.kind()),
        }
        if request.is_for("Pod") {
            manifest::add_pod_defaults(&mut request.object, Scope { object, ..self.clone() }.written_pod().as_ref());
        }
        if !request.namespace.is_empty() && (stage == Stage::Pod || object.namespace().is_none()) {
            let namespace = match object.root().at("metadata.namespace").is_unknown() {
                true => Value::unknown(Doubt::Placeholder),
                false if object.is_placed() => request.namespace.as_str().into(),
                false => Value::unknown(Doubt::Added),
            };
            request.object.set_at(&["metadata", "namespace"], namespace);
        }
        Some(request)
    }

    fn request_without_object(&self) -> Request<'a> {
        let object = self.object;
        // Without its CRD, only the name of a kind such as ClusterIssuer says that it has no namespace.
        let has_prefix = object.kind().strip_prefix("Cluster").is_some_and(|rest| !rest.is_empty());
        let namespace = if has_prefix && self.schema().is_none() { "" } else { self.key().namespace };
        Request {
            operation: "CREATE",
            group: object.group().into(),
            version: object.api_version().rsplit('/').next().unwrap_or_default().into(),
            kind: object.kind().into(),
            resource: self.resource_name().into(),
            subresource: "".into(),
            names: vec![object.name().to_owned()],
            namespace: namespace.into(),
            namespace_object: if namespace.is_empty() { Value::default() } else { self.namespace_value(namespace) },
            object: Value::default(),
            may_differ: false,
            inputs: Vec::new(),
            old_object: Value::default(),
            user: Value::unknown(Doubt::User),
            schema: self.schema(),
            kubernetes: self.version,
            given: Value::default(),
        }
    }

    /// The name of the object's kind in a URL. Without its CRD, it is taken to be the usual plural.
    fn resource_name(&self) -> String {
        let object = self.object;
        let defined = || {
            Some(self.definitions(object.group(), object.kind()).first()?.spec().at("names.plural").str()?.to_owned())
        };
        object
            .known_kind()
            .map(BuiltInKind::resource)
            .or_else(defined)
            .unwrap_or_else(|| BuiltInKind::plural(object.kind()))
    }

    fn namespace_value(&self, name: &str) -> Value {
        if self.object.root().at("metadata.namespace").is_unknown() {
            return Value::unknown(Doubt::Placeholder);
        }
        let elsewhere = || {
            if self.object.is_placed() { self.object(GroupKind::built_in("Namespace"), "", name).ok() } else { None }
        };
        self.own_namespace().map(|it| self.stored_value(it)).or_else(elsewhere).unwrap_or(Value::unknown(Doubt::Unseen))
    }

    /// The labels and annotations by which Flux, Argo CD and Helm know their objects.
    fn add_marks_of_tools(&self, object: &mut Value) {
        const HELM: [&str; 2] = ["meta.helm.sh/release-name", "meta.helm.sh/release-namespace"];
        const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
        let (labels, annotations): (&[&str], &[&str]) = match self.unit.deployer.as_deref().map(Object::group) {
            Some("kustomize.toolkit.fluxcd.io") => {
                (&["kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"], &[])
            }
            Some("helm.toolkit.fluxcd.io") => {
                (&[MANAGED_BY, "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"], &HELM)
            }
            Some("argoproj.io") => (&["app.kubernetes.io/instance"], &["argocd.argoproj.io/tracking-id"]),
            _ if self.workspace.reader().releases_in(&self.unit.id).next().is_some() => (&[MANAGED_BY], &HELM),
            _ => (&[], &[]),
        };
        manifest::add_metadata(object, "labels", labels);
        manifest::add_metadata(object, "annotations", annotations);
    }

    pub(super) fn is_hidden_from_kyverno(&self, request: &Request) -> bool {
        self.policy_set().policies.iter().any(|it| it.policy.kind.is_kyverno()) && filters::is_filtered(request, self)
    }
}
