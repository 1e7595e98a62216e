//! Conditions, comparisons, defaults, types, and the functions that run other templates or stop the render.

use std::cmp::Ordering;

use super::{Function as F, Outcome, text, truth};
use crate::phrase::shorten;
use crate::template::fault::{Stop, refuse};
use crate::template::{Data, Engine, FaultKind, MapKind, Value};

pub const ALL: &[F] = &[
    F { decided_by: Some(false), ..AND },
    F { decided_by: Some(true), ..OR },
    F::new("not", "a", "VALUE: Whether the value is empty or false.", |_, a| negated(&a[0])).taking_unknowns(),
    F::new("empty", "a", "VALUE: Whether the value is null, false, zero or has no length.", |_, a| negated(&a[0]))
        .taking_unknowns(),
    F::new("all", "a*", "VALUE...: Whether none of the values is empty.", |_, a| {
        truth(a.iter().all(|it| it.truth() == Some(true)))
    }),
    F::new("any", "a*", "VALUE...: Whether one of the values is not empty.", |_, a| {
        truth(a.iter().any(|it| it.truth() == Some(true)))
    }),
    F::new("eq", "aaa*", "A B...: Whether the first value equals one of the others.", |_, a| {
        for other in &a[1..] {
            if equal(&a[0], other)? {
                return truth(true);
            }
        }
        truth(false)
    }),
    F::new("ne", "aa", "A B: Whether the values differ.", |_, a| truth(!equal(&a[0], &a[1])?)),
    F::new("lt", "aa", "A B: Whether A is less than B.", |_, a| truth(order(a)?.is_lt())),
    F::new("le", "aa", "A B: Whether A is at most B.", |_, a| truth(order(a)?.is_le())),
    F::new("gt", "aa", "A B: Whether A is more than B.", |_, a| truth(order(a)?.is_gt())),
    F::new("ge", "aa", "A B: Whether A is at least B.", |_, a| truth(order(a)?.is_ge())),
    F::new("deepEqual", "aa", "A B: Whether the values have the same types and contents.", |e, a| {
        truth(a[0].deep_equal(&a[1], &mut e.budget, 0)?)
    }),
    F::new("default", "aa*", "FALLBACK VALUE: The value or, if that is empty, the fallback.", |_, a| {
        Ok(match a.get(1).map_or(Some(false), Value::truth) {
            Some(true) => a[1].clone(),
            Some(false) => a[0].clone(),
            None => Data::Unknown { is_set: a[0].truth() == Some(true) }.into(),
        })
    })
    .taking_unknowns(),
    F::new("coalesce", "a*", "VALUE...: The first value that is not empty.", |_, a| {
        Ok(a.iter().find(|it| it.truth() != Some(false)).cloned().unwrap_or_default())
    })
    .taking_unknowns(),
    F::new(
        "ternary",
        "aab",
        "YES NO CONDITION: The first value if the condition holds, or else the second.",
        |_, a| Ok(a[2].truth().map_or_else(Value::unknown, |holds| a[usize::from(!holds)].clone())),
    )
    .taking_unknowns(),
    F::new("typeOf", "a", "VALUE: Go's name of the value's type.", |_, a| text(a[0].type_name())),
    F::new("typeIs", "sa", "TYPE VALUE: Whether the value has this type.", |_, a| {
        truth(a[0].str() == a[1].type_name())
    }),
    F::new("typeIsLike", "sa", "TYPE VALUE: Whether the value has this type, or points to one that has.", |_, a| {
        truth([a[1].type_name(), a[1].type_name().trim_start_matches('*')].contains(&a[0].str()))
    }),
    F::new("kindOf", "a", "VALUE: The value's kind, such as `map`, `slice` or `string`.", |_, a| text(kind(&a[0]))),
    F::new("kindIs", "sa", "KIND VALUE: Whether the value is of this kind. That of a null is `invalid`.", |_, a| {
        truth(a[0].str() == kind(&a[1]))
    }),
    F::new("call", "aa*", "FUNCTION ARGUMENT...: Calls a value that is a function.", |_, a| {
        refuse(format!("takes a function, not {}", a[0].noun()))
    }),
    // The evaluator runs this itself, since a mistake in it is one in the template that calls it.
    F::new("include", "sa", "NAME CONTEXT: The text that a named template gives.", |_, _| Ok(Value::unknown()))
        .taking_unknowns(),
    F::new("tpl", "sa", "TEXT CONTEXT: Runs a string as a template.", |e, a| Ok(e.tpl(&a[0], &a[1])?))
        .taking_unknowns(),
    F::new("required", "sa", "MESSAGE VALUE: The value. If it is null or \"\", the render stops.", |e, a| {
        if a[1].is_nil() || (a[1].is_str() && a[1].str().is_empty()) {
            demand(e, &a[0], &a[1]);
        } else if !a[1].is_unknown() {
            return Ok(a[1].clone());
        }
        Ok(Value::new(Data::Unknown { is_set: true }).with(a[1].origin))
    })
    .taking_unknowns(),
    F::new("fail", "s", "MESSAGE: Stops the render.", |e, a| {
        if !a[0].is_unknown() {
            demand(e, &a[0], &Value::default());
        }
        text("")
    })
    .taking_unknowns(),
    F::new(
        "lookup",
        "ssss",
        "API-VERSION KIND NAMESPACE NAME: An object in the cluster. Here it finds none.",
        |engine, arguments| {
            engine.note_lookup(arguments[3].str());
            let found = (engine.look_up)([0, 1, 2, 3].map(|at| arguments[at].str()));
            Ok(found.unwrap_or_else(|| Value::map(MapKind::Any, [])))
        },
    )
    .taking_unknowns(),
    F::new("getHostByName", "s", "NAME: A host's address. Helm gives \"\" unless DNS is enabled.", |_, _| text("")),
    F::new("hello", "", ": A greeting.", |_, _| text("Hello!")),
];

const AND: F =
    F::new("and", "aa*", "VALUE...: The first value that is empty, or else the last.", |_, a| last(a, false))
        .taking_unknowns();
const OR: F =
    F::new("or", "aa*", "VALUE...: The first value that is not empty, or else the last.", |_, a| last(a, true))
        .taking_unknowns();

/// The last argument that was evaluated, unless an unknown one before it may have decided.
fn last(arguments: &[Value], decided_by: bool) -> Outcome {
    let [earlier @ .., last] = arguments else { return Ok(Value::default()) };
    Ok(match (earlier.iter().all(|it| it.truth().is_some()), last.truth() == Some(decided_by)) {
        (true, _) => last.clone(),
        (false, true) if !decided_by => last.clone(),
        (false, is_set) => Data::Unknown { is_set }.into(),
    })
}

fn negated(value: &Value) -> Outcome {
    Ok(value.truth().map_or_else(Value::unknown, |holds| Value::bool(!holds)))
}

fn equal(a: &Value, b: &Value) -> Result<bool, Stop> {
    match (&a.data, &b.data) {
        _ if a.is_nil() || b.is_nil() => Ok(a.is_nil() == b.is_nil()),
        (Data::Bool(a), Data::Bool(b)) => Ok(a == b),
        _ => order(&[a.clone(), b.clone()]).map(Ordering::is_eq),
    }
}

fn order(pair: &[Value]) -> Result<Ordering, Stop> {
    let (a, b) = (&pair[0], &pair[1]);
    match (&a.data, &b.data) {
        (Data::Int(a) | Data::Int64(a), Data::Int(b) | Data::Int64(b)) => Ok(a.cmp(b)),
        (Data::Float(a), Data::Float(b)) => Ok(a.partial_cmp(b).unwrap_or(Ordering::Greater)),
        (Data::Str(..) | Data::Binary(_), Data::Str(..) | Data::Binary(_)) => Ok(a.bytes().cmp(b.bytes())),
        (Data::Float(_), Data::Int(_) | Data::Int64(_)) | (Data::Int(_) | Data::Int64(_), Data::Float(_)) => {
            refuse("cannot compare a float64, as each number in a values file is, with an int. Convert it with `int`")
        }
        _ => {
            let noun = |it: &Value| if it.is_nil() { "a value that is not set" } else { it.noun() };
            refuse(format!("cannot compare {} with {}", noun(a), noun(b)))
        }
    }
}

fn kind(value: &Value) -> &'static str {
    match &value.data {
        Data::Null | Data::Nothing => "invalid",
        Data::List(_) | Data::Bytes(_) => "slice",
        Data::Map(map) => match map.structure() {
            Some(shape) if shape.name.starts_with('*') => "ptr",
            Some(_) => "struct",
            None => "map",
        },
        _ => value.type_name(),
    }
}

/// The chart asks its user for something. That is a mistake only if the user has nothing more to give.
fn demand(engine: &mut Engine, message: &Value, about: &Value) {
    engine.has_met_trouble = true;
    if let Some((key, value)) = engine.last_empty.take() {
        engine.demanded.keys.insert(key);
        engine.demanded.values.insert(value);
    }
    if !engine.has_whole_values {
        return;
    }
    let words = message.str().split_whitespace().collect::<Vec<_>>().join(" ");
    let own = format!("The chart stops the render here: {}", shorten(&words, 500));
    if let Some(fault) = engine.fault(FaultKind::Required, engine.site, own) {
        fault.value = about.origin.source;
        fault.helm_words = Some(message.str().to_owned());
    }
}
