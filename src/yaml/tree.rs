//! One document: its text, and its nodes in an arena in the order they are written.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::embedded::Host;
use super::freeze::Origins;
use super::limits::Usage;
use super::{Node, SyntaxError};
use crate::text::{Span, lines};

/// Names one parse of one document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocId(u64);

impl DocId {
    pub const FIRST: Self = Self(0);
    pub const LAST: Self = Self(u64::MAX);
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

/// The bits of [`Slot::flags`].
pub(super) mod flag {
    /// A map's key. Its value is the next slot.
    pub const KEY: u8 = 1;
    /// A key that lookups pass over: `<<`, or one that a later key overrides.
    pub const SKIPPED: u8 = 1 << 1;
    /// Part of a copy made by an alias or a merge.
    pub const ALIASED: u8 = 1 << 2;
    /// A key that `<<` brought into its map.
    pub const MERGED: u8 = 1 << 3;
    pub const OPEN: u8 = 1 << 4;
    /// Something in the subtree is unknown or open.
    pub const UNCERTAIN: u8 = 1 << 5;
    /// The text is in the decoded buffer, not the source.
    pub const DECODED: u8 = 1 << 6;
    /// Open only because some of its entries are conditional.
    pub const ALL_WRITTEN: u8 = 1 << 7;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slot {
    pub span: Span,
    /// The root is its own parent.
    pub parent: u32,
    /// For a scalar, where its text starts. For a collection, the number of its entries.
    pub head: u32,
    /// For a scalar, the length of its text. For a collection, the number of slots below it.
    pub size: u32,
    pub kind: Kind,
    pub style: Style,
    pub flags: u8,
    /// The levels of collections in the subtree.
    pub height: u8,
}

impl Slot {
    pub fn new(span: Span, kind: Kind, style: Style) -> Self {
        Self { span, parent: 0, head: 0, size: 0, kind, style, flags: 0, height: 0 }
    }

    pub fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.kind, Kind::Map | Kind::Seq)
    }
}

/// What parsing a document yields.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Content {
    pub slots: Vec<Slot>,
    pub decoded: String,
    pub errors: Vec<SyntaxError>,
    pub duplicates: Vec<Duplicate>,
    pub aliases: Vec<Alias>,
    pub comments: Vec<Span>,
    pub broken_lines: Vec<Span>,
    pub conditionals: Vec<Span>,
    pub aliased: usize,
    pub templated: bool,
    pub json: bool,
    pub json_stream: bool,
}

impl Content {
    pub fn usage(&self) -> Usage {
        Usage { nodes: self.slots.len(), aliased: self.aliased }
    }

    /// The slot after the subtree of `index`.
    #[inline]
    pub fn after(&self, index: u32) -> u32 {
        let slot = &self.slots[index as usize];
        index + 1 + if slot.is_collection() { slot.size } else { 0 }
    }

    /// A list's items or a map's keys, skipped ones included.
    pub fn children(&self, index: u32) -> impl Iterator<Item = u32> + Clone {
        let end = self.after(index);
        let to_value = u32::from(self.slots[index as usize].kind == Kind::Map);
        let mut next = index + 1;
        std::iter::from_fn(move || (next < end).then(|| (next, next = self.after(next + to_value)).0))
    }

    #[inline]
    pub fn text<'a>(&'a self, source: &'a str, index: u32) -> &'a str {
        let slot = &self.slots[index as usize];
        if slot.is_collection() {
            return "";
        }
        let buffer = if slot.has(flag::DECODED) { &self.decoded } else { source };
        &buffer[slot.head as usize..(slot.head + slot.size) as usize]
    }
}

/// Collections longer than this get a table of their children on first need.
const LONG: u32 = 32;

pub struct Tree {
    id: DocId,
    file: Arc<Path>,
    source: Box<str>,
    pub(super) content: Content,
    /// Set in a tree that was put together from others, and has no text of its own.
    pub(super) origins: Option<Box<Origins>>,
    pub(super) host: Option<Host>,
    newline: &'static str,
    long_lists: OnceLock<FxHashMap<u32, Vec<u32>>>,
    long_maps: OnceLock<FxHashMap<u32, Vec<u32>>>,
}

impl Tree {
    pub(super) fn new(file: Arc<Path>, source: &str, mut content: Content) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if content.slots.is_empty() {
            content.slots.push(Slot::new(Span::at(0), Kind::Null, Style::Plain));
        }
        content.slots.shrink_to_fit();
        content.decoded.shrink_to_fit();
        content.comments.shrink_to_fit();
        let id = DocId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        let newline = match source.as_bytes()[lines::end(source, 0)..] {
            [b'\r', b'\n', ..] => "\r\n",
            [b'\r', ..] => "\r",
            _ => "\n",
        };
        Self {
            id,
            file,
            source: source.into(),
            content,
            newline,
            origins: None,
            host: None,
            long_maps: OnceLock::new(),
            long_lists: OnceLock::new(),
        }
    }

    pub fn id(&self) -> DocId {
        self.id
    }

    pub fn file(&self) -> &Arc<Path> {
        &self.file
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Null in an empty document.
    pub fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node::new(self, id.0)
    }

    pub fn place(&self, span: Span) -> Place {
        let (doc, span) = match self.host {
            None => (self.id, span),
            Some(Host::At(doc, offset)) => (doc, span.shifted(offset)),
            Some(Host::Within(doc, span)) => (doc, span),
        };
        Place { file: self.file.clone(), doc, span }
    }

    /// Whether it is one of its file's documents: neither put together from others, nor inside a string.
    pub fn is_own_text(&self) -> bool {
        self.origins.is_none() && self.host.is_none()
    }

    /// Whether its spans stand for the same bytes in its file.
    pub fn is_editable(&self) -> bool {
        !matches!(self.host, Some(Host::Within(..)))
    }

    /// The written documents that its nodes come from. For a parsed one, that is itself.
    pub fn sources(&self) -> impl Iterator<Item = &Tree> {
        let others = self.origins.iter().flat_map(|origins| origins.trees()).map(|tree| &**tree);
        others.chain(self.origins.is_none().then_some(self))
    }

    pub fn newline(&self) -> &'static str {
        self.newline
    }

    pub fn errors(&self) -> &[SyntaxError] {
        &self.content.errors
    }

    pub fn duplicates(&self) -> &[Duplicate] {
        &self.content.duplicates
    }

    /// The lines that had to be mended or left out, in order.
    pub fn broken_lines(&self) -> &[Span] {
        &self.content.broken_lines
    }

    /// Whether template actions shape the structure, and not just single values.
    pub fn is_templated(&self) -> bool {
        self.content.templated
    }

    pub fn aliases(&self) -> &[Alias] {
        &self.content.aliases
    }

    pub fn is_json(&self) -> bool {
        self.content.json
    }

    /// Whether the root is a list that stands for JSON objects written one after another.
    pub fn is_json_stream(&self) -> bool {
        self.content.json_stream
    }

    /// From each `#` that starts a comment to the end of its line.
    pub fn comments(&self) -> Vec<Span> {
        self.content.comments.clone()
    }

    /// The innermost written key or value that touches `offset`; never a copy made by an alias.
    pub fn node_at(&self, offset: u32) -> Option<Node<'_>> {
        let slots = &self.content.slots;
        let mut found = None;
        let (mut index, mut end) = (0, slots.len() as u32);
        while index < end {
            let slot = &slots[index as usize];
            if !slot.has(flag::ALIASED) && slot.span.touches(offset) {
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
        self.content.usage()
    }

    /// The keys of a long map in the order of their text, so that a lookup in one is never a walk.
    pub(super) fn long_map(&self, index: u32) -> Option<&[u32]> {
        let is_long = |index: &u32| {
            let slot = &self.content.slots[*index as usize];
            slot.kind == Kind::Map && slot.head > LONG
        };
        let sorted_keys = |map: u32| {
            let mut keys: Vec<u32> = self
                .content
                .children(map)
                .filter(|&key| !self.content.slots[key as usize].has(flag::SKIPPED))
                .collect();
            keys.sort_by_key(|&key| self.content.text(&self.source, key));
            (map, keys)
        };
        let all = || (0..self.content.slots.len() as u32).filter(is_long).map(sorted_keys).collect();
        is_long(&index).then(|| self.long_maps.get_or_init(all)[&index].as_slice())
    }

    /// The items of a long list, so that indexing one is never a walk.
    pub(super) fn long_list(&self, index: u32) -> Option<&[u32]> {
        let is_long = |index: &u32| {
            let slot = &self.content.slots[*index as usize];
            slot.kind == Kind::Seq && slot.head > LONG
        };
        is_long(&index).then(|| {
            let lists = self.long_lists.get_or_init(|| {
                let lists = (0..self.content.slots.len() as u32).filter(is_long);
                lists.map(|list| (list, self.content.children(list).collect())).collect()
            });
            lists[&index].as_slice()
        })
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").field("file", &self.file).field("id", &self.id).finish_non_exhaustive()
    }
}
