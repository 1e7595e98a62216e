//! The Kubernetes field that a chart's value becomes, found by rendering the chart with a marker in its place.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::ValuesEntry;
use crate::ide::Analysis;
use crate::kube::Object;
use crate::render::helm::{KeyPath, Release};
use crate::render::is_deployer;
use crate::template::survey::ANY;
use crate::yaml::{Node, NodeId, Tree};

pub const MARKER: &str = "podsight-marker";
/// Stands in for a number, which a template may pass through `int`.
const NUMBER_MARKER: u32 = 48_713;
/// How many charts in a row may pass a value on to the next.
const MOST_CHARTS: usize = 4;

/// Where a marker went.
#[derive(Default)]
pub struct Destination {
    /// Each further chart that it was passed on to, with its path among the values there.
    pub passed_to: Vec<(Arc<Path>, KeyPath)>,
    /// The object that has it in a field with a schema, and its key or value there.
    pub field: Option<(Object, NodeId)>,
}

impl Destination {
    pub fn is_found(&self) -> bool {
        self.field.is_some() || !self.passed_to.is_empty()
    }
}

/// A map's entries as JSON, with the marker as one more key.
pub fn with_marker_key(map: Node) -> Value {
    let mut value = if map.is_map() { map.to_json() } else { json!({}) };
    value[MARKER] = "text".into();
    value
}

impl ValuesEntry<'_> {
    /// All the values that it is written among, with `value` in place of the node that is `levels` above it.
    pub fn values_with(&self, levels: usize, mut value: Value) -> Value {
        for step in self.steps.iter().rev().skip(levels) {
            value = match step.parent() {
                Some(map) if map.is_map() => {
                    let mut entries = map.to_json();
                    entries[step.name()] = value;
                    entries
                }
                _ => json!([value]),
            };
        }
        self.prefix.iter().rev().fold(value, |inner, key| json!({key.as_str(): inner}))
    }
}

impl Analysis<'_> {
    /// Where the marker in `values` goes, when they are given to `chart`.
    pub(in crate::ide) fn destination(&self, chart: &Arc<Path>, values: Value) -> Destination {
        let reader = self.workspace.reader();
        let known = reader.shown_release(self.file).filter(|it| it.chart == *chart);
        let known = known.or_else(|| Some(reader.deployed_releases(chart, Some(self.file)).first()?.1));
        let release = known.cloned().unwrap_or_else(|| Release::new(chart.clone(), &self.file.settings));
        let mut destination = Destination::default();
        self.follow_marker(&release, &values, &mut destination);
        destination
    }

    fn follow_marker(&self, release: &Release, values: &Value, destination: &mut Destination) {
        let Some((path, marker)) = marker_in(values) else { return };
        for tree in release.probe(self.workspace.reader(), values, &path, &marker) {
            for object in Object::all_in(&tree) {
                if destination.passed_to.len() < MOST_CHARTS
                    && let Some((values, path)) = values_with_marker(&object)
                    && let Some(next) = self.release_of_deployer(&object)
                {
                    destination.passed_to.push((next.chart.clone(), path));
                    return self.follow_marker(next, &values, destination);
                }
                if let Some(id) = self.marker_in_field(&object, &marker, path.last().is_some_and(|it| it == MARKER)) {
                    destination.field = Some((object, id));
                    return;
                }
            }
        }
    }

    /// A key that a loop prints as a value, such as the `name` of a variable, does not count.
    fn marker_in_field(&self, object: &Object, marker: &str, is_key: bool) -> Option<NodeId> {
        let scope = self.scope_of(object);
        let mut nodes = object.root().descendants().flat_map(|it| [it.key(), it]);
        let has_schema = |node: &Node| node.parent().is_some_and(|it| scope.schema_at(it).is_some());
        nodes.find(|it| it.text() == marker && it.is_key() == is_key && has_schema(it)).map(Node::id)
    }

    /// The release of the deployer in the workspace that `object` is a copy of.
    fn release_of_deployer(&self, object: &Object) -> Option<&Release> {
        let reader = self.workspace.reader();
        let template = object.root().get("kind").key().place().file;
        let is_it =
            |it: &&Arc<Object>| it.label() == object.label() && it.root().get("kind").key().place().file == template;
        let mut units = reader.units_of_deployers().filter(|unit| reader.deployers_of(unit).iter().any(is_it));
        units.find_map(|unit| reader.releases_in(unit).next())
    }

    /// Where the written value of `entry` goes, and how many levels below that value the marker was put.
    pub(in crate::ide) fn destination_of(&self, entry: &ValuesEntry) -> (Destination, usize) {
        let Some(&node) = entry.steps.last() else { return Default::default() };
        let (scalar, map, list) = ((json!(MARKER), 0), (with_marker_key(node), 1), (json!([MARKER]), 1));
        let list_of_maps = (json!([with_marker_key(node.item(0))]), 2);
        let shapes = match node.to_json() {
            Value::Number(_) => vec![(json!(NUMBER_MARKER), 0)],
            Value::Object(_) => vec![map],
            Value::Array(_) => vec![list, list_of_maps],
            Value::Null => vec![scalar, map, list],
            Value::Bool(_) | Value::String(_) => vec![scalar],
        };
        let mut tried = shapes
            .into_iter()
            .map(|(shape, depth)| (self.destination(&entry.chart, entry.values_with(0, shape)), depth));
        tried.find(|it| it.0.is_found()).unwrap_or_default()
    }
}

/// The path of the marker in `values`, and its text.
fn marker_in(values: &Value) -> Option<(KeyPath, String)> {
    let below = |key: &str, inner: &Value| {
        let (mut path, marker) = marker_in(inner)?;
        path.insert(0, key.into());
        Some((path, marker))
    };
    match values {
        Value::Object(entries) if entries.contains_key(MARKER) => Some((vec![MARKER.into()], MARKER.to_owned())),
        Value::Object(entries) => entries.iter().find_map(|(key, inner)| below(key, inner)),
        Value::Array(items) => items.iter().find_map(|inner| below(ANY, inner)),
        _ if *values == MARKER => Some((KeyPath::new(), MARKER.to_owned())),
        _ if *values == NUMBER_MARKER => Some((KeyPath::new(), NUMBER_MARKER.to_string())),
        _ => None,
    }
}

/// The values that a deployer gives to its chart, if the marker is among them, and its path there.
fn values_with_marker(object: &Object) -> Option<(Value, KeyPath)> {
    if !is_deployer(object) {
        return None;
    }
    object.spec().descendants().filter(|it| ["values", "valuesObject"].contains(&it.name())).find_map(|node| {
        let values = if node.is_map() { node.to_json() } else { Tree::first_in(node.text())?.root().to_json() };
        let (path, _) = marker_in(&values)?;
        Some((values, path))
    })
}
