//! What each environment makes of the value under the cursor.

use std::collections::BTreeMap;

use super::charts::wording::show_masked;
use super::{Analysis, markdown};
use crate::message::Origins;
use crate::phrase::{self, code};
use crate::render::helm::show_merged_values;
use crate::template::Value;
use crate::template::survey::ANY;
use crate::yaml::Node;

const MOST_ENVIRONMENTS: usize = 12;
const MOST_VALUES: usize = 3;
const NOT_SET: &str = "not set";
const NOT_KNOWN: &str = "not known";

/// For each environment, its values in Markdown, and how many of its units have each.
#[derive(Default)]
pub(super) struct ByEnvironment {
    counts: BTreeMap<String, BTreeMap<String, usize>>,
    /// The number of environments that were not looked into.
    pub left_out: usize,
}

impl ByEnvironment {
    pub fn add(&mut self, environment: String, value: String) {
        *self.counts.entry(environment).or_default().entry(value).or_default() += 1;
    }

    /// `None` if there is no difference to show. The `chosen` environment comes first, and `noun` is for the units.
    pub fn markdown(&self, chosen: Option<&str>, noun: &str) -> Option<String> {
        let mut values = self.counts.values().flat_map(BTreeMap::keys);
        let first = values.next()?;
        if values.all(|it| it == first) {
            return None;
        }
        let mut environments = Vec::from_iter(&self.counts);
        environments.sort_by_key(|(name, _)| Some(name.as_str()) != chosen);
        let mut lines = Vec::new();
        for (name, counts) in environments.iter().take(MOST_ENVIRONMENTS) {
            lines.push(format!("{}: {}", code(name), summary(counts, noun)));
        }
        let left_out = self.left_out + environments.len() - lines.len();
        if left_out > 0 {
            lines.push(format!("{} not shown", phrase::count(left_out, "more environment")));
        }
        Some(format!("By environment:\n{}", markdown::bullets(lines)))
    }
}

/// The values of one environment, the commonest first.
fn summary(counts: &BTreeMap<String, usize>, noun: &str) -> String {
    let mut counts = Vec::from_iter(counts);
    if let [(only, _)] = counts[..] {
        return only.clone();
    }
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let counted = |(value, count): &(&String, &usize)| format!("{value} in {}", phrase::count(**count, noun));
    let mut parts: Vec<String> = counts.iter().take(MOST_VALUES).map(counted).collect();
    if counts.len() > MOST_VALUES {
        parts.push(phrase::count(counts.len() - MOST_VALUES, "other value"));
    }
    parts.join(", ")
}

impl Analysis<'_> {
    /// For a scalar at `offset`, or its key. What it quotes is added to `origins`.
    pub(super) fn by_environment(&self, written: Node, offset: u32, origins: &mut Origins) -> Option<String> {
        let value = written.value();
        if value.is_map() || value.is_seq() || self.workspace.is_chart_template(self.file.path()) {
            return None;
        }
        if value.is_written() && self.secrets().includes(&value.place()) {
            return None;
        }
        self.in_releases(value, offset).or_else(|| self.in_overlays(value, origins))
    }

    /// For one of the values for a chart.
    fn in_releases(&self, written: Node, offset: u32) -> Option<String> {
        let (reader, secrets) = (self.workspace.reader(), self.secrets());
        let chart = self.chart_at(offset)?;
        let path = self.values_outline(offset, written)?.1.path();
        if path.iter().any(|key| key == ANY) {
            return None;
        }
        let mut releases = Vec::new();
        for (unit, release) in reader.deployed_releases(&chart, Some(self.file)) {
            releases.extend(reader.environment_of(unit).map(|environment| (environment, release)));
        }
        let show = |value: &Value, is_secret: &dyn Fn(_) -> _| match value {
            _ if value.is_unknown() => NOT_KNOWN.to_owned(),
            _ if value.is_nil() => NOT_SET.to_owned(),
            _ => code(show_masked(value, is_secret).trim()),
        };
        let values = show_merged_values(
            reader,
            &chart,
            releases.iter().map(|it| it.1),
            &path,
            |it| secrets.is_in_value(it),
            show,
        );
        let mut table = ByEnvironment::default();
        for ((environment, _), value) in releases.into_iter().zip(values) {
            table.add(environment, value.unwrap_or_else(|| NOT_SET.to_owned()));
        }
        table.markdown(reader.chosen_environment(), "release")
    }

    /// For a field of an object or of a patch.
    fn in_overlays(&self, written: Node, origins: &mut Origins) -> Option<String> {
        if self.is_in_chart() || self.workspace.is_plain(self.file) {
            return None;
        }
        let (reader, secrets) = (self.workspace.reader(), self.secrets());
        let mut table = ByEnvironment::default();
        for unit in reader.overlays_where(self.file, &|_| true) {
            let Some(environment) = reader.environment_of(&unit.id) else { continue };
            for member in unit.members_from(self.file.path()).filter(|it| it.object.kind() != "Secret") {
                let root = member.object.root();
                let is_source = |it: &Node| comes_from(root.at("metadata.name"), it.at("metadata.name"));
                let Some(source) = written.ancestors().find(is_source) else { continue };
                let shown = match counterpart(written, source, root) {
                    None => "replaced".to_owned(),
                    Some(node) if node.is_absent() => NOT_SET.to_owned(),
                    Some(node) if !node.is_scalar() || (node.is_unknown() && node.text().is_empty()) => {
                        NOT_KNOWN.to_owned()
                    }
                    Some(node) => {
                        origins.add_node(node);
                        code(&secrets.in_tree(node.tree()).masked(node).unwrap_or_else(|| node.text().to_owned()))
                    }
                };
                table.add(environment.clone(), shown);
            }
        }
        table.markdown(reader.chosen_environment(), "object")
    }
}

fn comes_from(built: Node, written: Node) -> bool {
    written.is_written() && built.is_written() && built.origins().any(|it| it.place() == written.place())
}

/// The node of the built object `root` that stands where `written` does in `source`.
/// `None` if it lies in an item that is no longer in its list.
fn counterpart<'a>(written: Node, source: Node, root: Node<'a>) -> Option<Node<'a>> {
    let mut steps: Vec<Node> =
        [written].into_iter().chain(written.ancestors()).take_while(|it| *it != source).collect();
    steps.reverse();
    let mut node = root;
    for step in steps {
        if step.position().is_none() {
            node = node.get(step.name());
            continue;
        }
        // A patch may move an item, so it is known by its name or by what is left of it.
        let name = step.get("name").text();
        let has_name = |item: &Node| !name.is_empty() && item.get("name").text() == name;
        let has_remains =
            |item: &Node| comes_from(*item, step) || step.entries().any(|(key, it)| comes_from(item.get(key), it));
        node = node.items().find(has_name).or_else(|| node.items().find(has_remains))?;
    }
    Some(node)
}
