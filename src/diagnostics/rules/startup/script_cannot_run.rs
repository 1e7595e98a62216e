use super::{RunFile, Runner, when_failed, when_not_run};
use crate::diagnostics::prelude::*;
use crate::kube::startup::{Access, Entry, File, Stage, User};

pub static RULE: Rule = Rule {
    id: "script-cannot-run",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A script from a ConfigMap or Secret with no execute bit, no `#!` line, or Windows line ends.",
    why: "The files of such a volume have the mode 0644 unless you set another. The kernel starts a script only if its \
          very first bytes are `#!`, and takes a carriage return as a part of the interpreter's name.",
    example: Example::pod_spec(
        "volumes: [{name: scripts, configMap: {name: web}}]\ncontainers:\n- name: web\n  image: web:1\n  command: [/scripts/start.sh]\n  volumeMounts: [{name: scripts, mountPath: /scripts}]",
        "volumes: [{name: scripts, configMap: {name: web, defaultMode: 0755}}]\ncontainers:\n- name: web\n  image: web:1\n  command: [/scripts/start.sh]\n  volumeMounts: [{name: scripts, mountPath: /scripts}]",
    )
    .beside(super::CONFIG),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    if container.node.get("volumeMounts").is_empty() {
        return;
    }
    let invocations = super::invocations(cx, pod, container);
    let runs: Vec<_> = invocations
        .iter()
        .flat_map(|it| super::files_run(it, container).into_iter().map(|run| (it.stage, run)))
        .collect();
    if runs.is_empty() {
        return;
    }
    let Some(mounts) = super::mounts(cx, pod, container) else { return };
    for (stage, run) in runs {
        match mounts.entry(&run.path) {
            Entry::File(_, file) => check_file(cx, pod, container, stage, &run, file),
            // Whatever the ConfigMap holds, all of its files have one mode.
            Entry::Unknown(mount) if mount.volume.files.is_empty() && mount.volume.node.is_certain() => {
                let mut sources = ["configMap", "secret"].map(|key| mount.volume.node.get(key)).into_iter();
                let Some(source) = sources.find(|it| it.is_map()) else { continue };
                let file = File { path: run.path.clone(), name: source, data: None, mode: source.get("defaultMode") };
                check_file(cx, pod, container, stage, &run, &file);
            }
            _ => {}
        }
    }
}

fn check_file<'a>(
    cx: &mut Context<'a>,
    pod: &Pod<'a>,
    container: &Container<'a>,
    stage: Stage,
    run: &RunFile<'_, 'a>,
    file: &File<'a>,
) {
    let (user, name) = (User::of(pod, container), code(&run.path));
    let cannot_execute = |mode: &i64| match run.runner {
        Runner::Runtime => user.runtime_cannot_execute(*mode),
        Runner::Script => user.is_denied(Access::Execute, *mode),
        Runner::Shell => false,
    };
    if let Some(mode) = file.permissions().filter(cannot_execute) {
        let message = format!(
            "{name} has the mode 0{mode:o}, which does not let the container's user run it, so {}. Give it the mode `0755`.",
            when_not_run(run.runner, stage, pod, container)
        );
        cx.report(&RULE, run.word.node, message)
            .related(file.mode, "its mode is set here")
            .offer(super::set_mode(file, 0o755));
        return;
    }
    if run.runner == Runner::Shell {
        return;
    }
    let Some(text) = file.text() else { return };
    let first_line = text.split('\n').next().unwrap_or_default();
    let (flaw, advice) = if first_line.starts_with("#!") && first_line.ends_with('\r') {
        ("has Windows line ends, which spoil the name of its interpreter", "Save it with LF line ends")
    } else if text.starts_with("#!") || text.starts_with("\u{7f}ELF") || run.runner == Runner::Script {
        // A shell runs a file with no `#!` line itself.
        return;
    } else if text.trim_start_matches('\u{feff}').trim_start().starts_with("#!") {
        (
            "has something before its `#!`, which gives \"exec format error\"",
            "Remove the blanks or the byte order mark before it",
        )
    } else {
        ("has no `#!` line, which gives \"exec format error\"", "Start it with `#!/bin/sh`")
    };
    let message = format!("{name} {flaw}, so {}. {advice}.", when_failed(stage, pod, container));
    cx.report(&RULE, run.word.node, message).related(file.data.map_or(file.name, Node::key), "the script");
}
