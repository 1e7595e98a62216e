//! The text of an open document, which stays in step with the editor's even if parsing it panics.

use std::path::Path;
use std::sync::Arc;

use tower_lsp::lsp_types::TextDocumentContentChangeEvent;

use super::from_proto;
use crate::model::guard::guarded;
use crate::model::{File, Settings};
use crate::render;
use crate::text::{self, Edit, Encoding, LineIndex};
use crate::yaml::Stream;

#[derive(Clone)]
pub struct Buffer {
    pub file: Arc<File>,
    /// The text, if parsing it panicked. `file` is then empty.
    unparsed: Option<Arc<str>>,
}

impl Buffer {
    pub fn new(path: &Arc<Path>, text: &str, settings: &Arc<Settings>) -> Buffer {
        let parse = |text| Arc::new(render::file(Stream::parse(path.clone(), text), settings.clone()));
        match guarded(path, || parse(text)) {
            Some(file) => Buffer { file, unparsed: None },
            None => Buffer { file: parse(""), unparsed: Some(text.into()) },
        }
    }

    pub fn of(file: Arc<File>) -> Buffer {
        Buffer { file, unparsed: None }
    }

    pub fn with_settings(&self, settings: Arc<Settings>) -> Buffer {
        Buffer { file: Arc::new(self.file.with_settings(settings)), unparsed: self.unparsed.clone() }
    }

    pub fn changed(self, change: TextDocumentContentChangeEvent, encoding: Encoding) -> Buffer {
        let Buffer { file, unparsed } = self;
        let afresh = |text: &str| Buffer::new(file.path(), text, &file.settings);
        let Some(range) = change.range else { return afresh(&change.text) };
        if let Some(text) = unparsed {
            let lines = LineIndex::new(std::iter::once(&*text));
            let span = from_proto::span_by(range, |position| lines.offset(position, encoding));
            return afresh(&text::apply(&text, &[Edit::new(span, change.text)]));
        }
        let span = from_proto::span(&file.stream, range, encoding);
        match guarded(file.path(), || file.edited(span, &change.text)) {
            Some(edited) => Buffer { file: Arc::new(edited), unparsed: None },
            None => afresh(&text::apply(&file.stream.text(), &[Edit::new(span, change.text)])),
        }
    }
}
