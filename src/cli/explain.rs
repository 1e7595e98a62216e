//! `podsight explain`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::args::{ExplainArgs, Format};
use super::load::{Loaded, Target};
use super::terminal::Output;
use super::{Fatal, Status, json, load};
use crate::ide::explain::{self, Report};
use crate::workspace::{File, Standing, disk};

pub fn run(args: &ExplainArgs) -> Result<Status, Fatal> {
    let mut loaded = load::load(&args.inputs, Default::default())?;
    let paths = args.inputs.paths.iter().map(|path| disk::absolute(&loaded.names.working_directory, path));
    let paths: FxHashSet<PathBuf> = paths.collect();
    let is_scope = |target: &Target| {
        target
            .file
            .kustomization()
            .is_some_and(|own| paths.contains(&*own.folder) || paths.contains(&**target.file.path()))
    };
    // A PATH that holds a kustomization stands for what that builds, not for the files in it.
    let scopes: FxHashSet<PathBuf> = loaded
        .targets
        .iter()
        .filter(|it| is_scope(it))
        .filter_map(|it| Some(it.file.path().parent()?.to_owned()))
        .collect();
    let is_listed = |target: &Target| {
        scopes.is_empty() || target.file.path().ancestors().any(|it| paths.contains(it) && !scopes.contains(it))
    };
    let is_plain = |loaded: &Loaded, it: &Target| loaded.workspaces[it.workspace].standing(&it.file) == Standing::Plain;
    let mut reports = loaded.each_target(|loaded, target| {
        let (workspace, name) = (&loaded.workspaces[target.workspace], |path: &Path| loaded.names.of(path));
        match target.file.kustomization().filter(|_| is_scope(target)) {
            Some(own) => Some(explain::report_build(workspace, workspace.build(&own.folder)?, &name)),
            None => (is_plain(loaded, target) && is_listed(target))
                .then(|| explain::report(workspace, &[&target.file], &name)),
        }
    });
    let mut built: BTreeMap<usize, Vec<&File>> = BTreeMap::new();
    for target in loaded.targets.iter().filter(|it| !is_scope(it) && !is_plain(&loaded, it) && is_listed(it)) {
        built.entry(target.workspace).or_default().push(&target.file);
    }
    let shown: FxHashSet<String> = scopes.iter().map(|folder| loaded.names.of(folder)).collect();
    for (workspace, files) in built {
        reports.push(Some(
            explain::report(&loaded.workspaces[workspace], &files, &|path| loaded.names.of(path))
                .without_scopes(&shown),
        ));
    }
    let report: Report = reports.into_iter().flatten().collect();
    Output::Stdout.write(&match args.format {
        Format::Text => report.text(),
        Format::Json => json::document(&report)?,
    })?;
    Ok(loaded.finish(Status::Clean))
}
