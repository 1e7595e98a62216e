//! Reading one entry of `asserts`.

use crate::model::TestFailure;
use crate::phrase::{self, code};
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    Equal,
    AtLeast,
    AtMost,
    Exists,
    Matches,
    Contains,
    Subset,
    Empty,
    Length,
    Type,
    Snapshot,
    EqualRaw,
    MatchesRaw,
    SnapshotRaw,
    Kind,
    ApiVersion,
    DocumentCount,
    ContainsDocument,
    Fails,
}

/// Each check with its names, the names of its opposite, and its parameters.
const NAMES: [(Check, &[&str], &[&str], &str); 19] = [
    (Check::Equal, &["equal"], &["notEqual"], "path value decodeBase64"),
    (Check::AtLeast, &["greaterOrEqual"], &["notGreaterOrEqual"], "path value"),
    (Check::AtMost, &["lessOrEqual"], &["notLessOrEqual"], "path value"),
    (Check::Exists, &["exists", "isNotNull"], &["notExists", "isNull"], "path"),
    (Check::Matches, &["matchRegex"], &["notMatchRegex"], "path pattern decodeBase64"),
    (Check::Contains, &["contains"], &["notContains"], "path content count any"),
    (Check::Subset, &["isSubset"], &["isNotSubset"], "path content"),
    (Check::Empty, &["isNullOrEmpty", "isEmpty"], &["isNotNullOrEmpty", "isNotEmpty"], "path"),
    (Check::Length, &["lengthEqual"], &["notLengthEqual"], "path paths count"),
    (Check::Type, &["isType"], &["isNotType"], "path type"),
    (Check::Snapshot, &["matchSnapshot"], &[], "path matchRegex notMatchRegex"),
    (Check::EqualRaw, &["equalRaw"], &["notEqualRaw"], "value"),
    (Check::MatchesRaw, &["matchRegexRaw"], &["notMatchRegexRaw"], "pattern"),
    (Check::SnapshotRaw, &["matchSnapshotRaw"], &[], ""),
    (Check::Kind, &["isKind"], &[], "of"),
    (Check::ApiVersion, &["isAPIVersion"], &[], "of"),
    (Check::DocumentCount, &["hasDocuments"], &[], "count filterAware"),
    (Check::ContainsDocument, &["containsDocument"], &[], "kind apiVersion name namespace any"),
    (Check::Fails, &["failedTemplate"], &["notFailedTemplate"], "errorMessage errorPattern"),
];
pub const OPTIONS: [&str; 4] = ["not", "template", "documentIndex", "documentSelector"];

pub fn names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().flat_map(|it| it.1.iter().chain(it.2)).copied()
}

/// With spaces between them. `None` if no assertion has this name.
pub fn parameters_of(name: &str) -> Option<&'static str> {
    NAMES.iter().find(|it| it.1.contains(&name) || it.2.contains(&name)).map(|it| it.3)
}

#[derive(Clone, Copy)]
pub struct Assertion<'a> {
    /// The entry of `asserts`.
    pub node: Node<'a>,
    pub check: Check,
    pub is_negated: bool,
    /// What stands under the name of the check.
    parameters: Node<'a>,
}

impl<'a> Assertion<'a> {
    pub fn read(node: Node<'a>) -> Result<Self, TestFailure> {
        let mut found = None::<Self>;
        for (name, parameters) in node.entries() {
            let Some((check, _, opposites, _)) = NAMES.iter().find(|it| it.1.contains(&name) || it.2.contains(&name))
            else {
                continue;
            };
            if found.is_some() {
                let message = "An entry of `asserts` takes one assertion. Start this one with its own `- `.";
                return Err(TestFailure::new(parameters.key().mark(), message));
            }
            if parameters.is_set() && !parameters.is_map() {
                return Err(TestFailure::new(parameters.mark(), format!("`{name}` takes a map.")));
            }
            let is_negated = opposites.contains(&name) != (node.get("not").bool() == Some(true));
            found = Some(Self { node, check: *check, is_negated, parameters });
        }
        found.ok_or_else(|| unknown(node))
    }

    /// helm-unittest reads the names of parameters in any case.
    pub fn parameter(self, name: &str) -> Node<'a> {
        let found = self.parameters.entries().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map_or(self.parameters.get(name), |(_, value)| value)
    }

    pub fn flag(self, name: &str) -> bool {
        self.parameter(name).bool() == Some(true)
    }

    /// Whether it is about a render that Helm stops. All others need one that succeeds.
    pub fn expects_error(self) -> bool {
        self.parameters.name() == "failedTemplate"
    }

    pub fn failure(self, message: impl Into<crate::message::Message>) -> TestFailure {
        TestFailure::new(self.parameters.key().mark(), message)
    }
}

fn unknown(node: Node) -> TestFailure {
    let Some((name, value)) = node.entries().find(|(key, _)| !OPTIONS.contains(key)) else {
        return TestFailure::new(node.mark(), "This has no assertion, such as `equal`.");
    };
    let advice = phrase::nearest(name, names()).map(|meant| format!(" Did you mean `{meant}`?")).unwrap_or_default();
    TestFailure::new(value.key().mark(), format!("There is no assertion {}.{advice}", code(name)))
}
