use crate::diagnostics::prelude::*;
use crate::kube::Command;

pub static RULE: Rule = Rule {
    id: "exec-single-string",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::HoldsInCustomResources],
    summary: "A command and its arguments written as one string.",
    why: "No shell splits the string. The whole of the first entry, spaces included, is taken as the program's name, \
          and no such program exists.",
    example: Example::container(
        "readinessProbe:\n  exec:\n    command: [cat /tmp/ready]",
        "readinessProbe:\n  exec:\n    command: [cat, /tmp/ready]",
    ),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>) {
    for command in Command::unchanged_in(cx.object, container).into_iter().filter(Command::is_single_string) {
        let first = command.node.item(0);
        let advice = match fixes::command::needs_shell(first.text()) {
            _ if fixes::command::own_shell(first.text()).is_some() => {
                "Give the shell, its flag and the script an entry each."
            }
            true => "Run it with `sh -c`.",
            false => "Give each word its own entry.",
        };
        let outcome = super::startup::when_not_started(command.stage());
        let message =
            format!("All of {} is taken as the program's name, so {outcome}. {advice}", code(first.text().trim()));
        cx.report(&RULE, first, message)
            .offer(fixes::command::split_words(&command))
            .offer(fixes::command::wrap_in_shell(&command));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::testing::check_fixes;

    #[test]
    fn fixes() {
        let split = "safe: command:\n- sleep\n- \"5\" # a while";
        check_fixes(&RULE, "command:\n- sleep 5 # a while", &[split, "command:\n- sh\n- -c\n- sleep 5 # a while"]);
        check_fixes(
            &RULE,
            "command: [/bin/sh -c pg_isready -U app]",
            &["safe: command: [/bin/sh, -c, pg_isready -U app]"],
        );
        check_fixes(&RULE, "command: [exit 0]", &["command: [sh, -c, exit 0]"]);
        check_fixes(&RULE, "command: [/opt/My App/run]", &[]);
        check_fixes(&RULE, "command: [ls | wc]", &["command: [sh, -c, ls | wc]"]);
        check_fixes(&RULE, "command: ['C:\\Program Files\\app.exe']", &[]);
    }
}
