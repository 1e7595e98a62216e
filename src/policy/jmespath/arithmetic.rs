//! Kyverno's arithmetic on numbers, quantities and durations.

use super::functions::{NO_SUCH_FUNCTION, list, number};
use crate::kube::{Quantity, Unit};
use crate::policy::scalars::{format_duration, parse_duration, parse_quantity};
use crate::policy::value::Value;
use crate::policy::verdict::{Doubt, Stop, WRONG_TYPE};

#[derive(Clone, Copy)]
enum Operand {
    Number(f64),
    Quantity(Quantity),
    /// In nanoseconds.
    Duration(i64),
}

use Operand::*;

impl Operand {
    /// `5m` is a quantity, and not five minutes.
    fn read(value: &Value) -> Result<Self, Stop> {
        let as_number = value.known()?.number().map(Number);
        let as_quantity = || parse_quantity(value.text()).map(Quantity);
        as_number.or_else(as_quantity).or_else(|| parse_duration(value.text()).map(Duration)).ok_or(WRONG_TYPE)
    }

    fn amount(self) -> f64 {
        match self {
            Number(number) => number,
            Quantity(quantity) => quantity.decimal().parse().unwrap_or(0.0),
            Duration(nanoseconds) => nanoseconds as f64,
        }
    }
}

pub fn call(name: &str, arguments: &[Value]) -> Result<Value, Stop> {
    match (name, arguments) {
        ("add" | "subtract" | "multiply" | "divide" | "modulo", [left, right]) => {
            Ok(match apply(name, Operand::read(left)?, Operand::read(right)?)? {
                Number(number) => number.into(),
                Quantity(quantity) => quantity.to_string().into(),
                Duration(nanoseconds) => format_duration(nanoseconds).into(),
            })
        }
        ("sum", [terms]) => {
            let (first, rest) = list(terms)?.split_first().ok_or(Stop::Error("it asks for the sum of nothing"))?;
            rest.iter().try_fold(first.clone(), |sum, term| call("add", &[sum, term.clone()]))
        }
        ("round", [value, digits]) if number(digits)? >= 0.0 && number(digits)?.fract() == 0.0 => {
            let shift = 10_f64.powf(number(digits)?);
            Ok(((number(value)? * shift).round() / shift).into())
        }
        _ => Err(NO_SUCH_FUNCTION),
    }
}

fn apply(name: &str, left: Operand, right: Operand) -> Result<Operand, Stop> {
    if matches!(name, "divide" | "modulo") && right.amount() == 0.0 {
        return Err(Stop::DividesByZero);
    }
    let are_whole = left.amount().fract() == 0.0 && right.amount().fract() == 0.0;
    Ok(match (name, left, right) {
        ("add", Number(left), Number(right)) => Number(left + right),
        ("add", Quantity(left), Quantity(right)) => Quantity(left + right),
        ("add", Duration(left), Duration(right)) => Duration(left.wrapping_add(right)),
        ("subtract", Number(left), Number(right)) => Number(left - right),
        ("subtract", Quantity(left), Quantity(right)) => Quantity(left + right * -1),
        ("subtract", Duration(left), Duration(right)) => Duration(left.wrapping_sub(right)),
        ("multiply", Number(left), Number(right)) => Number(left * right),
        ("multiply", Quantity(quantity), Number(factor)) | ("multiply", Number(factor), Quantity(quantity)) => {
            // Kyverno multiplies decimals, and the digits of a float past the fifteenth are noise.
            let product: f64 =
                format!("{:.14e}", Quantity(quantity).amount() * factor).parse().map_err(|_| Doubt::Limit)?;
            Quantity(in_unit_of(quantity, &product.to_string())?)
        }
        ("multiply", Duration(length), Number(factor)) | ("multiply", Number(factor), Duration(length)) => {
            Duration((length as f64 * factor) as i64)
        }
        ("divide", Number(_), Number(_))
        | ("divide", Quantity(_), Quantity(_))
        | ("divide", Duration(_), Duration(_)) => Number(left.amount() / right.amount()),
        ("divide", Quantity(quantity), Number(divisor)) => {
            // The result is cut off after as many digits as the more precise of the two has.
            let decimals = |text: &str| text.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
            let own = match quantity.unit() {
                Unit::Decimal(power @ ..0) => -3 * i32::from(power),
                _ => decimals(&quantity.decimal()),
            };
            let shift = 10_f64.powi(own.max(decimals(&divisor.to_string())));
            let cut = ((left.amount() * shift).round() / divisor).trunc() / shift;
            Quantity(in_unit_of(quantity, &cut.to_string())?)
        }
        ("divide", Duration(length), Number(divisor)) => Duration((length as f64 / divisor) as i64),
        ("modulo", Number(left), Number(right)) if are_whole => Number(left % right),
        ("modulo", Quantity(quantity), Quantity(_)) if are_whole => {
            Quantity(in_unit_of(quantity, &(left.amount() % right.amount()).to_string())?)
        }
        ("modulo", Duration(left), Duration(right)) => Duration(left.wrapping_rem(right)),
        _ => return Err(WRONG_TYPE),
    })
}

/// An amount that is printed with the same family of suffixes as `model`.
fn in_unit_of(model: Quantity, digits: &str) -> Result<Quantity, Stop> {
    let amount = Quantity::parse(digits).ok_or(Doubt::Limit)?;
    Ok(if model.is_zero() { amount } else { model + amount - model })
}
