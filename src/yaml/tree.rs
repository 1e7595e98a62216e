//! One document: its text, and its nodes in an arena in the order they are written.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::content::{Content, Notes, Parsed};
use super::embedded::Host;
use super::limits::Usage;
use super::origin::Origins;
use super::slot::{Slot, flag};
use super::{Computed, Node, SyntaxError};
use crate::text::{Span, lines};

/// Names one parse of one document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocId(u64);

impl DocId {
    pub const FIRST: Self = Self(0);
    pub const LAST: Self = Self(u64::MAX);

    /// Gives `count` new ids by their number, in ascending order.
    pub(super) fn reserve(count: usize) -> impl Fn(usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let first = NEXT.fetch_add(count as u64, Ordering::Relaxed);
        move |number| Self(first + number as u64)
    }
}

/// A span of a document. It stays valid while other documents of the file are edited.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: Arc<Path>,
    pub doc: DocId,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    pub const ROOT: Self = Self(0);

    /// Its position in [`Tree::nodes`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Absent,
    Unknown,
    Null,
    Bool,
    Int,
    Float,
    Str,
    Map,
    Seq,
}

impl Kind {
    /// Undoes `as u32`.
    #[inline]
    pub(super) fn numbered(number: u32) -> Self {
        match number {
            0 => Self::Absent,
            1 => Self::Unknown,
            2 => Self::Null,
            3 => Self::Bool,
            4 => Self::Int,
            5 => Self::Float,
            6 => Self::Str,
            7 => Self::Map,
            _ => Self::Seq,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// A block scalar or a block collection.
    Block,
    Flow,
}

/// A key written twice in one map. The spans are those of the keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Duplicate {
    pub lost: Span,
    pub kept: Span,
    pub key: String,
}

/// `*name` and its `&name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    pub span: Span,
    pub anchor: Span,
    /// The copy that stands for it.
    pub(super) node: u32,
}

pub struct Tree {
    id: DocId,
    file: Arc<Path>,
    source: Arc<str>,
    is_frozen: bool,
    pub(super) content: Content,
    notes: Option<Box<Notes>>,
    /// Set in a tree that was put together from others, or read from what a template made of them.
    pub(super) origins: Option<Box<Origins>>,
    tables: OnceLock<Box<Tables>>,
}

/// What spares a walk through a large tree. Each is made when it is first needed.
#[derive(Default)]
struct Tables {
    /// For each long collection: a list's items, or a map's keys in the order of their text.
    entries: OnceLock<FxHashMap<u32, Vec<u32>>>,
    parents: OnceLock<Vec<u32>>,
}

/// How many slots back a parent is sought before the table of them is made.
const NEAR: u32 = 64;

impl Tree {
    pub(super) fn new(file: Arc<Path>, source: &str, parsed: Parsed) -> Self {
        Self::with_id(DocId::reserve(1)(0), file, source, parsed)
    }

    /// Another reading of the same text, which the two then share.
    pub(super) fn with_same_text(&self, parsed: Parsed) -> Self {
        Self::assemble(DocId::reserve(1)(0), self.file.clone(), self.source.clone(), parsed)
    }

    pub(super) fn with_id(id: DocId, file: Arc<Path>, source: &str, parsed: Parsed) -> Self {
        Self::assemble(id, file, source.into(), parsed)
    }

    fn assemble(id: DocId, file: Arc<Path>, source: Arc<str>, Parsed { mut content, mut notes }: Parsed) -> Self {
        if content.slots.is_empty() {
            content.slots.push(Slot::new(Span::at(0), Kind::Null, Style::Plain));
        }
        content.shrink_to_fit();
        notes.comments.shrink_to_fit();
        notes.newline = match source.as_bytes()[lines::end(&source, 0)..] {
            [b'\r', b'\n', ..] => Some("\r\n"),
            [b'\r', ..] => Some("\r"),
            _ => None,
        };
        let notes = (notes != *Notes::NONE).then(|| Box::new(notes));
        Self { id, file, source, is_frozen: false, content, notes, origins: None, tables: OnceLock::new() }
    }

    #[inline]
    pub(super) fn notes(&self) -> &Notes {
        self.notes.as_deref().unwrap_or(Notes::NONE)
    }

    pub fn id(&self) -> DocId {
        self.id
    }

    pub fn file(&self) -> &Arc<Path> {
        &self.file
    }

    /// Empty for a tree that was put together from others.
    pub fn source(&self) -> &str {
        if self.is_frozen { "" } else { &self.source }
    }

    /// What the spans of its undecoded scalars count in.
    pub(super) fn scalar_source(&self) -> &str {
        &self.source
    }

    /// A tree that was put together from others. It shares the text of the one that most of its scalars come from.
    pub(super) fn frozen(main: &Tree, parsed: Parsed) -> Self {
        Self { is_frozen: true, ..main.with_same_text(parsed) }
    }

    pub(super) fn shares_text_with(&self, other: &Tree) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }

    /// Null in an empty document.
    pub fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node::new(self, id.0)
    }

    pub fn place(&self, span: Span) -> Place {
        let (doc, span) = match self.notes().host {
            None => (self.id, span),
            Some(Host::At(doc, offset)) => (doc, span.shifted(offset)),
            Some(Host::Within(doc, span)) => (doc, span),
        };
        Place { file: self.file.clone(), doc, span }
    }

    /// Whether it is one of its file's documents: neither put together from others, nor inside a string.
    pub fn is_own_text(&self) -> bool {
        self.origins.is_none() && self.notes().host.is_none()
    }

    /// Whether its spans stand for the same bytes in its file.
    pub fn is_editable(&self) -> bool {
        !matches!(self.notes().host, Some(Host::Within(..)))
    }

    /// The written documents that its nodes come from. For a parsed one, that is itself.
    pub fn sources(&self) -> impl Iterator<Item = &Tree> {
        let others = self.origins.iter().flat_map(|origins| origins.trees()).map(|tree| &**tree);
        others.chain(self.origins.is_none().then_some(self))
    }

    /// The texts that policies have worked out for it.
    pub fn computed(&self) -> &[Arc<Computed>] {
        self.origins.as_ref().map_or(&[], |origins| &origins.computed)
    }

    /// For a tree that was frozen from a draft.
    pub fn with_computed(mut self, computed: Vec<Arc<Computed>>) -> Self {
        if let Some(origins) = &mut self.origins {
            origins.computed = computed;
        }
        self
    }

    pub fn newline(&self) -> &'static str {
        self.notes().newline.unwrap_or("\n")
    }

    pub fn errors(&self) -> &[SyntaxError] {
        &self.notes().errors
    }

    pub fn duplicates(&self) -> &[Duplicate] {
        &self.notes().duplicates
    }

    /// The lines that had to be mended or left out, in order.
    pub fn broken_lines(&self) -> &[Span] {
        &self.notes().broken_lines
    }

    /// Whether template actions shape the structure, and not just single values.
    pub fn is_templated(&self) -> bool {
        self.notes().templated
    }

    pub fn aliases(&self) -> &[Alias] {
        &self.notes().aliases
    }

    pub fn is_json(&self) -> bool {
        self.notes().json
    }

    /// Whether the root is a list that stands for JSON objects written one after another.
    pub fn is_json_stream(&self) -> bool {
        self.notes().json_stream
    }

    /// From each `#` that starts a comment to the end of its line.
    pub fn comments(&self) -> &[Span] {
        &self.notes().comments
    }

    /// The innermost written key or value that touches `offset`; never a copy made by an alias.
    pub fn node_at(&self, offset: u32) -> Option<Node<'_>> {
        let slots = &self.content.slots;
        let mut found = None;
        let (mut index, mut end) = (0, slots.len() as u32);
        while index < end {
            let slot = &slots[index as usize];
            if !slot.has(flag::ALIASED) && slot.span().touches(offset) {
                found = Some(Node::new(self, index));
                end = self.content.after(index);
                index += 1;
            } else {
                index = self.content.after(index);
            }
        }
        found
    }

    pub(super) fn usage(&self) -> Usage {
        Usage { nodes: self.content.slots.len(), aliased: self.notes().aliased }
    }

    /// The value under `key` in a long map.
    #[cold]
    pub(super) fn find_in_table(&self, map: u32, key: &str) -> Option<u32> {
        let keys = self.table(map);
        let found = keys.get(keys.partition_point(|&at| self.content.text(&self.source, at) < key))?;
        self.content.has_text(&self.source, *found, key).then_some(found + 1)
    }

    /// The entries of a long collection, so that finding one is never a walk.
    #[cold]
    pub(super) fn table(&self, index: u32) -> &[u32] {
        let Self { content, source, .. } = self;
        let table = |collection: u32| {
            let mut entries: Vec<u32> = content.entries(collection).collect();
            if content.slots[collection as usize].kind() == Kind::Map {
                entries.sort_by_key(|&key| content.text(source, key));
            }
            (collection, entries)
        };
        let long = (0..content.slots.len() as u32).filter(|&at| content.slots[at as usize].is_long());
        &self.tables.get_or_init(Box::default).entries.get_or_init(|| long.map(table).collect())[&index]
    }

    /// The collection that holds a slot other than the root.
    pub(super) fn parent(&self, index: u32) -> u32 {
        let near = (index.saturating_sub(NEAR)..index).rfind(|&earlier| self.content.after(earlier) > index);
        near.unwrap_or_else(|| {
            self.tables.get_or_init(Box::default).parents.get_or_init(|| self.content.parents())[index as usize]
        })
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").field("file", &self.file).field("id", &self.id).finish_non_exhaustive()
    }
}
