//! The keys that each map of a suite takes, and those that are written and do nothing.

use super::assertion;
use crate::model::TestFailure;
use crate::phrase::{self, code};
use crate::yaml::{Node, Tree};

const SHARED: &str = "templates values set release chart capabilities kubernetesProvider postRenderer skip";
/// The keys of a suite and of a test that take a list, and those that take a map.
pub const LISTS: [&str; 5] = ["tests", "asserts", "templates", "excludeTemplates", "values"];
pub const MAPS: [&str; 8] =
    ["set", "release", "chart", "capabilities", "kubernetesProvider", "postRenderer", "skip", "documentSelector"];
const ITEM: &str = "[]";

/// The keys that lead to `node` from the test around it, or else from its suite, and whether there is such a test.
fn route(node: Node<'_>) -> (Vec<&str>, bool) {
    let steps = std::iter::once(node).chain(node.ancestors()).filter(|it| it.parent().is_some());
    let mut names: Vec<&str> = steps.map(|it| if it.key().is_written() { it.name() } else { ITEM }).collect();
    names.reverse();
    match names.strip_prefix(&["tests", ITEM]) {
        Some(rest) => (rest.to_vec(), true),
        None => (names, false),
    }
}

/// `None` for a map that takes any key, such as `set`.
pub fn keys_of(map: Node) -> Option<Vec<&'static str>> {
    let (route, is_in_test) = route(map);
    let lists: &[&str] = match (&route[..], is_in_test) {
        ([], false) => &["suite tests", SHARED, "excludeTemplates includeCrds snapshotId"],
        ([], true) => &["it asserts template", SHARED, "documentIndex documentSelector"],
        (["release"], _) => &["name namespace revision upgrade"],
        (["chart"], _) => &["version appVersion"],
        (["capabilities"], _) => &["majorVersion minorVersion apiVersions"],
        (["kubernetesProvider"], _) => &["scheme objects"],
        (["kubernetesProvider", "scheme", _], _) => &["gvr namespaced should_err"],
        (["kubernetesProvider", "scheme", _, "gvr"], _) => &["group version resource"],
        (["postRenderer"], _) => &["cmd args"],
        (["skip"], false) => &["reason minimumVersion"],
        (["skip"], true) => &["reason"],
        (["documentSelector"] | ["asserts", ITEM, "documentSelector"], true) => {
            &["path value matchMany skipEmptyTemplates"]
        }
        (["asserts", ITEM], true) => return Some(assertion::names().chain(assertion::OPTIONS).collect()),
        (["asserts", ITEM, name], true) => &[assertion::parameters_of(name)?],
        (["asserts", ITEM, "matchSnapshot", "matchRegex" | "notMatchRegex"], true) => &["pattern"],
        _ => return None,
    };
    Some(lists.iter().flat_map(|it| it.split_whitespace()).collect())
}

/// What follows the colon of a key that [`keys_of`] gives.
pub enum Holds {
    List,
    Map,
    Other,
}

pub fn holds(key: &str) -> Holds {
    if LISTS.contains(&key) || ["apiVersions", "objects", "args", "paths"].contains(&key) {
        return Holds::List;
    }
    if MAPS.contains(&key) || ["scheme", "gvr"].contains(&key) || assertion::parameters_of(key).is_some() {
        return Holds::Map;
    }
    Holds::Other
}

/// If `node` lies under a `set`, the keys that lead to it from there. `None` stands for an item of a list.
pub fn path_in_set(node: Node<'_>) -> Option<Vec<Option<&str>>> {
    let (route, _) = route(node);
    let ["set", first, rest @ ..] = &route[..] else { return None };
    let mut path = Vec::new();
    for part in first.split('.') {
        let mut pieces = part.split('[');
        path.push(pieces.next());
        path.extend(pieces.map(|_| None));
    }
    path.extend(rest.iter().map(|it| (*it != ITEM).then_some(*it)));
    Some(path)
}

/// Whether an unknown key fails a strict run. helm-unittest takes any in an assertion, so there only a near miss does.
pub fn fails_strict_run(value: Node) -> bool {
    let Some(map) = value.parent() else { return false };
    let is_in_assertion = route(map).0.first() == Some(&"asserts");
    !is_in_assertion || phrase::nearest(value.name(), keys_of(map).unwrap_or_default()).is_some()
}

/// Each key that helm-unittest does not know, with what is to be said of it.
pub fn unknown_keys(tree: &Tree) -> Vec<(Node<'_>, TestFailure)> {
    let mut found = Vec::new();
    for map in tree.root().descendants().filter(|it| it.is_map()) {
        let Some(known) = keys_of(map) else { continue };
        let (route, _) = route(map);
        // An entry without any assertion fails its test, with a message of its own.
        if route == ["asserts", ITEM] && map.entries().all(|(key, _)| assertion::parameters_of(key).is_none()) {
            continue;
        }
        let is_parameter = route.len() > 2 && route[0] == "asserts" && route[2] != "documentSelector";
        for (key, value) in map.entries() {
            if known.iter().any(|it| *it == key || (is_parameter && it.eq_ignore_ascii_case(key))) {
                continue;
            }
            let advice = phrase::nearest(key, known.iter().copied()).map(|it| format!(" Did you mean `{it}`?"));
            let message = format!("helm-unittest reads no key {} here.{}", code(key), advice.unwrap_or_default());
            found.push((value, TestFailure::new(value.key().mark(), message)));
        }
    }
    found
}
