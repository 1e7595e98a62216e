//! What an editor shows: offsets in, plain structs out.

mod actions;
mod changes;
mod chart_tests;
pub mod charts;
mod completion;
pub mod deployment;
mod environments;
mod fields;
pub mod format;
mod hints;
mod hover;
mod lacking;
mod lenses;
mod moves;
mod navigation;
mod overlays;
mod rename;
mod structure;
mod templates;
#[cfg(test)]
mod testing;
mod usage;
mod uses;

pub use actions::{Action, ActionKind};
pub use chart_tests::Test;
pub use completion::{Completion, CompletionKind, Prompt, TRIGGERS};
pub use hints::{Hint, Topic};
pub use hover::Hover;
pub use lenses::Lens;
pub use moves::edits_for_moves;
pub use navigation::{Edits, workspace_symbols};
pub use structure::{Symbol, SymbolKind};
pub use templates::{Signature, TokenKind};

use crate::describe::markdown;
use crate::diagnostics::Checker;
use crate::kube::{Container, Object, Pod, Probe};
use crate::message::{Message, Origins};
use crate::model::{File, Unit};
use crate::secrets::Secrets;
use crate::text::Span;
use crate::workspace::{Scope, Workspace};
use crate::yaml::{Node, Tree};

/// One file of a workspace snapshot, ready to be asked.
#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    pub workspace: &'a Workspace,
    pub file: &'a File,
    pub checker: &'a Checker,
}

/// One object, as the features see it.
struct View<'a> {
    file: &'a File,
    scope: &'a Scope<'a>,
    pods: Vec<Pod<'a>>,
    is_from_chart: bool,
}

impl<'a> Analysis<'a> {
    pub fn secrets(&self) -> Secrets<'a> {
        self.checker.secrets(self.workspace)
    }

    fn whole(&self) -> Span {
        Span::new(0, self.file.stream.len())
    }

    /// Visits each object that has a part in `range`, as the releases that the file gives values to and its shown unit have it.
    fn each_view(&self, range: Span, mut visit: impl FnMut(&View)) {
        let unit = self.workspace.shown_unit(self.file);
        self.releases().into_iter().for_each(|release| self.each_view_in(release, range, &mut visit));
        self.each_view_in(unit, range, &mut visit);
        // A value or a branch that a chart does not render still means something as it is written.
        if self.is_in_chart() {
            self.each_view_in(self.file.own_unit(), range, &mut visit);
        }
    }

    /// [`Self::each_view`], and then the same objects as each other unit of the file has them.
    fn each_view_in_every_unit(&self, range: Span, mut visit: impl FnMut(&View)) {
        let shown = self.workspace.shown_unit(self.file);
        let others = self.workspace.units_of(self.file).into_iter().filter(|it| it.id != shown.id);
        std::iter::once(shown).chain(others).for_each(|unit| self.each_view_in(unit, range, &mut visit));
    }

    fn each_view_in(&self, unit: &Unit, range: Span, visit: &mut dyn FnMut(&View)) {
        let is_in_range =
            |tree: &Tree, span: Span| self.file.stream.span_of(&tree.place(span)).is_some_and(|it| it.overlaps(range));
        for member in unit.members_from(self.file.path()) {
            let (tree, root) = (member.object.tree(), member.object.root());
            // The items of a long List share one document.
            let is_wanted = match root.parent() {
                Some(_) => is_in_range(tree, root.span()),
                None => tree.sources().any(|it| is_in_range(it, Span::new(0, it.source().len() as u32))),
            };
            if !is_wanted {
                continue;
            }
            let scope = Scope::new(self.workspace, unit, &member.object);
            if scope.can_be_judged() {
                let scope = if member.is_fragment { scope } else { scope.admitted() };
                visit(&View {
                    file: self.file,
                    scope: &scope,
                    pods: scope.pods(),
                    is_from_chart: member.history().chart.is_some(),
                });
            }
        }
    }

    /// For looking things up from an object that may be half typed, and so is in no unit yet.
    fn scope_of<'o>(&'o self, object: &'o Object) -> Scope<'o> {
        Scope::new(self.workspace, self.workspace.shown_unit(self.file), object)
    }
}

impl<'a> View<'a> {
    /// A text that may quote anything in this object.
    fn message(&self, text: String) -> Message {
        Message::new(text, Origins::of_tree(self.scope.object.tree()))
    }

    /// Where `node` is written, if that is in this file.
    fn span(&self, node: Node) -> Option<Span> {
        self.file.stream.span_of(&self.own(node)?.place())
    }

    /// The node in this file that `node` came from, or that was merged into it.
    fn own<'n>(&self, node: Node<'n>) -> Option<Node<'n>> {
        let is_here = |it: &Node| it.is_written() && it.tree().file() == self.file.path() && it.tree().is_editable();
        // What a policy adds is written nowhere.
        if !node.origin().is_scalar() && node.value().is_scalar() && self.scope.setter_of(node.value()).is_some() {
            return None;
        }
        // A template may write the key, and print the block that the values have under a key of their own.
        let of_block = || {
            let block = node.value();
            // A probe is often merged from several files, or copied from the values field by field.
            let fields = block.name().ends_with("Probe").then(|| block.entries()).into_iter().flatten();
            let copied = fields.flat_map(|(key, it)| it.origins().filter(move |it| it.name() == key));
            let maps = block.origins().chain(copied.filter_map(Node::parent));
            maps.filter(|it| it.is_map() && it.tree().is_own_text()).map(Node::key).find(is_here)
        };
        node.origins().find(is_here).or_else(|| (node.is_key() && self.is_from_chart).then(of_block)?)
    }

    /// The place for a hint about `node`: after a scalar, or after the colon of a block's key.
    fn hint_offset(&self, node: Node) -> Option<u32> {
        if node.is_aliased() && node.key().is_aliased() {
            return None;
        }
        if !node.is_map() && !node.is_seq() && !node.is_aliased() {
            return Some(self.span(node)?.end);
        }
        let key = self.own(node.key())?;
        let has_colon = key.tree().source().as_bytes().get(key.span().end as usize) == Some(&b':');
        Some(self.span(key)?.end + u32::from(has_colon))
    }

    fn containers(&self) -> impl Iterator<Item = (&Pod<'a>, &Container<'a>)> {
        self.pods.iter().flat_map(|pod| pod.containers.iter().map(move |container| (pod, container)))
    }

    fn probes(&self) -> impl Iterator<Item = (&Pod<'a>, &Container<'a>, Probe<'a>)> {
        self.containers().flat_map(|(pod, container)| container.probes().map(move |probe| (pod, container, probe)))
    }
}
