//! From a draft to an ordinary tree, whose nodes lead back to where they are written.

use std::sync::Arc;

use super::content::{Content, Notes, Parsed};
use super::draft::{Body, Draft, Origin, Sources};
use super::limits::MAX_NODES;
use super::slot::{Slot, flag};
use super::{Kind, Node, NodeId, Tree};

/// How much of the value a draft holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Anything may be added to it, so absence proves nothing.
    Partial,
}

/// A node of one of [`Origins::trees`].
type OriginRef = (u32, u32);

#[derive(Default)]
pub(super) struct Origins {
    pub trees: Vec<Arc<Tree>>,
    /// In step with the slots.
    pub nodes: Vec<OriginRef>,
    /// By slot, in order.
    pub echoes: Vec<(u32, OriginRef)>,
}

impl Origins {
    fn node(&self, (tree, index): OriginRef) -> Node<'_> {
        Node::new(&self.trees[tree as usize], index)
    }

    pub fn of(&self, slot: u32) -> Node<'_> {
        self.node(self.nodes[slot as usize])
    }

    pub fn origin(&self, slot: u32) -> Origin {
        let (tree, index) = self.nodes[slot as usize];
        Origin::new(self.trees[tree as usize].clone(), super::NodeId(index))
    }

    pub fn echoes_of(&self, slot: u32) -> impl Iterator<Item = Node<'_>> {
        let later = &self.echoes[self.echoes.partition_point(|(at, _)| *at < slot)..];
        later.iter().take_while(move |(at, _)| *at == slot).map(|(_, source)| self.node(*source))
    }

    /// Leads on through the trees that have origins themselves, so that every origin is a written node.
    pub fn flattened(self) -> Self {
        if self.trees.iter().all(|tree| tree.origins.is_none()) {
            return self;
        }
        let (mut sources, mut nodes, mut echoes) = (Sources::default(), Vec::new(), Vec::new());
        let mut written = |(tree, index): OriginRef| -> Vec<OriginRef> {
            let tree = &self.trees[tree as usize];
            let mut number = |tree: &Arc<Tree>, index| sources.number(&Origin::new(tree.clone(), NodeId(index)));
            let Some(inner) = &tree.origins else { return vec![number(tree, index)] };
            let later = inner.echoes[inner.echoes.partition_point(|it| it.0 < index)..].iter();
            let all =
                std::iter::once(inner.nodes[index as usize]).chain(later.take_while(|it| it.0 == index).map(|it| it.1));
            all.map(|(tree, index)| number(&inner.trees[tree as usize], index)).collect()
        };
        for (slot, origin) in (0..).zip(&self.nodes) {
            let found = written(*origin);
            nodes.push(found[0]);
            echoes.extend(found[1..].iter().map(|it| (slot, *it)));
        }
        self.echoes.iter().for_each(|(slot, echo)| echoes.extend(written(*echo).into_iter().map(|it| (*slot, it))));
        echoes.sort_by_key(|it| it.0);
        Self { trees: sources.trees, nodes, echoes }
    }

    pub fn trees(&self) -> &[Arc<Tree>] {
        &self.trees
    }
}

struct Freezer {
    content: Content,
    origins: Origins,
    sources: Sources,
    extent: Extent,
    /// Whether a part comes from a template that has not been run.
    templated: bool,
}

impl Draft {
    pub fn freeze(&self, extent: Extent) -> Tree {
        let (content, origins, sources) = Default::default();
        let mut freezer = Freezer { content, origins, sources, extent, templated: extent == Extent::Partial };
        freezer.draft(self, 0, 0);
        let Freezer { content, mut origins, sources, templated, .. } = freezer;
        origins.trees = sources.trees;
        origins.nodes.shrink_to_fit();
        let parsed = Parsed { content, notes: Notes { templated, ..Notes::default() } };
        let mut tree = Tree::new(self.origin.tree.file().clone(), "", parsed);
        tree.origins = Some(Box::new(origins.flattened()));
        tree
    }
}

impl Freezer {
    fn draft(&mut self, draft: &Draft, parent: u32, flags: u8) {
        let (at, source) = (self.content.slots.len() as u32, self.sources.number(&draft.origin));
        self.templated |= draft.origin.is_templated() || draft.echoes.iter().any(Origin::is_templated);
        for echo in &draft.echoes {
            let echo = self.sources.number(echo);
            self.origins.echoes.push((at, echo));
        }
        if matches!(draft.body, Body::Written) {
            return self.written(draft.origin(), source.0, parent, flags);
        }
        let flags = flags | if draft.is_open { flag::OPEN } else { 0 };
        self.begin(draft.origin(), source.0, (draft.kind(), draft.text()), flags);
        match &draft.body {
            Body::Map(entries) => {
                for (key, value) in entries {
                    if self.has_room(at) {
                        self.draft(key, at, flag::KEY);
                        self.draft(value, at, 0);
                    }
                }
            }
            Body::Seq(items) => {
                for item in items {
                    if self.has_room(at) {
                        self.draft(item, at, 0);
                    }
                }
            }
            Body::Written | Body::Scalar(..) => {}
        }
        self.end(at, parent);
    }

    fn written(&mut self, node: Node, tree: u32, parent: u32, flags: u8) {
        let at = self.content.slots.len() as u32;
        self.begin(node, tree, (node.kind(), node.text()), flags | node.slot().flags(flag::OPEN));
        for value in node.entries().map(|(_, value)| value).chain(node.items()) {
            if self.has_room(at) {
                if node.is_map() {
                    self.written(value.key(), tree, at, flag::KEY);
                }
                self.written(value, tree, at, 0);
            }
        }
        self.end(at, parent);
    }

    /// Several files can merge into more than a tree holds. What is left out of `collection` is then unknown.
    fn has_room(&mut self, collection: u32) -> bool {
        let has_room = self.content.slots.len() < MAX_NODES;
        if !has_room {
            self.content.slots[collection as usize].add(flag::OPEN | flag::UNCERTAIN);
        }
        has_room
    }

    fn begin(&mut self, origin: Node, tree: u32, (kind, text): (Kind, &str), flags: u8) {
        let is_conditional = || flags & flag::KEY == 0 && origin.is_conditional_in(origin.tree().root());
        let kind = match kind {
            Kind::Absent => Kind::Null,
            Kind::Map | Kind::Seq => kind,
            _ if is_conditional() => Kind::Unknown,
            _ => kind,
        };
        let mut slot = Slot::new(origin.span(), kind, origin.style());
        slot.add(flags | origin.slot().flags(flag::ALIASED));
        if !slot.is_collection() {
            self.content.give_text(&mut slot, text);
        } else if self.extent == Extent::Partial {
            slot.add(flag::OPEN);
        }
        if kind == Kind::Unknown || slot.has(flag::OPEN) {
            slot.add(flag::UNCERTAIN);
        }
        self.content.slots.push(slot);
        self.origins.nodes.push((tree, origin.id().0));
    }

    fn end(&mut self, at: u32, parent: u32) {
        let slot = self.content.slots[at as usize];
        if slot.is_collection() {
            self.content.end(at);
        }
        self.content.slots[parent as usize].add(slot.flags(flag::UNCERTAIN));
    }
}
