use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::index::Home;
use super::kustomize::{Build, Kustomization};
use super::{Settings, helm};
use crate::kube::{Object, is_manifest};
use crate::text::Span;
use crate::yaml::{DocId, Document, Stream, Tree};

/// One file: its documents, the objects in them, and the settings that apply to it.
pub struct File {
    pub stream: Stream,
    pub settings: Arc<Settings>,
    pub(super) home: Home,
    /// The objects of each document, in step with the stream's documents.
    objects: Vec<Arc<[Arc<Object>]>>,
    kustomization: Option<Arc<Kustomization>>,
    pub(super) is_incomplete: OnceLock<bool>,
    as_fragment: OnceLock<Box<Build>>,
}

impl File {
    pub fn new(stream: Stream, settings: Arc<Settings>) -> Self {
        Self::reusing(stream, settings, &FxHashMap::default())
    }

    /// The file after an edit. Objects in documents that the edit does not touch keep their identity.
    pub fn edited(&self, span: Span, text: &str) -> Self {
        let known = self.stream.documents().iter().map(|document| document.tree.id()).zip(&self.objects).collect();
        Self::reusing(self.stream.edited(span, text), self.settings.clone(), &known)
    }

    pub fn with_settings(&self, settings: Arc<Settings>) -> Self {
        Self::assemble(self.stream.clone(), settings, self.objects.clone())
    }

    fn reusing(stream: Stream, settings: Arc<Settings>, known: &FxHashMap<DocId, &Arc<[Arc<Object>]>>) -> Self {
        let objects = (stream.documents().iter())
            .map(|document| match known.get(&document.tree.id()) {
                Some(&objects) => objects.clone(),
                None if helm::has_values_name(stream.file()) && !is_manifest(&document.tree) => {
                    Object::values(&document.tree).into_iter().map(Arc::new).collect()
                }
                None => Object::all_in(&document.tree).into_iter().map(Arc::new).collect(),
            })
            .collect();
        Self::assemble(stream, settings, objects)
    }

    fn assemble(stream: Stream, settings: Arc<Settings>, objects: Vec<Arc<[Arc<Object>]>>) -> Self {
        let (home, kustomization) = (Home::of(stream.file(), &settings), Kustomization::read(&stream).map(Arc::new));
        let (is_incomplete, as_fragment) = Default::default();
        Self { stream, settings, home, objects, kustomization, is_incomplete, as_fragment }
    }

    pub fn kustomization(&self) -> Option<&Kustomization> {
        self.kustomization.as_deref()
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
        self.objects.iter().flat_map(|objects| objects.iter())
    }

    /// The objects of the documents that overlap `range`, each with its document's offset.
    pub fn objects_in(&self, range: Span) -> impl Iterator<Item = (u32, &Arc<Object>)> {
        let documents = self.stream.documents();
        let first = documents.partition_point(|document| document.offset <= range.start).saturating_sub(1);
        (documents[first..].iter().zip(&self.objects[first..]))
            .take_while(move |(document, _)| document.offset <= range.end)
            .flat_map(|(document, objects)| objects.iter().map(|object| (document.offset, object)))
    }

    /// In the output of `helm template`, the template that made the text at `offset`.
    pub fn template_at(&self, offset: u32) -> Option<&str> {
        helm::source_comment(&self.stream.document_at(offset).tree)
    }

    /// The stretches of text that must never be printed.
    pub fn secret_spans(&self) -> Vec<Span> {
        let documents = self.stream.documents().iter().zip(&self.objects);
        documents
            .flat_map(|(document, objects)| {
                let mut spans = super::secrets::spans(&document.tree, objects);
                let own = self.kustomization().filter(|own| own.tree().id() == document.tree.id());
                spans.extend(own.into_iter().flat_map(Kustomization::secret_spans));
                spans.into_iter().map(|span| span.shifted(document.offset))
            })
            .collect()
    }
}
