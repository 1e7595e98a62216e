//! CustomResourceDefinitions, apart from their schemas.

use super::prelude::*;

pub fn check<'a>(cx: &mut Context<'a>, root: Node<'a>) {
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
    group(cx, root);
    if spec.get("preserveUnknownFields").bool() == Some(true) && !cx.object.is_live() {
        cx.forbid(
            spec.get("preserveUnknownFields"),
            "in a new CRD; use `x-kubernetes-preserve-unknown-fields` in the schema",
        );
    }
    let versions = spec.get("versions");
    let stored = versions
        .items()
        .map(|it| Value::read(it.get("storage"), Node::bool).or(false).map(usize::from))
        .sum::<Option<usize>>();
    if is_given(versions) && !versions.is_open() && stored.is_some_and(|count| count != 1) {
        cx.conflict(versions, "Exactly one version must have `storage: true`.");
    }
}

fn group(cx: &mut Context, root: Node) {
    let node = root.at("spec.group");
    let Some(group) = node.str().filter(|group| !group.is_empty()) else { return };
    if !group.contains('.') {
        cx.report(&rules::INVALID_NAME, node, "A CRD's group is a domain with a dot in it, such as `example.com`.");
    }
    let is_kubernetes = [".k8s.io", ".kubernetes.io"].iter().any(|it| group.ends_with(it) || group == &it[1..]);
    let approval = root.at("metadata.annotations").get("api-approved.kubernetes.io");
    let is_unapproved = text_or(approval, "").is_some_and(|it| !it.starts_with("unapproved") && !it.contains("://"));
    if is_kubernetes && is_unapproved && !root.tree().is_templated() {
        let message = "A group under `k8s.io` or `kubernetes.io` needs the annotation `api-approved.kubernetes.io`, \
                       with a URL or a reason that starts with `unapproved`.";
        cx.report(&rules::INCOMPLETE, node, message);
    }
}

pub fn kinds<'a>(cx: &mut Context<'a>, names: Node<'a>) {
    let (kind, list) = (names.get("kind"), names.get("listKind"));
    if is_given(kind) && kind.str() == list.str() {
        cx.conflict(list, "`listKind` must differ from `kind`.");
    }
}

pub fn version<'a>(cx: &mut Context<'a>, version: Node<'a>) {
    if Value::read(version.get("deprecated"), Node::bool).or(false) == Some(false) {
        cx.forbid(version.get("deprecationWarning"), "unless `deprecated` is true");
    }
    let schema = version.at("schema.openAPIV3Schema");
    if !schema.is_map() || schema.tree().is_templated() {
        return;
    }
    super::structural::check(cx, schema, version.at("subresources.status").is_map());
    for path in version.get("selectableFields").items().map(|it| it.get("jsonPath")) {
        let Some(text) = path.str().filter(|text| !text.is_empty()) else { continue };
        let is_selectable = |field: Node| !matches!(field.get("type").str(), Some("object" | "array" | "number"));
        if !super::structural::field_at(schema, text).is_some_and(is_selectable) {
            cx.invalid(
                path,
                "This must be the path of a string, integer or boolean in the schema, such as `.spec.colour`.",
            );
        }
    }
}

pub fn conversion<'a>(cx: &mut Context<'a>, conversion: Node<'a>) {
    match conversion.get("strategy").text() {
        "Webhook" => {
            cx.need(conversion, "webhook", "when `strategy` is `Webhook`");
            if conversion.get("webhook").is_map() {
                for key in ["clientConfig", "conversionReviewVersions"] {
                    cx.need(conversion.get("webhook"), key, "");
                }
            }
        }
        "None" if conversion.get("webhook").entries().any(|(_, it)| is_given(it)) => {
            cx.forbid(conversion.get("webhook"), "when `strategy` is `None`");
        }
        _ => {}
    }
}

/// A path into the custom resource, in a printer column or a `scale` subresource.
pub fn json_path<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let starts: &[&str] = match node.name() {
        "specReplicasPath" => &[".spec."],
        "statusReplicasPath" => &[".status."],
        "labelSelectorPath" => &[".spec.", ".status."],
        _ => &["."],
    };
    if node.str().is_some_and(|path| !path.is_empty() && !starts.iter().any(|start| path.starts_with(start))) {
        cx.invalid(
            node,
            format!("This path must start with {}.", phrase::list(starts.iter().map(|it| code(it)), "or")),
        );
    }
}
