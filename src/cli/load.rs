//! From the PATHs on the command line to workspaces. A PATH selects what is reported, not what is known.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::args::Inputs;
use super::names::{Names, STDIN};
use super::{Fatal, Status, terminal};
use crate::diagnostics;
use crate::model::Level;
use crate::model::overrides::Overrides;
use crate::model::{File, ReleaseSettings, Selection, guard};
use crate::project::{Loader, Plan, Root, SettingsResolver};
use crate::render::{NotDeployed, helm, other_tools};
use crate::secrets::Secrets;
use crate::vfs::{self, Buffers, Contents, Depth, Disk, Entry, Failure, FileSystem};
use crate::workspace::Workspace;
use crate::yaml::MAX_FILE_BYTES;

pub struct Loaded {
    pub names: Names,
    pub workspaces: Vec<Workspace>,
    /// The one that filled each workspace, unless files are isolated.
    pub loaders: Vec<Loader>,
    /// The files in the PATHs, in order.
    pub targets: Vec<Target>,
    /// The files in the PATHs that are not deployed, and so are no targets.
    pub passed_over: Vec<(Target, NotDeployed)>,
    /// The files in the PATHs that are encrypted or mark the project of another tool, each with what to say of it.
    pub not_followed: Vec<(Arc<Path>, String)>,
    pub failures: Vec<Failure>,
    pub resolver: Arc<SettingsResolver>,
}

pub struct Target {
    pub file: Arc<File>,
    /// An index into `Loaded::workspaces`.
    pub workspace: usize,
}

impl Loaded {
    pub fn secrets(&self) -> Secrets<'_> {
        Secrets::of_all(&self.workspaces)
    }

    /// Does `work` for each target, on every core. A panic costs only that file's result.
    pub fn each_target<T: Send>(&mut self, work: impl Fn(&Loaded, &Target) -> T + Sync) -> Vec<T> {
        let attempt = |target: &Target| {
            let path = target.file.path();
            guard::guarded(path, || work(self, target))
                .ok_or_else(|| Failure::new(path, "skipped because of a bug in podsight"))
        };
        let outcomes: Vec<_> = self.targets.par_iter().map(attempt).collect();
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

    /// Loads one workspace, and adds the files in `paths` as targets.
    fn add(&mut self, mut loader: Loader, plan: Plan, paths: &FxHashSet<Arc<Path>>) -> Result<(), Fatal> {
        let mut workspace = loader.workspace();
        loader.follow(plan, &mut workspace, &());
        let is_in_paths = |path: &Path| path.ancestors().any(|it| paths.contains(it));
        let own: Vec<&Arc<Path>> = loader.files().filter(|path| is_in_paths(path)).collect();
        // With wrong settings, the findings and fixes would not be those asked for.
        let problems = self.resolver.problems(own.iter().map(|path| &***path), |path| self.names.of(path));
        if !problems.is_empty() {
            return Err(Fatal(problems));
        }
        for path in own.iter().filter(|it| workspace.file(it).is_none_or(|file| !file.is_manifest())) {
            if let Some(message) = other_tools::of_project(path)
                && workspace.reader().evidence_on_folders(path).is_none()
            {
                self.not_followed.push(((*path).clone(), message));
            }
        }
        let first = self.targets.len();
        let files = own.into_iter().filter_map(|path| workspace.file(path).cloned());
        self.targets.extend(files.map(|file| Target { file, workspace: self.workspaces.len() }));
        let crds: BTreeSet<&PathBuf> =
            self.targets[first..].iter().flat_map(|it| it.file.settings.definition_paths()).collect();
        let matters = |it: &Failure| is_in_paths(&it.path) || crds.iter().any(|crds| it.path.starts_with(crds));
        for failure in loader.take_failures().into_iter().filter(matters) {
            if failure.is_locked {
                let message = "git-crypt has encrypted this. Unlock the repository to have it checked.";
                self.not_followed.push((failure.path.into(), message.to_owned()));
            } else {
                self.failures.push(failure);
            }
        }
        self.workspaces.push(workspace);
        self.loaders.push(loader);
        Ok(())
    }
}

pub fn reads_stdin(inputs: &Inputs) -> bool {
    inputs.paths.iter().any(|path| path == Path::new(STDIN))
}

/// `rules` are levels that win over those of any settings file.
pub fn load(inputs: &Inputs, rules: BTreeMap<String, Level>) -> Result<Loaded, Fatal> {
    let loaded = load_every_file(inputs, rules)?;
    loaded.check_environments(&inputs.environments)?;
    Ok(loaded.narrowed(inputs))
}

/// [`load`], for a comparison with an earlier commit. A PATH that is gone now may have been there then.
pub fn load_for_history(inputs: &Inputs, rules: BTreeMap<String, Level>) -> Result<Loaded, Fatal> {
    let with_lost_paths = |paths: &FxHashSet<Arc<Path>>| {
        let mut plans = plans(paths, inputs.isolated);
        for plan in &mut plans {
            for lost in Vec::from_iter(plan.named.extract_if(.., |path| Disk.entry(path) == Entry::Missing)) {
                let root = Root::around(&Disk, &lost, Depth::OwnFiles);
                if !plan.roots.contains(&root) {
                    plan.roots.push(root);
                }
            }
        }
        plans
    };
    Ok(load_as(inputs, rules, with_lost_paths)?.narrowed(inputs))
}

/// [`load`], which leaves it to the caller to check the names of the environments.
pub fn load_for_environments(inputs: &Inputs) -> Result<Loaded, Fatal> {
    Ok(load_as(inputs, BTreeMap::new(), |paths| plans(paths, inputs.isolated))?.narrowed(inputs))
}

/// [`load`], with the files that are not deployed among the targets.
pub fn load_every_file(inputs: &Inputs, rules: BTreeMap<String, Level>) -> Result<Loaded, Fatal> {
    load_as(inputs, rules, |paths| plans(paths, inputs.isolated))
}

/// [`load`], for printing objects without checking them.
pub fn load_to_print(inputs: &Inputs) -> Result<Loaded, Fatal> {
    let loaded = load_to_test(inputs)?;
    loaded.check_environments(&inputs.environments)?;
    Ok(loaded.narrowed(inputs))
}

/// [`load_every_file`], for running templates without checking their text.
pub fn load_to_test(inputs: &Inputs) -> Result<Loaded, Fatal> {
    let skimming = |plan| Plan { skims_templates: true, ..plan };
    load_as(inputs, BTreeMap::new(), |paths| plans(paths, inputs.isolated).into_iter().map(skimming).collect())
}

/// Takes `folder` for the root of a workspace, whatever lies around it.
pub fn load_folder(inputs: &Inputs, folder: &Path) -> Result<Loaded, Fatal> {
    if Disk.entry(folder) != Entry::Folder {
        return Err(format!("{} is not a folder", folder.display()).into());
    }
    let plan = |root: &Arc<Path>| Plan { roots: vec![Root::tree(root.clone())], ..Plan::default() };
    let inputs = Inputs { paths: vec![folder.to_owned()], ..inputs.clone() };
    Ok(load_as(&inputs, BTreeMap::new(), |paths| paths.iter().map(plan).collect())?.narrowed(&inputs))
}

fn load_as(
    inputs: &Inputs,
    rules: BTreeMap<String, Level>,
    plans: impl Fn(&FxHashSet<Arc<Path>>) -> Vec<Plan>,
) -> Result<Loaded, Fatal> {
    // This thread would otherwise only wait for the others. On one core there then are none.
    let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    let working_directory = env::current_dir().map_err(|error| format!("no working directory: {error}"))?;
    let absolute = |path: &PathBuf| Disk::absolute(&working_directory, path);
    let crds = Some(Vec::from_iter(inputs.crds.iter().map(absolute))).filter(|crds| !crds.is_empty());
    let release = Some(release(inputs, absolute)?);
    let schemas = Some(Vec::from_iter(inputs.schemas.iter().map(absolute))).filter(|schemas| !schemas.is_empty());
    if let Some(missing) = inputs.schemas.iter().find(|it| Disk.entry(&absolute(it)) != Entry::Folder) {
        return Err(format!("--schemas: {} is not a folder", missing.display()).into());
    }
    let flags = Overrides {
        kubernetes_version: inputs.kubernetes_version,
        rules,
        crds,
        schemas,
        release,
        selection: Some(Selection { environments: inputs.environments.clone(), includes_undeployed: inputs.all }),
        ..Overrides::default()
    };
    let (rule_ids, folders) =
        (diagnostics::rules().map(|rule| rule.id).collect(), vec![Arc::from(&*working_directory)]);
    let resolver = Arc::new(SettingsResolver::new(Arc::new(Disk), rule_ids, flags, Overrides::default(), folders));
    let paths: FxHashSet<Arc<Path>> = inputs.paths.iter().map(|path| absolute(path).into()).collect();

    let (workspaces, loaders, targets, failures) = Default::default();
    let mut loaded = Loaded {
        names: Names { working_directory },
        workspaces,
        loaders,
        targets,
        passed_over: Vec::new(),
        not_followed: Vec::new(),
        failures,
        resolver: resolver.clone(),
    };
    if reads_stdin(inputs) {
        if inputs.paths.len() > 1 {
            return Err("`-` reads standard input and cannot be combined with other paths".to_owned().into());
        }
        let name: Arc<Path> = Path::new(STDIN).into();
        let (loader, plan) =
            (Loader::new(standard_input(&name)?, resolver), Plan { named: vec![name.clone()], ..Plan::default() });
        loaded.add(loader, plan, &FxHashSet::from_iter([name]))?;
        return Ok(loaded);
    }
    let loader = Loader::new(Arc::new(Disk), resolver);
    for plan in plans(&paths) {
        loaded.add(loader.clone(), plan, &paths)?;
    }
    // Comparing paths by their parts takes several times as long as comparing these bytes, which sort the same.
    loaded.targets.sort_by_cached_key(|target| {
        let bytes = target.file.path().as_os_str().as_encoded_bytes().iter();
        bytes.map(|&byte| if std::path::is_separator(byte.into()) { 0 } else { byte }).collect::<Vec<u8>>()
    });
    loaded.targets.dedup_by(|a, b| a.file.path().as_os_str() == b.file.path().as_os_str());
    if inputs.isolated {
        isolate(&mut loaded, &loader);
    }
    Ok(loaded)
}

/// What the flags say of charts.
fn release(inputs: &Inputs, absolute: impl Fn(&PathBuf) -> PathBuf) -> Result<ReleaseSettings, Fatal> {
    for path in &inputs.values {
        let contents = Disk.entry(&absolute(path)).is_file().then(|| Disk.read(&absolute(path), MAX_FILE_BYTES));
        let Some(contents) = contents else { return Err(format!("--values: {} is not a file", path.display()).into()) };
        let text = contents.and_then(|it| vfs::text(&it.bytes).map(drop));
        text.map_err(|error| format!("--values: {}: {error}", path.display()))?;
    }
    // The text is not repeated, since it may hold a password.
    inputs.set.iter().try_for_each(|it| helm::check_assignments(it)).map_err(|reason| format!("--set: {reason}"))?;
    let (release_name, namespace) = (inputs.release_name.clone(), inputs.namespace.clone());
    let values = inputs.values.iter().map(absolute).collect();
    Ok(ReleaseSettings { values, set: inputs.set.clone(), release_name, namespace, ..ReleaseSettings::default() })
}

fn standard_input(name: &Arc<Path>) -> Result<Arc<dyn FileSystem>, Fatal> {
    let contents = Contents::read(io::stdin().lock(), MAX_FILE_BYTES).map_err(|error| format!("{STDIN}: {error}"))?;
    if contents.bytes.trim_ascii().is_empty() {
        terminal::warn(
            "standard input is empty, so nothing was checked. If a command before the pipe failed, \
             `set -o pipefail` makes the whole pipe fail",
        );
    }
    let buffers = Buffers::over(Arc::new(Disk));
    buffers.insert(name.clone(), move || contents.bytes.clone());
    Ok(Arc::new(buffers))
}

/// One plan for each workspace that the PATHs lie in.
fn plans(paths: &FxHashSet<Arc<Path>>, is_isolated: bool) -> Vec<Plan> {
    let mut by_root = BTreeMap::<Arc<Path>, Plan>::new();
    for path in paths {
        let entry = Disk.entry(path);
        let root = match entry {
            Entry::Folder => Root::around(&Disk, path, Depth::Subfolders),
            // A file outside any project may well lie in $HOME or /tmp, whose subfolders are no business of ours.
            _ => Root::around(&Disk, path.parent().unwrap_or(path), Depth::OwnFiles),
        };
        let plan = by_root.entry(root.folder.clone()).or_default();
        if !is_isolated && entry != Entry::Missing && !plan.roots.contains(&root) {
            plan.roots.push(root);
        }
        // A PATH counts even if git ignores it.
        if entry == Entry::Folder { plan.roots.push(Root::tree(path.clone())) } else { plan.named.push(path.clone()) }
    }
    by_root.into_values().collect()
}

/// Gives each target a workspace of its own, with nothing else in it but the CRDs and the inputs that it names. A patch
/// means nothing alone, so it also keeps the kustomization that applies it.
fn isolate(loaded: &mut Loaded, loader: &Loader) {
    // Targets with the same CRDs share them, compiled schemas included.
    let mut with_crds = BTreeMap::new();
    let shared = std::mem::take(&mut loaded.workspaces);
    for (at, target) in loaded.targets.iter_mut().enumerate() {
        let plan = Plan { crds: target.file.settings.definition_paths().cloned().collect(), ..Plan::default() };
        let start = with_crds.entry(plan.crds.clone()).or_insert_with(|| {
            let (mut loader, mut workspace) = (loader.clone(), loader.workspace());
            loader.follow(plan.clone(), &mut workspace, &());
            (loader, workspace)
        });
        let (mut loader, mut workspace) = start.clone();
        workspace.insert(target.file.clone());
        let around = &shared[target.workspace];
        if around.is_patch(target.file.path())
            && let Some(recipe) = around.recipe_in(around.nearest_unit(&target.file).folder())
        {
            workspace.insert(recipe.clone());
        }
        loader.follow(plan, &mut workspace, &());
        if around.is_patch(target.file.path()) {
            // The loader has read it again, as an input of the kustomization.
            workspace.insert(target.file.clone());
        }
        target.workspace = at;
        loaded.workspaces.push(workspace);
    }
}
