//! How IP addresses and ranges are written.

use std::net::IpAddr;

use super::super::constraints::{parse_cidr, parse_ip};
use super::prelude::*;

/// A way to write an address or a range that parses, but is not the standard one.
struct Oddity {
    fault: &'static str,
    /// Whether programs disagree on what it means, as opposed to its only being unusual.
    is_ambiguous: bool,
    standard: String,
}

impl Oddity {
    fn of(text: &str) -> Option<Self> {
        let range = parse_cidr(text);
        let ip = range.map(|it| it.addr()).or_else(|| parse_ip(text))?;
        let standard = range.map_or_else(|| ip.to_canonical().to_string(), |it| it.trunc().to_string());
        let fault = match ip {
            IpAddr::V6(ip) if ip.to_ipv4_mapped().is_some() => "is an IPv4 address written as IPv6",
            _ if standard == text => return None,
            _ if range.is_some_and(|it| it != it.trunc()) => "has bits set beyond its prefix",
            IpAddr::V4(_) => "has a leading zero, which some programs read as octal",
            IpAddr::V6(_) => {
                return Some(Self { fault: "is not in the short, lower-case form", is_ambiguous: false, standard });
            }
        };
        Some(Self { fault, is_ambiguous: true, standard })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    /// It took any form that parses until `StrictIPCIDRValidation`, and still takes any that is not ambiguous.
    Old,
    /// It takes only the standard form.
    New,
}

fn written(cx: &mut Context, node: Node, field: Field) {
    let Some(oddity) = node.str().and_then(|text| Oddity::of(text.trim())) else { return };
    let is_refused = field == Field::New || (oddity.is_ambiguous && cx.has(Gate::StrictIPCIDRValidation));
    if !is_refused && !cx.version.since(33) && cx.object.kind() != "Service" {
        return;
    }
    let rule = if is_refused { &rules::INVALID_VALUE } else { &rules::DOUBTFUL };
    let is_mended = oddity.standard != node.text().trim();
    let advice = if is_mended { format!(" Write `{}`.", oddity.standard) } else { String::new() };
    cx.report(rule, node, format!("{} {}.{advice}", code(node.text()), oddity.fault)).offer(if is_mended {
        fixes::change_to(node, &oddity.standard)
    } else {
        None
    });
}

/// An address or a range, or a list of them.
pub fn unambiguous<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    node.items().chain([node]).for_each(|it| written(cx, it, Field::Old));
}

/// The same, in a field that takes only the standard form.
pub fn standard<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    node.items().chain([node]).for_each(|it| written(cx, it, Field::New));
}

/// A list of ranges for a cluster with one or both IP families.
pub fn one_of_each_family<'a>(cx: &mut Context<'a>, ranges: Node<'a>) {
    let families = ranges.items().filter_map(|it| Some((parse_cidr(it.str()?)?.addr().is_ipv4(), it)));
    for (first, again) in repeats(families) {
        cx.conflict(again, "There can be only one range of each IP family.").related(first, "the first");
    }
}

/// An address, or a list of them, that must mean the same on every node.
pub fn routable<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let is_local = |ip: IpAddr| match ip {
        IpAddr::V4(ip) => ip.is_link_local() || ip.octets()[..3] == [224, 0, 0],
        IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.segments()[0] & 0xff0f == 0xff02,
    };
    for address in node.items().chain([node]) {
        if parse_ip(address.text()).is_some_and(|ip| ip.is_unspecified() || ip.is_loopback() || is_local(ip)) {
            let text = code(address.text());
            cx.invalid(
                address,
                format!("{text} is a loopback, link-local or unspecified address, which is refused here."),
            );
        }
    }
}
