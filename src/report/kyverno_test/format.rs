//! The mistakes for which Kyverno refuses a test's files without running anything.

use crate::model::TestFailure;
use crate::phrase::{self, code};
use crate::yaml::Node;

const TEST_FIELDS: &str = "apiVersion kind metadata name policies resources jsonPayload targetResources variables \
                           paramResources userinfo results checks values exceptions context clusterResources";
const RESULT_FIELDS: &str = "policy rule result kind resources resourceSpecs patchedResources generatedResource \
                             cloneSourceResource isValidatingAdmissionPolicy isMutatingAdmissionPolicy isValidatingPolicy \
                             isDeletingPolicy isImageValidatingPolicy isGeneratingPolicy isMutatingPolicy";

fn refused(at: Node, reason: &str) -> TestFailure {
    TestFailure::new(at.mark(), format!("Kyverno 1.17 refuses this file: {reason}"))
}

/// Each kind of mistake in a test, where it is first made.
pub fn mistakes(test: Node) -> Vec<TestFailure> {
    let mut found = Vec::from_iter(lacks_kind(test, "Test"));
    if test.get("name").is_set() {
        found.push(refused(test.get("name").key(), "`name` belongs under `metadata`."));
    }
    if let Some(duplicate) = test.tree().duplicates().first() {
        let message = format!("Kyverno 1.17 refuses this file: {} is written twice.", code(&duplicate.key));
        found.push(TestFailure::new(test.tree().place(duplicate.kept), message));
    }
    let results = test.get("results").items().map(|it| (it, RESULT_FIELDS));
    let mut seen = Vec::new();
    for (map, fields) in [(test, TEST_FIELDS)].into_iter().chain(results) {
        for (key, value) in map.entries() {
            if fields.split(' ').any(|it| it.eq_ignore_ascii_case(key)) || seen.contains(&key) {
                continue;
            }
            seen.push(key);
            let advice = match (key, phrase::nearest(key, fields.split(' '))) {
                ("resource", _) => " Write a list, as in `resources: [web]`.".to_owned(),
                ("namespace", _) => " Put it before a resource's name, as in `shop/web`.".to_owned(),
                ("status", _) => " Write `result`.".to_owned(),
                (_, Some(meant)) => format!(" Did you mean {}?", code(meant)),
                (_, None) => String::new(),
            };
            found.push(refused(value.key(), &format!("{} is not a field here.{advice}", code(key))));
        }
    }
    found
}

/// For a test, or a file of its values or its user.
pub fn lacks_kind(root: Node, kind: &str) -> Option<TestFailure> {
    if root.get("apiVersion").is_set() && root.get("kind").is_set() {
        return None;
    }
    Some(refused(root, &format!("it needs `apiVersion: cli.kyverno.io/v1alpha1` and `kind: {kind}`.")))
}
