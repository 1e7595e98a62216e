//! The paths of assertions. They are JSONPath in helm-unittest's dialect, which needs no `$` and takes `-` and `/` in names.

use std::cmp::Ordering;

use regex::Regex;
use serde_json::Value as Json;

use crate::schema::go_regex;
use crate::yaml::Node;

/// How deep filters and their parentheses may nest.
const MAX_NESTING: usize = 32;
/// Each `..` multiplies what is found, so a few of them could fill the memory.
const MAX_DESCENTS: usize = 4;

pub struct Path(Vec<Step>);

enum Step {
    Keys(Vec<String>),
    Children,
    /// The node itself, and all below it.
    Descendants,
    Items(Vec<Slice>),
    Filter(Filter),
    /// The key of each value that was found.
    Name,
}

enum Slice {
    One(i64),
    Range { from: Option<i64>, to: Option<i64>, step: i64 },
}

enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Term),
    /// With the orders of the two sides in which it holds. Values of different types have no order.
    Compare(Term, &'static [Option<Ordering>], Term),
    Matches(Term, Regex),
}

enum Term {
    FromItem(Path),
    FromRoot(Path),
    Constant(Json),
}

const COMPARISONS: [(&str, &[Option<Ordering>]); 6] = [
    ("==", &[Some(Ordering::Equal)]),
    ("!=", &[Some(Ordering::Less), Some(Ordering::Greater), None]),
    ("<=", &[Some(Ordering::Less), Some(Ordering::Equal)]),
    (">=", &[Some(Ordering::Greater), Some(Ordering::Equal)]),
    ("<", &[Some(Ordering::Less)]),
    (">", &[Some(Ordering::Greater)]),
];

impl Path {
    /// `Err` has the text from which on it cannot be read.
    pub fn parse(text: &str) -> Result<Self, &str> {
        let mut parser = Parser { rest: text, nesting: 0, descents: 0 };
        let mut steps = Vec::new();
        if !parser.take("$") && !text.starts_with(['.', '[']) && !text.is_empty() {
            steps.push(parser.child().ok_or(text)?);
        }
        steps.extend(parser.steps().ok_or(parser.rest)?.0);
        if parser.take("~") {
            steps.push(Step::Name);
        }
        if parser.rest.is_empty() { Ok(Self(steps)) } else { Err(parser.rest) }
    }

    pub fn find<'a>(&self, root: Node<'a>) -> Vec<Node<'a>> {
        self.find_from(root, root)
    }

    /// The last node on the way that is there.
    pub fn nearest<'a>(&self, root: Node<'a>) -> Node<'a> {
        let mut found = vec![root];
        for step in &self.0 {
            let next = step.apply(&found, root);
            if next.is_empty() {
                break;
            }
            found = next;
        }
        found[0]
    }

    fn find_from<'a>(&self, start: Node<'a>, root: Node<'a>) -> Vec<Node<'a>> {
        self.0.iter().fold(vec![start], |found, step| step.apply(&found, root))
    }
}

impl Step {
    fn apply<'a>(&self, nodes: &[Node<'a>], root: Node<'a>) -> Vec<Node<'a>> {
        let mut found = Vec::new();
        for &node in nodes {
            match self {
                Self::Keys(keys) => found.extend(keys.iter().map(|key| node.get(key)).filter(|it| it.is_written())),
                Self::Children => {
                    // helm-unittest has the document in a Go map, which gives its keys in order.
                    let mut entries: Vec<_> = node.entries().collect();
                    entries.sort_by_key(|(key, _)| *key);
                    found.extend(entries.into_iter().map(|(_, value)| value).chain(node.items()));
                }
                Self::Descendants => found.extend(node.descendants()),
                Self::Items(slices) if node.is_seq() => {
                    found.extend(slices.iter().flat_map(|it| it.positions(node.len() as i64)).map(|at| node.item(at)));
                }
                Self::Items(_) => {}
                Self::Filter(filter) if node.is_seq() => {
                    found.extend(node.items().filter(|it| filter.holds(*it, root)))
                }
                Self::Filter(filter) => found.extend(filter.holds(node, root).then_some(node)),
                Self::Name => found.extend(node.key().is_written().then(|| node.key())),
            }
        }
        found
    }
}

impl Slice {
    fn positions(&self, length: i64) -> Vec<usize> {
        let from_start = |index: i64| if index < 0 { index.saturating_add(length) } else { index };
        let positions: Vec<i64> = match *self {
            Self::One(index) => vec![from_start(index)],
            Self::Range { from, to, step } if step > 0 => {
                let (from, to) = (from.map_or(0, from_start).max(0), to.map_or(length, from_start).min(length));
                (from..to).step_by(step as usize).collect()
            }
            Self::Range { from, to, step } => {
                let (from, to) = (from.map_or(length, from_start).min(length - 1), to.map_or(-1, from_start).max(-1));
                (to.saturating_add(1)..=from).rev().step_by(step.unsigned_abs() as usize).collect()
            }
        };
        positions.into_iter().filter(|at| (0..length).contains(at)).map(|at| at as usize).collect()
    }
}

impl Filter {
    /// A comparison must hold for every pair of values, and there must be one.
    fn holds(&self, item: Node, root: Node) -> bool {
        match self {
            Self::Any(parts) => parts.iter().any(|it| it.holds(item, root)),
            Self::All(parts) => parts.iter().all(|it| it.holds(item, root)),
            Self::Not(inner) => !inner.holds(item, root),
            Self::Exists(Term::Constant(value)) => *value == Json::Bool(true),
            Self::Exists(term) => !term.values(item, root).is_empty(),
            Self::Compare(left, orders, right) => {
                let (left, right) = (left.values(item, root), right.values(item, root));
                let holds = |a: &Json| right.iter().all(|b| orders.contains(&order(a, b)));
                !left.is_empty() && !right.is_empty() && left.iter().all(holds)
            }
            Self::Matches(term, pattern) => {
                let values = term.values(item, root);
                !values.is_empty() && values.iter().all(|it| it.as_str().is_some_and(|text| pattern.is_match(text)))
            }
        }
    }
}

fn order(a: &Json, b: &Json) -> Option<Ordering> {
    match (a.as_f64(), b.as_f64()) {
        (Some(a), Some(b)) => a.partial_cmp(&b),
        _ => (a == b).then_some(Ordering::Equal),
    }
}

impl Term {
    fn values(&self, item: Node, root: Node) -> Vec<Json> {
        match self {
            Self::FromItem(path) => path.find_from(item, root).into_iter().map(Node::to_core_json).collect(),
            Self::FromRoot(path) => path.find(root).into_iter().map(Node::to_core_json).collect(),
            Self::Constant(value) => vec![value.clone()],
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    nesting: usize,
    descents: usize,
}

impl<'a> Parser<'a> {
    fn take(&mut self, sign: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(sign) else { return false };
        self.rest = rest;
        true
    }

    fn take_after_spaces(&mut self, sign: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.take(sign)
    }

    fn until(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn steps(&mut self) -> Option<Path> {
        let mut steps = Vec::new();
        loop {
            if self.take("..") {
                self.descents += 1;
                if self.descents > MAX_DESCENTS {
                    return None;
                }
                steps.push(Step::Descendants);
                if !self.rest.starts_with('[') {
                    steps.push(self.child()?);
                }
            } else if self.take(".") {
                steps.push(self.child()?);
            } else if self.take("[") {
                steps.push(self.subscript()?);
                self.take_after_spaces("]").then_some(())?;
            } else {
                return Some(Path(steps));
            }
        }
    }

    fn child(&mut self) -> Option<Step> {
        match self.until(|it| ".[) &|=!<>~".contains(it)) {
            "" => None,
            "*" => Some(Step::Children),
            name => Some(Step::Keys(vec![name.replace('\\', "")])),
        }
    }

    fn subscript(&mut self) -> Option<Step> {
        if self.take("?(") {
            return self.group().map(Step::Filter);
        }
        if self.take_after_spaces("*") {
            return Some(Step::Children);
        }
        if !self.rest.starts_with(['"', '\'']) {
            return self.until(|it| it == ']').split(',').map(slice).collect::<Option<_>>().map(Step::Items);
        }
        let mut keys = vec![self.quoted()?];
        while self.take_after_spaces(",") {
            keys.push(self.quoted()?);
        }
        Some(Step::Keys(keys))
    }

    /// Text between two of the same sign, in which a backslash escapes that sign. In quotes it also escapes itself.
    fn quoted(&mut self) -> Option<String> {
        let mut characters = self.rest.trim_start().chars();
        let (sign, mut text) = (characters.next().filter(|it| "\"'/".contains(*it))?, String::new());
        loop {
            match characters.next()? {
                '\\' => match characters.next()? {
                    escaped if escaped == sign || (escaped == '\\' && sign != '/') => text.push(escaped),
                    other => text.extend(['\\', other]),
                },
                last if last == sign => break,
                other => text.push(other),
            }
        }
        self.rest = characters.as_str();
        Some(text)
    }

    /// Reads on from an opening parenthesis, and through the closing one.
    fn group(&mut self) -> Option<Filter> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return None;
        }
        let mut choices = Vec::new();
        loop {
            let mut parts = vec![self.condition()?];
            while self.take_after_spaces("&&") {
                parts.push(self.condition()?);
            }
            choices.push(Filter::All(parts));
            if !self.take_after_spaces("||") {
                self.nesting -= 1;
                return self.take(")").then_some(Filter::Any(choices));
            }
        }
    }

    fn condition(&mut self) -> Option<Filter> {
        let mut is_negated = false;
        while self.take_after_spaces("!") {
            is_negated = !is_negated;
        }
        let filter = if self.take("(") { self.group()? } else { self.comparison()? };
        Some(if is_negated { Filter::Not(Box::new(filter)) } else { filter })
    }

    fn comparison(&mut self) -> Option<Filter> {
        let left = self.term()?;
        if self.take_after_spaces("=~") {
            return Some(Filter::Matches(left, go_regex(&self.quoted()?)?));
        }
        for (sign, orders) in COMPARISONS {
            if self.take(sign) {
                return Some(Filter::Compare(left, orders, self.term()?));
            }
        }
        Some(Filter::Exists(left))
    }

    fn term(&mut self) -> Option<Term> {
        if self.take_after_spaces("@") {
            return self.steps().map(Term::FromItem);
        }
        if self.take("$") {
            return self.steps().map(Term::FromRoot);
        }
        if self.rest.starts_with(['"', '\'']) {
            return Some(Term::Constant(self.quoted()?.into()));
        }
        serde_json::from_str(self.until(|it| ") &|=!<>".contains(it))).ok().map(Term::Constant)
    }
}

fn slice(text: &str) -> Option<Slice> {
    let number = |part: &str| if part.trim().is_empty() { Some(None) } else { part.trim().parse().ok().map(Some) };
    match text.split(':').map(number).collect::<Option<Vec<Option<i64>>>>()?[..] {
        [Some(index)] => Some(Slice::One(index)),
        [from, to] | [from, to, None] => Some(Slice::Range { from, to, step: 1 }),
        [from, to, Some(step)] if step != 0 => Some(Slice::Range { from, to, step }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::yaml::Tree;

    const DOCUMENT: &str =
        "kind: Pod\nlabels: {b/c-d: 1, a.b: on}\nports: [{name: http, port: 80}, {name: tls, port: 443}, {port: 9}]";

    fn find(path: &str) -> Option<String> {
        let tree = Tree::first_in(DOCUMENT).unwrap();
        let found = Path::parse(path).ok()?.find(tree.root());
        Some(Json::from_iter(found.into_iter().map(Node::to_core_json)).to_string())
    }

    #[test]
    fn finds() {
        for (path, expected) in [
            ("$.kind", r#"["Pod"]"#),
            ("labels.b/c-d", "[1]"),
            (r#"labels["a.b"]"#, r#"["on"]"#),
            ("labels[ 'a.b', 'x', 'b/c-d' ]", r#"["on",1]"#),
            ("labels.*", r#"["on",1]"#),
            ("labels[*]~", r#"["a.b","b/c-d"]"#),
            ("ports[-1].port", "[9]"),
            ("ports[3]", "[]"),
            ("ports[1:].port", "[443,9]"),
            ("ports[::-2].port", "[9,80]"),
            ("ports[2,0].port", "[9,80]"),
            ("..port", "[80,443,9]"),
            ("ports[?(@.name=='tls')].port", "[443]"),
            (r#"ports[?(@.name != "tls")].port"#, "[80]"),
            ("ports[?(!@.name || (@.port > 10 && @.port <= 80))].port", "[80,9]"),
            ("ports[?(@.name =~ /^h\\w+/)].port", "[80]"),
            ("ports[?(@.port == $.ports[0].port)].name", r#"["http"]"#),
            (r#"$[?(@.kind == "Pod")].kind"#, r#"["Pod"]"#),
        ] {
            assert_eq!(find(path).as_deref(), Some(expected), "{path}");
        }
        for wrong in ["a.", "a[", "a[x]", "a b", "a[?(@.b]", "a['b]", "a[::0]", "..*..*..*..*..*"] {
            assert_eq!(find(wrong), None, "{wrong}");
        }
        assert_eq!(find(&format!("a[?{}@{}]", "(".repeat(100_000), ")".repeat(100_000))), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_path_panics(parts in prop::collection::vec(prop::sample::select(&[
            "ports", "labels", ".", "..", "*", "[", "]", "[?(", ")]", "(", ")", "@", "$", "'", "\"", "\\", "/", "é", ":", ",",
            "-1", "0", "-9223372036854775808", "9223372036854775807", "==", "=~", "!", "&&", "||", " ", "~",
        ][..]), 0..12)) {
            find(&parts.concat());
        }
    }
}
