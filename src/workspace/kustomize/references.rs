//! Keeping references in step with the objects that a build renames or moves.

use std::sync::Arc;

use super::fields::{each, each_specified, pod_template};
use super::resource::{Identity, Resource};
use super::resources::Resources;
use crate::workspace::index::hash;
use crate::yaml::Draft;

/// The path to a map, its key that holds a name, and the kind that is named. No kind means that the map says which.
type Field = (&'static str, &'static str, &'static str);

const IN_CONTAINER: &[Field] = &[
    ("env/valueFrom/configMapKeyRef", "name", "ConfigMap"),
    ("env/valueFrom/secretKeyRef", "name", "Secret"),
    ("envFrom/configMapRef", "name", "ConfigMap"),
    ("envFrom/secretRef", "name", "Secret"),
];

const IN_POD: &[Field] = &[
    ("", "serviceAccountName", "ServiceAccount"),
    ("", "priorityClassName", "PriorityClass"),
    ("imagePullSecrets", "name", "Secret"),
    ("volumes/configMap", "name", "ConfigMap"),
    ("volumes/secret", "secretName", "Secret"),
    ("volumes/projected/sources/configMap", "name", "ConfigMap"),
    ("volumes/projected/sources/secret", "name", "Secret"),
    ("volumes/persistentVolumeClaim", "claimName", "PersistentVolumeClaim"),
];

fn own_fields(kind: &str) -> &'static [Field] {
    match kind {
        "StatefulSet" => &[
            ("spec", "serviceName", "Service"),
            ("spec/volumeClaimTemplates/spec", "storageClassName", "StorageClass"),
        ],
        "HorizontalPodAutoscaler" => &[("spec/scaleTargetRef", "name", "")],
        "RoleBinding" | "ClusterRoleBinding" => &[("roleRef", "name", ""), ("subjects", "name", "")],
        "ServiceAccount" => &[("imagePullSecrets", "name", "Secret")],
        "PersistentVolumeClaim" => {
            &[("spec", "volumeName", "PersistentVolume"), ("spec", "storageClassName", "StorageClass")]
        }
        "PersistentVolume" => &[("spec", "storageClassName", "StorageClass")],
        "APIService" => &[("spec/service", "name", "Service")],
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            &[("webhooks/clientConfig/service", "name", "Service")]
        }
        "ValidatingAdmissionPolicyBinding" => &[("spec", "policyName", "ValidatingAdmissionPolicy")],
        "Ingress" => &[
            ("spec/rules/http/paths/backend/service", "name", "Service"),
            ("spec/defaultBackend/service", "name", "Service"),
            ("spec/tls", "secretName", "Secret"),
        ],
        _ => &[],
    }
}

/// An object under one of the names that it has had.
struct Alias {
    /// A hash of its kind and that name.
    key: u64,
    /// Its place in [`Aliases::histories`].
    history: u32,
    /// Whether references have been using this name, which then wins over another object's older one.
    is_in_use: bool,
}

pub struct Aliases {
    /// In order of their keys.
    all: Box<[Alias]>,
    /// The identities that objects have had. Neighbours with the same ones share an entry.
    histories: Box<[Arc<[Identity]>]>,
}

fn has_same_name(a: &Identity, b: &Identity) -> bool {
    a.name == b.name
}

impl Aliases {
    /// `None` where no object has been renamed or moved. The objects are taken to be relinked next.
    pub fn of(resources: &mut Resources) -> Option<Self> {
        if resources.all.iter().all(|it| it.identities.len() == 1) {
            return None;
        }
        let names = resources.all.iter().map(|it| it.identities.chunk_by(has_same_name).count()).sum();
        let (mut all, mut histories) = (Vec::with_capacity(names), Vec::new());
        for resource in resources.all.iter_mut().filter(|it| !it.is_deleted) {
            let Resource { identities, linked, .. } = &*resource;
            if histories.last() != Some(identities) {
                histories.push(identities.clone());
            }
            all.extend(identities.chunk_by(has_same_name).map(|same| Alias {
                key: hash((resource.kind(), &*same[0].name)),
                history: histories.len() as u32 - 1,
                is_in_use: same[0].name == identities[*linked as usize].name,
            }));
            resource.linked = resource.identities.len() as u32 - 1;
        }
        all.sort_unstable_by_key(|it| it.key);
        Some(Self { all: all.into(), histories: histories.into() })
    }

    pub fn relink(&self, configurations: &[Draft], resources: &mut Resources) {
        let configured: Vec<Draft> = configurations.iter().flat_map(|it| it.get("nameReference").items()).collect();
        for resource in &mut resources.all {
            self.follow_all(resource, &configured);
            resource.rest();
        }
    }

    /// `stated` is the namespace in the reference, and `own` that of the object which holds it.
    fn find(&self, kind: &str, name: &str, stated: &str, own: &str) -> Option<&Identity> {
        let history = |alias: &Alias| &self.histories[alias.history as usize];
        let is_in_reach = |it: &&Alias| match stated {
            "" => own.is_empty() || history(it).last().is_some_and(|now| ["", own].contains(&&*now.namespace)),
            _ => history(it).iter().any(|it| *it.namespace == *stated),
        };
        let key = hash((kind, name));
        let later = self.all[self.all.partition_point(|it| it.key < key)..].iter();
        let found = later.take_while(|it| it.key == key).filter(is_in_reach);
        let has_one_in_use = found.clone().any(|it| it.is_in_use);
        let mut best = found.filter(|it| it.is_in_use == has_one_in_use);
        best.next().filter(|_| best.next().is_none()).and_then(|it| history(it).last())
    }

    fn follow(&self, map: &mut Draft, key: &str, kind: &str, own: &str) {
        let kind = if kind.is_empty() { map.text_of("kind") } else { kind };
        let takes_namespace = !map.text_of("namespace").is_empty() || (key == "name" && kind == "ServiceAccount");
        let Some(now) = self.find(kind, map.text_of(key), map.text_of("namespace"), own) else { return };
        let name = map.get(key);
        if *name.text() != *now.name {
            map.set(key, name.string(&now.name));
        }
        if takes_namespace && !["", "default", map.text_of("namespace")].contains(&&*now.namespace) {
            let stated = Some(map.get("namespace")).filter(Draft::is_set);
            map.set("namespace", stated.unwrap_or(name).string(&now.namespace));
        }
    }

    fn follow_all(&self, resource: &mut Resource, configured: &[Draft]) {
        let own = resource.identity().namespace.clone();
        let follow = |draft: &mut Draft, fields: &[Field]| {
            for (path, key, kind) in fields {
                each(draft, path, None, &mut |map| self.follow(map, key, kind, &own));
            }
        };
        let fields = own_fields(resource.kind());
        follow(resource.draft_mut(), fields);
        if let Some(template) = pod_template(resource) {
            each(resource.draft_mut(), &format!("{template}spec"), None, &mut |spec| {
                follow(spec, IN_POD);
                ["containers", "initContainers"]
                    .iter()
                    .for_each(|it| each(spec, it, None, &mut |it| follow(it, IN_CONTAINER)));
            });
        }
        for entry in configured {
            each_specified(resource, &entry.get("fieldSpecs").items(), None, &mut |value| {
                if value.is_collection() {
                    self.follow(value, "name", entry.text_of("kind"), &own);
                } else if let Some(now) = self.find(entry.text_of("kind"), value.text(), "", &own) {
                    *value = value.string(&now.name);
                }
            });
        }
    }
}
