use crate::diagnostics::prelude::*;
use crate::kube::downward::{Downward, Seen};
use crate::kube::{CPU, CpuQuota};

pub static RULE: Rule = Rule {
    id: "gomaxprocs-above-limit",
    severity: Severity::Info,
    enabled: true,
    traits: &[Trait::HoldsInCustomResources],
    summary: "GOMAXPROCS far above the CPU limit.",
    why: "That many threads spend the quota in a fraction of each period, and the program then stalls for the rest.",
    example: Example::container(
        "env: [{name: GOMAXPROCS, value: '16'}]\nresources: {limits: {cpu: 2}}",
        "env: [{name: GOMAXPROCS, value: '2'}]\nresources: {limits: {cpu: 2}}",
    ),
    check: Check::Container(check),
};

const VARIABLE: &str = "GOMAXPROCS";

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    let (Some(entry), Some(limit)) = (container.env(VARIABLE), pod.limit_of(container, CPU).known()) else { return };
    let (value, source) = (entry.get("value"), entry.at("valueFrom.resourceFieldRef"));
    let from_pod = || match Downward::all_in(pod).iter().find(|it| it.node == source)?.seen(cx.object, pod)? {
        Seen::Number { value, .. } => Some(value),
        _ => None,
    };
    let (node, threads) =
        if value.is_set() { (value, value.text().parse().ok()) } else { (source.get("divisor"), from_pod()) };
    let fitting = limit.ceil().max(2);
    let Some(threads) = threads.filter(|threads| *threads > 2 * fitting) else { return };
    let spent = Quantity::from_milli(CpuQuota::of(limit).spent_after(threads).unwrap_or(0)).decimal();
    let message = format!(
        "{threads} busy threads use up a CPU limit of {limit} in {spent} ms of each 100 ms, then stall. Use {fitting}."
    );
    let replacement = if value.is_set() { fitting.to_string() } else { "1".to_owned() };
    let fix = if node.is_set() { fixes::change_to(node, &replacement) } else { None };
    cx.report(&RULE, node, message).offer(fix);
}
