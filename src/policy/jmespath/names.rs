//! The names of the functions that Kyverno has, and of those that an expression calls.

use jmespath::ast::Ast;

const FUNCTIONS: &str = "abs add avg base64_decode base64_encode ceil compare contains divide ends_with equal_fold floor \
    image_normalize is_external_url items join keys label_match length lookup map max max_by md5 merge min min_by modulo \
    multiply not_null object_from_lists parse_json parse_yaml path_canonicalize pattern_match random regex_match \
    regex_replace_all regex_replace_all_literal replace replace_all reverse round semver_compare sha1 sha256 sort sort_by \
    split starts_with subtract sum time_add time_after time_before time_between time_diff time_now time_now_utc time_parse \
    time_since time_to_cron time_truncate time_utc to_array to_boolean to_lower to_number to_string to_upper trim \
    trim_prefix truncate type values x509_decode";

pub fn functions() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.split(' ')
}

/// The first function that `ast` calls and that Kyverno does not have.
pub fn unknown_function(ast: &Ast) -> Option<&str> {
    match ast {
        Ast::Function { name, .. } if functions().all(|it| it != name) => Some(name),
        Ast::Function { args: parts, .. } | Ast::MultiList { elements: parts, .. } => {
            parts.iter().find_map(unknown_function)
        }
        Ast::MultiHash { elements, .. } => elements.iter().find_map(|it| unknown_function(&it.value)),
        Ast::And { lhs, rhs, .. }
        | Ast::Or { lhs, rhs, .. }
        | Ast::Comparison { lhs, rhs, .. }
        | Ast::Projection { lhs, rhs, .. }
        | Ast::Subexpr { lhs, rhs, .. }
        | Ast::Condition { predicate: lhs, then: rhs, .. } => unknown_function(lhs).or_else(|| unknown_function(rhs)),
        Ast::Expref { ast: node, .. }
        | Ast::Flatten { node, .. }
        | Ast::Not { node, .. }
        | Ast::ObjectValues { node, .. } => unknown_function(node),
        Ast::Identity { .. } | Ast::Field { .. } | Ast::Index { .. } | Ast::Literal { .. } | Ast::Slice { .. } => None,
    }
}
