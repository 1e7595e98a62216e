use std::path::Path;
use std::sync::{Arc, OnceLock};

use once_cell::race::OnceBox;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::index::Home;
use super::kustomize::{Build, Kustomization, has_directives};
use super::{Settings, helm};
use crate::kube::{Object, is_manifest};
use crate::text::Span;
use crate::yaml::{DocId, Document, Stream, Tree};

/// One file: its documents, the objects in them, and the settings that apply to it.
pub struct File {
    pub stream: Stream,
    pub settings: Arc<Settings>,
    pub(super) home: Home,
    objects: Objects,
    kustomization: Option<Box<Kustomization>>,
    /// Whether it gives orders to a merge, such as `$patch`.
    pub(super) has_directives: bool,
    pub(super) is_incomplete: OnceLock<bool>,
    is_encrypted: OnceLock<bool>,
    as_fragment: OnceBox<Build>,
}

/// In the order they are written. Most files have one.
type Objects = SmallVec<[Arc<Object>; 1]>;

impl File {
    pub fn new(stream: Stream, settings: Arc<Settings>) -> Self {
        Self::reusing(stream, settings, &FxHashMap::default())
    }

    /// The file after an edit. Objects in documents that the edit does not touch keep their identity.
    pub fn edited(&self, span: Span, text: &str) -> Self {
        let known = self.by_document().map(|(document, objects)| (document.tree.id(), objects)).collect();
        Self::reusing(self.stream.edited(span, text), self.settings.clone(), &known)
    }

    pub fn with_settings(&self, settings: Arc<Settings>) -> Self {
        Self::assemble(self.stream.clone(), settings, self.objects.clone())
    }

    fn reusing(stream: Stream, settings: Arc<Settings>, known: &FxHashMap<DocId, &[Arc<Object>]>) -> Self {
        let mut objects = Objects::new();
        for Document { tree, .. } in stream.documents() {
            match known.get(&tree.id()) {
                Some(&known) => objects.extend(known.iter().cloned()),
                None => match Object::all_in(tree) {
                    found if found.is_empty() && helm::has_values_name(tree.file()) => {
                        objects.extend(Object::values(tree).map(Arc::new));
                    }
                    found => objects.extend(found.into_iter().map(Arc::new)),
                },
            }
        }
        Self::assemble(stream, settings, objects)
    }

    fn assemble(stream: Stream, settings: Arc<Settings>, objects: Objects) -> Self {
        let (home, kustomization) = (Home::of(stream.file(), &settings), Kustomization::read(&stream).map(Box::new));
        let (is_incomplete, is_encrypted, as_fragment) = Default::default();
        let has_directives = objects.iter().any(|object| has_directives(object));
        Self {
            stream,
            settings,
            home,
            objects,
            kustomization,
            has_directives,
            is_incomplete,
            is_encrypted,
            as_fragment,
        }
    }

    pub fn kustomization(&self) -> Option<&Kustomization> {
        self.kustomization.as_deref()
    }

    /// Has a kustomization use the copies of its paths that `known` gives, and drop its own.
    pub fn share_paths<'a>(&mut self, known: impl Fn(&Path) -> Option<&'a Arc<Path>>) {
        for link in self.kustomization.iter_mut().flat_map(|own| &mut own.links) {
            link.path = known(&link.path).unwrap_or(&link.path).clone();
        }
    }

    /// What has a schema in `tree`, which is `document` as it is or as it is being edited.
    pub fn objects_of(&self, document: &Document, tree: &Arc<Tree>) -> Vec<Object> {
        match self.kustomization().is_some_and(|own| own.tree().id() == document.tree.id()) {
            true => vec![Object::new(tree, tree.root())],
            false => Object::all_in(tree),
        }
    }

    /// Its objects as parts of others that are not in view.
    pub fn as_fragment(&self) -> &Build {
        self.as_fragment.get_or_init(|| Box::new(Build::of_fragment(self)))
    }

    /// The document at `offset`, or the patch that is written inside one of its strings there.
    pub fn innermost_document_at(&self, offset: u32) -> Document {
        let outer = self.stream.document_at(offset);
        let own = self.kustomization().filter(|own| own.tree().id() == outer.tree.id());
        let inline = own.into_iter().flat_map(Kustomization::inline).filter(|it| it.tree.is_editable());
        let mut inline = inline.map(|it| Document { offset: outer.offset + it.offset, tree: it.tree.clone() });
        let holds = |it: &Document| Span::new(it.offset, it.offset + it.tree.source().len() as u32).touches(offset);
        inline.find(holds).unwrap_or_else(|| outer.clone())
    }

    pub fn path(&self) -> &Arc<Path> {
        self.stream.file()
    }

    pub fn is_manifest(&self) -> bool {
        self.kustomization.is_some() || self.stream.documents().iter().any(|document| is_manifest(&document.tree))
    }

    pub fn objects(&self) -> impl DoubleEndedIterator<Item = &Arc<Object>> {
        self.objects.iter()
    }

    fn by_document(&self) -> impl Iterator<Item = (&Document, &[Arc<Object>])> {
        let mut rest = &self.objects[..];
        self.stream.documents().iter().map(move |document| {
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|it| Arc::ptr_eq(it.tree(), &document.tree)).count());
            (document, own)
        })
    }

    /// The objects of the documents that overlap `range`, each with its document's offset.
    pub fn objects_in(&self, range: Span) -> impl Iterator<Item = (u32, &Arc<Object>)> {
        let offset = |object: &Object| self.stream.offset_of(object.tree().id()).unwrap_or_default();
        let start = self.stream.document_at(range.start).offset;
        let later = &self.objects[self.objects.partition_point(|object| offset(object) < start)..];
        later.iter().map(move |object| (offset(object), object)).take_while(move |(offset, _)| *offset <= range.end)
    }

    /// In the output of `helm template`, the template that made the text at `offset`.
    pub fn template_at(&self, offset: u32) -> Option<&str> {
        helm::source_comment(&self.stream.document_at(offset).tree)
    }

    /// Whether SOPS encrypted it. Its MAC covers the plain values too, so after any edit it no longer decrypts.
    pub fn is_encrypted(&self) -> bool {
        *self.is_encrypted.get_or_init(|| {
            self.stream.documents().iter().any(|Document { tree, .. }| {
                // A half-typed line may hide the block from the parser.
                let is_spelt = || tree.source().contains("\nsops:") && tree.source().contains("mac: ENC[");
                tree.root().at("sops.mac").is_set() || (!tree.errors().is_empty() && is_spelt())
            })
        })
    }
}
