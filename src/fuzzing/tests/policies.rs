//! Policies of every kind, with a word changed: nothing panics or hangs, and no result outlasts the edit.

use crate::fuzzing::{MARK, repositories};

const REPOSITORY: &str = include_str!("policies.yaml");
/// Each is wrong in most places, or is past a limit.
const WORDS: [&str; 12] =
    ["", "null", "[]", "-1", "é", "*", "{{", "{{ @ }}", "$(../../a)", "${X}", "9223372036854775807", "request.object"];

#[test]
fn changing_any_word_of_a_policy_or_its_object_gives_what_a_fresh_start_does() {
    let is_word = |it: char| it.is_ascii_alphanumeric();
    let starts = REPOSITORY.match_indices(is_word).map(|it| it.0).filter(|at| !REPOSITORY[..*at].ends_with(is_word));
    for (start, new) in starts.step_by(3).zip(WORDS.iter().cycle()) {
        let (head, rest) = REPOSITORY.split_at(start);
        let (old, tail) = rest.split_at(rest.find(|it| !is_word(it)).unwrap_or(rest.len()));
        repositories(&format!("{head}{MARK}{old}{MARK}{new}{MARK}{tail}"));
    }
}
