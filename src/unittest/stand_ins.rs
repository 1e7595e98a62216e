//! What can be told of a text in which stand-ins take the place of random values, keys and times.

use regex::Regex;
use regex_automata::Input;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::wording::data;
use crate::render::helm::{Rendered, StandIn};
use crate::yaml::Node;

/// The most steps that are spent on one pattern.
const MOST_STEPS: usize = 5_000_000;

/// Whether the real text is new in each run, or each day. A short one, such as a year, may well stay the same.
pub fn never_repeats(stand_in: &StandIn) -> bool {
    stand_in.is_drawn || stand_in.range.len() >= "2006-01-02".len()
}

/// The first key or value in `node` with a stand-in that `is_meant` accepts.
pub fn find<'n>(rendered: &Rendered, node: Node<'n>, is_meant: impl Fn(&StandIn) -> bool) -> Option<Node<'n>> {
    let keys = node.descendants().skip(1).map(Node::key).filter(|it| it.is_written());
    node.descendants().chain(keys).find(|it| rendered.stand_ins(*it).iter().any(&is_meant))
}

/// Whether the real value of `node` can be `expected`. Nobody can foresee one that never repeats.
pub fn may_equal(rendered: &Rendered, node: Node, expected: &Json) -> bool {
    match expected {
        Json::Object(wants) if node.is_map() => {
            node.len() == wants.len()
                && node.entries().all(|(key, it)| wants.get(key).is_some_and(|wanted| may_equal(rendered, it, wanted)))
        }
        Json::Array(wants) if node.is_seq() => {
            node.len() == wants.len() && node.items().zip(wants).all(|(it, wanted)| may_equal(rendered, it, wanted))
        }
        Json::String(wanted) if data(node).is_string() => text_may_equal(node.text(), rendered.stand_ins(node), wanted),
        Json::Number(wanted) if data(node).is_number() && !rendered.stand_ins(node).is_empty() => {
            text_may_equal(node.text(), rendered.stand_ins(node), &wanted.to_string())
        }
        _ => data(node) == *expected,
    }
}

pub fn text_may_equal(text: &str, stand_ins: &[StandIn], expected: &str) -> bool {
    if stand_ins.iter().any(never_repeats) {
        return false;
    }
    let fixed: Vec<String> = fixed_parts(text, stand_ins).into_iter().map(regex::escape).collect();
    text == expected
        || (!stand_ins.is_empty()
            && Regex::new(&format!("^{}$", fixed.join(".+"))).is_ok_and(|it| it.is_match(expected)))
}

/// The text before each stand-in, and then that after the last.
fn fixed_parts<'t>(text: &'t str, stand_ins: &[StandIn]) -> Vec<&'t str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for StandIn { range, .. } in stand_ins {
        parts.push(text.get(start..range.start).unwrap_or_default());
        start = range.end;
    }
    parts.push(text.get(start..).unwrap_or_default());
    parts
}

/// Whether the real text can match `pattern` or, without `is_to_match`, can fail to. It is true if that cannot be told.
pub fn may_match(text: &str, stand_ins: &[StandIn], pattern: &Regex, is_to_match: bool) -> bool {
    outcomes(text, stand_ins, pattern).is_none_or(|it| it.contains(&is_to_match))
}

/// Runs the pattern's automaton on all texts at once that the real one could be.
fn outcomes(text: &str, stand_ins: &[StandIn], pattern: &Regex) -> Option<Vec<bool>> {
    // To clear the cache would make the states in hand invalid.
    let config = DFA::config().minimum_cache_clear_count(Some(0));
    let automaton = DFA::builder().configure(config).build(pattern.as_str()).ok()?;
    let mut walk = Walk { cache: automaton.create_cache(), automaton: &automaton, has_matched: false, steps: 0 };
    let mut states = States::from_iter([automaton.start_state_forward(&mut walk.cache, &Input::new("")).ok()?]);
    for (at, fixed) in fixed_parts(text, stand_ins).into_iter().enumerate() {
        for byte in fixed.bytes() {
            states = walk.step(&states, &[byte])?;
        }
        let Some(stand_in) = stand_ins.get(at) else { break };
        let has_lines = text.get(stand_in.range.clone())?.contains('\n');
        let bytes: Vec<u8> = (b' '..=b'~').chain(has_lines.then_some(b'\n')).collect();
        for _ in 0..if stand_in.is_drawn { stand_in.range.len() } else { 1 } {
            states = walk.step(&states, &bytes)?;
        }
        // Any other text may have any length.
        let mut is_growing = !stand_in.is_drawn;
        while is_growing {
            let count = states.len();
            states.extend(walk.step(&states, &bytes)?);
            is_growing = states.len() > count;
        }
    }
    let mut found = Vec::from_iter(walk.has_matched.then_some(true));
    for state in states {
        found.push(automaton.next_eoi_state(&mut walk.cache, state).ok()?.is_match());
    }
    Some(found)
}

/// Those in which nothing has matched yet.
type States = FxHashSet<LazyStateID>;

struct Walk<'a> {
    automaton: &'a DFA,
    cache: Cache,
    has_matched: bool,
    steps: usize,
}

impl Walk<'_> {
    /// The states after any one of `bytes`. `None` if the pattern is too large to follow.
    fn step(&mut self, states: &States, bytes: &[u8]) -> Option<States> {
        self.steps += states.len() * bytes.len();
        if self.steps > MOST_STEPS {
            return None;
        }
        let mut next = States::default();
        for state in states {
            for byte in bytes {
                let after = self.automaton.next_state(&mut self.cache, *state, *byte).ok()?;
                if after.is_match() {
                    self.has_matched = true;
                } else {
                    next.insert(after);
                }
            }
        }
        Some(next)
    }
}
