use crate::diagnostics::prelude::*;
use crate::kube::shell::Simple;
use crate::kube::startup::{Entry, Invocation, Mounts, ShellCall, VolumeKind, path};

pub static RULE: Rule = Rule {
    id: "write-to-read-only",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A command that changes a file in a read-only volume, or in a read-only root.",
    why: "ConfigMaps and Secrets are always mounted read-only, so `chmod`, `sed -i` and `>` fail on them. Only a command \
          that is certain to run, and whose failure is not provided for, is reported.",
    example: Example::pod_spec(
        "volumes: [{name: config, configMap: {name: web}}]\ncontainers:\n- name: web\n  image: web:1\n  command: [sh, -c, sed -i s/a/b/ /config/web.conf && exec web]\n  volumeMounts: [{name: config, mountPath: /config}]",
        "volumes: [{name: config, configMap: {name: web}}]\ncontainers:\n- name: web\n  image: web:1\n  command: [sh, -c, sed s/a/b/ /config/web.conf > /tmp/web.conf && exec web]\n  volumeMounts: [{name: config, mountPath: /config}]",
    ),
    check: Check::Container(check),
};

/// Folders of the image that are no `VOLUME` and lead to none, as good as always.
const OF_IMAGE: [&str; 4] = ["/etc", "/root", "/tmp", "/usr"];

/// The paths that a command changes.
fn targets(command: &Simple) -> Vec<&String> {
    let words = command.arguments().get(1..).unwrap_or_default();
    let has_flag = |flag: &str| words.iter().any(|it| it.starts_with(flag));
    let mut paths: Vec<&String> = command.outputs.iter().collect();
    match command.program() {
        "touch" | "mkdir" | "chmod" | "chown" | "cp" | "mv" if !has_flag("-t") && !has_flag("-n") => {
            paths.extend(words.last())
        }
        "sed" if has_flag("-i") => paths.extend(words.last()),
        _ => {}
    }
    paths.retain(|it| it.starts_with('/'));
    paths
}

/// Why a path is read-only, what to do about it, and the node that makes it so.
fn obstacle<'a>(
    mounts: &Mounts<'a>,
    container: &Container<'a>,
    path: &str,
    may_exist: bool,
) -> Option<(String, &'static str, Node<'a>)> {
    let Some(mount) = mounts.around(path) else {
        let root = container.node.at("securityContext.readOnlyRootFilesystem");
        let is_new = !may_exist || path.starts_with("/tmp/");
        let is_of_image = OF_IMAGE.iter().any(|it| path::is_within(path, it)) && !path.starts_with("/usr/share/");
        let why = "the root file system is read-only".to_owned();
        return (root.bool() == Some(true) && is_new && is_of_image).then_some((
            why,
            "Mount an `emptyDir` there",
            root,
        ));
    };
    if !mount.is_read_only() || (may_exist && !matches!(mounts.entry(path), Entry::Missing(_))) {
        return None;
    }
    let advice = match mount.volume.kind {
        VolumeKind::Projected => "Work on a copy in an `emptyDir`",
        _ => "Mount it without `readOnly`",
    };
    Some((format!("volume {} is read-only", code(mount.volume.name())), advice, mount.node.get("mountPath")))
}

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    for invocation in super::invocations(cx, pod, container) {
        let Some(script) = invocation.script() else { continue };
        let stops_at_failure =
            matches!(invocation.shell_call(), Some(ShellCall::Inline { stops_at_failure: true, .. }));
        let steps = script.steps(stops_at_failure);
        // A script that mounts something changes the tree.
        let steps = steps.iter().take_while(|it| it.command.program() != "mount").filter(|it| it.is_decisive);
        let writes: Vec<_> =
            steps.flat_map(|step| targets(step.command).into_iter().map(move |it| (step.command, it))).collect();
        if writes.is_empty() {
            continue;
        }
        let Some(mounts) = super::mounts(cx, pod, container) else { return };
        for (command, target) in writes {
            let Some(path) = Invocation::path_of(target, container) else { continue };
            // A folder that is there already needs no making. What is copied to one may land on a mount inside it.
            let may_exist = command.program() == "mkdir";
            let holds_mount = mounts.all.iter().any(|it| it.path != path && path::is_within(&it.path, &path));
            if holds_mount {
                continue;
            }
            let Some((why, advice, cause)) = obstacle(&mounts, container, &path, may_exist) else { continue };
            let outcome = super::when_failed(invocation.stage, pod, container);
            let message = format!("This changes {}, but {why}, so {outcome}. {advice}.", code(&path));
            cx.report(&RULE, invocation.script_word().node, message).related(cause, "read-only");
            break;
        }
    }
}
