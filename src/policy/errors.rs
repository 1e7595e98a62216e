//! The wording of what goes wrong in a policy's expressions.

use super::request::Request;
use super::trail::{Lack, MAY_BE_THERE, Trail};
use super::value::Origin;
use super::verdict::{Breach, Stop, Verdict};
use crate::phrase::{self, code};
use crate::schema::expression::{Fault, Outcome};

/// The verdict of an evaluation that has stopped. `rule` is the part of the policy that was being run.
pub fn verdict(stop: Stop, request: &Request, trail: &Trail, rule: Origin) -> Verdict {
    match breach(&stop, request, trail, rule) {
        Some(breach) => Verdict::Error(stop, vec![breach]),
        None => stop.into(),
    }
}

/// What to report of an error. `None` if the real rule need not have it too.
pub fn breach(error: &Stop, request: &Request, trail: &Trail, rule: Origin) -> Option<Breach> {
    // A CRD that is not in view may have defaults.
    let has_schema = request.schema.is_some();
    let may_follow_from_lack = trail.lack() == Lack::AddedField || (trail.lack() == Lack::Field && !has_schema);
    let stand_in = format!("its rule ends in an error, since {}", error.reason());
    let message = match error {
        Stop::Missing(name) if has_schema && !MAY_BE_THERE.contains(&&**name) => {
            format!("its rule reads {}, which is not set", code(name))
        }
        Stop::DividesByZero => "its rule divides by zero".to_owned(),
        Stop::PastTheEnd => "its rule reads past the end of a list".to_owned(),
        Stop::Missing(_) | Stop::Unsure(_) | Stop::Unknown(_) => return None,
        _ if may_follow_from_lack => return None,
        Stop::WrongArgument(function) => {
            format!("its rule ends in an error, since {} is given null or a value of the wrong type", code(function))
        }
        Stop::Error(_) => stand_in.clone(),
    };
    Some(Breach { at: trail.last(), rule, message, inputs: trail.inputs(), stand_in })
}

/// Why a CEL expression does not compile. `variables` are the names that it is given.
pub fn compile_error(fault: &Fault, variables: &[&str], outcome: Outcome) -> String {
    let advice = |meant: Option<&str>| meant.map_or(String::new(), |meant| format!(" Did you mean `{meant}`?"));
    match *fault {
        Fault::Syntax("") => "This CEL expression ends too soon.".to_owned(),
        Fault::Syntax(token) => format!("This CEL expression cannot be read from {} on.", code(token)),
        Fault::Undeclared(name) => {
            let given = phrase::list(variables.iter().map(|it| code(it)), "and");
            let advice = advice(phrase::nearest(name, variables.iter().copied()));
            format!(
                "{} is not declared. This CEL expression is given {given}, and text needs quotes.{advice}",
                code(name)
            )
        }
        Fault::Function(name, near) => format!("CEL has no function {}.{}", code(name), advice(Some(near))),
        Fault::Literal if outcome == Outcome::Bool => "This CEL expression must be true or false.".to_owned(),
        Fault::Literal => "This CEL expression must give a string.".to_owned(),
    }
}
