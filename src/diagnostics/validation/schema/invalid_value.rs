use super::{gated, slot, subject};
use crate::diagnostics::prelude::*;
use crate::kube::Version;
use crate::schema::{Schema, Type, format};

pub static RULE: Rule = Rule {
    id: "invalid-value",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "A value of the right type that the server refuses: not on the field's list, or not of the right form.",
    why: "Allowed values are case-sensitive. Those of built-in kinds were read from a 1.34 server, so with a later \
          version chosen, a value that resembles none of them is only a warning: it may be new.",
    example: Example::container("imagePullPolicy: always", "imagePullPolicy: Always"),
    check: Check::Shared,
};

/// Reports a scalar of the right type that the decoder of built-in kinds still cannot read.
pub fn undecodable(cx: &mut Context, node: Node, schema: Schema) -> bool {
    let is_number = || node.float().is_some();
    let out_of_range = |least: i64, most: i64| format!("is out of range: {} holds {least} to {most}", slot(node));
    let problem = match schema.ty() {
        _ if schema.custom().is_some() => return false,
        Type::Int32 | Type::IntOrString if is_number() && node.int().is_none_or(|it| i32::try_from(it).is_err()) => {
            out_of_range(i32::MIN.into(), i32::MAX.into())
        }
        Type::Int64 if node.int().is_none() => out_of_range(i64::MIN, i64::MAX),
        Type::Time if !format::is_time(node.text()) => {
            "is not a time. Write one like `2025-01-31T09:30:00Z`".to_owned()
        }
        Type::Bytes if !format::is_base64(node.text()) => {
            let advice = match (cx.object.kind(), node.parent().map_or("", Node::name)) {
                ("Secret", "data") => "Encode it, or put it under `stringData`",
                ("ConfigMap", "binaryData") => "Encode it, or put it under `data`",
                _ => "Encode it",
            };
            cx.report(&RULE, node, format!("The value of {} is not base64. {advice}.", slot(node)));
            return true;
        }
        _ => return false,
    };
    cx.report(&RULE, node, format!("{} {problem}.", subject(cx, node)));
    true
}

/// Reports a scalar that is none of its field's allowed values.
pub fn unlisted(cx: &mut Context, node: Node, schema: Schema) -> bool {
    if !schema.is_enum() {
        return false;
    }
    let text = node.text();
    let is_listed = || match schema.custom() {
        Some(custom) => custom.allows(&node.to_json()),
        None => schema.values().any(|value| value == text) || (text.is_empty() && schema.empty_is_unset()),
    };
    if is_listed() {
        return false;
    }
    if let Some(gate) = gated::needed_by(cx, schema, text) {
        if !cx.has(gate) {
            gated::refuse(cx, node, gate);
        }
        return !cx.has(gate);
    }
    let values: Vec<_> = schema.values().collect();
    let near = node.str().and_then(|text| phrase::nearest(text, values.iter().map(|value| &**value)));
    let may_be_new = near.is_none() && !text.is_empty() && schema.custom().is_none() && cx.version > Version::OBSERVED;
    let (subject, slot) = (subject(cx, node), slot(node));
    let choices = phrase::list(values.iter().map(|value| code(value)), "or");
    let message = match near {
        Some(near) => format!("{subject} is not a value of {slot}. Write {}.", code(near)),
        None if may_be_new => {
            format!(
                "{subject} is not a value of {slot}, unless it is newer than {}. Write {choices}.",
                Version::OBSERVED
            )
        }
        None => format!("{subject} is not a value of {slot}. Write {choices}."),
    };
    let diagnostic = cx.report(&RULE, node, message);
    if may_be_new {
        diagnostic.severity = Severity::Warning;
    }
    if let Some(near) = near {
        let fix = Fix::new(format!("Change to {}", phrase::shorten(near, 60)), edit::replace(node, Literal::str(near)));
        diagnostic.offer(fix.map(|fix| fix.safe_if(near.eq_ignore_ascii_case(text.trim()))));
    }
    true
}
