//! One sync of one unit: what its tool does with each object, as its lifecycle says.

use super::effect::{Effect, Outcome};
use super::fields::Field;
use super::immutable::{self, Cause, Refusal};
use super::pairing::Deployed;
use super::{method, policies};
use crate::model::lifecycle::{Applying, Fate, Force, Method, OnRefusal, Trigger, steps_of};
use crate::model::{Lifecycle, Member};

/// An object that the unit has after the change.
pub struct Arrival<'s, 'a> {
    /// The live object, which another unit may have made.
    pub old: Option<&'s Deployed<'a>>,
    pub new: &'s Deployed<'a>,
    pub fields: &'s [Field<'a>],
    pub is_from_other_unit: bool,
}

/// What a sync does with an arrival. There is no outcome if it stays as it is, and that is as the repository has it.
#[derive(Default)]
pub struct Applied {
    pub outcome: Option<Outcome>,
    pub refusals: Vec<Refusal>,
}

/// A phase and a wave.
type Stage = (i8, i64);

/// The first stage that a sync does not get past.
#[derive(Clone, Copy)]
struct Barrier {
    stage: Stage,
    /// Whether nothing of that stage itself is done.
    is_inclusive: bool,
    reason: &'static str,
}

impl Barrier {
    fn holds_back(self, stage: Stage) -> bool {
        stage > self.stage || (stage == self.stage && self.is_inclusive)
    }
}

/// The outcomes of the arrivals and of the `removed` objects, in their orders.
pub fn run(
    lifecycle: &Lifecycle,
    arrivals: &[Arrival],
    removed: &[&Member],
    has_new_input: bool,
) -> (Vec<Applied>, Vec<Outcome>) {
    let is_started = match &lifecycle.trigger {
        Trigger::Input => has_new_input || arrivals.iter().any(Arrival::is_changed) || !removed.is_empty(),
        Trigger::Difference(counts) => {
            removed.iter().any(|it| counts.of(it)) || arrivals.iter().any(|it| it.is_a_difference(lifecycle))
        }
    };
    let fates: Vec<Fate> = removed.iter().map(|it| lifecycle.removal.of(it)).collect();
    if !is_started {
        let idle = |it: &Arrival| it.skipped("This change alone starts no sync. The next one applies it.");
        let kept = |fate: Fate| match fate {
            Fate::Deleted(_) => {
                Outcome::new(Effect::Orphaned, "This change alone starts no sync. The next one deletes it.")
            }
            other => other.into(),
        };
        return (arrivals.iter().map(idle).collect(), fates.into_iter().map(kept).collect());
    }
    let mut applied: Vec<Applied> = arrivals.iter().map(|it| policies::admit(it, it.apply(lifecycle))).collect();
    let stages = removal_stages(lifecycle, removed);
    let Some(barrier) = barrier(lifecycle, arrivals, &applied, (&fates, &stages)) else {
        return (applied, fates.into_iter().map(Outcome::from).collect());
    };
    for (arrival, applied) in arrivals.iter().zip(&mut applied) {
        // A refusal that the sync does not reach is waiting all the same.
        if applied.refusals.is_empty() && barrier.holds_back(stage(lifecycle, arrival.new.member)) {
            let was_skipped = applied.outcome.as_ref().is_some_and(|it| it.effect == Effect::Skipped);
            if !was_skipped {
                *applied = arrival.skipped(barrier.reason);
            }
        }
    }
    let outcome = |(fate, stage): (Fate, Stage)| match fate {
        Fate::Deleted(_) if barrier.holds_back(stage) => {
            Outcome::new(Effect::Skipped, format!("{} Once the sync gets through, it is deleted.", barrier.reason))
        }
        other => other.into(),
    };
    (applied, fates.into_iter().zip(stages).map(outcome).collect())
}

fn barrier(
    lifecycle: &Lifecycle,
    arrivals: &[Arrival],
    applied: &[Applied],
    removals: (&[Fate], &[Stage]),
) -> Option<Barrier> {
    let mut all = Vec::new();
    for (fate, stage) in removals.0.iter().zip(removals.1) {
        if matches!(fate, Fate::AwaitsConfirmation(_)) {
            let reason = "The sync waits until somebody confirms a deletion.";
            all.push(Barrier { stage: *stage, is_inclusive: true, reason });
        }
    }
    for (arrival, applied) in arrivals.iter().zip(applied) {
        let fails = applied.refusals.iter().any(|it| it.cause != Cause::PolicyForPods);
        if fails && lifecycle.order.on_refusal != OnRefusal::GoesOn {
            let is_inclusive = lifecycle.order.on_refusal == OnRefusal::AppliesNothing;
            let reason = "The sync stops at a refused update before it gets to this.";
            all.push(Barrier { stage: stage(lifecycle, arrival.new.member), is_inclusive, reason });
        }
    }
    all.into_iter().min_by_key(|it| (it.stage, !it.is_inclusive))
}

fn stage(lifecycle: &Lifecycle, member: &Member) -> Stage {
    let annotations = member.object.root().at("metadata.annotations");
    let wave = lifecycle.order.wave_keys.iter().find_map(|key| annotations.get(key).text().parse().ok());
    (lifecycle.order.phase.of(member), wave.unwrap_or_default())
}

/// What was applied last is deleted first, so the waves that have removals trade places.
fn removal_stages(lifecycle: &Lifecycle, removed: &[&Member]) -> Vec<Stage> {
    let own: Vec<i64> = removed.iter().map(|it| stage(lifecycle, it).1).collect();
    let mut waves = own.clone();
    waves.sort_unstable();
    waves.dedup();
    let mirrored = |wave: i64| waves[waves.len() - 1 - waves.partition_point(|it| *it < wave)];
    let stage = |(member, wave)| (0, if lifecycle.order.deletes_last.of(member) { i64::MAX } else { mirrored(wave) });
    removed.iter().copied().zip(own).map(stage).collect()
}

impl<'a> Arrival<'_, 'a> {
    pub fn is_changed(&self) -> bool {
        self.old.is_none() || !self.fields.is_empty()
    }

    /// It is not applied, which is worth a word only if it has changed.
    pub fn skipped(&self, reason: &str) -> Applied {
        Applied { outcome: self.is_changed().then(|| Outcome::new(Effect::Skipped, reason)), refusals: Vec::new() }
    }

    /// Whether the lifecycle ignores a field, and if so, whether that is certain.
    fn ignoring(&self, lifecycle: &Lifecycle, field: &Field) -> Option<bool> {
        if lifecycle.ignored.is_empty() {
            return None;
        }
        lifecycle.ignoring(self.new.scope.object, &steps_of(&field.path)).map(|it| it.is_certain)
    }

    fn is_a_difference(&self, lifecycle: &Lifecycle) -> bool {
        // Replacing keeps no record of what was sent, so a key that is taken out looks like one that the server added.
        let is_unseen = |field: &Field| {
            let is_removed_key = field.after.is_none() && field.old.key().is_written();
            is_removed_key && lifecycle.method.of(self.new.member) == Method::Replace
        };
        let counts = |field: &Field| self.ignoring(lifecycle, field) != Some(true) && !is_unseen(field);
        lifecycle.applying.of(self.new.member).is_tracked()
            && (self.old.is_none() || self.is_from_other_unit || self.fields.iter().any(counts))
    }

    /// What the tool and the server do with it, before any policy has its say.
    fn apply(&self, lifecycle: &Lifecycle) -> Applied {
        let done = |effect, reason| Applied { outcome: Some(Outcome::new(effect, reason)), refusals: Vec::new() };
        let member = self.new.member;
        match (lifecycle.applying.of(member), self.old) {
            (Applying::Never(reason), _) | (Applying::OnlyIfAbsent(reason), Some(_)) => self.skipped(reason),
            (Applying::Fails(reason), _) if lifecycle.sends_unchanged || self.is_changed() => {
                let object = self.new.scope.object;
                let refusals = vec![method::refusal(object, object.root().at("metadata.name"), reason.to_owned())];
                Applied { outcome: Some(Outcome::plain(Effect::Refused)), refusals }
            }
            (Applying::TransientHook, _) if !self.is_changed() => Applied::default(),
            (Applying::TransientHook, _) => {
                done(Effect::Created, "It is a hook, which is made and deleted once it has run.")
            }
            (Applying::Hook, Some(_)) => done(Effect::Replaced, "It is a hook, so it is made anew and runs again."),
            // With a new hash in its name it is another object.
            (_, Some(_)) if member.history().has_hash && self.is_changed() => done(Effect::Created, ""),
            (_, Some(old)) => self.update(lifecycle, old),
            (_, None) => {
                let refusals = method::refusals(None, self.new.scope.object, lifecycle.method.of(member));
                let effect = if refusals.is_empty() { Effect::Created } else { Effect::Refused };
                Applied { outcome: Some(Outcome::plain(effect)), refusals }
            }
        }
    }

    fn update(&self, lifecycle: &Lifecycle, old: &Deployed<'a>) -> Applied {
        let done = |effect, reason| Applied { outcome: Some(Outcome::new(effect, reason)), refusals: Vec::new() };
        if !lifecycle.sends_unchanged && !self.is_a_difference(lifecycle) {
            return self.skipped("Its deployer ignores the fields that change.");
        }
        // A mark on the live object counts as much as one on the new.
        let members = [self.new.member, old.member];
        let force = members.map(|it| lifecycle.force.of(it));
        let is_replacing = members.iter().any(|it| lifecycle.method.of(it) == Method::Replace);
        let method = if is_replacing { Method::Replace } else { lifecycle.method.of(self.new.member) };
        if force.contains(&Force::Always) {
            return done(Effect::Replaced, "It is marked to be deleted and made anew at each sync.");
        }
        let is_sent = |field: &&Field| !lifecycle.keeps_ignored || self.ignoring(lifecycle, field).is_none();
        let sent: Vec<Field> = self.fields.iter().filter(is_sent).cloned().collect();
        let mut refusals = Vec::new();
        if !sent.is_empty() {
            refusals = immutable::refusals(old.scope.object, &self.new.scope, &sent);
        }
        if refusals.is_empty() && (!sent.is_empty() || is_replacing) {
            refusals = method::refusals(Some(old.scope.object), self.new.scope.object, method);
        }
        match refusals.is_empty() {
            false if force.contains(&Force::WhenRefused) => {
                done(Effect::Replaced, "The server refuses the update, so it is deleted and made anew.")
            }
            false => Applied { outcome: Some(Outcome::plain(Effect::Refused)), refusals },
            true if method::is_refused_once_bound(self.new.scope.object, method) => {
                done(Effect::Unknown, "Its tool replaces it as a whole, which the server refuses once it is bound.")
            }
            true if !sent.is_empty() => done(Effect::Updated, ""),
            true if self.fields.iter().any(|it| self.ignoring(lifecycle, it) == Some(false)) => {
                done(Effect::Unknown, "Its deployer may ignore the fields that change.")
            }
            true => self.skipped("Its deployer ignores the fields that change."),
        }
    }
}
