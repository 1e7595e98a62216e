//! Which of a container's variables and arguments reach the JVM as options, and in what order.

use super::runtime::{Flags, Word, command_line};
use super::{Container, shell};
use crate::yaml::Node;

/// The variables that the JVM or its launcher reads without being told to.
const OWN_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// The launcher's options whose value is the next argument, which is therefore not the main class.
const TAKE_A_VALUE: &[&str] = &[
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-reads",
    "--add-exports",
    "--add-opens",
    "--patch-module",
    "--enable-native-access",
    "--source",
];

/// The JVM's options, weakest first: of two that set the same thing, the later wins.
pub fn flags<'a>(container: &Container<'a>) -> Flags<'a> {
    let mut flags = Flags { is_partial: !container.node.get("envFrom").is_absent(), ..Flags::default() };
    let [tool_options, launcher_options, last_word] = OWN_VARIABLES.map(|name| container.env(name));
    tool_options.into_iter().chain(launcher_options).for_each(|entry| flags.add_variable(entry, None));
    match java_arguments(container) {
        Some(arguments) => add_options(container, &arguments, &mut flags),
        None => {
            // The image's start script puts `JAVA_OPTS` and its kin on the command line, if it knows of them.
            for entry in container.node.get("env").items() {
                let name = entry.get("name").text();
                if (name.ends_with("_OPTS") || name.ends_with("_OPTIONS")) && !OWN_VARIABLES.contains(&name) {
                    let is_named = command_line(container).any(|item| item.text().contains(name));
                    flags.add_variable(entry, (!is_named).then_some(name));
                }
            }
            let mut follows_jar = false;
            for word in command_line(container).flat_map(Word::all_in) {
                if follows_jar && !word.text.starts_with(['-', '$']) {
                    break;
                }
                follows_jar |= word.text == "-jar";
                flags.add_if_option(word);
            }
        }
    }
    last_word.into_iter().for_each(|entry| flags.add_variable(entry, None));
    flags
}

/// Whether a JVM surely runs with no start script before it. A script often sizes the heap itself.
pub fn is_started_plainly(container: &Container) -> bool {
    let image = container.node.get("image").text();
    let is_bare_jdk = ["openjdk", "temurin", "corretto"].iter().any(|name| image.contains(name))
        && container.node.get("command").is_absent();
    java_arguments(container).is_some() || OWN_VARIABLES.iter().any(|name| container.env(name).is_some()) || is_bare_jdk
}

/// What follows `java`, where the command line or a script on it runs that. Of several runs, the last counts.
fn java_arguments<'a>(container: &Container<'a>) -> Option<Vec<Word<'a>>> {
    let exact = |node: Node<'a>, text: &'a str| Word { node, text, via_script: None, is_whole_argument: true };
    let after_java = |words: Vec<Word<'a>>| {
        let is_java = |at: &usize| words[*at].text == "java" || words[*at].text.ends_with("/java");
        // In `cp /agent/java /shared` it is a file. Behind a wrapper such as `tini`, an option must follow it.
        let is_run = |at: &usize| {
            words[..*at].iter().all(|it| it.text == "exec" || it.text.contains('='))
                || words.get(at + 1).is_some_and(|next| next.text.starts_with(['-', '$', '@']))
        };
        let java = (0..words.len()).filter(is_java).find(is_run)?;
        Some(words[java + 1..].to_vec())
    };
    if !command_line(container).any(|item| item.text().contains("java")) {
        return None;
    }
    after_java(command_line(container).map(|item| exact(item, item.text())).collect()).or_else(|| {
        let scripts = command_line(container).filter(|item| item.text().contains(char::is_whitespace));
        let commands = scripts.flat_map(|item| {
            let commands = shell::commands(item.text()).into_iter();
            commands.map(move |words| words.into_iter().map(|text| exact(item, text)).collect())
        });
        commands.filter_map(after_java).last()
    })
}

/// Adds the arguments up to the main class or the jar. What follows that belongs to the application.
fn add_options<'a>(container: &Container<'a>, arguments: &[Word<'a>], flags: &mut Flags<'a>) {
    let mut arguments = arguments.iter();
    while let Some(&word) = arguments.next() {
        if let Some(name) = shell::variable(word.text) {
            add_expansion(container, word, name, flags);
        } else if TAKE_A_VALUE.contains(&word.text) {
            arguments.next();
        } else if word.text.starts_with('-') && !word.text.starts_with("--module=") {
            flags.add_if_option(word);
        } else if word.text.starts_with(['@', '`', '{']) || word.text.starts_with("$(") || word.text.is_empty() {
            // A file of arguments, or text that something else fills in.
            flags.add_unknown();
        } else {
            return;
        }
    }
}

/// Adds what `$NAME` stands for in `word`: what the script last assigned to it, or else the container's variable.
fn add_expansion<'a>(container: &Container<'a>, word: Word<'a>, name: &str, flags: &mut Flags<'a>) {
    let assigned = |text: &'a str| text.strip_prefix(name)?.strip_prefix('=');
    let assignments: Vec<_> = shell::commands(word.node.text()).into_iter().flatten().filter_map(assigned).collect();
    let is_inherited = assignments.iter().all(|value| value.contains(name));
    let entry = if is_inherited { container.env(name) } else { None };
    match entry {
        Some(entry) => flags.add_variable(entry, None),
        None if is_inherited && !container.node.get("envFrom").is_absent() => flags.add_unknown(),
        // The image may set it.
        None => flags.is_partial = true,
    }
    match assignments[..] {
        [] => {}
        [value] => Word::split(word.node, value).for_each(|word| flags.add_if_option(word)),
        // Which of them runs is up to the script.
        _ => flags.add_unknown(),
    }
}
