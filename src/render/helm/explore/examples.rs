//! The examples that the comments of `values.yaml` give for a key.

use serde_json::Value as Json;

use crate::text::lines;
use crate::yaml::{Node, Tree};

/// Of the comment above a key or below it, no more lines than this are read.
const MOST_LINES: usize = 40;

/// The values that are commented out above `key` under its own name or after "e.g.", or below it in its place.
pub fn near(key: Node) -> Vec<Json> {
    let source = key.tree().source();
    let line = lines::around(source, key.span().start as usize);
    let comment = |line: std::ops::Range<usize>| uncommented(&source[line]);
    let mut above: Vec<String> = lines::backward(source, line.start).map_while(comment).take(MOST_LINES).collect();
    above.reverse();
    let below: Vec<String> =
        lines::forward(source, lines::next(source, line.end)).map_while(comment).take(MOST_LINES).collect();

    let mut found = Vec::new();
    for (at, text) in above.iter().enumerate() {
        let heading = text.trim().to_lowercase();
        if text.trim_start().starts_with(&format!("{}:", key.text())) {
            found.extend(block(&above[at..]).and_then(|mut it| it.get_mut(key.text()).map(Json::take)));
        } else if ["e.g", "example", "for example"].iter().any(|it| heading.starts_with(it))
            && heading.ends_with([':', '.'])
        {
            found.extend(block(&above[at + 1..]).filter(|it| it.get(key.text()).is_none()));
        }
    }
    // The comment of the next key stands at the same depth, and does not start as a list does.
    let depth = lines::indent(&source[line]);
    let is_inside = |text: &String| lines::indent(text) > depth || text.trim_start().starts_with("- ");
    if below.first().is_some_and(is_inside) {
        found.extend((0..below.len()).find_map(|at| block(&below[at..])));
    }
    found
}

/// A line without its `#`, at the depth that it would then have. `None` if it is no comment.
fn uncommented(line: &str) -> Option<String> {
    let text = line.trim_start().strip_prefix('#')?.trim_start_matches('#');
    Some(format!("{:1$}{2}", "", lines::indent(line), text.strip_prefix(' ').unwrap_or(text)))
}

/// The map or list that starts in the first line. `None` if that is prose.
fn block(texts: &[String]) -> Option<Json> {
    let depth = lines::indent(texts.first()?);
    let is_entry =
        |text: &str| text.starts_with("- ") || text.split_once(':').is_some_and(|(key, _)| !key.contains(' '));
    let belongs =
        |text: &&String| lines::indent(text) > depth || (lines::indent(text) == depth && is_entry(text.trim()));
    let own: Vec<&str> = texts.iter().take_while(belongs).map(String::as_str).collect();
    let tree = Tree::first_in(&own.join("\n")).filter(|it| it.errors().is_empty() && it.root().is_certain())?;
    // `--set` cannot give a text with several lines, or one that a shell would take apart, in a way that anybody reads.
    let is_short = tree.root().descendants().all(|it| !it.text().contains('\n') && it.text().len() < 80);
    ((tree.root().is_map() || tree.root().is_seq()) && is_short).then(|| tree.root().to_json())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_usual_style_is_read() {
        for (values, expected) in [
            ("## Extra variables\n## env:\n##   - name: A\n##\nenv: []", r#"[[{"name":"A"}]]"#),
            ("# e.g:\n# - a\n# - b\nenv: []", r#"[["a","b"]]"#),
            (
                "env: {}\n  # We leave this to you: see below.\n  # limits:\n  #   cpu: 1\nnext: 1",
                r#"[{"limits":{"cpu":1}}]"#,
            ),
            ("env: []\n# - name: A\n\nnext: 1", r#"[[{"name":"A"}]]"#),
            ("# ref: https://example.com\nenv: {}\n# next: what follows\nnext: 1", "[]"),
        ] {
            let tree = Tree::first_in(values).unwrap();
            assert_eq!(Json::from(near(tree.root().get("env").key())).to_string(), expected, "{values}");
        }
    }
}
