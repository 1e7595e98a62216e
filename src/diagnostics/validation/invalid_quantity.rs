use crate::diagnostics::prelude::*;
use crate::kube::{Dimension, Site, split_suffix};

pub static RULE: Rule = Rule {
    id: "invalid-quantity",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "A quantity that Kubernetes cannot read, such as `3GB`, `64mi` or `1K`.",
    why: "A quantity is a number and at most one suffix, with no space: `k M G T P E` for powers of 1000, \
          `Ki Mi Gi Ti Pi Ei` for powers of 1024, or `m` for thousandths. Case matters, and there is no `B`.",
    example: Example::container("resources:\n  limits: {memory: 3GB}", "resources:\n  limits: {memory: 3Gi}"),
    check: Check::Quantity(check),
};

pub fn check<'a>(cx: &mut Context<'a>, site: Site<'a>) {
    if site.node.is_unknown() || site.quantity().is_some() {
        return;
    }
    let readings = readings(site.node.text(), site.dimension());
    let advice = match (readings.is_empty(), site.dimension()) {
        (false, _) => phrase::list(readings.iter().map(|reading| code(reading)), "or"),
        (true, Dimension::Cores) => "cores or millicores, such as `2` or `500m`".to_owned(),
        (true, Dimension::Bytes) => "a number and a unit, such as `512Mi` or `2Gi`".to_owned(),
        (true, Dimension::Count) => "a number, such as `2`, `500m` or `1k`".to_owned(),
    };
    let subject = if site.node.is_scalar() { code(site.node.text()) } else { "This".to_owned() };
    let diagnostic = cx.report(&RULE, site.node, format!("{subject} is not a quantity. Write {advice}."));
    for reading in &readings {
        let fix = Fix::new(format!("Change to {reading}"), edit::replace(site.node, Literal::str(reading)));
        diagnostic.offer(fix.map(|fix| fix.safe_if(readings.len() == 1 && !site.node.text().contains(','))));
    }
}

/// What may have been meant, likeliest first.
fn readings(text: &str, dimension: Dimension) -> Vec<String> {
    // `1,5Gi` is a decimal comma and `1,024Mi` a thousands separator.
    let is_thousands = text.split_once(',').is_some_and(|(_, rest)| split_suffix(rest).0.len() == 3);
    let text = text.replace(' ', "").replace(',', if is_thousands { "" } else { "." });
    let (number, suffix) = split_suffix(&text);
    let lower = suffix.to_ascii_lowercase();
    let suffixes = match (dimension, lower.as_bytes()) {
        _ if number.parse::<f64>().is_err() => vec![],
        (_, []) | (Dimension::Bytes, b"b" | b"byte" | b"bytes") => vec![String::new()],
        (Dimension::Cores, b"m" | b"mi" | b"mc" | b"mcpu" | b"mcore" | b"mcores" | b"millicores") => {
            vec!["m".to_owned()]
        }
        (Dimension::Cores, b"cpu" | b"cpus" | b"vcpu" | b"vcpus" | b"c" | b"core" | b"cores") => vec![String::new()],
        (Dimension::Cores, _) => vec![],
        (_, [letter @ (b'k' | b'm' | b'g' | b't' | b'p'), rest @ ..]) => {
            let upper = char::from(letter.to_ascii_uppercase());
            let decimal = if upper == 'K' { 'k' } else { upper };
            match rest {
                b"i" | b"ib" => vec![format!("{upper}i")],
                b"" if dimension == Dimension::Count => vec![if suffix == "m" { 'm' } else { decimal }.to_string()],
                b"" | b"b" => vec![format!("{upper}i"), decimal.to_string()],
                _ => vec![],
            }
        }
        _ => vec![],
    };
    suffixes.into_iter().map(|suffix| format!("{number}{suffix}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::testing::check_fixes;

    #[test]
    fn only_a_single_reading_is_safe() {
        let limit = |value: &str| format!("resources: {{limits: {{{value}}}}}");
        let safe = |value: &str| format!("safe: {}", limit(value));
        check_fixes(&RULE, &limit("memory: 3GB"), &[&limit("memory: 3Gi"), &limit("memory: 3G")]);
        check_fixes(&RULE, &limit("memory: 1K"), &[&limit("memory: 1Ki"), &limit("memory: 1k")]);
        check_fixes(&RULE, &limit("memory: '64mi'"), &[&safe("memory: '64Mi'")]);
        check_fixes(&RULE, &limit("memory: 1 GiB"), &[&safe("memory: 1Gi")]);
        check_fixes(&RULE, &limit("memory: '1,5Gi'"), &[&limit("memory: '1.5Gi'")]);
        check_fixes(&RULE, &limit("cpu: 100mi"), &[&safe("cpu: 100m")]);
        check_fixes(&RULE, &limit("cpu: lots"), &[]);
    }
}
