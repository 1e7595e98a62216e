//! A temporary folder of manifests to run podsight in.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use expect_test::Expect;
use regex::Regex;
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
    /// A line `#- path` starts each file.
    pub fn of_text(text: &str) -> Self {
        let files: Vec<(&str, &str)> = text.split("#- ").filter_map(|it| it.split_once('\n')).collect();
        Self::new(&files)
    }

    pub fn new(files: &[(&str, &str)]) -> Project {
        let folder = TempDir::new().unwrap();
        // Some outputs name the root, so its name is always the same.
        let root = dunce::canonicalize(folder.path()).unwrap().join("project");
        fs::create_dir(&root).unwrap();
        let project = Project { root, _folder: folder };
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
    /// Everything that the user gets: the output, the error output, and the exit status.
    pub fn transcript(&self) -> String {
        let mut transcript = self.stdout.clone();
        if !self.stderr.is_empty() {
            transcript += &format!("[stderr]\n{}", self.stderr);
        }
        transcript + &format!("[status {}]\n", self.status)
    }

    #[track_caller]
    pub fn assert_output(&self, expected: Expect) {
        assert_text(&self.transcript(), expected);
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// One field of every diagnostic in JSON output.
    pub fn each(&self, field: &str) -> Vec<String> {
        self.json()["diagnostics"].as_array().unwrap().iter().map(|it| it[field].as_str().unwrap().into()).collect()
    }
}

/// What the HTML report says, without its style sheet and script.
pub fn report_body(page: &str) -> &str {
    let body = page.split_once("</style>").unwrap().1;
    body.split("<script>").next().unwrap()
}

/// Compares a whole text with its snapshot.
#[track_caller]
pub fn assert_text(text: &str, expected: Expect) {
    thread_local!(static COMPARED: RefCell<HashSet<(&'static Location<'static>, String)>> = RefCell::default());
    let text = with_fixed_names(text);
    // A loop compares the same text again. UPDATE_EXPECT would then rewrite the snapshot twice, and damage it.
    let comparison = (Location::caller(), text.clone());
    if COMPARED.with_borrow_mut(|compared| compared.insert(comparison)) {
        expected.assert_eq(&text);
    }
}

/// Replaces what differs in each run: temporary paths, ports and the time.
fn with_fixed_names(text: &str) -> String {
    let temporary = dunce::canonicalize(std::env::temp_dir()).unwrap();
    let folder = format!(r"{}/\.tmp\w{{6}}", regex::escape(temporary.to_str().unwrap()));
    let mut text = text.to_owned();
    for (pattern, name) in [
        (folder.as_str(), ""),
        // The same folder in a percent-encoded link.
        (r"file%3A%2F%2F[\w%]*%2Etmp\w{6}", "file%3A%2F%2F"),
        (r"\.podsight-\w{6}", ".podsight-TEMPORARY"),
        (r"127\.0\.0\.1:\d+", "127.0.0.1:PORT"),
        (r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "TIME"),
    ] {
        text = Regex::new(pattern).unwrap().replace_all(&text, name).into_owned();
    }
    text
}
