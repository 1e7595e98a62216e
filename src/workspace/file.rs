use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::index::Home;
use super::{Settings, helm};
use crate::kube::{Object, is_manifest};
use crate::text::Span;
use crate::yaml::{DocId, Stream};

/// One file: its documents, the objects in them, and the settings that apply to it.
pub struct File {
    pub stream: Stream,
    pub settings: Arc<Settings>,
    pub(super) home: Home,
    /// The objects of each document, in step with the stream's documents.
    objects: Vec<Arc<[Arc<Object>]>>,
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
        Self {
            home: Home::of(self.path(), &settings),
            stream: self.stream.clone(),
            settings,
            objects: self.objects.clone(),
        }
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
        Self { home: Home::of(stream.file(), &settings), stream, settings, objects }
    }

    pub fn path(&self) -> &Arc<Path> {
        self.stream.file()
    }

    pub fn is_manifest(&self) -> bool {
        self.stream.documents().iter().any(|document| is_manifest(&document.tree))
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
                super::secrets::spans(&document.tree, objects).into_iter().map(|span| span.shifted(document.offset))
            })
            .collect()
    }
}
