use super::examples::NODE;
use crate::describe::scheduling;
use crate::diagnostics::prelude::*;
use crate::kube::Machine;
use crate::kube::scheduling::Misfit;

pub static RULE: Rule = Rule {
    id: "no-node-fits",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::FromAmount],
    summary: "A pod that fits none of the known nodes, even when they are empty.",
    why: "It stays Pending. Nodes are known from Node objects and from `node-pools` in the settings; with none known, \
          this says nothing.",
    example: Example::container("resources:\n  requests: {cpu: 4}", "resources:\n  requests: {cpu: 2}").beside(NODE),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    if !pod.is_scheduled() {
        return;
    }
    let machines = cx.scope.fixed_machines();
    if cx.object.kind() == "DaemonSet"
        && let Some((machine, entry)) =
            machines.iter().filter_map(|it| Some((it, it.stranding_selector(pod)?))).min_by_key(|it| it.0.name())
    {
        let (name, label) = (code(machine.name()), code(&format!("{}={}", entry.name(), entry.text())));
        let message = format!(
            "This class needs nodes with {label}, but the DaemonSet also makes a pod for {name}, which stays Pending. \
             Add that label to its `nodeSelector`."
        );
        cx.report(&RULE, pod.spec.get("runtimeClassName"), message).related(entry, "the class's selector");
        return;
    }
    let Some(mut misfits) =
        machines.iter().map(|it| it.fit(pod).err().map(|why| (*it, why))).collect::<Option<Vec<_>>>()
    else {
        return;
    };
    // A DaemonSet is often meant for nodes that only some clusters have.
    if cx.object.kind() == "DaemonSet" {
        misfits.retain(|(_, why)| matches!(why, Misfit::TooSmall { .. }));
    }
    misfits.sort_by_key(|(machine, why)| (!matches!(why, Misfit::TooSmall { .. }), machine.name()));
    let Some((_, first)) = misfits.first() else { return };
    let node = match first {
        // The RuntimeClass's selector is written in another object.
        Misfit::Selector(node)
            if node.parent().is_some_and(|it| it.parent().is_some_and(|it| it.name() == "scheduling")) =>
        {
            pod.spec.get("runtimeClassName")
        }
        Misfit::Selector(node) | Misfit::Affinity(node) | Misfit::Topology(node) => *node,
        Misfit::Taint(_) => pod.spec,
        Misfit::TooSmall { resource, .. } => {
            let requests = pod
                .containers
                .iter()
                .map(|it| &it.resources)
                .chain(&pod.own)
                .filter_map(|it| it.requests.get(resource).known());
            let largest = requests
                .filter(|it| matches!(it.source, kube::AmountSource::Written | kube::AmountSource::Limit))
                .max_by_key(|it| it.quantity);
            largest.map_or(pod.spec, |it| it.node)
        }
    };
    let diagnostic = cx.report(
        &RULE,
        node,
        format!("No known node takes this pod, so it stays Pending. {}.", scheduling::reasons(&misfits).join("; ")),
    );
    for (machine, why) in misfits.iter().take(5) {
        if let Machine::Node(object) = machine {
            diagnostic.related(object.root().at("metadata.name"), scheduling::reason(why));
        }
    }
    if let Misfit::Taint(taint) = first {
        let mut fields = vec![("key", &*taint.key), ("value", &taint.value), ("effect", &taint.effect)];
        fields.retain(|(_, value)| !value.is_empty());
        let toleration =
            Literal::Map(fields.into_iter().map(|(key, value)| (key.to_owned(), Literal::str(value))).collect());
        diagnostic.fix(
            format!("Tolerate {}", taint.key),
            fixes::add_item(pod.spec, "tolerations", toleration).unwrap_or_default(),
        );
    }
}
