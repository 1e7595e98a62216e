use crate::diagnostics::prelude::*;

pub static RULE: Rule = Rule {
    id: "quota-missing-value",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A container without a request or limit that the namespace's quota tracks.",
    why: "Once a ResourceQuota lists a CPU or memory request or limit, every container, init containers included, \
          must state that value or get it from a LimitRange. Otherwise its Pod is refused.",
    example: Example::container(
        "resources:\n  requests: {cpu: 100m}",
        "resources:\n  requests: {cpu: 100m, memory: 128Mi}",
    )
    .beside("apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: team}\nspec:\n  hard: {requests.memory: 4Gi}"),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    if pod.own.as_ref().is_some_and(|own| !own.is_empty()) {
        return;
    }
    for quota in cx.scope.quotas(pod) {
        for container in &pod.containers {
            let demands = quota.allowances().filter_map(|allowance| Some((allowance.demand()?, allowance.node)));
            let mut missing: Vec<_> =
                demands.filter(|((side, name), _)| container.resources.side(*side).get(name).is_absent()).collect();
            missing.sort_by_key(|((side, name), _)| (*side == Side::Limit, *name));
            missing.dedup_by_key(|(demand, _)| *demand);
            let Some((_, first)) = missing.first() else { continue };
            let names = phrase::list(missing.iter().map(|((side, name), _)| format!("`{}.{name}`", side.key())), "and");
            let message = format!(
                "ResourceQuota {} needs {names} on every container. {} falls short, so the Pod is refused.",
                code(quota.0.name()),
                code(container.name),
            );
            let value = |name| {
                let request = container.resources.requests.get(name).known();
                request.map_or_else(|| fixes::resources::starting_value(name), fixes::resources::spelling)
            };
            let values: Vec<_> = missing.iter().map(|((side, name), _)| (*side, *name, value(name))).collect();
            let node = if container.resources.node.is_written() {
                container.resources.node
            } else {
                container.node.get("name")
            };
            cx.report(&RULE, node, message).related(first.key(), "the quota").fix(
                "Add the missing values, to adjust",
                fixes::resources::set(container.node, &values).unwrap_or_default(),
            );
        }
    }
}
