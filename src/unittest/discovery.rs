//! Which files are suites, and which chart each one tests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobBuilder;

use crate::model::File;
use crate::vfs::Disk;
use crate::workspace::Workspace;

/// Where helm-unittest looks in a chart, unless it is told otherwise.
pub const DEFAULT_PATTERN: &str = "tests/*_test.yaml";

pub struct SuiteFile<'a> {
    pub file: Arc<File>,
    /// The `Chart.yaml` of the chart that it tests, and then those of the charts that this is rendered as a part of.
    pub charts: Vec<&'a Arc<File>>,
}

/// Whether a file has the shape of a suite, wherever it lies.
pub fn is_suite(file: &File) -> bool {
    let mut tests = file.stream.documents().iter().flat_map(|it| it.tree.root().get("tests").items());
    tests.any(|test| test.get("it").is_written() || test.get("asserts").is_written())
}

/// The files that `pattern` matches from the folder of a chart. `Err` says why it is no pattern.
pub fn suites_matching(workspace: &Workspace, chart: &Path, pattern: &str) -> Result<Vec<Arc<File>>, String> {
    let parts: Vec<&str> = pattern.split_inclusive('/').collect();
    let is_literal = |part: &&&str| part.ends_with('/') && !part.contains(['*', '?', '[', '{']);
    let (literal, rest) = parts.split_at(parts.iter().take_while(is_literal).count());
    let glob = GlobBuilder::new(&rest.concat()).literal_separator(true).build().map_err(|it| it.kind().to_string())?;
    let (folder, matcher) = (Disk::absolute(chart, &PathBuf::from(literal.concat())), glob.compile_matcher());
    let is_match = |path: &Path| path.strip_prefix(&folder).is_ok_and(|inside| matcher.is_match(inside));
    Ok(workspace.reader().yaml_files_in(&folder, is_match))
}

/// The files in and below `folder` that have the shape of a suite and lie in a chart.
pub fn suites_below(workspace: &Workspace, folder: &Path) -> Vec<Arc<File>> {
    let reader = workspace.reader();
    let may_be_suite = |path: &Path| reader.charts_around(path).next().is_some() && !reader.is_chart_template(path);
    let mut files = reader.yaml_files_in(folder, may_be_suite);
    files.retain(|file| is_suite(file));
    files
}

impl<'a> SuiteFile<'a> {
    /// As a test of the chart that it lies in. `None` outside of charts.
    pub fn in_place(workspace: &'a Workspace, file: Arc<File>) -> Option<Self> {
        let charts: Vec<_> = workspace.reader().charts_around(file.path()).collect();
        (!charts.is_empty()).then_some(Self { file, charts })
    }

    pub(super) fn outermost(&self) -> &'a File {
        self.charts[self.charts.len() - 1]
    }

    /// The names of the charts, from the outermost to the one that is tested.
    pub(super) fn chart_names(&self) -> Vec<String> {
        let name = |chart: &&Arc<File>| Some(chart.recipe()?.object().root().get("name").text().to_owned());
        self.charts.iter().rev().filter_map(name).collect()
    }
}
