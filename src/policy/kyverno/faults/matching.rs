//! Mistakes in a rule's `match` and `exclude`.

use super::Audit;
use crate::phrase::code;
use crate::policy::kyverno::matching::{USER_KEYS, filters};
use crate::policy::kyverno::substitution::variables_in;
use crate::policy::value::Value;
use crate::schema::BuiltInKind;

impl Audit<'_> {
    pub(super) fn matching(&mut self, rule: &Value) {
        for key in ["match", "exclude"] {
            let block = rule.get(key);
            let given: Vec<&str> =
                ["any", "all", "resources"].into_iter().filter(|it| !block.get(it).is_empty()).collect();
            if !block.is_map() {
                continue;
            } else if given.len() > 1 {
                self.exactly_one(block, &code(key), &given);
            }
            block.each_text(&mut |text, value| {
                if !variables_in(text).is_empty() {
                    self.report(value, format!("{} cannot have variables. Use `preconditions`.", code(key)));
                }
            });
            for filter in filters(block).iter().filter(|it| it.is_map()) {
                self.filter(filter);
                if key == "match" && filter.at("resources.kinds").is_empty() && block.certain().is_ok() {
                    self.report(filter, "Each filter of `match` needs `resources.kinds`.");
                }
                self.any_kind(filter.at("resources.kinds"), rule);
            }
        }
        let matched = rule.at("match.any").items();
        if let Some(same) =
            rule.at("exclude.any").items().iter().find(|it| it.certain().is_ok() && matched.contains(it))
        {
            self.report(same, "This excludes the very filter that the rule matches.");
        }
    }

    fn filter(&mut self, filter: &Value) {
        let resources = filter.get("resources");
        if resources.get("name").str().is_some() && !resources.get("names").items().is_empty() {
            self.report(resources.get("names"), "A filter can have only one of `name` and `names`.");
        }
        for operation in resources.get("operations").items() {
            self.one_of(operation, "an operation", &["CREATE", "UPDATE", "DELETE", "CONNECT"]);
        }
        for users in USER_KEYS.map(|key| filter.get(key)) {
            if self.has_background && !users.items().is_empty() {
                self.report(users, "A rule that depends on the user needs `background: false`.");
            }
        }
        for subject in filter.get("subjects").items() {
            self.one_of(subject.get("kind"), "a kind of subject", &["User", "Group", "ServiceAccount"]);
            let is_account = subject.get("kind").text() == "ServiceAccount";
            self.requires(subject, "This subject", if is_account { &["name", "namespace"] } else { &["kind", "name"] });
        }
        for role in
            filter.get("roles").items().iter().filter(|it| it.str().is_some_and(|it| it.matches(':').count() != 1))
        {
            self.report(role, "A role is written as `namespace:name`.");
        }
        if self.policy.namespace.is_empty() {
            return;
        }
        if !resources.get("namespaces").items().is_empty() {
            self.report(resources.get("namespaces"), "A Policy holds in its own namespace, and cannot name any.");
        }
        for kind in resources.get("kinds").items() {
            if BuiltInKind::named(kind.text()).next().is_some_and(|it| !it.namespaced) {
                self.report(
                    kind,
                    format!("{} is in no namespace, so only a ClusterPolicy can match it.", code(kind.text())),
                );
            }
        }
    }

    /// A rule for the kind `*` can do less than others.
    fn any_kind(&mut self, kinds: &Value, rule: &Value) {
        let Some(wildcard) = kinds.items().iter().find(|it| it.text() == "*") else { return };
        let shapes = [rule.at("validate.pattern"), rule.at("mutate.patchStrategicMerge")].into_iter();
        let mut shapes = shapes.chain(rule.at("validate.anyPattern").items());
        if self.has_background {
            self.report(wildcard, "A rule for every kind needs `background: false`.");
        } else if kinds.items().len() > 1 {
            self.report(wildcard, "`*` cannot stand beside other kinds.");
        } else if ["generate", "verifyImages", "validate.foreach"]
            .iter()
            .any(|it| rule.at(it).is_map() || rule.at(it).is_list())
        {
            self.report(wildcard, "A rule for every kind cannot have `generate`, `verifyImages` or `foreach`.");
        } else if shapes.any(|it| it.entries().any(|(key, _)| key != "metadata")) {
            self.report(wildcard, "A rule for every kind can only be about `metadata`.");
        }
    }
}
