//! The wording of what goes wrong in a policy's expressions.

use super::request::Request;
use super::verdict::Stop;
use crate::phrase::{self, code};
use crate::schema::expression::{Fault, Outcome};

/// What the cluster or a client adds, or what a rule that was generated for a workload reads by Kyverno's mistake.
const MAY_BE_THERE: [&str; 5] = ["annotations", "name", "namespace", "volumeMounts", "volumes"];

/// What to say of an error for which the cluster refuses an object. `None` if the real rule need not have it too.
pub fn describe(error: &Stop, request: &Request) -> Option<String> {
    match error {
        // A CRD that is not in view may have defaults, and a key that is looked up may be a Secret's value.
        Stop::Missing(name) if request.schema.is_some() && !request.is_secret() && !MAY_BE_THERE.contains(&&**name) => {
            Some(format!("its rule reads {}, which is not set", code(name)))
        }
        Stop::DividesByZero => Some("its rule divides by zero".to_owned()),
        Stop::PastTheEnd => Some("its rule reads past the end of a list".to_owned()),
        _ => None,
    }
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
