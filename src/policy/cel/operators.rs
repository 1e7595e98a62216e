//! CEL's operators on values that have been evaluated.

use std::cmp::Ordering;

use kube_cel::cel::common::ast::operators as names;

use super::Evaluated;
use super::functions::from_crate;
use crate::policy::trail::Trail;
use crate::policy::value::{Data, Value};
use crate::policy::verdict::{Stop, WRONG_TYPE, any};

const OVERFLOW: Stop = Stop::Error("a number is too large");

pub fn apply(name: &str, operands: &[Value], trail: &Trail) -> Evaluated {
    if operands.iter().any(|it| matches!(it.data, Data::Opaque(_))) {
        return from_crate(name, operands, false, trail);
    }
    let [left, right] = operands else {
        return match (name, operands.first().map(|it| &it.data)) {
            (names::LOGICAL_NOT, Some(Data::Bool(value))) => Ok((!value).into()),
            (names::NEGATE, Some(Data::Int(number))) => Ok(number.checked_neg().ok_or(OVERFLOW)?.into()),
            (names::NEGATE, Some(Data::Float(number))) => Ok((-number).into()),
            _ => Err(WRONG_TYPE),
        };
    };
    Ok(match name {
        names::EQUALS | names::NOT_EQUALS => {
            trail.weigh(left, 0)?;
            (left.equals(right)? == (name == names::EQUALS)).into()
        }
        names::LESS => order(left, right)?.is_lt().into(),
        names::LESS_EQUALS => order(left, right)?.is_le().into(),
        names::GREATER => order(left, right)?.is_gt().into(),
        names::GREATER_EQUALS => order(left, right)?.is_ge().into(),
        names::IN if right.is_list() => {
            trail.weigh(right, 0)?;
            any(right.items().iter().map(|item| item.equals(left)))?.into()
        }
        names::IN if right.is_map() => {
            trail.note(right.get(left.text()));
            (left.str().is_some() && right.has(left.text())?).into()
        }
        _ => trail.pay_for(arithmetic(name, left, right)?)?,
    })
}

fn order(left: &Value, right: &Value) -> Result<Ordering, Stop> {
    match (&left.data, &right.data) {
        (Data::Int(left), Data::Int(right)) => Ok(left.cmp(right)),
        (Data::Str(left), Data::Str(right)) => Ok(left.cmp(right)),
        (Data::Bool(left), Data::Bool(right)) => Ok(left.cmp(right)),
        _ => left.number().zip(right.number()).and_then(|(left, right)| left.partial_cmp(&right)).ok_or(WRONG_TYPE),
    }
}

fn arithmetic(name: &str, left: &Value, right: &Value) -> Evaluated {
    Ok(match (name, &left.data, &right.data) {
        (names::ADD, Data::Str(left), Data::Str(right)) => format!("{left}{right}").into(),
        (names::ADD, Data::List(left), Data::List(right)) => left.iter().chain(right.iter()).cloned().collect(),
        (names::DIVIDE | names::MODULO, Data::Int(_), Data::Int(0)) => return Err(Stop::DividesByZero),
        (_, Data::Int(left), Data::Int(right)) => {
            let result = match name {
                names::ADD => left.checked_add(*right),
                names::SUBSTRACT => left.checked_sub(*right),
                names::MULTIPLY => left.checked_mul(*right),
                names::DIVIDE => left.checked_div(*right),
                names::MODULO => left.checked_rem(*right),
                _ => return Err(WRONG_TYPE),
            };
            result.ok_or(OVERFLOW)?.into()
        }
        (names::ADD, Data::Float(left), Data::Float(right)) => (left + right).into(),
        (names::SUBSTRACT, Data::Float(left), Data::Float(right)) => (left - right).into(),
        (names::MULTIPLY, Data::Float(left), Data::Float(right)) => (left * right).into(),
        (names::DIVIDE, Data::Float(left), Data::Float(right)) => (left / right).into(),
        _ => return Err(WRONG_TYPE),
    })
}
