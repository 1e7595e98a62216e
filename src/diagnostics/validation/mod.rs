//! What kubectl or the API server refuses.

mod invalid_quantity;
mod negative_quantity;
mod probe_handler;
mod probe_success_threshold;
pub mod reading;
mod request_above_limit;

use super::Rule;

pub static ALL: &[&Rule] = &[
    &reading::YAML_SYNTAX,
    &reading::LIMIT_EXCEEDED,
    &reading::DUPLICATE_KEY,
    &reading::UNKNOWN_IGNORE,
    &invalid_quantity::RULE,
    &negative_quantity::RULE,
    &request_above_limit::RULE,
    &probe_handler::RULE,
    &probe_success_threshold::RULE,
];
