//! Whether an assertion holds for the documents of one template.

use std::cell::Cell;
use std::cmp::Ordering;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;
use serde_json::Value as Json;

use super::assertion::{Assertion, Check};
use super::path::Path;
use super::snapshots::{self, TestSnapshots, Unreadable};
use super::stand_ins::{self, may_equal, never_repeats};
use super::wording::{Wording, data, quoted, subject, text_difference};
use crate::model::TestFailure;
use crate::phrase::{self, code};
use crate::render::helm::{Rendered, StandIn};
use crate::schema::go_regex;
use crate::yaml::{Kind, Node};

pub type Verdict = Result<(), TestFailure>;

/// One assertion, on its way through one template.
pub struct Checker<'a, 's> {
    pub assertion: Assertion<'a>,
    /// The template's name, for messages.
    pub name: &'a str,
    pub rendered: &'a Rendered,
    /// The documents that the assertion selects.
    pub selected: &'a [Node<'a>],
    pub wording: &'a Wording<'a>,
    pub snapshots: &'a mut TestSnapshots<'s>,
    /// Is set where the verdict depends on what a stand-in stands for. The assertion does not fail then.
    pub is_undecided: &'a Cell<bool>,
}

/// The path that an assertion has under `parameter`.
pub fn path_at(parameter: Node) -> Result<Path, TestFailure> {
    Path::parse(parameter.text()).map_err(|rest| {
        let place = if rest.is_empty() { "at its end".to_owned() } else { format!("from {} on", code(rest)) };
        TestFailure::new(parameter.mark(), format!("This path cannot be read {place}."))
    })
}

fn pattern_at(parameter: Node) -> Result<Regex, TestFailure> {
    let pattern = Some(parameter.text()).filter(|it| !it.is_empty()).and_then(go_regex);
    pattern
        .ok_or_else(|| TestFailure::new(parameter.mark(), "`pattern` must be a regular expression as Go reads them."))
}

/// helm-unittest compares a text without its leading empty lines, and without the spaces at the end of each line.
pub fn tidy(text: &str) -> String {
    let mut tidied = String::new();
    for line in text.split_inclusive('\n') {
        let content = line.strip_suffix('\n').map(|it| it.strip_suffix('\r').unwrap_or(it));
        match content {
            Some(content) if content.ends_with(' ') => tidied += &format!("{}\n", content.trim_end_matches(' ')),
            _ => tidied += line,
        }
    }
    tidied.trim_start_matches('\n').to_owned()
}

impl<'a> Checker<'a, '_> {
    pub fn check(&mut self) -> Verdict {
        let assertion = self.assertion;
        match (assertion.check, &self.rendered.text) {
            (Check::DocumentCount, _) => return self.document_count(),
            (Check::Fails, _) => return Ok(()),
            (Check::EqualRaw | Check::MatchesRaw | Check::SnapshotRaw, Some(_)) => {
                return self.raw(self.rendered.documents[0].root().get("raw"));
            }
            _ => {}
        }
        if self.selected.is_empty() {
            // No document has nothing that a negated assertion forbids, and nothing to put in a snapshot.
            let is_snapshot = matches!(assertion.check, Check::Snapshot | Check::SnapshotRaw);
            return if assertion.is_negated != is_snapshot {
                Ok(())
            } else {
                Err(self.on_template("renders no document"))
            };
        }
        match assertion.check {
            Check::EqualRaw | Check::MatchesRaw | Check::SnapshotRaw if assertion.is_negated => Ok(()),
            Check::EqualRaw | Check::MatchesRaw | Check::SnapshotRaw => {
                Err(self.on_template("is YAML, and this assertion is only for a text such as `NOTES.txt`"))
            }
            Check::ContainsDocument => self.contains_document(),
            _ => every(self.selected.iter().map(|document| self.document(*document))),
        }
    }

    fn on_template(&self, predicate: &str) -> TestFailure {
        let mut failure = self.assertion.failure(format!("{} {predicate}.", phrase::whole(self.name)));
        failure.related.push((self.rendered.place.clone(), "the template".to_owned()));
        failure
    }

    fn on_node(&self, node: Node, text: String) -> TestFailure {
        if self.rendered.text.is_some() {
            return self.on_text(text);
        }
        self.wording.about(self.assertion.failure(""), node, text)
    }

    /// A failure that may quote a text such as `NOTES.txt`.
    fn on_text(&self, message: String) -> TestFailure {
        TestFailure { message: self.wording.of_chart_text(message), ..self.on_template("") }
    }

    fn undecided(&self) -> Verdict {
        self.is_undecided.set(true);
        Ok(())
    }

    fn has_stand_in(&self, node: Node) -> bool {
        stand_ins::find(self.rendered, node, |_| true).is_some()
    }

    /// The stand-ins in `text`, which is that of `node` or is decoded from it.
    fn stand_ins_in(&self, text: &str, node: Node) -> Vec<StandIn> {
        let own = self.rendered.stand_ins(node);
        if own.is_empty() || text == node.text() {
            return own.to_vec();
        }
        vec![StandIn { range: 0..text.len(), is_drawn: own.iter().any(|it| it.is_drawn) }]
    }

    /// Whether a pattern fails the assertion, and might not with the real text in place of its stand-ins.
    fn fails_on_stand_in(&self, pattern: &Regex, text: &str, node: Node) -> bool {
        let (found, is_to_match) = (self.stand_ins_in(text, node), !self.assertion.is_negated);
        !found.is_empty()
            && pattern.is_match(text) != is_to_match
            && stand_ins::may_match(text, &found, pattern, is_to_match)
    }

    /// `holds` is whether the assertion would, if it were not negated. `wish` completes "the test expects it to".
    fn expect(&self, holds: bool, node: Node, wish: &str) -> Verdict {
        if holds != self.assertion.is_negated {
            return Ok(());
        }
        let not = if self.assertion.is_negated { "not " } else { "" };
        let text =
            format!("{} is {}, but the test expects it {not}to {wish}.", subject(node), self.wording.value(node));
        Err(self.on_node(node, text))
    }

    fn document_count(&self) -> Verdict {
        let all = self.rendered.documents.len();
        let count = if self.assertion.flag("filterAware") { self.selected.len() } else { all };
        let expected = self.assertion.parameter("count").int().unwrap_or(0);
        if (count as i64 == expected) != self.assertion.is_negated {
            return Ok(());
        }
        let wish = if self.assertion.is_negated { "another number".to_owned() } else { expected.to_string() };
        Err(self.on_template(&format!("renders {}, but the test expects {wish}", phrase::count(count, "document"))))
    }

    fn contains_document(&self) -> Verdict {
        let fields = [
            ("kind", "kind"),
            ("apiVersion", "apiVersion"),
            ("name", "metadata.name"),
            ("namespace", "metadata.namespace"),
        ];
        let mut wanted = Vec::new();
        for (parameter, field) in fields {
            let text = self.assertion.parameter(parameter).text();
            if !text.is_empty() || parameter == field {
                wanted.push((field, text));
            }
        }
        let is_it = |document: &Node| wanted.iter().all(|(field, text)| document.at(field).text() == *text);
        let is_as_asked = |document: &&Node| is_it(document) != self.assertion.is_negated;
        let one_is_enough = self.assertion.flag("any") != self.assertion.is_negated;
        if one_is_enough && self.selected.iter().any(|it| is_as_asked(&it)) {
            return Ok(());
        }
        let Some(other) = self.selected.iter().find(|it| !is_as_asked(it)) else { return Ok(()) };
        let sought = phrase::list(wanted.iter().map(|(field, text)| format!("`{field}` {}", code(text))), "and");
        let text = match (self.assertion.is_negated, one_is_enough) {
            (true, _) => format!("A document has {sought}, which the test forbids."),
            (false, true) => format!("No document has {sought}."),
            (false, false) => format!("Not every document has {sought}. If one is enough, add `any: true`."),
        };
        Err(self.on_node(other.get("kind"), text))
    }

    fn raw(&mut self, node: Node) -> Verdict {
        let (assertion, name, text) = (self.assertion, phrase::whole(self.name), &tidy(node.text()));
        let message = match assertion.check {
            Check::SnapshotRaw => return self.snapshot(node, text.as_str().into()),
            Check::EqualRaw => {
                let expected = assertion.parameter("value").text();
                if self.has_stand_in(node) && may_equal(self.rendered, node, &expected.into()) {
                    return self.undecided();
                }
                match (text == expected, assertion.is_negated) {
                    (false, false) => text_difference(&name, text, expected, "the test"),
                    (true, true) => format!("{name} has the very text that the test forbids."),
                    _ => return Ok(()),
                }
            }
            _ => {
                let pattern = pattern_at(assertion.parameter("pattern"))?;
                let message = match (pattern.find(text), assertion.is_negated) {
                    (None, false) => {
                        format!("Nothing in {name} matches the pattern. It is {}.", quoted(&text.as_str().into()))
                    }
                    (Some(found), true) => format!("{name} has {}, which the test forbids.", code(found.as_str())),
                    _ => return Ok(()),
                };
                if self.fails_on_stand_in(&pattern, node.text(), node) {
                    return self.undecided();
                }
                message
            }
        };
        Err(self.on_text(message))
    }

    fn document(&mut self, document: Node<'a>) -> Verdict {
        let assertion = self.assertion;
        if matches!(assertion.check, Check::Kind | Check::ApiVersion) {
            let node = document.get(if assertion.check == Check::Kind { "kind" } else { "apiVersion" });
            let wanted = assertion.parameter("of").text();
            return self.expect(node.str() == Some(wanted), node, &format!("be {}", quoted(&wanted.into())));
        }
        if assertion.check == Check::Length && assertion.parameter("path").text().is_empty() {
            return self.same_lengths(document);
        }
        let found = self.find(assertion.parameter("path"), document)?;
        every(found.into_iter().map(|node| self.node(node)))
    }

    /// What the path finds. That may be nothing only for an assertion that is negated.
    fn find(&self, parameter: Node, document: Node<'a>) -> Result<Vec<Node<'a>>, TestFailure> {
        let path = path_at(parameter)?;
        let found = path.find(document);
        if found.is_empty() && !self.assertion.is_negated {
            let (name, kind) = (document.at("metadata.name").text(), document.get("kind").text());
            let holder = if self.rendered.text.is_some() { self.name.to_owned() } else { format!("{kind}/{name}") };
            let text = format!("{} has nothing at {}.", phrase::whole(&holder), phrase::whole(parameter.text()));
            return Err(self.on_node(path.nearest(document), text));
        }
        Ok(found)
    }

    fn node(&mut self, node: Node) -> Verdict {
        let assertion = self.assertion;
        match assertion.check {
            Check::Equal => self.equal(node),
            Check::AtLeast => self.ordered(node, Ordering::Less, "at least"),
            Check::AtMost => self.ordered(node, Ordering::Greater, "at most"),
            Check::Matches => self.matches(node),
            Check::Contains => self.contains(node),
            Check::Subset => self.subset(node),
            Check::Empty => {
                let is_zero = node.float() == Some(0.0) || data(node) == false || data(node) == "";
                self.expect(
                    is_zero || node.is_absent() || (node.is_empty() && (node.is_map() || node.is_seq())),
                    node,
                    "be empty",
                )
            }
            Check::Length => {
                let Some(count) = assertion.parameter("count").int() else {
                    return Err(assertion.failure("With `path`, this needs a `count`."));
                };
                self.expect(
                    node.items().count() as i64 == count,
                    node,
                    &format!("have {}", phrase::count(count, "item")),
                )
            }
            Check::Type => {
                let wanted = assertion.parameter("type").text();
                self.expect(go_type(&data(node)) == wanted, node, &format!("have the type {}", code(wanted)))
            }
            Check::Snapshot => self.snapshot(node, data(node)),
            _ => self.expect(true, node, "exist"),
        }
    }

    fn wrong_type(&self, node: Node, noun: &str) -> TestFailure {
        let text = format!("{} is {}, but this assertion needs {noun}.", subject(node), self.wording.value(node));
        self.on_node(node, text)
    }

    fn text_of(&self, node: Node) -> Result<String, TestFailure> {
        if node.core_kind() != Kind::Str {
            return Err(self.wrong_type(node, "a string"));
        }
        if !self.assertion.flag("decodeBase64") {
            return Ok(node.text().to_owned());
        }
        let bytes = BASE64_STANDARD.decode(node.text().replace(['\r', '\n'], ""));
        Ok(String::from_utf8_lossy(&bytes.map_err(|_| self.wrong_type(node, "base64"))?).into_owned())
    }

    fn matches(&self, node: Node) -> Verdict {
        let written = self.assertion.parameter("pattern");
        let (pattern, text) = (pattern_at(written)?, self.text_of(node)?);
        if self.fails_on_stand_in(&pattern, &text, node) {
            return self.undecided();
        }
        let holds = pattern.is_match(&text);
        self.expect(holds, node, &format!("match {}", self.wording.pattern(written.text(), node, &text, holds)))
    }

    fn equal(&self, node: Node) -> Verdict {
        let actual = if node.core_kind() == Kind::Str { tidy(&self.text_of(node)?).into() } else { data(node) };
        let expected = self.assertion.parameter("value").to_core_json();
        if self.has_stand_in(node) && (actual == expected || !self.assertion.is_negated) {
            let is_possible = match (&actual, &expected) {
                (Json::String(text), Json::String(wanted)) => {
                    stand_ins::text_may_equal(text, &self.stand_ins_in(text, node), wanted)
                }
                _ => may_equal(self.rendered, node, &expected),
            };
            if is_possible || actual == expected {
                return self.undecided();
            }
        }
        if actual == expected || self.assertion.is_negated {
            return self.expect(actual == expected, node, "have this value");
        }
        let (node, text) = self.wording.difference(node, &actual, &expected, "the test");
        Err(self.on_node(node, text))
    }

    /// `wrong` is the order to the expected value that the node must not have.
    fn ordered(&self, node: Node, wrong: Ordering, words: &str) -> Verdict {
        let (actual, expected) = (data(node), self.assertion.parameter("value").to_core_json());
        let order = match (&actual, &expected) {
            (Json::String(a), Json::String(b)) => Some(a.cmp(b)),
            (Json::Number(a), Json::Number(b)) if a.is_f64() == b.is_f64() => a.as_f64().partial_cmp(&b.as_f64()),
            _ => None,
        };
        let order = order
            .ok_or_else(|| self.wrong_type(node, &format!("the type of its `value`, {}", code(go_type(&expected)))))?;
        if (order != wrong) == self.assertion.is_negated && self.has_stand_in(node) {
            return self.undecided();
        }
        self.expect(order != wrong, node, &format!("be {words} {}", self.wording.expected(&expected, node)))
    }

    fn contains(&self, node: Node) -> Verdict {
        if !node.is_seq() {
            return Err(self.wrong_type(node, "a list"));
        }
        let content = self.assertion.parameter("content").to_core_json();
        let is_it = |item: &Node| match (data(*item), &content) {
            (Json::Object(has), Json::Object(wants)) if self.assertion.flag("any") => has_all(&has, wants),
            (item, _) => item == content,
        };
        let (found, wanted) = (node.items().filter(is_it).count(), self.wording.expected(&content, node));
        let may_be_it = |item: Node| match &content {
            Json::Object(wants) if self.assertion.flag("any") => self.may_have_all(item, wants),
            _ => may_equal(self.rendered, item, &content),
        };
        if found == 0 && !self.assertion.is_negated && self.has_stand_in(node) && node.items().any(may_be_it) {
            return self.undecided();
        }
        match self.assertion.parameter("count").int() {
            Some(count) => {
                let wish = format!("contain {wanted} {}", phrase::count(count, "time"));
                self.expect(found > 0 && found as i64 == count, node, &wish)
            }
            None => self.expect(found > 0, node, &format!("contain {wanted}")),
        }
    }

    fn may_have_all(&self, map: Node, wants: &serde_json::Map<String, Json>) -> bool {
        map.is_map() && wants.iter().all(|(key, wanted)| may_equal(self.rendered, map.get(key), wanted))
    }

    fn subset(&self, node: Node) -> Verdict {
        let Json::Object(mut has) = data(node) else { return Err(self.wrong_type(node, "a map")) };
        let Json::Object(mut wants) = self.assertion.parameter("content").to_core_json() else {
            return Err(self.assertion.failure("`content` must be a map."));
        };
        if has_all(&has, &wants) || self.assertion.is_negated {
            return self.expect(has_all(&has, &wants), node, "have all of `content`");
        }
        if self.has_stand_in(node) && self.may_have_all(node, &wants) {
            return self.undecided();
        }
        wants.retain(|key, value| !value.is_null() || has.contains_key(key));
        has.retain(|key, _| wants.contains_key(key));
        let (node, text) = self.wording.difference(node, &has.into(), &wants.into(), "the test");
        Err(self.on_node(node, text))
    }

    fn same_lengths(&self, document: Node<'a>) -> Verdict {
        let mut lists = Vec::new();
        for parameter in self.assertion.parameter("paths").items() {
            lists.extend(self.find(parameter, document)?.pop());
        }
        if let Some(other) = lists.iter().find(|it| !it.is_seq()) {
            return Err(self.wrong_type(*other, "a list"));
        }
        let Some((first, rest)) = lists.split_first() else {
            return if self.assertion.is_negated {
                Ok(())
            } else {
                Err(self.assertion.failure("This needs `path` or `paths`."))
            };
        };
        let wish = format!("be as long as {}", subject(*first));
        every(rest.iter().map(|list| self.expect(list.len() == first.len(), *list, &wish)))
    }

    /// `actual` is the value of the node as a snapshot has it.
    fn snapshot(&mut self, node: Node, actual: Json) -> Verdict {
        let assertion = self.assertion;
        let patterns = ["matchRegex", "notMatchRegex"].map(|name| assertion.parameter(name).get("pattern"));
        let has_patterns = patterns.iter().any(|it| it.is_set());
        let update = self.wording.update_command;
        let stored = if self.has_stand_in(node) {
            // A stand-in is never stored, since Helm would not render it.
            self.snapshots.pass_over()
        } else {
            self.snapshots.compare(&actual).map_err(|Unreadable| {
                assertion.failure(format!("The snapshot file cannot be read. Restore it, or run `{update}`."))
            })?
        };
        // With a pattern, that decides in place of the stored text.
        if has_patterns {
            let (text, mut holds) = (snapshots::text_of(&actual), true);
            for (pattern, must_match) in patterns.into_iter().zip([true, false]) {
                holds &= !pattern.is_set() || pattern_at(pattern)?.is_match(&text) == must_match;
            }
            return self.expect(holds, node, "fit the patterns");
        }
        if let Some(changing) = stand_ins::find(self.rendered, node, never_repeats) {
            if assertion.is_negated {
                return Ok(());
            }
            let name = if self.rendered.text.is_some() { phrase::whole(self.name) } else { subject(changing.value()) };
            let advice = "Give it a fixed value in the test, or leave it out of the snapshot's `path`.";
            let text = format!("{name} differs from run to run, so no snapshot of it can match. {advice}");
            return Err(self.on_node(changing, text));
        }
        if self.has_stand_in(node) && stored.as_ref().is_none_or(|it| may_equal(self.rendered, node, it)) {
            return self.undecided();
        }
        match stored {
            Some(stored) if !assertion.is_negated => {
                let (node, text) = self.wording.difference(node, &snapshots::trimmed(&actual), &stored, "the snapshot");
                Err(self.on_node(node, format!("{text} If that is meant, run `{update}`.")))
            }
            _ => self.expect(stored.is_none(), node, "match its snapshot"),
        }
    }
}

/// The first failure. All are checked even so, since each snapshot has its number by its position.
pub fn every(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    let all: Vec<Verdict> = verdicts.collect();
    all.into_iter().collect()
}

/// A key that is missing counts as null.
fn has_all(has: &serde_json::Map<String, Json>, wants: &serde_json::Map<String, Json>) -> bool {
    wants.iter().all(|(key, wanted)| has.get(key).unwrap_or(&Json::Null) == wanted)
}

fn go_type(value: &Json) -> &'static str {
    match value {
        Json::Null => "",
        Json::Bool(_) => "bool",
        Json::Number(number) if number.is_f64() => "float64",
        Json::Number(_) => "int",
        Json::String(_) => "string",
        Json::Array(_) => "[]interface {}",
        Json::Object(_) => "map[string]interface {}",
    }
}
