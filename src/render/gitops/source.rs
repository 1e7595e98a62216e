//! What a deployer asks for, in terms that no longer depend on its tool.

use std::hash::DefaultHasher;
use std::path::Path;
use std::sync::Arc;

use super::catalog::Catalog;
use super::chart::Release;
use super::deployer::Deployer;
use super::repository::{Layout, Repository, below};
use super::variables::Variables;
use crate::model::helm::is_empty_default;
use crate::model::{File, Problem, ProblemKind, Remote, Settings, Workspace};
use crate::phrase::{self, code};
use crate::render::kustomize::Amendments;
use crate::vfs::Entry;
use crate::yaml::{Draft, Node, Place};

pub enum Source {
    /// A folder that Kustomize builds. Flux writes a kustomization for one that has none.
    Kustomize {
        folder: Arc<Path>,
        at: Draft,
        amendments: Box<Amendments>,
    },
    /// Manifests that are applied as they are written.
    Files(Vec<Arc<File>>),
    Chart(Box<Release>),
    /// What is not in view, with the entry that names it.
    Unknown(Place),
}

#[derive(Default)]
pub struct Order {
    pub sources: Vec<Source>,
    /// For the objects that name none.
    pub namespace: Option<Draft>,
    /// `labels` and `annotations` for each object's own metadata.
    pub metadata: Option<Draft>,
    pub variables: Option<Variables>,
    pub problems: Vec<Problem>,
    /// What `podsight pull` would get for it.
    pub remotes: Vec<(Remote, Place)>,
    /// Its paths, and the files that they stand for.
    pub links: Vec<(Place, Arc<Path>)>,
    /// Has been fed whatever the sources take from other objects than the deployer.
    pub fingerprint: DefaultHasher,
}

/// What is known while a deployer is read.
pub struct Context<'a> {
    pub workspace: &'a Workspace,
    pub layout: &'a Layout,
    pub deployer: &'a Deployer,
    pub settings: &'a Settings,
    pub repository: Option<Arc<Repository>>,
    /// The objects of its cluster.
    pub catalog: &'a Catalog,
    /// The sources that are written anywhere in the workspace.
    pub written: &'a Catalog,
    /// The addresses that `flux-system/flux-system` has.
    pub own_addresses: &'a [String],
    /// Those that its parent replaces in the objects beside it.
    pub variables: Option<&'a Variables>,
}

/// Which state of this repository a source follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Tracking {
    /// The one that is being edited.
    ThisBranch,
    /// Another branch, which most likely has the same files but need not.
    OtherBranch,
    /// A tag, a commit or another repository.
    Elsewhere,
}

impl Context<'_> {
    pub fn is_this_repository(&self, address: &str) -> bool {
        self.repository.as_ref().is_some_and(|it| it.has_address(address, self.settings, self.own_addresses))
    }

    pub fn root(&self) -> Option<&Arc<Path>> {
        self.repository.as_ref().map(|it| &it.root)
    }

    /// The folder that `path` names, starting from `from` or the root. Reports one that is not there.
    pub fn folder(&self, path: Node, from: Option<&Path>, tracking: Tracking, order: &mut Order) -> Option<Arc<Path>> {
        let root = self.root().filter(|_| tracking != Tracking::Elsewhere && (path.is_absent() || path.is_scalar()))?;
        let text = if path.is_set() { path.text() } else { "" };
        let folder: Arc<Path> = below(root, from.unwrap_or(root), text)?.into();
        let entry = self.workspace.entry(&folder);
        if entry == Entry::Folder {
            let first = || self.layout.files_under(self.workspace, &folder).first();
            let target = self.workspace.recipe_in(&folder).map(|it| it.path()).or_else(first);
            order.links.extend(target.filter(|_| path.is_set()).map(|it| (path.place(), it.clone())));
            return Some(folder);
        }
        if tracking == Tracking::ThisBranch && entry != Entry::Other {
            order.problems.extend(self.missing(path, &folder, "folder"));
        }
        None
    }

    /// The error for a path that leads to no `noun`, with the nearest one that is there. There is none if a part of
    /// the path is a chart's value that its user has yet to give.
    pub fn missing(&self, path: Node, target: &Path, noun: &str) -> Option<Problem> {
        if self.deployer.awaits_values && path.origins().any(is_empty_default) {
            return None;
        }
        let near = self.respelt(path.text(), target);
        let advice = near.as_ref().map(|near| format!(" Did you mean {}?", code(near))).unwrap_or_default();
        let message = format!(
            "This repository has no {noun} {}, so {} deploys nothing.{advice}",
            code(path.text()),
            code(&self.deployer.object.label())
        );
        let problem = Problem { is_fatal: true, ..Problem::at(ProblemKind::MissingPath, path, message) };
        Some(near.into_iter().fold(problem, |it, near| it.with_value(path, &near)))
    }

    /// `text`, with its first part that is not there changed to a near miss that is.
    fn respelt(&self, text: &str, target: &Path) -> Option<String> {
        let parent = target.ancestors().skip(1).find(|it| self.workspace.entry(it) == Entry::Folder)?;
        let mut rest = target.strip_prefix(parent).ok()?.iter();
        let wrong = rest.next()?.to_str()?;
        let names = self.layout.files_under(self.workspace, parent).iter();
        let names = names.filter_map(|it| it.strip_prefix(parent).ok()?.iter().next()?.to_str());
        let near = phrase::nearest(wrong, names).filter(|it| *it != wrong)?;
        let tail = [wrong].into_iter().chain(rest.clone().filter_map(|it| it.to_str())).collect::<Vec<_>>().join("/");
        let start = text.rfind(&tail)?;
        let is_there = self.workspace.entry(&parent.join(near).join(rest.as_path())) != Entry::Missing;
        is_there.then(|| format!("{}{near}{}", &text[..start], &text[start + wrong.len()..]))
    }
}
