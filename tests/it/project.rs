//! A temporary folder of manifests to run podsight in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A Pod whose memory limit is written at line 11, column 19.
pub fn pod(memory: &str) -> String {
    format!(
        "\
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
    - name: web
      image: nginx:1.27
      resources:
        limits:
          memory: {memory}
        requests:
          cpu: 100m
      livenessProbe:
        httpGet:
          path: /livez
          port: 8080
"
    )
}

pub struct Project {
    _folder: TempDir,
    pub root: PathBuf,
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let folder = TempDir::new().unwrap();
        let project = Project { root: dunce::canonicalize(folder.path()).unwrap(), _folder: folder };
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn git(&self, args: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
        let output = git.args(args.split_whitespace()).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "git {args}: {output:?}");
    }

    /// Commits all files to the branch that is checked out, or to `main` of a new repository.
    pub fn commit(&self) {
        ["init --initial-branch=main", "add --all", "commit --message=change"].iter().for_each(|args| self.git(args));
    }

    pub fn run(&self, args: &str) -> Run {
        self.run_in("", args, "")
    }

    pub fn run_in(&self, folder: &str, args: &str, stdin: &str) -> Run {
        let mut child = podsight(&self.root.join(folder), args).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        Run {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

pub fn podsight(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_podsight"));
    // No test may see what the user has pulled.
    command.env("PODSIGHT_CACHE", folder.join("pulled"));
    command.args(args.split_whitespace()).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// One field of every diagnostic in JSON output.
    pub fn each(&self, field: &str) -> Vec<String> {
        self.json()["diagnostics"].as_array().unwrap().iter().map(|it| it[field].as_str().unwrap().into()).collect()
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
