//! Label selectors.

use super::Value;
use crate::yaml::Node;

/// How the labels start that controllers add to pods, which no template shows.
const ADDED_TO_PODS: &[&str] =
    &["statefulset.kubernetes.io/", "apps.kubernetes.io/", "batch.kubernetes.io/", "job-name", "pod-template-hash"];

pub fn is_added_to_pods(label: &str) -> bool {
    ADDED_TO_PODS.iter().any(|prefix| label.starts_with(prefix))
}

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

    /// Whether it matches, or `None` where that hangs on something unknown.
    pub fn decide<'l>(&self, label: impl Fn(&str) -> Value<&'l str>) -> Option<bool> {
        let known = |key: &str| label(key).map(Some).or(None);
        let pairs = self.pairs.entries().map(|(key, value)| Some(known(key)? == Some(value.str()?)));
        let expressions = self.expressions.iter().flat_map(|list| list.items());
        let expressions =
            expressions.map(|it| if it.is_certain() { Some(holds(it, known(it.get("key").str()?)?)) } else { None });
        let mut verdict = self.node.is_certain().then_some(true);
        for part in pairs.chain(expressions) {
            match part {
                Some(false) => return part,
                Some(true) => {}
                None => verdict = None,
            }
        }
        verdict
    }

    /// Whether it matches the pods that are made from `template`.
    pub fn decide_for_pods(&self, template: Node) -> Option<bool> {
        self.decide(|key| match Value::read(template.at("metadata.labels").get(key), Node::str) {
            Value::Absent if is_added_to_pods(key) => Value::Unknown,
            label => label,
        })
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
