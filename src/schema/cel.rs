//! The `x-kubernetes-validations` of a CRD. Whatever cannot be evaluated for certain, and within bounds, is skipped.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use kube_cel::cel::extractors::This;
use kube_cel::cel::objects::{Key, OptionalValue};
use kube_cel::cel::parser::Parser;
use kube_cel::cel::{self, Context, ExecutionError, IdedExpr};
use serde_json::Value;

use super::custom::literal;
use super::{Constraint, Custom, Type, pattern};
use crate::yaml::Node;

pub type CelValue = cel::Value;

/// The work allowed for all rules of one object. A step is about one operation, or 16 bytes copied.
const STEPS: i64 = 2_000_000;
const MOST_BYTES: usize = 4096;
/// The parser and the interpreter both recurse.
const MOST_OPERATORS: usize = 400;
const MOST_BRACKETS: u16 = 32;
const MOST_DEPTH: usize = 64;
const STEPS_PER_PATTERN: i64 = 2_000;
/// Names that no rule can spell.
const CHARGE: &str = "@charge";
const ITERATE: &str = "@iterate";
const LOOK_UP: &str = "@optional";

pub struct CelRule {
    pub source: Box<str>,
    /// Empty where the CRD gives none.
    pub message: Box<str>,
    /// Such as `.spec.size`, or empty.
    pub field_path: Box<str>,
    program: OnceLock<Option<IdedExpr>>,
}

/// How a value breaks a rule. The server refuses an object whose rule fails, as it does one whose rule is false.
pub enum Breach {
    False,
    /// The rule reads this field or key, which is not there.
    Missing(String),
    DividesByZero,
    PastTheEnd,
}

/// The steps that an object has left.
pub struct Budget(i64);

impl Default for Budget {
    fn default() -> Self {
        Self(STEPS)
    }
}

thread_local! {
    static FUNCTIONS: Context<'static> = functions();
    /// The interpreter's functions cannot borrow, so the running rule's budget is lent to them here.
    static STEPS_LEFT: Cell<i64> = const { Cell::new(0) };
    static STEPS_PER_PASS: Cell<i64> = const { Cell::new(0) };
}

impl CelRule {
    pub(super) fn read(node: Node) -> Option<Self> {
        if node.get("optionalOldSelf").bool() == Some(true) {
            return None;
        }
        let source = literal(node.get("rule"))?;
        let text = |key| node.get(key).text().trim().into();
        Some(Self {
            source: source.into(),
            message: text("message"),
            field_path: text("fieldPath"),
            program: OnceLock::new(),
        })
    }

    fn program(&self) -> Option<&IdedExpr> {
        self.program.get_or_init(|| compile(&self.source)).as_ref()
    }
}

fn parse(source: &str, most_bytes: usize, most_operators: usize) -> Option<IdedExpr> {
    let operators = source.matches(|it| "+-*/%.[<>=?!".contains(it)).count() + source.matches(" in ").count();
    if source.len() > most_bytes || operators > most_operators {
        return None;
    }
    let parser = Parser::new().max_recursion_depth(MOST_BRACKETS).enable_optional_syntax(true);
    catch_unwind(AssertUnwindSafe(|| parser.parse(source).ok())).ok()?
}

fn compile(source: &str) -> Option<IdedExpr> {
    let mut program = parse(source, MOST_BYTES, MOST_OPERATORS)?;
    meter(&mut program, 0).map(|_| program)
}

/// A policy's expression may be longer than a CRD's, since a mutation spells out whole objects.
pub fn parse_policy_expression(source: &str) -> Option<IdedExpr> {
    parse(source, 8 * MOST_BYTES, 2 * MOST_OPERATORS)
}

/// Applies one of the crate's functions or operators. The target of a method is the first of `arguments`.
pub fn call_cel_function(name: &str, arguments: Vec<CelValue>, is_method: bool) -> Option<CelValue> {
    FUNCTIONS.with(|functions| {
        let (mut scope, mut args) = (functions.new_inner_scope(), Vec::new());
        for (position, argument) in arguments.into_iter().enumerate() {
            scope.add_variable_from_value(position.to_string(), argument);
            args.push(IdedExpr { id: 0, expr: Expr::Ident(position.to_string()) });
        }
        let target = is_method.then(|| Box::new(args.remove(0)));
        let call = IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name: name.to_owned(), target, args }) };
        catch_unwind(AssertUnwindSafe(|| scope.resolve(&call).ok())).ok()?
    })
}

impl Breach {
    /// `None` for an error that the server need not share.
    fn of(error: ExecutionError) -> Option<Self> {
        match error {
            ExecutionError::NoSuchKey(name) => Some(Self::Missing(name.to_string())),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => Some(Self::DividesByZero),
            ExecutionError::IndexOutOfBounds(_) => Some(Self::PastTheEnd),
            _ => None,
        }
    }
}

impl Custom {
    /// The rules here that `value`, a [`Custom::completed`] one, certainly breaks.
    pub fn broken_rules(&self, value: &Value, budget: &mut Budget) -> Vec<(&CelRule, Breach)> {
        self.broken(&self.rules, None, value, budget)
    }

    /// The rules with `oldSelf` here that come out false when `old` becomes `new`.
    pub fn broken_transitions(&self, old: &Value, new: &Value, budget: &mut Budget) -> Vec<&CelRule> {
        let Some(old) = convert(old, Some(self)) else { return Vec::new() };
        let broken = self.broken(&self.transition_rules, Some(old), new, budget);
        broken.into_iter().filter(|(_, breach)| matches!(breach, Breach::False)).map(|(rule, _)| rule).collect()
    }

    fn broken<'r>(
        &self,
        rules: &'r [CelRule],
        old: Option<cel::Value>,
        value: &Value,
        budget: &mut Budget,
    ) -> Vec<(&'r CelRule, Breach)> {
        let Some(input) = (budget.0 > 0).then(|| convert(value, Some(self))).flatten() else { return Vec::new() };
        // The crate counts a string's bytes, and Kubernetes its characters.
        let is_sized_alike = is_ascii(value);
        STEPS_PER_PASS.set(size(&input) / 16);
        STEPS_LEFT.set(budget.0 - size(&input));
        let broken = FUNCTIONS.with(|functions| {
            let mut scope = functions.new_inner_scope();
            scope.add_variable_from_value("self", input);
            old.into_iter().for_each(|old| scope.add_variable_from_value("oldSelf", old));
            let breach = |rule: &CelRule| {
                let program = rule.program()?;
                if (!is_sized_alike && rule.source.contains("size")) || spend(rule.source.len() as i64 / 4).is_err() {
                    return None;
                }
                let outcome = catch_unwind(AssertUnwindSafe(|| scope.resolve(program))).ok()?;
                match outcome {
                    _ if STEPS_LEFT.get() < 0 => None,
                    Ok(value) => (value == cel::Value::Bool(false)).then_some(Breach::False),
                    // The server fills in some of an object's metadata before it runs the rules.
                    Err(_) if rule.source.contains("metadata") || !fails_alike(program, true) => None,
                    Err(error) => Breach::of(error),
                }
            };
            rules.iter().filter_map(|rule| Some((rule, breach(rule)?))).collect()
        });
        budget.0 = STEPS_LEFT.get();
        broken
    }
}

/// Whether a failure of `node` here means that the server refuses too. `must_hold` says that the rule is broken
/// wherever `node` is false.
///
/// Two things can make them differ. The crate may lack a function that decides the rule on the server. And the crate
/// ends a loop at its first failure, where the server goes on to an item that settles `all` or `exists`.
fn fails_alike(node: &IdedExpr, must_hold: bool) -> bool {
    const FUNCTIONS: [&str; 6] = ["size", "contains", "startsWith", "endsWith", "matches", "duration"];
    let is_plain = |node: &IdedExpr| fails_alike(node, false);
    match &node.expr {
        Expr::Ident(_) | Expr::Literal(_) => true,
        Expr::Select(select) => is_plain(&select.operand),
        Expr::List(list) => list.elements.iter().all(is_plain),
        Expr::Call(call) => match call.func_name.as_str() {
            operators::LOGICAL_AND | operators::LOGICAL_OR => call.args.iter().all(|it| fails_alike(it, must_hold)),
            operators::CONDITIONAL => call.args.iter().enumerate().all(|(at, it)| fails_alike(it, must_hold && at > 0)),
            LOOK_UP => false,
            name if name.starts_with(char::is_alphabetic) && !FUNCTIONS.contains(&name) => false,
            _ => call.target.as_deref().into_iter().chain(&call.args).all(is_plain),
        },
        Expr::Comprehension(it) => {
            let step = match &it.loop_step.expr {
                Expr::Call(call) => call.func_name.as_str(),
                _ => "",
            };
            match step {
                operators::LOGICAL_OR => false,
                operators::LOGICAL_AND => must_hold && is_plain(&it.iter_range) && fails_alike(&it.loop_step, true),
                _ => is_plain(&it.iter_range) && is_plain(&it.loop_step),
            }
        }
        Expr::Map(_) | Expr::Struct(_) | Expr::Unspecified => false,
    }
}

fn functions() -> Context<'static> {
    let mut context = Context::default().with_all();
    context.add_function(CHARGE, |value: cel::Value, weight: i64| spend(size(&value) * weight).map(|()| value));
    context.add_function(ITERATE, |go_on: bool, steps: i64| spend(steps + STEPS_PER_PASS.get()).map(|()| go_on));
    context.add_function(LOOK_UP, look_up);
    context.add_function("matches", |This(text): This<Arc<String>>, source: Arc<String>| {
        spend(text.len() as i64)?;
        pattern::with_compiled(&source, |regex| regex.is_match(&text)).ok_or(ExecutionError::NoSuchOverload)
    });
    context
}

/// `holder.?key` and `holder[?key]`. The crate's own fails where the key is missing.
fn look_up(holder: cel::Value, key: cel::Value) -> Result<cel::Value, ExecutionError> {
    let inner = <&OptionalValue>::try_from(&holder).map_or(Some(&holder), OptionalValue::value);
    let found = match (inner, key) {
        (None, _) => None,
        (Some(cel::Value::Map(entries)), cel::Value::String(key)) => entries.map.get(&Key::String(key)),
        (Some(cel::Value::List(items)), cel::Value::Int(index)) => {
            usize::try_from(index).ok().and_then(|it| items.get(it))
        }
        _ => return Err(ExecutionError::NoSuchOverload),
    };
    Ok(cel::Value::Opaque(Arc::new(found.cloned().map_or_else(OptionalValue::none, OptionalValue::of))))
}

/// Makes a call of [`look_up`] from an optional step, and from each plain step that follows one.
fn mend_optional(node: &mut IdedExpr) {
    let is_optional = |it: &IdedExpr| matches!(&it.expr, Expr::Call(call) if call.func_name == LOOK_UP);
    match &mut node.expr {
        Expr::Call(call) => match call.func_name.as_str() {
            operators::OPT_SELECT | operators::OPT_INDEX => call.func_name = LOOK_UP.to_owned(),
            operators::INDEX if call.args.first().is_some_and(is_optional) => call.func_name = LOOK_UP.to_owned(),
            _ => {}
        },
        Expr::Select(select) if !select.test && is_optional(&select.operand) => {
            let key = IdedExpr { id: node.id, expr: Expr::Literal(LiteralValue::String(select.field.clone().into())) };
            let args = vec![std::mem::take(&mut *select.operand), key];
            node.expr = Expr::Call(CallExpr { func_name: LOOK_UP.to_owned(), target: None, args });
        }
        _ => {}
    }
}

fn spend(steps: i64) -> Result<(), ExecutionError> {
    STEPS_LEFT.set(STEPS_LEFT.get().saturating_sub(steps));
    if STEPS_LEFT.get() < 0 { Err(ExecutionError::function_error(CHARGE, "out of steps")) } else { Ok(()) }
}

/// Makes each loop, and each operation that can build something larger than its input, pay from the budget.
/// Returns the number of operations, or `None` for a rule that cannot be bounded.
fn meter(node: &mut IdedExpr, depth: usize) -> Option<i64> {
    if depth > MOST_DEPTH {
        return None;
    }
    let sum =
        |parts: &mut dyn Iterator<Item = &mut IdedExpr>| parts.map(|it| meter(it, depth + 1)).sum::<Option<i64>>();
    let (inside, builds) = match &mut node.expr {
        Expr::Ident(_) | Expr::Literal(_) => (0, false),
        Expr::Select(select) => (meter(&mut select.operand, depth + 1)?, false),
        Expr::List(list) => (sum(&mut list.elements.iter_mut())?, true),
        Expr::Map(map) => {
            let mut parts = map.entries.iter_mut().flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            });
            (sum(&mut parts)?, true)
        }
        Expr::Comprehension(it) => {
            let pass = sum(&mut [&mut it.loop_cond, &mut it.loop_step].into_iter())?;
            wrap(&mut it.loop_cond, ITERATE, pass);
            (sum(&mut [&mut it.iter_range, &mut it.accu_init, &mut it.result].into_iter())?, false)
        }
        Expr::Call(call) => {
            // The crate hides why the argument of `size(x)` failed, but not why the target of `x.size()` did.
            if call.func_name == "size" && call.target.is_none() && call.args.len() == 1 {
                call.target = call.args.pop().map(Box::new);
            }
            let inside = sum(&mut call.target.as_deref_mut().into_iter().chain(&mut call.args))?;
            let has_fixed_pattern = matches!(call.args.last().map(|it| &it.expr), Some(Expr::Literal(_)));
            match call.func_name.rsplit('.').next()? {
                "range" => return None,
                // These repeat their argument any number of times.
                "replace" | "join" => {
                    call.args.iter_mut().for_each(|it| wrap(it, CHARGE, 1_000));
                    (inside, true)
                }
                "matches" if has_fixed_pattern => (inside, false),
                "matches" | "find" | "findAll" => (inside + STEPS_PER_PATTERN, false),
                name => (inside, [operators::ADD, "format", "split", "encode", "quote"].contains(&name)),
            }
        }
        Expr::Struct(_) | Expr::Unspecified => return None,
    };
    mend_optional(node);
    if builds {
        wrap(node, CHARGE, 1);
    }
    Some(inside + 1)
}

fn wrap(node: &mut IdedExpr, function: &str, steps: i64) {
    let steps = IdedExpr { id: node.id, expr: Expr::Literal(LiteralValue::Int(steps.into())) };
    let args = vec![std::mem::take(node), steps];
    node.expr = Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args });
}

/// In steps.
fn size(value: &cel::Value) -> i64 {
    1 + match value {
        cel::Value::List(items) => items.iter().map(size).sum(),
        cel::Value::Map(entries) => entries.map.values().map(size).sum(),
        cel::Value::String(text) => text.len() as i64 / 16,
        cel::Value::Bytes(bytes) => bytes.len() as i64 / 16,
        _ => 0,
    }
}

fn is_ascii(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_ascii(),
        Value::Array(items) => items.iter().all(is_ascii),
        Value::Object(entries) => entries.values().all(is_ascii),
        _ => true,
    }
}

/// The value that a rule sees, which depends on the schema.
fn convert(value: &Value, schema: Option<&Custom>) -> Option<cel::Value> {
    let ty = schema.map_or(Type::Any, |it| it.ty);
    Some(match value {
        Value::Null => cel::Value::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) if ty != Type::Number => whole.into(),
            _ => number.as_f64()?.into(),
        },
        Value::String(text) => {
            let format = schema.into_iter().flat_map(|it| &it.constraints).find_map(|it| match it {
                Constraint::Format(name) => Some(&**name),
                _ => None,
            });
            match format.unwrap_or_default() {
                "duration" => cel::functions::duration(text.clone().into()).ok()?,
                "date-time" => cel::functions::timestamp(text.clone().into()).ok()?,
                "date" => cel::functions::timestamp(format!("{text}T00:00:00Z").into()).ok()?,
                "byte" => cel::Value::Bytes(super::format::decode_base64(text)?.into()),
                _ => text.as_str().into(),
            }
        }
        Value::Array(items) => {
            let item = schema.and_then(|it| it.inner.as_deref());
            cel::Value::List(items.iter().map(|it| convert(it, item)).collect::<Option<Vec<_>>>()?.into())
        }
        Value::Object(entries) => {
            let mut map = std::collections::HashMap::new();
            for (name, value) in entries.iter().filter(|(_, value)| ty == Type::Map || !value.is_null()) {
                let value = convert(value, schema.and_then(|it| it.child(name)))?;
                if let Some(alias) = escaped(name)
                    && ty == Type::Object
                {
                    map.insert(alias, value.clone());
                }
                map.insert(name.clone(), value);
            }
            map.into()
        }
    })
}

/// How a rule spells a field whose name is no identifier.
fn escaped(name: &str) -> Option<String> {
    const RESERVED: &str = "as break const continue else false for function if import in let loop namespace null \
                            package return true var void while";
    if RESERVED.split(' ').any(|word| word == name) {
        return Some(format!("__{name}__"));
    }
    let marks = [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];
    let is_marked = marks.iter().any(|(mark, _)| name.contains(mark));
    is_marked.then(|| marks.iter().fold(name.to_owned(), |name, (mark, spelling)| name.replace(mark, spelling)))
}
