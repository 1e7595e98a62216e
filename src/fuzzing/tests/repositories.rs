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
