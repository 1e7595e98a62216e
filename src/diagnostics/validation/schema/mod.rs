//! Holds an object against its schema, in one walk that several rules share.

/// A CRD whose `size` has the given schema, and the start of an object of its kind.
macro_rules! example_crd {
    ($size:literal) => {
        concat!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: pools.example.com\n\
             spec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Pool, plural: pools}\n  versions:\n  \
             - name: v1\n    served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        \
             type: object\n        properties:\n          size: ",
            $size,
            "\n---\napiVersion: example.com/v1\nkind: Pool\nmetadata:\n  name: web\n"
        )
    };
}

pub mod api;
mod crd_constraint;
mod crd_rule;
#[cfg(test)]
mod crd_tests;
mod deprecated_field;
pub mod gated;
mod hooks;
pub mod invalid_value;
pub mod missing_field;
mod stateful_set;
#[cfg(test)]
mod tests;
pub mod unknown_field;
mod walk;
pub mod wrong_type;

use rustc_hash::FxHashSet;

use crate::diagnostics::Diagnostic;
use crate::diagnostics::prelude::*;
use crate::schema::Schema;
use crate::text::Span;
use crate::workspace::library::Borrowed;
use crate::yaml::DocId;
pub use api::{MISSING_SCHEMA, lacks_schema};
use walk::Walk;

pub static RULES: &[&Rule] = &[
    &api::UNKNOWN_KIND,
    &api::REMOVED_API,
    &api::DEPRECATED_API,
    &unknown_field::RULE,
    &wrong_type::RULE,
    &invalid_value::RULE,
    &missing_field::RULE,
    &deprecated_field::RULE,
    &gated::RULE,
    &crd_constraint::RULE,
    &crd_rule::RULE,
    &api::MISSING_SCHEMA,
];

/// The places that do not fit the schema. What other rules say there only follows from that.
#[derive(Default)]
pub struct Malformed(FxHashSet<(DocId, Span)>);

impl Malformed {
    fn add(&mut self, node: Node) {
        let place = node.mark();
        self.0.insert((place.doc, place.span));
    }

    pub fn explains(&self, diagnostic: &Diagnostic) -> bool {
        self.0.contains(&(diagnostic.place.doc, diagnostic.place.span))
            && !RULES.iter().any(|rule| rule.id == diagnostic.rule.id)
    }
}

pub fn check(cx: &mut Context) -> Malformed {
    cx.gravest = Severity::Error;
    let schemas = cx.scope.schemas();
    if schemas.is_empty() && cx.is_on(&MISSING_SCHEMA) {
        api::require_schema(cx);
    }
    if !api::check(cx) {
        return Malformed::default();
    }
    match schemas[..] {
        [] => Malformed::default(),
        [schema] => match cx.scope.borrowed_schema() {
            Some(Borrowed { source, .. }) => {
                // It may be of another release than the cluster has.
                let first = cx.count();
                cx.gravest = Severity::Warning;
                let malformed = Walk::run(cx, schema);
                let mut found = cx.take_from(first);
                for finding in &mut found {
                    finding.message += &format!(" (By the schema from {source}.)");
                    finding.fixes.iter_mut().for_each(|fix| fix.safe = false);
                }
                cx.extend(found);
                malformed
            }
            None => Walk::run(cx, schema),
        },
        [first, ref others @ ..] => {
            // Any of these CRDs may be the one in the cluster.
            let key = |it: &Diagnostic| (it.place.doc, it.place.span, it.rule.id);
            let mut agreed = trial(cx, first);
            for &schema in others {
                if !agreed.is_empty() {
                    let found: FxHashSet<_> = trial(cx, schema).iter().map(key).collect();
                    agreed.retain(|it| found.contains(&key(it)));
                }
            }
            cx.extend(agreed);
            Malformed::default()
        }
    }
}

/// For a document that is no object of a cluster, and so has no API to be served by.
pub fn check_fields(cx: &mut Context) {
    if let Some(schema) = cx.scope.schema() {
        Walk::run(cx, schema);
    }
}

/// What would be reported if `schema` were the object's.
fn trial<'a>(cx: &Context<'a>, schema: Schema<'a>) -> Vec<Diagnostic> {
    let mut scratch = Context::new(cx.scope, cx.pods);
    Walk::run(&mut scratch, schema);
    scratch.finish()
}

/// A scalar in backticks. A message on a Secret reads better without its value than with a mask.
fn quotation(cx: &Context, node: Node) -> Option<String> {
    let is_secret = cx.object.kind() == "Secret"
        || cx.object.root().get("stringData").is_written()
        || node.ancestors().any(|it| it.name() == "secretGenerator");
    if is_secret || node.is_map() || node.is_seq() { None } else { Some(code(node.text())) }
}

/// How a sentence about a value starts.
fn subject(cx: &Context, node: Node) -> String {
    quotation(cx, node).unwrap_or("This value".to_owned())
}

/// How a message refers to the place of a value: `` `ports` `` or ``an item of `ports` ``.
fn slot(node: Node) -> String {
    match node.parent() {
        Some(list) if list.is_seq() => format!("an item of {}", slot(list)),
        _ if node.key().is_written() => code(node.name()),
        _ => "the object".to_owned(),
    }
}

fn capitalised(mut sentence: String) -> String {
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}

/// A copy of a value to write elsewhere, unless that would lose a comment or an alias.
fn copy_of(node: Node) -> Option<Literal> {
    let node = node.origin();
    let source = node.tree().source();
    let start = if node.key().is_written() { node.key().span().start } else { node.span().start };
    let text = source.get(start as usize..crate::text::lines::end(source, node.span().end as usize))?;
    let is_plain = node.is_certain() && !text.contains('#') && !node.descendants().any(Node::is_aliased);
    is_plain.then(|| Literal::of(node))
}
