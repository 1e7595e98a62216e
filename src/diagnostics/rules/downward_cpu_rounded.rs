use crate::diagnostics::prelude::*;
use crate::kube::downward::{Downward, Seen};

pub static RULE: Rule = Rule {
    id: "downward-cpu-rounded",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A CPU value from the Downward API with no `divisor: 1m`.",
    why: "The value is rounded up to whole cores, so `250m` arrives as `1`. That is right for `GOMAXPROCS` and other \
          counts of threads, which are let be.",
    example: Example::container(
        "resources: {requests: {cpu: 250m}}\nenv:\n- name: CPU\n  valueFrom: {resourceFieldRef: {resource: requests.cpu}}",
        "resources: {requests: {cpu: 250m}}\nenv:\n- name: CPU\n  valueFrom: {resourceFieldRef: {resource: requests.cpu, divisor: 1m}}",
    ),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    for entry in Downward::all_in(pod) {
        let counts_threads =
            ["PROCS", "THREAD", "WORKER", "PROCESSOR", "CONCURRENCY"].iter().any(|word| entry.variable.contains(word));
        if counts_threads
            || !entry.node.get("divisor").is_absent()
            || entry.resource().is_none_or(|(_, name)| name != kube::CPU)
        {
            continue;
        }
        let example = match entry.seen(cx.object, pod) {
            Some(Seen::Number { value, amount, exact: false }) => format!(": {amount} arrives as `{value}`"),
            _ => String::new(),
        };
        let message =
            format!("With no divisor, CPU is rounded up to whole cores{example}. Add `divisor: 1m` for millicores.");
        let changes = edit::merge(entry.node, Literal::map([("divisor", Literal::str("1m"))]));
        cx.report(&RULE, entry.path(), message).fix("Add divisor: 1m", changes.unwrap_or_default());
    }
}
