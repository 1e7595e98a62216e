//! Hooks that work the first time, or in a cluster that has the release already, and then fail.

use super::order;
use crate::kube::{self, GroupKind, LimitRanges, Object, Pod, Referent};
use crate::model::lifecycle::Applying;
use crate::model::{Lifecycle, Member, Problem};
use crate::phrase::code;
use crate::render::helm::rules;
use crate::render::lifecycle::{HELM_HOOK, HELM_HOOK_POLICY};
use crate::render::{Plan, Reader};
use crate::yaml::Node;

fn annotation<'a>(object: &'a Object, key: &str) -> Node<'a> {
    object.root().at("metadata.annotations").get(key)
}

/// Helm reads the words of these lists in any case.
fn lists(annotation: Node, word: &str) -> bool {
    annotation.text().split(',').any(|it| it.trim().eq_ignore_ascii_case(word))
}

/// Whether Helm waits for it, so that it can fail.
fn runs(object: &Object) -> bool {
    ["Job", "Pod"].contains(&object.built_in_kind())
}

pub fn problems(reader: Reader, plan: &Plan, members: &[Member]) -> Vec<Problem> {
    let Some(lifecycle) = &plan.lifecycle else { return Vec::new() };
    let mut found = Vec::new();
    for member in members.iter().filter(|it| it.object.is_hook()) {
        let Some(provenance) = &member.history().chart else { continue };
        if lifecycle.counts_revisions {
            // Only its author can change a downloaded chart's policy.
            let problem = left_behind(plan, &member.object);
            found.extend(problem.filter(|it| !reader.is_foreign(provenance, &it.place.file)));
        }
        if let Some(mut problem) = too_early(plan, lifecycle, member, members) {
            reader.move_to_own_file(provenance, &mut problem.place, &mut problem.related);
            found.push(problem);
        }
    }
    found
}

/// A hook that may still be there when the next upgrade creates it.
fn left_behind(plan: &Plan, hook: &Object) -> Option<Problem> {
    let (events, policy) = (annotation(hook, HELM_HOOK), annotation(hook, HELM_HOOK_POLICY));
    let words = policy.str()?;
    let is_in_upgrade = lists(events, "pre-upgrade") || lists(events, "post-upgrade");
    // A word that Helm does not know is reported as a misspelling.
    let is_known = |word: &str| ["hook-succeeded", "hook-failed"].contains(&&*word.trim().to_lowercase());
    let is_cleaned_up = !hook.spec().get("ttlSecondsAfterFinished").is_absent();
    if !is_in_upgrade || !words.split(',').all(is_known) || is_cleaned_up || has_changing_name(hook) {
        return None;
    }
    // Helm 4 applies a hook on the server, which takes one that is there already.
    let is_helm_4 = plan.releases().any(|it| it.helm_version.is_some_and(|version| version.0 > 3));
    let outcome = if !lists(policy, "hook-succeeded") && !is_helm_4 {
        "This hook stays once it has succeeded, so the next upgrade fails with \"already exists\"."
    } else if !lists(policy, "hook-failed") && runs(hook) {
        "This hook stays once it has failed, and every later upgrade then fails until somebody deletes it."
    } else {
        return None;
    };
    let message = format!("{outcome} Add `before-hook-creation`, the default that this policy replaces.");
    let problem = Problem::at(&rules::HOOK_BLOCKS_UPGRADE, policy, message);
    Some(problem.with_value(policy, &format!("before-hook-creation,{words}")))
}

/// Whether another revision or another version of the application may give it another name.
pub(super) fn has_changing_name(hook: &Object) -> bool {
    let name = hook.root().at("metadata.name");
    let changes = |origin: Node| match origin.is_unknown() {
        true => [".Revision", "sum"].iter().any(|it| origin.tree().source().contains(it)),
        false => ["version", "tag"].iter().any(|it| origin.name().to_lowercase().ends_with(it)),
    };
    name.str().is_none() || name.origins().any(changes)
}

/// When the first install creates an object. `None` if it does not, or if that is not known.
fn turn<'a>(lifecycle: &Lifecycle, member: &'a Member) -> Option<(i8, i64, Option<impl Ord + use<'a>>)> {
    let object = &*member.object;
    let weight = |keys: &[&str]| {
        let written = keys.iter().map(|key| annotation(object, key)).find(|it| it.is_set());
        written.map_or(Some(0), |it| (!it.is_unknown()).then(|| it.text().parse().unwrap_or(0)))
    };
    if !lifecycle.counts_revisions {
        // The objects of one wave are applied together.
        let is_applied = !matches!(lifecycle.applying.of(member), Applying::Never(_));
        return is_applied.then_some((lifecycle.order.phase.of(member), weight(lifecycle.order.wave_keys)?, None));
    }
    let phase = match annotation(object, HELM_HOOK) {
        events if events.is_absent() => return Some((0, 0, None)),
        events if lists(events, "pre-install") => -1,
        events if lists(events, "post-install") => 1,
        _ => return None,
    };
    Some((phase, weight(&["helm.sh/hook-weight"])?, Some((object.name(), order::rank(object.root())))))
}

/// A hook whose pod cannot start without an object that is created only once the hook has finished.
fn too_early(plan: &Plan, lifecycle: &Lifecycle, hook: &Member, members: &[Member]) -> Option<Problem> {
    let (object, own_turn) = (&*hook.object, turn(lifecycle, hook)?);
    if !runs(object) {
        return None;
    }
    let template = object.pod_template()?;
    let pod = Pod::read(template, plan.settings.features(), LimitRanges::default())?;
    for reference in kube::references(object, &[pod]) {
        let (Referent::Object { kind, .. }, Some(name)) = (reference.referent, reference.node.str()) else { continue };
        // A pod starts without a pull secret, and every namespace has the default account.
        let is_needed = !reference.optional
            && !reference.node.ancestors().any(|it| it.name() == "imagePullSecrets")
            && (kind.name, name) != ("ServiceAccount", "default");
        let symptom = match kind.name {
            "ServiceAccount" | "PriorityClass" => "is never created",
            "PersistentVolumeClaim" => "stays Pending",
            "ConfigMap" | "Secret" => "never starts",
            _ => continue,
        };
        let is_it = |it: &&Member| is_named(&it.object, kind, name, object.effective_namespace());
        let mut copies = members.iter().filter(is_it).peekable();
        if !is_needed {
            continue;
        }
        let Some(&needed) = copies.peek() else { continue };
        if !copies.all(|it| turn(lifecycle, it).is_some_and(|turn| turn > own_turn)) {
            continue;
        }
        let cure = match needed.object.is_hook() {
            true => "Have that hook run first, with a lower `helm.sh/hook-weight`",
            // A hook is deleted before it is created again, and a claim would lose its data.
            false if kind.name == "PersistentVolumeClaim" => "Run the hook after the install",
            false => "Run the hook after the install, or give it an object of its own that is an earlier hook",
        };
        let message = format!(
            "{} is created only after this hook has finished, so on the first install the hook's pod {symptom} and the \
             install times out. {cure}.",
            code(&needed.object.label())
        );
        let mut problem = Problem::at(&rules::HOOK_RUNS_TOO_EARLY, reference.node, message);
        // The name often comes from the values or a helper, but it is this template that uses it too early.
        let here = reference.node.origins().chain(reference.node.key().origins());
        problem.place = here.map(Node::mark).find(|it| it.file == *object.tree().file()).unwrap_or(problem.place);
        problem.related.push((needed.object.root().get("kind").mark(), "it is created here".to_owned()));
        return Some(problem);
    }
    None
}

fn is_named(object: &Object, kind: GroupKind, name: &str, namespace: &str) -> bool {
    object.group_kind() == kind && object.name() == name && ["", namespace].contains(&object.effective_namespace())
}
