//! Says what a rendered value is and where it differs, without a Secret's value.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::message::{Message, Origins};
use crate::model::TestFailure;
use crate::phrase::{self, code, shorten};
use crate::secrets::{MASK, Secrets};
use crate::text::Encoding;
use crate::workspace::Workspace;
use crate::yaml::{Kind, Node, Place};

const LONGEST_VALUE: usize = 200;
const MOST_RELATED: usize = 4;

pub struct Wording<'a> {
    pub workspace: &'a Workspace,
    pub secrets: &'a Secrets<'a>,
    /// The files of the values, any of which a text that the chart words may quote.
    pub origins: Origins,
    pub update_command: &'a str,
}

/// The value of a rendered node as helm-unittest has it, in which a small whole float has become an integer.
pub fn data(node: Node) -> Json {
    match node.core_kind() {
        Kind::Float => node.int().filter(|it| it.abs() < 1_000_000).map_or_else(|| node.to_core_json(), Json::from),
        Kind::Seq => node.items().map(data).collect(),
        Kind::Map => node.entries().map(|(key, value)| (key, data(value))).collect(),
        _ => node.to_core_json(),
    }
}

/// As JSON, so that `"1"` and `1` can be told apart.
pub fn quoted(value: &Json) -> String {
    format!("`{}`", shorten(&value.to_string(), LONGEST_VALUE).replace('`', "'"))
}

/// Such as `spec.replicas`.
pub fn subject(node: Node) -> String {
    match node.path_from(node.tree().root()) {
        path if path.is_empty() => "The document".to_owned(),
        path => phrase::whole(&path),
    }
}

impl Wording<'_> {
    fn masked(&self, node: Node) -> Json {
        self.secrets.in_tree(node.tree()).masked_json(&data(node), node)
    }

    fn is_secret(&self, node: Node) -> bool {
        self.masked(node) != data(node)
    }

    pub fn value(&self, node: Node) -> String {
        quoted(&self.masked(node))
    }

    /// What a test expects of `node`. If that is secret, then so is this.
    pub fn expected(&self, value: &Json, node: Node) -> String {
        if self.is_secret(node) { code(MASK) } else { quoted(value) }
    }

    /// A pattern for `node`, unless it may spell a secret: because it matches one, or is no more than a text.
    pub fn pattern(&self, pattern: &str, node: Node, text: &str, is_match: bool) -> String {
        let is_plain = !pattern.contains(['*', '+', '?', '[', '{']);
        let has_value = !text.is_empty() && pattern.replace('\\', "").contains(text);
        if self.is_secret(node) && (is_match || is_plain || has_value) {
            return "its `pattern`".to_owned();
        }
        quoted(&pattern.into())
    }

    /// A failure about a rendered node, which points to the lines that made it.
    pub fn about(&self, at: TestFailure, node: Node, text: String) -> TestFailure {
        let mut related: Vec<(Place, String)> = Vec::new();
        for origin in node.origins().chain(node.key().is_written().then(|| node.key().origin())) {
            let (place, is_template) = (origin.mark(), self.workspace.is_chart_template(origin.tree().file()));
            // The key only matters where nothing else leads into a template.
            let is_spare_key = origin.is_key() && related.iter().any(|it| self.workspace.is_chart_template(&it.0.file));
            if !is_spare_key && related.iter().all(|it| self.line_of(&it.0) != self.line_of(&place)) {
                related.push((place, if is_template { "rendered here" } else { "the value comes from here" }.into()));
            }
        }
        related.sort_by_key(|it| !self.workspace.is_chart_template(&it.0.file));
        related.truncate(MOST_RELATED);
        TestFailure { message: Message::new(text, Origins::of_tree(node.tree())), related, ..at }
    }

    fn line_of(&self, place: &Place) -> Option<(Arc<Path>, u32)> {
        let file = self.workspace.reader().yaml_file(&place.file)?;
        Some((place.file.clone(), file.stream.position(file.stream.span_of(place)?.start, Encoding::Utf8).line))
    }

    /// A message that quotes a text of the chart's, such as its notes or what it gives to `fail`.
    pub fn of_chart_text(&self, text: String) -> Message {
        Message::new(text, Origins { is_worded_by_chart: true, ..self.origins.clone() })
    }

    /// The first place in `node` that is not as `expected`, and a sentence on it. `actual` is the value of the node as
    /// it was compared, and `source` says who expects otherwise.
    pub fn difference<'n>(&self, node: Node<'n>, actual: &Json, expected: &Json, source: &str) -> (Node<'n>, String) {
        match (actual, expected) {
            (Json::Object(has), Json::Object(wants)) => {
                for (key, wanted) in wants {
                    match has.get(key) {
                        None => {
                            return (node, format!("{} has no {}, which {source} expects.", subject(node), code(key)));
                        }
                        Some(own) if own != wanted => return self.difference(node.get(key), own, wanted, source),
                        Some(_) => {}
                    }
                }
                if let Some(key) = has.keys().find(|key| !wants.contains_key(*key)) {
                    let extra = node.get(key);
                    return (
                        extra,
                        format!("{} is {}, but {source} expects no such key.", subject(extra), self.value(extra)),
                    );
                }
            }
            (Json::Array(has), Json::Array(wants)) => {
                if let Some(at) = has.iter().zip(wants).position(|(own, wanted)| own != wanted)
                    && has.len() == wants.len()
                {
                    return self.difference(node.item(at), &has[at], &wants[at], source);
                }
                let (count, value) = (phrase::count(has.len(), "item"), self.value(node));
                return (
                    node,
                    format!("{} has {count}, but {source} expects {}. It is {value}.", subject(node), wants.len()),
                );
            }
            (Json::String(has), Json::String(wants)) if !self.is_secret(node) => {
                return (node, text_difference(&subject(node), has, wants, source));
            }
            _ => {}
        }
        let (has, wants) = (self.value(node), self.expected(expected, node));
        (node, format!("{} is {has}, but {source} expects {wants}.", subject(node)))
    }
}

/// Of a text with several lines, it names the first that differs.
pub fn text_difference(subject: &str, actual: &str, expected: &str, source: &str) -> String {
    let (has, wants): (Vec<&str>, Vec<&str>) =
        (actual.split_inclusive('\n').collect(), expected.split_inclusive('\n').collect());
    if has.len() <= 1 && wants.len() <= 1 {
        return format!("{subject} is {}, but {source} expects {}.", quoted(&actual.into()), quoted(&expected.into()));
    }
    let same = has.iter().zip(&wants).take_while(|(own, wanted)| own == wanted).count();
    let line = |lines: &[&str]| lines.get(same).map_or("nothing".to_owned(), |it| quoted(&(*it).into()));
    format!("{subject} has {} in line {}, but {source} expects {}.", line(&has), same + 1, line(&wants))
}
