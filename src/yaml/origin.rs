//! Where the parts of a built value are written. There are two kinds of origin: of a node, and of a stretch of a string.
//!
//! In an overlay's `image: shop/web:2.0`, the node's origin is the `newTag` that was set last, and the base's `image` is
//! one of its other origins. Its stretches say that `shop/web` was copied from the base and `2.0` from the overlay.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{DocId, Node, NodeId, Tree};
use crate::text::Span;

/// A node, held apart from any borrow of its tree.
#[derive(Clone)]
pub(super) struct Origin {
    pub tree: Arc<Tree>,
    pub id: NodeId,
    /// Whether its document is a template that has been run, so that the actions there leave nothing in doubt.
    pub has_run: bool,
}

/// The origin of a part of a string. Several stretches cover the same part if it was computed from several inputs.
#[derive(Clone)]
pub(super) struct Stretch {
    /// Counts in the string's decoded text.
    pub span: Span,
    pub origin: Origin,
    /// Where the same text starts in the origin's text. `None` if it was computed, as by `upper` or `b64enc`.
    pub copied_from: Option<u32>,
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

    pub fn is_same(&self, other: &Self) -> bool {
        self.tree.id() == other.tree.id() && self.id == other.id
    }

    /// Where `part` of this node's text is written. The spans count from the start of `part`.
    pub fn stretches(&self, part: Span) -> Vec<Stretch> {
        let span = Span::new(0, part.end - part.start);
        let Some(origins) = &self.tree.origins else {
            return vec![Stretch { span, origin: self.clone(), copied_from: Some(part.start) }];
        };
        let own = origins.stretches_of(&self.tree, self.id);
        if !own.is_empty() {
            return Stretch::within(&own, part);
        }
        let main = origins.main_of(&self.tree, self.id);
        let copied_from = (main.node().text() == self.node().text()).then_some(part.start);
        let mut all = vec![Stretch { span, origin: main, copied_from }];
        for origin in origins.others_of(&self.tree, self.id) {
            all.push(Stretch { span, origin, copied_from: None });
        }
        all
    }

    /// The written nodes that it stands for: its main origin first.
    pub fn written(&self) -> Vec<Self> {
        let Some(origins) = &self.tree.origins else { return vec![self.clone()] };
        let mut all = vec![origins.main_of(&self.tree, self.id)];
        all.extend(origins.others_of(&self.tree, self.id));
        all
    }
}

impl Stretch {
    /// Those of the ordered `stretches` that overlap `part`, each cut down to it and counting from its start.
    pub fn within(stretches: &[Self], part: Span) -> Vec<Self> {
        let first = stretches.partition_point(|it| it.span.end <= part.start);
        let mut found = Vec::new();
        for stretch in stretches[first..].iter().take_while(|it| it.span.start < part.end) {
            let (start, end) = (stretch.span.start.max(part.start), stretch.span.end.min(part.end));
            found.push(Self {
                span: Span::new(start - part.start, end - part.start),
                origin: stretch.origin.clone(),
                copied_from: stretch.copied_from.map(|offset| offset + start - stretch.span.start),
            });
        }
        found
    }

    /// The same stretch with written nodes as its origins, where its own origin is a node that was built.
    fn written(&self) -> Vec<Self> {
        let Some(offset) = self.copied_from else {
            return self.origin.written().into_iter().map(|origin| Self { origin, ..*self }).collect();
        };
        let mut inner = self.origin.stretches(Span::new(0, self.span.end - self.span.start).shifted(offset));
        for stretch in &mut inner {
            stretch.span = stretch.span.shifted(self.span.start);
        }
        inner
    }
}

/// A node, by the number of its tree among [`Origins::trees`] and its own in that tree.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Numbered(pub u32, pub NodeId);

/// The origins of all nodes of a built tree. Each is a written node, however many builds lie between.
#[derive(Default)]
pub(super) struct Origins {
    pub computed: Vec<Arc<super::Computed>>,
    trees: Vec<Arc<Tree>>,
    /// One for each node.
    main: Vec<Numbered>,
    /// In the order of the nodes that they belong to, as are the stretches.
    others: Vec<(NodeId, Numbered)>,
    stretches: Vec<(NodeId, Span, Numbered, Option<u32>)>,
}

impl Origins {
    fn node(&self, Numbered(tree, id): Numbered) -> Node<'_> {
        self.trees[tree as usize].node(id)
    }

    /// `built` is the tree that these are the origins of.
    fn held(&self, built: &Tree, Numbered(tree, id): Numbered) -> Origin {
        Origin { tree: self.trees[tree as usize].clone(), id, has_run: !built.is_templated() }
    }

    fn numbered_others(&self, id: NodeId) -> impl Iterator<Item = Numbered> {
        let later = &self.others[self.others.partition_point(|it| it.0 < id)..];
        later.iter().take_while(move |it| it.0 == id).map(|it| it.1)
    }

    fn numbered_stretches(&self, id: NodeId) -> impl Iterator<Item = &(NodeId, Span, Numbered, Option<u32>)> {
        self.stretches[self.stretches.partition_point(|it| it.0 < id)..].iter().take_while(move |it| it.0 == id)
    }

    pub fn trees(&self) -> &[Arc<Tree>] {
        &self.trees
    }

    pub fn main_node(&self, id: NodeId) -> Node<'_> {
        self.node(self.main[id.index()])
    }

    pub fn other_nodes(&self, id: NodeId) -> impl Iterator<Item = Node<'_>> {
        self.numbered_others(id).map(|it| self.node(it))
    }

    pub fn stretch_nodes(&self, id: NodeId) -> impl Iterator<Item = (Span, Node<'_>)> {
        self.numbered_stretches(id).map(|it| (it.1, self.node(it.2)))
    }

    /// The stretches of a string that are exact copies, each with where it starts in its origin's text.
    pub fn copied_stretches(&self, id: NodeId) -> impl Iterator<Item = (Span, Node<'_>, u32)> {
        self.numbered_stretches(id).filter_map(|it| Some((it.1, self.node(it.2), it.3?)))
    }

    pub fn main_of(&self, built: &Tree, id: NodeId) -> Origin {
        self.held(built, self.main[id.index()])
    }

    pub fn others_of(&self, built: &Tree, id: NodeId) -> Vec<Origin> {
        self.numbered_others(id).map(|it| self.held(built, it)).collect()
    }

    pub fn stretches_of(&self, built: &Tree, id: NodeId) -> Vec<Stretch> {
        let mut all = Vec::new();
        for &(_, span, origin, copied_from) in self.numbered_stretches(id) {
            all.push(Stretch { span, origin: self.held(built, origin), copied_from });
        }
        all
    }
}

/// Collects the origins of a tree's nodes, one node after another. It looks through the trees that were built themselves.
#[derive(Default)]
pub(super) struct OriginsBuilder {
    origins: Origins,
    numbers: FxHashMap<DocId, u32>,
    /// The tree that was numbered last. Most nodes come from the same one as the node before.
    last: Option<(DocId, u32)>,
}

impl OriginsBuilder {
    pub fn number(&mut self, tree: &Arc<Tree>, id: NodeId) -> Numbered {
        if let Some((last, number)) = self.last
            && last == tree.id()
        {
            return Numbered(number, id);
        }
        let number = *self.numbers.entry(tree.id()).or_insert_with(|| {
            self.origins.trees.push(tree.clone());
            self.origins.trees.len() as u32 - 1
        });
        self.last = Some((tree.id(), number));
        Numbered(number, id)
    }

    /// Takes a number for a tree that is made only at the end, and then given to [`Self::fill`].
    pub fn reserve(&mut self, stand_in: &Arc<Tree>) -> u32 {
        self.origins.trees.push(stand_in.clone());
        self.origins.trees.len() as u32 - 1
    }

    pub fn fill(&mut self, number: u32, tree: Tree) {
        self.origins.trees[number as usize] = Arc::new(tree);
    }

    fn current(&self) -> NodeId {
        NodeId(self.origins.main.len() as u32 - 1)
    }

    pub fn start_numbered(&mut self, origin: Numbered) {
        self.origins.main.push(origin);
    }

    /// Goes on to the next node, which has this `text`.
    pub fn start(&mut self, tree: &Arc<Tree>, id: NodeId, text: &str) {
        let Some(inner) = &tree.origins else {
            let origin = self.number(tree, id);
            return self.start_numbered(origin);
        };
        let main = self.renumber(inner, inner.main[id.index()]);
        self.start_numbered(main);
        self.add_others_of(inner, id);
        for &(_, span, origin, copied_from) in inner.numbered_stretches(id) {
            if tree.node(id).text() == text {
                let origin = self.renumber(inner, origin);
                self.add_numbered_stretch(span, origin, copied_from);
            }
        }
    }

    fn renumber(&mut self, inner: &Origins, Numbered(tree, id): Numbered) -> Numbered {
        self.number(&inner.trees[tree as usize], id)
    }

    fn add_others_of(&mut self, inner: &Origins, id: NodeId) {
        for other in inner.numbered_others(id) {
            let other = self.renumber(inner, other);
            self.add_numbered(other);
        }
    }

    pub fn add_numbered(&mut self, other: Numbered) {
        self.origins.others.push((self.current(), other));
    }

    pub fn add_other(&mut self, tree: &Arc<Tree>, id: NodeId) {
        let Some(inner) = &tree.origins else {
            let other = self.number(tree, id);
            return self.add_numbered(other);
        };
        let other = self.renumber(inner, inner.main[id.index()]);
        self.add_numbered(other);
        self.add_others_of(inner, id);
    }

    /// Forgets the stretches that the current node took over from its origin, so that it can be given its own.
    pub fn clear_stretches(&mut self) {
        let current = self.current();
        while self.origins.stretches.pop_if(|it| it.0 == current).is_some() {}
    }

    pub fn add_numbered_stretch(&mut self, span: Span, origin: Numbered, copied_from: Option<u32>) {
        self.origins.stretches.push((self.current(), span, origin, copied_from));
    }

    pub fn add_stretch(&mut self, stretch: &Stretch) {
        for Stretch { span, origin, copied_from } in stretch.written() {
            let origin = self.number(&origin.tree, origin.id);
            self.add_numbered_stretch(span, origin, copied_from);
        }
    }

    pub fn finish(mut self) -> Box<Origins> {
        self.origins.main.shrink_to_fit();
        self.origins.others.shrink_to_fit();
        self.origins.stretches.shrink_to_fit();
        Box::new(self.origins)
    }
}
