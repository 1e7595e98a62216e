use crate::diagnostics::prelude::*;
use crate::kube::Command;
use crate::kube::known_programs::reads_variable;
use crate::kube::startup::{Variables, references_in, written_text};

pub static RULE: Rule = Rule {
    id: "unexpanded-variable",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A variable in a command that the kubelet does not replace with its value.",
    why: "In `command` and `args` the kubelet expands `$(NAME)`, and not `$NAME` or `${NAME}`. In an exec probe it knows \
          only literal values, so a name that has `valueFrom` comes out empty. In a hook it expands nothing. \
          Programs that read `$NAME` themselves, such as `envsubst` or `perl -e`, are passed over.",
    example: Example::container(
        "command: [web, '--host=${HOST}']\nenv: [{name: HOST, value: db}]",
        "command: [web, '--host=$(HOST)']\nenv: [{name: HOST, value: db}]",
    ),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    if container.node.get("env").is_empty() || !super::can_be_judged(pod, container) {
        return;
    }
    check_arguments(cx, container);
    for probe in container.probes() {
        check_action(cx, container, probe.node, true);
    }
    for (_, hook) in container.node.get("lifecycle").entries() {
        check_action(cx, container, hook, false);
    }
}

/// Each `$NAME` and `${NAME}` in a text, with its name.
fn shell_variables(text: &str) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    for (at, _) in text.match_indices('$') {
        if text[..at].ends_with(['$', '\\']) {
            continue;
        }
        let rest = &text[at + 1..];
        let inner = rest.strip_prefix('{').unwrap_or(rest);
        let name = inner.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next().unwrap_or_default();
        if inner.len() == rest.len() {
            found.push((&text[at..=at + name.len()], name));
        } else if inner[name.len()..].starts_with('}') {
            found.push((&text[at..at + name.len() + 3], name));
        }
    }
    found
}

fn check_arguments<'a>(cx: &mut Context<'a>, container: &Container<'a>) {
    let (command, args) = (container.node.get("command"), container.node.get("args"));
    let words: Vec<Node> = command.items().chain(args.items()).filter(|it| it.text().contains('$')).collect();
    let has_shell = if command.is_empty() {
        // A first argument of `-c` shows that the entrypoint is a shell.
        matches!(args.item(0).text(), "-c" | "-ec" | "-ce" | "-xc")
            || args.items().any(|it| Command::is_shell(it.text()) || it.text().ends_with(".sh"))
    } else {
        let line = Command { node: command, args: Some(args) };
        line.may_use_shell() || line.is_single_string()
    };
    if words.is_empty() || has_shell {
        return;
    }
    let variables = Variables::of(container);
    // With no `command`, the image's name is the best guess at its program.
    let entrypoint = command.is_empty().then(|| kube::image::short_name(container.node.get("image").text()));
    for node in words {
        let earlier = command.items().chain(args.items()).take_while(|it| *it != node).map(Node::text);
        let before: Vec<&str> = entrypoint.into_iter().chain(earlier).collect();
        let Some(text) = written_text(node).filter(|it| !it.trim().contains('\n')) else { continue };
        // Where the variable's own value has the same placeholder, a tool fills in both.
        let is_own = |(written, name): &(&str, &str)| {
            container.env(name).is_some_and(|it| !it.get("value").text().contains(written))
                && !reads_variable(&before, text, written)
        };
        if let Some((written, name)) = shell_variables(text).into_iter().find(is_own) {
            let meant = format!("$({name})");
            let message = format!(
                "No shell runs this, so the program gets {} as it is written. Write {}.",
                code(written),
                code(&meant)
            );
            let diagnostic = cx.report(&RULE, node, message).offer(respell(node, written, &meant));
            // An entrypoint may be a script that hands a whole line to a shell.
            if command.is_empty() && text.contains(' ') {
                diagnostic.severity = Severity::Info;
            }
            continue;
        }
        let is_unset =
            |name: &&str| variables.get(name).is_absent() && cx.scope.unit.variables.iter().all(|it| it != name);
        let mut slips =
            references_in(text).filter(is_unset).filter_map(|it| Some((it, phrase::nearest(it, variables.names())?)));
        if let Some((name, near)) = slips.next() {
            let (written, meant) = (format!("$({name})"), format!("$({near})"));
            let message = format!(
                "{} is not set, so the program gets {} as it is written. Did you mean {}?",
                code(name),
                code(&written),
                code(near)
            );
            cx.report(&RULE, node, message).offer(respell(node, &written, &meant));
        }
    }
}

fn check_action<'a>(cx: &mut Context<'a>, container: &Container<'a>, action: Node<'a>, is_probe: bool) {
    let command = Command { node: action.at("exec.command"), args: None };
    for node in command.words() {
        let is_lost = |name: &&str| {
            let is_filled_in = cx.scope.unit.variables.iter().any(|it| it == name);
            !is_filled_in && container.env(name).is_some_and(|it| !is_probe || it.get("valueFrom").is_set())
        };
        let Some(name) = written_text(node).and_then(|text| references_in(text).find(is_lost)) else { continue };
        let (written, meant) = (format!("$({name})"), format!("${{{name}}}"));
        let what = if is_probe {
            format!("In a probe, {} is empty, because it comes from `valueFrom`", code(&written))
        } else {
            format!("The kubelet does not expand {} in a hook", code(&written))
        };
        let advice = if command.may_use_shell() { "Write" } else { "Run it with `sh -c`, and write" };
        let diagnostic = cx.report(&RULE, node, format!("{what}. {advice} {}.", code(&meant)));
        if command.may_use_shell() {
            diagnostic.offer(respell(node, &written, &meant));
        }
    }
}

/// Braces would end a value that stands in brackets without quotes.
fn respell(node: Node, written: &str, meant: &str) -> Option<Fix> {
    let origin = node.verbatim()?;
    let (tree, span) = (origin.tree(), origin.span().range());
    let is_bare = origin.style() == crate::yaml::Style::Plain && origin.parent()?.style() != crate::yaml::Style::Block;
    if is_bare && meant.contains('{') {
        return None;
    }
    let source = &tree.source()[span.clone()];
    let is_whole = |(at, _): &(usize, &str)| {
        written.ends_with(['}', ')'])
            || !source[at + written.len()..].starts_with(|it: char| it.is_alphanumeric() || it == '_')
    };
    let change = |(at, _)| {
        let start: usize = span.start + at;
        crate::yaml::Change { place: tree.place((start..start + written.len()).into()), text: meant.to_owned() }
    };
    Fix::new(format!("Change to {meant}"), source.match_indices(written).filter(is_whole).map(change))
}
