//! The action that writes the figures which a container's history suggests, for one environment and no other.

use std::collections::BTreeMap;

use super::layers;
use crate::compare::proof::{Difference, Proof};
use crate::describe::usage;
use crate::diagnostics::{Fix, count_problems, text_side_effect};
use crate::ide::actions::touches;
use crate::ide::{Action, Analysis, View};
use crate::kube::rightsizing::Resize;
use crate::kube::{Container, Object, Quantity};
use crate::message::Origins;
use crate::model::cache::Cache;
use crate::phrase;
use crate::render::is_deployer;
use crate::text::Span;
use crate::workspace::Scope;
use crate::yaml::{Change, Node};

impl Analysis<'_> {
    pub(in crate::ide) fn resize_actions(&self, range: Span) -> Vec<Action> {
        let mut actions: Vec<Action> = Vec::new();
        self.each_deployed_view(range, |view| {
            for (_, container) in view.containers() {
                let block = container.resources.node;
                let parts = block.descendants().chain(layers::resources_in_values(container));
                if parts.chain([container.node.get("name")]).any(|it| touches(view, it, range))
                    && let Some(action) = self.resize_action(view, container)
                    && actions.iter().all(|it| it.edits != action.edits)
                {
                    actions.push(action);
                }
            }
        });
        actions
    }

    fn resize_action(&self, view: &View, container: &Container) -> Option<Action> {
        let (scope, figures) = (view.scope, view.scope.resizes(container));
        if figures.is_empty() {
            return None;
        }
        let environment =
            self.workspace.environment_of(&scope.unit.id).map(|it| format!(" in {}", phrase::shorten(&it, 40)));
        let title = format!(
            "Size {} from its usage{}: {}",
            phrase::shorten(container.name, 40),
            environment.unwrap_or_default(),
            usage::resizes(&figures)
        );
        let changes = layers::ways_to_write(scope, container, &figures)
            .find(|it| self.is_exact(scope, container, &figures, it))?;
        let fix = Fix::new(title, changes)?.offered(&Origins::of_tree(scope.object.tree()), &self.secrets())?;
        self.action(&fix, None)
    }

    /// Whether `changes` give the container these figures and change nothing else that is deployed. What was measured in
    /// one environment says nothing about another.
    fn is_exact(&self, scope: &Scope, container: &Container, figures: &[Resize], changes: &[Change]) -> bool {
        let is_own = changes.iter().all(|it| Cache::around(&it.place.file).is_none());
        let Some(edits) = self.edits(changes).filter(|it| is_own && !it.is_empty()) else { return false };
        let proof = Proof::new(self.workspace, &edits);
        let environment = self.workspace.environment_of(&scope.unit.id);
        let mut is_resized = false;
        for unit in proof.rebuilt(proof.paths()).iter().filter(|it| it.is_deployed) {
            let Some(new_unit) =
                unit.new.filter(|it| unit.unpaired.is_none() && it.has_failed() == unit.old.has_failed())
            else {
                return false;
            };
            let is_same_environment = self.workspace.environment_of(&unit.old.id) == environment;
            // What new values do to a chart that is not available cannot be seen.
            if !is_same_environment && !unit.old.is_complete && unit.old.request != new_unit.request {
                return false;
            }
            // A chart's bare defaults are deployed nowhere if it has releases, and a deployer only passes values on.
            let is_nowhere = self.workspace.reader().is_stand_in_for_environments(&unit.old.id);
            for pair in unit.objects.iter().filter(|it| !it.differences.is_empty() && !is_nowhere) {
                if is_deployer(pair.old) {
                    continue;
                }
                let (old, new) =
                    (Scope::new(self.workspace, unit.old, pair.old), Scope::new(&proof.after, new_unit, pair.new));
                let is_meant = is_same_environment
                    && identity(pair.old) == identity(scope.object)
                    && pair.differences.iter().all(|it| is_in_resources(*it, container.name) || is_checksum(*it))
                    && has_only_these(&old, &new, container.name, figures)
                    && count_problems(&new) <= count_problems(&old);
                if !is_meant {
                    return false;
                }
                is_resized |= unit.old.id == scope.unit.id;
            }
        }
        is_resized && proof.paths().all(|it| text_side_effect(&proof, it).is_none())
    }
}

fn identity(object: &Object) -> (&str, &str, &str) {
    (object.kind(), object.effective_namespace(), object.name())
}

fn changed_node(difference: Difference<'_>) -> Node<'_> {
    match difference {
        Difference::Changed { old, .. } | Difference::Removed(old) => old,
        Difference::Added { new, .. } => new,
    }
}

fn is_in_resources(difference: Difference, container: &str) -> bool {
    let node = changed_node(difference).value();
    let is_block =
        |it: Node| it.name() == "resources" && it.parent().is_some_and(|it| it.get("name").text() == container);
    is_block(node) || node.ancestors().any(is_block)
}

/// A chart may hash its values into an annotation of the pod, which the new figures restart anyway.
fn is_checksum(difference: Difference) -> bool {
    let node = changed_node(difference);
    node.name().starts_with("checksum/") && node.parent().is_some_and(|it| it.name() == "annotations")
}

/// Whether the container has the new figures, and all its other ones as before. A request that is left out follows its limit.
fn has_only_these(old: &Scope, new: &Scope, name: &str, figures: &[Resize]) -> bool {
    let written = |scope: &Scope| {
        let pod = scope.written_pod()?;
        let block = pod.containers.iter().find(|it| it.name == name)?.resources.node;
        let mut amounts = BTreeMap::new();
        for (side, list) in block.entries() {
            amounts.extend(
                list.entries().map(|(resource, it)| ((side.to_owned(), resource.to_owned()), Quantity::of(it))),
            );
        }
        Some(amounts)
    };
    let Some(mut expected) = written(old) else { return false };
    expected.extend(figures.iter().map(|it| ((it.side.key().to_owned(), it.resource.to_owned()), Some(it.amount))));
    written(new) == Some(expected)
}
