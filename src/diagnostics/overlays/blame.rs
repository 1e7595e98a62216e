//! Findings in a built object whose cause is better told in Kustomize's terms.

use std::sync::Arc;

use crate::diagnostics::phrase::{self, code};
use crate::diagnostics::validation::shape::missing_field;
use crate::diagnostics::{Diagnostic, Severity, fixes};
use crate::workspace::kustomize::Member;
use crate::yaml::Node;

/// Each takes a search through the other containers.
const MOST_STRAYS: usize = 32;

/// A patch that names a container which is not there adds one, with no image.
pub fn stray_containers(diagnostics: &mut Vec<Arc<Diagnostic>>, member: &Member) {
    let Some(template) = member.object.pod_template().filter(|_| !member.patches.is_empty()) else { return };
    for (list, noun) in [("containers", "container"), ("initContainers", "init container")] {
        let containers = template.get("spec").get(list).items();
        let lacking = containers.clone().filter(|it| it.get("image").is_absent() && it.get("name").str().is_some());
        for container in lacking.take(MOST_STRAYS) {
            let (name, place) = (container.get("name"), container.mark());
            let patch = name.origin().tree();
            let is_merged_in = member.patches.contains(&name.place().doc) && patch.root().is_map();
            let is_gap = |it: &Arc<Diagnostic>| it.rule.id == missing_field::RULE.id && it.place == place;
            let Some(at) = diagnostics.iter().position(is_gap).filter(|_| is_merged_in) else { continue };
            let others = containers.clone().map(|it| it.get("name"));
            let known: Vec<&str> = others.filter(|it| it.origin().tree().id() != patch.id()).map(Node::text).collect();
            let near = phrase::nearest(name.text(), known.iter().copied());
            let advice = match near {
                Some(near) => format!(" Did you mean {}?", code(near)),
                None if known.is_empty() => String::new(),
                None => format!(" The base has {}.", phrase::list(known.iter().map(|it| code(it)), "and")),
            };
            let gap = Arc::make_mut(&mut diagnostics[at]);
            gap.message =
                format!("The base has no {noun} {}, so this adds one, which needs `image`.{advice}", code(name.text()));
            gap.place = name.mark();
            let meant = near.or(known.first().copied().filter(|_| known.len() == 1));
            gap.fixes = Vec::from_iter(meant.and_then(|meant| fixes::change_to(name, meant)));
            // Advice for a container that nobody meant to add is noise.
            diagnostics.retain(|it| it.severity == Severity::Error || (it.place != place && it.place != name.mark()));
        }
    }
}

/// Moves the blame for a name that was sound as written to the prefix or suffix that spoils it.
pub fn spoiling_affixes(diagnostics: &mut [Arc<Diagnostic>], member: &Member) {
    if member.odd_affixes.is_empty() {
        return;
    }
    let is_plain =
        |text: &str| text.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || b"-.".contains(&it));
    let is_spoilt = |it: &Node| it.str().is_some_and(|text| text != it.origin().text()) && is_plain(it.origin().text());
    let names: Vec<_> = member.object.root().descendants().filter(is_spoilt).map(|it| (it.mark(), it.text())).collect();
    for diagnostic in diagnostics.iter_mut().filter(|it| it.rule.id == "invalid-name") {
        let Some((_, name)) = names.iter().find(|(place, _)| *place == diagnostic.place) else { continue };
        let suspects = member.odd_affixes.iter().filter(|it| name.contains(it.text()));
        let Some(affix) = suspects.min_by_key(|it| is_plain(it.text())).map(|it| it.origin()) else { continue };
        let diagnostic = Arc::make_mut(diagnostic);
        diagnostic.message =
            format!("{} makes names that the server refuses. {}", code(affix.text()), diagnostic.message);
        (diagnostic.place, diagnostic.field) = (affix.mark(), affix.path_from(affix.tree().root()));
        diagnostic.fixes.clear();
    }
}
