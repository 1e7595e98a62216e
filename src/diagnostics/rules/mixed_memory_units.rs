use crate::diagnostics::fixes::units::Reading;
use crate::diagnostics::prelude::*;
use crate::kube::{MEMORY, Site, Unit};

pub static RULE: Rule = Rule {
    id: "mixed-memory-units",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A memory request and limit of which one is decimal and the other binary.",
    why: "`512M` and `512Mi` look equal and are 24Mi apart, which is enough to cost a pod its Guaranteed class.",
    example: Example::container(
        "resources:\n  requests: {memory: 512M}\n  limits: {memory: 512Mi}",
        "resources:\n  requests: {memory: 512Mi}\n  limits: {memory: 512Mi}",
    ),
    check: Check::Quantity(check),
};

/// Whether this is the decimal half of a mixed pair that is otherwise valid.
pub fn applies(site: &Site) -> bool {
    let (Some(own), Some(other)) = (site.quantity(), site.partner().and_then(|it| it.quantity())) else { return false };
    site.resource == MEMORY && matches!((own.unit(), other.unit()), (Unit::Decimal(1..), Unit::Binary(_)))
}

fn check<'a>(cx: &mut Context<'a>, site: Site<'a>) {
    let (true, Some(quantity), Some(partner)) = (applies(&site), site.quantity(), site.partner()) else { return };
    let message = format!(
        "{} is decimal ({}), but the {} beside it, {}, is binary. Use one family for both.",
        code(site.node.text()),
        phrase::binary(quantity),
        partner.side().map_or("value", Side::name),
        code(partner.node.text()),
    );
    cx.report(&RULE, site.node, message).offer(Reading::BOTH.into_iter().filter_map(|reading| reading.fix(&site)));
}
