//! The commands that the kubelet runs directly, with no shell.

use super::startup::Stage;
use super::{Container, Object, ProbeKind, custom_kinds};
use crate::yaml::Node;

const SHELLS: &[&str] = &["sh", "bash", "ash", "dash", "zsh", "ksh", "fish", "cmd", "powershell", "pwsh"];
const OPERATORS: &[&str] = &["|", "||", "&&", ">", ">>", "2>&1", "2>", "&>", ">/dev/null", "2>/dev/null"];

#[derive(Clone, Copy)]
pub struct Command<'a> {
    /// The `command` list.
    pub node: Node<'a>,
    /// The `args` that follow a container's own command. Probes and hooks have none.
    pub args: Option<Node<'a>>,
}

impl<'a> Command<'a> {
    /// The container's own command and those of its probes and hooks.
    pub fn all_of(container: &Container<'a>) -> impl Iterator<Item = Self> {
        let (node, lifecycle) = (container.node, container.node.get("lifecycle"));
        let actions = container.probes().map(|probe| probe.node).chain(lifecycle.entries().map(|(_, hook)| hook));
        std::iter::once(Self { node: node.get("command"), args: Some(node.get("args")) })
            .chain(actions.map(|action| Self { node: action.at("exec.command"), args: None }))
            .filter(|command| command.node.is_seq() && !command.node.is_empty())
    }

    /// Those of them that reach the kubelet as they are written in `object`.
    pub fn unchanged_in(object: &Object, container: &Container<'a>) -> Vec<Self> {
        let is_joined = custom_kinds::joins_command(object);
        Self::all_of(container).filter(|command| !is_joined || command.args.is_none()).collect()
    }

    pub fn stage(&self) -> Stage {
        let key = self.node.ancestors().nth(1).map_or("", Node::name);
        match ProbeKind::ALL.into_iter().find(|it| it.key() == key) {
            _ if self.args.is_some() => Stage::Main,
            Some(kind) => Stage::Probe(kind),
            None if key == "postStart" => Stage::PostStart,
            None => Stage::PreStop,
        }
    }

    pub fn words(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.node.items().chain(self.args.into_iter().flat_map(|args| args.items()))
    }

    /// Whether something on the line may be a shell, or a script that hands its arguments to one.
    pub fn may_use_shell(&self) -> bool {
        self.node.is_open()
            || self.node.item(0).is_unknown() && !self.node.item(0).text().contains(' ')
            || self
                .words()
                .any(|word| Self::is_shell(word.text()) || (word.text().ends_with(".sh") && !word.text().contains(' ')))
    }

    /// Whether its first entry holds a program together with arguments.
    pub fn is_single_string(&self) -> bool {
        let line = self.node.item(0).text().trim();
        // Windows paths have spaces, and a template's action may produce anything.
        let is_one_path = line.starts_with('/')
            && line.split(' ').skip(1).all(|word| word.starts_with(char::is_uppercase) && word.contains('/'));
        !is_one_path
            && line.contains(char::is_whitespace)
            && line.get(1..3).is_none_or(|it| it != ":\\" && it != ":/")
            && !line.contains("{{")
    }

    pub fn is_shell(program: &str) -> bool {
        let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
        SHELLS.contains(&name.trim_end_matches(".exe"))
    }

    pub fn is_operator(word: &str) -> bool {
        OPERATORS.contains(&word)
    }
}
