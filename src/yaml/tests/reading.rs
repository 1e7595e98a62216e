use serde_json::{Value, json};

use super::*;
use crate::text::{Encoding, Position};
use crate::yaml::Kind;

#[test]
fn agrees_with_kubectl() {
    let mut differing = Vec::new();
    for line in include_str!("../../../tests/fixtures/dialect.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let stream = stream(case["yaml"].as_str().unwrap());
        let reads = stream.documents().iter().all(|document| document.tree.errors().is_empty());
        let spec = stream.documents()[0].tree.root().get("spec").to_json();
        if reads != (case["kubectl"] == "reads") || (reads && spec != case["spec"]) {
            differing.push(case["name"].clone());
        }
    }
    assert_eq!(differing, ["template"]);
}

#[test]
fn spans_are_exact() {
    let tree = tree("é: &x !!str 'it''s' # c\nb: two\n  lines\nc: >- # d\n  text\n\nd:\ne: [1, {f: \"#\"}, ]\n");
    let spans: Vec<_> = tree.root().entries().map(|(_, value)| written(&tree, value.span())).collect();
    assert_eq!(spans, ["'it''s'", "two\n  lines", ">- # d\n  text", "", "[1, {f: \"#\"}, ]"]);
    let marks: Vec<_> = tree.root().entries().map(|(_, value)| written(&tree, value.mark().span)).collect();
    assert_eq!(marks, ["'it''s'", "two", ">- # d", "d", "e"]);
    assert_eq!(tree.comments().iter().map(|&span| written(&tree, span)).collect::<Vec<_>>(), ["# c", "# d"]);
    let inner = tree.node_at(tree.source().find("f:").unwrap() as u32).unwrap();
    assert!(inner.is_key());
    assert_eq!(inner.path_from(tree.root()), "e[1].f");
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let clean = tree(MANIFEST);
    let json = serde_json::to_string_pretty(&clean.root().to_json()).unwrap();
    let saved =
        [MANIFEST.replace('\n', "\r\n"), format!("\u{feff}{MANIFEST}"), format!("\u{feff}---\n{MANIFEST}...\n")];
    for text in saved.iter().map(String::as_str).chain([MANIFEST.trim_end(), &json]) {
        let tree = tree(text);
        assert_eq!(tree.errors(), []);
        assert!(tree.root().same_value(clean.root()), "{text:?}");
    }
}

#[test]
fn merges_and_duplicates() {
    let tree = tree("a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc:\n  z: 0\n  <<: [*a, *b]\n  w: 3\nd: 1\nd: *a\n");
    assert_eq!(tree.root().get("c").to_json(), json!({"x": 1, "z": 1, "w": 3}));
    assert_eq!(tree.root().at("c.x").span(), tree.root().at("a.x").span());
    assert_eq!(tree.root().at("d.x").path_from(tree.root()), "d.x");
    assert_eq!(tree.duplicates().iter().map(|duplicate| &duplicate.key).collect::<Vec<_>>(), ["d"]);
    assert_eq!((tree.root().len(), tree.root().get("c").len()), (4, 3));
}

#[test]
fn keys_are_told_apart_by_their_whole_text() {
    let long = format!("a{}z", "x".repeat(257));
    let alike = tree(&format!("abz: 1\nacz: 2\n{long}: 3\n\"a\\x64z\": 4\n"));
    let values = ["abz", "acz", &long, "adz", "aez"].map(|key| alike.root().get(key).int());
    assert_eq!((values, alike.duplicates()), ([Some(1), Some(2), Some(3), Some(4), None], &[][..]));
    for again in ["ab", "'ab'", "\"a\\x62\"", "*k ", "? ab\n"] {
        for text in [format!("k: &k ab\nab: 1\n{again}: 2\n"), format!("k: &k ab\n{again}: 1\nab: 2\n")] {
            let tree = tree(&text);
            assert_eq!((tree.root().get("ab").int(), tree.duplicates().len()), (Some(2), 1), "{text}");
        }
    }
}

#[test]
fn a_node_knows_its_parent_however_far_back() {
    let items: String = (0..100).map(|n| format!("    - {{n: {n}}}\n")).collect();
    let tree = tree(&format!("a:\n  b:\n{items}  c: 1\nd: 2\n"));
    for parent in tree.root().descendants() {
        let mut children = parent.items().chain(parent.entries().flat_map(|(_, value)| [value.key(), value]));
        assert!(children.all(|child| child.parent() == Some(parent)));
    }
    assert_eq!(tree.root().at("a.c").path_from(tree.root()), "a.c");
}

#[test]
fn placeholders_are_unknown() {
    let escaped = ["\"\\x24TAG\"", "\"{\\\n  { a }}\""];
    for value in ["${A}", "x-$(a.b)", "$TAG", "'{{ a }}'", "a{% b %}", "ENC[AES256_GCM,data:x]"].iter().chain(&escaped)
    {
        let tree = tree(&format!("a: {value}\nb: 1\n"));
        assert!(tree.root().get("a").is_unknown() && tree.root().at("a.b").is_unknown(), "{value}");
        assert!(!tree.root().is_certain() && tree.root().get("c").is_absent());
    }
    let in_brackets = tree("a: [${A:-1}, b.${C}:80]");
    assert!(in_brackets.errors().is_empty());
    assert_eq!(in_brackets.root().to_json(), json!({"a": ["${A:-1}", "b.${C}:80"]}));
    for value in ["$5", "a$", "$Price", "$(date +%s)"] {
        assert_eq!(tree(&format!("a: {value}")).root().get("a").kind(), Kind::Str);
    }
}

#[test]
fn json_objects_in_a_row() {
    let tree = tree("{\"a\": \"\\ud83d\\ude00\\/\"}\n{\"a\": 1.0}{\"a\": null}\n");
    assert!(tree.is_json_stream() && tree.errors().is_empty());
    assert_eq!(tree.root().to_json(), json!([{"a": "😀/"}, {"a": 1}, {"a": null}]));
}

#[test]
fn long_lists_are_indexed() {
    let tree = tree(&(0..100).map(|n| format!("- a.b: {n}\n")).collect::<String>());
    assert_eq!(tree.root().item(70).get("a.b").int(), Some(70));
    assert_eq!(tree.root().item(70).get("a.b").path_from(tree.root()), "[70][\"a.b\"]");
    assert!(tree.root().item(100).is_absent());
}

#[test]
fn limits_are_named() {
    let laughs = |levels: usize| {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
        format!("a0: &a0 x\n{}", (1..=levels).map(level).collect::<String>())
    };
    let chain: String = (1..300).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    assert_eq!(stream(&laughs(5)).refusal(), None);
    for (text, limit) in [
        ("[".repeat(100_000), "nested"),
        ("- ".repeat(100_000), "nested"),
        (format!("a0: &a0 x\n{chain}"), "nested"),
        (laughs(12), "aliases"),
        (format!("---\n{}", laughs(5)).repeat(20), "aliases"),
    ] {
        let refused = stream(&text);
        assert!(refused.refusal().unwrap().contains(limit));
        let mended = refused.edited(Span::new(0, refused.len()), "a: 1");
        assert_eq!(mended.documents()[0].tree.root().get("a").int(), Some(1));
    }
}

#[test]
fn positions() {
    let stream = stream("\u{feff}é😀: 1\r\nb: 2");
    for (encoding, column) in [(Encoding::Utf8, 9), (Encoding::Utf16, 4), (Encoding::Utf32, 3)] {
        assert_eq!(stream.position(9, encoding), Position { line: 0, column });
        assert_eq!(stream.offset(Position { line: 0, column }, encoding), 9);
        assert_eq!(stream.offset(Position { line: 0, column: u32::MAX }, encoding), 12);
        assert_eq!(stream.offset(Position { line: 9, column: 0 }, encoding), stream.len());
    }
}
