//! Edits to commands.

use super::super::Fix;
use crate::kube::Command;
use crate::yaml::Node;
use crate::yaml::edit::{self, Literal};

/// Whether only a shell would read `line` as its author meant.
pub fn needs_shell(line: &str) -> bool {
    const BUILT_INS: &[&str] = &[
        "cd", "exit", "export", "source", ".", "set", "exec", "eval", "while", "until", "for", "if", "trap", "[", "[[",
    ];
    let is_shells_own =
        line.split_whitespace().next().is_some_and(|word| word.contains('=') || BUILT_INS.contains(&word));
    is_shells_own || line.trim().contains(|character| "|&;<>$`'\"\\*?(\n".contains(character))
}

pub fn wrap_in_shell(command: &Command) -> Option<Fix> {
    const TITLE: &str = "Run it with `sh -c` (the image must have a shell)";
    let words: Vec<Node> = command.words().collect();
    if command.may_use_shell() || !words.iter().all(|word| word.is_scalar() || word.is_unknown()) {
        return None;
    }
    if own_shell(words.first()?.text()).is_some() {
        return None;
    }
    let shell = vec![Literal::str("sh"), Literal::str("-c")];
    if words.len() == 1 {
        return Fix::new(TITLE, edit::prepend(command.node, shell));
    }
    let first = words[0].text().to_owned();
    let line: Vec<String> = [first].into_iter().chain(words[1..].iter().map(|word| shell_word(word.text()))).collect();
    let mut changes =
        vec![edit::replace(command.node, Literal::Seq([shell, vec![Literal::str(line.join(" "))]].concat()))?];
    if let Some(args) = command.args.filter(|args| !args.is_empty()) {
        changes.push(edit::remove(args)?);
    }
    Fix::new(TITLE, changes)
}

/// Quotes a word so that it stays one word, while operators and variables come to life.
fn shell_word(word: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "-_./:=,@%+${}".contains(character);
    match () {
        () if Command::is_operator(word) || (!word.is_empty() && word.chars().all(is_plain)) => word.to_owned(),
        () if word.contains('$') => {
            format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('`', "\\`"))
        }
        () => format!("'{}'", word.replace('\'', "'\\''")),
    }
}

/// `sh -c script` as its three words. The script stays whole, less the quotes around it.
pub fn own_shell(line: &str) -> Option<[&str; 3]> {
    let (shell, rest) = line.trim().split_once(' ')?;
    let (flag, script) = rest.trim_start().split_once(' ')?;
    let script = script.trim();
    let unquoted = ['\'', '"']
        .into_iter()
        .find_map(|quote| script.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote)));
    (Command::is_shell(shell) && flag.starts_with('-') && flag.ends_with('c')).then_some([
        shell,
        flag,
        unquoted.unwrap_or(script),
    ])
}

/// Turns the first entry into one entry for each word.
pub fn split_words(command: &Command) -> Option<Fix> {
    let first = command.node.item(0);
    let line = first.str()?;
    let words = match own_shell(line) {
        Some(words) => words.to_vec(),
        None if needs_shell(line) => return None,
        None => line.split_whitespace().collect(),
    };
    // `/opt/My App/run` may be one path.
    let is_plain = !words[0].contains('/')
        || words.get(1).is_some_and(|next| !next.contains('/') || next.starts_with(['/', '-', '.']));
    let mut words: Vec<Literal> = words.into_iter().map(Literal::str).collect();
    let last = edit::replace(first, words.pop()?)?;
    // Where the two edits meet they must be one, or their order would be undefined.
    let mut front = edit::prepend(command.node, words)?;
    let changes = match front.place.span.end == last.place.span.start {
        true => {
            front.text.push_str(&last.text);
            front.place.span.end = last.place.span.end;
            vec![front]
        }
        false => vec![front, last],
    };
    Fix::new("Split into one entry for each word", changes).map(|fix| fix.safe_if(is_plain))
}
