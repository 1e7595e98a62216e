//! Every fix of every rule's example, in each form that a user may have written it in.

use serde_json::Value;

use crate::diagnostics::testing::{findings_of, workspace};
use crate::diagnostics::{Rule, check, fixes, rules};
use crate::fuzzing::outcome;
use crate::model::{Level, Settings};
use crate::text;
use crate::yaml::{Node, Stream};

fn parse(text: &str) -> Stream {
    Stream::parse(std::path::Path::new("web.yaml").into(), text)
}

/// Scalars stay as they are written, so that `0644` and `yes` are still mistakes.
fn flow(node: Node) -> String {
    let list = |parts: Vec<String>| parts.join(", ");
    match &node.tree().source()[node.span().range()] {
        _ if node.is_map() => {
            format!("{{{}}}", list(node.entries().map(|(_, it)| format!("{}: {}", flow(it.key()), flow(it))).collect()))
        }
        _ if node.is_seq() => format!("[{}]", list(node.items().map(flow).collect())),
        written if written.contains(|c| ",[]{}?\n".contains(c)) => node.to_json().to_string(),
        written => written.to_owned(),
    }
}

fn each_document(text: &str, write: impl Fn(Node) -> String) -> String {
    parse(text).documents().iter().map(|document| write(document.tree.root())).collect::<Vec<_>>().join("\n---\n")
}

/// A comment at the end of each line and below it, except in and before a block scalar.
fn commented(text: &str) -> String {
    let (open, rest) = text.split_at(text.find(['|', '>']).map_or(text.len(), |at| text::lines::start(text, at)));
    open.replace('\n', " # é: [\n# - b\n\n") + rest
}

fn forms(block: &str) -> [String; 7] {
    [
        block.replace('\n', "\r\n"),
        format!("\u{feff}{block}"),
        block.trim_end().to_owned(),
        commented(block),
        each_document(block, flow),
        each_document(block, |root| root.to_json().to_string()),
        each_document(block, |root| format!("{:#}", root.to_json())),
    ]
}

/// The title of each fix, with what the file means after it.
fn outcomes(text: &str, rule: &Rule) -> Vec<(String, Vec<Value>)> {
    let rules = (!rule.enabled).then(|| (rule.id.to_owned(), Level::Info)).into_iter().collect();
    let (workspace, files) = workspace(text, Settings { rules, ..Settings::default() });
    let mut outcomes = Vec::new();
    for file in &files {
        for fix in check(&workspace, file).iter().flat_map(|finding| &finding.diagnostic.fixes) {
            let edits = fixes::combine(file, [fix].into_iter());
            outcome::assert_confined(&fix.title.unchecked(), &file.stream, &edits);
            let after = parse(&text::apply(&file.stream.text(), &edits));
            outcomes
                .push((fix.title.unchecked(), after.documents().iter().map(|it| it.tree.root().to_json()).collect()));
        }
    }
    outcomes
}

#[test]
fn a_fix_does_the_same_in_every_form_and_nothing_else() {
    let mut compared = 0;
    // A chart is several files, and a template has no other form.
    for rule in rules().filter(|rule| !rule.example.bad.starts_with("#- Chart.yaml")) {
        let block = rule.example.whole(rule.example.bad);
        let expected = outcomes(&block, rule);
        if !expected.is_empty() {
            for form in forms(&block).iter() {
                assert_eq!(outcome::parses(&parse(form)), outcome::parses(&parse(&block)), "{form}");
                // A form without comments has lost the lines that divide an example into files.
                if block.starts_with("#- ") && !form.contains("#- ") {
                    continue;
                }
                // JSON cannot hold some mistakes, such as a duplicate key or a number that was meant as octal.
                if form.starts_with('{') && findings_of(form, rule).iter().all(|it| it.diagnostic.rule.id != rule.id) {
                    continue;
                }
                for (title, meaning) in outcomes(form, rule) {
                    let mut same_title = expected.iter().filter(|it| it.0 == title).peekable();
                    let is_alike = same_title.peek().is_none() || same_title.any(|it| it.1 == meaning);
                    assert!(is_alike, "{title:?} on\n{form}\ngives {meaning:?}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 300, "only {compared} fixes were offered");
}
