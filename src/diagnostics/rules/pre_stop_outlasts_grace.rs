use crate::diagnostics::prelude::*;
use crate::kube::startup::{Invocation, Stage};

pub static RULE: Rule = Rule {
    id: "pre-stop-outlasts-grace",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A `preStop` command that sleeps for longer than the grace period.",
    why: "The hook's time counts against `terminationGracePeriodSeconds`. When that runs out, the container has two \
          seconds between SIGTERM and SIGKILL.",
    example: Example::container(
        "lifecycle: {preStop: {exec: {command: [sleep, '60']}}}",
        "lifecycle: {preStop: {exec: {command: [sleep, '10']}}}",
    ),
    check: Check::Container(check),
};

const DEFAULT_GRACE: i64 = 30;

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    let command = container.node.at("lifecycle.preStop.exec.command");
    let Some(last) = command.items().last() else { return };
    if !command.is_certain() {
        return;
    }
    let hook = Invocation::all_of(container).into_iter().find(|it| it.stage == Stage::PreStop);
    let Some(script) = hook.and_then(|it| it.script()) else { return };
    let slept: f64 = script.steps(false).iter().filter_map(|it| it.command.sleep()).filter(|it| it.is_finite()).sum();
    let period = pod.spec.get("terminationGracePeriodSeconds");
    let Some(grace) = Value::read(period, Node::int).or(DEFAULT_GRACE) else { return };
    if slept > grace.max(0) as f64 {
        let (slept, enough) = (slept.ceil() as i64, (slept.ceil() as i64).saturating_add(DEFAULT_GRACE));
        let message = format!(
            "The hook sleeps for {}, but the grace period ends after {}, so the container is killed with no time to shut down.",
            phrase::duration(slept),
            phrase::duration(grace)
        );
        let changes = edit::merge(pod.spec, Literal::map([("terminationGracePeriodSeconds", Literal::int(enough))]));
        cx.report(&RULE, last, message)
            .fix(format!("Set terminationGracePeriodSeconds to {enough}"), changes.unwrap_or_default());
    }
}
