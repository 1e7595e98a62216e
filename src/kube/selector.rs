//! Label selectors.

use crate::yaml::Node;

/// The `matchLabels` and `matchExpressions` of a selector, all of which must hold.
#[derive(Clone, Copy)]
pub struct Selector<'a> {
    pub node: Node<'a>,
    pairs: Node<'a>,
    expressions: Option<Node<'a>>,
}

impl<'a> Selector<'a> {
    /// A selector with `matchLabels` and `matchExpressions`. An empty one matches everything.
    pub fn full(node: Node<'a>) -> Option<Self> {
        let expressions = Some(node.get("matchExpressions"));
        let is_sound = node.entries().all(|(key, _)| matches!(key, "matchLabels" | "matchExpressions"));
        (node.is_map() && is_sound).then_some(Self { node, pairs: node.get("matchLabels"), expressions })
    }

    /// A plain map of labels, as a Service has. An empty one is no selector.
    pub fn plain(node: Node<'a>) -> Option<Self> {
        let is_sound = node.entries().all(|(_, value)| !value.is_map() && !value.is_seq());
        (node.is_map() && !node.is_empty() && is_sound).then_some(Self { node, pairs: node, expressions: None })
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.pairs.entries().map(|(key, value)| (key, value.text()))
    }

    /// The value that is asked of the label `key`.
    pub fn pair(&self, key: &str) -> Node<'a> {
        self.pairs.get(key)
    }

    /// Whether it certainly matches these labels. Placeholders match when they are spelt the same.
    pub fn matches(&self, labels: Node) -> bool {
        self.matches_by(|key| Some(labels.get(key)).filter(|value| value.is_written()).map(Node::text))
    }

    pub fn matches_by<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        !self.node.is_open()
            && !self.pairs.is_open()
            && self.pairs().all(|(key, value)| label(key) == Some(value))
            && self.expressions.iter().flat_map(|list| list.items()).all(|it| holds(it, label(it.get("key").text())))
    }
}

/// Whether one `{key, operator, values}` holds for a label with this value.
pub fn holds(expression: Node, value: Option<&str>) -> bool {
    let values = expression.get("values");
    let is_listed = || value.is_some_and(|value| values.items().any(|listed| listed.text() == value));
    let numbers = || Some((value?.parse::<i64>().ok()?, values.item(0).text().parse::<i64>().ok()?));
    match expression.get("operator").text() {
        "In" => is_listed(),
        "NotIn" => !is_listed(),
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        "Gt" => numbers().is_some_and(|(value, bound)| value > bound),
        "Lt" => numbers().is_some_and(|(value, bound)| value < bound),
        _ => false,
    }
}
