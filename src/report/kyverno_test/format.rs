//! The mistakes for which Kyverno refuses a test's files without running anything.

use rustc_hash::FxHashSet;

use crate::kube::Object;
use crate::model::TestFailure;
use crate::phrase::code;
use crate::policy::kyverno::fields;
use crate::yaml::{Node, Tree};

/// The fields that an entry of `results` had in earlier releases, and what to do instead.
const REPLACED: [(&str, &str); 3] = [
    ("resource", "Write a list, as in `resources: [web]`."),
    ("namespace", "Put it before a resource's name, as in `shop/web`."),
    ("status", "Write `result`."),
];

fn refused(at: Node, reason: &str) -> TestFailure {
    TestFailure::new(at.mark(), format!("Kyverno 1.17 refuses this file: {reason}"))
}

/// Each kind of mistake in a test, or in the file of its values, its user or its context, where it is first made.
pub fn mistakes(root: Node, kind: &str) -> Vec<TestFailure> {
    let mut found = Vec::new();
    if kind != "Context" && !has_kind(root) {
        found.push(refused(root, &format!("it needs `apiVersion: cli.kyverno.io/v1alpha1` and `kind: {kind}`.")));
    }
    if kind == "Test" && root.get("name").is_set() {
        found.push(refused(root.get("name").key(), "`name` belongs under `metadata`."));
    }
    found.extend(duplicate_key(root.tree()));
    let mut seen = FxHashSet::default();
    for misfit in fields::in_test_file(root, kind) {
        let list = misfit.at.value().parent().and_then(Node::parent);
        let is_key_of_result = misfit.at.is_key() && list == Some(root.get("results"));
        let reason = match REPLACED.iter().find(|(old, _)| is_key_of_result && *old == misfit.at.text()) {
            Some((old, advice)) => format!("{} is not a field here. {advice}", code(old)),
            None => misfit.message,
        };
        if seen.insert(reason.clone()) {
            found.push(refused(misfit.at, &reason));
        }
    }
    found
}

fn duplicate_key(tree: &Tree) -> Option<TestFailure> {
    let duplicate = tree.duplicates().first()?;
    let message = format!("Kyverno 1.17 refuses this file: {} is written twice.", code(&duplicate.key));
    Some(TestFailure::new(tree.place(duplicate.kept), message))
}

fn has_kind(root: Node) -> bool {
    ["apiVersion", "kind"].iter().all(|key| root.get(key).is_set() && !root.get(key).text().is_empty())
}

/// For a document in a file of resources.
pub fn resource_mistake(root: Node) -> Option<TestFailure> {
    (root.is_set() && !has_kind(root)).then(|| refused(root, "each document needs `apiVersion` and `kind`."))
}

/// For an object in a file of policies or exceptions.
pub fn policy_mistake(object: &Object) -> Option<TestFailure> {
    duplicate_key(object.tree()).or_else(|| fields::in_policy(object).first().map(|it| refused(it.at, &it.message)))
}
