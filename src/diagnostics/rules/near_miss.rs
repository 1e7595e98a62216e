//! Names and labels that are nearly the same, which is evidence that one was meant for the other.

use crate::diagnostics::prelude::*;
use crate::kube::Selector;

/// Names that differ in a digit or in a last part, such as `db-1` and `db-b`, differ on purpose.
pub fn is_slip(written: &str, meant: &str) -> bool {
    let stem = |name: &str| match name.rsplit_once(['-', '_', '.']) {
        Some((stem, last)) if last.len() == 1 => stem.to_owned(),
        _ => name.replace(|it: char| it.is_ascii_digit(), ""),
    };
    let is_swap = || written.len() != meant.len() || strsim::hamming(written, meant) == Ok(2) || written.len() > 4;
    written.eq_ignore_ascii_case(meant)
        || (written.len().min(meant.len()) > 2
            && strsim::osa_distance(written, meant) == 1
            && is_swap()
            && stem(written) != stem(meant))
}

/// Whether two names differ by a slip, or one is the other with a prefix or a suffix, such as a release's name.
pub fn is_variant(written: &str, meant: &str) -> bool {
    let (short, long) = if written.len() < meant.len() { (written, meant) } else { (meant, written) };
    is_slip(written, meant)
        || long.strip_prefix(short).is_some_and(|rest| rest.starts_with('-'))
        || long.strip_suffix(short).is_some_and(|rest| rest.ends_with('-'))
}

/// The one key or value of the selector that keeps it from matching, what the pods have in its place, and how sure that is.
pub fn near_miss<'a>(
    selector: &Selector<'a>,
    labels: Node<'a>,
    is_alike: fn(&str, &str) -> bool,
) -> Option<(Node<'a>, Node<'a>, Severity)> {
    let mut wrong = selector.pairs().filter(|(key, value)| labels.get(key).str() != Some(value));
    let (key, value) = wrong.next()?;
    if wrong.next().is_some() {
        return None;
    }
    if let Some(theirs) = labels.get(key).str() {
        return is_alike(value, theirs).then_some((selector.pair(key), labels.get(key), Severity::Warning));
    }
    let alike = labels.entries().filter(|(other, theirs)| theirs.text() == value && selector.pair(other).is_absent());
    let (other, theirs) = alike.max_by_key(|(other, _)| is_slip(key, other))?;
    Some((selector.pair(key).key(), theirs.key(), if is_slip(key, other) { Severity::Warning } else { Severity::Info }))
}
