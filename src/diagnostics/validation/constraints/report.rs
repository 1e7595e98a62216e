//! The wording and the fixes of the checks, shared by the table and the code for checks across fields.
//!
//! In tests a report counts for the line that called the helper, so that `replay` can tell which checks it has reached.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Format, rules};
use crate::diagnostics::Diagnostic;
use crate::diagnostics::prelude::*;
use crate::yaml::Kind;

/// Certainly has a value that the server does not read as "not set".
pub fn is_given(node: Node) -> bool {
    node.is_set() && !node.is_unknown() && !is_blank(node)
}

/// Certainly missing, null, `""` or `[]`.
pub fn is_blank(node: Node) -> bool {
    node.is_absent() || node.str() == Some("") || (node.is_seq() && node.is_empty() && !node.is_open())
}

/// The string that the server reads. A null is an empty one in a list, and no value elsewhere.
fn decoded(node: Node<'_>) -> Option<&str> {
    if node.kind() == Kind::Null && node.position().is_some() { Some("") } else { node.str() }
}

/// Whether the server reads this as an object. A null in a list is an empty one.
pub fn is_object(node: Node) -> bool {
    node.is_map() || (node.kind() == Kind::Null && node.position().is_some())
}

pub fn range(least: i64, most: i64) -> String {
    match most {
        i64::MAX => format!("{least} or more"),
        _ if least == most => least.to_string(),
        _ => format!("from {least} to {most}"),
    }
}

/// The field that `node` is the value of, or an item in.
fn field(node: Node) -> String {
    let named = if node.is_key() || node.name().is_empty() { node.parent() } else { Some(node) };
    code(named.map_or("", Node::name))
}

fn spaced(condition: &str) -> String {
    if condition.is_empty() { String::new() } else { format!(" {condition}") }
}

impl Context<'_> {
    #[cfg_attr(test, track_caller)]
    pub fn invalid(&mut self, node: Node, message: impl Into<crate::message::Message>) -> &mut Diagnostic {
        self.report(&rules::INVALID_VALUE, node, message)
    }

    #[cfg_attr(test, track_caller)]
    pub fn conflict(&mut self, node: Node, message: impl Into<crate::message::Message>) -> &mut Diagnostic {
        self.report(&rules::CONFLICTING_FIELDS, node, message)
    }

    #[cfg_attr(test, track_caller)]
    pub fn expect(&mut self, node: Node, format: Format) {
        let Some((text, fault)) = decoded(node).and_then(|text| Some((text, format.fault(text)?))) else { return };
        let (rule, noun) = match format {
            Format::LabelKey | Format::AnnotationKey | Format::LabelValue => (&rules::INVALID_LABEL, ""),
            Format::DnsLabel
            | Format::LetterLabel
            | Format::DnsName
            | Format::Segment
            | Format::PortName
            | Format::Driver
            | Format::KindName
            | Format::Identifier
            | Format::Signer => (&rules::INVALID_NAME, ""),
            Format::DataKey => (&rules::INVALID_NAME, "The key "),
            _ => (&rules::INVALID_VALUE, ""),
        };
        let noun = if noun.is_empty() && node.is_key() { "The key " } else { noun };
        let subject = if text.is_empty() { field(node) } else { format!("{noun}{}", code(text)) };
        // In brackets, a comma turns the rest of a Secret's value into a key with no value.
        if node.is_key() && node.value().is_absent() && self.object.kind() == "Secret" && format == Format::DataKey {
            let map = node.parent().unwrap_or(node);
            self.report(
                rule,
                map,
                "A key here is not valid, and has no value. If it is part of a value, put that value in quotes.",
            );
            return;
        }
        let fix = format.mend(text).and_then(|mended| self.rename(node, &mended));
        self.report(rule, node, format!("{subject} {fault}. Use {}.", format.describe())).offer(fix);
    }

    /// Changes a name, and this object's own references to it.
    fn rename(&self, node: Node, name: &str) -> Option<Fix> {
        let mut fix = fixes::change_to(node, name)?;
        // A search through the object for each of thousands of names would be quadratic.
        if self.count() < 20 {
            let references = kube::references(self.object, self.pods);
            let uses = references.iter().filter(|it| {
                it.node != node && it.node.text() == node.text() && self.scope.targets(it).contains(&node)
            });
            fix.changes.extend(uses.filter_map(|it| edit::replace(it.node, Literal::str(name))));
        }
        Some(fix)
    }

    #[cfg_attr(test, track_caller)]
    pub fn not_empty(&mut self, node: Node) {
        if node.str() == Some("") || (node.kind() == Kind::Null && node.position().is_some()) {
            self.invalid(node, format!("{} cannot be an empty string.", field(node)))
                .fix("Remove it", edit::remove(node));
        }
    }

    /// `condition` says when the range holds, such as "when `type` is `NodePort`".
    #[cfg_attr(test, track_caller)]
    pub fn within(&mut self, node: Node, least: i64, most: i64, condition: &str) {
        if let Some(value) = node.int().filter(|value| !(least..=most).contains(value)) {
            let message = format!("{} must be {}{}, not {value}.", field(node), range(least, most), spaced(condition));
            self.report(&rules::OUT_OF_RANGE, node, message);
        }
    }

    #[cfg_attr(test, track_caller)]
    pub fn at_most(&mut self, node: Node, bytes: usize) {
        if let Some(length) = node.str().map(str::len).filter(|length| *length > bytes) {
            self.report(
                &rules::OUT_OF_RANGE,
                node,
                format!("{} has {length} bytes, and may have {bytes}.", field(node)),
            );
        }
    }

    pub fn not_negative(&mut self, node: Node) {
        if Quantity::of(node).is_some_and(Quantity::is_negative) {
            self.report(&rules::OUT_OF_RANGE, node, format!("{} cannot be negative.", field(node)));
        }
    }

    pub fn positive(&mut self, node: Node) {
        if Quantity::of(node).is_some_and(|quantity| quantity <= Quantity::ZERO) {
            self.report(&rules::OUT_OF_RANGE, node, format!("{} must be above zero.", field(node)));
        }
    }

    #[cfg_attr(test, track_caller)]
    pub fn port(&mut self, node: Node) {
        match node.str().and_then(|text| text.parse::<u16>().ok()) {
            Some(number @ 1..) => {
                self.report(
                    &rules::INVALID_NAME,
                    node,
                    format!("In quotes, {number} is taken as a port's name, which needs a letter."),
                )
                .offer(
                    Fix::remove_quotes(edit::replace(node, Literal::int(number.into()))).map(|fix| fix.safe_if(true)),
                );
            }
            _ if node.int().is_some() => self.within(node, 1, 65535, ""),
            _ => self.expect(node, Format::PortName),
        }
    }

    #[cfg_attr(test, track_caller)]
    pub fn share(&mut self, node: Node, may_pass_all: bool) {
        let Some(text) = node.str() else { return self.within(node, 0, i64::MAX, "") };
        let is_digits = |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        match text.strip_suffix('%').filter(is_digits) {
            Some(percent) if may_pass_all || percent.parse::<u64>().is_ok_and(|percent| percent <= 100) => {}
            Some(_) => _ = self.report(&rules::OUT_OF_RANGE, node, format!("{} cannot be above 100%.", field(node))),
            None => {
                let count = text.parse::<u32>().ok().and_then(|count| edit::replace(node, Literal::int(count.into())));
                self.invalid(
                    node,
                    format!(
                        "{} is text, so it must be a whole percentage such as `25%`. A count takes no quotes.",
                        code(text)
                    ),
                )
                .offer(Fix::remove_quotes(count));
            }
        }
    }

    pub fn file_mode(&mut self, node: Node) {
        let Some(mode) = node.int().filter(|mode| !(0..=0o777).contains(mode)) else { return };
        let octal = i64::from_str_radix(node.text(), 8).ok().filter(|octal| (0..=0o777).contains(octal));
        let Some(octal) = octal else {
            self.report(&rules::FILE_MODE, node, format!("{} is not a mode from `0000` to `0777`.", code(node.text())));
            return;
        };
        // JSON has no octal numbers.
        let text = if node.tree().is_json() { octal.to_string() } else { format!("0{mode}") };
        let message = format!(
            "With no leading zero, `{mode}` is decimal, which is `0{mode:o}` and above `0777`. Write `{text}`."
        );
        self.report(&rules::FILE_MODE, node, message)
            .safe_fix(format!("Change to {text}"), edit::replace(node, Literal::Raw(text)));
    }

    #[cfg_attr(test, track_caller)]
    pub fn one_of(&mut self, node: Node, allowed: &[&str], condition: &str) {
        let Some(text) = decoded(node).filter(|text| !allowed.contains(text)) else { return };
        let choices = phrase::list(allowed.iter().map(|it| code(it)), "or");
        let meant = if allowed.len() == 1 { Some(allowed[0]) } else { phrase::nearest(text, allowed.iter().copied()) };
        self.invalid(node, format!("{} must be {choices}{}, not {}.", field(node), spaced(condition), code(text)))
            .offer(meant.and_then(|meant| fixes::change_to(node, meant)));
    }

    /// `parent` must have `key`, under `condition`.
    #[cfg_attr(test, track_caller)]
    pub fn need(&mut self, parent: Node, key: &str, condition: &str) {
        let node = parent.get(key);
        if is_blank(node) && !parent.tree().is_templated() {
            let state = if node.is_set() { "cannot be empty" } else { "is needed" };
            self.report(&rules::INCOMPLETE, node, format!("{} {state}{}.", code(key), spaced(condition)));
        }
    }

    /// `node` must not be set, under `condition`.
    #[cfg_attr(test, track_caller)]
    pub fn forbid(&mut self, node: Node, condition: &str) {
        if is_given(node) {
            self.conflict(node.key(), format!("{} cannot be set {condition}.", field(node)))
                .fix(format!("Remove {}", node.name()), edit::remove(node));
        }
    }

    #[cfg_attr(test, track_caller)]
    pub fn choose(&mut self, map: Node, keys: &[&str], is_required: bool) {
        let mut given =
            map.entries().filter(|(key, value)| keys.contains(key) && is_given(*value)).map(|(_, value)| value);
        match (given.next(), given.next()) {
            (Some(first), Some(second)) => {
                let message =
                    format!("{} and {} cannot both be set. Keep one.", code(first.name()), code(second.name()));
                let remove = |node: Node| Fix::new(format!("Remove {}", node.name()), edit::remove(node));
                self.conflict(second.key(), message)
                    .related(first.key(), "the other")
                    .offer(remove(second))
                    .offer(remove(first));
            }
            (None, _) if is_required && is_object(map) && keys.iter().all(|key| is_blank(map.get(key))) => {
                let choices = phrase::list(keys.iter().map(|key| code(key)), "or");
                self.report(&rules::INCOMPLETE, map, format!("This needs one of {choices}."));
            }
            _ => {}
        }
    }

    #[cfg_attr(test, track_caller)]
    pub fn unique<'n>(&mut self, nodes: impl Iterator<Item = Node<'n>>) {
        for (first, again) in repeats(nodes.filter(|node| node.is_scalar()).map(|node| (node.text(), node))) {
            self.repeated(first, again, &format!("{} {}", field(again), code(again.text())));
        }
    }

    #[cfg_attr(test, track_caller)]
    pub fn repeated(&mut self, first: Node, again: Node, what: &str) {
        self.report(&rules::DUPLICATE_ENTRY, again, format!("{what} is used twice, and must be unique."))
            .related(first, "first used here");
    }
}

/// Each node whose key an earlier one has, after that earlier one.
pub fn repeats<'n, K: Hash + Eq>(entries: impl Iterator<Item = (K, Node<'n>)>) -> Vec<(Node<'n>, Node<'n>)> {
    let mut entries = entries.peekable();
    let Some(first) = entries.next() else { return Vec::new() };
    if entries.peek().is_none() {
        return Vec::new();
    }
    let mut seen = FxHashMap::from_iter([first]);
    entries
        .filter_map(|(key, node)| Some((*seen.entry(key).or_insert(node), node)).filter(|(first, _)| *first != node))
        .collect()
}
