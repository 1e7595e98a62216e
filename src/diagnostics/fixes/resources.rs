//! Edits to `resources` blocks.

use std::path::Path;

use super::super::Fix;
use super::super::slip::Slip;
use crate::kube::{
    Amount, AmountSource, CPU, Container, MEMORY, Pod, Purpose, QosClass, Resources, Side, Site, Value, Vpa,
};
use crate::phrase;
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Change, Node};

/// The amount as its author spelt it.
pub fn spelling(amount: Amount) -> String {
    match amount.source {
        AmountSource::Containers => amount.quantity.to_string(),
        _ if amount.node.is_set() => amount.node.text().to_owned(),
        _ => amount.quantity.to_string(),
    }
}

/// Whether copying the amount would spread a slip of the unit, which has a fix of its own.
fn is_slip(amount: Amount, side: Side, resource: &str) -> bool {
    Slip::is_at(&Site { node: amount.node, resource, purpose: Purpose::Container(side) })
}

/// Sets values in the `resources` of `owner`, a container or a pod spec.
pub fn set(owner: Node, values: &[(Side, &str, String)]) -> Option<Vec<Change>> {
    let list = |side: Side| {
        let own = values.iter().filter(|(own, ..)| *own == side);
        let entries: Vec<_> = own.map(|(_, name, value)| (name.to_string(), Literal::str(value))).collect();
        (!entries.is_empty()).then(|| (side.key().to_owned(), Literal::Map(entries)))
    };
    edit::merge(owner, Literal::map([("resources", Literal::Map(Side::BOTH.into_iter().filter_map(list).collect()))]))
}

/// A starting point, to be replaced by measured values.
pub fn starting_value(resource: &str) -> String {
    if resource == CPU { "100m" } else { "128Mi" }.to_owned()
}

pub fn add_block(container: &Container) -> Option<Fix> {
    if !container.resources.is_empty() {
        return None;
    }
    let values = [(Side::Request, CPU), (Side::Request, MEMORY), (Side::Limit, MEMORY)];
    let values = values.map(|(side, resource)| (side, resource, starting_value(resource)));
    Fix::new("Add a resources block (100m CPU, 128Mi of memory) to adjust", set(container.node, &values)?)
}

pub fn limit_memory_to_request(container: &Container) -> Option<Fix> {
    let Resources { requests, limits, .. } = &container.resources;
    let request = requests.get(MEMORY).known().filter(|request| !request.quantity.is_zero())?;
    if is_slip(request, Side::Request, MEMORY) {
        return None;
    }
    if limits.quantity(MEMORY).is_unknown() || limits.quantity(MEMORY) == Value::Known(request.quantity) {
        return None;
    }
    let text = spelling(request);
    Fix::new(
        format!("Set the memory limit to the request, {text}"),
        set(container.node, &[(Side::Limit, MEMORY, text)])?,
    )
}

/// Raises requests to their limits, so that nothing is throttled or killed sooner than its limit says now. The values go
/// into `patch` for each container that it has, which leaves the base as it is for other overlays.
pub fn make_guaranteed(pod: &Pod, patch: Option<&Path>) -> Option<Fix> {
    let qos = pod.qos().filter(|qos| qos.class != QosClass::Guaranteed)?;
    let (mut changes, mut invented) = (Vec::new(), false);
    for gaps in qos.gaps.chunk_by(|a, b| std::ptr::eq(a.resources, b.resources)) {
        let mut values = Vec::new();
        for gap in gaps {
            let amount = |side| gap.resources.side(side).get(gap.resource).known().filter(|it| !it.quantity.is_zero());
            let known = amount(Side::Limit).or(amount(Side::Request));
            if Side::BOTH.into_iter().any(|side| amount(side).is_some_and(|it| is_slip(it, side, gap.resource))) {
                return None;
            }
            invented |= known.is_none();
            let text = known.map_or_else(|| starting_value(gap.resource), spelling);
            let is_settled = |side| amount(side).zip(known).is_some_and(|(own, known)| own.quantity == known.quantity);
            let unsettled = Side::BOTH.into_iter().filter(|side| !is_settled(*side));
            values.extend(unsettled.map(|side| (side, gap.resource, text.clone())));
        }
        let owner = gaps[0].container.map_or(pod.spec, |container| container.node);
        let in_patch = owner.origins().find(|it| it.is_map() && Some(&**it.tree().file()) == patch);
        changes.extend(set(in_patch.unwrap_or(owner), &values)?);
    }
    let note = if invented { "100m and 128Mi where nothing is set" } else { "requests equal to limits" };
    Fix::new(format!("Make the pod Guaranteed ({note})"), changes)
}

/// Sets the requests to what a VPA recommends. A limit follows if it was equal, or would end up below its request.
pub fn adopt(container: &Container, vpa: Vpa) -> Option<Fix> {
    let (mut values, mut words) = (Vec::new(), Vec::new());
    for name in [CPU, MEMORY] {
        let request = container.resources.requests.quantity(name).known();
        let Some(target) = vpa.recommendation(container.name, name).filter(|it| request != Some(*it)) else { continue };
        let limit = container.resources.limits.nonzero(name).known();
        let sides = if limit.is_some_and(|limit| limit < target || Some(limit) == request) {
            &Side::BOTH[..]
        } else {
            &[Side::Request]
        };
        values.extend(sides.iter().map(|side| (*side, name, target.to_string())));
        words.push(format!("{target} {}", phrase::resource(name)));
    }
    if words.is_empty() {
        return None;
    }
    Fix::new(format!("Adopt the VPA's recommendation ({})", words.join(", ")), set(container.node, &values)?)
}
