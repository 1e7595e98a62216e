//! The values that a test of helm-unittest gives: files, and the entries of `set`.

use std::sync::Arc;

use super::values::{self, Layer, Trees};
use crate::template::{Entry, ListKind, MapKind, Origin, Source, Value};
use crate::yaml::{Kind, Node, NodeId, Tree};

/// As many items as Helm's own `--set` takes.
const MAX_INDEX: usize = 65_536;

/// One layer of values.
#[derive(Clone)]
pub struct TestValues {
    tree: Arc<Tree>,
    node: NodeId,
    /// Where the node goes among the values.
    path: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Key(String),
    Index(usize),
}

impl TestValues {
    pub fn of_document(tree: &Arc<Tree>) -> Self {
        Self { tree: tree.clone(), node: NodeId::ROOT, path: Vec::new() }
    }

    /// For an entry of `set`. `None` if its key is no path.
    pub fn of_entry(tree: &Arc<Tree>, value: Node) -> Option<Self> {
        Some(Self { tree: tree.clone(), node: value.id(), path: steps(value.name())? })
    }
}

/// Reads `a.b[0].c`, and `a.[b.c]` for a key with a dot in it.
fn steps(path: &str) -> Option<Vec<Step>> {
    if path.contains([',', '{', '}', '=']) {
        return None;
    }
    let (mut steps, mut rest) = (Vec::new(), path);
    loop {
        let (key, after) = match rest.strip_prefix('[') {
            Some(escaped) => escaped.split_once(']')?,
            None => rest.split_at(rest.find(['.', '[', ']']).unwrap_or(rest.len())),
        };
        steps.push(Step::Key(key.to_owned()));
        rest = after;
        while let Some(inside) = rest.strip_prefix('[') {
            let (index, after) = inside.split_once(']')?;
            steps.push(Step::Index(index.parse().ok().filter(|it| *it <= MAX_INDEX)?));
            rest = after;
        }
        if rest.is_empty() {
            return (!key.is_empty() && steps.len() <= crate::yaml::MAX_DEPTH).then_some(steps);
        }
        rest = rest.strip_prefix('.')?;
    }
}

/// The layers laid over each other. `subcharts` lead from the release's chart to the one that the values are for.
pub(super) fn merged(layers: &[TestValues], subcharts: &[String], trees: &mut Trees) -> Value {
    let all = values::empty();
    for layer in layers {
        let mut value = value_of(trees.number(&layer.tree, Layer::Override), layer.tree.node(layer.node));
        for step in layer.path.iter().rev() {
            value = match step {
                Step::Key(key) => Value::record(MapKind::Any, [(key.as_str(), value)]),
                Step::Index(index) => {
                    Value::list(ListKind::Any, vec![Value::default(); *index].into_iter().chain([value]))
                }
            };
        }
        for name in subcharts.iter().rev() {
            let global = value.get("global").map(|it| ("global", it.deep_copy()));
            value = Value::record(MapKind::Any, global.into_iter().chain([(name.as_str(), value)]));
        }
        values::overlay(&all, &value);
    }
    all
}

/// helm-unittest reads YAML 1.2, so `no` is a string here, though it is a boolean in the chart's own values.
pub(super) fn value_of(tree: u32, node: Node) -> Value {
    let origin = |node: Node| Origin::of(Source::Node(tree, node.id()));
    let value = match node.core_kind() {
        Kind::Str => Value::string(node.text()),
        Kind::Seq => Value::list(ListKind::Any, node.items().map(|item| value_of(tree, item))),
        Kind::Map => {
            let entry = |(key, value): (&str, Node)| Entry {
                key: key.into(),
                key_origin: origin(value.key()),
                value: value_of(tree, value),
            };
            Value::map(MapKind::Any, node.entries().map(entry))
        }
        _ => Value::of_node(tree, node),
    };
    value.with(origin(node))
}

#[cfg(test)]
mod tests {
    use super::Step::{Index, Key};
    use super::steps;

    #[test]
    fn paths() {
        let key = |name: &str| Key(name.to_owned());
        assert_eq!(steps("a.b[1][0].c"), Some(vec![key("a"), key("b"), Index(1), Index(0), key("c")]));
        assert_eq!(steps("a.[b.c/d].e"), Some(vec![key("a"), key("b.c/d"), key("e")]));
        for wrong in ["", "a.", "a[b]", "a[0", "a[0]b", "a=b", "a[99999999]", "a]"] {
            assert_eq!(steps(wrong), None, "{wrong}");
        }
    }
}
