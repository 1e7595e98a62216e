//! What is learnt from the names of files alone, and so holds until one appears or goes.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;

use super::deploy::Repositories;
use super::helm::{Listings, PolicySearches};
use super::standing::FolderEvidence;
use crate::model::Inputs;
use crate::vfs::Listing;

pub type Paths = Arc<[Arc<Path>]>;

#[derive(Default)]
pub struct Layout {
    paths: OnceLock<Vec<Arc<Path>>>,
    listings: OnceLock<DashMap<Arc<Path>, Arc<Listing>>>,
    by_name: OnceLock<DashMap<(Arc<Path>, &'static str), Paths>>,
    repositories: OnceLock<Repositories>,
    charts: OnceLock<Listings>,
    policy_searches: OnceLock<PolicySearches>,
    folders: OnceLock<FolderEvidence>,
}

impl Layout {
    pub fn files_under<'a>(&'a self, inputs: &Inputs, folder: &Path) -> &'a [Arc<Path>] {
        let paths = self.paths.get_or_init(|| {
            let mut paths: Vec<_> = inputs.files().map(|file| file.path().clone()).collect();
            paths.sort();
            paths
        });
        let later = &paths[paths.partition_point(|it| **it < *folder)..];
        &later[..later.partition_point(|it| it.starts_with(folder))]
    }

    pub fn everything_under(&self, inputs: &Inputs, root: &Arc<Path>) -> Arc<Listing> {
        let listings = self.listings.get_or_init(DashMap::new);
        if let Some(known) = listings.get(root) {
            return known.clone();
        }
        let mut listing = inputs.list(root);
        listing.files.sort();
        listing.folders.sort();
        listings.entry(root.clone()).or_insert(Arc::new(listing)).clone()
    }

    pub fn files_named(&self, inputs: &Inputs, root: &Arc<Path>, name: &'static str) -> Paths {
        let (known, key) = (self.by_name.get_or_init(DashMap::new), (root.clone(), name));
        if let Some(paths) = known.get(&key) {
            return paths.clone();
        }
        let listing = self.everything_under(inputs, root);
        let mut paths: Vec<_> = listing.files.iter().filter(|it| it.ends_with(name)).cloned().collect();
        paths.sort_by_key(|it| it.components().count());
        known.entry(key).or_insert(paths.into()).clone()
    }

    pub fn repositories(&self) -> &Repositories {
        self.repositories.get_or_init(Repositories::default)
    }

    pub fn folders(&self) -> &FolderEvidence {
        self.folders.get_or_init(FolderEvidence::default)
    }

    pub fn policy_searches(&self) -> &PolicySearches {
        self.policy_searches.get_or_init(PolicySearches::default)
    }

    pub fn charts(&self) -> &Listings {
        self.charts.get_or_init(Listings::default)
    }
}
