//! Finds and runs the suites of the charts in the PATHs, and writes their snapshots.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::coverage;
use crate::cli::Fatal;
use crate::cli::args::{TestArgs, TestFormat};
use crate::cli::load::{Loaded, Target};
use crate::cli::terminal::count;
use crate::model::{File, TestResult};
use crate::render::helm::CHART_FILE;
use crate::secrets::Secrets;
use crate::unittest::{self, Coverage, DEFAULT_PATTERN, Options, SnapshotMode, SuiteFile};
use crate::vfs::Disk;
use crate::workspace::Workspace;

#[derive(Default)]
pub struct ChartTests<'a> {
    pub results: Vec<(&'a Workspace, TestResult)>,
    /// Of the charts that have suites, if it is asked for.
    pub coverage: Vec<coverage::Template>,
    /// Sentences on what was written, and on what was not run.
    pub notes: Vec<String>,
}

/// By the path of the suite and that of its chart. Several charts may share a suite.
type Suites<'a> = BTreeMap<(Arc<Path>, &'a Path), (&'a Workspace, SuiteFile<'a>)>;

pub fn run<'a>(args: &TestArgs, loaded: &'a Loaded, secrets: &Secrets) -> Result<ChartTests<'a>, Fatal> {
    let mut tests = ChartTests::default();
    let suites = find(args, loaded, &mut tests.notes)?;
    let mode = if args.update_snapshot { SnapshotMode::Update } else { SnapshotMode::Compare };
    let paths: Vec<_> = args.paths.iter().map(|it| it.to_string_lossy()).collect();
    let named = if paths == ["."] { &[] } else { &paths[..] };
    let arguments = named.iter().map(|it| &**it).chain(args.patterns.iter().flat_map(|it| ["--file", it]));
    let options = Options { is_strict: args.strict, ..Options::new(mode, arguments) };
    let runs: Vec<_> = suites
        .par_iter()
        .map(|(_, (workspace, file))| unittest::run_file(workspace, file, &options, secrets))
        .collect();

    let (mut all_coverage, mut broken_charts) = (Coverage::default(), BTreeSet::new());
    for (((_, chart), (workspace, _)), run) in suites.iter().zip(runs) {
        if run.has_broken_chart() {
            broken_charts.insert(*chart);
        }
        for snapshots in &run.snapshots {
            let Some((text, changed)) = snapshots.rewritten() else { continue };
            let name = loaded.names.of(&snapshots.path);
            Disk::store(&snapshots.path, text.as_bytes()).map_err(|error| format!("{name}: {error}"))?;
            tests.notes.push(match mode {
                SnapshotMode::Update => format!("Updated {} in {name}.", count(changed, "snapshot")),
                SnapshotMode::Compare => {
                    format!("Wrote {} to {name}. Read and commit it.", count(changed, "new snapshot"))
                }
            });
        }
        all_coverage.merge(run.coverage);
        tests.results.extend(run.results.into_iter().map(|(result, _)| (*workspace, result)));
    }
    if args.coverage || args.format == TestFormat::Lcov {
        let charts: BTreeMap<&Path, &Workspace> = suites.iter().map(|((_, chart), it)| (*chart, it.0)).collect();
        for (chart, workspace) in charts {
            if broken_charts.contains(chart) {
                tests
                    .notes
                    .push(format!("No coverage for {}, since the chart does not render.", loaded.names.of(chart)));
                continue;
            }
            for file in workspace.reader().own_templates(chart) {
                tests.coverage.push(coverage::Template::new(loaded, &file, &all_coverage, secrets));
            }
        }
    }
    Ok(tests)
}

fn find<'a>(args: &TestArgs, loaded: &'a Loaded, notes: &mut Vec<String>) -> Result<Suites<'a>, Fatal> {
    let paths: Vec<_> = args.paths.iter().map(|it| Disk::absolute(&loaded.names.working_directory, it)).collect();
    let patterns = if args.patterns.is_empty() { &[DEFAULT_PATTERN.to_owned()] } else { &args.patterns[..] };
    let mut suites = Suites::new();
    let mut add = |workspace: &'a Workspace, file: Arc<File>, inside: &Path| {
        let mut charts: Vec<_> = workspace.reader().charts_around(inside).collect();
        // A subchart that is named is tested by itself, and otherwise as a part of its parent.
        if let Some(named) = charts.iter().position(|chart| paths.iter().any(|it| chart.path().parent() == Some(it))) {
            charts.truncate(named + 1);
        }
        let Some(&chart) = charts.first() else { return };
        suites.insert((file.path().clone(), chart.path()), (workspace, SuiteFile { file, charts }));
    };
    for Target { file, workspace } in &loaded.targets {
        let workspace = &loaded.workspaces[*workspace];
        if file.path().ends_with(CHART_FILE)
            && let Some(folder) = file.path().parent()
        {
            for pattern in patterns {
                let found = unittest::suites_matching(workspace, folder, pattern)
                    .map_err(|reason| format!("--file: {reason}"))?;
                found.into_iter().for_each(|suite| add(workspace, suite, file.path()));
            }
        }
    }

    // A file that is named is run, and so is each suite in a folder that lies inside its chart.
    let mut others = Vec::new();
    for (path, workspace) in paths.iter().flat_map(|path| loaded.workspaces.iter().map(move |it| (path, it))) {
        let reader = workspace.reader();
        let is_inside_chart = reader.charts_around(path).next().is_some() && !reader.is_chart(path);
        let named = reader
            .yaml_file(path)
            .filter(|it| unittest::is_suite(it) || path.to_string_lossy().ends_with("_test.yaml"));
        for file in named.into_iter().chain(unittest::suites_below(workspace, path)) {
            let own = file.path().clone();
            if is_inside_chart { add(workspace, file, &own) } else { others.push(own) }
        }
    }
    others.retain(|other| suites.keys().all(|(path, _)| path != other));
    if args.patterns.is_empty()
        && let Some(first) = others.first()
    {
        let (files, name) = (count(others.len(), "suite"), loaded.names.of(first));
        notes.push(format!(
            "Not run: {files} outside of a chart's {DEFAULT_PATTERN}, such as {name}. Name them with --file."
        ));
    }
    suites.retain(|(path, _), (workspace, file)| {
        let is_on = workspace.reader().is_on_by_default(&file.charts);
        if !is_on {
            notes.push(format!(
                "Not run: {}, since the parent chart has this subchart switched off.",
                loaded.names.of(path)
            ));
        }
        is_on
    });
    Ok(suites)
}
