//! The structure of a file: its outline, folds and selections.

use super::Analysis;
use crate::kube::{self, ContainerRole, Object, Pod};
use crate::phrase::shorten;
use crate::render::helm::has_values_name;
use crate::text::Span;
use crate::yaml::{Kind, Node, Place, Style};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Object,
    Container,
    Definition,
    /// An `if`, a `with` or a `range`.
    Branch,
    /// These three are keys of a chart's values.
    Map,
    List,
    Value,
}

pub struct Symbol {
    pub name: String,
    pub detail: Option<String>,
    pub kind: SymbolKind,
    pub span: Span,
    /// What stands for it, inside `span`. An editor pins this line while the rest scrolls by.
    pub selection: Span,
    pub children: Vec<Symbol>,
}

impl Symbol {
    fn new(kind: SymbolKind, name: &str, node: Node, name_node: Node, offset: u32) -> Self {
        Self::plain(kind, name, node.span().shifted(offset), name_node.span().shifted(offset))
    }

    pub(super) fn plain(kind: SymbolKind, name: &str, span: Span, selection: Span) -> Self {
        let is_inside = span.start <= selection.start && selection.end <= span.end;
        Self {
            name: if name.trim().is_empty() { "(unnamed)".to_owned() } else { shorten(name, 200) },
            detail: None,
            kind,
            span,
            selection: if is_inside { selection } else { Span::at(span.start) },
            children: Vec::new(),
        }
    }

    /// The keys below `holder`, and the items that have keys. A value may be a secret, so none is shown.
    fn of_values(holder: Node, offset: u32) -> Vec<Self> {
        let mut all = Vec::new();
        let keyed = holder.entries().filter(|(_, it)| !it.key().is_aliased()).map(|(key, it)| (key.to_owned(), it));
        let items = holder.items().enumerate().filter(|(_, it)| it.is_map() && !it.is_aliased());
        for (name, value) in keyed.chain(items.map(|(at, it)| (at.to_string(), it))) {
            let kind = match value.kind() {
                Kind::Map => SymbolKind::Map,
                Kind::Seq => SymbolKind::List,
                _ => SymbolKind::Value,
            };
            let key = if value.key().is_written() { value.key().span() } else { Span::at(value.span().start) };
            let span = if value.is_aliased() { key } else { entry_span(value) };
            let symbol = all.push_mut(Self::plain(kind, &name, span.shifted(offset), key.shifted(offset)));
            symbol.children = Self::of_values(value, offset);
        }
        all
    }

    pub(super) fn of_object(object: &Object, offset: u32) -> Self {
        let root = object.root();
        let symbol = Self::new(SymbolKind::Object, &object.label(), root, root.at("metadata.name"), offset);
        Self { detail: object.namespace().map(|namespace| shorten(namespace, 200)), ..symbol }
    }
}

impl Analysis<'_> {
    /// Whether all of the file is values for a chart.
    fn is_values(&self) -> bool {
        !self.file.is_manifest()
            && !self.is_template()
            && (has_values_name(self.file.path())
                || self.workspace.chart_values_in(self.file).iter().any(|it| it.keys.is_empty()))
    }

    pub fn outline(&self) -> Vec<Symbol> {
        if self.is_values() {
            let documents = self.file.stream.documents().iter();
            return documents.flat_map(|it| Symbol::of_values(it.tree.root(), it.offset)).collect();
        }
        let symbol = |(offset, object): (u32, &std::sync::Arc<Object>)| {
            let pod =
                object.pod_template().and_then(|it| Pod::read(it, self.file.settings.features(), Default::default()));
            let containers = pod.iter().flat_map(|pod| &pod.containers).map(|it| {
                let detail = match it.role {
                    ContainerRole::App => None,
                    ContainerRole::Init => Some("init".to_owned()),
                    ContainerRole::Sidecar => Some("sidecar".to_owned()),
                };
                let first = it
                    .node
                    .entries()
                    .next()
                    .map_or(it.node, |(_, value)| if value.is_scalar() { value } else { value.key() });
                Symbol { detail, ..Symbol::new(SymbolKind::Container, it.name, it.node, first, offset) }
            });
            let (root, detail) = (object.root(), Symbol::of_object(object, offset).detail);
            let mut symbol =
                Symbol { detail, ..Symbol::new(SymbolKind::Object, &object.label(), root, root.get("kind"), offset) };
            symbol.children = containers.filter(|child| symbol.span.touches(child.span.start)).collect();
            symbol.children.sort_by_key(|child| child.span);
            symbol
        };
        let objects = self.file.objects_in(self.whole()).filter(|(_, object)| !object.is_values());
        self.with_template_symbols(objects.map(symbol).collect())
    }

    /// Every block that may fold, outermost first. Those on one line are for the caller to drop. `None` for other YAML.
    pub fn folds(&self) -> Option<Vec<Span>> {
        let is_values = self.is_values();
        if self.is_template() || !(is_values || self.file.is_manifest()) {
            return self.template_folds();
        }
        let mut all = Vec::new();
        for document in self.file.stream.documents().iter().filter(|it| is_values || kube::is_manifest(&it.tree)) {
            let folds = |node: &Node| !node.is_aliased() && (!node.is_empty() || node.style() == Style::Block);
            // Values have no first line that stands for them all.
            let nodes = document.tree.root().descendants().skip(usize::from(is_values));
            all.extend(nodes.filter(folds).map(|node| entry_span(node).shifted(document.offset)));
        }
        Some(all)
    }

    /// Ever larger spans around `offset`: a value, its entry, the block that holds it, and so on.
    pub fn selections(&self, offset: u32) -> Vec<Span> {
        let document = self.file.stream.document_at(offset);
        if !kube::is_manifest(&document.tree) {
            return Vec::new();
        }
        let Some(node) = document.tree.node_at(offset - document.offset) else { return Vec::new() };
        let steps = std::iter::once(node).chain(node.ancestors());
        let mut spans: Vec<Span> = Vec::new();
        for span in steps.flat_map(|node| [node.span(), entry_span(node.value())]).map(|it| it.shifted(document.offset))
        {
            if spans.last().is_none_or(|last| *last != span && span.start <= last.start && last.end <= span.end) {
                spans.push(span);
            }
        }
        spans
    }

    /// The `&anchor` of the `*alias` at `offset`.
    pub(super) fn anchor(&self, offset: u32) -> Option<Place> {
        let document = self.file.stream.document_at(offset);
        let alias = document.tree.aliases().iter().find(|alias| alias.span.touches(offset - document.offset))?;
        kube::is_manifest(&document.tree).then(|| document.tree.place(alias.anchor))
    }
}

/// A value together with its key.
fn entry_span(node: Node) -> Span {
    let (key, value) = (node.key(), node.span());
    if key.is_written() && key.span().start <= value.start { Span::new(key.span().start, value.end) } else { value }
}
