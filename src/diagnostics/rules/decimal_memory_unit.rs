use super::mixed_memory_units;
use crate::diagnostics::fixes::units::Reading;
use crate::diagnostics::prelude::*;
use crate::kube::{MEMORY, Site};

pub static RULE: Rule = Rule {
    id: "decimal-memory-unit",
    severity: Severity::Info,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "Memory in `k`, `M`, `G` or `T`, where most tools mean `Ki`, `Mi`, `Gi` or `Ti`.",
    why: "`512M` is 488Mi: about 5% less than the `512M` of a JVM, Docker or `free`, and the gap is 7% for `G`. \
          One fix keeps the number and the other keeps the amount.",
    example: Example::container("resources:\n  limits: {memory: 700M}", "resources:\n  limits: {memory: 700Mi}"),
    check: Check::Quantity(check),
};

fn check<'a>(cx: &mut Context<'a>, site: Site<'a>) {
    if site.resource != MEMORY {
        return;
    }
    let Some(quantity) = site.quantity() else { return };
    let [Some(number), Some(amount)] = Reading::BOTH.map(|reading| reading.convert(&site)) else { return };
    // An equal pair is converted together, so its request speaks for both.
    let partner = site.partner().filter(|partner| Reading::SameNumber.convert(partner).is_some());
    let is_echo = site.side() == Some(Side::Limit) && partner.is_some_and(|it| it.quantity() == Some(quantity));
    if is_echo || (mixed_memory_units::applies(&site) && cx.is_on(&mixed_memory_units::RULE)) {
        return;
    }
    let (text, binary) = (code(site.node.text()), phrase::binary(quantity));
    let message =
        format!("{text} is decimal: {binary}. Write `{number}` if that was meant, or `{amount}` for this amount.");
    cx.report(&RULE, site.node, message).offer(Reading::BOTH.into_iter().filter_map(|reading| reading.fix(&site)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::testing::check_fixes;

    fn pair(request: &str, limit: &str) -> String {
        format!("resources: {{requests: {{memory: {request}}}, limits: {{memory: {limit}}}}}")
    }

    #[test]
    fn both_readings() {
        let limit = |value: &str| format!("resources: {{limits: {{memory: {value}}}}}");
        for (written, number, amount) in [
            ("700M", "700Mi", "668Mi"),
            ("1G", "1Gi", "954Mi"),
            ("2.3G", "2356Mi", "2194Mi"),
            ("1T", "1Ti", "932Gi"),
            ("50000k", "50000Ki", "48829Ki"),
        ] {
            check_fixes(&RULE, &limit(written), &[&limit(number), &limit(amount)]);
        }
    }

    #[test]
    fn an_equal_pair_stays_equal() {
        check_fixes(&RULE, &pair("700M", "700M"), &[&pair("700Mi", "700Mi"), &pair("668Mi", "668Mi")]);
    }

    #[test]
    fn a_request_stays_below_its_limit() {
        let expected = [pair("700Mi", "710Mi"), pair("668Mi", "710M"), pair("700M", "710Mi"), pair("700M", "678Mi")];
        check_fixes(&RULE, &pair("700M", "710M"), &expected.each_ref().map(String::as_str));
    }
}
