use crate::diagnostics::prelude::*;
use crate::kube::Command;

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

/// The seconds that a command sleeps for, if it is `sleep`.
fn sleep(words: &[&str]) -> Option<f64> {
    let [program, time] = words else { return None };
    let number = time.trim_end_matches(['s', 'm', 'h']);
    let scale = match &time[number.len()..] {
        "" | "s" => 1.0,
        "m" => 60.0,
        "h" => 3600.0,
        _ => return None,
    };
    let seconds = number.parse::<f64>().ok().filter(|it| it.is_finite())? * scale;
    (program.rsplit('/').next() == Some("sleep")).then_some(seconds)
}

/// Only a script that runs straight through certainly reaches each `sleep`.
fn script_sleep(script: &str) -> Option<f64> {
    let commands: Vec<Vec<&str>> =
        script.split([';', '\n']).flat_map(|it| it.split("&&")).map(|it| it.split_whitespace().collect()).collect();
    let branches = |words: &Vec<&str>| {
        matches!(words.first(), Some(&("if" | "case" | "while" | "until" | "for" | "exit")))
            || words.iter().any(|word| word.contains(['&', '|', '{', '(']))
    };
    (!commands.iter().any(branches)).then(|| commands.iter().filter_map(|words| sleep(words)).sum())
}

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    let command = container.node.at("lifecycle.preStop.exec.command");
    let Some(last) = command.items().last().filter(|_| command.is_certain()) else { return };
    let slept = match command.items().map(Node::text).collect::<Vec<_>>()[..] {
        [shell, flags, script] if Command::is_shell(shell) && flags.ends_with('c') => script_sleep(script),
        ref words => sleep(words),
    };
    let period = pod.spec.get("terminationGracePeriodSeconds");
    let (Some(slept), Some(grace)) = (slept, Value::read(period, Node::int).or(DEFAULT_GRACE)) else { return };
    if slept > grace as f64 {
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
