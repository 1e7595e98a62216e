//! The walk itself: which node meets which check.

use rustc_hash::FxHashSet;

use super::missing_field::Gaps;
use super::{
    Malformed, crd_constraint, crd_rule, gated, hooks, invalid_value, stateful_set, unknown_field, wrong_type,
};
use crate::diagnostics::Diagnostic;
use crate::diagnostics::prelude::*;
use crate::diagnostics::validation::invalid_quantity;
use crate::kube::{Purpose, Site};
use crate::schema::{Budget, Custom, Field, Schema, Type};
use crate::secrets::FieldPath;
use crate::yaml::Kind;

/// The walk ends after this many mistakes in one object, since working out each fix takes a look around.
const MOST_MISTAKES: usize = 200;

/// How closely the server looks at a part of an object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scrutiny {
    Validated,
    /// It must decode, and is then set aside: a built-in `status`, or a field behind a closed gate.
    Decoded,
    /// Only its field names count: the `status` of a custom resource.
    Pruned,
}

pub struct Walk<'c, 'a> {
    cx: &'c mut Context<'a>,
    root: Schema<'a>,
    gaps: Gaps<'a>,
    malformed: Malformed,
    mistakes: usize,
    budget: Budget,
    /// The paths of the fields that the server drops, and all that is to be said about them.
    dropped: (Vec<String>, Vec<Diagnostic>),
}

impl<'c, 'a> Walk<'c, 'a> {
    pub fn run(cx: &'c mut Context<'a>, root: Schema<'a>) -> Malformed {
        let node = cx.object.root();
        let mut walk = Self {
            cx,
            root,
            gaps: Gaps::default(),
            malformed: Malformed::default(),
            mistakes: 0,
            budget: Budget::default(),
            dropped: Default::default(),
        };
        walk.value(node, root, Scrutiny::Validated);
        if walk.mistakes < MOST_MISTAKES {
            walk.gaps.require_name(node, root);
            walk.gaps.report(walk.cx);
        }
        walk.forget_dropped();
        stateful_set::soften_late_refusals(walk.cx);
        walk.malformed
    }

    /// Returns whether the value itself, leaving aside what is inside it, is in order or unknown.
    fn value(&mut self, node: Node<'a>, schema: Schema<'a>, scrutiny: Scrutiny) -> bool {
        let (ty, mistakes_before) = (schema.ty(), self.mistakes);
        if self.mistakes >= MOST_MISTAKES {
            return false;
        }
        if ty == Type::Quantity {
            return self.quantity(node);
        }
        if !wrong_type::fits(node, schema) {
            if scrutiny != Scrutiny::Pruned {
                wrong_type::report(self.cx, node, schema);
                self.mistake(node);
            }
            return false;
        }
        match node.kind() {
            Kind::Map if ty != Type::Any || schema.custom().is_some() => self.map(node, schema, scrutiny),
            Kind::Seq => {
                if let Some(item) = schema.item() {
                    let are_volumes = scrutiny == Scrutiny::Validated && item.name() == Some("Volume");
                    for node in node.items() {
                        match are_volumes && stateful_set::is_replaced_volume(self.cx, node) {
                            true => self.drop(node, item, None),
                            false => _ = self.value(node, item, scrutiny),
                        }
                    }
                }
            }
            // The decoder makes an empty struct of a null in a list.
            Kind::Null if schema.name().is_some() && node.parent().is_some_and(Node::is_seq) => {
                self.map(node, schema, scrutiny);
            }
            // And an empty string of a null in a list of strings.
            Kind::Null if scrutiny == Scrutiny::Validated && schema.custom().is_none() && node.position().is_some() => {
                if invalid_value::unlisted(self.cx, node, schema) {
                    self.mistake(node);
                }
            }
            Kind::Map | Kind::Null | Kind::Absent | Kind::Unknown => {}
            Kind::Str | Kind::Int | Kind::Float | Kind::Bool => {
                let is_refused = (scrutiny != Scrutiny::Pruned && invalid_value::undecodable(self.cx, node, schema))
                    || (scrutiny == Scrutiny::Validated && invalid_value::unlisted(self.cx, node, schema));
                if is_refused {
                    self.mistake(node);
                    return false;
                }
            }
        }
        match schema.custom() {
            // A mistake inside would make the constraints around it fail too.
            Some(custom) if scrutiny == Scrutiny::Validated && node.is_set() && self.mistakes == mistakes_before => {
                self.constraints(node, schema, custom)
            }
            _ => true,
        }
    }

    fn constraints(&mut self, node: Node<'a>, schema: Schema<'a>, custom: &'a Custom) -> bool {
        // Of an object's metadata, a CRD may constrain only these.
        if let Some((_, metadata)) = custom.property("metadata")
            && custom.is_resource
        {
            for (name, inner) in ["name", "generateName"].into_iter().filter_map(|name| metadata.property(name)) {
                let value = node.get("metadata").get(name);
                if value.str().is_some() {
                    self.value(value, Schema::of_custom(inner, self.cx.version), Scrutiny::Validated);
                }
            }
        }
        if let Some(path) = &custom.replicas_path {
            self.cx.within(node.at(path), 0, i32::MAX.into(), "as the count of replicas");
        }
        let is_broken = crd_constraint::check(self.cx, node, custom)
            || (node.is_seq() && crd_constraint::repeats(self.cx, node, schema))
            || crd_rule::check(self.cx, node, custom, &mut self.budget);
        self.mistakes += usize::from(is_broken);
        !is_broken
    }

    fn map(&mut self, node: Node<'a>, schema: Schema<'a>, scrutiny: Scrutiny) {
        let mut is_sound = true;
        for (name, value) in node.entries() {
            if let Some(field) = schema.field(name) {
                let scrutiny = self.scrutiny_of(field, value, scrutiny);
                if scrutiny == Scrutiny::Validated
                    && let Some(gate) = gated::dropping(self.cx, field.schema)
                {
                    self.drop(value, field.schema, Some(gate));
                    continue;
                }
                let is_in_order = self.value(value, field.schema, scrutiny);
                if is_in_order && scrutiny == Scrutiny::Validated && value.is_set() {
                    hooks::field(self.cx, field, value);
                }
                is_sound &= is_in_order;
            } else if let Some(inner) = schema.other_keys() {
                self.value(value, inner, scrutiny);
            } else if self.mistakes < MOST_MISTAKES && unknown_field::is_meant_for_the_server(self.cx, value) {
                self.mistakes += 1;
                if let Some((home, meant)) = unknown_field::report(self.cx, value, schema, self.root) {
                    self.gaps.excuse(home, meant);
                    self.malformed.add(home);
                    is_sound = false;
                }
            }
        }
        if scrutiny == Scrutiny::Validated {
            self.mistakes += usize::from(self.gaps.find(node, schema));
            if is_sound {
                hooks::object(self.cx, schema, node);
            }
        }
    }

    /// What the server throws away must decode, and is not looked at again. `gate` is the reason, if one is.
    #[cold]
    fn drop(&mut self, value: Node<'a>, schema: Schema<'a>, gate: Option<Gate>) {
        let before = (self.cx.count(), self.mistakes);
        self.value(value, schema, Scrutiny::Decoded);
        if let Some(gate) = gate
            && self.mistakes == before.1
        {
            gated::report(self.cx, value, gate);
        }
        self.dropped.0.push(value.path_from(self.cx.object.root()));
        self.dropped.1.extend(self.cx.take_from(before.0));
    }

    /// Takes back what any other check has said about a dropped field.
    fn forget_dropped(&mut self) {
        let (paths, decoded) = std::mem::take(&mut self.dropped);
        if paths.is_empty() {
            return;
        }
        let paths: FxHashSet<FieldPath> = paths.into_iter().map(FieldPath::from).collect();
        let mut found = self.cx.take_from(0);
        found.retain(|it| !it.field.with_ancestors().any(|path| paths.contains(&path)));
        self.cx.extend(found);
        self.cx.extend(decoded);
    }

    fn scrutiny_of(&self, field: Field, value: Node, outer: Scrutiny) -> Scrutiny {
        let drops_status = || self.root.custom().is_some_and(|root| root.has_status_subresource);
        match field.name {
            "status" if field.schema.name().is_some() => Scrutiny::Decoded,
            "status" if value.parent() == Some(self.cx.object.root()) && drops_status() => Scrutiny::Pruned,
            _ => outer,
        }
    }

    fn quantity(&mut self, node: Node<'a>) -> bool {
        if !node.is_set() || node.is_unknown() || Quantity::of(node).is_some() {
            return true;
        }
        let resource = if node.name() == "sizeLimit" { "storage" } else { node.name() };
        invalid_quantity::check(self.cx, Site { node, resource, purpose: Purpose::Plain });
        self.mistakes += 1;
        false
    }

    fn mistake(&mut self, node: Node) {
        self.mistakes += 1;
        self.malformed.add(node);
    }
}
