use crate::diagnostics::prelude::*;
use crate::schema::{Budget, Custom};

pub static RULE: Rule = Rule {
    id: "crd-rule",
    severity: Severity::Error,
    enabled: true,
    summary: "A value that breaks one of the `x-kubernetes-validations` of its CRD.",
    why: "These rules are written in CEL, and the message is the CRD's own. A rule that compares with the object in \
          the cluster, or that podsight cannot evaluate, is skipped.",
    example: Example::file(
        concat!(example_crd!("{type: integer, x-kubernetes-validations: [{rule: self % 2 == 1}]}"), "size: 4"),
        concat!(example_crd!("{type: integer, x-kubernetes-validations: [{rule: self % 2 == 1}]}"), "size: 3"),
    ),
    check: Check::Shared,
};

/// Returns whether `node` breaks a rule.
pub fn check(cx: &mut Context, node: Node, custom: &Custom, budget: &mut Budget) -> bool {
    if custom.rules.is_empty() || !node.is_certain() || (node.tree().is_templated() && !node.is_scalar()) {
        return false;
    }
    let broken = custom.broken_rules(&custom.completed(node), budget);
    for rule in &broken {
        let one_line = |text: &str| phrase::shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), 300);
        let message = match &*rule.message {
            "" => format!("The CRD requires `{}`.", one_line(&rule.source).replace('`', "'")),
            message => format!("The CRD says: {}.", one_line(message).trim_end_matches('.')),
        };
        cx.report(&RULE, node.at(&rule.field_path), message);
    }
    !broken.is_empty()
}
