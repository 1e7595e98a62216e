//! The objects of a build that is under way.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fields::each;
use super::trace::Source;
use crate::kube::Object;
use crate::schema::BuiltInKind;
use crate::yaml::{DocId, Draft, Extent, Kind, Node};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub name: String,
    /// `default` where none is stated, and empty for a kind that has none.
    pub namespace: String,
}

pub struct Resource {
    pub draft: Draft,
    pub extent: Extent,
    pub patches: Vec<DocId>,
    /// The prefixes and suffixes on its name that not every kind of name may have.
    pub odd_affixes: Vec<Draft>,
    pub is_deleted: bool,
    /// Each identity that it has had. Patches and references may use any of them.
    pub identities: Vec<Identity>,
    /// Which of those the references to it were last brought in line with.
    pub linked: usize,
    /// Neither is set for a generated object or a patch.
    pub source: Option<Source>,
    object: Option<Arc<Object>>,
}

impl Resource {
    pub fn new(draft: Draft) -> Self {
        let (patches, odd_affixes, identities) = Default::default();
        let mut this = Self {
            draft,
            extent: Extent::Whole,
            patches,
            odd_affixes,
            is_deleted: false,
            identities,
            linked: 0,
            source: None,
            object: None,
        };
        this.identities.push(this.stated_identity());
        this
    }

    /// The object with this number in its file.
    pub fn of(number: usize, object: &Arc<Object>) -> Self {
        let draft = as_kustomize_reads(Draft::of(object.tree(), object.root()));
        Self { source: Some((object.tree().file().clone(), number)), object: Some(object.clone()), ..Self::new(draft) }
    }

    /// Kustomize keeps its own notes among the annotations, and writes them all back as strings.
    pub fn quote_annotations(&mut self) {
        let is_bare = |value: &Draft| matches!(value.kind(), Kind::Bool | Kind::Int | Kind::Float);
        if self.draft.get("metadata").get("annotations").entries().iter().any(|(_, value)| is_bare(value)) {
            each(&mut self.draft, "metadata/annotations", None, &mut |map| {
                let values = map.entries_mut().into_iter().flatten().map(|(_, value)| value);
                values.filter(|value| is_bare(value)).for_each(|value| *value = value.string(value.text()));
            });
        }
    }

    /// The object in the file, if it can stand for this one. A large CRD is not copied for the sake of a label.
    pub fn written(&self) -> Option<&Arc<Object>> {
        let is_same_definition = || {
            self.kind() == "CustomResourceDefinition"
                && self.patches.is_empty()
                && self.draft.get("spec").is_as_written()
        };
        self.object.as_ref().filter(|_| is_same_definition() || self.draft.is_as_written())
    }

    pub fn kind(&self) -> &str {
        self.draft.text_of("kind")
    }

    pub fn api_version(&self) -> &str {
        self.draft.text_of("apiVersion")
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

    /// Kustomize takes every custom resource to have a namespace.
    pub fn is_namespaced(&self) -> bool {
        self.built_in().is_none_or(|kind| kind.namespaced)
    }

    pub fn identity(&self) -> &Identity {
        &self.identities[self.identities.len() - 1]
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.kind(), self.identity().name)
    }

    pub fn stated_identity(&self) -> Identity {
        let metadata = self.draft.get("metadata");
        let namespace = match metadata.text_of("namespace") {
            _ if !self.is_namespaced() => "",
            "" => "default",
            stated => stated,
        };
        Identity { name: metadata.text_of("name").to_owned(), namespace: namespace.to_owned() }
    }

    /// Whether its name and namespace are free of placeholders.
    pub fn is_identified(&self) -> bool {
        let metadata = self.draft.get("metadata");
        ["name", "namespace"].iter().all(|key| metadata.get(key).kind() != Kind::Unknown)
    }

    /// Whether it is in the output, if it is in the build at the end.
    pub fn is_deployed(&self) -> bool {
        let annotations = self.draft.get("metadata").get("annotations");
        !self.is_deleted && matches!(annotations.text_of("config.kubernetes.io/local-config"), "" | "false")
    }
}

/// Kustomize reads YAML 1.2, in which `yes` and `on` are strings, and quotes them for kubectl.
pub fn as_kustomize_reads(mut draft: Draft) -> Draft {
    let is_word = |node: Node| {
        node.kind() == Kind::Bool && !["true", "false"].iter().any(|it| node.text().eq_ignore_ascii_case(it))
    };
    draft.each_written(&is_word, &mut |value| *value = value.string(value.text()));
    draft
}

#[derive(Default)]
pub struct Resources {
    /// A deleted one keeps its place, so that positions stay valid.
    pub all: Vec<Resource>,
    /// Whether there are others, which are not in view.
    pub is_open: bool,
    by_name: FxHashMap<String, Vec<usize>>,
}

impl Resources {
    pub fn push(&mut self, resource: Resource) {
        let at = self.all.len();
        resource.identities.iter().for_each(|identity| self.list(&identity.name, at));
        self.all.push(resource);
    }

    fn list(&mut self, name: &str, at: usize) {
        let known = self.by_name.entry(name.to_owned()).or_default();
        if let Err(place) = known.binary_search(&at) {
            known.insert(place, at);
        }
    }

    pub fn append(&mut self, other: Self) {
        self.is_open |= other.is_open;
        other.all.into_iter().filter(|it| !it.is_deleted).for_each(|resource| self.push(resource));
    }

    pub fn positions(&self) -> Vec<usize> {
        (0..self.all.len()).filter(|at| !self.all[*at].is_deleted).collect()
    }

    /// Whether an object that is not found among them is surely not in the build.
    pub fn are_all_known(&self) -> bool {
        !self.is_open && self.all.iter().all(|it| it.extent == Extent::Whole && it.is_identified())
    }

    /// Those that have or had this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        self.by_name.get(name).into_iter().flatten().copied().filter(|at| !self.all[*at].is_deleted)
    }

    /// Changes one, and notes the identity that it has afterwards.
    pub fn change<T>(&mut self, at: usize, change: impl FnOnce(&mut Resource) -> T) -> T {
        let outcome = change(&mut self.all[at]);
        let identity = self.all[at].stated_identity();
        if identity != *self.all[at].identity() {
            self.list(&identity.name, at);
            self.all[at].identities.push(identity);
        }
        outcome
    }

    pub fn change_all(&mut self, mut change: impl FnMut(&mut Resource)) {
        self.positions().into_iter().for_each(|at| self.change(at, &mut change));
    }

    /// Says that something which cannot be followed may have changed them.
    pub fn doubt(&mut self, positions: Vec<usize>) {
        positions.into_iter().for_each(|at| self.all[at].extent = Extent::Partial);
    }
}
