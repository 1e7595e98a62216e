use crate::diagnostics::prelude::*;

pub static RULE: Rule = Rule {
    id: "credential-in-env",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A password, token or key that is written in `env`.",
    why: "Anyone who can read the repository or list the pods can read it.",
    example: Example::container(
        "env: [{name: DB_PASSWORD, value: hunter2}]",
        "env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]",
    ),
    check: Check::Container(check),
};

/// How the variable's name ends. A bare `SECRET` is left out: it is more often the name of one.
const ENDINGS: [&str; 10] = [
    "PASSWORD",
    "PASSWD",
    "_PASS",
    "_TOKEN",
    "API_KEY",
    "APIKEY",
    "SECRET_KEY",
    "SECRET_ACCESS_KEY",
    "CLIENT_SECRET",
    "PRIVATE_KEY",
];

/// Whether it is something other than a switch, a path, or a pointer to a value that is kept elsewhere.
fn is_literal(value: &str) -> bool {
    !["", "true", "false", "yes", "no", "on", "off", "0", "1", "none"].contains(&value.to_ascii_lowercase().as_str())
        && !value.starts_with(['/', '<', '%'])
        && !["$(", "${", "{{", "://", "ENC[", "vault:"].iter().any(|mark| value.contains(mark))
        && !value.starts_with('$')
}

fn password_in_url(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split(['/', ' ']).next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>) {
    for variable in container.node.get("env").items() {
        let (name, Some(value)) = (variable.get("name"), variable.get("value").str()) else { continue };
        let is_named_so = || {
            let name = name.text().to_ascii_uppercase();
            ENDINGS.iter().any(|ending| name.ends_with(ending))
        };
        if password_in_url(value).is_some_and(is_literal) || (is_named_so() && is_literal(value)) {
            let message = format!(
                "{} holds a credential in plain text. Take it from a Secret, with `valueFrom.secretKeyRef`.",
                code(name.text())
            );
            cx.report(&RULE, name, message);
        }
    }
}
