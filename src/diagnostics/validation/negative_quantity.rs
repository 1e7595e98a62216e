use crate::diagnostics::prelude::*;
use crate::kube::{Purpose, Site};

pub static RULE: Rule = Rule {
    id: "negative-quantity",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "A negative amount of a resource.",
    why: "No resource can be below zero, and `-1` does not mean unlimited. To set no limit, leave the limit out.",
    example: Example::container("resources:\n  limits: {cpu: -1}", "resources:\n  limits: {cpu: 1}"),
    check: Check::Quantity(check),
};

fn check<'a>(cx: &mut Context<'a>, site: Site<'a>) {
    // The server does not look at the sign of these.
    let is_unchecked = matches!(site.purpose, Purpose::LimitRange | Purpose::Plain | Purpose::Claim(Side::Limit));
    if is_unchecked || !site.quantity().is_some_and(Quantity::is_negative) {
        return;
    }
    let (text, is_limit) = (site.node.text(), site.side() == Some(Side::Limit));
    let advice = if is_limit { " For no limit, leave it out." } else { "" };
    let diagnostic =
        cx.report(&RULE, site.node, format!("{} is negative, which no resource can be.{advice}", code(text)));
    let positive = text.trim().trim_start_matches('-');
    diagnostic.offer(fixes::units::rewrite(&site, |it| (it.node == site.node).then(|| positive.to_owned())));
    if is_limit {
        diagnostic.fix("Remove the limit", edit::remove(site.node));
    }
}
