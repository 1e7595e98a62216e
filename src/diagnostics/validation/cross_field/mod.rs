//! The server's checks that involve more than one field. The table of constraints says which type each applies to.

pub mod address;
pub mod admission;
pub mod autoscaler;
pub mod container;
pub mod control_plane;
pub mod definition;
pub mod device;
pub mod expression;
pub mod flow_control;
pub mod ingress;
pub mod job;
pub mod limits;
pub mod metadata;
pub mod placement;
pub mod pod;
pub mod rbac;
pub mod secret;
pub mod service;
pub mod storage;
mod structural;
#[cfg(test)]
mod tests;
pub mod volume;
pub mod workload;

mod prelude {
    pub(super) use super::super::constraints::{Format, is_blank, is_given, repeats, rules};
    pub(super) use crate::diagnostics::prelude::*;

    /// The text of a string field, or `default` where it is not set. `None` if it is unknown.
    pub(super) fn text_or<'a>(node: Node<'a>, default: &'a str) -> Option<&'a str> {
        if is_blank(node) { Some(default) } else { node.str() }
    }

    /// Reports `node` unless it is one of `declared`, which is all of `list`.
    pub(super) fn declared<'a>(cx: &mut Context, node: Node, list: &str, declared: &[Node<'a>]) {
        let Some(name) = node.str().filter(|name| !name.is_empty()) else { return };
        if declared.iter().any(|it| it.text() == name || it.is_unknown()) {
            return;
        }
        let names = || declared.iter().filter_map(|it| it.str());
        let near = phrase::nearest(name, names());
        let advice = match (near, declared.is_empty()) {
            (Some(near), _) => format!(" Did you mean {}?", code(near)),
            (None, true) => String::new(),
            (None, false) => format!(" It has {}.", phrase::list(names().map(code), "and")),
        };
        cx.report(&rules::UNDECLARED, node, format!("{} is not in the pod's `{list}`.{advice}", code(name)))
            .offer(near.and_then(|near| fixes::change_to(node, near)));
    }

    /// The `name` of each item, and an unknown node if the list may hold more.
    pub(super) fn names(list: Node) -> impl Iterator<Item = Node> {
        let more = (list.is_unknown() || list.is_open()).then(|| list.item(usize::MAX));
        list.items().map(|item| item.get("name")).chain(more)
    }
}
