//! The effect on each object, from the roots down: what happens to a deployer decides what happens to its objects.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::effect::{Effect, Outcome};
use super::fields::Field;
use super::pairing::{Deployed, Pair};
use super::sync::{self, Applied, Arrival};
use super::units::{State, UnitPair};
use crate::kube::Object;
use crate::model::lifecycle::Fate;
use crate::model::{Lifecycle, Member, Unit};
use crate::render::is_deployer;

/// What becomes of the deployer of a unit.
enum Standing {
    /// It is as the repository has it.
    Current,
    Deleted,
    /// All that it deploys is uninstalled and installed again. The sentence says why.
    Reinstalled(String),
    /// It may be deleted, and made anew if the repository still has it.
    AtRisk,
    /// It stays in the cluster as it was before the change, or is not created.
    Unchanged,
    /// One side of the unit that deploys it cannot be built.
    Hidden,
}

/// The two halves of what happens to a pair. An object that moves between two units has both.
#[derive(Default)]
struct Halves {
    leaving: Option<Outcome>,
    /// Whether it leaves because its deployer goes.
    is_uninstalled: bool,
    arriving: Applied,
}

/// A deployer: the folder of its cluster, and its kind, namespace and name.
type DeployerKey<'a> = (&'a Path, &'a str, Option<&'a str>, &'a str);

struct Walk<'s, 'a> {
    states: [&'s State<'a>; 2],
    units: &'s [UnitPair<'a>],
    pairs: &'s [Pair<'a>],
    fields: &'s [Vec<Field<'a>>],
    /// For each unit, the positions of the pairs that it has on either side.
    members: Vec<Vec<usize>>,
    /// Before and after, the position of the pair of each deployer that another one deploys.
    deployers: [FxHashMap<DeployerKey<'a>, usize>; 2],
    is_visited: Vec<bool>,
    halves: Vec<Halves>,
}

/// What is done to each of `pairs`, whose changed fields are `fields`.
pub fn effects<'a>(
    states: [&State<'a>; 2],
    units: &[UnitPair<'a>],
    pairs: &[Pair<'a>],
    fields: &[Vec<Field<'a>>],
) -> Vec<Applied> {
    let (mut members, mut deployers) = (vec![Vec::new(); units.len()], [FxHashMap::default(), FxHashMap::default()]);
    for (at, pair) in pairs.iter().enumerate() {
        members[pair.unit].push(at);
        if pair.earlier_unit != pair.unit {
            members[pair.earlier_unit].push(at);
        }
        for (side, known) in [&pair.before, &pair.after].into_iter().zip(&mut deployers) {
            let deployer = side.as_ref().filter(|it| is_deployer(it.scope.object));
            known.extend(deployer.and_then(|it| key(it.scope.unit, it.scope.object)).map(|key| (key, at)));
        }
    }
    let (is_visited, halves) = (vec![false; units.len()], pairs.iter().map(|_| Halves::default()).collect());
    let mut walk = Walk { states, units, pairs, fields, members, deployers, is_visited, halves };
    (0..units.len()).for_each(|unit| walk.visit(unit));
    let mut all = Vec::new();
    for (halves, pair) in walk.halves.into_iter().zip(pairs) {
        let outcome = halves.outcome(pair);
        let is_refused = outcome.as_ref().is_some_and(|it| it.effect == Effect::Refused);
        all.push(Applied { outcome, refusals: if is_refused { halves.arriving.refusals } else { Vec::new() } });
    }
    delete_contents(pairs, &mut all);
    all
}

fn key<'a>(unit: &'a Unit, deployer: &'a Object) -> Option<DeployerKey<'a>> {
    Some((&unit.cluster.as_ref()?.folder, deployer.kind(), deployer.namespace(), deployer.name()))
}

impl Halves {
    /// For an object that is both given up and applied, the two halves make one outcome.
    fn outcome(&self, pair: &Pair) -> Option<Outcome> {
        let Some(leaving) = &self.leaving else { return self.arriving.outcome.clone() };
        let is_applied = self.arriving.outcome.as_ref().is_none_or(|it| it.effect != Effect::Skipped);
        match leaving.effect {
            _ if pair.after.is_none() => Some(leaving.clone()),
            Effect::Deleted if is_applied && self.is_uninstalled => {
                Some(Outcome::new(Effect::Replaced, format!("{} Then it is made anew.", leaving.reason)))
            }
            Effect::Deleted if is_applied && pair.is_leaving() => {
                let reason = "It moves to another deployer. If the old one syncs first, it is deleted and made anew.";
                Some(Outcome::new(Effect::Unknown, reason))
            }
            Effect::Deleted | Effect::Unknown => Some(leaving.clone()),
            _ => self.arriving.outcome.clone(),
        }
    }
}

impl<'s, 'a> Walk<'s, 'a> {
    fn visit(&mut self, at: usize) {
        // A root may deploy itself.
        if std::mem::replace(&mut self.is_visited[at], true) {
            return;
        }
        let (units, standing) = (self.units[at], self.standing(at));
        let own = std::mem::take(&mut self.members[at]);
        let is_arriving = |it: &&usize| self.pairs[**it].unit == at && self.pairs[**it].after.is_some();
        let (mut arriving, mut leaving): (Vec<usize>, Vec<usize>) = own.iter().partition(is_arriving);
        arriving.retain(|it| !self.pairs[*it].is_hidden);
        leaving.retain(|it| self.pairs[*it].is_leaving() && !self.pairs[*it].is_hidden);
        let staying: Vec<usize> = arriving.iter().copied().filter(|it| self.pairs[*it].stays_in_unit()).collect();
        match standing {
            Standing::Current => self.sync(units, &arriving, &leaving),
            Standing::Deleted => {
                self.uninstall(&[leaving, staying].concat(), "");
                // If it seems to have objects still, they are in a folder that nothing deploys any more.
                arriving.iter().for_each(|it| self.halves[*it].is_uninstalled = false);
            }
            Standing::Reinstalled(reason) => {
                self.sync(units, &arriving, &[]);
                self.uninstall(&[leaving, staying].concat(), &reason);
            }
            Standing::AtRisk => {
                self.sync(units, &arriving, &leaving);
                let all = [leaving, staying].concat();
                let reason = "Its deployer may be deleted, and would delete it.";
                for at in all.into_iter().filter(|it| self.is_deleted_with_deployer(*it)).collect::<Vec<_>>() {
                    self.halves[at].leaving = Some(Outcome::new(Effect::Unknown, reason));
                }
            }
            Standing::Unchanged | Standing::Hidden if self.has_new_files(units) => {
                let reason = "Its deployer may stay as it was, and then builds the changed files with its old options.";
                self.doubt(&arriving, &leaving, reason);
            }
            Standing::Unchanged => self.hold(&arriving, &leaving, "Its deployer stays as it was, and so does this."),
            Standing::Hidden => {}
        }
    }

    fn standing(&mut self, at: usize) -> Standing {
        let units = self.units[at];
        let find =
            |unit: Option<&'a Unit>, side: usize| self.deployers[side].get(&key(unit?, unit?.deployer.as_ref()?)?);
        let mut effect = None;
        if let Some(&pair) = find(units.before, 0).or_else(|| find(units.after, 1)) {
            let Pair { unit, earlier_unit, is_hidden, .. } = self.pairs[pair];
            [earlier_unit, unit].into_iter().for_each(|it| self.visit(it));
            effect = self.halves[pair].outcome(&self.pairs[pair]).map(|it| it.effect);
            let is_on_one_side = self.pairs[pair].before.is_none() || self.pairs[pair].after.is_none();
            if (is_hidden || (is_on_one_side && effect.is_none() && unit != at)) && units.has_other_deployer() {
                return Standing::Hidden;
            }
        }
        match (effect, units.after) {
            (Some(Effect::Orphaned | Effect::Skipped), _) if units.has_other_deployer() => Standing::Unchanged,
            (Some(Effect::Unknown), _) if units.before.is_some() => Standing::AtRisk,
            (Some(Effect::Deleted), _) | (_, None) => Standing::Deleted,
            (Some(Effect::Replaced), _) => Standing::Reinstalled("Its deployer is made anew. ".to_owned()),
            _ => units.new_identity().map_or(Standing::Current, |name| {
                Standing::Reinstalled(format!("Its release has another {name}, and so is uninstalled first. "))
            }),
        }
    }

    /// Whether the files that the deployer has built so far have changed, and still give it something to build.
    fn has_new_files(&self, units: UnitPair<'a>) -> bool {
        let ([before, after], Some(unit)) = (self.states, units.before) else { return false };
        before.changed_inputs(unit, after).next().is_some() && before.own_inputs(unit).any(|it| after.has(it, before))
    }

    fn arrival(&self, at: usize) -> Option<Arrival<'s, 'a>> {
        let pair = &self.pairs[at];
        let (old, new, fields) = (pair.before.as_ref(), pair.after.as_ref()?, &self.fields[at]);
        Some(Arrival { old, new, fields, is_from_other_unit: pair.is_leaving() })
    }

    fn sync(&mut self, units: UnitPair<'a>, arriving: &[usize], leaving: &[usize]) {
        let Some(unit) = units.after else { return };
        let lifecycle = self.states[1].workspace.reader().lifecycle_of(unit);
        if let Some(reason) = pause(lifecycle, units) {
            return self.hold(arriving, leaving, reason);
        }
        let is_stale = self.has_stale_chart(lifecycle, units);
        if is_stale && !units.has_other_deployer() && units.before.is_some_and(|it| it.request == unit.request) {
            return self.hold(
                arriving,
                leaving,
                "Its chart keeps its version, so the edit is not applied. Raise the version.",
            );
        }
        let is_let_go = |at: &usize| match self.pairs[*at].before.as_ref().map(|it| lifecycle.removal.of(it.member)) {
            Some(fate @ Fate::AwaitsConfirmation(_)) => !self.holds_others(*at, fate),
            _ => false,
        };
        let leaving = &Vec::from_iter(leaving.iter().copied().filter(|it| !is_let_go(it)));
        let arrivals: Vec<Arrival> = arriving.iter().filter_map(|it| self.arrival(*it)).collect();
        let removed: Vec<&Member> =
            leaving.iter().filter_map(|it| self.pairs[*it].before.as_ref()).map(|it| it.member).collect();
        let (applied, outcomes) = sync::run(lifecycle, &arrivals, &removed, units.is_upgraded);
        for (at, mut applied) in arriving.iter().zip(applied) {
            // What a tool applies only when it installs a release, it applies to a new one.
            if units.before.is_none() && is_applied_by_install(&self.pairs[*at]) {
                applied.outcome = Some(Outcome::plain(Effect::Created));
            }
            self.halves[*at].arriving = applied;
        }
        for (at, outcome) in leaving.iter().zip(outcomes) {
            self.halves[*at].leaving = Some(match units.has_other_destination() {
                true => {
                    Outcome::new(Effect::Orphaned, "Its deployer turns to another cluster, and leaves it in this one.")
                }
                false => with_root_deleted(outcome, &self.pairs[*at]),
            });
        }
        if is_stale {
            self.doubt(
                arriving,
                leaving,
                "Its chart keeps its version, so the new values are applied to the old chart.",
            );
        }
    }

    /// Whether a chart is edited under a version that its tool has already packaged.
    fn has_stale_chart(&self, lifecycle: &Lifecycle, units: UnitPair<'a>) -> bool {
        let ([before, after], Some(old), Some(new)) = (self.states, units.before, units.after) else { return false };
        let earlier = old.lifecycle.as_ref().and_then(|it| it.packaged_chart.as_ref());
        let Some(((folder, version), (old_folder, old_version))) = lifecycle.packaged_chart.as_ref().zip(earlier)
        else {
            return false;
        };
        version == old_version
            && folder.strip_prefix(after.root).ok() == old_folder.strip_prefix(before.root).ok()
            && (after.changed_inputs(new, before).any(|it| it.starts_with(folder))
                || before.changed_inputs(old, after).any(|it| it.starts_with(old_folder)))
    }

    /// Nothing is applied or deleted.
    fn hold(&mut self, arriving: &[usize], leaving: &[usize], reason: &str) {
        for &at in arriving {
            self.halves[at].arriving = self.arrival(at).map(|it| it.skipped(reason)).unwrap_or_default();
        }
        leaving.iter().for_each(|at| self.halves[*at].leaving = Some(Outcome::new(Effect::Orphaned, reason)));
    }

    fn doubt(&mut self, arriving: &[usize], leaving: &[usize], reason: &str) {
        let outcome = Some(Outcome::new(Effect::Unknown, reason));
        for &at in arriving.iter().filter(|it| self.arrival(**it).is_some_and(|it| it.is_changed())).collect::<Vec<_>>()
        {
            self.halves[at].arriving = Applied { outcome: outcome.clone(), refusals: Vec::new() };
        }
        leaving.iter().for_each(|at| self.halves[*at].leaving.clone_from(&outcome));
    }

    fn uninstall_fate(&self, at: usize) -> Option<Fate> {
        let old = self.pairs[at].before.as_ref()?;
        Some(old.workspace.reader().lifecycle_of(old.scope.unit).uninstall.of(old.member))
    }

    fn is_deleted_with_deployer(&self, at: usize) -> bool {
        matches!(self.uninstall_fate(at), Some(Fate::Deleted(_)))
    }

    /// Whether other deletions wait for this one. An object that another deployer takes over needs no confirmation.
    fn holds_others(&self, at: usize, fate: Fate) -> bool {
        matches!(fate, Fate::AwaitsConfirmation(_)) && self.pairs[at].after.is_none()
    }

    /// `cause` goes before each reason.
    fn uninstall(&mut self, all: &[usize], cause: &str) {
        let fates: Vec<Option<Fate>> = all.iter().map(|it| self.uninstall_fate(*it)).collect();
        let awaited = all.iter().zip(&fates).find_map(|(at, fate)| fate.filter(|it| self.holds_others(*at, *it)));
        for (&at, fate) in all.iter().zip(fates) {
            let Some(fate) = fate else { continue };
            let fate = if matches!(fate, Fate::Deleted(_)) { awaited.unwrap_or(fate) } else { fate };
            let mut outcome = with_root_deleted(fate.into(), &self.pairs[at]);
            outcome.reason.insert_str(0, cause);
            (self.halves[at].leaving, self.halves[at].is_uninstalled) = (Some(outcome), true);
        }
    }
}

fn is_applied_by_install(pair: &Pair) -> bool {
    let is_of_chart = |it: &&Deployed| it.scope.unit.lifecycle.as_ref().is_some_and(|it| it.counts_revisions);
    let Some(new) = pair.after.as_ref().filter(is_of_chart) else { return false };
    let hook = new.scope.object.root().at("metadata.annotations").get("helm.sh/hook").text();
    pair.before.is_none()
        && (hook.contains("-install") || new.member.history().chart.as_ref().is_some_and(|it| it.is_from_crds))
}

/// Whoever removes a root deployer from the repository is taken to delete it, which is the graver of the two cases.
fn with_root_deleted(outcome: Outcome, pair: &Pair) -> Outcome {
    match &pair.before {
        Some(old)
            if outcome.effect == Effect::Unknown
                && old.scope.unit.lifecycle.is_none()
                && is_deployer(old.scope.object) =>
        {
            Outcome::new(Effect::Deleted, "It is not known what applies it, so it is taken to be deleted.")
        }
        _ => outcome,
    }
}

/// Why the tool does not sync the unit as it is now.
fn pause(lifecycle: &Lifecycle, units: UnitPair) -> Option<&'static str> {
    let unit = units.after?;
    if unit.deployer.is_some() && unit.has_failed() && !units.before.is_some_and(Unit::has_failed) {
        return Some("Its deployer can no longer be built, so nothing of it is applied.");
    }
    let is_empty = || unit.is_complete && unit.members().all(|it| !lifecycle.applying.of(it).is_tracked());
    if lifecycle.pause.is_none() && lifecycle.pause_when_empty.is_some() && is_empty() {
        return lifecycle.pause_when_empty;
    }
    lifecycle.pause
}

/// A Namespace takes its objects with it, and a CRD those of its kind, whatever their own deployers do.
fn delete_contents(pairs: &[Pair], all: &mut [Applied]) {
    let is_gone =
        |it: &Applied| it.outcome.as_ref().is_some_and(|it| matches!(it.effect, Effect::Deleted | Effect::Replaced));
    let gone =
        pairs.iter().zip(&*all).filter(|(_, applied)| is_gone(applied)).filter_map(|(pair, _)| pair.before.as_ref());
    let holders: Vec<&Deployed> =
        gone.filter(|it| matches!(it.scope.object.built_in_kind(), "Namespace" | "CustomResourceDefinition")).collect();
    for (pair, applied) in pairs.iter().zip(all) {
        if is_gone(applied) {
            continue;
        }
        let Some(old) = pair.before.as_ref() else { continue };
        if let Some(holder) = holders.iter().find(|it| holds(it, old)) {
            let reason = format!("Its {} is deleted, and takes it along.", holder.scope.object.kind());
            *applied = Applied { outcome: Some(Outcome::new(Effect::Deleted, reason)), refusals: Vec::new() };
        }
    }
}

fn holds(holder: &Deployed, other: &Deployed) -> bool {
    let (own, unit, object) = (holder.scope.object, holder.scope.unit, other.scope.object);
    let is_same_cluster = match &unit.cluster {
        Some(cluster) => other.scope.unit.cluster.as_ref() == Some(cluster),
        None => other.scope.unit.id == unit.id,
    };
    is_same_cluster
        && match own.built_in_kind() {
            "Namespace" => object.is_placed() && object.effective_namespace() == own.name(),
            _ => {
                own.spec().get("group").text() == object.group() && own.spec().at("names.kind").text() == object.kind()
            }
        }
}
