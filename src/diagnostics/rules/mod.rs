//! What the API server accepts, but will hurt.

pub mod cpu_byte_suffix;
mod decimal_memory_unit;
mod exec_single_string;
pub mod fractional_bytes;
mod liveness_checks_dependencies;
mod liveness_default_timeout;
mod liveness_same_as_readiness;
mod low_cpu_limit;
pub mod memory_too_small;
mod mixed_memory_units;
mod no_memory_limit;
mod no_readiness_probe;
mod no_requests;
mod probe_timeout_above_period;
mod probe_unknown_port;
mod shell_syntax_without_shell;

use super::Rule;

pub static ALL: &[&Rule] = &[
    &fractional_bytes::RULE,
    &memory_too_small::RULE,
    &cpu_byte_suffix::RULE,
    &probe_unknown_port::RULE,
    &exec_single_string::RULE,
    &shell_syntax_without_shell::RULE,
    &decimal_memory_unit::RULE,
    &mixed_memory_units::RULE,
    &no_requests::RULE,
    &no_memory_limit::RULE,
    &low_cpu_limit::RULE,
    &liveness_same_as_readiness::RULE,
    &liveness_default_timeout::RULE,
    &liveness_checks_dependencies::RULE,
    &probe_timeout_above_period::RULE,
    &no_readiness_probe::RULE,
];
