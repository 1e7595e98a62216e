//! Roles and bindings that grant less than they say, or more than is wise.

mod bindings;
mod broad_grant;
mod create_by_name;
mod grants_nothing;
#[cfg(test)]
mod tests;

use crate::diagnostics::Rule;

pub static ALL: &[&Rule] = &[
    &grants_nothing::RULE,
    &create_by_name::RULE,
    &bindings::ROLE_KIND,
    &bindings::SUBJECT_NAMESPACE,
    &broad_grant::RULE,
];

/// A Role named `web` with one rule.
macro_rules! role {
    ($rule:literal) => {
        concat!("apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: web}\nrules:\n- ", $rule)
    };
}

use role;
