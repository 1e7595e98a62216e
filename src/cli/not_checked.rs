//! What a command did not look into, so that "no findings" never stands for "not seen".

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use super::load::Loaded;
use super::names::{Names, line_of};
use super::terminal::count;
use crate::compare::{Unseen, UnseenReason};
use crate::model::{File, Gap, GapReason, Unit, guard};
use crate::phrase::{self, code};
use crate::render::other_tools;
use crate::secrets::Secrets;
use crate::text::visible;
use crate::vfs::Failure;
use crate::workspace::{Scope, Workspace};
use crate::yaml::Place;

/// How many places the text output names for one reason.
const MOST_SHOWN: usize = 3;

const NOT_DEPLOYED: &str = "not-deployed";
const POLICY_SKIPPED: &str = "policy-skipped";
const NO_SCHEMA: &str = "no-schema";

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct NotChecked {
    pub file: String,
    pub line: u32,
    pub reason: &'static str,
    pub message: String,
}

impl NotChecked {
    /// A gap in a file that is not the user's, such as a pulled chart, is shown on the deployer that leads there.
    pub fn new(workspace: &Workspace, unit: &Unit, gap: &Gap, names: &Names, secrets: &Secrets) -> Self {
        let place = workspace.editable_place(unit, gap.place.clone());
        Self::at(workspace, &place, names, gap.reason.name(), gap.message.show(secrets))
    }

    fn at(workspace: &Workspace, place: &Place, names: &Names, reason: &'static str, message: String) -> Self {
        Self { file: names.of(&place.file), line: line_of(workspace, place).unwrap_or(1), reason, message }
    }

    pub fn of_change(unseen: &Unseen, names: &Names, secrets: &Secrets) -> Self {
        let line = unseen.place.as_ref().and_then(|place| line_of(unseen.workspace, place));
        let reason = match unseen.reason {
            UnseenReason::Gap(reason) => reason.name(),
            UnseenReason::NotDeployed => NOT_DEPLOYED,
        };
        Self { file: names.of(&unseen.file), line: line.unwrap_or(1), reason, message: unseen.message.show(secrets) }
    }

    pub fn unreadable(failure: &Failure, names: &Names) -> Self {
        let message = format!("This could not be read: {}.", failure.reason);
        Self { file: names.of(&failure.path), line: 1, reason: GapReason::NotFollowed.name(), message }
    }

    /// `kind` is that of an object in `file`, or of one that the file leads to.
    pub fn without_schema(workspace: &Workspace, file: &File, kind: &(String, String), names: &Names) -> Self {
        let (kind, api_version) = kind;
        let own = file.objects().find(|it| it.kind() == kind);
        let root = own.map_or(file.stream.documents()[0].tree.root(), |it| it.root());
        let message = format!("There is no schema for {} in {}. Run `podsight pull`.", code(kind), code(api_version));
        Self::at(workspace, &root.get("kind").mark(), names, NO_SCHEMA, message)
    }

    /// Whether `--fail-if not-checked` counts it. Missing schemas have `--require-schemas`.
    pub fn fails(&self) -> bool {
        ![NOT_DEPLOYED, NO_SCHEMA].contains(&self.reason)
    }
}

/// What is not deployed, and what could not be followed of the rest.
pub fn unseen(loaded: &Loaded, secrets: &Secrets) -> BTreeSet<NotChecked> {
    let (mut all, names) = (BTreeSet::new(), &loaded.names);
    for (workspace, unit) in loaded.units() {
        let workspace = &loaded.workspaces[workspace];
        all.extend(unit.gaps.iter().map(|gap| NotChecked::new(workspace, unit, gap, names, secrets)));
    }
    for target in &loaded.targets {
        for gap in other_tools::in_file(&target.file) {
            let (workspace, unit) = (&loaded.workspaces[target.workspace], target.file.own_unit());
            all.insert(NotChecked::new(workspace, unit, &gap, names, secrets));
        }
    }
    for (path, message) in &loaded.not_followed {
        all.insert(NotChecked { file: names.of(path), line: 1, reason: "not-followed", message: message.clone() });
    }
    for (target, reason) in loaded.passed_over.iter().filter(|(it, _)| is_worth_naming(loaded, it)) {
        let (file, message) = (names.of(target.file.path()), reason.sentence().to_owned());
        all.insert(NotChecked { file, line: 1, reason: NOT_DEPLOYED, message });
    }
    all
}

fn is_worth_naming(loaded: &Loaded, target: &super::load::Target) -> bool {
    target.file.is_manifest() || !loaded.workspaces[target.workspace].is_plain(&target.file)
}

/// One entry for each object that a policy applies to but could not judge, and for policies that are out of reach.
pub fn skipped_policies(loaded: &Loaded) -> BTreeSet<NotChecked> {
    let units = loaded.units();
    let of_unit = |(workspace, unit): (usize, &Unit)| {
        let (workspace, mut found) = (&loaded.workspaces[workspace], Vec::new());
        for unsearched in workspace.unsearched_for_policies(unit) {
            // A unit that is checked names its own gaps.
            if units.iter().all(|(_, it)| it.id != unsearched.unit) {
                let message = "This is not available, so any policies that it deploys are skipped.".to_owned();
                found.push(NotChecked::at(workspace, &unsearched.place, &loaded.names, POLICY_SKIPPED, message));
            }
        }
        for member in unit.members().filter(|it| !it.is_fragment) {
            let scope = Scope::new(workspace, unit, &member.object);
            if !scope.can_be_judged() {
                continue;
            }
            for skip in &scope.review().skipped {
                let (name, kind) = (code(skip.policy.name()), member.object.kind());
                let message = format!("Policy {name} {}, so it is skipped for this {kind}.", skip.reason());
                found.push(NotChecked::at(workspace, &scope.home(), &loaded.names, POLICY_SKIPPED, message));
            }
        }
        found
    };
    let guarded = |it: (usize, &Unit)| guard::guarded(&it.1.id.file, || of_unit(it)).unwrap_or_default();
    units.par_iter().copied().flat_map_iter(guarded).collect()
}

/// The first few entries of each reason, and how many more there are. What is not deployed is left out.
pub fn gaps_text(all: &BTreeSet<NotChecked>) -> String {
    let mut out = String::new();
    for reason in BTreeSet::from_iter(all.iter().filter(|it| it.fails()).map(|it| it.reason)) {
        let own: Vec<&NotChecked> = all.iter().filter(|it| it.reason == reason).collect();
        for entry in own.iter().take(MOST_SHOWN) {
            out += &visible(&format!("Not checked: {}:{}: {}", entry.file, entry.line, entry.message));
            out.push('\n');
        }
        if own.len() > MOST_SHOWN {
            let more = own.len() - MOST_SHOWN;
            out += &format!("Not checked: {more} more for the reason `{reason}`; --format json lists them all.\n");
        }
    }
    out
}

/// [`gaps_text`], and one line for what is not deployed.
pub fn text(all: &BTreeSet<NotChecked>, loaded: &Loaded) -> String {
    let mut out = gaps_text(all);
    let mut counts = BTreeMap::<_, usize>::new();
    for (_, reason) in loaded.passed_over.iter().filter(|(it, _)| is_worth_naming(loaded, it)) {
        *counts.entry(*reason).or_default() += 1;
    }
    if !counts.is_empty() {
        let parts = phrase::list(counts.iter().map(|(reason, files)| format!("{files} {}", reason.label())), "and");
        let files = count(counts.values().sum::<usize>(), "file");
        out += &format!("Passed over {files} that nothing deploys: {parts}. --all includes them.\n");
    }
    out
}
