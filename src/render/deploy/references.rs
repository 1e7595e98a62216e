//! The names by which a deployer refers to other objects of its cluster.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Deployer;
use super::catalog::{Catalog, Entry};
use crate::kube::GroupKind;
use crate::model::Problem;
use crate::phrase::{self, code};
use crate::render::Plan;
use crate::render::deploy::rules;
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Node, Place};

pub struct Reference<'a> {
    /// The field that holds it, such as `sourceRef`.
    pub field: &'static str,
    pub name: Node<'a>,
    pub kind: GroupKind<'a>,
    pub namespace: Option<&'a str>,
    /// Whether a `namespace` may be written beside the name.
    pub can_name_namespace: bool,
    /// Whether what the deployer builds depends on it.
    pub is_input: bool,
    /// Whether it names another deployer, which must be applied first.
    pub is_awaited: bool,
    /// Whether it names something that comes with the tool, and so need not be written anywhere.
    pub is_built_in: bool,
    /// The object of its kind that comes with the tool, which a wrong name may have meant.
    pub built_in: Option<BuiltIn>,
    /// What follows if there is no such object, such as "it waits for ever".
    pub consequence: &'static str,
}

#[derive(Clone, Copy)]
pub struct BuiltIn {
    pub name: &'static str,
    pub namespace: Option<&'static str>,
}

impl Deployer {
    /// Its references whose names are known.
    pub(super) fn references(&self) -> Vec<Reference<'_>> {
        let mut all = self.tool.references(&self.object);
        all.retain(|it| it.name.str().is_some_and(|name| !name.is_empty()));
        all
    }
}

/// What is wrong with the deployers' references, and where those that hold lead.
pub fn check(
    deployers: &[(Deployer, Plan)],
    catalogs: &FxHashMap<Arc<Path>, Catalog>,
    written: &Catalog,
) -> (Vec<Problem>, Vec<(Place, Place)>) {
    let (mut problems, mut jumps) = (Vec::new(), Vec::new());
    let mut dependencies = vec![Vec::new(); deployers.len()];
    let by_name: FxHashMap<_, _> = deployers.iter().enumerate().map(|(at, it)| (key(&it.0), at)).collect();
    for (at, (deployer, plan)) in deployers.iter().enumerate() {
        let catalog = &catalogs[&deployer.cluster];
        for reference in deployer.references() {
            let Some(found) = catalog.find(reference.kind, reference.namespace, reference.name.text()) else {
                let problem = broken(&reference, catalog, written);
                problems.extend(problem.map(|it| Problem { found_in: vec![plan.id.clone()], ..it }));
                continue;
            };
            jumps.push((reference.name.place(), found.root().at("metadata.name").place()));
            let other = by_name.get(&(&*deployer.cluster, found.kind(), found.namespace(), found.name()));
            if reference.is_awaited {
                dependencies[at].extend(other.map(|it| (*it, reference.name)));
            }
        }
    }
    for (at, own) in dependencies.iter().enumerate() {
        for (first, node) in own {
            let Some(way) = way(&dependencies, *first, at) else { continue };
            let names = [at].into_iter().chain(way).map(|it| code(deployers[it].0.object.name()));
            let message = format!(
                "These wait for each other, so none is ever applied: {}. Remove one `dependsOn`.",
                names.collect::<Vec<_>>().join(" → ")
            );
            let found_in = vec![deployers[at].1.id.clone()];
            problems.push(Problem { found_in, ..Problem::at(&rules::DEPENDENCY_CYCLE, *node, message) });
        }
    }
    (problems, jumps)
}

fn key(deployer: &Deployer) -> (&Path, &str, Option<&str>, &str) {
    (&deployer.cluster, deployer.object.kind(), deployer.object.namespace(), deployer.object.name())
}

/// The shortest chain of dependencies from one deployer to another, with both ends.
fn way(dependencies: &[Vec<(usize, Node)>], from: usize, to: usize) -> Option<Vec<usize>> {
    let (mut reached, mut seen, mut next) = (vec![(from, 0)], FxHashSet::from_iter([from]), 0);
    while reached.get(next)?.0 != to {
        let further = dependencies[reached[next].0].iter().map(|(it, _)| *it).filter(|it| seen.insert(*it));
        reached.extend(further.map(|it| (it, next)).collect::<Vec<_>>());
        next += 1;
    }
    let steps = std::iter::successors(Some(next), |at| (*at > 0).then(|| reached[*at].1));
    let mut way: Vec<usize> = steps.map(|at| reached[at].0).collect();
    way.reverse();
    Some(way)
}

/// A name that is not in view may be made elsewhere, so only a likeness to one that is makes it a mistake.
fn broken(reference: &Reference, catalog: &Catalog, written: &Catalog) -> Option<Problem> {
    let (node, name, kind) = (reference.name, reference.name.text(), reference.kind);
    let is_optional = node.parent().is_some_and(|it| it.get("optional").bool() == Some(true));
    let is_in_view =
        |it: &&Entry| catalog.of_kind(kind).any(|own| own.object.root().place() == it.object.root().place());
    let may_be_it = |it: &&Entry| {
        it.name == name
            && (it.object.namespace().is_none()
                || reference.namespace.is_none_or(|own| it.object.namespace() == Some(own)))
    };
    if is_optional || reference.is_built_in || written.of_kind(kind).filter(may_be_it).any(|it| !is_in_view(&it)) {
        return None;
    }
    let outcome = reference.consequence;
    let built_in_namespace = reference.built_in.filter(|it| it.name == name).and_then(|it| it.namespace);
    let namesakes = || catalog.of_kind(kind).chain(written.of_kind(kind)).filter(|it| it.name == name);
    let elsewhere = namesakes().find_map(|it| Some((it.object.namespace()?, Some(it))));
    if let Some(((actual, found), expected)) =
        elsewhere.or(built_in_namespace.map(|it| (it, None))).zip(reference.namespace)
    {
        let advice = match reference.can_name_namespace {
            true => format!("Write {}.", code(&format!("namespace: {actual}"))),
            false => "Put both in one namespace.".to_owned(),
        };
        let how = if node.parent()?.get("namespace").is_set() { "" } else { " without a namespace" };
        let message = format!(
            "`{}`{how} looks in {}, but the {} {} is in {}, so {outcome}. {advice}",
            reference.field,
            code(expected),
            phrase::shorten(kind.name, 60),
            code(name),
            code(actual)
        );
        let mut problem = Problem::at(&rules::BROKEN_REFERENCE, node, message);
        problem
            .related
            .extend(found.map(|it| (it.object.root().at("metadata.name").mark(), "the one that was meant".to_owned())));
        let changes = edit::merge(node.parent()?, Literal::map([("namespace", Literal::str(actual))]));
        let changes = if reference.can_name_namespace { changes.unwrap_or_default() } else { Vec::new() };
        return Some(problem.with_fix(format!("Look in {}", phrase::shorten(actual, 60)), changes));
    }
    // Names that differ in a digit, such as `db-1` and `db-2`, are different on purpose.
    let letters = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
    let is_beside = |it: &&Entry| {
        reference.namespace.is_none() || it.object.namespace().is_none_or(|own| Some(own) == reference.namespace)
    };
    let beside = catalog.of_kind(kind).chain(written.of_kind(kind)).filter(is_beside).map(|it| it.name.as_str());
    let built_in = reference.built_in.map(|it| it.name);
    let is_near_miss =
        |it: &&str| strsim::osa_distance(it, name) <= 1 + usize::from(name.len() > 12) && letters(it) != letters(name);
    let near = phrase::nearest(name, beside.chain(built_in).filter(is_near_miss))?;
    let message = format!(
        "There is no {} {}, so {outcome}. Did you mean {}?",
        phrase::shorten(kind.name, 60),
        code(name),
        code(near)
    );
    Some(Problem::at(&rules::BROKEN_REFERENCE, node, message).with_value(node, near))
}
