//! Finds and runs Kyverno's test files in the PATHs.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::cli::args::TestArgs;
use crate::cli::load::Loaded;
use crate::model::TestResult;
use crate::report::kyverno_test::{self, FILE_NAME};
use crate::vfs::Disk;
use crate::workspace::Workspace;

pub fn run<'a>(args: &TestArgs, loaded: &'a Loaded) -> Vec<(&'a Workspace, TestResult)> {
    let mut files = BTreeMap::new();
    for path in args.paths.iter().map(|it| Disk::absolute(&loaded.names.working_directory, it)) {
        for workspace in &loaded.workspaces {
            let reader = workspace.reader();
            let named = reader.yaml_file(&path).filter(|it| kyverno_test::is_test(it));
            for file in named.into_iter().chain(reader.yaml_files_in(&path, |it| it.ends_with(FILE_NAME))) {
                files.entry(file.path().clone()).or_insert((workspace, file));
            }
        }
    }
    let runs = files.into_par_iter().map(|(_, (workspace, file))| (workspace, kyverno_test::run(workspace, &file)));
    runs.flat_map_iter(|(workspace, results)| results.into_iter().map(move |it| (workspace, it))).collect()
}
