//! Pods that the API server accepts, and that the kubelet or the container runtime then cannot run.

mod claim_owner;
mod exits_at_once;
mod failed_mount;
mod folder_in_place_of_file;
mod host_name;
mod mesh_sidecar;
mod mount_path;
mod nested_mount;
mod never_ends;
mod probe_host;
mod program_not_found;
mod script_cannot_run;
mod security;
mod shell_arguments;
mod shell_syntax;
pub mod storage_too_small;
mod sub_path_expr;
#[cfg(test)]
mod surroundings_tests;
mod sysctl;
#[cfg(test)]
mod tests;
mod unexpanded_variable;
mod unreadable_volume;
mod unrendered_config_map;
mod unusable_variable;
mod working_dir;
mod write_to_read_only;

use crate::diagnostics::prelude::*;
use crate::kube::startup::{Invocation, Mounts, ShellCall, Stage, Volume, Word};
use crate::kube::{GroupKind, ProbeKind};

pub static ALL: &[&Rule] = &[
    &mount_path::RULE,
    &nested_mount::RULE,
    &folder_in_place_of_file::RULE,
    &failed_mount::RULE,
    &unrendered_config_map::RULE,
    &sub_path_expr::RULE,
    &unreadable_volume::RULE,
    &claim_owner::RULE,
    &write_to_read_only::RULE,
    &working_dir::RULE,
    &storage_too_small::RULE,
    &unusable_variable::RULE,
    &unexpanded_variable::RULE,
    &program_not_found::RULE,
    &script_cannot_run::RULE,
    &shell_arguments::RULE,
    &shell_syntax::RULE,
    &exits_at_once::RULE,
    &never_ends::RULE,
    &mesh_sidecar::RULE,
    &probe_host::RULE,
    &host_name::RULE,
    &sysctl::RULE,
    &security::CAPABILITY,
    &security::LEVEL,
    &security::GROUP,
];

/// What the examples of several rules stand beside.
const CONFIG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  web.conf: mode=live\n  start.sh: |\n    #!/bin/sh\n    exec web";

/// Whether the pod is for Linux, and no template's branch or broken line hides a field of the container or its pod.
fn can_be_judged(pod: &Pod, container: &Container) -> bool {
    let systems = [pod.spec.at("os.name"), pod.spec.get("nodeSelector").get("kubernetes.io/os")];
    !pod.spec.is_open() && !container.node.is_open() && systems.iter().all(|it| it.text() != "windows")
}

fn mounts_volume(container: &Container, name: &str) -> bool {
    container.node.get("volumeMounts").items().any(|it| it.get("name").text() == name)
}

/// The ConfigMap or Secret of this name.
fn holder<'a>(cx: &Context<'a>, kind: &'static str, name: &str) -> Option<Node<'a>> {
    Some(cx.scope.resolve(GroupKind::built_in(kind), None, name).known()?.object.root())
}

pub(super) fn volume<'a>(cx: &Context<'a>, node: Node<'a>) -> Volume<'a> {
    Volume::read(node, &|kind, name| holder(cx, kind, name))
}

fn mounts<'a>(cx: &Context<'a>, pod: &Pod<'a>, container: &Container<'a>) -> Option<Mounts<'a>> {
    if !can_be_judged(pod, container) {
        return None;
    }
    Mounts::of(pod, container, &|kind, name| holder(cx, kind, name))
}

/// What the kubelet runs for a container. Every rule about programs gets them here.
fn invocations<'a>(_: &Context<'a>, pod: &Pod<'a>, container: &Container<'a>) -> Vec<Invocation<'a>> {
    if can_be_judged(pod, container) { Invocation::all_of(container) } else { Vec::new() }
}

/// Who opens a file that an invocation runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runner {
    Runtime,
    /// A script names it as a command.
    Script,
    /// It is the argument of a shell, which only reads it.
    Shell,
}

struct RunFile<'w, 'a> {
    word: &'w Word<'a>,
    path: String,
    runner: Runner,
    /// Whether nothing that could make the file runs before it.
    is_first: bool,
}

/// The files that an invocation is certain to run, and cannot do without.
fn files_run<'w, 'a>(invocation: &'w Invocation<'a>, container: &Container<'a>) -> Vec<RunFile<'w, 'a>> {
    let named = |word: &'w Word<'a>, runner| {
        Some(RunFile { word, path: Invocation::path_of(word.literal()?, container)?, runner, is_first: true })
    };
    let mut files = Vec::new();
    if invocation.program().literal().is_some_and(|it| it.contains('/') && !it.contains(char::is_whitespace)) {
        files.extend(named(invocation.program(), Runner::Runtime));
    }
    match invocation.shell_call() {
        // Bash also looks for a bare name in `PATH`.
        Some(ShellCall::File(word)) if word.literal().is_some_and(|it| it.contains('/')) => {
            files.extend(named(word, Runner::Shell));
        }
        Some(ShellCall::Inline { script: word, stops_at_failure, .. }) => {
            let script = invocation.script().unwrap_or_default();
            for step in script.steps(stops_at_failure).iter().filter(|it| it.is_decisive) {
                let (file, runner) = match step.command.arguments() {
                    [shell, file, ..] if Invocation::is_shell(shell) => (file, Runner::Shell),
                    [program, ..] => (program, Runner::Script),
                    [] => continue,
                };
                if let Some(path) = Invocation::path_of(file, container)
                    && file.starts_with('/')
                {
                    files.push(RunFile { word, path, runner, is_first: step.is_first });
                }
            }
        }
        _ => {}
    }
    files
}

/// What the user sees when the runtime cannot start the program.
pub(super) fn when_not_started(stage: Stage) -> &'static str {
    match stage {
        Stage::Main => "the container never starts (StartError)",
        Stage::Probe(ProbeKind::Liveness) => "the probe has no result, and never restarts anything",
        Stage::Probe(_) => "the probe never passes, and the pod is never ready",
        Stage::PostStart => "the container is killed as it starts (FailedPostStartHook)",
        Stage::PreStop => "the hook does nothing (FailedPreStopHook)",
    }
}

/// What the user sees when the program starts, and fails.
fn when_failed(stage: Stage, pod: &Pod, container: &Container) -> &'static str {
    match stage {
        Stage::Main if pod.restarts(container) => "the container crashes (CrashLoopBackOff)",
        Stage::Main => "the container fails (Error)",
        Stage::Probe(ProbeKind::Readiness) => "the probe always fails, and the pod is never ready",
        Stage::Probe(_) => "the probe always fails, and the container is killed",
        Stage::PostStart | Stage::PreStop => when_not_started(stage),
    }
}

fn when_not_run(runner: Runner, stage: Stage, pod: &Pod, container: &Container) -> &'static str {
    if runner == Runner::Runtime { when_not_started(stage) } else { when_failed(stage, pod, container) }
}

/// Sets the mode that applies to a file of a projected volume.
fn set_mode(file: &kube::startup::File, mode: i64) -> Option<Fix> {
    // JSON has no octal numbers.
    let text = if file.mode.origin().tree().is_json() { mode.to_string() } else { format!("0{mode:o}") };
    let key = if file.mode.is_written() { file.mode.name() } else { "defaultMode" };
    let changes = edit::merge(file.mode.parent()?, Literal::map([(key, Literal::Raw(text.clone()))]))?;
    Fix::new(format!("Set {key} to {text}"), changes)
}
