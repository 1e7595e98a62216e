//! What running a plan, or one source of it, gives.

use std::path::Path;
use std::sync::Arc;

use super::helm::Reached;
use crate::kube::Object;
use crate::model::{File, Gap, History, Problem, UnreadValues};
use crate::yaml::{Draft, Extent, NodeId, Place, Tree};

/// Objects that are still open to change, and what was learnt in making them.
#[derive(Default)]
pub struct Output {
    pub objects: Vec<Built>,
    pub problems: Vec<Problem>,
    /// The YAML files and templates that were parsed.
    pub files: Vec<Arc<File>>,
    /// The loaded files of which only the text was used, as by a generator.
    pub text_files: Vec<Arc<File>>,
    /// The folders of the kustomizations that were run.
    pub folders: Vec<Arc<Path>>,
    /// Whether there may be further objects, which are not in view.
    pub is_open: bool,
    /// The entries that could not be followed, so that objects may be missing or differ.
    pub gaps: Vec<Gap>,
    /// The `target` of each patch that a deployer adds, and whether it may have selected something.
    pub targets: Vec<(Place, bool)>,
    /// For each chart that was rendered.
    pub unread_values: Vec<Arc<UnreadValues>>,
    /// For each template that was run, which of its branches were.
    pub reached: Vec<(Arc<Path>, Reached)>,
    /// The names in `$(NAME)` that an exact build fills in.
    pub variables: Vec<String>,
    /// Whether the tool prints keys in alphabetical order.
    pub sorts_keys: bool,
}

/// One object of an [`Output`].
pub struct Built {
    pub draft: Draft,
    pub extent: Extent,
    pub history: History,
    /// The object that the draft started as, for as long as that can stand for it.
    pub written: Option<Arc<Object>>,
    /// Whether it is a patch that met no object.
    pub is_fragment: bool,
    /// The template that Helm names above it when it prints it.
    pub template: Option<Arc<str>>,
}

impl Built {
    pub(super) fn new(draft: Draft) -> Self {
        let history = History::default();
        Self { draft, extent: Extent::Whole, history, written: None, is_fragment: false, template: None }
    }

    pub(super) fn as_written(object: Arc<Object>) -> Self {
        let draft = Draft::of(object.tree(), object.root());
        Self { written: Some(object), ..Self::new(draft) }
    }

    /// The tree that holds it, and its node there.
    pub fn to_tree(&self) -> (Arc<Tree>, NodeId) {
        self.draft.to_tree()
    }
}

impl Output {
    /// The objects of a file as kubectl reads them, in the order they are written.
    pub fn of_file(file: &Arc<File>) -> Self {
        let objects = file.objects().filter(|it| !it.is_values()).cloned().map(Built::as_written).collect();
        Self { objects, files: vec![file.clone()], ..Self::default() }
    }

    /// Stands for whatever the entry of `gap` would give.
    pub(super) fn not_followed(gap: Gap) -> Self {
        Self { is_open: true, gaps: vec![gap], ..Self::default() }
    }

    pub fn append(&mut self, other: Self) {
        if self.objects.is_empty() {
            self.objects = other.objects;
        } else {
            self.objects.extend(other.objects);
        }
        self.problems.extend(other.problems);
        self.files.extend(other.files);
        self.text_files.extend(other.text_files);
        self.folders.extend(other.folders);
        self.is_open |= other.is_open;
        self.gaps.extend(other.gaps);
        self.targets.extend(other.targets);
        self.variables.extend(other.variables);
        self.unread_values.extend(other.unread_values);
        self.reached.extend(other.reached);
        self.sorts_keys |= other.sorts_keys;
    }

    /// Keeps only the objects whose trees `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&Tree) -> bool) {
        self.objects.retain(|it| keep(&it.to_tree().0));
    }
}
