//! Rewriting a quantity without breaking the pair that it is part of.

use super::super::Fix;
use crate::kube::{Dimension, Quantity, Side, Site, Unit, split_suffix};
use crate::yaml::edit::{self, Literal};

/// What someone who wrote `700M` may have meant.
#[derive(Clone, Copy)]
pub enum Reading {
    /// `700Mi`.
    SameNumber,
    /// `668Mi`.
    SameAmount,
}

impl Reading {
    pub const BOTH: [Self; 2] = [Self::SameNumber, Self::SameAmount];

    pub fn name(self) -> &'static str {
        match self {
            Self::SameNumber => "same number",
            Self::SameAmount => "same amount, rounded up",
        }
    }

    /// The site's value in binary units, if it is bytes in `k`, `M`, `G` or above.
    pub fn convert(self, site: &Site) -> Option<String> {
        let quantity = site.quantity().filter(|it| site.dimension() == Dimension::Bytes && *it > Quantity::ZERO)?;
        let Unit::Decimal(power @ 1..) = quantity.unit() else { return None };
        let power = power as u8;
        if let Self::SameNumber = self {
            let text = format!("{}{}", split_suffix(site.node.text()).0, Unit::Binary(power));
            return Some(whole_bytes(&text).unwrap_or(text));
        }
        // `1G` rounded up to `1Gi` would be the other reading, so small numbers step down a unit.
        let least = if power > 2 { 100 } else { 10 };
        let power = if power > 1 && quantity.ceil() >> (10 * power) < least { power - 1 } else { power };
        Some(format!("{}{}", quantity.rounded_up_to(power).ceil() >> (10 * power), Unit::Binary(power)))
    }

    pub fn fix(self, site: &Site) -> Option<Fix> {
        let mut fix = rewrite(site, |site| self.convert(site))?;
        fix.title += &format!(" ({})", self.name());
        Some(fix)
    }
}

/// A fractional number of bytes, rounded up to whole `Mi` (or `Ki`, if it is less than that).
pub fn whole_bytes(text: &str) -> Option<String> {
    let quantity = Quantity::parse(text).filter(|quantity| !quantity.is_whole())?;
    Some(quantity.rounded_up_to(if quantity >= Quantity::mebibytes(1) { 2 } else { 1 }).to_string())
}

/// Replaces the site's value with what `convert` makes of it. The other half of a request and limit changes too if
/// the two were equal, since QoS rests on that, or if the request would otherwise pass the limit. `None` if it
/// would pass the limit even so.
pub fn rewrite(site: &Site, convert: impl Fn(&Site) -> Option<String>) -> Option<Fix> {
    let text = convert(site)?;
    let change = |site: &Site, text: &str| edit::replace(site.node, Literal::str(text));
    let alone = || Fix::new(format!("Change to {text}"), change(site, &text));
    let Some((partner, other)) = site.partner().and_then(|partner| Some((partner, partner.quantity()?))) else {
        return alone();
    };
    let new = Quantity::parse(&text)?;
    let is_ordered = |other: Quantity| if site.side() == Some(Side::Request) { new <= other } else { other <= new };
    let partner_text = match site.quantity() == Some(other) {
        true => text.clone(),
        false if is_ordered(other) => return alone(),
        false => convert(&partner).filter(|text| Quantity::parse(text).is_some_and(is_ordered))?,
    };
    let side = partner.side()?.name();
    let title = match partner_text == text {
        true => format!("Change request and limit to {text}"),
        false => format!("Change to {text}, and the {side} to {partner_text}"),
    };
    Fix::new(title, [change(site, &text)?, change(&partner, &partner_text)?])
}

/// [`rewrite`] to the same number with another suffix, for values that have the site's suffix now.
pub fn with_suffix(site: &Site, suffix: &str) -> Option<Fix> {
    let old = split_suffix(site.node.text()).1;
    rewrite(site, |site| {
        let (number, own) = split_suffix(site.node.text());
        let text = format!("{number}{suffix}");
        if own != old {
            return None;
        }
        Some(if site.dimension() == Dimension::Bytes { whole_bytes(&text).unwrap_or(text) } else { text })
    })
}
