//! What kubectl or the API server refuses.

pub mod constraints;
mod cross_field;
mod downward_api;
pub mod gitops;
pub mod helm;
pub mod immutable_field;
mod invalid_quantity;
pub mod kustomization;
mod limit_range_bounds;
mod limit_range_default;
mod negative_quantity;
mod pod_resources;
mod probe_handler;
mod probe_success_threshold;
mod quota_missing_value;
#[cfg(test)]
pub mod replay;
mod request_above_limit;
pub mod schema;
pub mod syntax;

use super::Rule;

pub static ALL: &[&Rule] = &[
    &syntax::YAML_SYNTAX,
    &syntax::LIMIT_EXCEEDED,
    &syntax::DUPLICATE_KEY,
    &syntax::UNKNOWN_IGNORE,
    &kustomization::MISSING_FILE,
    &kustomization::CYCLE,
    &kustomization::MATCHES_NOTHING,
    &kustomization::MISSING_PATH,
    &kustomization::INVALID_ENTRY,
    &kustomization::OUTSIDE_FOLDER,
    &kustomization::UNUSED_IMAGE,
    &kustomization::GENERATOR_NAMESPACE,
    &kustomization::MISSING_MERGE_KEY,
    &kustomization::UNLISTED_FILE,
    &immutable_field::RULE,
    &gitops::MISSING_PATH,
    &gitops::BROKEN_REFERENCE,
    &gitops::DEPENDENCY_CYCLE,
    &gitops::UNSET_VARIABLE,
    &gitops::MALFORMED_VARIABLE,
    &gitops::TWO_OWNERS,
    &invalid_quantity::RULE,
    &negative_quantity::RULE,
    &request_above_limit::RULE,
    &probe_handler::RULE,
    &probe_success_threshold::RULE,
    &pod_resources::RULE,
    &limit_range_bounds::RULE,
    &limit_range_default::RULE,
    &quota_missing_value::RULE,
    &downward_api::RULE,
];
