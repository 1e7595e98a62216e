//! Telling Kubernetes objects from other YAML.

use std::sync::{Arc, OnceLock};

use super::Selector;
use super::autoscaler::count;
use super::custom_kinds::{self, Meaning};
use crate::schema::{BuiltInKind, Definition, is_built_in_group};
use crate::yaml::{DocId, Node, NodeId, Tree};

/// API groups of files that look like manifests but configure a tool, and never reach a cluster.
const TOOL_GROUPS: &[&str] = &[
    "skaffold",
    "kind.x-k8s.io",
    "kind.sigs.k8s.io",
    "kubeadm.k8s.io",
    "apiserver.k8s.io",
    "audit.k8s.io",
    "client.authentication.k8s.io",
    "config.kubernetes.io",
    "k3d.io",
    "eksctl.io",
    "ctlptl.dev",
    "kpt.dev",
    "backstage.io",
];

/// A kind together with its API group, which tells Kubernetes' `Role` from an AWS controller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupKind<'a> {
    /// Empty for all of Kubernetes' own groups: a kind such as Ingress has moved between them and stayed the same.
    pub group: &'a str,
    pub name: &'a str,
}

impl<'a> GroupKind<'a> {
    pub fn new(group: &'a str, name: &'a str) -> Self {
        Self { group: if is_built_in_group(group) { "" } else { group }, name }
    }

    pub fn built_in(name: &'a str) -> Self {
        Self { group: "", name }
    }

    /// `None` for a custom kind, whose CRD decides.
    pub fn is_namespaced(self) -> Option<bool> {
        self.group.is_empty().then(|| BuiltInKind::named(self.name).next().is_none_or(|kind| kind.namespaced))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(DocId, NodeId);

impl ObjectId {
    pub const FIRST: Self = Self(DocId::FIRST, NodeId::ROOT);
    pub const LAST: Self = Self(DocId::LAST, NodeId::ROOT);
}

/// One Kubernetes object: a whole document, or an item of a `List`.
pub struct Object {
    tree: Arc<Tree>,
    root: NodeId,
    id: ObjectId,
    known: Option<&'static BuiltInKind>,
    built_in: bool,
    cluster_wide: bool,
    custom: bool,
    template: bool,
    /// What nearly every rule asks for, found once. The root stands for what is not set.
    api_version: NodeId,
    kind: NodeId,
    name: NodeId,
    namespace: NodeId,
    spec: NodeId,
    /// Where it goes if it states no namespace.
    implied_namespace: Option<Arc<str>>,
    definition: OnceLock<Box<Definition>>,
}

impl Object {
    pub fn new(tree: &Arc<Tree>, root: Node) -> Self {
        let [api_version, kind, metadata] = ["apiVersion", "kind", "metadata"].map(|key| root.get(key));
        let (group, known) = (group_of(api_version.text()), BuiltInKind::find(api_version.text(), kind.text()));
        // Custom resources reuse the names of built-in kinds: Knative has a Service, Volcano a Job.
        let built_in = !group.contains('.') || group.ends_with(".k8s.io");
        let id = |node: Node| if node.is_set() { node } else { root }.id();
        let name = Some(metadata.get("name")).filter(|it| it.is_set()).unwrap_or_else(|| metadata.get("generateName"));
        let is_values = !kind.is_written() || !api_version.is_written();
        let is_in_chart = || {
            tree.is_own_text()
                && tree.file().parent().is_some_and(|folder| folder.iter().any(|name| name == "templates"))
        };
        Self {
            tree: tree.clone(),
            template: tree.is_templated() || (!root.is_certain() && is_in_chart() && tree.source().contains("{{")),
            root: root.id(),
            id: ObjectId(tree.id(), root.id()),
            known,
            built_in,
            cluster_wide: match known {
                Some(known) => !known.namespaced,
                None => GroupKind::new(group, kind.text()).is_namespaced() == Some(false),
            },
            custom: is_values || (known.is_none() && !is_built_in_group(group)),
            api_version: id(api_version),
            kind: id(kind),
            name: id(name),
            namespace: id(metadata.get("namespace")),
            spec: id(root.get("spec")),
            implied_namespace: None,
            definition: OnceLock::new(),
        }
    }

    /// The same object, as a tool installs it that gives this namespace to all that state none.
    pub fn deployed_in(self, namespace: Arc<str>) -> Self {
        Self { implied_namespace: Some(namespace), ..self }
    }

    /// The same object, for a holder that outlives its unit.
    pub fn copy(&self) -> Self {
        Self { id: self.id, implied_namespace: self.implied_namespace.clone(), ..Self::new(&self.tree, self.root()) }
    }

    /// The same object, as `tree` has it after a policy has changed it. Lookups take the two for one.
    pub fn mutated(&self, tree: Arc<Tree>) -> Self {
        Self { id: self.id, implied_namespace: self.implied_namespace.clone(), ..Self::new(&tree, tree.root()) }
    }

    fn text_of(&self, node: NodeId) -> &str {
        if node == self.root { "" } else { self.tree.node(node).text() }
    }

    /// A chart's values. They are no object, but hold parts of some, and are read by shape like a custom resource.
    pub fn values(tree: &Arc<Tree>) -> Option<Self> {
        (tree.root().is_map() && !is_manifest(tree)).then(|| Self::new(tree, tree.root()))
    }

    pub fn is_values(&self) -> bool {
        self.custom && (!self.root().get("kind").is_written() || !self.root().get("apiVersion").is_written())
    }

    /// Whether it is a template, which may not be rendered at all, or together with what stands beside it.
    pub fn is_template(&self) -> bool {
        self.template
    }

    pub fn all_in(tree: &Arc<Tree>) -> Vec<Self> {
        let mut objects = Vec::new();
        if tree.is_json_stream() {
            tree.root().items().for_each(|root| collect(tree, root, &mut objects));
        } else {
            collect(tree, tree.root(), &mut objects);
        }
        objects
    }

    pub fn id(&self) -> ObjectId {
        self.id
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.node(self.root)
    }

    /// What this object defines, given that it is a CustomResourceDefinition.
    pub fn definition(&self) -> &Definition {
        self.definition.get_or_init(|| Box::new(Definition::read(self.root())))
    }

    pub fn spec(&self) -> Node<'_> {
        if self.spec == self.root { self.root().get("spec") } else { self.tree.node(self.spec) }
    }

    pub fn api_version(&self) -> &str {
        self.text_of(self.api_version)
    }

    pub fn kind(&self) -> &str {
        self.known.map_or_else(|| self.text_of(self.kind), |known| known.name())
    }

    /// The built-in kind that it names, in exactly its API version.
    pub fn known_kind(&self) -> Option<&'static BuiltInKind> {
        self.known
    }

    /// The kind, or nothing for another project's resource.
    pub fn built_in_kind(&self) -> &str {
        if self.built_in { self.kind() } else { "" }
    }

    pub fn name(&self) -> &str {
        self.text_of(self.name)
    }

    /// The namespace, where the manifest states it.
    pub fn namespace(&self) -> Option<&str> {
        self.root().at("metadata.namespace").str().filter(|name| !name.is_empty())
    }

    pub fn group(&self) -> &str {
        group_of(self.api_version())
    }

    /// The namespace to match other objects by. Those that name none are taken to go to the same one.
    pub fn effective_namespace(&self) -> &str {
        match self.text_of(self.namespace) {
            _ if self.cluster_wide => "",
            "" => self.implied_namespace.as_deref().unwrap_or("default"),
            stated => stated,
        }
    }

    /// Whether its namespace is stated, by itself or by the tool that deploys it.
    pub fn is_placed(&self) -> bool {
        self.namespace().is_some() || self.implied_namespace.is_some()
    }

    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind { group: if self.custom { self.group() } else { "" }, name: self.kind() }
    }

    /// The selector by which a Service or a budget picks pods.
    pub fn pod_selector(&self) -> Option<Selector<'_>> {
        let field = |key| self.spec().get(key);
        match self.built_in_kind() {
            "Service" if field("type").text() != "ExternalName" => Selector::plain(field("selector")),
            "PodDisruptionBudget" => Selector::full(field("selector")),
            "NetworkPolicy" => Selector::full(field("podSelector")),
            _ => None,
        }
    }

    /// The kind of an autoscaler's target. Only KEDA lets it be left out.
    pub fn scaled_kind(&self) -> GroupKind<'_> {
        let field = |key| self.scale_target().map_or("", |target| target.get(key).text());
        let name = if field("kind").is_empty() { "Deployment" } else { scalable_kind(field("kind")) };
        GroupKind::new(group_of(field("apiVersion")), name)
    }

    /// Whether Helm or Argo CD applies it only at some step of an install, or as a test.
    pub fn is_hook(&self) -> bool {
        let annotations = self.root().at("metadata.annotations");
        ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|key| annotations.get(key).is_set())
    }

    /// Whether it was read back from a cluster, and so holds values that nobody wrote.
    pub fn is_live(&self) -> bool {
        self.root().at("metadata.resourceVersion").is_set() || self.root().at("metadata.uid").is_set()
    }

    /// The `kind` and `name` that an autoscaler aims at.
    pub fn scale_target(&self) -> Option<Node<'_>> {
        let target = match self.built_in_kind() {
            "HorizontalPodAutoscaler" => self.spec().get("scaleTargetRef"),
            "VerticalPodAutoscaler" => self.spec().get("targetRef"),
            _ => match custom_kinds::meaning(self)? {
                Meaning::Autoscaler { target, .. } => self.root().at(target),
                _ => return None,
            },
        };
        target.is_map().then_some(target)
    }

    /// `Deployment/web`.
    pub fn label(&self) -> String {
        match self.name() {
            "" => self.kind().to_owned(),
            name => format!("{}/{name}", self.kind()),
        }
    }

    /// How many pods run at once, where the manifest decides it.
    pub fn replicas(&self) -> Option<i64> {
        let job = |spec: Node<'_>| {
            let parallelism = count(spec.get("parallelism")).or(1)?;
            Some(parallelism.min(count(spec.get("completions")).or(parallelism)?))
        };
        match self.built_in_kind() {
            "Pod" => Some(1),
            "PodTemplate" => Some(0),
            "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => {
                count(self.spec().get("replicas")).or(1)
            }
            "Job" | "CronJob" if self.spec().get("suspend").bool() == Some(true) => Some(0),
            "Job" => job(self.spec()),
            "CronJob" => job(self.spec().at("jobTemplate.spec")),
            _ if custom_kinds::is_workload(self) => count(self.spec().get("replicas")).or(1),
            _ => None,
        }
    }

    /// The node that holds the pod's `metadata` and `spec`.
    pub fn pod_template(&self) -> Option<Node<'_>> {
        let root = self.root();
        Some(match self.built_in_kind() {
            "Pod" => root,
            "PodTemplate" => root.get("template"),
            "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet" | "DaemonSet" | "Job" => {
                self.spec().get("template")
            }
            "CronJob" => self.spec().get("jobTemplate").get("spec").get("template"),
            _ if self.is_custom() && super::shape::is_pod_template(root.at("spec.template")) => {
                root.at("spec.template")
            }
            _ => return None,
        })
    }

    /// Whether what it means may be up to a controller that we know nothing of.
    pub fn is_custom(&self) -> bool {
        self.custom
    }
}

fn collect(tree: &Arc<Tree>, root: Node, objects: &mut Vec<Object>) {
    let (api_version, kind) = (root.get("apiVersion"), root.get("kind"));
    if !api_version.is_written() || !kind.is_written() || is_tool_config(api_version.text(), kind.text()) {
        return;
    }
    if kind.text() == "List" || (kind.text().ends_with("List") && root.get("items").is_seq()) {
        root.get("items").items().for_each(|item| collect(tree, item, objects));
    } else {
        objects.push(Object::new(tree, root));
    }
}

/// Whether a document is meant for a cluster. One too broken to parse is judged by how its lines start.
pub fn is_manifest(tree: &Tree) -> bool {
    let root = if tree.is_json_stream() { tree.root().item(0) } else { tree.root() };
    let value = |key: &str| {
        let node = root.get(key);
        if node.is_written() {
            return Some(node.text());
        }
        if tree.errors().is_empty() {
            return None;
        }
        let source = tree.source().trim_start_matches('\u{feff}');
        // Some tools start a document in flow style on the line of its `---`, where kubectl refuses it.
        let is_flow = source.strip_prefix("---").is_some_and(|rest| rest.trim_start_matches(' ').starts_with('{'));
        let ends: &[char] = if is_flow { &['\n', '{', ',', '}'] } else { &['\n'] };
        let mut entries = source.split(ends).map(|it| if is_flow { it.trim_start_matches([' ', '"']) } else { it });
        let rest = entries.find_map(|entry| entry.strip_prefix(key)?.trim_start_matches('"').strip_prefix(':'))?;
        Some(rest.trim_matches([' ', '"', '\'', '\r']))
    };
    matches!((value("apiVersion"), value("kind")), (Some(version), Some(kind)) if !is_tool_config(version, kind))
}

fn is_tool_config(api_version: &str, kind: &str) -> bool {
    let group = group_of(api_version);
    TOOL_GROUPS.contains(&group)
        || group.ends_with(".config.k8s.io")
        || api_version == "builtin"
        || (api_version == "v1" && kind == "Config")
}

/// The kind that an autoscaler means. Its controller also knows each kind in lower case.
pub fn scalable_kind(written: &str) -> &str {
    let known = ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"];
    let is_lower_case = !written.contains(char::is_uppercase);
    known.into_iter().find(|it| is_lower_case && it.eq_ignore_ascii_case(written)).unwrap_or(written)
}

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
