//! Reads a document that does not parse, by mending one line at a time in a scratch copy.

use super::builder::{self, Attempt, Failure, Input};
use super::dialect;
use super::mend::{self, Mend, Rank};
use super::scratch::Scratch;
use crate::text::{Span, lines};
use crate::yaml::limits::Limit;

const MAX_ATTEMPTS: usize = 400;
/// A long document gets fewer attempts, so that they read about this much in all.
const MAX_BYTES: usize = 8 << 20;

/// Parses `text` with the mends applied, respelled if it must be.
pub fn attempt(input: Input, text: &str, mends: &[Mend]) -> Result<Attempt, Limit> {
    let mut broken: Vec<Span> = mends.iter().map(|mend| mend.line.clone().into()).collect();
    broken.sort();
    let unmended = Scratch::new(text);
    let mended;
    let scratch = if mends.is_empty() {
        &unmended
    } else {
        mended = unmended.patched(mends.iter().map(|mend| mend.edit.clone()).collect());
        &mended
    };
    let attempt = builder::build(input, scratch, &broken)?;
    let edits = attempt.failure.map(|_| dialect::respell(scratch.text(), input.start, input.json)).unwrap_or_default();
    if edits.is_empty() {
        return Ok(attempt);
    }
    drop(attempt);
    builder::build(input, &scratch.patched(edits), &broken)
}

/// The best reading that was found, and the mends that it took. It still has a failure if they were not enough.
pub fn repair(input: Input, text: &str, mut best: Attempt) -> Result<(Attempt, Vec<Mend>), Limit> {
    let mut attempts = (MAX_BYTES / text.len().max(1)).min(MAX_ATTEMPTS);
    let mut mends: Vec<Mend> = Vec::new();
    while let Some(failure) = best.failure {
        let progress = |failure: &Failure| (lines::start(text, failure.reached), failure.noticed);
        let below = lines::forward(text, lines::next(text, failure.noticed));
        let well_past = below.filter(|line| mend::has_code(&text[line.clone()])).nth(3).map(|line| line.start);
        let mut furthest = progress(&failure);
        let mut chosen = None;
        for candidate in mend::candidates(text, input.start, &failure) {
            if attempts == 0 || mends.iter().any(|mend| mend.line == candidate.line) {
                continue;
            }
            attempts -= 1;
            let is_evident = candidate.rank <= Rank::Likely;
            mends.push(candidate);
            let tried = attempt(input, text, &mends)?;
            let Some(next) = tried.failure else { return Ok((tried, mends)) };
            let candidate = mends.pop();
            if progress(&next) > furthest {
                furthest = progress(&next);
                (best, chosen) = (tried, candidate);
                if is_evident && well_past.is_some_and(|offset| next.reached > offset) {
                    break;
                }
            }
        }
        match chosen {
            Some(mend) => mends.push(mend),
            None => break,
        }
    }
    Ok((best, mends))
}
