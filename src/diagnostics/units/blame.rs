//! Decides where a finding in a rendered object is shown: at the step that caused it, in a file that the user can edit.

use std::sync::Arc;

use crate::diagnostics::checker::MOST_FINDINGS;
use crate::diagnostics::rule::Trait;
use crate::diagnostics::validation::constraints::rules::INVALID_NAME;
use crate::diagnostics::validation::schema::missing_field;
use crate::diagnostics::{Diagnostic, Severity, fixes};
use crate::model::Member;
use crate::model::cache::Cache;
use crate::phrase::{self, code};
use crate::workspace::Scope;
use crate::yaml::{Node, Place};

/// The rendered object that findings are about.
pub struct Blame<'a> {
    member: &'a Member,
    scope: &'a Scope<'a>,
    /// The containers that a patch added by mistake, because it misspelt the name of one that is there.
    stray_containers: Vec<Node<'a>>,
}

/// What brought a finding about.
enum Cause<'a> {
    /// The value that the rule reported.
    Value,
    StrayContainer(Node<'a>),
    /// A `namePrefix` or a `nameSuffix` that spoils a good name: its text, its place and its field.
    Affix(&'a (String, Place, String)),
    /// A value from another patch or from the base, at this position among the related places.
    Clash(usize, Node<'a>),
}

impl<'a> Blame<'a> {
    pub fn new(member: &'a Member, scope: &'a Scope<'a>) -> Self {
        Self { member, scope, stray_containers: stray_containers(member) }
    }

    /// The diagnostic as the user gets it. `None` if there is nothing for the user to do about it.
    pub fn assign(&self, mut diagnostic: Diagnostic) -> Option<Diagnostic> {
        let history = self.member.history();
        let mut node = diagnostic.node_in(self.member.object.tree());
        if self.is_advice_for_stray_container(&diagnostic) {
            return None;
        }
        match self.cause(&diagnostic, node) {
            Cause::Value => {}
            Cause::StrayContainer(container) => {
                blame_stray_container(&mut diagnostic, container);
                node = Some(container.get("name"));
            }
            Cause::Affix((affix, place, field)) => {
                diagnostic.message.prepend(&format!("{} makes names that the server refuses. ", code(affix)));
                diagnostic.place = place.clone();
                diagnostic.field = field.clone().into();
                diagnostic.fixes.clear();
                node = None;
            }
            Cause::Clash(position, other) => {
                if self.blame_later_value(&mut diagnostic, position, other) {
                    node = Some(other);
                }
            }
        }
        // What is missing from a patched object could have been written in any of its files.
        if !history.patches.is_empty() && is_about_absence(&diagnostic) {
            diagnostic.causes = Some(self.member.files().cloned().collect());
        }
        if let Some(provenance) = &history.chart {
            diagnostic = super::charts::blame(diagnostic, node, provenance, self.scope)?;
        } else if let Some(node) = node {
            relate_inputs(&mut diagnostic, node);
        }
        self.out_of_cache(diagnostic)
    }

    fn cause(&self, diagnostic: &Diagnostic, node: Option<Node<'a>>) -> Cause<'a> {
        if diagnostic.rule.id == missing_field::RULE.id
            && let Some(container) = self.stray_containers.iter().find(|it| it.mark() == diagnostic.place)
        {
            return Cause::StrayContainer(*container);
        }
        if diagnostic.rule.id == INVALID_NAME.id
            && let Some(affix) = node.and_then(|name| self.spoiling_affix(name))
        {
            return Cause::Affix(affix);
        }
        self.clash(diagnostic).unwrap_or(Cause::Value)
    }

    /// Advice for a container that nobody meant to add is noise.
    fn is_advice_for_stray_container(&self, diagnostic: &Diagnostic) -> bool {
        let is_there = |container: &Node| [container.mark(), container.get("name").mark()].contains(&diagnostic.place);
        diagnostic.severity < Severity::Error
            && diagnostic.rule.id != missing_field::RULE.id
            && self.stray_containers.iter().any(is_there)
    }

    fn spoiling_affix(&self, name: Node) -> Option<&'a (String, Place, String)> {
        let written = name.origin().text();
        if name.str()? == written || !is_plain_name(written) {
            return None;
        }
        let suspects = self.member.history().odd_affixes.iter().filter(|(text, ..)| name.text().contains(text));
        suspects.min_by_key(|(text, ..)| is_plain_name(text))
    }

    /// The position of the patch that `place` is in. `None`, which is the lowest, stands for the base.
    fn layer(&self, place: &Place) -> Option<usize> {
        self.member.history().patches.iter().rposition(|document| *document == place.doc)
    }

    /// Of the related values that are written in another layer, the one that was applied last.
    fn clash(&self, diagnostic: &Diagnostic) -> Option<Cause<'a>> {
        let mut clashes = Vec::new();
        for (position, (place, _)) in diagnostic.related.iter().enumerate() {
            if self.layer(place) == self.layer(&diagnostic.place) {
                continue;
            }
            let mut values = self.member.object.root().descendants();
            if let Some(value) = values.find(|it| it.is_scalar() && it.mark() == *place) {
                clashes.push((self.layer(place), Cause::Clash(position, value)));
            }
        }
        clashes.into_iter().max_by_key(|(layer, _)| *layer).map(|(_, clash)| clash)
    }

    /// Blames the value that came last, and keeps it out of the other's file. Returns whether that is `other`.
    fn blame_later_value(&self, diagnostic: &mut Diagnostic, position: usize, other: Node) -> bool {
        // A safe fix is for a mistake that is one whatever the patch says.
        let has_safe_fix = diagnostic.fixes.iter().any(|fix| fix.safe);
        let is_other = self.layer(&other.mark()) > self.layer(&diagnostic.place) && !has_safe_fix;
        if is_other {
            let earlier = std::mem::replace(&mut diagnostic.place, other.mark());
            diagnostic.related[position] = (earlier, "the value that it clashes with".into());
            diagnostic.field = other.path_from(self.member.object.root()).into();
        }
        diagnostic.fixes.retain(|fix| fix.changes.iter().all(|change| change.place.doc == diagnostic.place.doc));
        is_other
    }

    /// Nobody edits a downloaded chart or base. A finding in one moves to a value of the user's that has a part in it.
    /// Without such a value, an error moves to the object that deploys it, and the rest is for its authors.
    fn out_of_cache(&self, mut diagnostic: Diagnostic) -> Option<Diagnostic> {
        if !is_pulled(&diagnostic.place) {
            return Some(diagnostic);
        }
        let place = match diagnostic.related.iter().find(|(place, _)| !is_pulled(place)) {
            Some((own, _)) => own.clone(),
            None if diagnostic.severity == Severity::Error => {
                self.scope.unit.deployer.as_ref()?.root().at("metadata.name").mark()
            }
            None => return None,
        };
        diagnostic.related.retain(|(other, _)| *other != place);
        let pulled = std::mem::replace(&mut diagnostic.place, place);
        diagnostic.related.push((pulled, "what it makes".into()));
        diagnostic.message.prepend(&format!("In {}: ", code(&self.member.object.label())));
        diagnostic.fixes.retain(|fix| fix.changes.iter().all(|change| !is_pulled(&change.place)));
        Some(diagnostic)
    }
}

/// Says so where a finding is about what a policy sets. Returns whether it is still of use: advice on what a policy
/// adds is for that policy's author.
pub fn name_setter(diagnostic: &mut Arc<Diagnostic>, scope: &Scope) -> bool {
    let Some(node) = diagnostic.node_in(scope.object.tree()).map(Node::value) else { return true };
    let Some(policy) = scope.setter_of(node) else { return true };
    let diagnostic = Arc::make_mut(diagnostic);
    diagnostic.message += &format!(" (Policy {} sets {}.)", code(policy.name()), code(node.name()));
    diagnostic.related(policy.object.root().at("metadata.name"), "the policy that sets it");
    diagnostic.severity > Severity::Info || node.origin().is_scalar()
}

/// Points to the values that a string was put together from, such as a variable or the image of a base.
fn relate_inputs(diagnostic: &mut Diagnostic, string: Node) {
    const MOST_INPUTS: usize = 4;
    for (_, input) in string.stretches().take(MOST_INPUTS) {
        let place = input.mark();
        if place != diagnostic.place && diagnostic.related.iter().all(|(known, _)| *known != place) {
            diagnostic.related.push((place, "the value comes from here".into()));
        }
    }
}

pub fn is_about_absence(diagnostic: &Diagnostic) -> bool {
    diagnostic.rule.id == missing_field::RULE.id || diagnostic.rule.has(Trait::FromAbsence)
}

fn is_pulled(place: &Place) -> bool {
    Cache::around(&place.file).is_some()
}

fn is_plain_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte))
}

/// A patch that names a container which is not there adds one, with no image.
fn stray_containers(member: &Member) -> Vec<Node<'_>> {
    let patches = &member.history().patches;
    let mut found = Vec::new();
    let Some(template) = member.object.pod_template() else { return found };
    for list in ["containers", "initContainers"] {
        for container in template.get("spec").get(list).items().take(MOST_FINDINGS) {
            let name = container.get("name");
            let is_merged_in = patches.contains(&name.place().doc) && name.origin().tree().root().is_map();
            if is_merged_in && name.str().is_some() && container.get("image").is_absent() {
                found.push(container);
            }
        }
    }
    found
}

fn blame_stray_container(diagnostic: &mut Diagnostic, container: Node) {
    let (name, list) = (container.get("name"), container.parent().unwrap_or(container));
    let names = list.items().map(|other| other.get("name"));
    let known: Vec<&str> =
        names.filter(|it| it.origin().tree().id() != name.origin().tree().id()).map(Node::text).collect();
    let near = phrase::nearest(name.text(), known.iter().copied());
    let advice = match near {
        Some(near) => format!(" Did you mean {}?", code(near)),
        None if known.is_empty() => String::new(),
        None => format!(" The base has {}.", phrase::list(known.iter().map(|it| code(it)), "and")),
    };
    let noun = if list.name() == "initContainers" { "init container" } else { "container" };
    diagnostic.reword(format!(
        "The base has no {noun} {}, so this adds one, which needs `image`.{advice}",
        code(name.text())
    ));
    diagnostic.place = name.mark();
    let meant = match known[..] {
        [only] => Some(only),
        _ => near,
    };
    diagnostic.fixes = Vec::from_iter(meant.and_then(|meant| fixes::change_to(name, meant)));
}
