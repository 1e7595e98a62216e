//! Keeps a fix to an anchored value from changing the places that reuse it and are right as they are.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::{Diagnostic, Fix};
use crate::kube::Object;
use crate::yaml::{Change, Node, Place};

/// A fix to text that aliases repeat stays safe only if every use of that text has the same finding.
pub fn spare_aliases(object: &Object, found: &mut [Diagnostic]) {
    if !found.iter().any(|it| it.fixes.iter().any(|fix| fix.safe)) {
        return;
    }
    let mut uses: FxHashMap<Place, Vec<Node>> = FxHashMap::default();
    for tree in object.tree().sources().filter(|tree| !tree.aliases().is_empty()) {
        for node in tree.root().descendants().flat_map(|value| [value.key(), value]).filter(|it| it.is_written()) {
            uses.entry(node.place()).or_default().push(node);
        }
    }
    uses.retain(|_, nodes| nodes.iter().any(|node| node.is_aliased()));
    if uses.is_empty() {
        return;
    }
    let reported: FxHashSet<_> = found.iter().map(|it| (it.rule.id, it.field.clone())).collect();
    let root = object.root().origin();
    for Diagnostic { rule, place, fixes, .. } in found {
        for fix in fixes.iter_mut().filter(|fix| fix.safe) {
            let mut places: Vec<&Place> = fix.changes.iter().map(|change| &change.place).chain([&*place]).collect();
            places.dedup();
            let all = places.into_iter().filter_map(|place| uses.get(place)).flatten().copied();
            let sound: Vec<Node> =
                all.filter(|node| !reported.contains(&(rule.id, node.path_from(root).into()))).collect();
            if !sound.is_empty() {
                spare(fix, &sound);
            }
        }
    }
}

/// Writes the old value in place of each alias in `sound`. Where that cannot be done, the title tells of the reuse.
fn spare(fix: &mut Fix, sound: &[Node]) {
    let written_out = |node: &Node| {
        let text = &node.tree().source()[node.span().range()];
        let fits_anywhere = node.is_scalar() && !text.contains(['\n', ',', '[', ']', '{', '}']);
        if !fits_anywhere {
            return None;
        }
        node.alias().map(|place| Change { place, text: text.to_owned() })
    };
    fix.safe = false;
    match sound.iter().map(written_out).collect::<Option<Vec<Change>>>() {
        Some(changes) => {
            fix.title += ", and keep the old value where it is reused";
            fix.changes.extend(changes);
        }
        None => fix.title += ", also where it is reused",
    }
}

#[cfg(test)]
mod tests {
    use crate::diagnostics::rule;
    use crate::diagnostics::testing::check_fixes;

    #[test]
    fn an_alias_that_is_right_keeps_its_value() {
        check_fixes(
            rule("wrong-type").unwrap(),
            "env: [{name: PORT, value: &port 8080}]\nports: [{containerPort: *port}]",
            &["env: [{name: PORT, value: &port \"8080\"}]\nports: [{containerPort: 8080}]"],
        );
    }

    #[test]
    fn a_mistake_that_every_use_shares_is_mended_at_the_anchor() {
        let pair = |amount| format!("resources: {{requests: {{memory: &size {amount}}}, limits: {{memory: *size}}}}");
        check_fixes(rule("fractional-bytes").unwrap(), &pair("128m"), &[&format!("safe: {}", pair("128Mi"))]);
    }
}
