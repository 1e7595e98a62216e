//! One object of a build that is under way.

use std::borrow::Cow;
use std::sync::Arc;

use super::fields::each;
use super::history::{History, Identity};
use super::trace::WrittenId;
use crate::kube::Object;
use crate::model::Provenance;
use crate::render::Built;
use crate::schema::BuiltInKind;
use crate::yaml::{DocId, Draft, Extent, Kind, Node, Style};

pub struct Resource {
    draft: Draft,
    pub extent: Extent,
    pub is_deleted: bool,
    /// Whether an earlier object has the same identity, which has been reported.
    pub is_duplicate: bool,
    /// Whether it is no Kubernetes object, such as the configuration of a tool, and so is printed but not checked.
    pub is_foreign: bool,
    pub history: Arc<History>,
    /// The object that it started as, unless it is a generated one or a patch, and that object's number in its file.
    object: Option<Arc<Object>>,
    number: u32,
    notes: Option<Box<StepNotes>>,
}

/// What the steps of a build note about an object, for later steps or to tell which is to blame for a finding.
#[derive(Default)]
pub struct StepNotes {
    /// The documents of the patches that were applied to it, in order.
    pub patches: Vec<DocId>,
    /// The prefixes and suffixes on its name that not every kind of name may have.
    pub odd_affixes: Vec<Draft>,
    /// The `name` of the generator that made it.
    pub generator: Option<Draft>,
    pub needs_hash: bool,
    pub chart: Option<Arc<Provenance>>,
    /// The entries of `vars` that take their values from it.
    pub vars: Vec<Draft>,
}

impl Resource {
    pub fn new(draft: Draft) -> Self {
        let mut this = Self {
            draft,
            extent: Extent::Whole,
            is_deleted: false,
            is_duplicate: false,
            is_foreign: false,
            history: Arc::default(),
            object: None,
            number: 0,
            notes: None,
        };
        this.update_identity();
        this
    }

    /// An object that another renderer made.
    pub fn of_built(Built { draft, extent, history, .. }: Built) -> Self {
        let mut this = Self { extent, ..Self::new(draft) };
        this.notes_mut().chart = history.chart;
        this
    }

    pub fn foreign(draft: Draft) -> Self {
        Self { is_foreign: true, ..Self::new(draft) }
    }

    /// The object with this number in its file.
    pub fn of(number: usize, object: &Arc<Object>) -> Self {
        let draft = as_kustomize_reads(with_all_annotations(object));
        Self { object: Some(object.clone()), number: number as u32, ..Self::new(draft) }
    }

    pub fn source(&self) -> Option<WrittenId> {
        self.object.as_ref().map(|object| (object.tree().file().clone(), self.number as usize))
    }

    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn into_draft(self) -> Draft {
        self.draft
    }

    pub fn draft_mut(&mut self) -> &mut Draft {
        &mut self.draft
    }

    /// A patch whose target is not in view.
    pub fn into_fragment(self) -> Self {
        Self { extent: Extent::Partial, ..self }
    }

    pub fn notes(&self) -> &StepNotes {
        static NONE: StepNotes = StepNotes {
            patches: Vec::new(),
            odd_affixes: Vec::new(),
            generator: None,
            needs_hash: false,
            chart: None,
            vars: Vec::new(),
        };
        self.notes.as_deref().unwrap_or(&NONE)
    }

    pub fn notes_mut(&mut self) -> &mut StepNotes {
        self.notes.get_or_insert_default()
    }

    /// Kustomize keeps its own notes among the annotations, and writes them all back as strings.
    pub fn quote_annotations(&mut self) {
        let is_bare = |value: &Draft| matches!(value.kind(), Kind::Bool | Kind::Int | Kind::Float | Kind::Null);
        if self.metadata().get("annotations").entries().iter().any(|(_, value)| is_bare(value)) {
            each(self.draft_mut(), "metadata/annotations", None, &mut |map| {
                let values = map.entries_mut().into_iter().flatten().map(|(_, value)| value);
                values.filter(|value| is_bare(value)).for_each(|value| *value = value.string(value.text()));
            });
        }
    }

    /// The object in the file, if it can stand for this one. A large CRD is not copied for the sake of a label.
    pub fn written(&self) -> Option<&Arc<Object>> {
        let draft = self.draft();
        let is_same_definition = || {
            self.kind() == "CustomResourceDefinition"
                && self.notes().patches.is_empty()
                && draft.get("spec").is_as_written()
        };
        if self.extent != Extent::Whole || !(is_same_definition() || draft.is_as_written()) {
            return None;
        }
        self.object.as_ref()
    }

    pub fn kind(&self) -> &str {
        self.draft.text_of("kind")
    }

    pub fn api_version(&self) -> &str {
        self.draft.text_of("apiVersion")
    }

    pub fn metadata(&self) -> Cow<'_, Draft> {
        self.draft.peek("metadata")
    }

    pub fn group_and_version(&self) -> (&str, &str) {
        self.api_version().split_once('/').unwrap_or(("", self.api_version()))
    }

    /// The built-in kind of this name in this group, whatever the version.
    pub fn built_in(&self) -> Option<&'static BuiltInKind> {
        let group = self.group_and_version().0;
        BuiltInKind::find(self.api_version(), self.kind())
            .or_else(|| BuiltInKind::named(self.kind()).find(|it| it.group() == group || group == "extensions"))
    }

    /// Kustomize knows the kinds of Kubernetes 1.21, and takes every other to have a namespace.
    pub fn is_namespaced(&self) -> bool {
        let (group, version) = self.group_and_version();
        let kinds: &[&str] = match group {
            "" if version == "v1" => &["Namespace", "Node", "PersistentVolume", "ComponentStatus"],
            "admissionregistration.k8s.io" => &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
            "apiextensions.k8s.io" => &["CustomResourceDefinition"],
            "apiregistration.k8s.io" => &["APIService"],
            "certificates.k8s.io" => &["CertificateSigningRequest"],
            "flowcontrol.apiserver.k8s.io" if version == "v1beta1" => &["FlowSchema", "PriorityLevelConfiguration"],
            "networking.k8s.io" => &["IngressClass"],
            "node.k8s.io" => &["RuntimeClass"],
            "policy" => &["PodSecurityPolicy"],
            "rbac.authorization.k8s.io" => &["ClusterRole", "ClusterRoleBinding"],
            "scheduling.k8s.io" => &["PriorityClass"],
            "storage.k8s.io" => &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"],
            _ => &[],
        };
        !(matches!(version, "v1" | "v1beta1") && kinds.contains(&self.kind()))
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.kind(), self.history.now.name)
    }

    /// Notes its identity as an earlier one, before a step that may change it.
    pub fn remember_identity(&mut self) {
        if self.history.earlier.last() != Some(&self.history.now) {
            let history = Arc::make_mut(&mut self.history);
            history.earlier.push(history.now.clone());
        }
    }

    /// Brings its history in line with what it now says. Returns whether its identity has changed.
    pub fn update_identity(&mut self) -> bool {
        let now = self.stated_identity();
        let states_namespace = self.is_namespaced() && !self.metadata().text_of("namespace").is_empty();
        let has_changed = now != self.history.now;
        if has_changed || states_namespace != self.history.states_namespace {
            let history = Arc::make_mut(&mut self.history);
            (history.now, history.states_namespace) = (now, states_namespace);
        }
        has_changed
    }

    pub fn stated_identity(&self) -> Identity {
        let metadata = self.metadata();
        let namespace = match metadata.text_of("namespace") {
            _ if !self.is_namespaced() => "",
            "" => "default",
            stated => stated,
        };
        Identity { name: metadata.text_of("name").into(), namespace: namespace.into(), ..Identity::default() }
    }

    /// Whether its name and namespace are free of placeholders.
    pub fn is_identified(&self) -> bool {
        let metadata = self.metadata();
        ["name", "namespace"].iter().all(|key| metadata.get(key).kind() != Kind::Unknown)
    }

    /// Whether it is in the output, if it is in the build at the end.
    pub fn is_deployed(&self) -> bool {
        let annotations = self.metadata().get("annotations");
        !self.is_deleted && matches!(annotations.text_of("config.kubernetes.io/local-config"), "" | "false")
    }
}

/// Where `annotations` is written several times, Kustomize merges the blocks, and an earlier one wins.
fn with_all_annotations(object: &Object) -> Draft {
    let mut draft = Draft::of(object.tree(), object.root());
    if object.tree().duplicates().is_empty() {
        return draft;
    }
    let earlier: Vec<Node> = object.root().get("metadata").overridden("annotations").collect();
    for (key, value) in earlier.into_iter().rev().flat_map(Node::entries) {
        if let Some(annotations) = draft.get_mut("metadata").and_then(|it| it.get_mut("annotations")) {
            annotations.set(key, Draft::of(object.tree(), value));
        }
    }
    draft
}

/// Kustomize reads YAML 1.2, in which `yes` and `on` are strings, and quotes them for kubectl.
pub fn as_kustomize_reads(mut draft: Draft) -> Draft {
    let is_word = |node: Node| {
        node.kind() == Kind::Bool && !["true", "false"].iter().any(|it| node.text().eq_ignore_ascii_case(it))
    };
    draft.each_written(&is_word, &mut |value| *value = value.string(value.text()));
    if draft.origin().tree().source().ends_with('\n') { draft } else { without_last_line_end(draft) }
}

/// For a text whose last line has no end. kubectl adds one, which a block scalar there takes in, and Kustomize does not.
pub fn without_last_line_end(mut draft: Draft) -> Draft {
    let is_last_block = |node: Node| {
        node.style() == Style::Block
            && node.text().ends_with('\n')
            && node.tree().source()[node.span().end as usize..].trim().is_empty()
    };
    draft.each_written(&is_last_block, &mut |value| *value = value.string(value.text().trim_end_matches('\n')));
    draft
}
