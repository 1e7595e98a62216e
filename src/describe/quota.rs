//! What the workloads use of a quota.

use super::Insight;
use super::markdown;
use crate::kube::{Allowance, Quantity, Quota, Usage};
use crate::model::Scope;
use crate::phrase::{self, code, shorten};

pub fn insight<'a>(scope: &Scope<'a>) -> Option<Insight<'a>> {
    let quota = Quota(scope.object);
    let tenants = scope.tenants(quota);
    let line = |allowance: Allowance| {
        let usage = Usage::of(&allowance, &tenants);
        let show = |amount: Quantity| match allowance.resource {
            Some((_, name)) if crate::kube::Dimension::of(name) == crate::kube::Dimension::Bytes => {
                phrase::binary(amount)
            }
            _ => amount.to_string(),
        };
        let peak = if usage.at_most > usage.stated {
            format!(", {} at HPA maximum", show(usage.at_most))
        } else {
            String::new()
        };
        format!("{} {} of {}{peak}", shorten(allowance.node.name(), 63), show(usage.stated), allowance.hard)
    };
    let lines: Vec<String> = quota.allowances().map(line).collect();
    if lines.is_empty() || tenants.is_empty() {
        return None;
    }
    let counted =
        phrase::list(tenants.iter().map(|it| format!("{} × {}", it.replicas.stated, code(&it.object.label()))), "and");
    let detail = format!(
        "**In use**\n{}\n\nCounted: {counted}. Jobs, DaemonSets, rollouts and whatever is not in the workspace come on top.",
        markdown::bullets(lines.iter().map(|line| markdown::text(line)))
    );
    Some(Insight { node: scope.object.spec().get("hard"), title: lines.join(" · "), detail })
}
