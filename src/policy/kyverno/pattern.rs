//! Whether an object has the shape and the values of a pattern.

use std::cmp::Ordering;

use super::anchor::{self, Anchor};
use crate::policy::scalars::{has_wildcard, parse_duration, parse_quantity, scalar_text, wildcard_matches};
use crate::policy::trail::Trail;
use crate::policy::value::{Data, Origin, Value};
use crate::policy::verdict::Doubt;

/// A value that does not match.
pub struct Mismatch {
    pub at: Origin,
    /// The key of the pattern that it fails, with its anchor.
    pub key: String,
    pub pattern: Value,
}

pub enum Miss {
    /// A condition does not hold, so the pattern is not for this object.
    Skip {
        /// Whether that condition is in the map at hand, and not further down.
        is_direct: bool,
    },
    /// Kyverno stops at the first. The others are in later items of the same list.
    Fail(Vec<Mismatch>),
    Unknown(Doubt),
}

impl From<Doubt> for Miss {
    fn from(doubt: Doubt) -> Self {
        Self::Unknown(doubt)
    }
}

pub struct Matcher<'a> {
    trail: &'a Trail,
    /// The keys with a condition or an existence anchor, and whether the object has had each anywhere.
    anchored_keys: Vec<(String, bool)>,
}

impl<'a> Matcher<'a> {
    pub fn new(trail: &'a Trail) -> Self {
        Self { trail, anchored_keys: Vec::new() }
    }

    /// Kyverno calls a failure an error if the object lacks a key that has such an anchor.
    pub fn is_error(&self, first: &Mismatch) -> bool {
        anchor::split(&first.key).0 != Some(Anchor::Negation)
            && self.anchored_keys.iter().any(|(_, was_seen)| !was_seen)
    }

    /// `key` is that of the pattern, and `holder` the origin of the nearest written value above.
    pub fn check(&mut self, value: &Value, pattern: &Value, key: &str, holder: Origin) -> Result<(), Miss> {
        let at = self.trail.in_object(value).or(holder);
        let is_surely_there = value.doubt().is_some_and(Doubt::is_only_of_value);
        if is_surely_there && matches!(pattern.text(), "*" | "?*") {
            return Ok(());
        }
        self.trail.spend(1).map_err(|_| Doubt::Limit)?;
        match (&pattern.known()?.data, &value.known()?.data) {
            (Data::Map(_), Data::Map(_)) => self.map(value, pattern, at),
            (Data::List(patterns), Data::List(items)) => match patterns.first() {
                Some(first) if first.is_list() && items.len() >= patterns.len() => {
                    self.items(items.iter().zip(patterns.iter()), key, at)
                }
                Some(first) if !first.is_list() => self.items(items.iter().zip(std::iter::repeat(first)), key, at),
                _ => Err(fail(at, key, pattern)),
            },
            (Data::Map(_) | Data::List(_), _) => Err(fail(at, key, pattern)),
            (_, Data::List(items)) => self.items(items.iter().zip(std::iter::repeat(pattern)), key, at),
            _ if scalar_matches(value, pattern) => Ok(()),
            _ => Err(fail(at, key, pattern)),
        }
    }

    fn items<'v>(
        &mut self,
        pairs: impl Iterator<Item = (&'v Value, &'v Value)>,
        key: &str,
        at: Origin,
    ) -> Result<(), Miss> {
        let (mut mismatches, mut doubt, mut has_passed, mut has_skipped) = (Vec::new(), None, false, false);
        let mut keys_at_first_mismatch = None;
        for (item, pattern) in pairs {
            match self.check(item, pattern, key, at) {
                Ok(()) => has_passed = true,
                Err(Miss::Skip { .. }) => has_skipped = true,
                Err(Miss::Unknown(unknown)) => doubt = Some(unknown),
                Err(Miss::Fail(more)) => {
                    keys_at_first_mismatch.get_or_insert_with(|| self.anchored_keys.clone());
                    mismatches.extend(more);
                }
            }
        }
        if let Some(keys) = keys_at_first_mismatch {
            self.anchored_keys = keys;
            return Err(Miss::Fail(mismatches));
        }
        match doubt {
            Some(doubt) => Err(doubt.into()),
            None if has_skipped && !has_passed => Err(Miss::Skip { is_direct: false }),
            None => Ok(()),
        }
    }

    fn map(&mut self, value: &Value, pattern: &Value, at: Origin) -> Result<(), Miss> {
        let expanded = with_wildcard_keys(pattern, value);
        let pattern = expanded.as_ref().unwrap_or(pattern);
        let is_decided_first =
            |key: &str| anchor::split(key).0.is_some_and(|it| !matches!(it, Anchor::Global | Anchor::AddIfAbsent));
        self.note_anchored_keys(value, pattern);

        let (mut has_passed, mut has_skipped, mut has_direct_skip, mut doubt) = (false, false, false, None);
        let mut failure = None;
        for (key, inner) in pattern.entries().filter(|(key, _)| is_decided_first(key)) {
            match self.entry(value, key, inner, at) {
                Ok(()) => has_passed = true,
                Err(Miss::Skip { is_direct }) => (has_skipped, has_direct_skip) = (true, has_direct_skip || is_direct),
                Err(Miss::Unknown(unknown)) if can_skip(key, inner) => return Err(unknown.into()),
                Err(Miss::Unknown(unknown)) => doubt = Some(unknown),
                Err(_) if has_direct_skip => {}
                Err(miss) => {
                    failure = Some(miss);
                    break;
                }
            }
        }
        failure.map_or(Ok(()), Err)?;
        if has_skipped && (has_direct_skip || !has_passed) {
            return Err(match doubt {
                Some(doubt) if !has_direct_skip => Miss::Unknown(doubt),
                _ => Miss::Skip { is_direct: false },
            });
        }

        // Those with anchors below them come first, in reverse order.
        let others = pattern.entries().filter(|(key, _)| !is_decided_first(key));
        let is_early = |(key, inner): &(&str, &Value)| {
            anchor::split(key).0 == Some(Anchor::Global) || anchor::has_any(inner, |it| it != Anchor::AddIfAbsent)
        };
        for (key, inner) in others.clone().rev().filter(is_early).chain(others.filter(|it| !is_early(it))) {
            match self.entry(value, key, inner, at) {
                Ok(()) => {}
                Err(Miss::Unknown(unknown)) if !can_skip(key, inner) => doubt = Some(unknown),
                Err(Miss::Skip { .. }) if let Some(doubt) = doubt => return Err(doubt.into()),
                Err(miss) => return Err(miss),
            }
        }
        doubt.map_or(Ok(()), |it| Err(it.into()))
    }

    fn note_anchored_keys(&mut self, value: &Value, pattern: &Value) {
        for (key, _) in pattern.entries() {
            let (Some(Anchor::Condition | Anchor::Existence), name) = anchor::split(key) else { continue };
            let is_there = value.entry(name).is_some();
            match self.anchored_keys.iter_mut().find(|(known, _)| known == key) {
                Some((_, was_seen)) => *was_seen |= is_there,
                None => self.anchored_keys.push((key.to_owned(), is_there)),
            }
        }
    }

    fn entry(&mut self, holder: &Value, key: &str, pattern: &Value, at: Origin) -> Result<(), Miss> {
        let (anchor, name) = anchor::split(key);
        let value = holder.get(name);
        let Some(anchor) = anchor else {
            if pattern.text() != "*" {
                return self.check(value, pattern, key, at);
            }
            return if holder.has(name)? && value.is_set() { Ok(()) } else { Err(fail(at, key, pattern)) };
        };
        if !holder.has(name)? {
            return if anchor == Anchor::Condition { Err(Miss::Skip { is_direct: true }) } else { Ok(()) };
        }
        let own = self.trail.in_object(value).or(at);
        match anchor {
            Anchor::Negation | Anchor::AddIfAbsent => Err(fail(own, key, pattern)),
            Anchor::Equality => self.check(value, pattern, key, at),
            Anchor::Condition | Anchor::Global => match self.check(value, pattern, key, at) {
                Err(Miss::Fail(_) | Miss::Skip { .. }) => Err(Miss::Skip { is_direct: true }),
                other => other,
            },
            Anchor::Existence => {
                for wanted in pattern.known()?.items() {
                    let mut miss = Some(fail(own, key, pattern));
                    for item in value.known()?.items() {
                        match self.check(item, wanted, key, own) {
                            Ok(()) => {
                                miss = None;
                                break;
                            }
                            Err(unknown @ Miss::Unknown(_)) => miss = Some(unknown),
                            Err(_) => {}
                        }
                    }
                    miss.map_or(Ok(()), Err)?;
                }
                Ok(())
            }
        }
    }
}

fn fail(at: Origin, key: &str, pattern: &Value) -> Miss {
    Miss::Fail(vec![Mismatch { at, key: key.to_owned(), pattern: pattern.clone() }])
}

/// Whether an entry of a pattern can do more than pass or fail.
fn can_skip(key: &str, pattern: &Value) -> bool {
    anchor::split(key).0.is_some_and(Anchor::is_condition) || anchor::has_any(pattern, Anchor::is_condition)
}

/// Under `metadata`, a label's or an annotation's key with a wildcard stands for the first key that it fits.
/// Kyverno also drops the entries there that are not strings.
fn with_wildcard_keys(pattern: &Value, object: &Value) -> Option<Value> {
    let key_of =
        |map: &Value, name: &str| Some(map.entries().find(|(key, _)| anchor::split(key).1 == name)?.0.to_owned());
    let (metadata_key, mut expanded) = (key_of(pattern, "metadata")?, None);
    let metadata = pattern.get(&metadata_key);
    for name in ["labels", "annotations"] {
        let (Some(key), found) = (key_of(metadata, name), object.get("metadata").get(name)) else { continue };
        let wanted = metadata.get(&key);
        let is_text = |value: &Value| value.str().is_some() || value.doubt().is_some();
        if !found.is_map() || wanted.entries().all(|(key, value)| !has_wildcard(key) && is_text(value)) {
            continue;
        }
        let entries = wanted.entries().filter(|(_, value)| is_text(value)).map(|(key, value)| {
            let bare = anchor::split(key).1;
            let namesake = found.entries().find(|(own, _)| wildcard_matches(bare, own));
            (namesake.map_or(key.to_owned(), |(own, _)| key.replace(bare, own)), value.clone())
        });
        expanded.get_or_insert_with(|| pattern.clone()).set_at(&[&metadata_key, &key], Value::map(entries));
    }
    expanded
}

pub fn scalar_matches(value: &Value, pattern: &Value) -> bool {
    match &pattern.data {
        Data::Null => {
            value.is_null() || value.str() == Some("") || value.number() == Some(0.0) || value.bool() == Some(false)
        }
        Data::Int(_) | Data::Float(_) => value.number().or_else(|| value.text().parse().ok()) == pattern.number(),
        Data::Str(text) => {
            let holds = |alternative: &str| alternative.split('&').all(|it| term_holds(value, it.trim_matches(' ')));
            value == pattern || text.split('|').any(holds)
        }
        _ => value == pattern,
    }
}

/// The two ends of a range such as `1-10` or `128Mi!-1Gi`, where `sign` stands between them.
pub fn range<'t>(text: &'t str, sign: &str) -> Option<(&'t str, &'t str)> {
    let is_bound = |bound: &str| {
        let number =
            bound.strip_prefix(['-', '+']).unwrap_or(bound).trim_end_matches(|it: char| it.is_ascii_alphabetic());
        number.splitn(2, '.').all(|digits| !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit()))
    };
    let mut splits = text.match_indices(sign).map(|(at, _)| (&text[..at], &text[at + sign.len()..]));
    splits.find(|(low, high)| is_bound(low) && is_bound(high))
}

fn term_holds(value: &Value, term: &str) -> bool {
    if let Some((low, high)) = range(term, "!-") {
        return compares(value, "<", low) || compares(value, ">", high);
    }
    if let Some((low, high)) = range(term, "-") {
        return compares(value, ">=", low) && compares(value, "<=", high);
    }
    let operator =
        [">=", "<=", ">", "<", "!"].into_iter().find(|it| term.len() > 1 && term.starts_with(it)).unwrap_or("");
    compares(value, operator, term[operator.len()..].trim())
}

/// As durations if both are, then as quantities, and then as texts. A missing value counts as 0.
fn compares(value: &Value, operator: &str, bound: &str) -> bool {
    let text = scalar_text(value);
    let amount = if value.is_null() {
        Some("0")
    } else if value.bool().is_some() {
        None
    } else {
        text.as_deref()
    };
    let by_duration = || Some(parse_duration(bound)?.cmp(&parse_duration(amount?)?).reverse());
    let by_quantity = || Some(parse_quantity(bound)?.cmp(&parse_quantity(amount?)?).reverse());
    match (by_duration().or_else(by_quantity), operator) {
        (Some(order), "") => order.is_eq(),
        (Some(order), "!") => order.is_ne(),
        (Some(Ordering::Less), _) => operator.starts_with('<'),
        (Some(Ordering::Equal), _) => operator.ends_with('='),
        (Some(Ordering::Greater), _) => operator.starts_with('>'),
        (None, "" | "!") => text.is_some_and(|it| wildcard_matches(bound, &it) == operator.is_empty()),
        (None, _) => false,
    }
}
