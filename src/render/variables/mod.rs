//! The `${NAME}` variables that Flux replaces after a build, and what they make of an object.

mod envsubst;

use std::collections::BTreeMap;

use crate::kube::Object;
use crate::model::Problem;
use crate::phrase::{self, code};
use crate::render::deploy::rules;
use crate::text::Span;
use crate::yaml::{Composed, Draft, Kind, Node, Place};
use envsubst::{Expanded, Lookup, Malformed};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Clone, Default, Hash)]
pub struct Variables {
    /// `None` for a value that is not known, or that is a Secret's.
    values: BTreeMap<String, Option<Draft>>,
    /// Whether a source is out of view, which may set any other.
    pub is_open: bool,
    /// Whether a variable that is not set stops the build, as it does from Flux 2.9 on.
    pub is_strict: bool,
    /// The keys that are no names of variables.
    invalid: Vec<Draft>,
}

/// What to do with a variable that nothing sets.
#[derive(Clone, Copy, PartialEq)]
pub enum Unset {
    /// As Flux does.
    Empty,
    /// Its warning is then the only finding about it.
    Unknown,
}

impl Variables {
    pub fn is_empty(&self) -> bool {
        !self.is_open && self.values.is_empty()
    }

    /// Sets a variable for each entry of `map`, which is a part of `holder`.
    pub fn add(&mut self, holder: &Object, map: Node, is_secret: bool) {
        self.is_open |= map.is_unknown() || map.is_open();
        for (name, value) in map.entries() {
            let is_word = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
            if !value.key().is_unknown() && (!is_word || name.starts_with(|it: char| it.is_ascii_digit())) {
                self.invalid.push(Draft::thawed(holder.tree(), value.key()));
            }
            let is_known = !is_secret && !value.is_unknown();
            let text = value.text().replace('\n', "");
            let value = is_known.then(|| Draft::thawed(holder.tree(), value).scalar(Kind::Str, &text));
            self.values.insert(name.to_owned(), value);
        }
    }

    pub fn invalid_names(&self) -> Vec<Problem> {
        let message = "Flux takes each key here as a variable, so the whole Kustomization fails. \
                       Use letters, digits and `_`, and start with no digit.";
        self.invalid.iter().map(|key| Problem::at(&rules::MALFORMED_VARIABLE, key.origin(), message)).collect()
    }

    fn look_up(&self, name: &str) -> Lookup<'_> {
        match self.values.get(name) {
            Some(Some(value)) => Lookup::Set(value),
            None if !self.is_open => Lookup::Unset,
            _ => Lookup::Unknown,
        }
    }

    /// Replaces the expressions in an object, unless it opts out.
    pub fn substitute(&self, object: &mut Draft, unset: Unset, problems: &mut Vec<Problem>) {
        let metadata = object.get("metadata");
        if ["labels", "annotations"].iter().all(|key| metadata.get(key).text_of(OPT_OUT) != "disabled") {
            self.substitute_in(object, unset, problems);
        }
    }

    /// Replaces the expressions in any value.
    pub fn substitute_in(&self, value: &mut Draft, unset: Unset, problems: &mut Vec<Problem>) {
        value.each_text_with('$', &mut |scalar| match envsubst::expand(scalar, &|name| self.look_up(name)) {
            Ok(Expanded { text, has_unknown, unset: names }) => {
                problems.extend(names.iter().map(|name| self.unset_problem(scalar.origin(), name)));
                if has_unknown {
                    *scalar = scalar.scalar(Kind::Unknown, text.text()).made_of(&text);
                } else if text.text() != scalar.text() && (names.is_empty() || unset == Unset::Empty) {
                    *scalar = reread(scalar, &text);
                }
            }
            Err(Malformed(range)) => problems.push(malformed_problem(scalar.origin(), &scalar.text()[range])),
        });
    }

    fn unset_problem(&self, node: Node, name: &str) -> Problem {
        let near = phrase::nearest(name, self.values.keys().map(String::as_str));
        let advice = match near {
            Some(near) => format!("Did you mean {}?", code(near)),
            None => format!("Set it in `postBuild`, or write {} to keep the text.", code(&format!("$${{{name}}}"))),
        };
        let outcome = match self.is_strict {
            true => "the whole Kustomization fails from Flux 2.9 on",
            false => "Flux replaces it with nothing",
        };
        let message = format!("Nothing sets {}, so {outcome}. {advice}", code(name));
        let mut problem = Problem { is_fatal: self.is_strict, ..Problem::at(&rules::UNSET_VARIABLE, node, message) };
        let uses = [format!("${{{name}}}"), format!("${{{name}")];
        if let Some(mut place) = uses.iter().find_map(|it| place_of(node, it)) {
            place.span = Span::new(place.span.start + 2, place.span.start + 2 + name.len() as u32);
            problem.place = place.clone();
            problem = near.into_iter().fold(problem, |it, near| it.with_replacement(place.clone(), near));
        }
        problem
    }
}

fn malformed_problem(node: Node, expression: &str) -> Problem {
    let message =
        "Flux cannot read this as a variable, so the whole Kustomization fails. Write `$${` to keep the text.";
    let problem = Problem::at(&rules::MALFORMED_VARIABLE, node, message.to_owned());
    Problem { place: place_of(node, expression).unwrap_or_else(|| node.mark()), is_fatal: true, ..problem }
}

/// Where a piece of a scalar is written, not counting where it is escaped.
fn place_of(node: Node, piece: &str) -> Option<Place> {
    if !node.tree().is_editable() {
        return None;
    }
    let written = node.tree().source().get(node.span().range())?;
    let (at, _) = written.match_indices(piece).find(|(at, _)| !written[..*at].ends_with('$'))?;
    let start = node.span().start + at as u32;
    Some(node.tree().place(Span::new(start, start + piece.len() as u32)))
}

/// Whether Go's YAML printer writes this string without quotes.
pub fn is_printed_bare(text: &str) -> bool {
    !text.starts_with(|it: char| "-?:,[]{}#&*!|>'\"%@` ".contains(it))
        && !text.ends_with([' ', ':'])
        && !["\n", ": ", " #"].iter().any(|it| text.contains(it))
}

/// Flux replaces in the YAML that Kustomize prints, which drops needless quotes. So `"${PORT}"` can become a number.
fn reread(old: &Draft, expanded: &Composed) -> Draft {
    let text = expanded.text();
    if !is_printed_bare(old.text()) {
        return old.composed(expanded);
    }
    match ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)) {
        Some(inner) => old.string(inner).made_of(expanded),
        None if text.starts_with(['[', '{']) => {
            old.composed(expanded).parsed().unwrap_or_else(|| old.unknown().made_of(expanded))
        }
        None => old.unquoted(text.trim()).made_of(expanded),
    }
}
