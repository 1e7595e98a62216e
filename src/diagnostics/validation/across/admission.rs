//! Webhooks, policy bindings, and the definitions of custom resources.

use super::prelude::*;

pub fn webhook<'a>(cx: &mut Context<'a>, webhook: Node<'a>) {
    let (name, versions) = (webhook.get("name"), webhook.get("admissionReviewVersions"));
    cx.expect(name, Format::DnsName);
    if name.str().is_some_and(|name| name.split('.').count() < 3) {
        cx.report(
            &rules::INVALID_NAME,
            name,
            "A webhook's name needs at least three parts, such as `check.example.com`.",
        );
    }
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

/// The server compiles the expression. This catches only text that cannot be a condition on a request.
pub fn condition<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let signs =
        ["bject", "request", "authorizer", "params", "variables", "true", "false", "==", "!=", "<", ">", "(", " in "];
    if node.str().is_some_and(|text| !text.is_empty() && !signs.iter().any(|sign| text.contains(sign))) {
        cx.invalid(node, "A condition is a CEL expression on `object`, `oldObject`, `request` or `authorizer` that is true or false.");
    }
}

pub fn rule<'a>(cx: &mut Context<'a>, rule: Node<'a>) {
    for list in
        ["apiGroups", "apiVersions", "operations"].map(|key| rule.get(key)).into_iter().filter(|list| list.len() > 1)
    {
        if let Some(star) = list.items().find(|it| it.text() == "*") {
            cx.conflict(star, format!("`*` covers everything, so it must stand alone in {}.", code(list.name())));
        }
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
    if let Some(warn) =
        actions.items().find(|it| it.text() == "Warn").filter(|_| actions.items().any(|it| it.text() == "Deny"))
    {
        cx.conflict(warn, "`Deny` already tells the user, so `Warn` cannot go with it.")
            .fix("Remove Warn", edit::remove(warn));
    }
}

pub fn definition<'a>(cx: &mut Context<'a>, root: Node<'a>) {
    let (name, spec) = (root.at("metadata.name"), root.get("spec"));
    if let (Some(own), Some(plural), Some(group)) = (name.str(), spec.at("names.plural").str(), spec.get("group").str())
    {
        let expected = format!("{plural}.{group}");
        if own != expected {
            cx.report(
                &rules::INVALID_NAME,
                name,
                format!("A CRD's name is its plural and its group: {}.", code(&expected)),
            )
            .offer(fixes::change_to(name, &expected));
        }
    }
    let versions = spec.get("versions");
    cx.unique(names(versions));
    versions.items().for_each(|version| cx.need(version, "schema", ""));
    let stored = versions
        .items()
        .map(|it| Value::read(it.get("storage"), Node::bool).or(false).map(usize::from))
        .sum::<Option<usize>>();
    if is_given(versions) && !versions.is_open() && stored.is_some_and(|count| count != 1) {
        cx.conflict(versions, "Exactly one version must have `storage: true`.");
    }
}
