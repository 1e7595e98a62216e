use super::examples::NODE;
use crate::diagnostics::prelude::*;
use crate::kube::Machine;
use crate::kube::scheduling::Misfit;

pub static RULE: Rule = Rule {
    id: "no-node-fits",
    severity: Severity::Warning,
    enabled: true,
    summary: "A pod that fits none of the known nodes, even when they are empty.",
    why: "It stays Pending. Nodes are known from Node objects and from `node-pools` in the settings; with none known, \
          this says nothing.",
    example: Example::container("resources:\n  requests: {cpu: 4}", "resources:\n  requests: {cpu: 2}").beside(NODE),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    // A named node skips the scheduler.
    if !pod.spec.get("nodeName").is_absent() {
        return;
    }
    let machines = cx.scope.machines();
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
        Misfit::Selector(node) | Misfit::Affinity(node) => *node,
        Misfit::Taint(_) => pod.spec,
        Misfit::TooSmall { resource, .. } => {
            let requests = pod
                .containers
                .iter()
                .map(|it| &it.resources)
                .chain(&pod.own)
                .filter_map(|it| it.requests.get(resource).known());
            let largest = requests
                .filter(|it| matches!(it.source, kube::Source::Written | kube::Source::Limit))
                .max_by_key(|it| it.quantity);
            largest.map_or(pod.spec, |it| it.node)
        }
    };
    let diagnostic = cx.report(
        &RULE,
        node,
        format!("No known node takes this pod, so it stays Pending. {}.", reasons(&misfits).join("; ")),
    );
    for (machine, why) in misfits.iter().take(5) {
        if let Machine::Node(object) = machine {
            diagnostic.related(object.root().at("metadata.name"), describe(why));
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

/// Each reason once, with the machines that give it.
pub fn reasons(misfits: &[(Machine, Misfit)]) -> Vec<String> {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for (machine, why) in misfits {
        let (reason, name) = (describe(why), code(machine.name()));
        match groups.iter().position(|(known, _)| *known == reason) {
            Some(index) => groups[index].1.push(name),
            None if groups.len() < 8 => groups.push((reason, vec![name])),
            None => {}
        }
    }
    groups.into_iter().map(|(reason, names)| format!("{}: {reason}", phrase::list(names, "and"))).collect()
}

fn describe(misfit: &Misfit) -> String {
    match misfit {
        Misfit::TooSmall { resource, request, allocatable } => {
            format!("needs {request} of {}, and {allocatable} is allocatable", phrase::resource(resource))
        }
        Misfit::Selector(entry) => {
            format!("nodeSelector needs the label {}", code(&format!("{}={}", entry.name(), entry.text())))
        }
        Misfit::Affinity(_) => "the required node affinity does not match".to_owned(),
        Misfit::Taint(taint) => {
            format!("the taint {} is not tolerated", code(&format!("{}:{}", taint.key, taint.effect)))
        }
    }
}
