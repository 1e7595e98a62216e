//! The keys in brackets that give a pattern or a patch its conditions.

use crate::policy::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    /// `(key)`: the rest of the map counts only if this matches.
    Condition,
    /// `<(key)`: the whole rule counts only if this matches.
    Global,
    /// `=(key)`: it must match if it is there.
    Equality,
    /// `^(key)`: at least one item must match.
    Existence,
    /// `X(key)`: it must not be there.
    Negation,
    /// `+(key)`: a patch sets it only if it is not there.
    AddIfAbsent,
}

impl Anchor {
    pub fn is_condition(self) -> bool {
        matches!(self, Self::Condition | Self::Global)
    }
}

/// A key's anchor, and the key without it.
pub fn split(key: &str) -> (Option<Anchor>, &str) {
    let Some((sign, name)) = key.trim().strip_suffix(')').and_then(|it| it.split_once('(')) else { return (None, key) };
    let anchor = match sign {
        _ if name.is_empty() => return (None, key),
        "" => Anchor::Condition,
        "<" => Anchor::Global,
        "=" => Anchor::Equality,
        "^" => Anchor::Existence,
        "X" => Anchor::Negation,
        "+" => Anchor::AddIfAbsent,
        _ => return (None, key),
    };
    (Some(anchor), name)
}

/// Whether a key at any depth has an anchor that `counts` accepts.
pub fn has_any(value: &Value, counts: fn(Anchor) -> bool) -> bool {
    value.entries().any(|(key, _)| split(key).0.is_some_and(counts)) || value.children().any(|it| has_any(it, counts))
}
