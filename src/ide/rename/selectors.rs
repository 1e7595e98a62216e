//! The places where a recipe or a patch picks something by its name, such as a patch's `target` or a merging generator.
//!
//! They leave no trace in what is built, and each tool has its own. So every likely one is changed, and then each is put
//! back unless the builds are the worse for it.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::trial::Trial;
use super::{Rename, overlap};
use crate::yaml::{Change, Node};

/// Each costs a build. Beyond these the rename is refused, if one that is left out matters.
const MOST_TRIED: usize = 200;

struct Candidate {
    change: Change,
    /// Whether the keys around it say that it is a name of the kind that is being renamed.
    states_kind: bool,
}

pub fn needed(rename: &Rename, certain: &[Change]) -> Vec<Change> {
    let mut kept = candidates(rename, certain);
    for at in (0..kept.len()).rev() {
        let faults = |without: Option<usize>| {
            let others = kept.iter().enumerate().filter(|(other, _)| Some(*other) != without);
            let changes: Vec<Change> = certain.iter().chain(others.map(|(_, it)| &it.change)).cloned().collect();
            Trial::new(rename, &changes).map_or(usize::MAX, |trial| trial.faults_around(&kept[at].change.place.file))
        };
        let (with, without) = (faults(None), faults(Some(at)));
        if without < with || (without == with && !kept[at].states_kind) {
            kept.remove(at);
        }
    }
    kept.into_iter().map(|it| it.change).collect()
}

fn candidates(rename: &Rename, certain: &[Change]) -> Vec<Candidate> {
    let (workspace, uses) = (rename.analysis.workspace, &rename.uses);
    let involved: FxHashSet<_> = uses.declarations.iter().map(|it| &it.scope.unit.id).collect();
    let units = uses.units.0.values().filter(|(unit, _)| unit.is_rendered() && involved.contains(&unit.id));
    let paths: BTreeSet<_> = units.flat_map(|(unit, _)| unit.inputs()).collect();
    let files = paths.into_iter().filter_map(|path| workspace.file(path)).filter(|file| !file.is_encrypted());
    let steering = files
        .filter(|file| file.recipe().is_some() || workspace.is_patch(file.path()) || file.objects().next().is_none());
    let built_names: FxHashSet<&str> = uses.declarations.iter().map(|it| it.node.text()).collect();
    let is_likely = |node: &Node| {
        let text = node.str().unwrap_or_default();
        // A path such as `/data/mode` or `containers.[name=web].image`, or a pattern such as `web|api`.
        let is_step = || text.split(|it| "/.=[]|()^$".contains(it)).any(|step| step == uses.name);
        text.contains(uses.name)
            && !text.contains('\n')
            && (is_step() || built_names.iter().any(|it| it.contains(text)))
    };
    let mut found = Vec::new();
    for file in steering {
        let links = file.recipe().map_or(&[][..], |recipe| recipe.links());
        let is_path =
            |node: &Node| file.recipe_in(node.tree()).is_some() && links.iter().any(|it| it.node == node.id());
        let values = file.all_documents().flat_map(|document| document.tree.root().descendants());
        for node in values.filter(is_likely).filter(|it| !is_path(it)) {
            let holder = node.ancestors().find(|it| it.name() != "metadata");
            let kind = if node.name() == "name" { holder.and_then(|it| it.get("kind").str()) } else { None };
            let change = rename.change(node).filter(|it| !certain.iter().any(|known| overlap(&known.place, &it.place)));
            let states_kind = rename.may_be_named_by(node);
            let states_other_kind =
                !states_kind && kind.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_alphabetic()));
            if let Some(change) = change
                && !states_other_kind
            {
                found.push(Candidate { change, states_kind });
            }
        }
    }
    found.truncate(MOST_TRIED);
    found
}
