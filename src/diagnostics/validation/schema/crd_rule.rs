use crate::diagnostics::prelude::*;
use crate::schema::{Breach, Budget, Custom};

pub static RULE: Rule = Rule {
    id: "crd-rule",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "A value that breaks one of the `x-kubernetes-validations` of its CRD.",
    why: "These rules are written in CEL, and the message is the CRD's own. One that fails as it runs, as by reading a \
          field that is not set, refuses the object too. A rule that compares with the object in the cluster, or that podsight cannot evaluate, is skipped.",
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
    for (rule, breach) in &broken {
        let one_line = |text: &str| phrase::shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), 300);
        let message = match &*rule.message {
            "" => format!("The CRD requires `{}`.", one_line(&rule.source).replace('`', "'")),
            message => format!("The CRD says: {}.", one_line(message).trim_end_matches('.')),
        };
        let failure = match breach {
            Breach::False => {
                cx.report(&RULE, node.at(&rule.field_path), message);
                continue;
            }
            Breach::Missing(name) => format!("reads {}, which is not set", code(name)),
            Breach::DividesByZero => "divides by zero".to_owned(),
            Breach::PastTheEnd => "reads past the end of a list".to_owned(),
        };
        cx.report(&RULE, node, format!("A rule here {failure}, and a rule that fails refuses the object. {message}"));
        break;
    }
    !broken.is_empty()
}
