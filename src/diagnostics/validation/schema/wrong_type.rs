use super::{capitalised, copy_of, quotation, slot};
use crate::diagnostics::fixes::command::needs_shell;
use crate::diagnostics::prelude::*;
use crate::schema::{Constraint, Schema, Type};
use crate::yaml::{Change, Kind, Style};

pub static RULE: Rule = Rule {
    id: "wrong-type",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "A value of the wrong type, such as a number where a string is needed.",
    why: "Kubernetes converts nothing. Without quotes, `8080` and `1.10` are numbers, and `yes`, `no`, `on` and `off` \
          are booleans.",
    example: Example::container("env:\n- name: PORT\n  value: 8080", "env:\n- name: PORT\n  value: \"8080\""),
    check: Check::Shared,
};

/// Whether the server can read `node` as this type, for all that is known.
pub fn fits(node: Node, schema: Schema) -> bool {
    use Type::*;
    match (node.kind(), schema.ty()) {
        (_, Any | Quantity) | (Kind::Absent, _) => true,
        // A custom resource loses the nulls in its maps, but not those in its lists.
        (Kind::Null, _) => schema
            .custom()
            .is_none_or(|it| it.nullable || schema.default().is_some() || !node.parent().is_some_and(Node::is_seq)),
        (Kind::Unknown, ty) => !matches!(ty, Object | Map | List) || !is_surely_text(node),
        (Kind::Str, ty) => matches!(ty, String | Bytes | Time | IntOrString),
        (Kind::Int, ty) => matches!(ty, Int32 | Int64 | Number | IntOrString),
        (Kind::Float, Int32 | Int64 | IntOrString) => node.float().is_some_and(|value| value.fract() == 0.0),
        (Kind::Float, ty) => ty == Number,
        (Kind::Bool, ty) => ty == Bool,
        (Kind::Map, ty) => matches!(ty, Object | Map) || !node.is_certain() && node.style() == Style::Flow,
        // Go also reads bytes from a list of numbers.
        (Kind::Seq, Bytes) => node.items().all(|it| it.is_absent() || it.int().is_some_and(|n| (0..256).contains(&n))),
        (Kind::Seq, ty) => ty == List,
    }
}

/// Whether a value with a placeholder stays a string whatever is filled in, as `echo ${NAME}` does.
fn is_surely_text(node: Node) -> bool {
    let (text, tree) = (node.text(), node.tree());
    text.starts_with(|first: char| first.is_alphanumeric() || "-/.".contains(first))
        && !text.starts_with("ENC[")
        && tree.errors().is_empty()
        && !tree.is_templated()
}

pub fn report(cx: &mut Context, node: Node, schema: Schema) {
    let wanted = match schema.ty() {
        Type::Object | Type::Map => "a map",
        Type::List => "a list",
        Type::Int32 | Type::Int64 => "a whole number",
        Type::Number => "a number",
        Type::Bool => "`true` or `false`",
        Type::IntOrString => "a whole number or a string",
        Type::Bytes => "a string in base64",
        Type::String | Type::Time | Type::Quantity | Type::Any => "a string",
    };
    let found = match node.kind() {
        Kind::Map => "a map",
        Kind::Seq => "a list",
        Kind::Null | Kind::Absent => "nothing",
        Kind::Bool => "a boolean",
        Kind::Float if matches!(schema.ty(), Type::Int32 | Type::Int64 | Type::IntOrString) => "a fraction",
        Kind::Int | Kind::Float => "a number",
        Kind::Str | Kind::Unknown => "a string",
    };

    let is_requoted = node.kind() == Kind::Str && node.origin().kind() != Kind::Str && node.origin().is_scalar();

    let is_quoted = matches!(node.style(), Style::SingleQuoted | Style::DoubleQuoted)
        && !is_requoted
        && node.text().parse::<f64>().is_ok();
    let lacks_space = node.style() == Style::Plain
        && matches!(schema.ty(), Type::Object | Type::Map)
        && node.text().contains(':')
        && !node.text().contains(['/', ' ']);
    let mut message = match quotation(cx, node) {
        Some(value) if node.is_scalar() => {
            let remark = if is_quoted { " in its quotes" } else { "" };
            format!("{} takes {wanted}, but {value} is {found}{remark}.", slot(node))
        }
        _ => format!("{} takes {wanted}, not {found}.", slot(node)),
    };
    if is_requoted {
        message += " Kustomize puts it in quotes.";
    }
    if lacks_space {
        message += " A key needs a space after its colon.";
    }
    let diagnostic = cx.report(&RULE, node, capitalised(message));
    // The server checks the type of a string with a `format` by that format alone, and lets any list pass.
    let has_format =
        || schema.custom().is_some_and(|it| it.constraints.iter().any(|it| matches!(it, Constraint::Format(_))));
    if node.is_seq() && schema.ty() == Type::String && has_format() {
        diagnostic.severity = diagnostic.severity.min(Severity::Warning);
    }
    let Some(alias) = node.origin().alias() else {
        let space = lacks_space.then(|| edit::space_after_colon(node)).flatten();
        diagnostic.offer(fix(node, schema)).fix("Add a space after the colon", space);
        return;
    };
    // The anchored value may be right where it is written, and wherever else it is used.
    diagnostic.related(node, "the anchored value");
    diagnostic.place = alias.clone();
    let own = fix(node, schema)
        .filter(|fix| node.is_scalar() && fix.changes.len() == 1 && !fix.changes[0].text.contains('\n'));
    diagnostic.offer(own.and_then(|fix| {
        Fix::new("Write the value here", [Change { place: alias, text: fix.changes[0].text.clone() }])
    }));
}

fn fix(node: Node, schema: Schema) -> Option<Fix> {
    let text = node.text();
    let unquote = || Some(Fix::remove_quotes(edit::replace(node, Literal::Raw(text.into())))?.safe_if(true));
    match (schema.ty(), node.kind()) {
        (Type::String, Kind::Bool | Kind::Int | Kind::Float) => {
            let is_listed = !schema.is_enum() || schema.values().any(|value| value == text);
            if !is_listed {
                return None;
            }
            Some(Fix::put_in_quotes(edit::quote(node))?.safe_if(true))
        }
        (Type::Int32, Kind::Str) if matches!(node.name(), "mode" | "defaultMode") && schema.custom().is_none() => {
            file_mode(node)
        }
        // A leading zero would turn the number octal.
        (Type::Int32 | Type::Int64 | Type::Number, Kind::Str) => {
            let number = text.parse::<i32>().ok().filter(|number| number.to_string() == text);
            // A custom resource's `fileMode: "400"` is as likely to be octal as a volume's.
            let may_be_mode = node.name().to_ascii_lowercase().ends_with("mode");
            number.and_then(|_| unquote()).map(|fix| fix.safe_if(!may_be_mode))
        }
        (Type::Bool, Kind::Str) if matches!(text, "true" | "false" | "True" | "False") => unquote(),
        (Type::List, Kind::Str) if matches!(node.name(), "command" | "args") => command_line(node),
        (Type::List, _) if schema.item().is_some_and(|item| could_be(node, item)) => {
            Fix::new("Make it a list", edit::replace(node, Literal::Seq(vec![copy_of(node)?])))
        }
        (Type::Map | Type::Object, Kind::Seq) if !node.is_empty() && node.items().all(|it| could_be(it, schema)) => {
            let Literal::Seq(items) = copy_of(node)? else { return None };
            let mut entries = Vec::new();
            for item in items {
                let Literal::Map(own) = item else { return None };
                entries.extend(own);
            }
            let names: rustc_hash::FxHashSet<_> = entries.iter().map(|entry| &entry.0).collect();
            (names.len() == entries.len())
                .then(|| Fix::new("Make it a map", edit::replace(node, Literal::Map(entries))))?
        }
        _ => None,
    }
}

/// A mode in quotes is meant as `chmod` reads it. Without them and without a leading zero, it would be decimal.
fn file_mode(node: Node) -> Option<Fix> {
    let digits = node.text().trim_start_matches("0o");
    let mode = u32::from_str_radix(digits, 8).ok().filter(|mode| *mode <= 0o777)?;
    // JSON has no octal numbers.
    let text = if node.tree().is_json() { mode.to_string() } else { format!("0{mode:03o}") };
    // `"420"` may as well be the decimal for 0644, as the server prints it.
    let is_plainly_octal = digits.starts_with('0') || digits != node.text();
    Some(Fix::new(format!("Change to {text}"), edit::replace(node, Literal::Raw(text)))?.safe_if(is_plainly_octal))
}

/// Whether `node` and its direct entries would suit `schema`.
pub fn could_be(node: Node, schema: Schema) -> bool {
    fits(node, schema) && node.entries().all(|(key, value)| schema.get(key).is_some_and(|inner| fits(value, inner)))
}

fn command_line(node: Node) -> Option<Fix> {
    let line = node.text();
    let words: Vec<&str> = line.split_whitespace().collect();
    let follows_dash_c = node.name() == "args"
        && node
            .parent()?
            .get("command")
            .items()
            .last()
            .is_some_and(|last| last.text().starts_with('-') && last.text().ends_with('c'));
    let (title, words) = match () {
        () if words.is_empty() => return None,
        () if follows_dash_c || words == [line] && !needs_shell(line) => ("Make it a list", vec![line]),
        () if !needs_shell(line) => ("Make it a list, with one entry for each word", words),
        () if node.name() == "args" => ("Make it a list", vec![line]),
        () => ("Run it with `sh -c` (the image must have a shell)", vec!["sh", "-c", line]),
    };
    let is_safe = follows_dash_c || !line.contains(char::is_whitespace) && !needs_shell(line);
    let list = Literal::Seq(words.into_iter().map(Literal::str).collect());
    Some(Fix::new(title, edit::replace(node, list))?.safe_if(is_safe))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::diagnostics::Within;
    use crate::diagnostics::testing::fixed;

    #[test]
    fn a_mode_in_quotes_stays_octal() {
        let pod = |mode| {
            Within::PodSpec.wrap(&format!(
                "containers: [{{name: a, image: a}}]\nvolumes: [{{name: a, secret: {{secretName: a, defaultMode: {mode}}}}}]"
            ))
        };
        for (written, is_safe, after) in [("'400'", false, "0400"), ("'0440'", true, "0440"), ("'0o600'", true, "0600")]
        {
            assert_eq!(fixed(&pod(written), &RULE), [(format!("Change to {after}"), is_safe, pod(after))]);
        }
        assert_eq!(fixed(&pod("'493'"), &RULE), []);
    }
}
