use crate::diagnostics::prelude::*;
use crate::diagnostics::slip::Slip;
use crate::kube::{Dimension, Site, Unit, split_suffix};

pub static RULE: Rule = Rule {
    id: "fractional-bytes",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::HoldsInFragments, Trait::FindsUnitSlip],
    summary: "An amount of bytes that is not whole, such as `128m` or `2.3Gi`.",
    why: "A lower-case `m` means thousandths, so `128m` of memory is 0.128 bytes. `2.3Gi` is close to what was meant, \
          but the cluster stores it as `2469606195200m`, which shows up as a difference in every later comparison.",
    example: Example::container("resources:\n  limits: {memory: 128m}", "resources:\n  limits: {memory: 128Mi}"),
    check: Check::Quantity(check),
};

fn check<'a>(cx: &mut Context<'a>, site: Site<'a>) {
    if let Some(Slip { message, fixes, .. }) = slip(&site) {
        cx.report(&RULE, site.node, message).offer(fixes);
    }
}

pub fn slip(site: &Site) -> Option<Slip> {
    let quantity = site.quantity().filter(|it| site.dimension() == Dimension::Bytes && *it > Quantity::ZERO)?;
    let text = site.node.text();
    let (number, _) = split_suffix(text);
    let outcome = match (site.side(), site.resource) {
        (Some(Side::Limit), kube::MEMORY) => " With this limit the container never starts.",
        (Some(Side::Limit), "ephemeral-storage") => " With this limit the pod is soon Evicted.",
        _ => "",
    };
    // `107374182400m` is how the cluster spells `0.1Gi`, and no slip of the unit.
    if quantity.unit() == Unit::MILLI && quantity < Quantity::whole(1024) {
        let message = format!(
            "{} is {}: a lower-case `m` means thousandths.{outcome} Write {}.",
            code(text),
            phrase::bytes(quantity),
            code(&format!("{number}Mi"))
        );
        let fix = fixes::units::with_suffix(site, "Mi").map(|fix| fix.safe_if(true));
        return Some(Slip { message, meant: Some(format!("{number}Mi")), fixes: Vec::from_iter(fix) });
    }
    if quantity.is_whole() {
        return None;
    }
    let subject = format!("{} is {}", code(text), phrase::bytes(quantity));
    if quantity < Quantity::whole(1024) && !matches!(quantity.unit(), Unit::Binary(_)) {
        let meant = (quantity.unit() == Unit::NONE).then(|| format!("{number}Gi"));
        let fix = if meant.is_some() { fixes::units::with_suffix(site, "Gi") } else { None };
        let message = format!("{subject}.{outcome} Give it a unit such as `Mi` or `Gi`.");
        return Some(Slip { message, meant, fixes: Vec::from_iter(fix) });
    }
    let whole = fixes::units::whole_bytes(text)?;
    let stored = quantity.stored().to_string();
    let consequence = if stored == text { String::new() } else { format!(", which the cluster stores as `{stored}`") };
    let fix = fixes::units::rewrite(site, |site| fixes::units::whole_bytes(site.node.text()));
    let message = format!("{subject}, not a whole number{consequence}. Write `{whole}`, which rounds it up.");
    Some(Slip { message, meant: None, fixes: Vec::from_iter(fix.map(|fix| fix.safe_if(true))) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::testing::check_fixes;

    #[test]
    fn fixes() {
        let request = |value: &str| format!("resources: {{requests: {{memory: {value}}}}} # sized by hand");
        check_fixes(&RULE, &request("\"640m\""), &[&format!("safe: {}", request("\"640Mi\""))]);
        check_fixes(&RULE, &request("1000m"), &[&format!("safe: {}", request("1000Mi"))]);
        check_fixes(&RULE, &request("2.3Gi"), &[&format!("safe: {}", request("2356Mi"))]);
        check_fixes(&RULE, &request("107374182400m"), &[&format!("safe: {}", request("103Mi"))]);
        check_fixes(&RULE, &request("0.5"), &[&request("0.5Gi")]);
        check_fixes(&RULE, &request("1.5Gi"), &[]);
    }

    #[test]
    fn no_fix_lifts_a_request_above_its_limit() {
        check_fixes(&RULE, "resources: {requests: {memory: 500m}, limits: {memory: 256Mi}}", &[]);
    }
}
