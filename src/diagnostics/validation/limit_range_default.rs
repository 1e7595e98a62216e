use crate::diagnostics::prelude::*;
use crate::kube::AmountSource;

pub static RULE: Rule = Rule {
    id: "limit-range-default",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "A request above the default limit that the namespace's LimitRange adds.",
    why: "A container with no limit is given the LimitRange's `default`, or else its `max`, even when that is below \
          its request. The Pod is then invalid, though nothing is wrong with the manifest on its own.",
    example: Example::container(
        "resources:\n  requests: {memory: 512Mi}",
        "resources:\n  requests: {memory: 512Mi}\n  limits: {memory: 512Mi}",
    )
    .beside("apiVersion: v1\nkind: LimitRange\nmetadata: {name: sizes}\nspec:\n  limits:\n  - {type: Container, default: {memory: 256Mi}}"),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    for (name, limit) in
        container.resources.limits.known().filter(|(_, limit)| limit.source == AmountSource::LimitRange)
    {
        let Some(request) = container.resources.requests.get(name).known() else { continue };
        // Where the default is the `max`, a higher limit is no way out, and the bound's diagnostic says so.
        let is_out_of_bounds = || {
            let breaches = pod.ranges.container_breaches(&container.resources);
            breaches.iter().any(|it| it.resource == name && it.kind == kube::Bound::Max)
        };
        if request.source != AmountSource::Written || request.quantity <= limit.quantity || is_out_of_bounds() {
            continue;
        }
        let (text, range) = (request.node.text(), pod.ranges.owner(&limit).map_or("", |range| range.name()));
        let message = format!(
            "With no {} limit, {} gets {} from LimitRange {}. That is below this request, so the Pod is refused. Set a limit.",
            phrase::resource(name),
            code(container.name),
            limit.quantity,
            code(range),
        );
        let changes = fixes::resources::set(container.node, &[(Side::Limit, name, text.to_owned())]);
        cx.report(&RULE, request.node, message)
            .related(limit.node, "the default limit")
            .fix(format!("Set the limit to {text}"), changes.unwrap_or_default());
    }
}
