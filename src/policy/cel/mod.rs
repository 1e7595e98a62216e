//! The CEL expressions of policies. The crate `cel` parses them, and has most of their functions.
//!
//! The tree is walked here, since a policy needs what that crate lacks: values that are unknown or know their origin,
//! object literals, and loops that go on past an error.

mod functions;
mod loops;
mod operators;

use std::cell::{Cell, OnceCell};
use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use kube_cel::cel::IdedExpr;
use kube_cel::cel::common::ast::{
    CallExpr, EntryExpr, Expr, IdedEntryExpr, ListExpr, LiteralValue, StructExpr, operators as names,
};
use rustc_hash::FxBuildHasher;

use super::request::{Cluster, Request};
use super::trail::Trail;
use super::value::{Data, Origin, Value};
use super::verdict::{Doubt, Stop, WRONG_TYPE};
use crate::schema::expression::{self, Fault, Outcome};
use crate::schema::{CelValue, parse_policy_expression};

const MOST_KEPT: usize = 8192;
const MOST_DEPTH: usize = 100;
const TYPES: [&str; 7] = ["bool", "double", "int", "list", "map", "null_type", "string"];

type Evaluated = Result<Value, Stop>;

fn parse(source: &str) -> Option<Arc<IdedExpr>> {
    static PARSED: LazyLock<DashMap<String, Option<Arc<IdedExpr>>, FxBuildHasher>> = LazyLock::new(DashMap::default);
    if let Some(known) = PARSED.get(source) {
        return known.clone();
    }
    if PARSED.len() > MOST_KEPT {
        PARSED.clear();
    }
    PARSED.entry(source.to_owned()).or_insert_with(|| parse_policy_expression(source).map(Arc::new)).clone()
}

/// Evaluates the expressions of one policy for one request.
pub struct Evaluator<'a> {
    pub request: &'a Request<'a>,
    cluster: &'a dyn Cluster,
    pub trail: Trail,
    /// Such as `params`, which only some kinds of policy have.
    inputs: Vec<(&'static str, Value)>,
    /// Each is evaluated when it is first read, and keeps where that ended.
    variables: Vec<(&'a Value, OnceCell<(Evaluated, Origin)>)>,
    depth: Cell<usize>,
}

/// The variables of the loops around an expression, innermost first.
struct Local<'l> {
    name: &'l str,
    value: Value,
    outer: Locals<'l>,
}

type Locals<'l> = Option<&'l Local<'l>>;

fn local<'l>(locals: Locals<'l>, name: &str) -> Option<&'l Value> {
    std::iter::successors(locals, |it| it.outer).find(|it| it.name == name).map(|it| &it.value)
}

/// For an item of a list or a map, which can be built around an unknown value.
fn kept_if_unknown(result: Evaluated) -> Evaluated {
    match result {
        Err(Stop::Unknown(doubt)) if doubt != Doubt::Limit => Ok(Value::unknown(doubt)),
        other => other,
    }
}

impl<'a> Evaluator<'a> {
    /// `variables` is a list of maps with a `name` and an `expression`.
    pub fn new(request: &'a Request<'a>, cluster: &'a dyn Cluster, variables: &'a Value) -> Self {
        let variables = variables.items().iter().map(|it| (it, OnceCell::new())).collect();
        let trail = Trail::new(request.subject());
        Self { request, cluster, trail, inputs: Vec::new(), variables, depth: Cell::new(0) }
    }

    pub fn bind(&mut self, name: &'static str, value: Value) {
        self.inputs.push((name, value));
    }

    pub fn evaluate(&self, source: &Value) -> Evaluated {
        let source = source.known()?.text();
        let Some(tree) = parse(source) else {
            let is_malformed = matches!(expression::fault(source, &[], Outcome::Any), Some(Fault::Syntax(_)));
            return Err(if is_malformed { Doubt::Syntax } else { Doubt::Unsupported }.into());
        };
        self.known(&tree, None)
    }

    pub fn test(&self, source: &Value) -> Result<bool, Stop> {
        self.evaluate(source)?.bool().ok_or(WRONG_TYPE)
    }

    /// Whether each of a list of conditions with an `expression` holds. One that is false outweighs an error.
    pub fn meets(&self, conditions: &Value) -> Result<bool, Stop> {
        super::verdict::all(conditions.known()?.items().iter().map(|it| self.test(it.get("expression"))))
    }

    fn known(&self, tree: &IdedExpr, locals: Locals) -> Evaluated {
        let value = self.run(tree, locals)?;
        value.doubt().map_or(Ok(value), |doubt| Err(doubt.into()))
    }

    fn truth(&self, tree: &IdedExpr, locals: Locals) -> Result<bool, Stop> {
        self.known(tree, locals)?.bool().ok_or(WRONG_TYPE)
    }

    fn run(&self, tree: &IdedExpr, locals: Locals) -> Evaluated {
        self.trail.spend(1)?;
        if self.depth.get() >= MOST_DEPTH {
            return Err(Doubt::Limit.into());
        }
        self.depth.set(self.depth.get() + 1);
        let result = match &tree.expr {
            Expr::Literal(literal) => Ok(literal_value(literal)),
            Expr::Ident(name) => self.identifier(name, locals),
            Expr::Select(it) if is_global(&it.operand, "variables", locals) && !it.test => self.variable(&it.field),
            Expr::Select(it) => self.run(&it.operand, locals).and_then(|holder| match it.test {
                true => self.has(&holder, &it.field),
                false => self.look_up(&holder, &it.field.as_str().into(), false),
            }),
            Expr::List(list) => self.list(list, locals),
            Expr::Map(map) => self.map(&map.entries, locals),
            Expr::Struct(object) if has_misnamed_part(object) => {
                Err(Stop::Error("a type such as `Object.spec` is not named after the field that it is in"))
            }
            Expr::Struct(object) => self.map(&object.entries, locals),
            Expr::Comprehension(it) => self.comprehension(it, locals),
            Expr::Call(call) => self.call(call, locals),
            Expr::Unspecified => Err(Doubt::Unsupported.into()),
        };
        self.depth.set(self.depth.get() - 1);
        result
    }

    fn identifier(&self, name: &str, locals: Locals) -> Evaluated {
        if let Some(value) = local(locals, name).or(self.inputs.iter().find(|it| it.0 == name).map(|it| &it.1)) {
            self.trail.note(value);
            return Ok(value.clone());
        }
        Ok(match name {
            "object" => self.request.object.clone(),
            "oldObject" => self.request.old_object.clone(),
            "namespaceObject" => self.request.namespace_object.clone(),
            "request" => {
                let (mut request, user) = (self.request.description(), self.request.user.get("userInfo"));
                request.set("userInfo", if user.is_set() { user.clone() } else { Value::empty_map() });
                request
            }
            "authorizer" => Value::unknown(Doubt::User),
            _ if TYPES.contains(&name) => functions::type_named(name),
            _ => Value::unknown(Doubt::Unsupported),
        })
    }

    fn variable(&self, name: &str) -> Evaluated {
        let found = self.variables.iter().find(|(it, _)| it.get("name").text() == name);
        let (definition, kept) = found.ok_or(Doubt::Unsupported)?;
        if kept.get().is_none() {
            let before = self.trail.last();
            self.trail.go_back_to(None);
            let result = self.evaluate(definition.get("expression"));
            _ = kept.set((result, self.trail.last()));
            self.trail.go_back_to(before);
        }
        let (result, last) = kept.get().ok_or(Doubt::Limit)?;
        self.trail.go_back_to(last.or(self.trail.last()));
        result.clone()
    }

    fn has(&self, holder: &Value, key: &str) -> Evaluated {
        let holder = match &holder.data {
            Data::Optional(Some(inner)) => inner,
            _ => holder,
        };
        self.trail.note(holder);
        self.trail.note(holder.get(key));
        Ok(holder.has(key)?.into())
    }

    /// `holder.key` or `holder[key]`. After one optional step, all that follow are optional too.
    fn look_up(&self, holder: &Value, key: &Value, is_optional: bool) -> Evaluated {
        let found = match (&holder.known()?.data, &key.data) {
            (Data::Optional(None), _) => return Ok(holder.clone()),
            (Data::Optional(Some(inner)), _) => return self.look_up(inner, key, true),
            (Data::List(items), Data::Int(position)) => {
                usize::try_from(*position).ok().and_then(|it| items.get(it)).ok_or(Stop::PastTheEnd)
            }
            (Data::List(_), Data::Str(_) | Data::Bool(_) | Data::Null) => return Err(WRONG_TYPE),
            (_, Data::Str(name)) if is_optional && !holder.has(name)? => Err(Stop::Missing(name.clone())),
            (_, Data::Str(name)) => holder.entry(name).ok_or_else(|| Stop::Missing(name.clone())),
            _ => return Err(Doubt::Unsupported.into()),
        };
        self.trail.note(holder);
        match &found {
            Ok(value) => self.trail.note(value),
            Err(_) => {
                // The error quotes the key.
                self.trail.note_input(key);
                self.trail.note_missing(key.text());
            }
        }
        if is_optional { Ok(Data::Optional(found.ok().cloned().map(Arc::new)).into()) } else { found.cloned() }
    }

    /// An item of a literal. `None` for an optional one that has no value.
    fn part(&self, tree: &IdedExpr, is_optional: bool, locals: Locals) -> Result<Option<Value>, Stop> {
        let value = kept_if_unknown(self.run(tree, locals))?;
        match &value.data {
            Data::Optional(inner) if is_optional => Ok(inner.as_deref().cloned()),
            _ => Ok(Some(value)),
        }
    }

    fn list(&self, list: &ListExpr, locals: Locals) -> Evaluated {
        let mut items = Vec::new();
        for (position, element) in list.elements.iter().enumerate() {
            items.extend(self.part(element, list.optional_indices.contains(&position), locals)?);
        }
        self.trail.pay_for(items.into())
    }

    fn map(&self, entries: &[IdedEntryExpr], locals: Locals) -> Evaluated {
        let mut map = Value::empty_map();
        for entry in entries {
            let (key, tree, is_optional) = match &entry.expr {
                EntryExpr::StructField(it) => (it.field.as_str().into(), &it.value, it.optional),
                EntryExpr::MapEntry(it) => (self.known(&it.key, locals)?, &it.value, it.optional),
            };
            if let Some(value) = self.part(tree, is_optional, locals)? {
                map.set(key.str().ok_or(Doubt::Unsupported)?, value);
            }
        }
        self.trail.pay_for(map)
    }

    /// The operators that need not evaluate all of their operands, and then all other calls.
    fn call(&self, call: &CallExpr, locals: Locals) -> Evaluated {
        match (call.func_name.as_str(), &call.args[..]) {
            (names::LOGICAL_AND, operands) => {
                Ok(loops::settle(operands.iter().map(|it| self.truth(it, locals)), false)?.into())
            }
            (names::LOGICAL_OR, operands) => {
                Ok(loops::settle(operands.iter().map(|it| self.truth(it, locals)), true)?.into())
            }
            (names::CONDITIONAL, [condition, yes, no]) => {
                self.run(if self.truth(condition, locals)? { yes } else { no }, locals)
            }
            (name @ (names::INDEX | names::OPT_INDEX | names::OPT_SELECT), [holder, key]) => {
                self.look_up(&self.run(holder, locals)?, &self.known(key, locals)?, name != names::INDEX)
            }
            _ => self.macro_call(call, locals).unwrap_or_else(|| self.function_call(call, locals)),
        }
    }

    fn function_call(&self, call: &CallExpr, locals: Locals) -> Evaluated {
        let namespace = call.target.as_deref().and_then(|target| functions::namespace_of(target, locals));
        let mut arguments = Vec::with_capacity(call.args.len() + 1);
        let mut doubt = None;
        let target = if namespace.is_none() { call.target.as_deref() } else { None };
        for tree in target.into_iter().chain(&call.args) {
            // An error in a later argument ends the call, whatever an unknown one is.
            let value = kept_if_unknown(self.run(tree, locals))?;
            doubt = doubt.or(value.doubt());
            arguments.push(value);
        }
        let name = call.func_name.as_str();
        let result = match (doubt, namespace) {
            (_, Some("http" | "globalContext")) => Err(Doubt::ApiCall.into()),
            (Some(doubt), _) => Err(doubt.into()),
            (None, Some(namespace)) => self.library_function(&format!("{namespace}.{name}"), &arguments),
            (None, None) if name.starts_with(char::is_alphabetic) => {
                self.function(name, &arguments, call.target.is_some())
            }
            (None, None) => operators::apply(name, &arguments, &self.trail),
        }?;
        // The items of two lists that are joined keep their origins.
        if name != names::ADD || !result.is_list() {
            self.trail.note_call(name, &arguments, &result);
        }
        Ok(result)
    }
}

/// Whether an object that is written in a field of this one has another type than the path of that field.
fn has_misnamed_part(object: &StructExpr) -> bool {
    let is_misnamed = |entry: &IdedEntryExpr| {
        let EntryExpr::StructField(field) = &entry.expr else { return false };
        let parts = match &field.value.expr {
            Expr::List(list) => &list.elements[..],
            _ => std::slice::from_ref(&field.value),
        };
        let path = || format!("{}.{}", object.type_name, field.field);
        parts.iter().any(|it| matches!(&it.expr, Expr::Struct(part) if part.type_name != path()))
    };
    object.type_name.starts_with("Object") && object.entries.iter().any(is_misnamed)
}

fn is_global(tree: &IdedExpr, name: &str, locals: Locals) -> bool {
    matches!(&tree.expr, Expr::Ident(it) if it == name) && local(locals, name).is_none()
}

fn literal_value(literal: &LiteralValue) -> Value {
    match literal {
        LiteralValue::Null => Value::default(),
        LiteralValue::Boolean(it) => (*it.inner()).into(),
        LiteralValue::Int(it) => (*it.inner()).into(),
        LiteralValue::Double(it) => (*it.inner()).into(),
        LiteralValue::String(it) => it.inner().into(),
        LiteralValue::UInt(it) => Data::Opaque(Arc::new(CelValue::UInt(*it.inner()))).into(),
        LiteralValue::Bytes(it) => Data::Opaque(Arc::new(CelValue::Bytes(it.inner().to_vec().into()))).into(),
    }
}
