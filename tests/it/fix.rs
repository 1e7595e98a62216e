//! `check --fix` and `check --diff`.

use crate::project::{Project, assert_has, pod};

#[test]
fn only_safe_fixes_are_applied_and_other_bytes_stay() {
    let saved = |memory| format!("\u{feff}{}", pod(memory).trim_end().replace('\n', "\r\n"));
    let project = Project::new(&[("a.yaml", &saved("'128m' # why")), ("b.yaml", &pod("700M"))]);
    let run = project.run("check --fix --min-severity info");
    assert_eq!(run.status, 0, "{run:?}");
    assert_has(&run.stdout, "Fixed 1 file.");
    assert_eq!((project.read("a.yaml"), project.read("b.yaml")), (saved("'128Mi' # why"), pod("700M")));
    assert_eq!(project.root.read_dir().unwrap().count(), 2);
}

#[test]
fn findings_below_the_threshold_or_outside_the_path_are_left() {
    let project = Project::new(&[("a.yaml", &pod("128m")), ("b.yaml", &pod("128m"))]);
    project.run("check --fix --min-severity error");
    project.run("check --fix a.yaml");
    assert_eq!((project.read("a.yaml"), project.read("b.yaml")), (pod("128Mi"), pod("128m")));
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::new(&[("real/web.txt", &pod("128m")), ("locked.yaml", &pod("128m"))]);
    let (real, link) = (project.root.join("real/web.txt"), project.root.join("web.yaml"));
    set_permissions(&real, Permissions::from_mode(0o664)).unwrap();
    set_permissions(project.root.join("locked.yaml"), Permissions::from_mode(0o444)).unwrap();
    symlink(&real, &link).unwrap();
    let run = project.run("check --fix --format json");
    assert!(link.is_symlink());
    assert_eq!(project.read("real/web.txt"), pod("128Mi"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o664);
    assert_eq!((run.status, run.each("file")), (2, vec!["locked.yaml".to_owned()]));
    assert_has(&run.stderr, "locked.yaml: not fixed: the file is read-only");
}

/// Past a limit on the size of files, a write kills the process or, with that signal ignored, fails as on a full disk.
#[cfg(unix)]
#[test]
fn a_write_that_fails_or_is_cut_short_leaves_the_file_whole() {
    let text = pod("128m") + &"# more\n".repeat(1000);
    for (trap, status) in [("", None), ("trap '' XFSZ;", Some(2))] {
        let project = Project::new(&[("web.yaml", &text)]);
        let script = format!("ulimit -c 0; ulimit -f 1; {trap} exec \"$0\" check --fix");
        let mut shell = std::process::Command::new("sh");
        let run =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_podsight")]).current_dir(&project.root).output().unwrap();
        assert_eq!((run.status.code(), project.read("web.yaml")), (status, text.clone()));
        if status.is_some() {
            assert_has(&String::from_utf8_lossy(&run.stderr), "web.yaml: not fixed");
            assert_eq!(project.root.read_dir().unwrap().count(), 1);
        }
    }
}

#[test]
fn standard_input_is_fixed_to_standard_output() {
    let project = Project::new(&[]);
    for (input, output) in [(pod("128m"), pod("128Mi")), ("not: a manifest".into(), "not: a manifest".into())] {
        let run = project.run_in("", "check --fix -", &input);
        assert_eq!((run.status, run.stdout), (0, output));
    }
}

#[test]
fn standard_input_over_the_limit_could_not_be_fixed() {
    let run = Project::new(&[]).run_in("", "check --fix -", &"#".repeat((128 << 20) + 1));
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert_has(&run.stderr, "128 MiB");
}

#[test]
fn diff_writes_nothing() {
    let project = Project::new(&[("web.yaml", &pod("128m"))]);
    let expected = "\
--- a/web.yaml
+++ b/web.yaml
@@ -8,7 +8,7 @@
       image: nginx:1.27
       resources:
         limits:
-          memory: 128m
+          memory: 128Mi
         requests:
           cpu: 100m
       livenessProbe:
";
    for args in ["check --diff", "check --diff --fix"] {
        let run = project.run(args);
        assert_eq!((run.status, run.stdout.as_str()), (1, expected));
        assert_eq!(project.read("web.yaml"), pod("128m"));
    }
}

#[test]
fn diff_masks_secrets_in_its_context() {
    let text = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  key: |\n    hunter2\n    hunter3\n---\n\
                {apiVersion: v1, kind: Pod, metadata: {name: a}, \
                spec: {containers: [{name: a, image: a, resources: {limits: {memory: 128m}}}]}}";
    let run = Project::new(&[("a.yaml", text)]).run("check --diff");
    assert_has(&run.stdout, "\n     ********\n     ********\n ---\n");
    assert_has(&run.stdout, "128Mi}}}]}}\n\\ No newline at end of file\n");
    assert!(!run.stdout.contains("hunter"));
}
