//! Findings and their fixes: `validation` is what the API server refuses, `rules` what it accepts but will hurt.

mod admission;
mod autofix;
mod checker;
mod consequences;
mod context;
mod finding;
pub mod fixes;
mod ignore;
mod outcomes;
mod rule;
mod rules;
mod side_effects;
mod slip;
#[cfg(test)]
pub mod testing;
mod units;
mod validation;

pub use crate::model::rule::Severity;
#[cfg(test)]
pub use crate::model::rule::Within;
pub use autofix::{Fixed, apply_safe_fixes};
#[cfg(any(test, fuzzing))]
pub use checker::check;
pub use checker::{Checker, refused_updates};
pub use finding::{Diagnostic, Finding, Fix, OfferedFix};
pub use ignore::ignore_edit;
pub use rule::{Rule, rule, rules};
pub use rules::removed_add_on_api::RULE as REMOVED_ADD_ON_API;
pub use side_effects::{Purpose, count_problems, side_effects, text_side_effect};
pub use units::{explore, obstacles};
pub use validation::constraints::describe as constraints_on;
pub use validation::schema::{MISSING_SCHEMA, lacks_schema};

/// What every rule's file needs.
mod prelude {
    pub(super) use super::context::Context;
    pub(super) use super::rule::{Check, Trait};
    pub(super) use super::{Fix, Rule, Severity, fixes};
    pub(super) use crate::kube::{self, Container, Gate, Pod, Quantity, Side, Value};
    pub(super) use crate::model::rule::Example;
    pub(super) use crate::phrase::{self, code};
    pub(super) use crate::yaml::Node;
    pub(super) use crate::yaml::edit::{self, Literal};
}
