use super::*;
use crate::text::{Edit, apply};
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Change, Node};

/// Makes the changes to the value of `a`, with each kind of line end.
#[track_caller]
fn check<Changes: IntoIterator<Item = Change>>(before: &str, make: impl Fn(Node) -> Changes, after: &str) {
    for newline in ["\n", "\r\n"] {
        let tree = tree(&before.replace('\n', newline));
        let edits = make(tree.root().get("a")).into_iter().map(|change| Edit::new(change.place.span, change.text));
        assert_eq!(apply(tree.source(), &edits.collect::<Vec<_>>()), after.replace('\n', newline));
    }
}

#[test]
fn replacing() {
    let text = |text: &'static str| move |a: Node| edit::replace(a, Literal::str(text));
    check("a: 1M # c\n", text("1Mi"), "a: 1Mi # c\n");
    check("a: '1M'\n", text("it's"), "a: 'it''s'\n");
    check("a:\n", text("no"), "a: \"no\"\n");
    check("b: &x 1M\na: *x\n", text("1Mi"), "b: &x 1Mi\na: *x\n");
    check("a:\n- x\nb: 1\n", text("z"), "a: z\nb: 1\n");
    check("a: 010\n", edit::quote, "a: \"010\"\n");
    let list = |a: Node| edit::replace(a, Literal::Seq(vec![Literal::str("sh"), Literal::str("a, b")]));
    check("a: x # c\n", list, "a: # c\n  - sh\n  - a, b\n");
    check("a: [x]\n", list, "a: [sh, \"a, b\"]\n");
    check("a:\n- x\n", list, "a:\n- sh\n- a, b\n");
}

#[test]
fn merging() {
    let limits = Literal::map([("l", Literal::map([("cpu", Literal::int(1))])), ("r", Literal::str("x"))]);
    let merge = |a: Node| edit::merge(a, limits.clone()).unwrap_or_default();
    check("a:\n    l:\n        m: 1 # c\nb: 1", merge, "a:\n    l:\n        m: 1 # c\n        cpu: 1\n    r: x\nb: 1");
    check("a: {} # c\n", merge, "a: # c\n  l:\n    cpu: 1\n  r: x\n");
    check("a:\n  l:\n", merge, "a:\n  l:\n    cpu: 1\n  r: x\n");
    check("a: {l: {cpu: 2}}\n", merge, "a: {l: {cpu: 1}, r: x}\n");
    check("{\"a\": {\n  \"l\": {}\n}}", merge, "{\"a\": {\n  \"l\": {\"cpu\": 1},\n  \"r\": \"x\"\n}}");
    check("b: &x {m: 1}\na: *x\n", merge, "b: &x {m: 1}\na: *x\n");
    check("b: &x {r: x}\na:\n  <<: *x\n", merge, "b: &x {r: x}\na:\n  <<: *x\n  l:\n    cpu: 1\n");
}

#[test]
fn inserting() {
    let before = |a: Node| edit::insert_before(a.item(0).get("b"), "c", Literal::map([("d", Literal::int(1))]));
    check("a:\n- b: 1\n", before, "a:\n- c:\n    d: 1\n  b: 1\n");
    check("a: [{b: 1}]\n", before, "a: [{c: {d: 1}, b: 1}]\n");
    let prepend = |a: Node| edit::prepend(a, vec![Literal::str("sh"), Literal::str("-c")]);
    check("a:\n  - x\n", prepend, "a:\n  - sh\n  - -c\n  - x\n");
    check("a: [x]\n", prepend, "a: [sh, -c, x]\n");
    let append = |a: Node| edit::append(a, Literal::map([("b", Literal::int(1)), ("c", Literal::int(2))]));
    check("a:\n- |\n  x\nd: 1\n", append, "a:\n- |\n  x\n- b: 1\n  c: 2\nd: 1\n");
    check("a: []\n", append, "a:\n  - b: 1\n    c: 2\n");
}

#[test]
fn removing() {
    check("b: 1\na:\n  c: 1 # c\n# d\nd: 1\n", edit::remove, "b: 1\n# d\nd: 1\n");
    check("b: 1\na: 1", edit::remove, "b: 1");
    check("{a: 1, b: 2}", edit::remove, "{b: 2}");
    check("{b: 2, a: 1}", edit::remove, "{b: 2}");
    check("a: &x 1\nb: *x\n", edit::remove, "a: &x 1\nb: *x\n");
    check("b: &x 1\na: *x\nc: 1\n", edit::remove, "b: &x 1\nc: 1\n");
    check("a:\n- b: 1\n  c: 2\n", |a| edit::remove(a.item(0).get("b")), "a:\n- c: 2\n");
    check("a:\n- b\n-\n  c: 2\n- d\n", |a| edit::remove(a.item(1)), "a:\n- b\n- d\n");
    check("a:\n  b: 1\n", |a| edit::remove(a.get("b")), "a: {}\n");
}
