//! The CEL expressions in webhooks, policies, CRDs and device selectors.

use super::prelude::*;
use crate::schema::expression::{self, Outcome};

const REQUEST: &[&str] = &["object", "oldObject", "request", "authorizer", "namespaceObject", "params", "variables"];

pub fn compiles(cx: &mut Context, node: Node, variables: &[&str], outcome: Outcome) {
    let Some(source) = node.str().filter(|source| !source.is_empty()) else { return };
    if let Some(fault) = expression::fault(source, variables, outcome) {
        cx.invalid(node, crate::policy::compile_error(&fault, variables, outcome));
    }
}

fn on_request(cx: &mut Context, node: Node, outcome: Outcome) {
    let before = cx.count();
    compiles(cx, node, REQUEST, outcome);
    let variables = cx.object.spec().get("variables");
    if cx.count() > before || !variables.is_certain() {
        return;
    }
    let is_declared = |name: &&str| names(variables).any(|it| it.text() == *name);
    if let Some(name) =
        expression::fields_of("variables", node.str().unwrap_or_default()).into_iter().find(|it| !is_declared(it))
    {
        cx.report(&rules::UNDECLARED, node, format!("{} is not in the policy's `variables`.", code(name)));
    }
}

pub fn request_condition<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    on_request(cx, node, Outcome::Bool);
}

pub fn request_text<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    on_request(cx, node, Outcome::String);
}

pub fn request_value<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    on_request(cx, node, Outcome::Any);
}

pub fn device_condition<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    compiles(cx, node, &["device"], Outcome::Bool);
}
