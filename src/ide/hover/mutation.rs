//! What policies set in the value under the cursor, and which policy sets it.

use crate::describe::markdown;
use crate::ide::View;
use crate::phrase::code;
use crate::yaml::Node;

const MOST_LISTED: usize = 12;

pub fn hover<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    view.scope.mutated()?;
    // A container is known by its name.
    let item = node.value().parent().filter(|it| node.name() == "name" && it.position().is_some());
    let holder = item.unwrap_or(node.value());
    let mut lines = Vec::new();
    for value in holder.descendants().filter(|it| it.is_empty()) {
        let Some(policy) = view.scope.setter_of(value) else { continue };
        let path = if value == holder { value.name().to_owned() } else { value.path_from(holder) };
        lines.push(match value.is_scalar() {
            true => format!("Policy {} sets {} to {}.", code(policy.name()), code(&path), code(value.text())),
            false => format!("Policy {} may set {}.", code(policy.name()), code(&path)),
        });
    }
    if lines.len() > MOST_LISTED {
        let more = lines.split_off(MOST_LISTED).len();
        lines.push(format!("Policies set {more} more."));
    }
    if lines.len() > 1 { Some(markdown::bullets(lines)) } else { lines.pop() }
}
