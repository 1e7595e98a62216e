//! The repository that deployers' paths start from, and whether an address means it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;

use crate::model::{File, Settings, Workspace, hash};
use crate::render::kustomize::joined;
use crate::vfs::{self, Entry, Listing};

/// What is learnt from the names of files alone, and so holds until one appears or goes.
#[derive(Default)]
pub struct Layout {
    paths: OnceLock<Vec<Arc<Path>>>,
    listings: DashMap<Arc<Path>, Arc<Listing>>,
    /// By the folder of a deployer, and the hash of the paths that it was told by.
    repositories: DashMap<(PathBuf, u64), Option<Arc<Repository>>>,
}

/// Every path that a written deployer names.
#[derive(Default)]
pub struct NamedPaths {
    all: Vec<String>,
    hash: u64,
}

impl NamedPaths {
    pub fn new(all: Vec<String>) -> Self {
        Self { hash: hash(&all), all }
    }
}

pub struct Repository {
    pub root: Arc<Path>,
    /// The addresses of its git remotes, normalised.
    remotes: Vec<String>,
}

impl Layout {
    /// The workspace's files in and below `folder`, in order.
    pub fn files_under<'a>(&'a self, workspace: &Workspace, folder: &Path) -> &'a [Arc<Path>] {
        let paths = self.paths.get_or_init(|| {
            let mut paths: Vec<_> = workspace.files().map(|file| file.path().clone()).collect();
            paths.sort();
            paths
        });
        let later = &paths[paths.partition_point(|it| **it < *folder)..];
        &later[..later.partition_point(|it| it.starts_with(folder))]
    }

    /// All files and folders below `root`, in order, whether or not they are manifests.
    pub fn everything(&self, workspace: &Workspace, root: &Arc<Path>) -> Arc<Listing> {
        if let Some(known) = self.listings.get(root) {
            return known.clone();
        }
        let mut listing = workspace.list(root);
        listing.files.sort();
        listing.folders.sort();
        self.listings.entry(root.clone()).or_insert(Arc::new(listing)).clone()
    }

    /// The repository of `file`. A copy without `.git`, or one inside another, is told by where `paths` lead to folders.
    pub fn repository(&self, workspace: &Workspace, file: &Path, paths: &NamedPaths) -> Option<Arc<Repository>> {
        let folder = file.parent().filter(|it| it.is_absolute())?;
        let key = (folder.to_owned(), paths.hash);
        if let Some(known) = self.repositories.get(&key) {
            return known.clone();
        }
        let git = folder.ancestors().find(|it| workspace.entry(&it.join(".git")) != Entry::Missing);
        let candidates = folder.ancestors().take_while(|it| git.is_none_or(|git| it.starts_with(git)));
        let leading = |root: &Path| {
            let targets = paths.all.iter().filter_map(|path| below(root, root, path)).filter(|it| it != root);
            targets.filter(|it| workspace.entry(it) == Entry::Folder).count()
        };
        let best = match git {
            Some(git) if leading(git) > 0 => Some(git),
            _ => candidates.map(|it| (leading(it), it)).filter(|it| it.0 > 0).max().map(|(_, root)| root),
        };
        let above_clusters = || folder.ancestors().find(|it| it.ends_with("clusters"))?.parent();
        let found = best.or(git).or_else(above_clusters).map(|root| {
            let remotes = git.and_then(|git| remotes(workspace, git)).unwrap_or_default();
            Arc::new(Repository { root: root.into(), remotes })
        });
        self.repositories.insert(key, found.clone());
        found
    }
}

impl Repository {
    /// `own` are the addresses of the source that Flux itself is installed from.
    pub fn has_address(&self, address: &str, settings: &Settings, own: &[String]) -> bool {
        let wanted = normalised(address);
        let named = settings.repository_urls.iter().chain(own);
        !wanted.is_empty() && (self.remotes.contains(&wanted) || named.into_iter().any(|it| normalised(it) == wanted))
    }
}

/// `path` as seen from `folder`, or from `root` if it starts with a slash. `None` if it leaves `root`.
pub fn below(root: &Path, folder: &Path, path: &str) -> Option<PathBuf> {
    let start = if path.starts_with('/') { root } else { folder };
    Some(joined(start, path.trim_start_matches('/'))).filter(|it| it.starts_with(root))
}

/// The YAML files among `paths` that the workspace has.
pub fn files<'a>(workspace: &Workspace, paths: impl IntoIterator<Item = &'a Arc<Path>>) -> Vec<Arc<File>> {
    paths.into_iter().filter_map(|path| workspace.file(path).cloned()).collect()
}

fn remotes(workspace: &Workspace, root: &Path) -> Option<Vec<String>> {
    let text = |path: &Path| Some(vfs::text(&workspace.read(path)?).ok()?.into_owned());
    let mut git = root.join(".git");
    // In a linked work tree or a submodule, `.git` is a file that says where the folder is.
    if let Some(pointer) = text(&git) {
        git = joined(root, pointer.strip_prefix("gitdir:")?.trim());
        git = text(&git.join("commondir")).map_or(git.clone(), |common| joined(&git, common.trim()));
    }
    let config = text(&git.join("config"))?;
    let (mut is_remote, mut found) = (false, Vec::new());
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            is_remote = line.starts_with("[remote ");
        } else if let Some((_, url)) = line.split_once('=').filter(|(key, _)| is_remote && key.trim() == "url") {
            found.push(normalised(url.trim().trim_matches('"')));
        }
    }
    Some(found)
}

/// `host/owner/name`, which is the same over SSH and HTTPS.
fn normalised(address: &str) -> String {
    let (has_scheme, rest) = address.split_once("://").map_or((false, address), |(_, rest)| (true, rest));
    let (authority, path) =
        rest.split_once(if has_scheme || !rest.contains(':') { '/' } else { ':' }).unwrap_or((rest, ""));
    let host = authority.rsplit('@').next().and_then(|it| it.split(':').next()).unwrap_or_default();
    let path = path.trim_matches('/').trim_end_matches(".git");
    if path.is_empty() { String::new() } else { format!("{host}/{path}").to_lowercase() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_repository_has_one_address() {
        for address in [
            "https://git.example.com/Team/infra",
            "https://user:token@git.example.com/team/infra.git/",
            "ssh://git@git.example.com:2222/team/infra.git",
            "git@git.example.com:team/infra.git",
        ] {
            assert_eq!(super::normalised(address), "git.example.com/team/infra", "{address}");
        }
    }
}
