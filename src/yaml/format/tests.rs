use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Refusal, edits};
use crate::text::{self, Span};
use crate::yaml::Stream;

/// Formats what lies between two `$0`, or else all of it.
fn format(fixture: &str) -> Result<String, Refusal> {
    let text = fixture.replace("$0", "");
    let range = fixture.find("$0").zip(fixture.rfind("$0")).map_or(0..text.len(), |(start, end)| start..end - 2);
    let stream = Stream::parse(Path::new("a.yaml").into(), &text);
    Ok(text::apply(&text, &edits(&stream, Span::from(range))?))
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (before, after) in cases {
        assert_eq!(format(before).as_deref(), Ok(*after));
        let windows = |text: &str| format!("\u{feff}# a\r\n{}", text.replace('\n', "\r\n"));
        assert_eq!(format(&windows(before)), Ok(windows(after)));
        if !before.contains("$0") {
            assert_eq!(format(after).as_deref(), Ok(*after));
        }
    }
}

#[test]
fn indentation_follows_most_of_the_file() {
    check(&[
        ("a:\n  b:\n       c: 1\n       d:\n         e: 2\n", "a:\n  b:\n    c: 1\n    d:\n      e: 2\n"),
        ("a:\n    b:\n        c:\n          d: 1\n", "a:\n    b:\n        c:\n            d: 1\n"),
        ("a:\n- 1\nb:\n- 2\n---\nc:\n  - d: 3\n    e: 4\n", "a:\n- 1\nb:\n- 2\n---\nc:\n- d: 3\n  e: 4\n"),
        ("a:\n  - 1\nb:\n  - 2\nc:\n- - 3\n  - 4\nd: 5\n", "a:\n  - 1\nb:\n  - 2\nc:\n  - - 3\n    - 4\nd: 5\n"),
        ("- a\n- b\n-   c: 1\n    d: 2\n-\n     e: 3\n", "- a\n- b\n- c: 1\n  d: 2\n-\n  e: 3\n"),
        ("-   a: 1\n    b: 2\n-   c: 3\n", "-   a: 1\n    b: 2\n-   c: 3\n"),
        ("  a: 1\n  b: 2\n", "a: 1\nb: 2\n"),
    ]);
}

#[test]
fn spaces_within_a_line() {
    check(&[
        ("a  :    'b  c'   \n  \n\nd:\t\"e\"", "a: 'b  c'\n\n\nd: \"e\"\n"),
        ("a: [1 ,2,   3 ]\nb: {c:   d,e: [ ]}\n", "a: [1, 2, 3]\nb: {c: d, e: []}\n"),
        ("a: { b: 1 }\nc: {d: 2}\ne: { f: [3]}\n", "a: { b: 1 }\nc: { d: 2 }\ne: { f: [3] }\n"),
        ("a: {b: , c: }\n", "a: {b: , c: }\n"),
        ("a:   &x   !!str   1\nb:   *x\n*x : c\n", "a: &x !!str 1\nb: *x\n*x : c\n"),
        ("a: &x {b: 1}\nc:\n     <<:   *x\nd:\n  <<: {e:   2}\n", "a: &x {b: 1}\nc:\n  <<: *x\nd:\n  <<: {e: 2}\n"),
        ("a:  1\na:  x   y\n", "a: 1\na: x   y\n"),
    ]);
    assert_eq!(format("{\"a\":   1}").unwrap(), "{\"a\":   1}");
}

#[test]
fn comments_move_with_their_code() {
    check(&[
        (
            "x:\n  y: 1\na:\n      # b\n      b: 1    # c  \n      # d: 2\n# e\nf: 3\n",
            "x:\n  y: 1\na:\n  # b\n  b: 1    # c\n  # d: 2\n# e\nf: 3\n",
        ),
        ("--- # a\n#  b\n...\n", "--- # a\n#  b\n...\n"),
        ("a: |\n      b\n    # c\nd: 1\n", "a: |\n  b\n# c\nd: 1\n"),
    ]);
}

#[test]
fn scalars_of_several_lines_keep_their_value() {
    check(&[
        ("a: |\n      b  \n       \n    \n        # c:   d\ne: 1\n", "a: |\n  b  \n   \n\n    # c:   d\ne: 1\n"),
        ("x:\n  y: 1\na:\n     b: |2+\n         c\n\n", "x:\n  y: 1\na:\n  b: |2+\n      c\n\n"),
        ("- >-\n      a\n- &b\n      c: 1\n", "- >-\n  a\n- &b\n  c: 1\n"),
        ("a:\n        b\n  c\nd:   \"e\n   f\"\n", "a:\n  b\n c\nd: \"e\n   f\"\n"),
        ("x:\n  y: 1\na:\n    b: [\n      1,2\n    ]\n", "x:\n  y: 1\na:\n  b: [\n    1, 2\n  ]\n"),
        ("a: |\n  b", "a: |\n  b"),
    ]);
}

#[test]
fn a_range_moves_only_the_blocks_that_it_holds_whole() {
    check(&[
        ("a:   1\n$0b:\n     c:   2\n$0d:   3\nx:\n  y: 1", "a:   1\nb:\n  c: 2\nd:   3\nx:\n  y: 1"),
        ("x:\n  y: 1\nb:\n     c:  $0 2$0\n     d:   3\n", "x:\n  y: 1\nb:\n     c: 2\n     d:   3\n"),
        ("a:   1\n---\n$0b:   2$0\n---\nc:   3\n", "a:   1\n---\nb: 2\n---\nc:   3\n"),
    ]);
}

#[test]
fn a_file_with_a_syntax_error_is_refused() {
    assert!(matches!(format("a:   1\n---\nb: [\nc: 2\n"), Err(Refusal::Broken(11..))));
}

/// A value as it follows a key or a dash in `column`, with any indentation that is valid there.
fn untidy(choices: &mut impl Iterator<Item = usize>, column: usize, depth: usize) -> String {
    const LEAVES: [&str; 8] = ["a", "'b  c'", "[1 ,{d:  2} ]", "", "e  # f", "&g 1", "|\n~ h\n\n~   # i ", "j\n~k"];
    let mut next = |bound: usize| choices.next().unwrap_or(0) % bound;
    let (shape, inner, gap) = (next(if depth < 4 { 3 } else { 1 }), column + 1 + next(5), " ".repeat(1 + next(3)));
    if shape == 0 {
        return gap + &LEAVES[next(LEAVES.len())].replace('~', &" ".repeat(inner));
    }
    let indent = " ".repeat(inner);
    let lead = |number: usize| if shape == 1 { format!("k{number}:") } else { "-".to_owned() };
    (0..=next(3)).map(|it| format!("\n{indent}{}{}", lead(it), untidy(choices, inner, depth + 1))).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_layout_is_formatted_once_and_for_all(choices in prop::collection::vec(0..840_usize, 10..200)) {
        let text = format!("root:{}\n", untidy(&mut choices.into_iter(), 0, 0));
        let formatted = format(&text).unwrap_or_else(|refusal| panic!("{refusal:?}:\n{text}"));
        let value = |text: &str| Stream::parse(Path::new("a.yaml").into(), text).documents()[0].tree.root().to_json();
        prop_assert_eq!(value(&formatted), value(&text));
        prop_assert_eq!(format(&formatted), Ok(formatted));
    }
}
