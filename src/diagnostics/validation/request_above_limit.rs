use crate::diagnostics::prelude::*;
use crate::diagnostics::rules::{cpu_byte_suffix, fractional_bytes, memory_too_small};
use crate::kube::{Purpose, Site};

pub static RULE: Rule = Rule {
    id: "request-above-limit",
    severity: Severity::Error,
    enabled: true,
    summary: "A request that is larger than its limit.",
    why: "A request is what is reserved, and a limit the most that may be used, so the request cannot be the larger.",
    example: Example::container(
        "resources:\n  requests: {memory: 2Gi}\n  limits: {memory: 1500Mi}",
        "resources:\n  requests: {memory: 1Gi}\n  limits: {memory: 1500Mi}",
    ),
    check: Check::Quantity(check),
};

fn check<'a>(cx: &mut Context<'a>, site: Site<'a>) {
    let is_dropped = matches!(site.purpose, Purpose::Pod(_)) && !cx.has(Gate::PodLevelResources);
    let Some(partner) = site.partner().filter(|_| site.side() == Some(Side::Request) && !is_dropped) else { return };
    let (Some(request), Some(limit)) = (site.quantity(), partner.quantity()) else { return };
    if request.stored() <= limit.stored() || limit.is_negative() {
        return;
    }
    let (request_text, limit_text) = (site.node.text(), partner.node.text());
    let resource = phrase::resource(site.resource);
    let mut message =
        format!("The {resource} request, {}, is above its limit, {}.", code(request_text), code(limit_text));
    // Where a slip of the unit is the cause, that is what to underline and mend.
    let slip = [site, partner].into_iter().find_map(|it| {
        let slip =
            fractional_bytes::slip(&it).or_else(|| memory_too_small::slip(&it)).or_else(|| cpu_byte_suffix::slip(&it));
        Some((it, slip.filter(|(_, fixes)| !fixes.is_empty())?))
    });
    if let Some((culprit, (cause, fixes))) = slip {
        let other = if culprit.node == site.node { partner } else { site };
        cx.report(&RULE, culprit.node, format!("{message} {cause}"))
            .related(other.node, "the other value")
            .offer(fixes);
        return;
    }
    message.push_str(" Lower the request or raise the limit.");
    cx.report(&RULE, site.node, message)
        .related(partner.node, "the limit")
        .fix(format!("Lower the request to {limit_text}"), edit::replace(site.node, Literal::of(partner.node)))
        .fix(format!("Raise the limit to {request_text}"), edit::replace(partner.node, Literal::of(site.node)));
}

#[cfg(test)]
mod tests {
    use crate::diagnostics::testing::check_container;

    #[test]
    fn a_slip_of_the_unit_is_one_diagnostic() {
        check_container(
            "
resources:
  requests: {memory: 64Mi, cpu: 0.1m}
  limits: {memory: 128m, cpu: 0.05m}
#                  ^^^^ request-above-limit: 0.128 bytes
",
        );
    }
}
