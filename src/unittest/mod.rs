//! Runs the suites of helm-unittest on our own renderer.
//!
//! | Module | Job |
//! |---|---|
//! | `discovery` | Which files are suites, and of which chart |
//! | `suite`, `assertion`, `keys` | Reading a suite |
//! | `run` | One test: its rendering, and the documents that each assertion is about |
//! | `checks`, `path`, `stand_ins` | One assertion on those documents |
//! | `wording` | Saying what differs, without a Secret's value |
//! | `snapshots`, `coverage` | Snapshot files, and the branches that the tests run |

mod assertion;
mod checks;
mod coverage;
mod discovery;
mod keys;
mod path;
mod run;
mod snapshots;
mod stand_ins;
mod suite;
mod wording;

use std::sync::Arc;

use rayon::prelude::*;

pub use self::coverage::Coverage;
pub use self::discovery::{DEFAULT_PATTERN, SuiteFile, is_suite, suites_below, suites_matching};
pub use self::keys::{Holds, holds, keys_of, path_in_set, unknown_keys};
pub use self::snapshots::{SnapshotMode, Snapshots};
use self::suite::Suite;
use crate::model::{File, TestFailure, TestOutcome, TestResult};
use crate::secrets::Secrets;
use crate::workspace::Workspace;
use crate::yaml::{Place, Tree};

pub struct Options {
    pub mode: SnapshotMode,
    /// Whether a key that helm-unittest does not know fails its suite.
    pub is_strict: bool,
    /// What takes the snapshots of these suites anew, for messages.
    pub update_command: String,
}

/// Where the chart stopped rendering, in a test that failed for that.
pub struct Halt {
    pub site: Place,
    /// Whether the chart is broken whatever its values are, as by a syntax error.
    pub is_of_chart: bool,
}

/// What running the suites of one file gives.
#[derive(Default)]
pub struct FileRun {
    pub results: Vec<(TestResult, Option<Halt>)>,
    /// The snapshot files of its suites, with what the tests would put in them. Nothing is written yet.
    pub snapshots: Vec<Snapshots>,
    pub coverage: Coverage,
}

pub fn run_file(workspace: &Workspace, file: &SuiteFile, options: &Options, secrets: &Secrets) -> FileRun {
    let (mut run, mut is_partly_unread) = (FileRun::default(), false);
    for tree in file.file.stream.documents().iter().map(|it| &it.tree) {
        if tree.root().is_absent() && tree.errors().is_empty() {
            continue;
        }
        let suite = match read_suite(file, tree, options) {
            Ok(suite) => suite,
            Err(failures) => {
                run.results.push((unreadable(tree, failures), None));
                is_partly_unread = true;
                continue;
            }
        };
        let path = Snapshots::path_of(file.file.path(), tree.root().get("snapshotId").text());
        let known = run.snapshots.iter().position(|it| it.path == path);
        let snapshots = match known {
            Some(at) => &mut run.snapshots[at],
            None => run.snapshots.push_mut(Snapshots::read(workspace, path, options.mode)),
        };
        let tests: Vec<_> = tree.root().get("tests").items().filter(|it| it.is_set()).collect();
        let runs: Vec<_> =
            tests.par_iter().map(|test| run::test(workspace, &suite, *test, snapshots, options, secrets)).collect();
        for test in runs {
            snapshots.record(&test.result, test.snapshots);
            run.coverage.add(test.traces.reached);
            run.results.push((test.result, test.traces.halt));
        }
    }
    if is_partly_unread {
        run.snapshots.iter_mut().for_each(Snapshots::keep_all);
    }
    run
}

fn read_suite<'a>(file: &SuiteFile<'a>, tree: &'a Arc<Tree>, options: &Options) -> Result<Suite<'a>, Vec<TestFailure>> {
    let suite = Suite::read(file, tree).map_err(|failure| vec![failure])?;
    let mut unknown = if options.is_strict { unknown_keys(tree) } else { Vec::new() };
    unknown.retain(|(value, _)| keys::fails_strict_run(*value));
    if unknown.is_empty() { Ok(suite) } else { Err(unknown.into_iter().map(|(_, failure)| failure).collect()) }
}

impl Options {
    /// `arguments` are those with which `podsight test` finds the same suites.
    pub fn new<'a>(mode: SnapshotMode, arguments: impl IntoIterator<Item = &'a str>) -> Self {
        let mut update_command = "podsight test --update-snapshot".to_owned();
        for word in arguments {
            let is_plain = word.chars().all(|it| it.is_alphanumeric() || "-_./".contains(it));
            update_command +=
                &if is_plain { format!(" {word}") } else { format!(" '{}'", word.replace('\'', "'\\''")) };
        }
        Self { mode, is_strict: false, update_command }
    }
}

/// What the suites in the folder of its chart run of a template. `None` if the chart does not render: if it is broken, or
/// if it stops in most tests, as it may while an action is half typed.
pub fn coverage_of(workspace: &Workspace, template: &File, secrets: &Secrets) -> Option<Coverage> {
    let (mut coverage, mut tests, mut halted) = (Coverage::default(), 0, 0);
    let options = Options::new(SnapshotMode::Compare, []);
    for file in suites_around(workspace, template) {
        let Some(file) = SuiteFile::in_place(workspace, file) else { continue };
        let run = run_file(workspace, &file, &options, secrets);
        if run.has_broken_chart() {
            return None;
        }
        tests += run.results.len();
        halted += run.results.iter().filter(|(_, halt)| halt.is_some()).count();
        coverage.merge(run.coverage);
    }
    (halted * 2 <= tests).then_some(coverage)
}

impl FileRun {
    pub fn has_broken_chart(&self) -> bool {
        self.results.iter().any(|(_, halt)| halt.as_ref().is_some_and(|it| it.is_of_chart))
    }
}

/// The suites in the folder of the chart that `file` lies in.
pub fn suites_around(workspace: &Workspace, file: &File) -> Vec<Arc<File>> {
    let chart = workspace.reader().charts_around(file.path()).next();
    chart.and_then(|it| it.path().parent()).map(|folder| suites_below(workspace, folder)).unwrap_or_default()
}

/// A suite that cannot be read counts as one test that fails.
fn unreadable(tree: &Tree, failures: Vec<TestFailure>) -> TestResult {
    let name = tree.root().get("suite").str().unwrap_or("the suite").to_owned();
    TestResult { place: failures[0].place.clone(), name, outcome: TestOutcome::Failed(failures) }
}
