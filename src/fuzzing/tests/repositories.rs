//! The properties of whole repositories, on the examples that have several files.

use crate::diagnostics::rules;
use crate::fuzzing::{MARK, repositories};

#[test]
fn typing_the_mend_of_an_example_gives_what_a_fresh_start_does() {
    let examples: Vec<_> = rules().map(|rule| &rule.example).filter(|it| it.whole(it.bad).contains("#- ")).collect();
    assert!(examples.len() > 20);
    for example in examples {
        repositories(&format!("{MARK}{}{MARK}{}", example.whole(example.bad), example.whole(example.good)));
    }
}

#[test]
fn any_word_of_a_tested_chart_may_be_missing() {
    let text = include_str!("../tested_chart.txt");
    for word in regex::Regex::new(r"[\w.]+").unwrap().find_iter(text).step_by(7) {
        repositories(&[&text[..word.start()], word.as_str(), "", &text[word.end()..]].join(&MARK.to_string()));
    }
}
