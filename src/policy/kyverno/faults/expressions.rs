//! Mistakes in a policy's expressions: the variables of a rule, and CEL.

use super::Audit;
use super::actions::PREDEFINED;
use crate::phrase::{self, code};
use crate::policy::errors::compile_error;
use crate::policy::jmespath::names;
use crate::policy::kyverno::substitution::{expression, variables_in};
use crate::policy::value::{Value, node_in};
use crate::policy::verdict::Stop;
use crate::policy::{Kind, jmespath};
use crate::schema::expression::{self as cel, Outcome};
use crate::yaml::Style;

/// Kyverno accepts any expression that has one of these words in it, or a call.
const ALWAYS_DEFINED: [&str; 4] = ["request.", "element", "@", "image"];
const OF_THE_USER: [&str; 5] =
    ["serviceAccountName", "serviceAccountNamespace", "request.userInfo", "request.roles", "request.clusterRoles"];
const CEL_NAMES: [&str; 20] = [
    "object",
    "oldObject",
    "request",
    "namespaceObject",
    "variables",
    "params",
    "authorizer",
    "exceptions",
    "resource",
    "http",
    "image",
    "images",
    "globalContext",
    "generator",
    "json",
    "yaml",
    "hash",
    "time",
    "x509",
    "random",
];

impl Audit<'_> {
    /// Returns whether it can be read.
    pub(super) fn jmespath(&mut self, at: &Value, source: &str) -> bool {
        let is_unreadable = matches!(jmespath::parse(source), Err(Stop::Error(_)));
        if is_unreadable {
            let is_bare_number = source.split([' ', '(', ')', ',']).any(|it| it.parse::<f64>().is_ok());
            let has_bare_sign = source.split(['"', '\'', '`']).step_by(2).any(|it| it.contains(['-', '/']));
            let advice = match (is_bare_number, has_bare_sign) {
                (true, _) => " A number needs backticks.",
                (_, true) => " A key with `-` or `/` needs double quotes.",
                _ => "",
            };
            self.report(at, format!("{} is not JMESPath.{advice}", code(source)));
        }
        self.functions(at, source);
        !is_unreadable
    }

    fn functions(&mut self, at: &Value, source: &str) {
        let Ok(ast) = jmespath::parse(source) else { return };
        let Some(name) = names::unknown_function(&ast) else { return };
        let near = phrase::nearest(name, names::functions());
        let advice = near.map_or(String::new(), |it| format!(" Did you mean {}?", code(it)));
        self.report_slip(at, format!("Kyverno has no function {}, so this ends in an error.{advice}", code(name)));
    }

    /// The `list` of each `foreach` in a rule, at any depth.
    fn lists(&mut self, holder: &Value) {
        for body in holder.get("foreach").items() {
            self.functions(body.get("list"), body.get("list").text());
            self.lists(body);
        }
    }

    /// Whether `text` starts with one of Kyverno's variables and has no quotes. Any other `{{` is for a templating tool.
    fn lacks_quotes(&self, at: &Value, text: &str, defined: &[&str]) -> bool {
        let (Some(inner), Some(node)) = (text.strip_prefix("{{"), node_in(self.policy.object.tree(), at.origin)) else {
            return false;
        };
        let is_bare =
            [node, node.key()].iter().any(|it| it.origin().style() == Style::Plain && it.origin().text() == text);
        let word = inner.trim_start().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
        let is_call = inner.trim_start()[word.len()..].starts_with('(') && names::functions().any(|it| it == word);
        is_bare && (is_call || PREDEFINED.contains(&word) || defined.contains(&word))
    }

    pub(super) fn variables(&mut self, rule: &Value) {
        let mut defined = Vec::new();
        context_names(rule, &mut defined);
        for (key, part) in rule.entries().filter(|(key, _)| !["match", "exclude", "verifyImages"].contains(key)) {
            let has_loop = part.get("foreach").is_set();
            self.lists(part);
            part.each_text(&mut |text, at| {
                if self.lacks_quotes(at, text, &defined) {
                    return self.report(
                        at,
                        "YAML reads `{{` as the start of a map, so the file cannot be applied. Put this in quotes.",
                    );
                }
                let found = variables_in(text);
                for range in &found {
                    let source = expression(&text[range.clone()]).0;
                    if source.starts_with("element") && !has_loop && key != "generate" {
                        self.report(at, format!("{} has a value only inside a `foreach`.", code(source)));
                    } else if self.jmespath(at, source) && rule.certain().is_ok() {
                        self.variable(at, source, &defined, rule.at("mutate.targets").is_set());
                    }
                }
            });
        }
    }

    fn variable(&mut self, at: &Value, source: &str, defined: &[&str], has_targets: bool) {
        let is_of_user = |name: &&str| source.match_indices(name).any(|(at, _)| !source[..at].ends_with('.'));
        let changes_others = self.policy.spec.get("rules").items().iter().any(|it| it.at("mutate.targets").is_set());
        if let Some(name) = OF_THE_USER.into_iter().find(is_of_user) {
            if self.has_background && !changes_others {
                self.report(at, format!("A policy that reads {} needs `background: false`.", code(name)));
            }
            return;
        }
        let bare = source.replace('"', "");
        let is_defined = ALWAYS_DEFINED.iter().any(|it| bare.contains(it))
            || bare.contains('(')
            || (has_targets && bare.contains("target."))
            || (!self.has_background && bare.contains("request"))
            || defined.iter().any(|name| bare.starts_with(name));
        if !is_defined {
            let name =
                bare.split(|it: char| !it.is_alphanumeric() && it != '_').find(|it| !it.is_empty()).unwrap_or(&bare);
            let near = phrase::nearest(name, defined.iter().copied().chain(["request", "images", "element"]));
            let advice = near.map_or(String::new(), |it| format!(" Did you mean {}?", code(it)));
            self.report(at, format!("{} is not in the rule's `context`.{advice}", code(name)));
        }
    }

    pub(super) fn cel_rule(&mut self, rule: &Value) {
        let cel = rule.at("validate.cel");
        if !rule.get("context").items().is_empty() {
            self.report(rule.get("context"), "A rule in CEL cannot have a `context`. Use `cel.variables`.");
        }
        for validation in cel.get("expressions").items() {
            self.requires(validation, "This entry", &["expression"]);
        }
        let lists = [rule.get("celPreconditions"), cel.get("variables"), cel.get("expressions")];
        for entry in lists.into_iter().flat_map(Value::items) {
            self.cel_slip(entry.get("expression"));
            self.cel_slip(entry.get("messageExpression"));
        }
        if cel.get("paramKind").is_set() || cel.get("paramRef").is_set() {
            self.requires(cel, "A rule with parameters", &["paramKind", "paramRef"]);
            self.requires(cel.get("paramRef"), "`paramRef`", &["parameterNotFoundAction"]);
        }
    }

    /// A ValidatingPolicy or a MutatingPolicy.
    pub(super) fn cel_policy(&mut self) {
        let spec = &self.policy.spec;
        if spec.at("matchConstraints.resourceRules").is_empty() && spec.at("evaluation.mode").text() != "JSON" {
            let constraints = spec.get("matchConstraints");
            self.report(
                if constraints.is_set() { constraints } else { spec },
                "The policy needs `matchConstraints.resourceRules`.",
            );
        }
        if self.policy.kind == Kind::ValidatingPolicy {
            for action in spec.get("validationActions").items().iter() {
                self.one_of(action, "a validation action", &["Deny", "Audit", "Warn"]);
            }
        }
        for condition in spec.get("matchConditions").items().iter().chain(spec.get("validations").items()) {
            self.cel(condition.get("expression"), Outcome::Bool);
            self.cel(condition.get("messageExpression"), Outcome::String);
        }
        for variable in spec.get("variables").items().iter().map(|it| it.get("expression")) {
            if self.policy.kind == Kind::ValidatingPolicy {
                self.cel(variable, Outcome::Any);
            } else {
                self.cel_slip(variable);
            }
        }
        for annotation in spec.get("auditAnnotations").items() {
            self.cel(annotation.get("valueExpression"), Outcome::Any);
        }
        for mutation in spec.get("mutations").items() {
            self.one_of(mutation.get("patchType"), "a type of patch", &["ApplyConfiguration", "JSONPatch"]);
            for patch in mutation.children() {
                self.cel(patch.get("expression"), Outcome::Any);
            }
        }
    }

    /// For an expression whose mistakes Kyverno finds only when it runs it.
    fn cel_slip(&mut self, at: &Value) {
        if let Some(fault) = at.str().and_then(|it| cel::fault(it, &CEL_NAMES, Outcome::Any)) {
            self.report_slip(at, compile_error(&fault, &CEL_NAMES[..5], Outcome::Any));
        }
    }

    fn cel(&mut self, at: &Value, outcome: Outcome) {
        let Some(source) = at.str() else { return };
        if let Some(fault) = cel::fault(source, &CEL_NAMES, outcome) {
            return self.report(at, compile_error(&fault, &CEL_NAMES[..5], outcome));
        }
        let variables = self.policy.spec.get("variables");
        let is_declared = |name: &&str| variables.items().iter().any(|it| it.get("name").text() == *name);
        if let Some(name) = cel::fields_of("variables", source).into_iter().find(|it| !is_declared(it))
            && variables.certain().is_ok()
        {
            self.report(at, format!("{} is not in the policy's `variables`.", code(name)));
        }
    }
}

/// The names that any `context` in a rule defines, at any depth.
fn context_names<'v>(value: &'v Value, names: &mut Vec<&'v str>) {
    names.extend(value.get("context").items().iter().filter_map(|it| it.get("name").str()));
    for child in value.children() {
        context_names(child, names);
    }
}
