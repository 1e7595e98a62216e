//! Dynamic resource allocation: classes, claims, and the slices in which drivers publish devices.

use super::prelude::*;

/// Whether this is a version of the API in which a request has `exactly`, and unset fields differ from empty ones.
fn is_current(cx: &Context) -> bool {
    matches!(cx.object.api_version(), "resource.k8s.io/v1" | "resource.k8s.io/v1beta2")
}

pub fn claim<'a>(cx: &mut Context<'a>, devices: Node<'a>) {
    let requests = devices.get("requests");
    // A longer list is refused for its length.
    if !requests.is_certain() || requests.len() > 32 {
        return;
    }
    let mut known = Vec::new();
    for request in requests.items() {
        let name = request.get("name").text();
        known.push(name.to_owned());
        known.extend(names(request.get("firstAvailable")).map(|alternative| format!("{name}/{}", alternative.text())));
    }
    let users = devices.get("constraints").items().chain(devices.get("config").items());
    for node in users.flat_map(|it| it.get("requests").items()).filter(|it| !it.is_unknown()) {
        if !known.iter().any(|name| name == node.text()) {
            let near = phrase::nearest(node.text(), known.iter().map(String::as_str));
            cx.report(&rules::UNDECLARED, node, format!("The claim has no request {}.", code(node.text())))
                .offer(near.and_then(|near| fixes::change_to(node, near)));
        }
    }
}

pub fn request<'a>(cx: &mut Context<'a>, request: Node<'a>) {
    if is_current(cx) {
        cx.choose(request, &["exactly", "firstAvailable"], true);
    } else if is_blank(request.get("firstAvailable")) {
        exact_request(cx, request);
    }
}

pub fn exact_request<'a>(cx: &mut Context<'a>, request: Node<'a>) {
    let (class, mode, count) = (request.get("deviceClassName"), request.get("allocationMode"), request.get("count"));
    cx.need(request, "deviceClassName", "");
    if is_given(class) {
        cx.expect(class, Format::DnsName);
    }
    match text_or(mode, "ExactCount") {
        Some("ExactCount") => cx.within(count, 0, i64::MAX, ""),
        Some("All") if count.int() != Some(0) => cx.forbid(count, "when `allocationMode` is `All`"),
        _ => cx.one_of(mode, &["All", "ExactCount"], ""),
    }
}

pub fn constraint<'a>(cx: &mut Context<'a>, constraint: Node<'a>) {
    // Given both, the server reads only the first.
    let mut node = constraint.get("matchAttribute");
    if node.is_absent() {
        node = constraint.get("distinctAttribute");
    }
    if node.is_absent() {
        cx.need(constraint, "matchAttribute", "");
    } else if node.str().is_some_and(|name| !name.contains('/')) {
        cx.report(&rules::INVALID_NAME, node, "An attribute is named with its domain here, as in `example.com/numa`.");
    } else {
        attribute_name(cx, node);
    }
}

fn attribute_name(cx: &mut Context, node: Node) {
    let Some(name) = node.str() else { return };
    let (domain, id) = match name.split('/').collect::<Vec<_>>()[..] {
        [id] => ("example.com", id),
        [domain, id] => (domain, id),
        // The server lets a name with more parts through.
        _ => return,
    };
    if id.len() > 32 || !Format::Identifier.accepts(id) || !Format::Driver.accepts(domain) {
        let advice = "up to 32 letters, digits and `_`, with no digit first, after an optional `example.com/`";
        cx.report(&rules::INVALID_NAME, node, format!("{} cannot name an attribute. Use {advice}.", code(name)));
    }
}

pub fn attribute_names<'a>(cx: &mut Context<'a>, map: Node<'a>) {
    map.entries().for_each(|(_, value)| attribute_name(cx, value.key()));
}

pub fn attribute<'a>(cx: &mut Context<'a>, attribute: Node<'a>) {
    let values = attribute.entries().filter(|(_, value)| value.is_set()).count();
    if values != 1 && attribute.is_certain() {
        cx.conflict(attribute, "An attribute has exactly one of `string`, `int`, `bool` and `version`.");
    }
    let version = attribute.get("version");
    if version.str().is_some_and(|text| !is_semantic_version(text)) {
        cx.invalid(version, "A version has three numbers, such as `1.2.3` or `1.2.3-rc.1`.");
    }
}

fn is_semantic_version(text: &str) -> bool {
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let is_number = |part: &str| part.parse::<u64>().is_ok_and(|number| number.to_string() == part);
    numbers.split('.').map(is_number).eq([true; 3])
        && suffix.len() != 1
        && suffix.chars().all(|it| it.is_ascii_alphanumeric() || "-+.".contains(it))
}

pub fn toleration<'a>(cx: &mut Context<'a>, toleration: Node<'a>) {
    match text_or(toleration.get("operator"), "Equal") {
        Some("Exists") => cx.forbid(toleration.get("value"), "with the operator `Exists`"),
        Some("Equal") => cx.expect(toleration.get("value"), Format::LabelValue),
        _ => cx.one_of(toleration.get("operator"), &["Equal", "Exists"], ""),
    }
}

pub fn effect<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let all = ["NoExecute", "NoSchedule", "None"];
    if is_given(node) {
        cx.one_of(node, if cx.version.since(35) { &all } else { &all[..2] }, "");
    }
}

pub fn extended_name<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let is_valid = |name: &str| {
        super::container::is_extended(name) && !name.starts_with("requests.") && Format::LabelKey.accepts(name)
    };
    if node.str().is_some_and(|name| !is_valid(name)) {
        cx.report(
            &rules::INVALID_NAME,
            node,
            "An extended resource is named with a domain of your own, as in `example.com/gpu`.",
        );
    }
}

pub fn opaque_parameters<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    if node.is_scalar() || node.is_seq() {
        cx.invalid(node, "A driver's `parameters` must be a mapping.");
    }
}

pub fn pool_name<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let Some(name) = node.str().filter(|name| !name.is_empty()) else { return };
    if name.len() > 253 || !name.split('/').all(|part| Format::DnsName.accepts(part)) {
        cx.report(
            &rules::INVALID_NAME,
            node,
            "A pool's name is lower-case DNS names with `/` between them, up to 253 characters in all.",
        );
    }
}

const PLACES: [&str; 4] = ["nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"];

/// A slice or a device says in exactly one of the ways in `keys` which nodes can reach it.
fn place(cx: &mut Context, holder: Node, keys: &[&str]) {
    for flag in keys.iter().map(|key| holder.get(key)).filter(|it| it.bool() == Some(false)) {
        cx.invalid(flag, format!("{} is either `true` or left out.", code(flag.name())))
            .fix("Remove it", edit::remove(flag));
    }
    cx.choose(holder, keys, true);
    cx.expect(holder.get("nodeName"), Format::DnsName);
    let terms = holder.at("nodeSelector.nodeSelectorTerms");
    if terms.len() > 1 && holder.name() == "spec" {
        cx.report(&rules::OUT_OF_RANGE, terms, "A slice's node selector has exactly one term.");
    }
}

pub fn slice<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    if !is_current(cx) {
        return;
    }
    let is_partitionable = cx.has(Gate::DRAPartitionableDevices);
    place(cx, spec, if is_partitionable { &PLACES } else { &PLACES[..3] });
    if !is_partitionable {
        return;
    }
    for device in spec.get("devices").items() {
        match Value::read(spec.get("perDeviceNodeSelection"), Node::bool).or(false) {
            Some(true) => place(cx, device, &PLACES[..3]),
            Some(false) => {
                for key in &PLACES[..3] {
                    cx.forbid(device.get(key), "on a device, unless the slice has `perDeviceNodeSelection: true`");
                }
            }
            None => {}
        }
        // From 1.35 the counters are in another slice of the pool.
        if !cx.version.since(35) && spec.get("sharedCounters").is_certain() {
            device.get("consumesCounters").items().for_each(|it| consumption(cx, it, spec.get("sharedCounters")));
        }
    }
}

fn consumption(cx: &mut Context, consumption: Node, sets: Node) {
    let name = consumption.get("counterSet");
    let Some(text) = name.str() else { return };
    let missing = match sets.items().find(|set| set.get("name").text() == text) {
        None => Some(name),
        Some(set) => {
            let mut counters = consumption.get("counters").entries();
            counters.find(|(key, _)| set.get("counters").get(key).is_absent()).map(|(_, value)| value.key())
        }
    };
    if let Some(node) = missing.filter(|it| it.str().is_some()) {
        cx.report(&rules::UNDECLARED, node, format!("{} is not in the slice's `sharedCounters`.", code(node.text())));
    }
}

pub fn device<'a>(cx: &mut Context<'a>, device: Node<'a>) {
    if cx.has(Gate::DRADeviceBindingConditions) {
        for pair in
            [["bindingConditions", "bindingFailureConditions"], ["bindingFailureConditions", "bindingConditions"]]
        {
            if is_given(device.get(pair[0])) {
                cx.need(device, pair[1], &format!("with `{}`", pair[0]));
            }
        }
    }
    let is_shared = Value::read(device.get("allowMultipleAllocations"), Node::bool).or(false);
    for (_, capacity) in device.get("capacity").entries() {
        match is_shared {
            Some(false) => {
                cx.forbid(capacity.get("requestPolicy"), "unless the device has `allowMultipleAllocations: true`")
            }
            _ if capacity.is_certain() => request_policy(cx, capacity),
            _ => {}
        }
    }
}

fn request_policy(cx: &mut Context, capacity: Node) {
    let policy = capacity.get("requestPolicy");
    let (range, values, default) = (policy.get("validRange"), policy.get("validValues"), policy.get("default"));
    if !is_given(range) && !is_given(values) {
        return;
    }
    cx.choose(policy, &["validRange", "validValues"], false);
    cx.need(policy, "default", "with `validRange` or `validValues`");
    let rising: Vec<Node> = match range.is_map() {
        true => vec![range.get("min"), default, range.get("max")],
        false => values.items().collect(),
    };
    let amounts = rising.into_iter().chain([capacity.get("value")]).filter_map(|it| Some((it, Quantity::of(it)?)));
    if let Some([(low, _), (high, _)]) = amounts.collect::<Vec<_>>().windows(2).find(|pair| pair[0].1 > pair[1].1) {
        cx.conflict(*low, format!("{} cannot be above {}.", code(low.text()), code(high.text())))
            .related(*high, "the bound");
    } else if range.is_map() {
        cx.need(range, "min", "");
        steps(cx, range, default, capacity.get("value"));
    } else if default.is_set() && !values.items().any(|it| Quantity::of(it) == Quantity::of(default)) {
        cx.conflict(default, "The default must be one of `validValues`.");
    }
}

fn steps(cx: &mut Context, range: Node, default: Node, total: Node) {
    // Fractions are rounded up before 1.37, and are exact from then on.
    let units = |node| Quantity::of(node).map(|it| if cx.version.since(37) { it.milli() } else { it.ceil() });
    let (Some(least), Some(step @ 1..)) = (units(range.get("min")), units(range.get("step"))) else { return };
    let is_off_step = |node| units(node).is_some_and(|amount| (amount - least) % step != 0);
    if is_off_step(default) || is_off_step(range.get("max")) || units(total).is_some_and(|total| least + step > total) {
        cx.conflict(
            range.get("step"),
            "Steps from `min` must land on `default` and `max`, and one must fit the capacity.",
        );
    }
}
