//! What a rule is, and the reference that is generated from the rules.

use std::sync::LazyLock;

use super::Severity;
use super::context::Context;
use crate::kube::{Container, Pod, Probe, Reference, Site};
use crate::model::rule::{BuildRule, Example, Within};

pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    /// Whether it is on without being asked for.
    pub enabled: bool,
    pub(super) traits: &'static [Trait],
    pub summary: &'static str,
    /// Why it matters, in Markdown.
    pub why: &'static str,
    pub example: Example,
    pub(super) check: Check,
}

/// What the checker must know of a rule to tell where it applies, and when its finding only follows from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trait {
    /// It rests only on what is written, and so holds for a pod inside a custom resource, which a controller may add to.
    HoldsInCustomResources,
    /// It holds of a part of an object, such as a patch, whatever that is merged with.
    HoldsInFragments,
    /// It concludes from a field's absence, which a misspelt or misplaced key would explain.
    FromAbsence,
    /// It is one of the checks that a cluster is set up with, each of which must be met.
    OfAdmission,
    /// It finds a slip of the unit, such as `128m` of memory.
    FindsUnitSlip,
    /// It takes an amount at its word, so a slip of the unit at the same place explains its finding.
    FromAmount,
    /// It compares with an earlier state, and so has nothing to say of one state alone.
    NeedsHistory,
    /// It rests on what a registry has said of an image.
    NeedsImage,
}

/// What a rule looks at. The checker finds each of these once, for all rules.
pub(super) enum Check {
    Object(for<'a> fn(&mut Context<'a>)),
    Pod(for<'a> fn(&mut Context<'a>, &Pod<'a>)),
    Container(for<'a> fn(&mut Context<'a>, &Pod<'a>, &Container<'a>)),
    Probe(for<'a> fn(&mut Context<'a>, &Pod<'a>, &Container<'a>, Probe<'a>)),
    Quantity(for<'a> fn(&mut Context<'a>, Site<'a>)),
    Reference(for<'a> fn(&mut Context<'a>, &Reference<'a>)),
    /// Reported by a pass that several rules share.
    Shared,
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    use super::rules::{images, permissions, readers, startup, traffic};
    use super::validation::{ALL, constraints, schema};
    static OF_BUILDS: LazyLock<Vec<Rule>> = LazyLock::new(|| crate::render::rules().map(Rule::of_build).collect());
    static RULES: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
        [
            ALL,
            &Vec::from_iter(OF_BUILDS.iter()),
            schema::RULES,
            constraints::rules::ALL,
            super::admission::ALL,
            super::rules::ALL,
            startup::ALL,
            traffic::ALL,
            permissions::ALL,
            readers::ALL,
            images::ALL,
        ]
        .concat()
    });
    RULES.iter().copied()
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    rules().find(|rule| rule.id == id)
}

impl Rule {
    fn of_build(&BuildRule { id, severity, summary, why, example }: &BuildRule) -> Self {
        Self { id, severity, enabled: true, traits: &[], summary, why, example, check: Check::Shared }
    }

    pub(super) fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// Whether its message says what a quantity amounts to.
    pub fn states_amount(&self) -> bool {
        self.has(Trait::FindsUnitSlip) || self.id == "decimal-memory-unit"
    }

    /// The rule's page, in Markdown.
    pub fn explanation(&self) -> String {
        let setting = match self.example.within {
            Within::Container => "# in a container\n",
            Within::PodSpec => "# in a pod spec\n",
            Within::File => "",
        };
        let block = |yaml: &str| format!("```yaml\n{setting}{}\n```", yaml.trim_matches('\n'));
        let beside = match self.example.beside.trim_matches('\n') {
            "" => String::new(),
            objects => format!("Given:\n\n```yaml\n{objects}\n```\n\n"),
        };
        format!(
            "## {}\n\n{} Default: {}.\n\n{}\n\n{beside}Reported:\n\n{}\n\nFine:\n\n{}\n",
            self.id,
            self.summary,
            self.default_level(),
            self.why,
            block(self.example.bad),
            block(self.example.good),
        )
    }

    fn default_level(&self) -> &'static str {
        if self.enabled { self.severity.name() } else { "off" }
    }
}

/// The text of `docs/rules.md`.
#[cfg(test)]
fn reference() -> String {
    let mut page = String::from(
        "# Rules\n\n<!-- Generated from the source. Refresh with `UPDATE_DOCS=1 cargo test reference`. -->\n\n\
         An **error** means that the cluster refuses the object, or every Pod that it would create. A **warning** means\n\
         that it is accepted but does not do what it says, or that the API server itself warns. **Info** is advice, which a\n\
         good team may decide against. [Settings](settings.md) change a rule's severity or turn it off.\n\n\
         | Rule | Default | Reports |\n|---|---|---|\n",
    );
    for rule in rules() {
        page += &format!("| [{0}](#{0}) | {1} | {2} |\n", rule.id, rule.default_level(), rule.summary);
    }
    rules().fold(page, |page, rule| page + "\n" + &rule.explanation())
}

#[cfg(test)]
mod tests {
    use super::super::testing::{assert_fixes_work, findings_of};
    use super::*;

    #[test]
    fn each_rule_tells_its_two_examples_apart() {
        for rule in rules().filter(|rule| !rule.has(Trait::NeedsHistory)) {
            let (bad, good) = (rule.example.whole(rule.example.bad), rule.example.whole(rule.example.good));
            let ids = |text: &str| -> Vec<_> {
                let found = findings_of(text, rule).into_iter().map(|finding| finding.diagnostic);
                found.filter(|d| d.rule.id == rule.id || d.severity > Severity::Info).map(|d| d.rule.id).collect()
            };
            assert_eq!(ids(&bad), [rule.id], "one mistake, one diagnostic:\n{bad}");
            assert_eq!(ids(&good), [""; 0], "{}:\n{good}", rule.id);
            assert_fixes_work(&bad, rule);
            assert_fixes_work(&bad.replace('\n', "\r\n"), rule);
        }
    }

    #[test]
    fn ids_are_unique() {
        let ids: std::collections::BTreeSet<_> = rules().map(|rule| rule.id).collect();
        assert_eq!(ids.len(), rules().count());
    }

    #[test]
    fn reference_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, reference()).unwrap();
        }
        let current = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n") == reference();
        assert!(current, "docs/rules.md is stale: run `UPDATE_DOCS=1 cargo test reference`");
    }
}
