use crate::diagnostics::prelude::*;
use crate::diagnostics::slip::Slip;
use crate::kube::{Purpose, Site};

pub static RULE: Rule = Rule {
    id: "request-above-limit",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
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
    if site.side() != Some(Side::Request) || is_dropped {
        return;
    }
    let Some(partner) = site.partner() else { return };
    let (Some(request), Some(limit)) = (site.quantity(), partner.quantity()) else { return };
    if request.stored() <= limit.stored() || limit.is_negative() {
        return;
    }
    let (request_text, limit_text) = (site.node.text(), partner.node.text());
    let resource = phrase::resource(site.resource);
    let mut message =
        format!("The {resource} request, {}, is above its limit, {}.", code(request_text), code(limit_text));
    // Where a slip of the unit is the cause, that is what to underline and mend.
    let slips = [(site, partner), (partner, site)].map(|(it, other)| Some((it, other, Slip::at(&it)?)));
    let slips = slips.into_iter().flatten().filter(|(.., slip)| !slip.fixes.is_empty() || slip.meant.is_some());
    if let Some((culprit, other, slip)) = slips.min_by_key(|(.., slip)| slip.fixes.is_empty()) {
        let fixes = if slip.fixes.is_empty() { level_with(culprit, other, &slip) } else { slip.fixes };
        cx.report(&RULE, culprit.node, format!("{message} {}", slip.message))
            .related(other.node, "the other value")
            .offer(fixes)
            .explains_unit = true;
        return;
    }
    message.push_str(" Lower the request or raise the limit.");
    cx.report(&RULE, site.node, message)
        .related(partner.node, "the limit")
        .fix(format!("Lower the request to {limit_text}"), edit::replace(site.node, Literal::of(partner.node)))
        .fix(format!("Raise the limit to {request_text}"), edit::replace(partner.node, Literal::of(site.node)));
}

/// The ways out where the request stays above the limit even with the slip mended. None copies the slip.
fn level_with(culprit: Site, other: Site, slip: &Slip) -> Vec<Fix> {
    let (own_side, other_side) =
        if culprit.side() == Some(Side::Limit) { ("limit", "request") } else { ("request", "limit") };
    let both = slip.meant.as_ref().and_then(|meant| {
        let changes = [culprit, other].map(|it| edit::replace(it.node, Literal::str(meant)));
        Fix::new(
            format!("Change to {meant}, and the {other_side} with it"),
            changes.into_iter().collect::<Option<Vec<_>>>()?,
        )
    });
    let copy = if Slip::is_at(&other) { None } else { edit::replace(culprit.node, Literal::of(other.node)) };
    let copy = Fix::new(format!("Change the {own_side} to the {other_side}, {}", other.node.text()), copy);
    both.into_iter().chain(copy).collect()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::diagnostics::testing::{check_container, check_fixes};

    #[test]
    fn no_fix_copies_a_slip_of_the_unit() {
        let pair =
            |request, limit| format!("resources: {{requests: {{memory: {request}}}, limits: {{memory: {limit}}}}}");
        check_fixes(&super::RULE, &pair("256Mi", "128m"), &[&pair("128Mi", "128Mi"), &pair("256Mi", "256Mi")]);
    }

    #[test]
    fn a_slip_of_the_unit_is_one_diagnostic() {
        check_container(
            "
resources:
  requests: {memory: 64Mi, cpu: 0.1m}
  limits: {memory: 128m, cpu: 0.05m}
#                  ^^^^ request-above-limit
",
        )
        .assert_messages(expect![[r#"
            The memory request, `64Mi`, is above its limit, `128m`. `128m` is 0.128 bytes: a lower-case `m` means thousandths. With this limit the container never starts. Write `128Mi`.
        "#]]);
    }
}
