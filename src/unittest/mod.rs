//! Runs the suites of helm-unittest on our own renderer.
//!
//! | Module | Job |
//! |---|---|
//! | `discovery` | Which files are suites, and of which chart |
//! | `suite`, `assertion` | Reading a suite |
//! | `run` | One test: its rendering, and the documents that each assertion is about |
//! | `checks`, `path` | One assertion on those documents |
//! | `wording` | Saying what differs, without a Secret's value |
//! | `snapshots`, `coverage` | Snapshot files, and the branches that the tests run |

mod assertion;
mod checks;
mod coverage;
mod discovery;
mod path;
mod run;
mod snapshots;
mod suite;
mod wording;

use std::sync::Arc;

use rayon::prelude::*;

pub use self::coverage::Coverage;
pub use self::discovery::{DEFAULT_PATTERN, SuiteFile, is_suite, suites_below, suites_matching};
pub use self::snapshots::{SnapshotMode, Snapshots};
use self::suite::Suite;
use crate::model::{File, TestFailure, TestOutcome, TestResult};
use crate::secrets::Secrets;
use crate::workspace::Workspace;
use crate::yaml::Tree;

/// What running the suites of one file gives.
#[derive(Default)]
pub struct FileRun {
    pub results: Vec<TestResult>,
    /// The snapshot files of its suites, with what the tests would put in them. Nothing is written yet.
    pub snapshots: Vec<Snapshots>,
    pub coverage: Coverage,
}

pub fn run_file(workspace: &Workspace, file: &SuiteFile, mode: SnapshotMode, secrets: &Secrets) -> FileRun {
    let (mut run, mut is_partly_unread) = (FileRun::default(), false);
    for tree in file.file.stream.documents().iter().map(|it| &it.tree) {
        if tree.root().is_absent() && tree.errors().is_empty() {
            continue;
        }
        let suite = match Suite::read(file, tree) {
            Ok(suite) => suite,
            Err(failure) => {
                run.results.push(unreadable(tree, failure));
                is_partly_unread = true;
                continue;
            }
        };
        let path = Snapshots::path_of(file.file.path(), tree.root().get("snapshotId").text());
        let known = run.snapshots.iter().position(|it| it.path == path);
        let snapshots = match known {
            Some(at) => &mut run.snapshots[at],
            None => run.snapshots.push_mut(Snapshots::read(workspace, path, mode)),
        };
        let tests: Vec<_> = tree.root().get("tests").items().filter(|it| it.is_set()).collect();
        let runs: Vec<_> =
            tests.par_iter().map(|test| run::test(workspace, &suite, *test, snapshots, secrets)).collect();
        for test in runs {
            snapshots.record(&test.result, test.snapshots);
            run.coverage.add(test.reached);
            run.results.push(test.result);
        }
    }
    if is_partly_unread {
        run.snapshots.iter_mut().for_each(Snapshots::keep_all);
    }
    run
}

/// What the suites in the folder of its chart run of a template.
pub fn coverage_of(workspace: &Workspace, template: &File, secrets: &Secrets) -> Coverage {
    let mut coverage = Coverage::default();
    for file in suites_around(workspace, template) {
        if let Some(file) = SuiteFile::in_place(workspace, file) {
            coverage.merge(run_file(workspace, &file, SnapshotMode::Compare, secrets).coverage);
        }
    }
    coverage
}

/// The suites in the folder of the chart that `file` lies in.
pub fn suites_around(workspace: &Workspace, file: &File) -> Vec<Arc<File>> {
    let chart = workspace.reader().charts_around(file.path()).next();
    chart.and_then(|it| it.path().parent()).map(|folder| suites_below(workspace, folder)).unwrap_or_default()
}

/// A suite that cannot be read counts as one test that fails.
fn unreadable(tree: &Tree, failure: TestFailure) -> TestResult {
    let name = tree.root().get("suite").str().unwrap_or("the suite").to_owned();
    TestResult { place: failure.place.clone(), name, outcome: TestOutcome::Failed(vec![failure]) }
}
