//! Moves a finding in a rendered object to the step that is to blame for it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnostics::checker::MOST_FINDINGS;
use crate::diagnostics::rule::Trait;
use crate::diagnostics::validation::schema::missing_field;
use crate::diagnostics::{Diagnostic, Severity, fixes};
use crate::model::cache::Cache;
use crate::model::{Member, Unit};
use crate::phrase::{self, code};
use crate::yaml::{Node, Place};

type Values<'a> = FxHashMap<Place, Node<'a>>;

/// Where two values clash, blames the patch that came last, and keeps its value out of the base.
pub fn clashing_patches(diagnostics: &mut [Arc<Diagnostic>], member: &Member) {
    if !member.history().patches.is_empty() {
        let values: Values =
            member.object.root().descendants().filter(|it| it.is_scalar()).map(|it| (it.mark(), it)).collect();
        diagnostics.iter_mut().for_each(|it| blame_later_patch(Arc::make_mut(it), member, &values));
    }
}

fn blame_later_patch(diagnostic: &mut Diagnostic, member: &Member, values: &Values) {
    let layer = |place: &Place| member.history().patches.iter().rposition(|doc| *doc == place.doc);
    let own_layer = layer(&diagnostic.place);
    let clashes = |it: &&mut (Place, String)| values.contains_key(&it.0) && layer(&it.0) != own_layer;
    let Some((other, note)) = diagnostic.related.iter_mut().filter(clashes).max_by_key(|it| layer(&it.0)) else {
        return;
    };
    // A safe fix mends a slip that is one whatever the patch says.
    if layer(other) > own_layer && !diagnostic.fixes.iter().any(|fix| fix.safe) {
        diagnostic.field = values[other].path_from(member.object.root());
        std::mem::swap(other, &mut diagnostic.place);
        *note = "the value that it clashes with".to_owned();
    }
    diagnostic.fixes.retain(|fix| fix.changes.iter().all(|change| change.place.doc == diagnostic.place.doc));
}

/// What is missing from a patched object could have been written in any of its files.
pub fn gaps(diagnostics: &mut [Arc<Diagnostic>], member: &Member) {
    let is_gap = |it: &&mut Arc<Diagnostic>| it.rule.id == missing_field::RULE.id || it.rule.has(Trait::FromAbsence);
    for gap in diagnostics.iter_mut().filter(|_| !member.history().patches.is_empty()).filter(is_gap) {
        Arc::make_mut(gap).causes = Some(member.files().cloned().collect());
    }
}

/// A patch that names a container which is not there adds one, with no image.
pub fn stray_containers(diagnostics: &mut Vec<Arc<Diagnostic>>, member: &Member) {
    let Some(template) = member.object.pod_template().filter(|_| !member.history().patches.is_empty()) else { return };
    for (list, noun) in [("containers", "container"), ("initContainers", "init container")] {
        let containers = template.get("spec").get(list).items();
        let lacking = containers.clone().filter(|it| it.get("image").is_absent() && it.get("name").str().is_some());
        for container in lacking.take(MOST_FINDINGS) {
            let (name, place) = (container.get("name"), container.mark());
            let patch = name.origin().tree();
            let is_merged_in = member.history().patches.contains(&name.place().doc) && patch.root().is_map();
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
    if member.history().odd_affixes.is_empty() {
        return;
    }
    let is_plain =
        |text: &str| text.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || b"-.".contains(&it));
    let is_spoilt = |it: &Node| it.str().is_some_and(|text| text != it.origin().text()) && is_plain(it.origin().text());
    let names: Vec<_> = member.object.root().descendants().filter(is_spoilt).map(|it| (it.mark(), it.text())).collect();
    for diagnostic in diagnostics.iter_mut().filter(|it| it.rule.id == "invalid-name") {
        let Some((_, name)) = names.iter().find(|(place, _)| *place == diagnostic.place) else { continue };
        let suspects = member.history().odd_affixes.iter().filter(|(text, ..)| name.contains(text));
        let Some((affix, place, field)) = suspects.min_by_key(|(text, ..)| is_plain(text)) else { continue };
        let diagnostic = Arc::make_mut(diagnostic);
        diagnostic.message = format!("{} makes names that the server refuses. {}", code(affix), diagnostic.message);
        (diagnostic.place, diagnostic.field) = (place.clone(), field.clone());
        diagnostic.fixes.clear();
    }
}

/// Nobody edits a pulled chart or base. A finding in one moves to a value of the user's that has a part in it, and
/// failing that an error moves to the object that deploys it. The rest are the business of its authors.
pub fn pulled_places(diagnostics: &mut Vec<Arc<Diagnostic>>, member: &Member, unit: &Unit) {
    let is_pulled = |place: &Place| Cache::around(&place.file).is_some();
    diagnostics.retain_mut(|diagnostic| {
        if !is_pulled(&diagnostic.place) {
            return true;
        }
        let own = diagnostic.related.iter().map(|(place, _)| place).find(|it| !is_pulled(it)).cloned();
        let deployer = unit.deployer.as_ref().filter(|_| diagnostic.severity == Severity::Error);
        let Some(place) = own.or_else(|| Some(deployer?.root().at("metadata.name").mark())) else { return false };
        let diagnostic = Arc::make_mut(diagnostic);
        diagnostic.related.retain(|(other, _)| *other != place);
        diagnostic.related.push((std::mem::replace(&mut diagnostic.place, place), "what it makes".to_owned()));
        diagnostic.message = format!("In {}: {}", code(&member.object.label()), diagnostic.message);
        diagnostic.fixes.retain(|fix| fix.changes.iter().all(|change| !is_pulled(&change.place)));
        true
    });
}
