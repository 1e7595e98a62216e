//! What follows from an object together with others: a line for a lens or for `explain`, and the working for hover.

pub mod autoscaler;
pub mod budget;
pub mod quota;
pub mod scheduling;
pub mod selection;
#[cfg(test)]
mod tests;

use super::View;
use crate::workspace::Scope;
use crate::yaml::Node;

pub struct Insight<'a> {
    /// The value whose key carries the lens.
    pub node: Node<'a>,
    pub title: String,
    /// Markdown.
    pub detail: String,
}

pub fn all<'a>(scope: &Scope<'a>) -> Vec<Insight<'a>> {
    match scope.object.built_in_kind() {
        "HorizontalPodAutoscaler" => autoscaler::of_hpa(scope),
        "ResourceQuota" => Vec::from_iter(quota::insight(scope)),
        "PodDisruptionBudget" => budget::insight(scope).into_iter().chain(selection::insight(scope)).collect(),
        "Service" => Vec::from_iter(selection::insight(scope)),
        _ => Vec::from_iter(autoscaler::of_workload(scope)),
    }
}

pub fn hover<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let (value, kind) = (node.value(), view.scope.object.built_in_kind());
    let explains_all_below = matches!(kind, "HorizontalPodAutoscaler" | "Service" | "PodDisruptionBudget");
    let places = std::iter::once(value).chain(value.ancestors().filter(|_| explains_all_below));
    let mut insights = all(view.scope);
    let index = places.into_iter().find_map(|place| insights.iter().position(|insight| insight.node == place))?;
    Some(insights.swap_remove(index).detail)
}
