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

/// Each check with its names, and with the names of its opposite.
const NAMES: [(Check, &[&str], &[&str]); 19] = [
    (Check::Equal, &["equal"], &["notEqual"]),
    (Check::AtLeast, &["greaterOrEqual"], &["notGreaterOrEqual"]),
    (Check::AtMost, &["lessOrEqual"], &["notLessOrEqual"]),
    (Check::Exists, &["exists", "isNotNull"], &["notExists", "isNull"]),
    (Check::Matches, &["matchRegex"], &["notMatchRegex"]),
    (Check::Contains, &["contains"], &["notContains"]),
    (Check::Subset, &["isSubset"], &["isNotSubset"]),
    (Check::Empty, &["isNullOrEmpty", "isEmpty"], &["isNotNullOrEmpty", "isNotEmpty"]),
    (Check::Length, &["lengthEqual"], &["notLengthEqual"]),
    (Check::Type, &["isType"], &["isNotType"]),
    (Check::Snapshot, &["matchSnapshot"], &[]),
    (Check::EqualRaw, &["equalRaw"], &["notEqualRaw"]),
    (Check::MatchesRaw, &["matchRegexRaw"], &["notMatchRegexRaw"]),
    (Check::SnapshotRaw, &["matchSnapshotRaw"], &[]),
    (Check::Kind, &["isKind"], &[]),
    (Check::ApiVersion, &["isAPIVersion"], &[]),
    (Check::DocumentCount, &["hasDocuments"], &[]),
    (Check::ContainsDocument, &["containsDocument"], &[]),
    (Check::Fails, &["failedTemplate"], &["notFailedTemplate"]),
];
const OPTIONS: [&str; 4] = ["not", "template", "documentIndex", "documentSelector"];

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
            let Some((check, _, opposites)) = NAMES.iter().find(|it| it.1.contains(&name) || it.2.contains(&name))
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
    let known = NAMES.iter().flat_map(|it| it.1.iter().chain(it.2)).copied();
    let advice = phrase::nearest(name, known).map(|meant| format!(" Did you mean `{meant}`?")).unwrap_or_default();
    TestFailure::new(value.key().mark(), format!("There is no assertion {}.{advice}", code(name)))
}
