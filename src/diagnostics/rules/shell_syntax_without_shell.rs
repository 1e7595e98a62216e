use crate::diagnostics::prelude::*;
use crate::kube::Command;

pub static RULE: Rule = Rule {
    id: "shell-syntax-without-shell",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A pipe, a redirection or `$VARIABLE` in a command that no shell runs.",
    why: "The kubelet starts the program directly, so `|`, `&&` and `$NAME` reach it as plain arguments.",
    example: Example::container(
        "readinessProbe:\n  exec:\n    command: [redis-cli, ping, '|', grep, PONG]",
        "readinessProbe:\n  exec:\n    command: [sh, -c, redis-cli ping | grep PONG]",
    ),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>) {
    for command in Command::unchanged_in(cx.object, container) {
        if command.may_use_shell() || command.is_single_string() {
            continue;
        }
        let program = code(command.node.item(0).text());
        // Many servers expand variables in their own arguments; the small tools that probes and hooks run do not.
        let variable = |word: &Node| command.args.is_none() && names_own_variable(word.text(), container);
        let (word, what) = match command.words().find(|word| Command::is_operator(word.text())) {
            Some(word) => (word, "a plain argument"),
            None => match command.words().find(variable) {
                Some(word) => (word, "written, unexpanded"),
                None => continue,
            },
        };
        let message =
            format!("No shell runs this, so {program} gets {} as {what}. Run it with `sh -c`.", code(word.text()));
        cx.report(&RULE, word, message).offer(fixes::command::wrap_in_shell(&command));
    }
}

/// A name that the container does not set is more likely a placeholder for a deployment tool.
fn names_own_variable(word: &str, container: &Container) -> bool {
    word.split('$').skip(1).any(|rest| {
        let name = rest.trim_start_matches('{').split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next();
        name.is_some_and(|name| !name.is_empty() && container.env(name).is_some())
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::diagnostics::testing::check_container;

    #[test]
    fn only_the_containers_own_variables() {
        check_container(
            "
env: [{name: USER, value: shop}]
startupProbe: {exec: {command: [pg_isready, -U, $(USER), -h, $HOST]}}
livenessProbe: {exec: {command: [pg_isready, -U, $USER]}}
#                                                ^^^^^ shell-syntax-without-shell
",
        )
        .assert_messages(expect![[r#"
            No shell runs this, so `pg_isready` gets `$USER` as written, unexpanded. Run it with `sh -c`.
        "#]]);
    }
}
