//! JMESPath, as Kyverno has it. The crate `jmespath` parses it.
//!
//! That crate's interpreter does not serve, since Kyverno's departs from the standard: a missing key is an error, which
//! some operators turn back into null. A value may also be unknown here, and keeps its origin.

mod arithmetic;
mod functions;
mod kyverno;
pub mod names;
mod time;

use std::cell::RefCell;
use std::rc::Rc;

use jmespath::ast::{Ast, Comparator};
use rustc_hash::FxHashMap;

use super::trail::Trail;
use super::value::{Data, Value};
use super::verdict::{Doubt, Stop, Truth, WRONG_TYPE};

/// The parser and the interpreter both recurse, at most once for each of these signs.
const MOST_OPERATORS: usize = 256;
const MOST_KEPT: usize = 4096;

thread_local! {
    static PARSED: RefCell<FxHashMap<String, Result<Rc<Ast>, Stop>>> = RefCell::default();
}

pub fn parse(source: &str) -> Result<Rc<Ast>, Stop> {
    PARSED.with_borrow_mut(|parsed| {
        if let Some(known) = parsed.get(source) {
            return known.clone();
        }
        if source.matches(['.', '[', '(', '{', '|', '&', '!', '*', '=', '<', '>']).count() > MOST_OPERATORS {
            return Err(Doubt::Limit.into());
        }
        if parsed.len() > MOST_KEPT {
            parsed.clear();
        }
        let result = jmespath::parse(source).map(Rc::new).map_err(|error| refusal(&error.reason.to_string()));
        parsed.insert(source.to_owned(), result.clone());
        result
    })
}

/// Kyverno's parser lets a comma be missing between the keys of a map, and stand after the last argument.
fn refusal(reason: &str) -> Stop {
    match ["Expected '}' or ','", "invalid token after ','"].iter().any(|it| reason.contains(it)) {
        true => Doubt::Unsupported.into(),
        false => Stop::Error("an expression is not JMESPath"),
    }
}

/// An unknown result is an unknown value, and never an error.
pub fn search(source: &str, data: &Value, trail: &Trail) -> Result<Value, Stop> {
    kept_if_unknown(parse(source).and_then(|ast| Interpreter { source, trail }.run(&ast, data)))
}

fn kept_if_unknown(result: Result<Value, Stop>) -> Result<Value, Stop> {
    match result {
        Err(Stop::Unknown(doubt)) => Ok(Value::unknown(doubt)),
        other => other,
    }
}

fn is_true(value: &Value) -> Truth {
    Ok(!value.known()?.is_empty() && value.bool() != Some(false))
}

struct Interpreter<'a> {
    source: &'a str,
    trail: &'a Trail,
}

impl Interpreter<'_> {
    /// [`Self::run`], for the operators that take a missing key for null.
    fn lenient(&self, ast: &Ast, data: &Value) -> Result<Value, Stop> {
        match self.run(ast, data) {
            Err(Stop::Missing(_)) => Ok(Value::default()),
            other => kept_if_unknown(other),
        }
    }

    /// [`Self::run`], for the operators that take any error for null.
    fn forgiving(&self, ast: &Ast, data: &Value) -> Result<Value, Doubt> {
        let value = kept_if_unknown(self.run(ast, data)).unwrap_or_default();
        value.doubt().map_or(Ok(value), Err)
    }

    fn run(&self, ast: &Ast, data: &Value) -> Result<Value, Stop> {
        self.trail.spend(1)?;
        match ast {
            Ast::Identity { .. } => Ok(data.clone()),
            Ast::Literal { value, .. } => Ok(Value::from(&serde_json::to_value(value).unwrap_or_default())),
            Ast::Field { name, .. } => self.field(data, name),
            Ast::Subexpr { offset, lhs, rhs } if self.source.as_bytes().get(*offset) == Some(&b'|') => {
                self.lenient(rhs, &self.lenient(lhs, data)?)
            }
            Ast::Subexpr { lhs, rhs, .. } => self.run(rhs, &self.run(lhs, data)?),
            Ast::Index { idx, .. } => {
                let items = data.known()?.items();
                let position = if *idx < 0 { items.len() as i64 + i64::from(*idx) } else { i64::from(*idx) };
                let item = usize::try_from(position).ok().and_then(|it| items.get(it)).cloned().unwrap_or_default();
                self.trail.note(&item);
                Ok(item)
            }
            Ast::Slice { start, stop, step, .. } => slice(data.known()?, *start, *stop, *step),
            Ast::Or { lhs, rhs, .. } => {
                let left = self.lenient(lhs, data)?;
                if is_true(&left)? { Ok(left) } else { self.lenient(rhs, data) }
            }
            Ast::And { lhs, rhs, .. } => {
                let left = self.lenient(lhs, data)?;
                if is_true(&left)? { self.run(rhs, data) } else { Ok(left) }
            }
            Ast::Not { node, .. } => Ok((!is_true(&self.lenient(node, data)?)?).into()),
            Ast::Comparison { comparator, lhs, rhs, .. } => {
                compare(comparator, &self.lenient(lhs, data)?, &self.lenient(rhs, data)?)
            }
            Ast::Condition { predicate, then, .. } => match is_true(&self.lenient(predicate, data)?) {
                Ok(true) => self.lenient(then, data),
                Ok(false) => Ok(Value::default()),
                Err(doubt) => Err(doubt.into()),
            },
            Ast::Flatten { node, .. } => {
                let list = self.forgiving(node, data)?;
                let spread = |item: &Value| if item.is_list() { item.items().to_vec() } else { vec![item.clone()] };
                let flat: Value = list.items().iter().flat_map(spread).collect();
                self.trail.spend(flat.items().len())?;
                Ok(if list.is_list() { flat.written_at(list.origin) } else { Value::default() })
            }
            Ast::ObjectValues { node, .. } => {
                let map = self.forgiving(node, data)?;
                Ok(if map.is_map() { map.children().cloned().collect() } else { Value::default() })
            }
            Ast::Projection { lhs, rhs, .. } => self.project(lhs, rhs, data),
            Ast::MultiList { .. } | Ast::MultiHash { .. } if data.known()?.is_null() => Ok(Value::default()),
            Ast::MultiList { elements, .. } => {
                self.trail.pay_for(elements.iter().map(|it| self.lenient(it, data)).collect::<Result<_, _>>()?)
            }
            Ast::MultiHash { elements, .. } => {
                let entries = elements.iter().map(|it| Ok((it.key.as_str(), self.lenient(&it.value, data)?)));
                self.trail.pay_for(Value::map(entries.collect::<Result<Vec<_>, Stop>>()?))
            }
            Ast::Function { name, args, .. } => self.trail.pay_for(self.call(name, args, data)?),
            Ast::Expref { .. } => Err(Stop::Error("an expression with `&` is no argument of a function")),
        }
    }

    fn field(&self, data: &Value, name: &str) -> Result<Value, Stop> {
        self.trail.note(data);
        match data.entry(name) {
            Some(value) => {
                self.trail.note(value);
                Ok(value.clone())
            }
            None if data.is_map() => {
                self.trail.note_missing(name);
                Err(Stop::Missing(name.into()))
            }
            None => Ok(Value::default()),
        }
    }

    fn project(&self, list: &Ast, each: &Ast, data: &Value) -> Result<Value, Stop> {
        let is_filter = matches!(each, Ast::Condition { .. });
        let list = if is_filter { self.forgiving(list, data)? } else { self.lenient(list, data)? };
        if !list.known()?.is_list() {
            return Ok(Value::default());
        }
        let (mut results, mut shown) = (Vec::new(), self.trail.last());
        for item in list.items() {
            let result = self.lenient(each, item)?;
            // Whether a filter keeps this item decides how long the list is.
            if let Some(doubt) = result.doubt().filter(|it| is_filter || !it.is_only_of_value()) {
                return Err(doubt.into());
            }
            if result.is_set() {
                if results.is_empty() {
                    shown = self.trail.last();
                }
                results.push(result);
            }
        }
        self.trail.go_back_to(shown);
        Ok(results.into())
    }

    fn call(&self, name: &str, arguments: &[Ast], data: &Value) -> Result<Value, Stop> {
        let (values, result) = match (name, arguments) {
            ("map", [Ast::Expref { ast, .. }, list]) | (_, [list, Ast::Expref { ast, .. }]) => {
                let list = self.lenient(list, data)?;
                let keys = list.known()?.items().iter().map(|item| self.lenient(ast, item));
                // These only pick and order values, which keep their origins.
                (Vec::new(), functions::call_with_keys(name, &list, keys.collect::<Result<_, _>>()?))
            }
            _ => {
                let values = arguments.iter().map(|it| self.lenient(it, data)).collect::<Result<Vec<_>, _>>()?;
                let result = functions::call(name, &values, self.trail);
                (values, result)
            }
        };
        let result =
            result.map_err(|error| if error == WRONG_TYPE { Stop::WrongArgument(name.into()) } else { error })?;
        self.trail.note_call(name, &values, &result);
        Ok(result)
    }
}

fn compare(comparator: &Comparator, left: &Value, right: &Value) -> Result<Value, Stop> {
    let order = left.known()?.number().zip(right.known()?.number()).and_then(|(left, right)| left.partial_cmp(&right));
    let result = match comparator {
        Comparator::Equal => Some(left.equals(right)?),
        Comparator::NotEqual => Some(!left.equals(right)?),
        Comparator::LessThan => order.map(|it| it.is_lt()),
        Comparator::LessThanEqual => order.map(|it| it.is_le()),
        Comparator::GreaterThan => order.map(|it| it.is_gt()),
        Comparator::GreaterThanEqual => order.map(|it| it.is_ge()),
    };
    Ok(result.map_or(Data::Null, Data::Bool).into())
}

fn slice(list: &Value, start: Option<i32>, stop: Option<i32>, step: i32) -> Result<Value, Stop> {
    if !list.is_list() {
        return Ok(Value::default());
    }
    if step == 0 {
        return Err(Stop::Error("a slice has a step of 0"));
    }
    let (length, step) = (list.items().len() as i64, i64::from(step));
    let (first, end) = if step < 0 { (length - 1, -1) } else { (0, length) };
    let bound = |given: i32| {
        let position = if given < 0 { i64::from(given) + length } else { given.into() };
        position.clamp(first.min(end), first.max(end))
    };
    let (mut position, stop, mut items) = (start.map_or(first, bound), stop.map_or(end, bound), Vec::new());
    while (stop - position) * step > 0 {
        items.push(list.items()[position as usize].clone());
        position += step;
    }
    Ok(items.into())
}
