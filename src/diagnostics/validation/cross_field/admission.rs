//! Webhooks, admission policies and their bindings.

use super::prelude::*;

pub fn webhook<'a>(cx: &mut Context<'a>, webhook: Node<'a>) {
    let name = webhook.get("name");
    cx.expect(name, Format::DnsName);
    if name.str().is_some_and(|name| name.split('.').count() < 3) {
        cx.report(
            &rules::INVALID_NAME,
            name,
            "A webhook's name needs at least three parts, such as `check.example.com`.",
        );
    }
}

pub fn review_versions<'a>(cx: &mut Context<'a>, versions: Node<'a>) {
    if is_given(versions) && versions.is_certain() && !versions.items().any(|it| matches!(it.text(), "v1" | "v1beta1"))
    {
        cx.invalid(versions, "The server speaks `v1` and `v1beta1`, so one of them must be listed.");
    }
}

pub fn url<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let is_plain = |url: url::Url| {
        url.username().is_empty() && url.query().is_none_or(str::is_empty) && url.fragment().is_none_or(str::is_empty)
    };
    let Some(text) = node.str() else { return };
    if !text.to_lowercase().starts_with("https://") || url::Url::parse(text).is_ok_and(|url| !is_plain(url)) {
        cx.invalid(node, "A webhook's URL is `https://host/path`, with no user, query or fragment.");
    }
}

pub fn service_path<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let Some(path) = node.str().filter(|path| !matches!(*path, "" | "/")) else { return };
    let Some(rest) = path.strip_prefix('/') else { return cx.expect(node, Format::AbsolutePath) };
    if let Some(fault) = rest.strip_suffix('/').unwrap_or(rest).split('/').find_map(|step| Format::DnsName.fault(step))
    {
        cx.invalid(node, format!("A step of this path {fault}. Each takes lower-case letters, digits, `-` and `.`."));
    }
}

/// `*` covers everything, so a list that has it has nothing else.
pub fn lone_star<'a>(cx: &mut Context<'a>, list: Node<'a>) {
    if let Some(star) = list.items().find(|it| it.text() == "*")
        && list.len() > 1
    {
        cx.conflict(star, format!("`*` covers everything, so it must stand alone in {}.", code(list.name())));
    }
}

pub fn rule<'a>(cx: &mut Context<'a>, rule: Node<'a>) {
    for key in ["apiGroups", "apiVersions", "operations"] {
        lone_star(cx, rule.get(key));
    }
    let resources = rule.get("resources");
    for (index, node) in resources.items().enumerate().take(200) {
        let covers = |wide: &str| match (wide.split_once('/'), node.text().split_once('/')) {
            (Some(("*", "*")), _) => true,
            (Some((resource, sub)), Some((own, own_sub))) => {
                (sub == "*" && resource == own) || (resource == "*" && sub == own_sub)
            }
            _ => false,
        };
        let is_after_star =
            index > 0 && index + 1 == resources.len() && node.text() != "*" && !node.text().contains('/');
        let earlier = resources.items().take(index).find(|it| covers(it.text()) || (is_after_star && it.text() == "*"));
        if let Some(wide) = earlier.or_else(|| resources.items().skip(index + 1).find(|it| it.text() == "*/*")) {
            cx.conflict(node, format!("{} already covers this.", code(wide.text())));
        }
    }
}

pub fn resource_names<'a>(cx: &mut Context<'a>, names: Node<'a>) {
    names.items().filter(|it| is_given(*it)).for_each(|name| cx.expect(name, Format::Segment));
}

pub fn actions<'a>(cx: &mut Context<'a>, actions: Node<'a>) {
    if let Some(warn) = actions.items().find(|it| it.text() == "Warn")
        && actions.items().any(|it| it.text() == "Deny")
    {
        cx.conflict(warn, "`Deny` already tells the user, so `Warn` cannot go with it.")
            .fix("Remove Warn", edit::remove(warn));
    }
}

pub fn policy<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    if is_blank(spec.get("auditAnnotations")) {
        cx.need(spec, "validations", "unless there are `auditAnnotations`");
    }
}

pub fn api_version<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let Some(text) = node.str().filter(|text| !text.is_empty()) else { return };
    let (group, version) = text.split_once('/').unwrap_or(("", text));
    if !Format::LetterLabel.accepts(version) || !(group.is_empty() || Format::DnsName.accepts(group)) {
        cx.invalid(node, format!("{} is not an API version, such as `v1` or `example.com/v1`.", code(text)));
    }
}

pub fn audit_key<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    // The policy's name is put before it, as the prefix.
    if is_given(node) {
        cx.expect(node, Format::LabelValue);
    }
}

pub fn message(cx: &mut Context, node: Node) {
    if node.str().is_some_and(|text| text.trim().contains(['\n', '\r']) || (text.trim().is_empty() && !text.is_empty()))
    {
        cx.invalid(node, "A message is one line, and not blank.");
    }
}
