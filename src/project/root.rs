//! Which folders make up the workspace of a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settings_file;
use crate::render;
use crate::vfs::{Depth, Entry, FileSystem};

/// What is to be loaded.
#[derive(Clone, Default, PartialEq)]
pub struct Plan {
    pub roots: Vec<Root>,
    /// Files that are read whatever their name and content, and even if git ignores them.
    pub named: Vec<Arc<Path>>,
    /// Files and folders to read CRDs from, besides those that the settings of the loaded files name.
    pub crds: Vec<PathBuf>,
    /// Whether templates are only to be run, so that nobody asks what their text says as YAML.
    pub skims_templates: bool,
}

/// A folder whose manifests are all loaded.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub folder: Arc<Path>,
    pub depth: Depth,
}

impl Root {
    pub fn tree(folder: impl Into<Arc<Path>>) -> Self {
        Self { folder: folder.into(), depth: Depth::Subfolders }
    }

    /// The root for the files in `folder`: its repository, or else the outermost folder that has a `podsight.toml`.
    /// Outside any project it is the chart around it, or else `folder` itself, to this `depth`.
    pub fn around(fs: &dyn FileSystem, folder: &Path, depth: Depth) -> Self {
        let home = std::env::home_dir();
        let mut found = None;
        for candidate in folder.ancestors() {
            // People keep their dot files in git, and a project below their home folder is no part of that.
            if found.is_some() && Some(candidate) == home.as_deref() {
                break;
            }
            if fs.entry(&candidate.join(".git")) != Entry::Missing {
                return Self::tree(candidate);
            }
            if fs.entry(&candidate.join(settings_file::FILE_NAME)).is_file() {
                found = Some(candidate);
            }
        }
        found.or_else(|| super::chart_around(fs, folder)).map_or(Self { folder: folder.into(), depth }, Self::tree)
    }
}

/// Whether a recipe lies near enough that the file may be one of its inputs. It can be told before anything is loaded.
pub fn may_be_in_unit(fs: &dyn FileSystem, file: &Path) -> bool {
    const LEVELS: usize = 4;
    let has_recipe = |folder: &Path| render::recipe_names().any(|name| fs.entry(&folder.join(name)).is_file());
    file.is_absolute() && (file.ancestors().skip(1).take(LEVELS).any(has_recipe) || super::charts::is_part(fs, file))
}
