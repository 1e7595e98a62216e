//! What an editor shows: offsets in, plain structs out.

mod actions;
mod chart_values;
mod completion;
pub mod explain;
mod fields;
mod hints;
mod hover;
mod insights;
mod lenses;
mod markdown;
mod navigation;
mod overlays;
pub mod render;
mod structure;
#[cfg(test)]
mod testing;

pub use actions::{Action, ActionKind};
pub use completion::{Completion, CompletionKind, Prompt, TRIGGERS};
pub use hints::Hint;
pub use hover::Hover;
pub use lenses::Lens;
pub use markdown::plain;
pub use navigation::{Edits, workspace_symbols};
pub use structure::{Symbol, SymbolKind};

use crate::diagnostics::Checker;
use crate::kube::{Container, Pod, Probe};
use crate::text::Span;
use crate::workspace::kustomize::Build;
use crate::workspace::{File, Scope, Standing, Workspace};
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
}

impl Analysis<'_> {
    fn whole(&self) -> Span {
        Span::new(0, self.file.stream.len())
    }

    /// Visits each object whose document overlaps `range`, as the nearest kustomization builds it, if any does.
    fn each_view(&self, range: Span, mut visit: impl FnMut(&View)) {
        match self.workspace.standing(self.file) {
            Standing::Plain => self.each_written_view(range, visit),
            Standing::Fragment => self.each_view_in(self.file.as_fragment(), range, &mut visit),
            Standing::Built => {
                self.workspace.nearest_build(self.file).iter().for_each(|it| self.each_view_in(it, range, &mut visit));
            }
        }
    }

    /// [`Self::each_view`], and then the same objects as each overlay builds them.
    fn each_view_in_every_build(&self, range: Span, mut visit: impl FnMut(&View)) {
        self.each_view(range, &mut visit);
        if let Some(nearest) = self.workspace.nearest_build(self.file) {
            let others = self.workspace.root_builds(self.file).into_iter().filter(|it| it.folder != nearest.folder);
            others.for_each(|build| self.each_view_in(build, range, &mut visit));
        }
    }

    fn each_view_in(&self, build: &Build, range: Span, visit: &mut dyn FnMut(&View)) {
        for member in build.members_from(self.file.path()) {
            let mut sources = member.object.tree().sources();
            let span = |tree: &Tree| self.file.stream.span_of(&tree.place(Span::new(0, tree.source().len() as u32)));
            if sources.any(|tree| span(tree).is_some_and(|span| span.overlaps(range))) {
                let scope = Scope::in_build(self.workspace, build, &member.object);
                visit(&View { file: self.file, scope: &scope, pods: scope.pods() });
            }
        }
    }

    fn each_written_view(&self, range: Span, mut visit: impl FnMut(&View)) {
        for (offset, object) in self.file.objects_in(range) {
            // The items of a long List share one document.
            let is_item = object.root().parent().is_some();
            if is_item && !object.root().span().shifted(offset).overlaps(range) {
                continue;
            }
            if let Some(scope) = Scope::of(self.workspace, self.file, object) {
                visit(&View { file: self.file, scope: &scope, pods: scope.pods() });
            }
        }
    }
}

impl<'a> View<'a> {
    /// Where `node` is written, if that is in this file.
    fn span(&self, node: Node) -> Option<Span> {
        self.file.stream.span_of(&self.own(node)?.place())
    }

    /// The node in this file that `node` came from, or that was merged into it.
    fn own<'n>(&self, node: Node<'n>) -> Option<Node<'n>> {
        node.origins().find(|it| it.is_written() && it.tree().file() == self.file.path() && it.tree().is_editable())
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
