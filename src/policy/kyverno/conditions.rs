//! The lists of conditions in `preconditions`, `deny` and exceptions.

use super::operators;
use super::substitution::substitute;
use super::variables::Variables;
use crate::policy::value::Value;
use crate::policy::verdict::Stop;

pub struct Decision<'a> {
    pub holds: bool,
    /// Those of the conditions that hold.
    pub messages: Vec<&'a str>,
}

/// Takes a map of `any` and `all`, or in the older form a list that stands for `all`.
pub fn evaluate<'a>(conditions: &'a Value, variables: &Variables) -> Result<Decision<'a>, Stop> {
    let (any, all) =
        (conditions.get("any").known()?, if conditions.is_list() { conditions } else { conditions.get("all") });
    let (mut messages, mut doubt, mut shown) = (Vec::new(), None, None);
    let mut holds = true;
    for (list, decisive) in [(any, true), (all.known()?, false)] {
        let (mut result, mut own_doubt) = (list.is_null() || !decisive, None);
        for condition in list.items() {
            variables.trail.go_back_to(None);
            match variables.trail.apart(|| condition_holds(condition, variables)) {
                Ok(value) => {
                    if value {
                        messages.extend(condition.get("message").str());
                        shown = variables.trail.last().or(shown);
                    }
                    if value == decisive {
                        (result, own_doubt) = (decisive, None);
                        break;
                    }
                }
                Err(Stop::Unknown(unknown)) => own_doubt = Some(unknown),
                // Kyverno may have stopped before it, at a condition that is unknown here.
                Err(error) => return Err(own_doubt.map_or(error, Stop::Unknown)),
            }
        }
        holds &= result || own_doubt.is_some();
        doubt = doubt.or(own_doubt);
    }
    variables.trail.go_back_to(shown);
    match doubt {
        Some(doubt) if holds => Err(doubt.into()),
        _ => Ok(Decision { holds, messages }),
    }
}

fn condition_holds(condition: &Value, variables: &Variables) -> Result<bool, Stop> {
    let key = substitute(condition.get("key"), variables, &[])?;
    let at_key = variables.trail.last();
    let value = substitute(condition.get("value"), variables, &[])?;
    let operator = condition.get("operator").known()?.text().to_ascii_lowercase();
    let holds = operators::holds(&operator, &key, &value)?;
    variables.trail.go_back_to(at_key.or(variables.trail.last()));
    // Of a list, the item that is enough to make it hold is the one to show.
    if holds && operator.starts_with("any") {
        let is_enough = |item: &&Value| operators::holds(&operator, &vec![(*item).clone()].into(), &value) == Ok(true);
        variables.trail.note(key.items().iter().find(is_enough).unwrap_or(&key));
    }
    Ok(holds)
}
