//! The renderers: files in, units out. This is the only module that knows which there are.

#[cfg(any(test, fuzzing))]
pub mod fixture;
mod gitops;
#[allow(dead_code, unused_imports, reason = "parts of it are there for the tools that install charts")]
pub mod helm;
mod kustomize;
mod plain;

use std::sync::Arc;

use crate::model::{File, Recipe, Settings, Workspace};
use crate::vfs::FileSystem;
use crate::yaml::Stream;

/// An empty workspace with every renderer.
pub fn workspace(fs: Arc<dyn FileSystem>) -> Workspace {
    Workspace::new(
        fs,
        vec![
            Box::new(gitops::GitOps::default()),
            Box::new(helm::Helm::default()),
            Box::new(kustomize::Kustomize::default()),
            Box::new(plain::Plain),
        ],
    )
}

/// A file that knows whether it is a recipe.
pub fn file(stream: Stream, settings: Arc<Settings>) -> File {
    File::new(stream, settings, read_recipe)
}

fn read_recipe(stream: &Stream, settings: &Settings) -> Option<Box<dyn Recipe>> {
    if let Some(chart) = helm::ChartFile::read(stream) {
        return Some(Box::new(chart));
    }
    Some(Box::new(kustomize::Kustomization::read(stream, settings.cache.as_ref())?))
}

/// The file names that recipes have.
pub fn recipe_names() -> impl Iterator<Item = &'static str> {
    kustomize::FILE_NAMES.into_iter()
}
