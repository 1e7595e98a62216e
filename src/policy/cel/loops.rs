//! CEL's macros: the loops, and the calls that bind a name.

use std::sync::Arc;

use kube_cel::cel::IdedExpr;
use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, Expr, operators as names};

use super::{Evaluated, Evaluator, Local, Locals, is_global, kept_if_unknown};
use crate::policy::value::{Data, Value};
use crate::policy::verdict::{Doubt, Stop, WRONG_TYPE};

/// `&&` or `||` over any number of operands. One that is `decisive` settles it, even after an error.
pub fn settle(operands: impl Iterator<Item = Result<bool, Stop>>, decisive: bool) -> Result<bool, Stop> {
    let mut result = Ok(!decisive);
    for operand in operands {
        match operand {
            Ok(value) if value == decisive => return operand,
            // What is unknown may yet settle it, so an error is not certain beside it.
            Err(Stop::Unknown(_)) => result = operand,
            Err(_) if result.is_ok() => result = operand,
            _ => {}
        }
    }
    result
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    All,
    Exists,
    ExistsOne,
    List,
    Map,
}

struct Loop<'t> {
    goal: Goal,
    range: &'t IdedExpr,
    /// The name of a list's item or a map's key. With a second one, they are a position or a key, and its value.
    names: (&'t str, Option<&'t str>),
    condition: Option<&'t IdedExpr>,
    /// What each item becomes.
    result: Option<&'t IdedExpr>,
}

fn as_call(tree: &IdedExpr) -> Option<(&str, &[IdedExpr])> {
    if let Expr::Call(call) = &tree.expr { Some((&call.func_name, &call.args)) } else { None }
}

fn as_name(tree: &IdedExpr) -> Option<&str> {
    if let Expr::Ident(name) = &tree.expr { Some(name) } else { None }
}

/// The `item` of a step `result + [item]`.
fn appended(step: &IdedExpr) -> Option<&IdedExpr> {
    match as_call(step)? {
        (names::ADD, [_, IdedExpr { expr: Expr::List(list), .. }]) => list.elements.first(),
        _ => None,
    }
}

impl Evaluator<'_> {
    /// The parser has turned a loop with one variable into steps. This reads from those which loop it was.
    pub(super) fn comprehension(&self, it: &ComprehensionExpr, locals: Locals) -> Evaluated {
        let (goal, condition, result) = match as_call(&it.loop_step) {
            Some((names::LOGICAL_AND, [_, condition])) => (Goal::All, Some(condition), None),
            Some((names::LOGICAL_OR, [_, condition])) => (Goal::Exists, Some(condition), None),
            Some((names::CONDITIONAL, [condition, step, _])) => match appended(step) {
                Some(result) => (Goal::List, Some(condition), Some(result)),
                None => (Goal::ExistsOne, Some(condition), None),
            },
            _ => (Goal::List, None, appended(&it.loop_step)),
        };
        self.run_loop(&Loop { goal, range: &it.iter_range, names: (&it.iter_var, None), condition, result }, locals)
    }

    /// The macros that the parser takes for calls. `None` for any other call.
    pub(super) fn macro_call(&self, call: &CallExpr, locals: Locals) -> Option<Evaluated> {
        let target = call.target.as_deref()?;
        let (goal, condition, result) = match (call.func_name.as_str(), &call.args[..]) {
            ("all", [_, _, condition]) => (Goal::All, Some(condition), None),
            ("exists", [_, _, condition]) => (Goal::Exists, Some(condition), None),
            ("exists_one" | "existsOne", [_, _, condition]) => (Goal::ExistsOne, Some(condition), None),
            ("transformList", [_, _, result]) => (Goal::List, None, Some(result)),
            ("transformList", [_, _, condition, result]) => (Goal::List, Some(condition), Some(result)),
            ("transformMap", [_, _, result]) => (Goal::Map, None, Some(result)),
            ("transformMap", [_, _, condition, result]) => (Goal::Map, Some(condition), Some(result)),
            ("bind", [name, value, body]) if is_global(target, "cel", locals) => {
                let name = as_name(name)?;
                let value = kept_if_unknown(self.run(value, locals));
                return Some(value.and_then(|value| self.run(body, Some(&Local { name, value, outer: locals }))));
            }
            (name @ ("optMap" | "optFlatMap" | "or" | "orValue"), arguments) => {
                return Some(self.on_optional(name, target, arguments, locals));
            }
            _ => return None,
        };
        let names = (as_name(&call.args[0])?, Some(as_name(&call.args[1])?));
        Some(self.run_loop(&Loop { goal, range: target, names, condition, result }, locals))
    }

    fn on_optional(&self, name: &str, target: &IdedExpr, arguments: &[IdedExpr], locals: Locals) -> Evaluated {
        let optional = self.known(target, locals)?;
        // On a value that is not optional, both `or` and `orValue` give that value.
        let Data::Optional(inner) = &optional.data else {
            return if name.starts_with("or") { Ok(optional) } else { Err(WRONG_TYPE) };
        };
        match (inner, arguments) {
            (None, [otherwise]) => self.run(otherwise, locals),
            (Some(value), [_]) if name == "orValue" => Ok(Value::clone(value)),
            (Some(value), [variable, body]) => {
                let local =
                    Local { name: as_name(variable).ok_or(WRONG_TYPE)?, value: Value::clone(value), outer: locals };
                let result = self.run(body, Some(&local))?;
                Ok(if name == "optMap" { Data::Optional(Some(Arc::new(result))).into() } else { result })
            }
            _ => Ok(optional),
        }
    }

    fn run_loop(&self, it: &Loop, locals: Locals) -> Evaluated {
        let range = self.known(it.range, locals)?;
        let at_range = self.trail.last();
        let pairs: Vec<(Value, &Value)> = match &range.data {
            Data::List(items) => items.iter().enumerate().map(|(position, item)| (position.into(), item)).collect(),
            Data::Map(_) => range.entries().map(|(key, it)| (Value::from(key).written_at(it.origin), it)).collect(),
            _ => return Err(WRONG_TYPE),
        };
        self.trail.spend(pairs.len())?;
        let run_with = |tree: &IdedExpr, (key, value): &(Value, &Value)| {
            let first = if range.is_list() && it.names.1.is_none() { *value } else { key };
            let first = Local { name: it.names.0, value: first.clone(), outer: locals };
            let second = it.names.1.map(|name| Local { name, value: (*value).clone(), outer: Some(&first) });
            self.run(tree, second.as_ref().or(Some(&first)))
        };
        let is_met = |pair: &(Value, &Value)| {
            let Some(condition) = it.condition else { return Ok(true) };
            let is_met = run_with(condition, pair)?.known()?.bool().ok_or(WRONG_TYPE)?;
            // An item that may not be there must not decide the loop.
            match pair.1.doubt().filter(|doubt| !doubt.is_only_of_value()) {
                Some(doubt) if is_met != (it.goal == Goal::All) => Err(Stop::Unknown(doubt)),
                _ => Ok(is_met),
            }
        };
        if let Goal::All | Goal::Exists = it.goal {
            let decisive = it.goal == Goal::Exists;
            let result = settle(pairs.iter().map(is_met), decisive)?;
            if result != decisive {
                self.trail.go_back_to(at_range);
            }
            return Ok(result.into());
        }
        let (mut kept, mut shown) = (Vec::new(), at_range);
        for pair in &pairs {
            if is_met(pair)? {
                let at_condition = self.trail.last();
                kept.push((&pair.0, it.result.map_or(Ok(true.into()), |it| kept_if_unknown(run_with(it, pair)))?));
                if kept.len() == 1 && it.condition.is_some() {
                    shown = at_condition;
                }
            }
        }
        self.trail.go_back_to(shown);
        match it.goal {
            Goal::ExistsOne => Ok((kept.len() == 1).into()),
            Goal::Map if range.is_list() => Err(Doubt::Unsupported.into()),
            Goal::Map => self.trail.pay_for(Value::map(kept.into_iter().map(|(key, value)| (key.text(), value)))),
            _ => self.trail.pay_for(kept.into_iter().map(|(_, value)| value).collect()),
        }
    }
}
