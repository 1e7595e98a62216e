use crate::diagnostics::prelude::*;
use crate::kube::{Reference, Referent};

pub static RULE: Rule = Rule {
    id: "missing-key",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A key that its ConfigMap or Secret, present in the workspace, does not have.",
    why: "The Pod is created, but its container never starts. An object with no keys at all is taken to be filled in \
          the cluster.",
    example: Example::container(
        "env:\n- name: MODE\n  valueFrom: {configMapKeyRef: {name: shop, key: mod}}",
        "env:\n- name: MODE\n  valueFrom: {configMapKeyRef: {name: shop, key: mode}}",
    )
    .beside("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop}\ndata: {mode: live}"),
    check: Check::Reference(check),
};

fn check<'a>(cx: &mut Context<'a>, reference: &Reference<'a>) {
    let (Referent::Key { kind, name }, Some(key), false) =
        (reference.referent, reference.node.str(), reference.optional)
    else {
        return;
    };
    let Some(holder) = cx.scope.resolve(kube::GroupKind::built_in(kind), None, name.text()).known().map(|it| it.object)
    else {
        return;
    };
    let maps = ["data", "binaryData", "stringData"].map(|key| holder.root().get(key));
    let is_filled_later =
        maps.iter().all(|map| map.is_empty()) || holder.root().get("type").text().ends_with("service-account-token");
    if key.is_empty()
        || is_filled_later
        || maps.iter().any(|map| !map.get(key).is_absent() || map.get(key).is_written())
    {
        return;
    }
    let keys = cx.scope.choices(reference);
    let near = phrase::nearest(key, keys.iter().map(|it| it.text()));
    let advice = match near {
        Some(near) => format!("Did you mean {}?", code(near)),
        None => format!("It has {}.", phrase::list(keys.iter().map(|it| code(it.text())), "and")),
    };
    let message =
        format!("{} has no key {}, so the container cannot start. {advice}", code(&holder.label()), code(key));
    cx.report(&RULE, reference.node, message)
        .related(holder.root().at("metadata.name"), format!("the {kind}"))
        .offer(near.and_then(|near| fixes::change_to(reference.node, near)));
}
