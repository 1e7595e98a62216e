//! From the PATHs on the command line to workspaces. A PATH selects what is reported, not what is known.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io, ptr};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::args::Inputs;
use super::names::{Names, STDIN};
use super::{Fatal, Status, definitions, terminal};
use crate::diagnostics;
use crate::workspace::disk::{self, Failure, Source};
use crate::workspace::listing::{self, Depth};
use crate::workspace::settings::{Level, Overrides, Settings};
use crate::workspace::settings_file::{SettingsFile, SettingsFiles};
use crate::workspace::{File, Workspace, guard, kustomize};

/// How many files one core takes at a time.
const LARGEST_BATCH: usize = 256;

pub struct Loaded {
    pub names: Names,
    pub workspaces: Vec<Workspace>,
    /// The files to report on, in order of their paths.
    pub targets: Vec<Target>,
    pub failures: Vec<Failure>,
}

pub struct Target {
    pub file: Arc<File>,
    /// An index into `Loaded::workspaces`.
    pub workspace: usize,
}

impl Loaded {
    /// Does `work` for each target, on every core. A panic costs only that file's result.
    pub fn each_target<T: Send>(&mut self, work: impl Fn(&Loaded, &Target) -> T + Sync) -> Vec<T> {
        let size = (self.targets.len() / (8 * rayon::current_num_threads())).clamp(1, LARGEST_BATCH);
        let batches = self.targets.par_chunks(size);
        let outcomes: Vec<_> =
            batches.flat_map_iter(|batch| by_kind(batch, |it| guarded(it.file.path(), || work(self, it)))).collect();
        outcomes.into_iter().filter_map(|outcome| outcome.map_err(|failure| self.failures.push(failure)).ok()).collect()
    }

    /// Names the files that failed, and gives the status that the run ends with.
    pub fn finish(mut self, status: Status) -> Status {
        self.failures.sort_by(|a, b| a.path.cmp(&b.path));
        self.failures.dedup_by(|a, b| a.path == b.path);
        for failure in &self.failures {
            terminal::complain(&format!("{}: {}", self.names.of(&failure.path), failure.reason));
        }
        let status = if self.failures.is_empty() { status } else { Status::CouldNotRun };
        // The process is about to end, and freeing every tree would take a good part of the run.
        std::mem::forget(self);
        status
    }
}

/// Does `work` for the files of one kind after another, which keeps each kind's rules in the processor's cache.
/// The results are in the order of `batch`.
fn by_kind<T>(batch: &[Target], work: impl Fn(&Target) -> T) -> impl Iterator<Item = T> {
    let mut order: Vec<_> = batch.iter().enumerate().collect();
    order.sort_by_cached_key(|(_, it)| it.file.objects().next().and_then(|it| it.known_kind()).map(ptr::from_ref));
    let mut results: Vec<_> = order.into_iter().map(|(at, target)| (at, work(target))).collect();
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result)
}

/// Why a file is read, from the weakest claim to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It is in the workspace, but outside every PATH.
    Context,
    InNamedFolder,
    Named,
}

/// The files of one workspace, in order and each once.
type Members = Vec<(Arc<Path>, Role)>;

pub fn reads_stdin(inputs: &Inputs) -> bool {
    inputs.paths.iter().any(|path| path == Path::new(STDIN))
}

/// `rules` are levels that win over those of any settings file.
pub fn load(inputs: &Inputs, rules: BTreeMap<String, Level>) -> Result<Loaded, Fatal> {
    // This thread would otherwise only wait for the others. On one core there then are none.
    let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    let working_directory = env::current_dir().map_err(|error| format!("no working directory: {error}"))?;
    let names = Names { working_directory };
    let mut failures = Vec::new();
    let groups = match (reads_stdin(inputs), inputs.paths.len()) {
        (true, 1) => vec![Members::from([(Path::new(STDIN).into(), Role::Named)])],
        (true, _) => return Err("`-` reads standard input and cannot be combined with other paths".to_owned().into()),
        (false, _) => discover(inputs, &names.working_directory, &mut failures),
    };

    let mut configurer = Configurer::new(inputs, rules, &names);
    let mut wanted = Vec::new();
    for (workspace, members) in groups.iter().enumerate() {
        for &(ref path, role) in members {
            wanted.extend(configurer.settings(path, role).map(|settings| (workspace, path, role, settings)));
        }
    }
    configurer.finish()?;

    let mut crds = vec![BTreeSet::new(); groups.len()];
    for (workspace, _, _, settings) in wanted.iter().filter(|(_, _, role, _)| *role != Role::Context) {
        crds[*workspace].extend(&settings.crds);
    }
    let mut bases = BTreeMap::new();
    let mut workspaces: Vec<Workspace> = (crds.into_iter())
        .map(|paths| bases.entry(paths).or_insert_with_key(|paths| definitions::base(paths, &mut failures)).clone())
        .collect();
    // Indexing each file as soon as it is parsed is slower: the two then push each other's code out of the cache.
    let files: Vec<_> =
        wanted.par_iter().map(|(_, path, role, settings)| read(path, *role, settings, &names)).collect();
    let mut targets = Vec::new();
    for ((workspace, _, role, _), file) in wanted.into_iter().zip(files) {
        match file {
            Ok(Some(file)) => {
                workspaces[workspace].insert(file.clone());
                targets.extend((role != Role::Context).then_some(Target { file, workspace }));
            }
            Err(failure) if role != Role::Context => failures.push(failure),
            Ok(None) | Err(_) => {}
        }
    }
    let listed = targets.len();
    for (at, (workspace, members)) in workspaces.iter_mut().zip(&groups).enumerate() {
        for file in read_named(workspace, &mut configurer) {
            let is_reported = members
                .binary_search_by(|(path, _)| (**path).cmp(file.path()))
                .is_ok_and(|found| members[found].1 != Role::Context)
                && configurer.settings(file.path(), Role::Context).is_some();
            targets.extend(is_reported.then_some(Target { file, workspace: at }));
        }
    }
    if groups.len() > 1 || targets.len() > listed {
        targets.sort_by(|a, b| a.file.path().cmp(b.file.path()));
        targets.dedup_by(|a, b| a.file.path() == b.file.path());
    }
    Ok(Loaded { names, workspaces, targets, failures })
}

/// Adds what the workspace's kustomizations name and no listing found, and returns the files that are new.
fn read_named(workspace: &mut Workspace, configurer: &mut Configurer) -> Vec<Arc<File>> {
    let mut added = Vec::new();
    loop {
        let unknown = workspace.named_paths().filter(|(path, _)| !workspace.knows(path));
        let found: Vec<_> = unknown.map(|(path, role)| (path.clone(), kustomize::probe(path, role))).collect();
        if found.is_empty() {
            return added;
        }
        let mut wanted = Vec::new();
        for (path, (unparsed, yaml)) in found {
            workspace.set_unparsed(&path, unparsed);
            let yaml = yaml.filter(|path| workspace.file(path).is_none());
            wanted.extend(yaml.map(|path| (configurer.settings(&path, Role::Context).unwrap_or_default(), path)));
        }
        let files: Vec<_> = wanted
            .par_iter()
            .filter_map(|(settings, path)| read(path, Role::Named, settings, configurer.names).ok()?)
            .collect();
        files.iter().for_each(|file| workspace.insert(file.clone()));
        added.extend(files);
    }
}

/// The files of each workspace that the PATHs lie in.
fn discover(inputs: &Inputs, working_directory: &Path, failures: &mut Vec<Failure>) -> Vec<Members> {
    let mut by_root = BTreeMap::<PathBuf, (Depth, Members)>::new();
    let mut listed = FxHashSet::default();
    for path in &inputs.paths {
        let path = disk::absolute(working_directory, path);
        let is_folder = match fs::metadata(&path) {
            Ok(metadata) => metadata.is_dir(),
            Err(error) => {
                failures.push(Failure::new(&path, error));
                continue;
            }
        };
        let folder = if is_folder { &path } else { path.parent().unwrap_or(&path) };
        let (root, depth) = match listing::project_root(folder) {
            Some(root) => (root, Depth::Subfolders),
            None if is_folder => (folder, Depth::Subfolders),
            // A file outside any project may well lie in $HOME or /tmp, whose subfolders are no business of ours.
            None => (folder, Depth::OwnFiles),
        };
        let (deepest, members) = by_root.entry(root.to_owned()).or_insert((depth, Members::new()));
        *deepest = depth.max(*deepest);
        if !is_folder {
            members.push((path.into(), Role::Named));
        } else if listed.insert(path.clone()) {
            let entries =
                if path == root { listing::list_in_parallel(root) } else { listing::list(&path, Depth::Subfolders) };
            for entry in entries {
                match entry {
                    Ok(file) => members.push((file, Role::InNamedFolder)),
                    Err(failure) => failures.push(failure),
                }
            }
        }
    }
    let mut groups = Vec::new();
    for (root, (depth, mut members)) in by_root {
        if !inputs.isolated && !listed.contains(&root) {
            let entries = match depth {
                Depth::Subfolders => listing::list_in_parallel(&root),
                Depth::OwnFiles => listing::list(&root, depth),
            };
            members.extend(entries.into_iter().flatten().map(|file| (file, Role::Context)));
        }
        // Each listing is in order already, so this only merges them.
        if inputs.paths.len() > 1 || !listed.contains(&root) {
            members.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
            members.dedup_by(|a, b| a.0 == b.0);
        }
        match inputs.isolated {
            true => groups.extend(members.into_iter().map(|member| vec![member])),
            false => groups.push(members),
        }
    }
    groups
}

fn read(path: &Arc<Path>, role: Role, settings: &Arc<Settings>, names: &Names) -> Result<Option<Arc<File>>, Failure> {
    let source = match path.as_os_str() == STDIN {
        true => Source::read(io::stdin().lock(), 0),
        false => Source::open(names.shortest(path)),
    };
    let is_unread = !matches!(source, Ok(Source::Text(_)));
    if role != Role::Named && is_unread && disk::is_stray_json(path) {
        return Ok(None);
    }
    let source = source.map_err(|error| Failure::new(path, error))?;
    if path.as_os_str() == STDIN && matches!(&source, Source::Text(text) if text.trim().is_empty()) {
        terminal::warn(
            "standard input is empty, so nothing was checked. If a command before the pipe failed, \
             `set -o pipefail` makes the whole pipe fail",
        );
    }
    if role != Role::Named && !source.may_be_manifest(path) {
        return Ok(None);
    }
    guarded(path, || Some(Arc::new(File::new(source.parse(path.clone()), settings.clone()))))
}

fn guarded<T>(path: &Path, work: impl FnOnce() -> T) -> Result<T, Failure> {
    guard::guarded(path, work).ok_or_else(|| Failure::new(path, "skipped because of a bug in podsight"))
}

/// Gives each file its settings: the flags, over its nearest `podsight.toml`.
struct Configurer<'a> {
    names: &'a Names,
    flags: Overrides,
    files: SettingsFiles,
    /// By the path of the settings file, so that the files under one share their `Settings`.
    settings: FxHashMap<Option<PathBuf>, Arc<Settings>>,
    broken: BTreeMap<PathBuf, Arc<SettingsFile>>,
}

impl<'a> Configurer<'a> {
    fn new(inputs: &Inputs, rules: BTreeMap<String, Level>, names: &'a Names) -> Configurer<'a> {
        let crds: Vec<_> = inputs.crds.iter().map(|path| disk::absolute(&names.working_directory, path)).collect();
        let crds = Some(crds).filter(|crds| !crds.is_empty());
        Configurer {
            names,
            flags: Overrides { kubernetes_version: inputs.kubernetes_version, rules, crds, ..Overrides::default() },
            files: SettingsFiles::new(diagnostics::rules().map(|rule| rule.id).collect()),
            settings: FxHashMap::default(),
            broken: BTreeMap::new(),
        }
    }

    /// `None` for an excluded file.
    fn settings(&mut self, path: &Path, role: Role) -> Option<Arc<Settings>> {
        let folder = path.parent().filter(|_| path.is_absolute()).unwrap_or(&self.names.working_directory);
        let nearest = self.files.nearest(folder);
        if let Some(file) = &nearest {
            if role != Role::Context && !file.problems.is_empty() {
                self.broken.insert(file.path.clone(), file.clone());
            }
            if file.excludes(path) == Some(true) {
                return None;
            }
        }
        let settings = self.settings.entry(nearest.as_ref().map(|file| file.path.clone())).or_insert_with(|| {
            Arc::new(nearest.map_or_else(|| self.flags.settings(), |file| self.flags.over(&file.overrides).settings()))
        });
        Some(settings.clone())
    }

    /// Stops the run if a reported file's settings are wrong: findings and fixes would not be those asked for.
    fn finish(&self) -> Result<(), Fatal> {
        let mut reasons = Vec::new();
        for (path, file) in &self.broken {
            let name = self.names.of(path);
            reasons.extend(file.problems.iter().map(|it| format!("{name}:{}: {}", it.line, it.message)));
        }
        if reasons.is_empty() { Ok(()) } else { Err(Fatal(reasons)) }
    }
}
