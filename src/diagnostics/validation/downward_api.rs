use crate::diagnostics::prelude::*;
use crate::kube::downward::{Channel, Downward, subscript};

pub static RULE: Rule = Rule {
    id: "invalid-downward-api",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "A Downward API path or divisor that the server refuses.",
    why: "Only a few fields are offered, and not the same ones to variables and to volumes. CPU can be divided by `1m` \
          or `1`, and bytes by `1` or one whole unit, such as `1Mi`.",
    example: Example::container(
        "env:\n- name: NODE\n  valueFrom: {fieldRef: {fieldPath: spec.nodename}}",
        "env:\n- name: NODE\n  valueFrom: {fieldRef: {fieldPath: spec.nodeName}}",
    ),
    check: Check::Pod(check),
};

const RESOURCES: [&str; 6] = [
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
    "requests.cpu",
    "requests.memory",
    "requests.ephemeral-storage",
];
const BYTE_DIVISORS: [&str; 13] = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    for entry in Downward::all_in(pod) {
        let Some(path) = entry.path().str().filter(|path| !path.is_empty()) else { continue };
        match entry.resource() {
            Some((_, name)) => divisor(cx, &entry, name),
            None if entry.is_resource() => {
                refuse(cx, &entry, &RESOURCES, "is not a resource that a container can be told")
            }
            // `spec.host` is an old name for `spec.nodeName`, still taken.
            None if subscript(path).is_some() || (path == "spec.host" && entry.channel == Channel::Env) => {}
            None if entry.channel.paths().any(|known| known == path) => {}
            None => field(cx, &entry, path),
        }
    }
}

fn field(cx: &mut Context, entry: &Downward, path: &str) {
    let map = ["metadata.labels", "metadata.annotations"].into_iter().find(|map| path.starts_with(map) && path != *map);
    if let Some((map, key)) = map.map(|map| (map, path[map.len()..].trim_matches(['.', '[', ']', '"', '\'']))) {
        let meant = format!("{map}['{key}']");
        cx.report(&RULE, entry.path(), format!("One key is picked with brackets and single quotes: {}.", code(&meant)))
            .safe_fix(format!("Change to {meant}"), edit::replace(entry.path(), Literal::str(meant)));
        return;
    }
    let problem = match entry.channel {
        Channel::Env if Channel::Volume.paths().any(|known| known == path) => "can be had whole only in a volume",
        Channel::Volume if Channel::Env.paths().any(|known| known == path) => {
            "can be had only as a variable, not in a volume"
        }
        _ => "is not a field that a container can be told",
    };
    refuse(cx, entry, &entry.channel.paths().collect::<Vec<_>>(), problem);
}

fn refuse(cx: &mut Context, entry: &Downward, known: &[&str], problem: &str) {
    let (node, path) = (entry.path(), entry.path().text());
    let near = phrase::nearest(path, known.iter().copied());
    let single = if entry.is_resource() { None } else { Some("`metadata.labels['key']`".to_owned()) };
    let advice = match near {
        Some(near) => format!("Did you mean `{near}`?"),
        None => format!("Use {}.", phrase::list(known.iter().map(|it| code(it)).chain(single), "or")),
    };
    let fix = near.and_then(|near| Fix::new(format!("Change to {near}"), edit::replace(node, Literal::str(near))));
    let is_case = near.is_some_and(|near| near.eq_ignore_ascii_case(path));
    cx.report(&RULE, node, format!("{} {problem}. {advice}", code(path))).offer(fix.map(|fix| fix.safe_if(is_case)));
}

fn divisor(cx: &mut Context, entry: &Downward, resource: &str) {
    let (node, allowed) =
        (entry.node.get("divisor"), if resource == kube::CPU { &["1m", "1"][..] } else { &BYTE_DIVISORS });
    if entry.divisor().is_none_or(|divisor| allowed.contains(&divisor.to_string().as_str())) {
        return;
    }
    let (choices, usual) = match resource {
        kube::CPU => ("`1m` for millicores or `1` for cores", "1m"),
        _ => ("`1` for bytes, or one whole unit such as `1Mi`", "1Mi"),
    };
    let message = format!("{} cannot divide {}. Use {choices}.", code(node.text()), phrase::resource(resource));
    cx.report(&RULE, node, message).fix(format!("Change to {usual}"), edit::replace(node, Literal::str(usual)));
}
