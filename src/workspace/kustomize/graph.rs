//! Which kustomizations use which files, and the builds that follow from that.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lazy::LazyBuild;
use super::{Build, FILE_NAMES, Kustomization, Role, fragment, has_kustomization_name};
use crate::workspace::sharded::Sharded;
use crate::workspace::{File, Workspace};

/// What lies at a path that a kustomization names, where that is no YAML in the workspace.
#[derive(Clone, PartialEq, Eq)]
pub enum Unparsed {
    Missing,
    /// A folder, which may yet have a kustomization in it.
    Folder,
    /// A file that need not be read, or cannot be.
    Opaque,
    Text(Arc<str>),
}

/// How a file is to be judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Plain,
    /// By what the kustomizations that use it build.
    Built,
    /// Only by what is written in it, since it is a part of something that is not in view.
    Fragment,
}

type PathMap<T> = Sharded<Arc<Path>, T>;

/// What a kustomization does with a path, and its folder.
type User = (Role, Arc<Path>);

#[derive(Clone, Default)]
pub struct Graph {
    /// For each named path, the kustomizations that name it, in order.
    users: PathMap<Arc<Vec<User>>>,
    /// By folder. A change empties the cells of the builds that it affects, in that snapshot alone.
    builds: PathMap<LazyBuild>,
    unparsed: PathMap<Unparsed>,
    /// Files whose kustomizations may not have been read yet.
    held: imbl::HashSet<Arc<Path>>,
    /// Files that give orders to a merge, such as `$patch`.
    directive: imbl::HashSet<Arc<Path>>,
    /// Changes when any file's standing may have.
    pub(in crate::workspace) revision: u64,
}

impl Graph {
    fn users<'a>(&'a self, path: &Path) -> impl Iterator<Item = &'a User> + use<'a> {
        self.users.get(path).into_iter().flat_map(|users| users.iter())
    }

    fn includers(&self, folder: &Path) -> impl Iterator<Item = &Arc<Path>> {
        self.users(folder).take_while(|(role, _)| *role == Role::Resource).map(|(_, user)| user)
    }

    /// `folders` and all that include them.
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

    /// Forgets the builds that read `path`, which may be a kustomization's folder. `edited` is that path, if it
    /// is a file that was there before and still is.
    fn invalidate(&mut self, path: &Path, edited: Option<&Arc<Path>>) {
        let own = self.builds.get_key_value(path).map(|(folder, _)| folder);
        let direct = self.users(path).map(|(_, user)| user).chain(own);
        for folder in self.with_includers(direct).into_iter().cloned().collect::<Vec<_>>() {
            self.builds.entry(folder).and_modify(|build| build.invalidate(edited));
        }
    }

    fn set_kustomization(&mut self, folder: &Path, file: Option<Arc<File>>) {
        let own = file.as_ref().and_then(|file| file.kustomization());
        let folder: Arc<Path> = own.map_or_else(|| folder.into(), |own| own.folder.clone());
        let old = match &file {
            Some(file) => self.builds.insert(folder.clone(), LazyBuild::new(file.clone())),
            None => self.builds.remove(&folder),
        };
        fn links(file: Option<&Arc<File>>) -> FxHashSet<(&Arc<Path>, Role)> {
            let links = file.and_then(|file| file.kustomization()).into_iter().flat_map(|it| &it.links);
            links.map(|link| (&link.path, link.role)).collect()
        }
        let (before, after) = (links(old.as_ref().map(|it| &it.file)), links(file.as_ref()));
        for (path, role) in before.difference(&after) {
            let users = Arc::make_mut(self.users.entry((*path).clone()).or_default());
            if let Ok(at) = users.binary_search(&(*role, folder.clone())) {
                users.remove(at);
            }
            if users.is_empty() {
                self.users.remove(*path);
                self.unparsed.remove(*path);
            }
        }
        // Most paths have no other user, and share one list.
        let mut alone = FxHashMap::default();
        for (path, role) in after.difference(&before) {
            let user = (*role, folder.clone());
            let only_user = || alone.entry(*role).or_insert_with(|| Arc::new(vec![user.clone()])).clone();
            let users = self.users.entry((*path).clone()).or_insert_with(only_user);
            if let Err(at) = users.binary_search(&user) {
                Arc::make_mut(users).insert(at, user);
            }
        }
        self.revision += u64::from(before != after || old.is_some() != file.is_some());
        self.invalidate(&folder, None);
    }
}

impl Workspace {
    /// Follows a change to the file at `path`, which is now `file`.
    pub(in crate::workspace) fn rebuild_around(&mut self, path: &Path, file: Option<&File>, was_there: bool) {
        let directive = &mut self.graph.directive;
        let changed = match file.filter(|file| file.has_directives) {
            Some(file) => directive.insert(file.path().clone()).is_none(),
            None => directive.contains(path) && directive.remove(path).is_some(),
        };
        self.graph.revision += u64::from(changed);
        if has_kustomization_name(path)
            && let Some(folder) = path.parent()
        {
            let mut files = FILE_NAMES.iter().filter_map(|name| self.file(&folder.join(name)));
            let file = files.find(|file| file.kustomization().is_some()).cloned();
            self.graph.set_kustomization(folder, file);
        }
        if self.graph.users.contains_key(path) {
            self.graph.invalidate(path, file.filter(|_| was_there).map(File::path));
        }
    }

    /// The file of the kustomization in `folder`.
    pub fn kustomization_in(&self, folder: &Path) -> Option<&Arc<File>> {
        self.graph.builds.get(folder).map(|it| &it.file)
    }

    /// What the kustomization in `folder` builds to.
    pub fn build(&self, folder: &Path) -> Option<&Build> {
        self.graph.builds.get(folder)?.get(self)
    }

    /// The folders of the kustomizations that name one of `files`, and of all that include those.
    pub(super) fn all_users<'a>(&'a self, files: &[&Path]) -> Vec<&'a Arc<Path>> {
        self.graph.with_includers(files.iter().flat_map(|path| self.graph.users(path)).map(|(_, user)| user))
    }

    /// The folders of the kustomizations that name `file` as a resource or a patch, or that it is.
    pub(super) fn direct_users<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Arc<Path>> {
        let users = self.graph.users(file.path()).take_while(|(role, _)| *role <= Role::Config);
        users.map(|(_, user)| user).chain(file.kustomization().map(|it| &it.folder))
    }

    /// The builds that use `file` and are part of no other, in order of their folders.
    pub fn root_builds<'a>(&'a self, file: &'a File) -> Vec<&'a Build> {
        let all = self.graph.with_includers(self.direct_users(file));
        let mut roots: BTreeSet<_> = all.into_iter().filter(|it| self.graph.includers(it).next().is_none()).collect();
        if roots.is_empty() {
            // All that include it lie on a cycle.
            roots.extend(self.direct_users(file));
        }
        roots.into_iter().filter_map(|folder| self.build(folder)).collect()
    }

    /// The builds that `file` is judged by; none for a plain file.
    pub fn judging_builds<'a>(&'a self, file: &'a File) -> Vec<&'a Build> {
        match self.standing(file) {
            Standing::Plain => Vec::new(),
            Standing::Built => self.root_builds(file),
            Standing::Fragment => vec![file.as_fragment()],
        }
    }

    /// The build that shows `file` with the least laid over it. A component means nothing alone.
    pub fn nearest_build<'a>(&'a self, file: &'a File) -> Option<&'a Build> {
        let all = self.graph.with_includers(self.direct_users(file));
        let is_component = |folder: &Path| {
            self.kustomization_in(folder).and_then(|file| file.kustomization()).is_some_and(Kustomization::is_component)
        };
        self.build(all.iter().find(|folder| !is_component(folder)).or(all.first())?)
    }

    pub fn standing(&self, file: &File) -> Standing {
        let path = file.path();
        match () {
            () if self.graph.held.contains(path) => Standing::Fragment,
            () if self.direct_users(file).next().is_some() => Standing::Built,
            () if self.is_stray_part(path) => Standing::Fragment,
            () => Standing::Plain,
        }
    }

    fn is_stray_part(&self, path: &Path) -> bool {
        if self.graph.directive.contains(path) {
            return true;
        }
        let mut folders = path.ancestors().skip(1).take(if self.graph.builds.is_unused() { 0 } else { 3 });
        let distance = folders.position(|it| self.graph.builds.contains_key(it));
        let is_incomplete = |file: &Arc<File>| *file.is_incomplete.get_or_init(|| fragment::is_incomplete(file));
        match (distance, fragment::has_patch_name(path)) {
            (None, false) => false,
            (Some(_), true) => true,
            (Some(0), false) => {
                self.file(path).is_some_and(|it| is_incomplete(it) || fragment::lacks_required_field(it))
            }
            _ => self.file(path).is_some_and(is_incomplete),
        }
    }

    /// Whether some kustomization names this file or folder, for whatever purpose.
    pub fn is_named(&self, path: &Path) -> bool {
        self.graph.users.contains_key(path)
    }

    /// Whether the objects of this file mean nothing until they are merged into others.
    pub(in crate::workspace) fn is_patch(&self, path: &Path) -> bool {
        match self.graph.users(path).next() {
            Some((Role::Resource, _)) => false,
            Some((Role::Patch, _)) => true,
            _ => self.is_stray_part(path),
        }
    }

    /// Has a file judged as a fragment for now, or no longer.
    pub fn hold(&mut self, path: &Arc<Path>, is_held: bool) -> bool {
        if is_held { self.graph.held.insert(path.clone()).is_none() } else { self.graph.held.remove(path).is_some() }
    }

    /// Every path that a kustomization names, with the use that needs the most of it.
    pub fn named_paths(&self) -> impl Iterator<Item = (&Arc<Path>, Role)> {
        self.graph.users.iter().filter_map(|(path, users)| Some((path, users.first()?.0)))
    }

    /// Whether it is known what lies at a named path.
    pub fn knows(&self, path: &Path) -> bool {
        self.file(path).is_some() || self.graph.builds.contains_key(path) || self.graph.unparsed.contains_key(path)
    }

    pub fn has_file_at(&self, path: &Path) -> bool {
        self.file(path).is_some() || matches!(self.unparsed(path), Some(Unparsed::Opaque | Unparsed::Text(_)))
    }

    pub fn unparsed(&self, path: &Path) -> Option<&Unparsed> {
        self.graph.unparsed.get(path)
    }

    /// Records what lies at a named path. Returns whether that is news.
    pub fn set_unparsed(&mut self, path: &Arc<Path>, found: Unparsed) -> bool {
        let is_news = self.graph.users.contains_key(path) && self.unparsed(path) != Some(&found);
        if is_news {
            self.graph.unparsed.insert(path.clone(), found);
            self.graph.invalidate(path, None);
        }
        is_news
    }
}
