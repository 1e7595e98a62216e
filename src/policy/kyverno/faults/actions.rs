//! Mistakes in what a rule does: its context, its conditions, `validate` and `mutate`.

use super::Audit;
use crate::phrase::code;
use crate::policy::kyverno::anchor::{self, Anchor};
use crate::policy::kyverno::operators;
use crate::policy::kyverno::substitution::{variables_in, without_variables};
use crate::policy::value::Value;

pub const PREDEFINED: [&str; 6] =
    ["request", "images", "element", "elementIndex", "serviceAccountName", "serviceAccountNamespace"];
const POD_CONTROLS: [&str; 4] = ["Host Namespaces", "HostPath Volumes", "Sysctls", "Volume Types"];
const CONTAINER_CONTROLS: [&str; 5] =
    ["Capabilities", "Host Ports", "Privilege Escalation", "Privileged Containers", "/proc Mount Type"];
const MIXED_CONTROLS: [&str; 6] =
    ["AppArmor", "HostProcess", "Running as Non-root", "Running as Non-root user", "SELinux", "Seccomp"];
const RESTRICTED_CONTROLS: [&str; 4] =
    ["Privilege Escalation", "Running as Non-root", "Running as Non-root user", "Volume Types"];

fn each_condition(conditions: &Value) -> impl Iterator<Item = &Value> {
    [conditions, conditions.get("any"), conditions.get("all")].into_iter().flat_map(Value::items)
}

impl Audit<'_> {
    /// The context and the conditions of a rule. Kyverno checks less of those in a `foreach`.
    pub(super) fn step(&mut self, rule: &Value) {
        for entry in rule.get("context").items() {
            self.context_entry(entry);
        }
        for condition in
            each_condition(rule.get("preconditions")).chain(each_condition(rule.at("validate.deny.conditions")))
        {
            self.requires(condition, "A condition", &["operator"]);
            for key in ["key", "value"].into_iter().filter(|key| condition.is_map() && condition.get(key).is_null()) {
                self.report(condition, format!("A condition needs {}.", code(key)));
            }
            self.operator(condition);
            let value = condition.get("value");
            if condition.get("key").text().replace(' ', "") == "{{request.operation}}"
                && !value.text().starts_with("{{")
            {
                for operation in value.items().iter().chain([value]) {
                    self.one_of(operation, "an operation", &["CREATE", "UPDATE", "DELETE", "CONNECT"]);
                }
            }
        }
    }

    fn operator(&mut self, condition: &Value) {
        self.one_of(condition.get("operator"), "an operator", &operators::ALL);
    }

    fn context_entry(&mut self, entry: &Value) {
        self.requires(entry, "An entry of `context`", &["name"]);
        self.exactly_one(
            entry,
            "An entry of `context`",
            &["variable", "configMap", "apiCall", "imageRegistry", "globalReference"],
        );
        let name = entry.get("name");
        if let Some(first) = name.text().split('.').next().filter(|it| PREDEFINED.contains(it)) {
            self.report(name, format!("{} is one of Kyverno's own variables.", code(first)));
        }
        self.requires(entry.get("configMap"), "`configMap`", &["name", "namespace"]);
        let variable = entry.get("variable");
        if variable.is_map() && variable.get("jmesPath").is_empty() {
            if variable.get("value").is_null() {
                self.report(variable, "A variable needs `value` or `jmesPath`.");
            } else if variable.get("default").is_set() {
                self.report(variable.get("default"), "A `default` needs a `jmesPath`.");
            }
        }
        for path in entry.children().map(|it| it.get("jmesPath")) {
            if !path.text().is_empty() && variables_in(path.text()).is_empty() {
                self.jmespath(path, path.text());
            }
        }
    }

    pub(super) fn validate(&mut self, rule: &Value) {
        let validate = rule.get("validate");
        let ways = ["pattern", "anyPattern", "deny", "foreach", "podSecurity", "cel", "manifests", "assert"];
        self.exactly_one(validate, "`validate`", &ways);
        self.one_of(validate.get("failureAction"), "a failure action", &["Audit", "Enforce"]);
        for pattern in [validate.get("pattern")].into_iter().chain(validate.get("anyPattern").items()) {
            self.anchors(pattern);
            self.metadata(pattern);
        }
        if validate.get("anyPattern").is_map() {
            self.report(validate.get("anyPattern"), "`anyPattern` takes a list of patterns.");
        }
        for body in validate.get("foreach").items() {
            self.requires(body, "A `foreach`", &["list"]);
            self.exactly_one(body, "A `foreach`", &["pattern", "anyPattern", "deny", "foreach"]);
            for condition in each_condition(body.get("preconditions")).chain(each_condition(body.at("deny.conditions")))
            {
                self.operator(condition);
            }
        }
        self.pod_security(validate.get("podSecurity"));
        if validate.get("cel").is_map() {
            self.cel_rule(rule);
        } else if !rule.get("celPreconditions").items().is_empty() && validate.get("cel").is_null() {
            self.report(rule.get("celPreconditions"), "`celPreconditions` need `validate.cel`.");
        }
    }

    fn anchors(&mut self, pattern: &Value) {
        for (key, value) in pattern.entries() {
            match anchor::split(key).0 {
                Some(Anchor::AddIfAbsent) => self.report(value, "The anchor `+()` is only for `mutate`."),
                Some(Anchor::Existence) if value.items().is_empty() && value.doubt().is_none() => {
                    self.report(value, "The anchor `^()` takes a list with at least one pattern.");
                }
                _ => {}
            }
        }
        for child in pattern.children() {
            self.anchors(child);
        }
    }

    fn metadata(&mut self, shape: &Value) {
        // Kyverno looks at either `metadata` or `spec`, whichever it meets first.
        let metadata = match (shape.get("metadata"), shape.get("spec")) {
            (own, spec) if spec.is_null() => own,
            (own, spec) if own.is_null() => spec.at("template.metadata"),
            _ => return,
        };
        for value in ["labels", "annotations"].into_iter().flat_map(|key| metadata.get(key).entries()).map(|it| it.1) {
            if value.str().is_none() && value.doubt().is_none() {
                self.report(value, "The value of a label or an annotation must be a string here. Put it in quotes.");
            }
        }
    }

    fn pod_security(&mut self, settings: &Value) {
        self.one_of(settings.get("level"), "a Pod Security level", &["privileged", "baseline", "restricted"]);
        for exclusion in settings.get("exclude").items() {
            let (control, has_images) = (exclusion.get("controlName"), !exclusion.get("images").is_empty());
            let name = code(control.text());
            self.one_of(control, "a control", &[&POD_CONTROLS[..], &CONTAINER_CONTROLS, &MIXED_CONTROLS].concat());
            if CONTAINER_CONTROLS.contains(&control.text()) && !has_images {
                self.report(control, format!("{name} is about containers, so its exclusion needs `images`."));
            } else if POD_CONTROLS.contains(&control.text()) && has_images {
                self.report(control, format!("{name} is about the pod, so its exclusion cannot have `images`."));
            } else if RESTRICTED_CONTROLS.contains(&control.text()) && settings.get("level").text() == "baseline" {
                self.report(control, format!("{name} is not a control of `baseline`."));
            } else if exclusion.get("restrictedField").is_empty() != exclusion.get("values").is_empty() {
                self.report(control, "An exclusion needs both `restrictedField` and `values`, or neither.");
            }
        }
    }

    pub(super) fn mutate(&mut self, mutate: &Value) {
        const WAYS: [&str; 3] = ["patchStrategicMerge", "patchesJson6902", "foreach"];
        if WAYS.iter().any(|it| mutate.get(it).is_set()) {
            self.exactly_one(mutate, "`mutate`", &WAYS);
        }
        self.metadata(mutate.get("patchStrategicMerge"));
        self.json_patch(mutate.get("patchesJson6902"));
        for body in mutate.get("foreach").items() {
            self.exactly_one(body, "A `foreach`", &WAYS);
            for condition in each_condition(body.get("preconditions")) {
                self.operator(condition);
            }
        }
    }

    fn json_patch(&mut self, written: &Value) {
        const STAND_IN: &str = "kyvernovariable";
        let Some(text) = written.str().map(|it| without_variables(it, STAND_IN)) else { return };
        let Some(operations) = Value::parse_yaml(&text, &|_| false).filter(|it| it.is_list() || it.is_null()) else {
            return self.report(written, "This is not a list of JSON patch operations in YAML.");
        };
        for operation in operations.items().iter().filter(|it| it.is_map()) {
            let (name, path) = (operation.get("op").text(), operation.get("path").text());
            if !["add", "remove", "replace", "move", "copy", "test"].contains(&name) {
                self.report(written, format!("{} is not an operation of a JSON patch.", code(name)));
            } else if !path.starts_with('/') {
                self.report(written, "The `path` of each operation must start with `/`.");
            } else if path.contains(STAND_IN) && Value::parse_yaml(written.text(), &|_| false).is_some() {
                self.report(written, "A `path` can have variables only inside a `foreach`.");
            } else if ["add", "replace", "test"].contains(&name) && operation.entry("value").is_none() {
                self.report(written, format!("The operation {} needs `value`.", code(name)));
            }
        }
    }
}
