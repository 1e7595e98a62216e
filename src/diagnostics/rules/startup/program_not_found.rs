use super::{Runner, when_not_run, when_not_started};
use crate::diagnostics::prelude::*;
use crate::kube::Command;
use crate::kube::startup::{
    BadName, Entry, Invocation, Mount, Mounts, Stage, Variables, VolumeKind, path, written_text,
};

pub static RULE: Rule = Rule {
    id: "program-not-found",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A command whose program cannot be there: a flag, a word of the shell's, or a file that its volume lacks.",
    why: "`command` replaces the image's entrypoint, and its first entry must be a program. A volume hides what the \
          image has in its folder. A `PATH` in `env` replaces the image's, and `$(PATH)` does not bring that back.",
    example: Example::container("command: [--port, '8080']", "args: [--port, '8080']"),
    check: Check::Container(check),
};

/// Programs that are in `/bin` in every image that has them.
const IN_BIN: [&str; 9] = ["sh", "bash", "cat", "cp", "echo", "ls", "mkdir", "sleep", "true"];
const OWN_PATH: [&str; 3] = ["$(PATH)", "${PATH}", "$PATH"];
const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    let invocations = super::invocations(cx, pod, container);
    if super::can_be_judged(pod, container) {
        check_path(cx, container, &invocations);
    }
    if invocations.is_empty() {
        return;
    }
    let mounts = super::mounts(cx, pod, container);
    for invocation in &invocations {
        match (invocation.bad_name(), &mounts) {
            (Some(bad), _) => report_name(cx, container, invocation, bad),
            (None, Some(mounts)) if !mounts.all.is_empty() => check_volumes(cx, pod, container, mounts, invocation),
            _ => {}
        }
    }
}

fn report_name<'a>(cx: &mut Context<'a>, container: &Container<'a>, invocation: &Invocation<'a>, bad: BadName) {
    let (node, name) = (invocation.program().node, invocation.program().literal().unwrap_or_default());
    let Some(list) = node.parent() else { return };
    let is_main = invocation.stage == Stage::Main;
    let command = Command { node: list, args: is_main.then(|| container.node.get("args")) };
    let (what, advice, fix) = match bad {
        BadName::Empty if is_main => (
            "is no program",
            "Leave out `command` to run the image's own.",
            Fix::new("Remove command", edit::remove(list)),
        ),
        BadName::Empty => ("is no program", "Name one.", None),
        BadName::Flag if is_main && container.node.get("args").is_absent() => (
            "is a flag, and no program",
            "`command` replaces the image's entrypoint: put flags in `args`.",
            fixes::change_to(list.key(), "args"),
        ),
        BadName::Flag => ("is a flag, and no program", "Put the program before it.", None),
        BadName::ShellWord => (
            "is a word of the shell's, and no program",
            "Run it with `sh -c`.",
            fixes::command::wrap_in_shell(&command),
        ),
        BadName::Assignment => (
            "sets a variable only in a shell",
            "Put `env` before it.",
            Fix::new("Put env before it", edit::prepend(list, vec![Literal::str("env")])),
        ),
        BadName::Stray => (
            "is taken as the program's name, just as it is",
            "Remove the quotes, commas and blanks around the name.",
            fixes::change_to(node, Invocation::without_strays(name)),
        ),
    };
    let message = format!("{} {what}, so {}. {advice}", code(name), when_not_started(invocation.stage));
    cx.report(&RULE, node, message).offer(fix);
}

fn check_volumes<'a>(
    cx: &mut Context<'a>,
    pod: &Pod<'a>,
    container: &Container<'a>,
    mounts: &Mounts<'a>,
    invocation: &Invocation<'a>,
) {
    let mut files = super::files_run(invocation, container);
    if let Some(name) =
        invocation.program().literal().filter(|it| IN_BIN.contains(it) && container.env("PATH").is_none())
    {
        files.push(super::RunFile {
            word: invocation.program(),
            path: format!("/bin/{name}"),
            runner: Runner::Runtime,
            is_first: true,
        });
    }
    for file in files {
        // By the time of a probe or a hook, the container may have put the file there.
        let may_be_made = !file.is_first || invocation.stage != Stage::Main;
        let (mount, what) = match mounts.entry(&file.path) {
            Entry::Missing(mount) if mount.is_read_only() || !may_be_made => (mount, "has no such file"),
            Entry::Folder(mount) => (mount, "has a folder there"),
            _ => continue,
        };
        let message = format!(
            "{} is in volume {}, which {what}, so {}. {}",
            code(&file.path),
            code(mount.volume.name()),
            when_not_run(file.runner, invocation.stage, pod, container),
            advice(mount, &file.path)
        );
        cx.report(&RULE, file.word.node, message).related(mount.node.get("mountPath"), "the mount");
    }
}

fn advice(mount: &Mount, wanted: &str) -> String {
    let names = || mount.volume.files.iter().map(|it| &it.path[1..]);
    if mount.volume.kind == VolumeKind::Projected
        && mount.volume.file(&format!("/{}", path::file_name(&mount.path))).is_some()
        && mount.path == wanted
    {
        return "Pick the file with `subPath`.".to_owned();
    }
    match phrase::nearest(path::file_name(wanted), names()) {
        Some(near) => format!("Did you mean {}?", code(near)),
        // What seems to be a key of a Secret may be a piece of a value that was misread.
        None if mount.volume.node.get("configMap").is_set() => {
            format!(
                "The volume has {}, and hides what the image has in that folder.",
                phrase::list(names().map(code), "and")
            )
        }
        None => "The volume hides what the image has in that folder: mount it elsewhere.".to_owned(),
    }
}

fn check_path<'a>(cx: &mut Context<'a>, container: &Container<'a>, invocations: &[Invocation<'a>]) {
    let Some(entry) = container.env("PATH") else { return };
    let node = entry.get("value");
    let is_set_once = container.node.get("env").items().filter(|it| it.get("name").text() == "PATH").count() == 1;
    if !is_set_once {
        return;
    }
    let Some(written) = written_text(node) else { return };
    let own = OWN_PATH.into_iter().find(|own| written.split(':').any(|it| it == *own));
    let variables = Variables::of(container);
    let expanded = variables.expand(&OWN_PATH.iter().fold(written.to_owned(), |text, own| text.replace(own, "")));
    let has_system_folder = expanded.split(':').any(|it| ["/bin", "/usr/bin"].contains(&path::clean(it).as_str()));
    let may_come_from_source = own == Some("$(PATH)") && !container.node.get("envFrom").is_absent();
    if has_system_folder || expanded.contains('$') || may_come_from_source {
        return;
    }
    let is_lost = |it: &&Invocation| {
        it.program().literal().is_some_and(|name| IN_BIN.contains(&name) || (own.is_some() && !name.contains('/')))
    };
    let lost = invocations.iter().find(is_lost);
    let cause = match own {
        Some(own) => format!("`{own}` is not expanded here, so this replaces the image's `PATH`"),
        None if lost.is_some() => "This replaces the image's `PATH`".to_owned(),
        None => return,
    };
    let effect = match lost {
        Some(it) => format!(
            ". {} is not found, and {}",
            code(it.program().literal().unwrap_or_default()),
            when_not_started(it.stage)
        ),
        None => ", and no program in `/bin` or `/usr/bin` is found by its name".to_owned(),
    };
    let diagnostic = cx.report(&RULE, node, format!("{cause}{effect}. Write out every folder."));
    if let Some(own) = own {
        let fix = fixes::change_word(node, own, USUAL_PATH);
        diagnostic.offer(fix.map(|it| Fix { title: "Write out the usual folders".into(), ..it }));
    }
    if lost.is_none() {
        diagnostic.severity = Severity::Info;
    }
}
