//! Which kustomizations use which files, and the units that follow from that.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::charts;
use super::kustomization::{field, has_kustomization_name};
use super::lazy::LazyBuild;
use super::{
    FILE_NAMES, Kustomization, KustomizeFile, PathUse, build, fragment, output, patch_target, schema, unlisted,
};
use crate::model::helm::ChartValues;
use crate::model::{
    Change, File, Files, Need, Output, PatchSchema, Problem, Remote, Renderer, SharedMap, Unit, Workspace,
};
use crate::schema::{Schema, Version};
use crate::vfs::Entry;
use crate::yaml::Place;
use crate::yaml::{Document, Tree};

/// What a kustomization does with a path, and its folder.
type User = (PathUse, Arc<Path>);

#[derive(Clone, Default)]
pub struct Kustomize {
    /// For each named path, the kustomizations that name it, in order.
    users: SharedMap<Arc<Path>, Arc<Vec<User>>>,
    /// By folder. A change empties the cells of the builds that it affects, in that snapshot alone.
    builds: SharedMap<Arc<Path>, LazyBuild>,
    /// Files that give orders to a merge, such as `$patch`.
    with_directives: imbl::HashSet<Arc<Path>>,
    /// Whether any kustomization has named a chart. Until one does, no change has to be held against them.
    has_charts: bool,
    revision: u64,
}

impl Kustomize {
    fn users<'a>(&'a self, path: &Path) -> impl Iterator<Item = &'a User> + use<'a> {
        let users = if self.users.is_empty() { None } else { self.users.get(path) };
        users.into_iter().flat_map(|users| users.iter())
    }

    fn includers(&self, folder: &Path) -> impl Iterator<Item = &Arc<Path>> {
        self.users(folder).take_while(|(usage, _)| *usage == PathUse::Resource).map(|(_, user)| user)
    }

    /// `folders` and all that include them, nearest first.
    fn with_includers<'a>(&'a self, folders: impl Iterator<Item = &'a Arc<Path>>) -> Vec<&'a Arc<Path>> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<_> = folders.filter(|folder| seen.insert(*folder)).collect();
        let mut next = 0;
        while let Some(&folder) = found.get(next) {
            found.extend(self.includers(folder).filter(|user| seen.insert(*user)));
            next += 1;
        }
        found
    }

    /// The folders of the kustomizations that name one of `files`, and of all that include those.
    pub(super) fn all_users<'a>(&'a self, files: &[&Path]) -> Vec<&'a Arc<Path>> {
        self.with_includers(files.iter().flat_map(|path| self.users(path)).map(|(_, user)| user))
    }

    /// The folders of the kustomizations that name `file` as a resource or a patch, or that it is.
    pub(super) fn direct_users<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Arc<Path>> {
        let users = self.users(file.path()).take_while(|(usage, _)| *usage <= PathUse::Config);
        users.map(|(_, user)| user).chain(file.kustomization().map(|it| &it.folder))
    }

    fn unit<'a>(&'a self, workspace: &Workspace, folder: &Path) -> Option<&'a Unit> {
        self.builds.get(folder)?.get(workspace)
    }

    /// Forgets the builds that read `path`, which may be a kustomization's folder. `edited` is that path, if it
    /// is a file that was there before and still is.
    fn invalidate(&mut self, path: &Path, edited: Option<&Arc<Path>>) {
        let own = self.builds.get_key_value(path).map(|(folder, _)| folder);
        let direct = self.users(path).map(|(_, user)| user).chain(own);
        for folder in self.with_includers(direct).into_iter().cloned().collect::<Vec<_>>() {
            if let Some(build) = self.builds.get_mut(&folder) {
                build.invalidate(edited);
            }
        }
    }

    fn set_kustomization(&mut self, folder: &Path, file: Option<&Arc<File>>) {
        let folder: Arc<Path> = folder.into();
        let old = match file {
            Some(file) => self.builds.insert(folder.clone(), LazyBuild::new(file.clone())),
            None => self.builds.remove(&folder),
        };
        fn links(file: Option<&Arc<File>>) -> FxHashSet<(&Arc<Path>, PathUse)> {
            let links = file.and_then(|file| file.kustomization()).into_iter().flat_map(Kustomization::links_with_uses);
            links.map(|(link, usage)| (&link.path, usage)).collect()
        }
        let (before, after) = (links(old.as_ref().map(|it| &it.file)), links(file));
        for (path, usage) in before.difference(&after) {
            let users = Arc::make_mut(self.users.entry((*path).clone()).or_default());
            if let Ok(at) = users.binary_search(&(*usage, folder.clone())) {
                users.remove(at);
            }
            if users.is_empty() {
                self.users.remove(*path);
            }
        }
        for (path, usage) in after.difference(&before) {
            self.has_charts |= *usage == PathUse::Chart;
            let (users, user) =
                (Arc::make_mut(self.users.entry((*path).clone()).or_default()), (*usage, folder.clone()));
            if let Err(at) = users.binary_search(&user) {
                users.insert(at, user);
            }
        }
        self.revision += u64::from(before != after || old.is_some() != file.is_some());
        self.invalidate(&folder, None);
    }

    /// Whether a file that no kustomization names is a patch all the same.
    fn is_stray_patch(&self, workspace: &Workspace, path: &Path) -> bool {
        if !self.with_directives.is_empty() && self.with_directives.contains(path) {
            return true;
        }
        let mut folders = path.ancestors().skip(1).take(if self.builds.is_empty() { 0 } else { 3 });
        let distance = folders.position(|it| self.builds.contains_key(it));
        match (distance, fragment::has_patch_name(path)) {
            (None, false) => false,
            (Some(_), true) => true,
            (Some(0), false) => workspace.file(path).is_some_and(|it| it.is_incomplete() || it.lacks_required_field()),
            _ => workspace.file(path).is_some_and(|it| it.is_incomplete()),
        }
    }
}

/// The folders of the kustomizations that name a file, and of all that include those.
pub fn folders_using<'a>(workspace: &'a Workspace, file: &Path) -> Vec<&'a Arc<Path>> {
    workspace.renderer::<Kustomize>().all_users(&[file])
}

/// The outermost builds that render the chart in `folder`.
pub fn units_with_chart<'a>(workspace: &'a Workspace, folder: &Path) -> Vec<&'a Unit> {
    let own = workspace.renderer::<Kustomize>();
    let users = own.users(folder).filter(|(usage, _)| *usage == PathUse::Chart).map(|(_, user)| user);
    let roots: BTreeSet<_> =
        own.with_includers(users).into_iter().filter(|it| own.includers(it).next().is_none()).collect();
    roots.into_iter().filter_map(|folder| own.unit(workspace, folder)).collect()
}

/// The kustomization of a folder.
pub fn file_in<'a>(workspace: &'a Workspace, folder: &Path) -> Option<&'a Arc<File>> {
    workspace.renderer::<Kustomize>().recipe_in(folder)
}

impl Renderer for Kustomize {
    fn boxed_clone(&self) -> Box<dyn Renderer> {
        Box::new(self.clone())
    }

    fn update(&mut self, files: &Files, path: &Path, change: Change) {
        let file = files.get(path).filter(|_| change != Change::Asset);
        match file.filter(|file| file.objects().any(|object| fragment::has_directives(object))) {
            Some(file) => _ = self.with_directives.insert(file.path().clone()),
            None if change != Change::Asset && !self.with_directives.is_empty() => {
                _ = self.with_directives.remove(path)
            }
            None => {}
        }
        if let Some(folder) = path.parent().filter(|_| change != Change::Asset && has_kustomization_name(path)) {
            let mut candidates = FILE_NAMES.iter().filter_map(|name| files.get(&*folder.join(name)));
            self.set_kustomization(folder, candidates.find(|file| file.kustomization().is_some()));
        }
        let is_chart = |folder: &&Path| self.users(folder).any(|(usage, _)| *usage == PathUse::Chart);
        for chart in
            Vec::from_iter(path.ancestors().skip(1).take(if self.has_charts { usize::MAX } else { 0 }).filter(is_chart))
        {
            self.invalidate(chart, None);
        }
        if self.wants(path) {
            self.invalidate(path, file.filter(|_| change == Change::Edited).map(|file| file.path()));
        }
    }

    fn revision(&self) -> u64 {
        self.revision
    }

    fn wanted_paths(&self) -> Box<dyn Iterator<Item = (&Arc<Path>, Need)> + '_> {
        Box::new(self.users.iter().filter_map(|(path, users)| Some((path, users.first()?.0.need()))))
    }

    fn wants(&self, path: &Path) -> bool {
        self.users(path).next().is_some()
    }

    fn claims(&self, workspace: &Workspace, file: &File) -> bool {
        workspace.is_pending(file.path())
            || self.direct_users(file).next().is_some()
            || self.is_stray_patch(workspace, file.path())
    }

    fn units_of<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> Vec<&'a Unit> {
        let all = self.with_includers(self.direct_users(file));
        if all.is_empty() || workspace.is_pending(file.path()) {
            return vec![self.as_written(workspace, file)];
        }
        let mut roots: BTreeSet<_> = all.into_iter().filter(|it| self.includers(it).next().is_none()).collect();
        if roots.is_empty() {
            // All that include it lie on a cycle.
            roots.extend(self.direct_users(file));
        }
        roots.into_iter().filter_map(|folder| self.unit(workspace, folder)).collect()
    }

    fn nearest_unit<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> &'a Unit {
        let all = self.with_includers(self.direct_users(file).filter(|_| !workspace.is_pending(file.path())));
        // A component means nothing alone.
        let stands_alone =
            |folder: &Path| self.recipe_in(folder).and_then(|it| it.recipe()).is_none_or(|it| it.stands_alone());
        let nearest = all.iter().find(|folder| stands_alone(folder)).or(all.first());
        nearest.and_then(|folder| self.unit(workspace, folder)).unwrap_or_else(|| self.as_written(workspace, file))
    }

    fn unit_of_recipe<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> &'a Unit {
        file.kustomization()
            .and_then(|own| self.unit(workspace, &own.folder))
            .unwrap_or_else(|| self.as_written(workspace, file))
    }

    fn as_written<'a>(&'a self, _: &'a Workspace, file: &'a File) -> &'a Unit {
        file.fragment_unit(|| build::fragment(file))
    }

    fn output(&self, workspace: &Workspace, file: &Arc<File>) -> Output {
        file.kustomization().map_or_else(|| Output::of_file(file), |own| output::of(workspace, own, &file.settings))
    }

    fn recipe_in(&self, folder: &Path) -> Option<&Arc<File>> {
        self.builds.get(folder).map(|it| &it.file)
    }

    fn is_patch(&self, workspace: &Workspace, path: &Path) -> bool {
        match self.users(path).next() {
            Some((PathUse::Resource, _)) => false,
            Some((PathUse::Patch, _)) => true,
            _ => self.is_stray_patch(workspace, path),
        }
    }

    fn patch_schema<'a>(
        &'a self,
        workspace: &'a Workspace,
        file: &'a File,
        patch: &Document,
    ) -> Option<PatchSchema<'a>> {
        patch_target::schema(self, workspace, file, patch).map(PatchSchema)
    }

    fn recipe_schema(&self, tree: &Tree, version: Version) -> Option<Schema<'static>> {
        Some(Schema::of_custom(Kustomization::is(tree).then(schema::of_kustomization)??, version))
    }

    fn chart_values_in(&self, workspace: &Workspace, file: &File) -> Vec<ChartValues> {
        let mut found = Vec::new();
        for own in self.direct_users(file).filter_map(|it| self.recipe_in(it)?.kustomization()) {
            for entry in field(own.object.root(), "helmCharts").items() {
                let mut places = charts::locations(own, entry, file.settings.cache.as_ref());
                let Some(chart) = places.find(|it| workspace.entry(it) != Entry::Missing).map(Arc::from) else {
                    continue;
                };
                let is_it = |name| own.resolve(name, PathUse::Config).is_some_and(|it| *it == **file.path());
                if own.tree().file() == file.path() {
                    let keys =
                        ["helmCharts", &entry.position().unwrap_or(0).to_string(), "valuesInline"].map(str::to_owned);
                    found.push(ChartValues { document: own.tree().id(), keys: keys.into(), chart });
                } else if charts::values_files(entry).any(is_it) {
                    found.push(ChartValues { document: file.stream.documents()[0].tree.id(), keys: Vec::new(), chart });
                }
            }
        }
        found
    }

    fn remotes(&self, _: &Workspace, file: &File) -> Vec<(Remote, Place)> {
        file.kustomization().map(Kustomization::remotes).unwrap_or_default()
    }

    fn problems_of(&self, workspace: &Workspace, file: &File) -> Vec<Problem> {
        if self.builds.is_empty() { Vec::new() } else { Vec::from_iter(unlisted::check(workspace, file)) }
    }
}
