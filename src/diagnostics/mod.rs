//! Findings and their fixes: `validation` is what the API server refuses, `rules` what it accepts but will hurt.

mod autofix;
mod checker;
mod consequences;
mod context;
mod finding;
pub mod fixes;
mod ignore;
mod overlays;
pub mod phrase;
mod redact;
mod rule;
mod rules;
mod slip;
#[cfg(test)]
pub mod testing;
mod validation;

pub use autofix::{Fixed, apply_safe_fixes};
pub use checker::{Checker, check};
pub use finding::{Diagnostic, Finding, Fix, Severity};
pub use ignore::ignore_edit;
pub use overlays::{obstacles_to_build, obstacles_to_reading};
#[cfg(test)]
pub use rule::Within;
pub use rule::{Rule, rule, rules};
pub use rules::no_node_fits::reasons as misfit_reasons;
pub use validation::constraints::describe as constraints_on;
pub use validation::shape::{MISSING_SCHEMA, lacks_schema};

/// What every rule's file needs.
mod prelude {
    pub(super) use super::context::Context;
    pub(super) use super::phrase::{self, code};
    pub(super) use super::rule::{Check, Example};
    pub(super) use super::{Fix, Rule, Severity, fixes};
    pub(super) use crate::kube::{self, Container, Gate, Pod, Quantity, Side, Value};
    pub(super) use crate::yaml::Node;
    pub(super) use crate::yaml::edit::{self, Literal};
}
