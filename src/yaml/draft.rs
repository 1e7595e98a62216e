//! A value that is being put together from written ones, and that remembers where each part came from.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{DocId, Document, Kind, Node, NodeId, Tree, scalar};

/// A written node, held apart from any borrow of its tree.
#[derive(Clone)]
pub(super) struct Origin {
    pub tree: Arc<Tree>,
    pub id: NodeId,
    /// Whether its document is a template that has been run, so that the actions there leave nothing in doubt.
    has_run: bool,
}

impl Origin {
    pub fn new(tree: Arc<Tree>, id: NodeId) -> Self {
        Self { tree, id, has_run: false }
    }

    pub fn is_templated(&self) -> bool {
        self.tree.is_templated() && !self.has_run
    }

    pub fn node(&self) -> Node<'_> {
        self.tree.node(self.id)
    }
}

/// The trees that a draft takes its nodes from, each once.
#[derive(Default)]
pub(super) struct Sources {
    pub trees: Vec<Arc<Tree>>,
    numbers: FxHashMap<DocId, u32>,
}

impl Sources {
    /// The place of the node's tree among them, and that of the node in its tree.
    pub fn number(&mut self, origin: &Origin) -> (u32, u32) {
        let tree = self.numbers.entry(origin.tree.id()).or_insert_with(|| {
            self.trees.push(origin.tree.clone());
            self.trees.len() as u32 - 1
        });
        (*tree, origin.id.0)
    }
}

/// Starts as a reference to a written node, and is copied only as deep as it is changed.
#[derive(Clone)]
pub struct Draft {
    pub(super) origin: Origin,
    /// Other written nodes that were merged into this one.
    pub(super) echoes: Box<[Origin]>,
    pub(super) body: Body,
    pub(super) is_open: bool,
}

#[derive(Clone)]
pub(super) enum Body {
    Written,
    Scalar(Kind, Box<str>),
    Map(Vec<(Draft, Draft)>),
    Seq(Vec<Draft>),
}

impl Draft {
    pub fn of(tree: &Arc<Tree>, node: Node) -> Self {
        let body = if node.is_written() { Body::Written } else { Body::Scalar(node.kind(), "".into()) };
        Self { origin: Origin::new(tree.clone(), node.id()), echoes: Box::default(), body, is_open: node.is_open() }
    }

    /// A node of a tree that was put together from others, with each part leading to where it is written.
    pub fn thawed(tree: &Arc<Tree>, node: Node) -> Self {
        let Some(origins) = &tree.origins else { return Self::of(tree, node) };
        let origin = Origin { has_run: !tree.is_templated(), ..origins.origin(node.id().0) };
        let thaw = |it| Self::thawed(tree, it);
        let body = match node.kind() {
            Kind::Map => Body::Map(node.entries().map(|(_, value)| (thaw(value.key()), thaw(value))).collect()),
            Kind::Seq => Body::Seq(node.items().map(thaw).collect()),
            kind if node.is_written() && (kind, node.text()) == (origin.node().kind(), origin.node().text()) => {
                Body::Written
            }
            kind => Body::Scalar(kind, node.text().into()),
        };
        Self { origin, echoes: Box::default(), body, is_open: node.is_open() }
    }

    /// The documents in this string. They lead to where they are written, unless the string was changed since.
    pub fn embedded(&self) -> Option<Vec<Document>> {
        match self.origin().text() == self.text() {
            true => self.origin().embedded(),
            false => self.origin().embedded_as(self.text()),
        }
    }

    /// What `text` means as YAML, originating where this value does.
    pub fn parsed(&self, text: &str) -> Option<Self> {
        let tree = self.origin().embedded_as(text)?.pop()?.tree;
        tree.errors().is_empty().then(|| Self::of(&tree, tree.root()))
    }

    fn with(&self, body: Body) -> Self {
        Self { origin: self.origin.clone(), echoes: Box::default(), body, is_open: false }
    }

    /// A new scalar that originates where this value does.
    pub fn scalar(&self, kind: Kind, text: &str) -> Self {
        self.with(Body::Scalar(kind, text.into()))
    }

    pub fn string(&self, text: &str) -> Self {
        self.scalar(if scalar::has_placeholder(text) { Kind::Unknown } else { Kind::Str }, text)
    }

    /// What `text` means without quotes.
    pub fn unquoted(&self, text: &str) -> Self {
        match scalar::resolve(text) {
            Kind::Str => self.string(text),
            kind => self.scalar(kind, text),
        }
    }

    pub fn unknown(&self) -> Self {
        self.scalar(Kind::Unknown, "")
    }

    pub fn map(&self) -> Self {
        self.with(Body::Map(Vec::new()))
    }

    pub fn seq(&self, items: Vec<Self>) -> Self {
        self.with(Body::Seq(items))
    }

    pub fn origin(&self) -> Node<'_> {
        self.origin.node()
    }

    /// Notes that `other` stands for this value too.
    pub fn echo(&mut self, other: &Self) {
        self.echoes = std::mem::take(&mut self.echoes).into_iter().chain([other.origin.clone()]).collect();
    }

    /// Says that there may be entries besides those that it has.
    pub fn open(&mut self) {
        self.expand();
        self.is_open = true;
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn kind(&self) -> Kind {
        match &self.body {
            Body::Written => self.origin().kind(),
            Body::Scalar(kind, _) => *kind,
            Body::Map(_) => Kind::Map,
            Body::Seq(_) => Kind::Seq,
        }
    }

    pub fn is_set(&self) -> bool {
        !matches!(self.kind(), Kind::Absent | Kind::Null)
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.kind(), Kind::Map | Kind::Seq)
    }

    pub fn is_true(&self) -> bool {
        self.kind() == Kind::Bool && scalar::bool(self.text()) == Some(true)
    }

    pub fn text(&self) -> &str {
        match &self.body {
            Body::Written => self.origin().text(),
            Body::Scalar(_, text) => text,
            Body::Map(_) | Body::Seq(_) => "",
        }
    }

    /// The text under `key`; empty for a null.
    pub fn text_of(&self, key: &str) -> &str {
        match &self.body {
            Body::Written => Some(self.origin().get(key)).filter(|it| it.is_set()).map_or("", Node::text),
            _ => self.child(key).filter(|it| it.is_set()).map_or("", Self::text),
        }
    }

    fn child(&self, key: &str) -> Option<&Self> {
        let Body::Map(entries) = &self.body else { return None };
        entries.iter().find(|(name, _)| name.text() == key).map(|(_, value)| value)
    }

    /// A copy of the value under `key`, which is absent if it is not there.
    pub fn get(&self, key: &str) -> Self {
        let found = match &self.body {
            Body::Written => {
                Some(self.origin().get(key)).filter(|it| it.is_written()).map(|it| Self::of(&self.origin.tree, it))
            }
            _ => self.child(key).cloned(),
        };
        found.unwrap_or_else(|| self.scalar(Kind::Absent, ""))
    }

    /// [`Self::get`], without the copy where that can be done.
    pub fn peek(&self, key: &str) -> Cow<'_, Self> {
        self.child(key).map_or_else(|| Cow::Owned(self.get(key)), Cow::Borrowed)
    }

    pub fn items(&self) -> Vec<Self> {
        match &self.body {
            Body::Written => self.copies(self.origin().items().map(|item| Self::of(&self.origin.tree, item))),
            Body::Seq(items) => items.clone(),
            Body::Scalar(..) | Body::Map(_) => Vec::new(),
        }
    }

    /// Keys and their values.
    pub fn entries(&self) -> Vec<(Self, Self)> {
        let of = |node| Self::of(&self.origin.tree, node);
        match &self.body {
            Body::Written => self.copies(self.origin().entries().map(|(_, value)| (of(value.key()), of(value)))),
            Body::Map(entries) => entries.clone(),
            Body::Scalar(..) | Body::Seq(_) => Vec::new(),
        }
    }

    /// One for each entry of the written node, with no spare room: a build holds the drafts of all its objects at once.
    fn copies<T>(&self, each: impl Iterator<Item = T>) -> Vec<T> {
        let mut copies = Vec::with_capacity(self.origin().len());
        copies.extend(each);
        copies
    }

    fn expand(&mut self) {
        match (&self.body, self.kind()) {
            (Body::Written, Kind::Map) => self.body = Body::Map(self.entries()),
            (Body::Written, Kind::Seq) => self.body = Body::Seq(self.items()),
            _ => {}
        }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Vec<(Self, Self)>> {
        self.expand();
        if let Body::Map(entries) = &mut self.body { Some(entries) } else { None }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Self>> {
        self.expand();
        if let Body::Seq(items) = &mut self.body { Some(items) } else { None }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        if matches!(self.body, Body::Written) && !self.origin().get(key).is_written() {
            return None;
        }
        self.entries_mut()?.iter_mut().find(|(name, _)| name.text() == key).map(|(_, value)| value)
    }

    /// Does nothing unless this is a map. A new key originates where its value does.
    pub fn set(&mut self, key: &str, value: Self) {
        if let Some(old) = self.get_mut(key) {
            *old = value;
        } else if let Some(entries) = self.entries_mut() {
            let written = value.origin().key();
            let is_named_so = written.is_written() && written.text() == key;
            let mut key = if is_named_so { Self::of(&value.origin.tree, written) } else { value.string(key) };
            key.origin.has_run = value.origin.has_run;
            entries.reserve_exact(1);
            entries.push((key, value));
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        self.get_mut(key)?;
        let entries = self.entries_mut()?;
        Some(entries.remove(entries.iter().position(|(name, _)| name.text() == key)?).1)
    }

    /// Visits the values and keys that `wanted` accepts as they are written, and expands only the way to them.
    pub fn each_written(&mut self, wanted: &impl Fn(Node) -> bool, visit: &mut impl FnMut(&mut Self)) {
        if matches!(self.body, Body::Written) {
            if wanted(self.origin()) {
                return visit(self);
            }
            if !self.origin().descendants().any(|it| wanted(it) || wanted(it.key())) {
                return;
            }
            self.expand();
        }
        match &mut self.body {
            Body::Map(entries) => entries.iter_mut().for_each(|(key, value)| {
                key.each_written(wanted, visit);
                value.each_written(wanted, visit);
            }),
            Body::Seq(items) => items.iter_mut().for_each(|item| item.each_written(wanted, visit)),
            Body::Written | Body::Scalar(..) => {}
        }
    }

    /// Visits the scalars, keys too, whose text has `sign` in it.
    pub fn each_text_with(&mut self, sign: char, visit: &mut impl FnMut(&mut Self)) {
        if !self.is_collection() {
            return if self.text().contains(sign) {
                visit(self)
            };
        }
        let has_sign = |node: Node| node.text().contains(sign) || node.name().contains(sign);
        if matches!(self.body, Body::Written) && !self.origin().descendants().any(has_sign) {
            return;
        }
        self.items_mut().into_iter().flatten().for_each(|item| item.each_text_with(sign, visit));
        for (key, value) in self.entries_mut().into_iter().flatten() {
            key.each_text_with(sign, visit);
            value.each_text_with(sign, visit);
        }
    }

    /// Visits the values under one of `keys`, at any depth, and expands only the way to them.
    pub fn each_under(&mut self, keys: &[&str], visit: &mut impl FnMut(&mut Self)) {
        if matches!(self.body, Body::Written) && !self.origin().descendants().any(|it| keys.contains(&it.name())) {
            return;
        }
        self.items_mut().into_iter().flatten().for_each(|item| item.each_under(keys, visit));
        for (key, value) in self.entries_mut().into_iter().flatten() {
            if keys.contains(&key.text()) {
                visit(value);
            }
            value.each_under(keys, visit);
        }
    }

    /// The number of values in it, and how many levels they take.
    pub fn extent(&self) -> (usize, usize) {
        let add = |(size, height): (usize, usize), (more, below): (usize, usize)| (size + more, height.max(below + 1));
        match &self.body {
            Body::Written => {
                let (content, at) = (&self.origin.tree.content, self.origin.id.0);
                ((content.after(at) - at) as usize, content.height(at))
            }
            Body::Scalar(_, text) => (1 + text.len() / 32, 0),
            Body::Map(entries) => entries.iter().map(|(_, value)| value.extent()).fold((1, 1), add),
            Body::Seq(items) => items.iter().map(Self::extent).fold((1, 1), add),
        }
    }

    /// Whether it is still nothing but the node that it started as.
    pub fn is_as_written(&self) -> bool {
        let node = self.origin();
        let is = |draft: &Self, node: Node| draft.origin() == node && draft.is_as_written();
        self.echoes.is_empty()
            && self.is_open == node.is_open()
            && match &self.body {
                Body::Written => true,
                Body::Scalar(kind, text) => *kind == node.kind() && **text == *node.text(),
                Body::Map(entries) => {
                    node.is_map()
                        && entries.len() == node.len()
                        && entries
                            .iter()
                            .zip(node.entries())
                            .all(|(own, (_, it))| is(&own.0, it.key()) && is(&own.1, it))
                }
                Body::Seq(items) => {
                    node.is_seq() && items.len() == node.len() && items.iter().zip(node.items()).all(|(a, b)| is(a, b))
                }
            }
    }
}
