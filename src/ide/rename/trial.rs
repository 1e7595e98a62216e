//! The proof of a rename: the builds may differ in the name, and in nothing else.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Rename, overlap};
use crate::compare::proof::{Difference, ObjectPair, Proof, Rebuilt};
use crate::diagnostics::{Checker, Finding, Severity, text_side_effect};
use crate::ide::Edits;
use crate::kube::{NameKind, Object, Referent, reference};
use crate::model::Problem;
use crate::model::Unit;
use crate::phrase::code;
use crate::workspace::{Scope, Workspace};
use crate::yaml::{Change, DocId, Node, NodeId, Place};

pub struct Trial<'r, 'a> {
    rename: &'r Rename<'a>,
    edits: Edits,
    proof: Proof<'a>,
    /// The built nodes that are meant to change, by their tree, and the written ones that they come from.
    renamed: FxHashMap<DocId, Vec<Node<'a>>>,
    renamed_places: FxHashSet<Place>,
}

/// Something other than the name that would be different.
struct Fault {
    place: Place,
    what: String,
}

impl<'r, 'a> Trial<'r, 'a> {
    pub fn new(rename: &'r Rename<'a>, changes: &[Change]) -> Result<Self, String> {
        let before = rename.analysis.workspace;
        let is_encrypted = |change: &&Change| before.file(&change.place.file).is_some_and(|it| it.is_encrypted());
        if let Some(change) = changes.iter().find(is_encrypted) {
            let place = rename.name_of(&change.place);
            return Err(format!("{place} has this name too, and would not decrypt after an edit made without sops."));
        }
        let edits = rename.analysis.edits(changes).ok_or("One of its uses cannot be edited safely.")?;
        let nodes = rename.uses.declarations.iter().chain(&rename.uses.references).map(|it| it.node);
        let mut renamed = FxHashMap::<DocId, Vec<Node>>::default();
        for node in nodes.clone() {
            renamed.entry(node.tree().id()).or_default().push(node);
        }
        Ok(Self {
            rename,
            proof: Proof::new(before, &edits),
            edits,
            renamed,
            renamed_places: nodes.flat_map(Node::origins).map(Node::place).collect(),
        })
    }

    /// The edits, if they change the name and nothing else.
    pub fn verdict(self) -> Result<Edits, String> {
        for unit in self.proof.rebuilt(self.proof.paths()) {
            let Some(Fault { place, what }) = self.faults(&unit).into_iter().next() else { continue };
            let unit = match unit.old.is_rendered() {
                true => format!(" in {}", code(&unit.old.folder().file_name().unwrap_or_default().to_string_lossy())),
                false => String::new(),
            };
            return Err(format!("More than the name would change{unit}: {what}, at {}.", self.rename.name_of(&place)));
        }
        for path in self.proof.paths() {
            if let Some(what) = text_side_effect(&self.proof, path) {
                let what = what.show(&self.rename.analysis.secrets());
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                return Err(format!("More than the name would change: {} is also {what}.", code(&name)));
            }
        }
        match self.new_error() {
            Some(message) => Err(format!("{} is not a valid name here. {message}", code(self.rename.new))),
            None => Ok(self.edits),
        }
    }

    /// How much is wrong with the units that read this file.
    pub fn faults_around(&self, path: &Path) -> usize {
        self.proof.rebuilt(std::iter::once(path)).iter().map(|unit| self.faults(unit).len()).sum()
    }

    fn faults(&self, unit: &Rebuilt) -> Vec<Fault> {
        let mut faults = unit.new.map(|new| self.new_problems(unit.old, new)).unwrap_or_default();
        let (Some(new), None) = (unit.new, unit.unpaired) else {
            faults.extend(unit.unpaired.map(Fault::gone));
            return faults;
        };
        for pair in &unit.objects {
            let fault = |node: Node, outcome: &str| Fault {
                place: node.mark(),
                what: format!(
                    "{} of {} would {outcome}",
                    code(&node.path_from(pair.old.root())),
                    code(&pair.old.label())
                ),
            };
            let wrong = self.wrong_nodes(unit, pair);
            faults.extend(wrong.iter().map(|node| fault(*node, "differ")));
            if wrong.is_empty() && pair.old.tree().sources().any(|it| it.source().contains(self.rename.uses.name)) {
                let now: FxHashSet<NodeId> =
                    self.resolved(&self.proof.after, new, pair.new).iter().map(|it| it.id()).collect();
                let then = self.resolved(self.proof.before, unit.old, pair.old);
                faults
                    .extend(then.into_iter().filter(|it| !now.contains(&it.id())).map(|it| fault(it, "lead nowhere")));
            }
        }
        faults
    }

    fn new_problems(&self, old: &Unit, new: &Unit) -> Vec<Fault> {
        let mut faults = Vec::new();
        for problem in new.all_problems() {
            let is_alike = |it: &&Problem| it.rule.id == problem.rule.id && it.place.file == problem.place.file;
            let count = |unit: &Unit| unit.all_problems().filter(is_alike).count();
            if count(new) > count(old) {
                faults.push(Fault {
                    place: problem.place.clone(),
                    what: format!("it would report \"{}\"", problem.message.show(&self.rename.analysis.secrets())),
                });
            }
        }
        faults
    }

    /// The references of an object that lead somewhere.
    fn resolved<'w>(&self, workspace: &'w Workspace, unit: &'w Unit, object: &'w Object) -> Vec<Node<'w>> {
        let scope = Scope::new(workspace, unit, object);
        let mut references = reference::with_those_by_shape(object, &scope.pods());
        // A monitor finds its Service by labels. That a namesake was meant is only a guess, which may be lost.
        if matches!(self.rename.uses.kind, NameKind::Object(_)) {
            references.retain(|it| !matches!(it.referent, Referent::MonitoredPort(_)));
        }
        references.into_iter().filter(|it| !scope.targets(it).is_empty()).map(|it| it.node).collect()
    }

    /// The nodes of the old object that change though they should not, or stay though they should change.
    fn wrong_nodes<'n>(&'n self, unit: &Rebuilt, pair: &ObjectPair<'n>) -> Vec<Node<'n>> {
        let renamed: &[Node] = self.renamed.get(&pair.old.tree().id()).map_or(&[], Vec::as_slice);
        // A release's objects are often named after it, and would be replaced by new ones.
        let has_new_deployer = unit
            .old
            .deployer
            .as_ref()
            .zip(unit.new.and_then(|it| it.deployer.as_ref()))
            .is_some_and(|(old, new)| old.name() != new.name());
        let is_right = |difference: &Difference| match *difference {
            Difference::Changed { old, .. } if has_new_deployer && old == pair.old.root().at("metadata.name") => {
                renamed.contains(&old)
            }
            Difference::Changed { old, new } if self.differs_by_name(old.text(), new.text()) => {
                renamed.contains(&old) || self.may_follow(old, unit.is_deployed) || self.has_mention(old, unit)
            }
            _ => false,
        };
        let mut wrong: Vec<Node> = pair.differences.iter().filter(|it| !is_right(it)).map(|it| it.old()).collect();
        if pair.old.id() != pair.new.id() {
            let is_inside = |node: &&Node| node.ancestors().any(|it| it == pair.old.root());
            let is_changed = |node: &Node| pair.differences.iter().any(|it| it.old() == *node);
            wrong.extend(renamed.iter().filter(is_inside).filter(|it| !is_changed(it)));
        }
        wrong
    }

    /// Whether two texts are the same, but that some of the old names in the first are new ones in the second.
    fn differs_by_name(&self, old: &str, new: &str) -> bool {
        let (name, new_name) = (self.rename.uses.name, self.rename.new);
        let mut starts = old.match_indices(name).map(|(at, _)| at);
        starts.any(|at| {
            let Some(rest) = new.strip_prefix(&old[..at]).and_then(|it| it.strip_prefix(new_name)) else {
                return false;
            };
            let old_rest = &old[at + name.len()..];
            old_rest == rest || self.differs_by_name(old_rest, rest)
        })
    }

    fn has_mention(&self, node: Node, unit: &Rebuilt) -> bool {
        self.rename.mentions.iter().any(|mention| {
            let applies = !unit.is_deployed || mention.only_in.as_ref().is_none_or(|ids| ids.contains(&unit.old.id));
            applies && node.origins().any(|it| overlap(&it.place(), &mention.place))
        })
    }

    /// Whether a value that is no declaration and no reference here may take the new name all the same.
    fn may_follow(&self, node: Node, is_deployed: bool) -> bool {
        let origin = node.origin();
        if origin.is_aliased() {
            return false;
        }
        // A recipe has copied the name there on purpose.
        let is_copy = !self.proof.is_edited(origin)
            || (self.renamed_places.contains(&origin.place()) && origin.name() != node.name());
        // A base's reference may lead nowhere until an overlay supplies the object.
        is_copy || (!is_deployed && self.renamed_places.contains(&origin.place()))
    }

    /// The message of an error that the edited files do not have now, such as for a name that is too long.
    fn new_error(&self) -> Option<String> {
        let errors = |workspace: &Workspace, checker: &Checker, path: &Path| {
            let mut by_rule = BTreeMap::<&str, Vec<Finding>>::new();
            let found = workspace.file(path).map(|file| checker.check(workspace, file)).unwrap_or_default();
            for finding in found.into_iter().filter(|it| it.diagnostic.severity == Severity::Error) {
                by_rule.entry(finding.diagnostic.rule.id).or_default().push(finding);
            }
            by_rule
        };
        let (analysis, checker) = (self.rename.analysis, Checker::default());
        self.proof.paths().find_map(|path| {
            let before = errors(analysis.workspace, analysis.checker, path);
            let known = |rule: &str| before.get(rule).map_or(&[][..], Vec::as_slice);
            let (rule, found) = errors(&self.proof.after, &checker, path)
                .into_iter()
                .find(|(rule, it)| it.len() > known(rule).len())?;
            let is_new = |it: &&Finding| known(rule).iter().all(|old| old.diagnostic.message != it.diagnostic.message);
            Some(
                found
                    .iter()
                    .find(is_new)
                    .unwrap_or(&found[0])
                    .diagnostic
                    .show(&checker.secrets(&self.proof.after))
                    .message,
            )
        })
    }
}

impl Fault {
    fn gone(object: &Object) -> Self {
        let what = format!("the objects around {} would not be the same", code(&object.label()));
        Self { place: object.root().at("metadata.name").mark(), what }
    }
}
