//! What a cluster's own admission settings refuse, though the object itself is valid.

mod kyverno;
mod pod_security;
mod policy;
#[cfg(test)]
mod tests;

use super::Rule;

pub static ALL: &[&Rule] =
    &[&pod_security::RULE, &pod_security::LABEL, &policy::RULE, &kyverno::RULE, &kyverno::INVALID];
