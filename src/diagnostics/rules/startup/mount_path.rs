use crate::diagnostics::prelude::*;
use crate::kube::startup::{Mount, VolumeKind, path};

pub static RULE: Rule = Rule {
    id: "unusable-mount-path",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A mount that the container runtime refuses, such as one at `/`, `/proc` or `/dev`.",
    why: "The runtime needs the container's own root, `/proc` and `/dev` to start it. Nor can it mount a single file on \
          a folder such as `/etc`. The termination log is a mounted file too.",
    example: Example::pod_spec(
        "volumes: [{name: data, emptyDir: {}}]\ncontainers:\n- name: web\n  image: web:1\n  volumeMounts: [{name: data, mountPath: /}]",
        "volumes: [{name: data, emptyDir: {}}]\ncontainers:\n- name: web\n  image: web:1\n  volumeMounts: [{name: data, mountPath: /data}]",
    ),
    check: Check::Container(check),
};

/// The files in `/proc` that runc lets a mount replace.
const REPLACEABLE: [&str; 11] = [
    "cpuinfo",
    "diskstats",
    "meminfo",
    "stat",
    "swaps",
    "uptime",
    "loadavg",
    "slabinfo",
    "net/dev",
    "sys/kernel/ns_last_pid",
    "sys/crypto/fips_enabled",
];
/// The folders at the top of `/sys`, in which nothing else can be made.
const IN_SYS: [&str; 11] =
    ["block", "bus", "class", "dev", "devices", "firmware", "fs", "hypervisor", "kernel", "module", "power"];
/// Folders that nearly every image has.
pub const FOLDERS: [&str; 15] = [
    "/bin",
    "/etc",
    "/etc/ssl",
    "/etc/ssl/certs",
    "/home",
    "/lib",
    "/root",
    "/run",
    "/sys",
    "/tmp",
    "/usr",
    "/usr/bin",
    "/usr/local/bin",
    "/var",
    "/var/log",
];
const TERMINATION_LOG: &str = "/dev/termination-log";

fn refusal(mount: &Mount) -> Option<&'static str> {
    let (path, source) = (mount.path.as_str(), mount.volume.node);
    let may_be_of_node = !source.is_certain() || source.get("hostPath").is_set();
    let is_new_in_sys = |inside: &str| !IN_SYS.contains(&inside.split('/').next().unwrap_or_default());
    Some(match path {
        "/" => "A volume at `/` hides the whole image",
        "/proc" if !may_be_of_node => "The runtime mounts nothing but a process file system at `/proc`",
        "/dev" if !may_be_of_node => "A volume at `/dev` hides `/dev/null` and the other devices",
        "/dev/null" if mount.is_file() == Some(false) => "A folder at `/dev/null` hides that device",
        _ if path.strip_prefix("/proc/").is_some_and(|it| !REPLACEABLE.contains(&it)) => {
            "The runtime refuses a mount inside `/proc`"
        }
        _ if path.strip_prefix("/sys/").is_some_and(is_new_in_sys) => "No folder can be made in `/sys`",
        _ => return None,
    })
}

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    let Some(mounts) = super::mounts(cx, pod, container) else { return };
    for mount in &mounts.all {
        let node = mount.node.get("mountPath");
        let is_on_image = path::upwards(&mount.path).skip(1).all(|it| mounts.at(it).is_none());
        if !is_on_image {
            continue;
        }
        if let Some(why) = refusal(mount) {
            let message =
                format!("{why}, so the container never starts (StartError). Mount it in a folder of its own.");
            cx.report(&RULE, node, message);
        } else if mount.volume.kind == VolumeKind::Projected
            && FOLDERS.contains(&mount.path.as_str())
            && let Some(file) = mount.file()
        {
            let meant = format!("{}/{}", mount.path, path::file_name(&file.path));
            let message = format!(
                "`subPath` picks one file, which cannot be mounted on the folder {}, so the container never starts \
                 (StartError). Write the file's whole path: {}.",
                code(&mount.path),
                code(&meant)
            );
            cx.report(&RULE, node, message).offer(fixes::change_to(node, &meant));
        }
    }
    let log = container.node.get("terminationMessagePath");
    let Some(log_path) = Value::read(log, Node::str).or(TERMINATION_LOG).map(path::clean) else { return };
    let is_folder = match mounts.at(&log_path) {
        Some(mount) => mount.is_file() == Some(false),
        None => FOLDERS.contains(&log_path.as_str()),
    };
    if is_folder {
        let message = format!(
            "{} is a folder, and the termination log is a file that is mounted there, so the container never starts \
             (StartError). Give each a path of its own.",
            code(&log_path)
        );
        let node = match mounts.at(&log_path) {
            Some(mount) if log.is_absent() => mount.node.get("mountPath"),
            _ => log,
        };
        cx.report(&RULE, node, message);
    }
}
