//! Services and their endpoints.

use super::super::constraints::{parse_cidr, parse_ip};
use super::address;
use super::prelude::*;

pub fn check<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let Some(kind @ ("ClusterIP" | "NodePort" | "LoadBalancer" | "ExternalName")) =
        text_or(spec.get("type"), "ClusterIP")
    else {
        return;
    };
    let is_headless = spec.get("clusterIP").text() == "None";
    if !is_headless && kind != "ExternalName" && !spec.get("clusterIP").is_unknown() {
        cx.need(spec, "ports", "unless the Service is headless or an `ExternalName`");
    }
    ports(cx, spec.get("ports"), kind);
    cluster_ips(cx, spec, kind);
    let name = spec.get("externalName");
    if kind == "ExternalName" {
        cx.need(spec, "externalName", "when `type` is `ExternalName`");
        if !Format::DnsName.accepts(name.text().strip_suffix('.').unwrap_or(name.text())) {
            cx.expect(name, Format::DnsName);
        }
    } else {
        ignored(cx, name, "unless `type` is `ExternalName`");
    }
    load_balancer(cx, spec, kind);
    let is_external =
        matches!(kind, "NodePort" | "LoadBalancer") || (kind == "ClusterIP" && !is_blank(spec.get("externalIPs")));
    if !is_external {
        cx.forbid(spec.get("externalTrafficPolicy"), "on a Service that cannot be reached from outside");
    }
    if is_headless || kind == "ExternalName" {
        ignored(
            cx,
            spec.get("externalIPs"),
            if is_headless { "on a headless Service" } else { "when `type` is `ExternalName`" },
        );
    }
    if is_headless {
        ignored(cx, spec.get("loadBalancerIP"), "on a headless Service");
        Some(spec.get("sessionAffinity"))
            .filter(|it| it.text() == "ClientIP")
            .into_iter()
            .for_each(|it| ignored(cx, it, "on a headless Service"));
    }
    if spec.get("sessionAffinity").text() == "ClientIP" {
        cx.within(spec.at("sessionAffinityConfig.clientIP.timeoutSeconds"), 1, 86_400, "");
    }
    let choices = match cx.has(Gate::PreferSameTrafficDistribution) {
        true => &["PreferClose", "PreferSameZone", "PreferSameNode"][..],
        false => &["PreferClose"],
    };
    cx.one_of(spec.get("trafficDistribution"), choices, "");
}

fn ignored(cx: &mut Context, node: Node, condition: &str) {
    if is_given(node) {
        cx.report(&rules::INEFFECTIVE, node.key(), format!("{} is ignored {condition}.", code(node.name())))
            .fix(format!("Remove {}", node.name()), edit::remove(node));
    }
}

fn ports<'a>(cx: &mut Context<'a>, ports: Node<'a>, kind: &str) {
    for port in ports.items() {
        if ports.len() > 1 {
            cx.need(port, "name", "on each port when there are several");
        }
        let (target, node_port) = (port.get("targetPort"), port.get("nodePort"));
        if is_given(target) && target.int() != Some(0) {
            cx.port(target);
        }
        if kind == "ClusterIP" && node_port.int() != Some(0) {
            cx.forbid(node_port, "unless `type` is `NodePort` or `LoadBalancer`");
        }
    }
    for key in ["port", "nodePort"] {
        let address = |port: Node<'a>| {
            Some(((port.get(key).int().filter(|it| *it != 0)?, text_or(port.get("protocol"), "TCP")?), port.get(key)))
        };
        repeats(ports.items().filter_map(address))
            .into_iter()
            .for_each(|(first, again)| cx.repeated(first, again, &format!("Port {}", again.text())));
    }
}

fn cluster_ips<'a>(cx: &mut Context<'a>, spec: Node<'a>, kind: &str) {
    let (one, all) = (spec.get("clusterIP"), spec.get("clusterIPs"));
    if kind == "ExternalName" {
        return ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"]
            .iter()
            .for_each(|key| cx.forbid(spec.get(key), "when `type` is `ExternalName`"));
    }
    if one.text() == "None" && kind != "ClusterIP" {
        cx.conflict(one, format!("A `{kind}` Service cannot be headless."));
    }
    Some(one)
        .filter(|it| is_given(*it))
        .into_iter()
        .chain(all.items())
        .filter(|it| it.text() != "None")
        .for_each(|it| cx.expect(it, Format::Ip));
    address::unambiguous(cx, if is_blank(all) { one } else { all });
    let addresses = if is_blank(all) { vec![one] } else { all.items().collect() };
    for (family, ip) in spec.get("ipFamilies").items().zip(addresses) {
        let other = parse_ip(ip.text()).map(|ip| if ip.to_canonical().is_ipv4() { "IPv6" } else { "IPv4" });
        if other == Some(family.text()) {
            cx.conflict(family, format!("The cluster IP {} is not of this family.", code(ip.text())));
        }
    }
    match all.item(0).str().zip(text_or(one, "")) {
        Some((_, "")) => cx.need(spec, "clusterIP", "with `clusterIPs`, as its first entry"),
        Some((first, one)) if first != one => {
            _ = cx.conflict(all.item(0), "The first of `clusterIPs` must be the same as `clusterIP`.")
        }
        _ => {}
    }
    let families: Vec<_> = all.items().map(|it| parse_ip(it.text()).map(|ip| ip.is_ipv4())).collect();
    if all.is_certain() && all.len() > 1 && !matches!(families[..], [Some(a), Some(b)] if a != b) {
        cx.invalid(all, "`clusterIPs` takes one address, or one of each IP family.");
    }
    if spec.get("ipFamilyPolicy").text() == "SingleStack" && (all.len() > 1 || spec.get("ipFamilies").len() > 1) {
        cx.conflict(spec.get("ipFamilyPolicy"), "`SingleStack` cannot have two IP families.");
    }
}

fn load_balancer<'a>(cx: &mut Context<'a>, spec: Node<'a>, kind: &str) {
    if kind != "LoadBalancer" {
        for key in ["loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"] {
            cx.forbid(spec.get(key), "unless `type` is `LoadBalancer`");
        }
    }
    for range in spec.get("loadBalancerSourceRanges").items().filter(|it| parse_cidr(it.text().trim()).is_none()) {
        cx.expect(range, Format::Cidr);
    }
    address::unambiguous(cx, spec.get("loadBalancerSourceRanges"));
    let wanted = spec.get("loadBalancerIP");
    if !cx.version.since(33) && is_given(wanted) && !Format::Ip.accepts(wanted.text()) {
        cx.report(&rules::DOUBTFUL, wanted, format!("{} is not an IP address.", code(wanted.text())));
    }
    let (port, policy) = (spec.get("healthCheckNodePort"), text_or(spec.get("externalTrafficPolicy"), "Cluster"));
    if port.int() != Some(0) && (kind != "LoadBalancer" || policy == Some("Cluster")) {
        cx.forbid(port, "unless `type` is `LoadBalancer` and `externalTrafficPolicy` is `Local`");
    } else if policy == Some("Local") {
        cx.within(port, 0, 65535, "");
    }
}

pub fn subset<'a>(cx: &mut Context<'a>, subset: Node<'a>) {
    if is_blank(subset.get("notReadyAddresses")) {
        cx.need(subset, "addresses", "unless there are `notReadyAddresses`");
    }
    let ports = subset.get("ports");
    if ports.len() > 1 {
        for port in ports.items() {
            cx.need(port, "name", "on each port when there are several");
        }
    }
}

pub fn slice<'a>(cx: &mut Context<'a>, slice: Node<'a>) {
    let kind = slice.get("addressType");
    for (first, again) in repeats(slice.get("ports").items().filter_map(|it| Some((text_or(it.get("name"), "")?, it))))
    {
        cx.repeated(first.get("name"), again.get("name"), "This port's name");
    }
    if kind.text() == "FQDN" {
        cx.report(&rules::OUTDATED, kind, "`FQDN` endpoints are deprecated, and kube-proxy ignores them.");
    }
    for address in
        slice.get("endpoints").items().flat_map(|it| it.get("addresses").items()).filter(|it| !it.is_unknown())
    {
        match (kind.text(), parse_ip(address.text())) {
            ("FQDN", _)
                if !address.text().trim_end_matches('.').contains('.')
                    || !Format::DnsName.accepts(address.text().trim_end_matches('.')) =>
            {
                cx.invalid(address, "An `FQDN` address is a lower-case name with at least two parts.");
            }
            ("IPv4" | "IPv6", None) => cx.expect(address, Format::Ip),
            ("IPv4" | "IPv6", Some(ip)) if ip.to_canonical().is_ipv4() != (kind.text() == "IPv4") => {
                cx.conflict(address, format!("This is not an {} address, as `addressType` says.", kind.text()));
            }
            ("IPv6", _) if cx.version.since(33) => {
                address::routable(cx, address);
                address::standard(cx, address);
            }
            ("IPv4" | "IPv6", _) => {
                address::routable(cx, address);
                address::unambiguous(cx, address);
            }
            _ => {}
        }
    }
}

/// A dry run passes any number, and a cluster has its own range, so this is no error.
pub fn node_port<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    if node.int().is_some_and(|port| !(0..=65535).contains(&port)) {
        cx.report(
            &rules::DOUBTFUL,
            node,
            "This is not a port number, so it cannot be allocated. Node ports usually run from 30000 to 32767.",
        );
    }
}
