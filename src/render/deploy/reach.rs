//! Which deployers seem to deploy which, going by their paths. Nothing is built to tell.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::File;
use crate::render::Reader;

/// What the paths of deployers in other files lead to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    None,
    /// All of the repository. That says little, since the path may be one in another repository.
    Everything,
    /// A folder that holds or builds the file.
    Folder,
}

/// A deployer in `file` names a folder.
struct Naming {
    file: Arc<Path>,
    reach: Reach,
}

#[derive(Default)]
pub struct Targets(FxHashMap<Arc<Path>, Vec<Naming>>);

impl Targets {
    pub fn add(&mut self, file: &Arc<Path>, folder: &Path, repository: &Path) {
        let reach = if folder == repository { Reach::Everything } else { Reach::Folder };
        self.0.entry(folder.into()).or_default().push(Naming { file: file.clone(), reach });
    }

    fn leading_to(&self, reader: Reader, file: &File) -> Vec<&Naming> {
        let folders = reader.pipeline.kustomizations.all_users(&[file.path()]);
        let above = folders.iter().map(|it| &***it).chain([&**file.path()]).flat_map(Path::ancestors);
        above.filter_map(|it| self.0.get(it)).flatten().filter(|it| it.file != *file.path()).collect()
    }

    pub fn reach(&self, reader: Reader, file: &File) -> Reach {
        self.leading_to(reader, file).iter().map(|it| it.reach).max().unwrap_or(Reach::None)
    }

    /// Puts first the file that leads to most of the others. Where they lead to each other in a ring, that is the root.
    pub fn sort_outermost_first(&self, reader: Reader, files: &mut [&Arc<File>]) {
        let mut counts = FxHashMap::<&Path, usize>::default();
        for naming in files.iter().flat_map(|file| self.leading_to(reader, file)) {
            if naming.reach == Reach::Folder {
                *counts.entry(&naming.file).or_default() += 1;
            }
        }
        files.sort_by_key(|file| Reverse(counts.get(&**file.path()).copied()));
    }
}
