//! What a fix or a code action changes besides the fields that it is meant for.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::checker::every_finding;
use super::validation::schema::wrong_type;
use super::{Diagnostic, Fix, Severity};
use crate::compare::proof::{Difference, ObjectPair, Proof, Rebuilt};
use crate::kube::{self, Object};
use crate::message::{Message, Origins};
use crate::phrase::code;
use crate::render::is_deployer;
use crate::workspace::{Scope, Workspace};
use crate::yaml::{Change, Kind, Node, Place};

/// What an edit is for.
pub enum Purpose<'a> {
    /// Fixing findings of these rules, by editing these places.
    Fix { rules: FxHashSet<&'static str>, places: FxHashSet<&'a Place> },
    /// Changing the objects that are written at these places.
    Refactor(Vec<Place>),
}

/// A phrase that says what else changes, such as "`args[0]` of `Deployment/web`".
pub type SideEffect = Message;

impl<'a> Purpose<'a> {
    /// `None` for a finding that is not about a field of an object, such as a wrong path in a kustomization. Its fix is
    /// meant to change what is built.
    pub fn of_finding(workspace: &Workspace, diagnostic: &Diagnostic, changes: &'a [Change]) -> Option<Self> {
        is_about_object(workspace, diagnostic).then(|| Self::Fix {
            rules: FxHashSet::from_iter([diagnostic.rule.id]),
            places: changes.iter().map(|it| &it.place).collect(),
        })
    }

    pub fn of_fixes(fixes: impl Iterator<Item = (&'a Diagnostic, &'a Fix)>) -> Self {
        let (mut rules, mut places) = (FxHashSet::default(), FxHashSet::default());
        for (diagnostic, fix) in fixes {
            rules.insert(diagnostic.rule.id);
            places.extend(fix.changes.iter().map(|it| &it.place));
        }
        Self::Fix { rules, places }
    }

    /// The nodes of an object that may change, however they get their values. `None` if the object is not meant at all.
    fn fields<'s>(&self, scope: &Scope<'s>) -> Option<Vec<Node<'s>>> {
        match self {
            Self::Fix { rules, places } => {
                let has_the_fix = |it: &Diagnostic| {
                    it.fixes.iter().flat_map(|fix| &fix.changes).any(|change| places.contains(&change.place))
                };
                let mut found = every_finding(scope);
                found.retain(|it| rules.contains(it.rule.id) || has_the_fix(it));
                let nodes = found.iter().filter_map(|it| it.node_in(scope.object.tree()));
                (!found.is_empty()).then(|| nodes.filter(|it| it.is_written()).map(Node::value).collect())
            }
            Self::Refactor(objects) => {
                let is_meant = objects.contains(&scope.object.root().place());
                is_meant.then(|| kube::sites(scope.object, &scope.pods()).iter().map(|it| it.node).collect())
            }
        }
    }

    fn is_about_types(&self) -> bool {
        matches!(self, Self::Fix { rules, .. } if rules.contains(wrong_type::RULE.id))
    }
}

/// How many errors and warnings an object has.
pub fn count_problems(scope: &Scope) -> usize {
    every_finding(scope).iter().filter(|it| it.severity > Severity::Info).count()
}

pub fn is_about_object(workspace: &Workspace, diagnostic: &Diagnostic) -> bool {
    let recipe = workspace.file(&diagnostic.place.file).and_then(|it| it.recipe());
    diagnostic.node.is_some_and(|(document, _)| recipe.is_none_or(|it| it.object().tree().id() != document))
}

pub fn side_effects(proof: &Proof, purpose: &Purpose) -> Vec<SideEffect> {
    let units = proof.rebuilt(proof.paths());
    let mut effects = Vec::new();
    for unit in units.iter().filter(|it| it.is_deployed) {
        if let Some(object) = unit.unpaired {
            effects.push(about(object, format!("whether {} is deployed", code(&object.label()))));
        }
        for pair in unit.objects.iter().filter(|it| !it.differences.is_empty() && !is_followed(it.old, &units)) {
            let mut fields = purpose.fields(&Scope::new(proof.before, unit.old, pair.old));
            // A patch that finds no target in this build may say too little of itself to have the finding.
            if fields.is_none() && unit.old.members().any(|it| it.is_fragment && it.object.id() == pair.old.id()) {
                fields = Some(Vec::new());
            }
            effects.extend(in_object(proof, purpose, pair, fields.as_deref()));
        }
    }
    for path in proof.paths() {
        effects.extend(text_side_effect(proof, path));
        effects.extend(in_idle_branch(proof, path));
    }
    effects
}

/// Whether an object only passes values on to a unit that is compared too, as a HelmRelease does.
fn is_followed(object: &Object, units: &[Rebuilt]) -> bool {
    let is_its_unit = |unit: &Rebuilt| {
        let deployer = if unit.old.len() > 0 { unit.old.deployer.as_ref() } else { None };
        deployer.is_some_and(|it| it.root().place().doc == object.root().place().doc)
    };
    is_deployer(object) && units.iter().any(is_its_unit)
}

fn about(object: &Object, text: String) -> SideEffect {
    Message::new(text, Origins::of_tree(object.tree()))
}

fn in_object(proof: &Proof, purpose: &Purpose, pair: &ObjectPair, fields: Option<&[Node]>) -> Vec<SideEffect> {
    let mut effects = Vec::new();
    for &difference in &pair.differences {
        let is_meant = fields.is_some_and(|it| lies_in(difference, it) || is_written_in_place(proof, difference));
        let what = if !is_meant {
            ""
        } else if purpose.is_about_types() && loses_spelling(difference) {
            "the spelling of "
        } else {
            continue;
        };
        effects
            .push(about(pair.old, format!("{what}{} of {}", code(&pair.field(difference)), code(&pair.old.label()))));
    }
    effects
}

/// Whether it is one of `fields`, or a direct part of one. A finding on a whole container does not cover its `args`.
fn lies_in(difference: Difference, fields: &[Node]) -> bool {
    let node = difference.old().value();
    fields.contains(&node) || node.parent().is_some_and(|list| list.is_seq() && fields.contains(&list))
}

/// Whether the edit is to this very field as it is written, and not to a value that is copied or computed into it.
fn is_written_in_place(proof: &Proof, difference: Difference) -> bool {
    let has_origin = |node: Node, is_touched: &dyn Fn(Node) -> bool| {
        let is_same_field = |origin: &Node| !origin.is_aliased() && field_name(*origin) == field_name(node);
        let entry = [node, node.key()].into_iter().filter(|it| it.is_written());
        entry.flat_map(Node::origins).filter(is_same_field).any(is_touched)
    };
    match difference {
        Difference::Changed { old, new } => {
            has_origin(old, &|it| proof.is_edited(it)) || has_origin(new, &|it| proof.is_inserted(it))
        }
        Difference::Removed(old) => has_origin(old, &|it| proof.is_edited(it)),
        Difference::Added { new, .. } => has_origin(new, &|it| proof.is_inserted(it)),
    }
}

/// The key of a node, or of the list that it is an item of.
fn field_name(node: Node<'_>) -> &str {
    let value = node.value();
    value.parent().filter(|it| it.is_seq()).unwrap_or(value).name()
}

/// Whether a number or a boolean becomes another string than was written. Helm reads `1.10` as 1.1, so `quote` gives "1.1".
fn loses_spelling(difference: Difference) -> bool {
    let Difference::Changed { old, new } = difference else { return false };
    let is_respelt = |written: Node| {
        let is_same_number = written.float().is_some() && written.float() == old.float();
        let is_same_boolean = written.bool().is_some() && written.bool() == old.bool();
        (is_same_number || is_same_boolean) && written.text() != new.text()
    };
    new.kind() == Kind::Str && is_respelt(old.origin())
}

/// A generator or a chart takes the file's bytes. A release's values are compared by what they render to.
pub fn text_side_effect(proof: &Proof, path: &Path) -> Option<SideEffect> {
    let reader = proof.before.reader();
    if reader.gives_values_to_release(path) {
        return None;
    }
    let user = reader.text_reader(path)?;
    Some(format!("the text that {} reads", code(&crate::vfs::relative(path.parent()?, &user))).into())
}

/// No build shows what a branch prints that no set of values runs, so it is enough that one names the edited value.
fn in_idle_branch(proof: &Proof, path: &Path) -> Option<SideEffect> {
    let (workspace, file) = (proof.before, proof.before.file(path)?);
    if workspace.chart_values_in(file).is_empty() {
        return None;
    }
    let values = file.stream.documents().iter().flat_map(|it| it.tree.root().descendants());
    let edited = values.filter(|it| it.is_scalar() && proof.is_edited(*it));
    let names: Vec<String> = edited.map(|it| format!(".Values.{}", it.path_from(it.tree().root()))).collect();
    let templates = workspace.nearest_unit(file).inputs().iter().filter_map(|it| workspace.file(it));
    for template in templates.filter(|it| workspace.is_chart_template(it.path())) {
        let text = template.stream.text();
        for branch in workspace.unrendered(template).unwrap_or_default() {
            if names.iter().any(|name| reads(&text[branch.range()], name)) {
                let name = crate::vfs::relative(path.parent()?, template.path());
                return Some(format!("a branch of {} that these values do not run", code(&name)).into());
            }
        }
    }
    None
}

fn reads(template: &str, name: &str) -> bool {
    let goes_on = |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || it == '_');
    template.split(name).skip(1).any(|rest| !goes_on(rest))
}
