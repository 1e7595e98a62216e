//! Telling from the keys around it what a name in a patch stands for, where no complete object gives it a meaning.

use crate::yaml::Node;

/// Whether `node` stands where the name of an object of `kind` would: beside that `kind`, under a key such as
/// `configMapRef` or `secretName`, or as the value of a JSON patch whose path ends so.
pub fn may_name(node: Node, kind: &str) -> bool {
    if node.is_key() {
        return false;
    }
    let Some(holder) = node.parent() else { return false };
    if node.name() == "name" {
        let owner = if holder.name() == "metadata" { holder.parent().unwrap_or(holder) } else { holder };
        if let Some(stated) = owner.get("kind").str() {
            return stated == kind;
        }
    }
    let keys = last_keys(node);
    match keys.split_first() {
        Some((&"name" | &"claimName", outer)) => outer.first().is_some_and(|it| spells(it, kind)),
        Some((own, _)) => spells(own, kind),
        None => false,
    }
}

/// The keys that lead to a node, innermost first. In a JSON patch they go on in its `path`.
fn last_keys(node: Node<'_>) -> Vec<&str> {
    let mut keys = Vec::new();
    for step in std::iter::once(node).chain(node.ancestors()) {
        let operation = step.parent().filter(|it| step.name() == "value" && it.get("op").is_set());
        if let Some(operation) = operation {
            keys.extend(operation.get("path").text().rsplit('/'));
            break;
        }
        keys.push(step.name());
    }
    keys.retain(|key| key.contains(char::is_alphabetic));
    keys
}

fn spells(key: &str, kind: &str) -> bool {
    let endings = ["KeyRef", "Ref", "Name", "Generator", "s", ""];
    let mut stems = endings.iter().filter_map(|ending| key.strip_suffix(ending));
    stems.any(|stem| stem.to_ascii_lowercase().ends_with(&kind.to_ascii_lowercase()))
}
