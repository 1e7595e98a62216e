//! The lines under a workload's table: what editors show as lenses and hints.

use crate::describe::markdown::plain;
use crate::describe::probe::Timed;
use crate::describe::{autoscaler, budget, downward, runtime, scheduling, usage};
use crate::kube::downward::Downward;
use crate::kube::{CPU, Hpa, MEMORY, Pod};
use crate::message::{Message, Origins};
use crate::phrase;
use crate::workspace::Scope;
use crate::workspace::pulled_usage::History;

/// Each note with its label.
pub fn of<'a>(scope: &Scope<'a>, pod: &Pod<'a>) -> Vec<(String, Message)> {
    let mut notes = Vec::new();
    let vpas = scope.vpas();
    for container in &pod.containers {
        let mut note = |topic: &str, text| notes.push((format!("{} {topic}", container.name), text));
        for probe in container.probes() {
            Timed::new(pod, container, probe).into_iter().for_each(|timed| note(probe.kind.name(), timed.summary()));
        }
        runtime::heap(pod, container).into_iter().for_each(|text| note("heap", plain(&text)));
        if let Some(History { measured, .. }) = scope.history(container) {
            let figures =
                [CPU, MEMORY].map(|it| Some(format!("{} {}", phrase::resource(it), usage::brief(measured, it)?)));
            let (figures, advice) =
                (phrase::list(figures.into_iter().flatten(), "and"), usage::advice(scope, container, measured));
            note("usage", format!("{figures}, in {}. {advice}", usage::length(measured)));
        }
        for vpa in &vpas {
            let amounts = [CPU, MEMORY]
                .map(|name| Some(format!("{} {}", vpa.recommendation(container.name, name)?, phrase::resource(name))));
            let amounts = phrase::list(amounts.into_iter().flatten(), "and");
            (!amounts.is_empty()).then(|| note("VPA", format!("recommends {amounts}")));
        }
    }
    for entry in Downward::all_in(pod) {
        let name =
            if entry.variable.is_empty() { entry.node.parent().map(|item| item.get("path").text()) } else { None };
        let label = format!("Downward API {}", name.unwrap_or(entry.variable));
        notes.extend(entry.seen(scope.object, pod).map(|seen| (label, downward::value(&seen))));
    }
    for hpa in scope.autoscalers().iter().filter(|it| Hpa::of(it.object).is_some()) {
        notes.extend(autoscaler::of_hpa(hpa).into_iter().map(|it| (format!("HPA {}", hpa.object.name()), it.title)));
    }
    for holder in scope.selectors("PodDisruptionBudget") {
        notes.extend(budget::insight(&holder).map(|it| (format!("Budget {}", holder.object.name()), it.title)));
    }
    for quota in scope.quotas(pod) {
        let pods = scope.pod_count().map_or(1, |replicas| replicas.settled());
        let costs = quota.allowances().filter_map(|it| Some((it, it.cost(scope.object, pod)?)));
        let shares = costs
            .filter(|(it, cost)| it.counted.kind().is_none() || !cost.is_zero())
            .map(|(it, cost)| format!("{} {} of {}", it.node.name(), cost * pods, it.hard));
        let shares = shares.collect::<Vec<_>>().join(" · ");
        notes.extend((!shares.is_empty()).then(|| (format!("Quota {}", quota.0.name()), shares)));
    }
    let services = phrase::list(scope.selectors("Service").iter().map(|it| it.object.name()), "and");
    notes.extend((!services.is_empty()).then(|| ("Services".to_owned(), services)));
    notes.extend(scheduling::insight(scope, pod).map(|it| ("Scheduling".to_owned(), it.title)));
    let origins = Origins::of_tree(scope.object.tree());
    notes.into_iter().map(|(label, text)| (label, Message::new(text, origins.clone()))).collect()
}
