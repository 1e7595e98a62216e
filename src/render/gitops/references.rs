//! The names by which a deployer refers to other objects of its cluster.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::{Catalog, Entry};
use super::deployer::{Deployer, Tool};
use super::flux::{self, SOURCE_GROUP};
use super::graph::Vertex;
use crate::kube::GroupKind;
use crate::model::{Problem, ProblemKind};
use crate::phrase::{self, code};
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Node, Place};

pub struct Reference<'a> {
    /// The field that holds it, such as `sourceRef`.
    field: &'static str,
    pub name: Node<'a>,
    pub kind: GroupKind<'a>,
    pub namespace: Option<&'a str>,
    /// Whether what the deployer builds depends on it.
    pub is_input: bool,
}

impl Reference<'_> {
    fn can_name_namespace(&self) -> bool {
        matches!(self.field, "sourceRef" | "chartRef" | "dependsOn")
    }
}

pub fn of(deployer: &Deployer) -> Vec<Reference<'_>> {
    let (object, spec) = (&*deployer.object, deployer.object.spec());
    let mut all = Vec::new();
    if matches!(deployer.tool, Tool::Application | Tool::ApplicationSet) {
        let (name, kind) = (spec.get("project"), GroupKind::new(object.group(), "AppProject"));
        all.push(Reference { field: "project", name, kind, namespace: None, is_input: false });
    }
    for (field, entry) in [("sourceRef", "sourceRef"), ("sourceRef", "chart.spec.sourceRef"), ("chartRef", "chartRef")]
    {
        let (entry, kind) = (spec.at(entry), GroupKind::new(SOURCE_GROUP, spec.at(entry).get("kind").text()));
        let namespace = flux::namespace_of(object, entry);
        all.push(Reference { field, name: entry.get("name"), kind, namespace, is_input: true });
    }
    for entry in spec.get("dependsOn").items() {
        let (kind, namespace) = (object.group_kind(), flux::namespace_of(object, entry));
        all.push(Reference { field: "dependsOn", name: entry.get("name"), kind, namespace, is_input: false });
    }
    for (field, list) in [("valuesFrom", "valuesFrom"), ("substituteFrom", "postBuild.substituteFrom")] {
        for entry in spec.at(list).items() {
            let (kind, namespace) = (GroupKind::built_in(entry.get("kind").text()), object.namespace());
            all.push(Reference { field, name: entry.get("name"), kind, namespace, is_input: true });
        }
    }
    all.retain(|it| it.name.str().is_some_and(|name| !name.is_empty()));
    all
}

/// What is wrong with the deployers' references, and where those that hold lead.
pub fn check(
    vertices: &[Vertex],
    catalogs: &FxHashMap<Arc<Path>, Catalog>,
    written: &Catalog,
) -> (Vec<Problem>, Vec<(Place, Place)>) {
    let (mut problems, mut jumps) = (Vec::new(), Vec::new());
    let mut dependencies = vec![Vec::new(); vertices.len()];
    let by_name: FxHashMap<_, _> = vertices.iter().enumerate().map(|(at, it)| (key(&it.deployer), at)).collect();
    for (at, Vertex { deployer, .. }) in vertices.iter().enumerate() {
        let catalog = &catalogs[&deployer.cluster];
        for reference in of(deployer) {
            let Some(found) = catalog.find(reference.kind, reference.namespace, reference.name.text()) else {
                problems.extend(broken(&reference, catalog, written));
                continue;
            };
            jumps.push((reference.name.place(), found.root().at("metadata.name").place()));
            let other = by_name.get(&(&*deployer.cluster, found.kind(), found.namespace(), found.name()));
            dependencies[at].extend(other.filter(|_| reference.field == "dependsOn").map(|it| (*it, reference.name)));
        }
    }
    for (at, own) in dependencies.iter().enumerate() {
        for (first, node) in own {
            let Some(way) = way(&dependencies, *first, at) else { continue };
            let names = [at].into_iter().chain(way).map(|it| code(vertices[it].deployer.object.name()));
            let message = format!(
                "These wait for each other, so none is ever applied: {}. Remove one `dependsOn`.",
                names.collect::<Vec<_>>().join(" → ")
            );
            problems.push(Problem::at(ProblemKind::DependencyCycle, *node, message));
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
    let is_always_there = matches!((reference.field, name), ("project", "default"))
        || (name == flux::SYSTEM && reference.namespace.is_none_or(|it| it == flux::SYSTEM));
    let is_in_view =
        |it: &&Entry| catalog.of_kind(kind).any(|own| own.object.root().place() == it.object.root().place());
    let may_be_it = |it: &&Entry| {
        it.name == name
            && (it.object.namespace().is_none()
                || reference.namespace.is_none_or(|own| it.object.namespace() == Some(own)))
    };
    if is_optional || is_always_there || written.of_kind(kind).filter(may_be_it).any(|it| !is_in_view(&it)) {
        return None;
    }
    let outcome = match reference.field {
        "dependsOn" => "it waits for ever",
        "project" => "Argo CD refuses to sync it",
        _ => "Flux cannot deploy it",
    };
    let is_system = name == flux::SYSTEM && kind.name == "GitRepository";
    let namesakes = || catalog.of_kind(kind).chain(written.of_kind(kind)).filter(|it| it.name == name);
    let elsewhere = namesakes().find_map(|it| Some((it.object.namespace()?, Some(it))));
    if let Some(((actual, found), expected)) =
        elsewhere.or(is_system.then_some((flux::SYSTEM, None))).zip(reference.namespace)
    {
        let advice = match reference.can_name_namespace() {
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
        let mut problem = Problem::at(ProblemKind::BrokenReference, node, message);
        problem
            .related
            .extend(found.map(|it| (it.object.root().at("metadata.name").mark(), "the one that was meant".to_owned())));
        let changes = edit::merge(node.parent()?, Literal::map([("namespace", Literal::str(actual))]));
        let changes = changes.filter(|_| reference.can_name_namespace()).unwrap_or_default();
        return Some(problem.with_fix(format!("Look in {}", phrase::shorten(actual, 60)), changes));
    }
    // Names that differ in a digit, such as `db-1` and `db-2`, are different on purpose.
    let letters = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
    let is_beside = |it: &&Entry| {
        reference.namespace.is_none() || it.object.namespace().is_none_or(|own| Some(own) == reference.namespace)
    };
    let beside = catalog.of_kind(kind).chain(written.of_kind(kind)).filter(is_beside).map(|it| it.name.as_str());
    let built_in = match (reference.field, kind.name) {
        ("project", _) => Some("default"),
        (_, "GitRepository") => Some(flux::SYSTEM),
        _ => None,
    };
    let is_slip =
        |it: &&str| strsim::osa_distance(it, name) <= 1 + usize::from(name.len() > 12) && letters(it) != letters(name);
    let near = phrase::nearest(name, beside.chain(built_in).filter(is_slip))?;
    let message = format!(
        "There is no {} {}, so {outcome}. Did you mean {}?",
        phrase::shorten(kind.name, 60),
        code(name),
        code(near)
    );
    Some(Problem::at(ProblemKind::BrokenReference, node, message).with_value(node, near))
}
