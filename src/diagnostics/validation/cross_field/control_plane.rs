//! What mostly programs create: events, leases, signing requests, API services and access reviews.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::prelude::*;
use crate::schema::format::is_time;

pub fn micro_time<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let digits = node.text().split_once('.').map(|(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
    if node.str().is_some_and(is_time) && digits != Some(6) {
        cx.invalid(node, "This time needs exactly six decimals, as in `2025-01-31T09:30:00.000000Z`.");
    }
}

pub fn event<'a>(cx: &mut Context<'a>, event: Node<'a>) {
    let is_core = cx.object.group().is_empty();
    let [subject, controller, note] = if is_core {
        ["involvedObject", "reportingComponent", "message"]
    } else {
        ["regarding", "reportingController", "note"]
    };
    let is_new_style = !is_core || event.get("eventTime").is_set();
    if is_new_style {
        for key in ["eventTime", controller, "reportingInstance", "action", "reason"] {
            cx.need(event, key, "");
        }
        if is_given(event.get(controller)) {
            cx.expect(event.get(controller), Format::LabelKey);
        }
        for (key, longest) in [("reportingInstance", 128), ("action", 128), ("reason", 128), (note, 1024)] {
            cx.at_most(event.get(key), longest);
        }
    }
    let theirs = event.get(subject).get("namespace");
    let is_misplaced = match (event.at("metadata.namespace").str(), text_or(theirs, "")) {
        (None | Some(""), _) | (_, None) => false,
        (Some(own), Some("")) => own != "default" && !(is_new_style && own == "kube-system"),
        (Some(own), Some(theirs)) => own != theirs && !is_new_style,
    };
    if is_misplaced {
        cx.conflict(theirs, "An event lies in the namespace of its object, or in `default` if that has none.");
    }
}

/// The fields of the old API, which the new one only shows.
pub fn read_only<'a>(cx: &mut Context<'a>, event: Node<'a>) {
    for (key, value) in event.entries() {
        let is_zero = value.int() == Some(0) || (value.is_map() && value.entries().all(|(_, it)| is_blank(it)));
        if key.starts_with("deprecated") && !is_zero && !cx.object.is_live() {
            cx.forbid(value, "in a new event");
        }
    }
}

pub fn signing_request<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let Some(Ok(bytes)) = node.str().map(|text| BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""))) else { return };
    if !bytes.is_empty() && memchr::memmem::find(&bytes, b"-----BEGIN CERTIFICATE REQUEST-----").is_none() {
        cx.invalid(node.key(), "`request` must be a PEM `CERTIFICATE REQUEST`, in base64.");
    }
}

pub fn api_service<'a>(cx: &mut Context<'a>, root: Node<'a>) {
    let (name, spec) = (root.at("metadata.name"), root.get("spec"));
    if let (Some(own), Some(version), Some(group)) =
        (name.str(), spec.get("version").str(), text_or(spec.get("group"), ""))
    {
        let expected = format!("{version}.{group}");
        if own != expected {
            cx.report(
                &rules::INVALID_NAME,
                name,
                format!("An APIService's name is its version and its group: {}.", code(&expected)),
            )
            .offer(fixes::change_to(name, &expected));
        }
    }
    let (skip, bundle) = (spec.get("insecureSkipTLSVerify"), spec.get("caBundle"));
    if spec.get("service").is_absent() {
        cx.forbid(bundle, "without a `service`");
    }
    if skip.bool() == Some(true) && (spec.get("service").is_absent() || is_given(bundle)) {
        cx.forbid(skip, "with a `caBundle`, or without a `service`");
    }
}

pub fn access_review<'a>(cx: &mut Context<'a>, root: Node<'a>) {
    let (spec, kind) = (root.get("spec"), cx.object.kind());
    let is_local = kind == "LocalSubjectAccessReview";
    for (key, value) in root.get("metadata").entries() {
        if !(is_local && key == "namespace") && (value.is_scalar() || !value.is_empty()) {
            cx.forbid(value, "on a review, which is not stored");
        }
    }
    if !spec.is_map() {
        return;
    }
    cx.choose(spec, &["resourceAttributes", "nonResourceAttributes"], true);
    if kind != "SelfSubjectAccessReview" && is_blank(spec.get("groups")) {
        cx.need(spec, "user", "unless there are `groups`");
    }
    if is_local {
        cx.forbid(spec.get("nonResourceAttributes"), "in a review for one namespace");
        let (own, asked) = (root.at("metadata.namespace"), spec.at("resourceAttributes.namespace"));
        if spec.get("resourceAttributes").is_map()
            && is_given(own)
            && text_or(asked, "").is_some_and(|it| it != own.text())
        {
            cx.conflict(asked, format!("The review must ask about its own namespace, {}.", code(own.text())));
        }
    }
}

/// The requirements in a review's selector. An operator that the server does not know passes.
pub fn requirements<'a>(cx: &mut Context<'a>, selector: Node<'a>) {
    for requirement in selector.get("requirements").items() {
        cx.need(requirement, "key", "");
        super::placement::operands(cx, requirement);
        if selector.name() == "labelSelector" {
            cx.expect(requirement.get("key"), Format::LabelKey);
            requirement.get("values").items().for_each(|value| cx.expect(value, Format::LabelValue));
        }
    }
}
