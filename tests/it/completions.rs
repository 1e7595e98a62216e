//! `completions` and `--version`.

use crate::project::{Project, assert_has};

#[test]
fn each_shell_gets_the_commands_and_flags() {
    let project = Project::new(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let run = project.run(&format!("completions {shell}"));
        assert_eq!(run.status, 0);
        assert_has(&run.stdout, "explain");
        assert_has(&run.stdout, "kubernetes-version");
    }
    let unknown = project.run("completions csh");
    assert_eq!(unknown.status, 2);
    assert_has(&unknown.stderr, "possible values: bash");
}

/// The VS Code extension knows the server by this line.
#[test]
fn the_version_starts_with_the_name() {
    assert_eq!(Project::new(&[]).run("--version").stdout, format!("podsight {}\n", env!("CARGO_PKG_VERSION")));
}
