//! Narrowing a comparison to the units that a change touches, so that no other is built or checked.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::change::{Action, Change, Comparison};
use super::edits::Edits;
use super::effect::Effect;
use super::restarts;
use super::units::State;
use crate::kube::Object;
use crate::model::{File, UnitId, guard};
use crate::policy;
use crate::render::{ChangedPath, Focus, Reach, is_deployer};
use crate::workspace::{Scope, Workspace};
use crate::yaml::Node;

/// Two states in which only the touched units are judged.
pub struct Narrowed<'a> {
    workspaces: [Workspace; 2],
    root: &'a Path,
    /// For each side, the files that were asked about and whose findings may differ.
    files: [Vec<&'a File>; 2],
    /// For each side, the recipes of the other units that the change has an effect on.
    recipes: [Vec<&'a File>; 2],
}

/// One side of the search.
struct Side<'s, 'a> {
    state: &'s State<'a>,
    reach: Reach<'a>,
    /// The units of each file that is asked about.
    units: Vec<Vec<UnitId>>,
    every_unit: OnceLock<BTreeSet<UnitId>>,
}

fn units_of<'a>(workspace: &'a Workspace, file: &'a File) -> Vec<UnitId> {
    // The comparison will meet the same bug.
    let own = || vec![UnitId { file: file.path().clone(), variant: None }];
    guard::guarded(file.path(), || workspace.reader().judged_unit_ids(file)).unwrap_or_else(own)
}

impl<'s, 'a> Side<'s, 'a> {
    fn new(state: &'s State<'a>) -> Self {
        let units = state.files.par_iter().map(|file| units_of(state.workspace, file)).collect();
        Self { state, reach: Reach::new(state.workspace.reader()), units, every_unit: OnceLock::new() }
    }

    /// Those outside the PATHs too.
    fn every_unit(&self) -> &BTreeSet<UnitId> {
        let workspace = self.state.workspace;
        self.every_unit.get_or_init(|| {
            let files = workspace.files().filter(|it| it.is_manifest() && workspace.not_deployed(it).is_none());
            files.flat_map(|file| units_of(workspace, file)).collect()
        })
    }

    fn is_plain(&self, unit: &UnitId) -> bool {
        self.state.workspace.file(&unit.file).is_some_and(|it| self.state.workspace.is_plain(it))
    }
}

impl<'a> Narrowed<'a> {
    /// The two states have one root, and share what they have built of the files that are the same.
    pub fn new(before: &State<'a>, after: &State<'a>, edits: &Edits) -> Self {
        let sides = [Side::new(before), Side::new(after)];
        let mut focus = touched(&sides, edits);
        loop {
            let narrowed = Self::on(&sides, &focus, edits);
            let count = focus.len();
            let [before, after] = narrowed.states();
            for change in &Comparison::changes_between(&before, &after) {
                focus.extend(affected_by(change, &sides));
            }
            if focus.len() == count {
                return narrowed;
            }
        }
    }

    fn on(sides: &[Side<'_, 'a>; 2], focus: &FxHashSet<UnitId>, Edits(edits): &Edits) -> Self {
        let edited: FxHashSet<&Path> = edits.iter().flat_map(|it| it.file.paths()).collect();
        let has_problems = |path: &Path| {
            !edits.is_empty() && sides.iter().any(|it| it.state.workspace.reader().has_deployer_problems(path))
        };
        let is_in_focus = |units: &[UnitId]| units.iter().any(|it| focus.contains(it));
        let files_in_focus = sides.iter().flat_map(|it| it.state.files.iter().zip(&it.units));
        let paths: FxHashSet<&Path> = files_in_focus.filter(|it| is_in_focus(it.1)).map(|it| &**it.0.path()).collect();
        let matters = |path: &Path| paths.contains(path) || edited.contains(path) || has_problems(path);
        Self {
            workspaces: sides.each_ref().map(|it| it.state.workspace.with_focus(Focus::on(focus.clone()))),
            root: sides[1].state.root,
            files: sides.each_ref().map(|it| it.state.files.iter().copied().filter(|it| matters(it.path())).collect()),
            recipes: sides.each_ref().map(|side| {
                let asked: FxHashSet<&UnitId> = sides.iter().flat_map(|it| it.units.iter().flatten()).collect();
                let others = focus.iter().filter(|it| !asked.contains(it));
                others.filter_map(|it| side.state.workspace.file(&it.file)).map(|it| &**it).collect()
            }),
        }
    }

    /// Before and after, for comparing objects.
    pub fn states(&self) -> [State<'_>; 2] {
        [0, 1].map(|side| {
            let files = [&self.files[side][..], &self.recipes[side]].concat();
            State { workspace: &self.workspaces[side], root: self.root, files }
        })
    }

    /// Before and after, with only the files that were asked about.
    pub fn asked_states(&self) -> [State<'_>; 2] {
        [0, 1].map(|side| State { workspace: &self.workspaces[side], root: self.root, files: self.files[side].clone() })
    }
}

/// The units that may be built or judged otherwise after the edits.
fn touched([before, after]: &[Side; 2], Edits(edits): &Edits) -> FxHashSet<UnitId> {
    let [old, new] = [before, after].map(|side| FxHashSet::from_iter(side.units.iter().flatten()));
    let changed: Vec<ChangedPath> = edits.iter().flat_map(|it| it.file.paths()).map(ChangedPath::new).collect();
    let governs = |side: &Side| {
        let mut paths = edits.iter().flat_map(|it| it.file.paths());
        paths.any(|path| governs_others(side.state, path))
    };
    let is_everything = governs(before) || governs(after);
    let is_touched = |unit: &&UnitId| {
        let is_untouched = || guard::guarded(&unit.file, || after.reach.is_untouched(&before.reach, unit, &changed));
        is_everything || !old.contains(unit) || !new.contains(unit) || is_untouched() != Some(true)
    };
    let all: Vec<&UnitId> = old.union(&new).copied().collect();
    let mut touched: FxHashSet<UnitId> = all.par_iter().copied().filter(is_touched).cloned().collect();
    // Plain files see each other.
    let is_plain = |unit: &UnitId| before.is_plain(unit) || after.is_plain(unit);
    if touched.iter().any(is_plain) {
        touched.extend(all.into_iter().filter(|it| is_plain(it)).cloned());
    }
    touched
}

/// Whether the file at `path` has a part in how the objects of other units are rendered or judged.
fn governs_others(state: &State, path: &Path) -> bool {
    let is_definition = |file: &&File| file.settings.definition_paths().any(|it| path.starts_with(it));
    if state.files.iter().any(is_definition) || state.workspace.has_definitions_at(path) {
        return true;
    }
    let is_parameter = |object: &Object| {
        let mut all = state.workspace.files().flat_map(|it| it.objects());
        let names_it = |node: Node| node.name() == "configMap" && node.get("name").text() == object.name();
        all.any(|it| {
            it.spec().at("paramKind.kind").str() == Some(object.kind())
                || (it.group() == "kyverno.io" && it.spec().descendants().any(names_it))
        })
    };
    let governs = |object: &Object| {
        object.kind() == "CustomResourceDefinition"
            || object.kind().contains("AdmissionPolicy")
            || object.group().ends_with("kyverno.io")
            || (object.pod_template().is_none() && is_parameter(object))
    };
    state.workspace.file(path).is_some_and(|file| file.objects().any(|it| governs(it)))
}

/// The units that a change has an effect on, though they are built as before.
fn affected_by(change: &Change, sides: &[Side; 2]) -> Vec<UnitId> {
    let Scope { object, unit, .. } = change.scope;
    // An overlay or a chart's values can change a policy, though no file with a policy is edited.
    if policy::Kind::of(object).is_some() {
        return sides.iter().flat_map(|side| side.every_unit().iter().cloned()).collect();
    }
    let may_go = matches!(change.effect, Effect::Deleted | Effect::Replaced | Effect::Unknown);
    let takes_others_along = match object.built_in_kind() {
        "Namespace" | "CustomResourceDefinition" => may_go,
        _ => may_go && is_deployer(object) && change.action != Action::Delete,
    };
    let competes_for_nodes = || object.pod_template().is_some() && !change.scope.fixed_machines().is_empty();
    if let Some(cluster) = &unit.cluster
        && (takes_others_along || competes_for_nodes())
    {
        let mut found = Vec::new();
        for side in sides {
            let is_there = |it: &&UnitId| side.reach.cluster(it).is_some_and(|it| it.folder == cluster.folder);
            found.extend(side.every_unit().iter().filter(is_there).cloned());
        }
        return found;
    }
    if change.has_new_data() { users_of(&change.scope, &sides[1]) } else { Vec::new() }
}

/// The other units whose workloads use a ConfigMap or a Secret.
fn users_of(settings: &Scope, side: &Side) -> Vec<UnitId> {
    let workspace = side.state.workspace;
    let has_user = |unit: &crate::model::Unit| {
        let mut workloads = unit.members().map(|it| Scope::new(workspace, unit, &it.object));
        workloads.any(|it| restarts::depends_on(&it, settings))
    };
    // One that its own unit has no use for is there for others, which may put its name together from parts.
    let is_shared = !has_user(settings.unit);
    let may_use = |unit: &UnitId| {
        let is_neighbour = is_shared && side.reach.is_released_in(unit, settings.key().namespace);
        *unit != settings.unit.id
            && restarts::are_deployed_together(settings, unit, side.reach.cluster(unit))
            && (is_neighbour || side.reach.may_name(unit, settings.object.name()))
    };
    let uses = |unit: &&UnitId| may_use(unit) && side.reach.unit(unit).is_some_and(has_user);
    side.every_unit().iter().filter(uses).cloned().collect()
}
