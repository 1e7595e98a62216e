//! Arithmetic, and conversions to numbers.

use super::{Function as F, Outcome, float, int, int64, list, text};
use crate::template::fault::refuse;
use crate::template::{Data, Engine, ListKind, Value};

pub const ALL: &[F] = &[
    F::new("int", "a", "VALUE: The value as an int, or 0.", |_, a| int(a[0].to_int())),
    F::new("int64", "a", "VALUE: The value as an int64, or 0.", |_, a| int64(a[0].to_int())),
    F::new("float64", "a", "VALUE: The value as a float64, or 0.", |_, a| float(a[0].to_float())),
    F::new("atoi", "s", "TEXT: The decimal number in the text, or 0.", |_, a| int(a[0].str().parse().unwrap_or(0))),
    F::new("toDecimal", "a", "OCTAL: The number that these octal digits stand for.", |_, a| {
        let digits = if a[0].is_str() { a[0].str().to_owned() } else { a[0].to_int().to_string() };
        int64(i64::from_str_radix(&digits, 8).unwrap_or(0))
    }),
    F::new("add", "a*", "NUMBER...: The sum, in whole numbers.", |_, a| whole(a, i64::wrapping_add)),
    F::new("add1", "a", "NUMBER: The next whole number.", |_, a| int64(a[0].to_int().wrapping_add(1))),
    F::new("sub", "aa", "A B: The difference, in whole numbers.", |_, a| whole(a, i64::wrapping_sub)),
    F::new("mul", "aa*", "NUMBER...: The product, in whole numbers.", |_, a| whole(a, i64::wrapping_mul)),
    F::new("div", "aa", "A B: The quotient, in whole numbers.", |_, a| divided(a, i64::wrapping_div)),
    F::new("mod", "aa", "A B: The remainder.", |_, a| divided(a, i64::wrapping_rem)),
    F::new("max biggest", "aa*", "NUMBER...: The greatest, as a whole number.", |_, a| whole(a, i64::max)),
    F::new("min", "aa*", "NUMBER...: The least, as a whole number.", |_, a| whole(a, i64::min)),
    F::new("addf", "a*", "NUMBER...: The sum.", |_, a| decimal(a, |a, b| a + b)),
    F::new("add1f", "a", "NUMBER: The number plus one.", |_, a| float(as_decimal(a[0].to_float() + 1.0))),
    F::new("subf", "aa*", "A B...: The difference.", |_, a| decimal(a, |a, b| a - b)),
    F::new("mulf", "aa*", "NUMBER...: The product.", |_, a| decimal(a, |a, b| a * b)),
    F::new("divf", "aa*", "A B...: The quotient.", |_, a| match a[1..].iter().any(|it| it.to_float() == 0.0) {
        true => refuse("cannot divide by zero"),
        false => decimal(a, |a, b| format!("{:.16}", as_decimal(a / b)).parse().unwrap_or(0.0)),
    }),
    F::new("maxf", "aa*", "NUMBER...: The greatest.", |_, a| float(floats(a).fold(f64::MIN, f64::max))),
    F::new("minf", "aa*", "NUMBER...: The least.", |_, a| float(floats(a).fold(f64::MAX, f64::min))),
    F::new("ceil", "a", "NUMBER: The number, rounded up.", |_, a| float(a[0].to_float().ceil())),
    F::new("floor", "a", "NUMBER: The number, rounded down.", |_, a| float(a[0].to_float().floor())),
    F::new("round", "aif*", "NUMBER PLACES: The number, rounded to so many places.", |_, a| {
        let scale = 10_f64.powf(a[1].to_float());
        let scaled = a[0].to_float() * scale;
        float(
            if scaled.fract() >= a.get(2).map_or(0.5, Value::to_float) { scaled.ceil() } else { scaled.floor() }
                / scale,
        )
    }),
    F::new("until", "i", "COUNT: The numbers from 0 up to, but without, the count.", |e, a| {
        steps(e, 0, a[0].to_int(), if a[0].to_int() < 0 { -1 } else { 1 })
    }),
    F::new("untilStep", "iii", "START STOP STEP: The numbers from START up to, but without, STOP.", |e, a| {
        steps(e, a[0].to_int(), a[1].to_int(), a[2].to_int())
    }),
    F::new("seq", "i*", "START STEP END: The numbers up to END, as a text. START and STEP are optional.", |e, a| {
        let (start, step, end) = match a.iter().map(Value::to_int).collect::<Vec<_>>()[..] {
            [end] => (1, None, end),
            [start, end] => (start, None, end),
            [start, step, end] => (start, Some(step), end),
            _ => return text(""),
        };
        let direction = if end < start { -1 } else { 1 };
        let numbers = steps(e, start, end.saturating_add(direction), step.unwrap_or(direction))?;
        text(Vec::from_iter(numbers.as_list().into_iter().flatten().map(|it| it.to_int().to_string())).join(" "))
    }),
];

fn whole(arguments: &[Value], combine: fn(i64, i64) -> i64) -> Outcome {
    int64(arguments.iter().map(Value::to_int).reduce(combine).unwrap_or(0))
}

fn divided(arguments: &[Value], combine: fn(i64, i64) -> i64) -> Outcome {
    if arguments[1].to_int() == 0 { refuse("cannot divide by zero") } else { whole(arguments, combine) }
}

fn floats(arguments: &[Value]) -> impl Iterator<Item = f64> {
    arguments.iter().map(Value::to_float)
}

fn decimal(arguments: &[Value], combine: fn(f64, f64) -> f64) -> Outcome {
    float(floats(arguments).reduce(|a, b| as_decimal(combine(a, b))).unwrap_or(0.0))
}

/// Sprig reckons in decimals, where 0.1 + 0.2 is 0.3. A result that is within a rounding of a short decimal is that.
fn as_decimal(number: f64) -> f64 {
    let short: f64 = format!("{number:.12e}").parse().unwrap_or(number);
    if (short - number).abs() <= number.abs() * 16.0 * f64::EPSILON { short } else { number }
}

fn steps(engine: &mut Engine, start: i64, stop: i64, step: i64) -> Outcome {
    let numbers = std::iter::successors(Some(start), |it| it.checked_add(step));
    let numbers = numbers.take_while(|it| (step > 0 && *it < stop) || (step < 0 && *it > stop));
    engine.budget.spend(numbers.clone().take(engine.budget.0 + 1).count())?;
    list(engine, ListKind::Ints, numbers.map(|it| Data::Int(it).into()))
}
