use crate::diagnostics::prelude::*;
use crate::kube::{AmountSource, Amounts, Bound, Breach, LimitRanges, Resources};

pub static RULE: Rule = Rule {
    id: "limit-range-bounds",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "Resources outside the `min`, `max` or ratio of the namespace's LimitRange.",
    why: "A LimitRange judges Pods, not their owners. The Deployment is accepted, and then none of its Pods can be \
          created. They never show as Pending; the reason is only in the ReplicaSet's events.",
    example: Example::pod_spec(
        "containers:\n- {name: web, image: web:1, resources: {limits: {memory: 2Gi}}}",
        "containers:\n- {name: web, image: web:1, resources: {limits: {memory: 1Gi}}}",
    )
    .beside("apiVersion: v1\nkind: LimitRange\nmetadata: {name: sizes}\nspec:\n  limits:\n  - {type: Container, max: {memory: 1Gi}}"),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    check_claims(cx);
    cx.pods.iter().filter(|pod| !pod.is_foreign()).for_each(|pod| check_pod(cx, pod));
}

fn check_pod<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    for container in &pod.containers {
        let Resources { requests, limits, .. } = &container.resources;
        for breach in pod.ranges.container_breaches(&container.resources) {
            let amount = container.resources.side(breach.side).get(breach.resource).known();
            let written = amount.filter(|it| it.source != AmountSource::LimitRange).map(|it| it.node);
            let (request, limit) =
                (requests.quantity(breach.resource).known(), limits.quantity(breach.resource).known());
            // A request above its limit has a diagnostic of its own.
            if request.zip(limit).is_some_and(|(request, limit)| request > limit) && written.is_none() {
                continue;
            }
            let fallback = if container.resources.node.is_written() {
                container.resources.node
            } else {
                container.node.get("name")
            };
            let owner = format!("container {}", code(container.name));
            report(cx, written.unwrap_or(fallback), &owner, "the Pod", &breach)
                .offer(fix(container, &breach, request, limit));
        }
    }
    for breach in pod.ranges.pod_breaches(pod) {
        let blamed = pod.spec.get(if pod.own.is_some() { "resources" } else { "containers" });
        report(cx, blamed, "the whole pod", "the Pod", &breach);
    }
}

/// Claims are judged by the same ranges.
fn check_claims(cx: &mut Context) {
    let spec = cx.object.spec();
    let claims: Vec<Node> = match cx.object.built_in_kind() {
        "PersistentVolumeClaim" => vec![spec],
        "StatefulSet" => spec.get("volumeClaimTemplates").items().map(|claim| claim.get("spec")).collect(),
        _ => return,
    };
    let ranges = LimitRanges::new(cx.scope.policies("LimitRange").iter().map(|it| it.object));
    for requests in claims.into_iter().map(|claim| claim.at("resources.requests")) {
        for breach in ranges.claim_breaches(&Amounts::read(requests)).iter().filter(|it| !it.request.is_absent()) {
            let (node, bound) = (requests.get(breach.resource), breach.bound.node);
            report(cx, node, "this claim", "it", breach)
                .fix(format!("Change to {}", bound.text()), edit::replace(node, Literal::of(bound)));
        }
    }
}

fn report<'c>(
    cx: &'c mut Context,
    node: Node,
    owner: &str,
    refused: &str,
    breach: &Breach,
) -> &'c mut crate::diagnostics::Diagnostic {
    let (resource, side, bound) = (phrase::resource(breach.resource), breach.side.name(), breach.bound.quantity);
    let range = format!("LimitRange {}", code(breach.range.name()));
    let value = if breach.side == Side::Request { breach.request } else { breach.limit };
    let problem = match (breach.kind, value.known(), breach.request) {
        (Bound::Min, Some(value), _) => {
            format!("The {resource} {side} of {owner}, {value}, is below the minimum of {bound} in {range}")
        }
        (Bound::Max, Some(value), _) => {
            format!("The {resource} {side} of {owner}, {value}, is above the maximum of {bound} in {range}")
        }
        (Bound::Ratio, Some(limit), Value::Known(request)) if !limit.is_zero() && breach.side == Side::Limit => {
            format!(
                "The {resource} limit of {owner}, {limit}, is more than {} times its request of {request}, the most that {range} allows",
                bound.decimal()
            )
        }
        _ => format!("{range} needs a {resource} {side} above zero on {owner}"),
    };

    cx.report(&RULE, node, format!("{problem}, so {refused} is refused.")).related(breach.bound.node, "the bound")
}

fn fix(container: &Container, breach: &Breach, request: Option<Quantity>, limit: Option<Quantity>) -> Option<Fix> {
    let (resource, bound) = (breach.resource, breach.bound.quantity);
    if breach.kind == Bound::Ratio {
        let limit = limit.filter(|limit| !limit.is_zero() && bound >= Quantity::whole(1))?;
        let least = Quantity::from_milli((limit.milli() * 1000 + bound.milli() - 1) / bound.milli());
        let least = if resource == kube::CPU { least } else { least.rounded_up_to(2).min(limit) };
        let changes = fixes::resources::set(container.node, &[(Side::Request, resource, least.to_string())])?;
        return Fix::new(format!("Raise the request to {least}"), changes);
    }
    let is_outside = |value: Quantity| if breach.kind == Bound::Min { value < bound } else { value > bound };
    let values = [(Side::Request, request), (Side::Limit, limit)].into_iter().filter(|(side, value)| {
        let is_implied =
            container.resources.side(*side).get(resource).known().is_some_and(|it| it.source == AmountSource::Limit);
        value.is_some_and(is_outside) && !is_implied
    });
    let text = fixes::resources::spelling(breach.bound);
    let values: Vec<_> = values.map(|(side, _)| (side, resource, text.clone())).collect();
    if values.is_empty() {
        return None;
    }
    Fix::new(format!("Change to {text}"), fixes::resources::set(container.node, &values)?)
}
