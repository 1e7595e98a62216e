//! Which of the files in the PATHs a command is about: those that are deployed, in the environments that are asked for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Fatal;
use super::args::Inputs;
use super::load::{Loaded, Target};
use super::names::STDIN;
use crate::model::overrides::suggestion;
use crate::model::{File, Unit, guard};
use crate::render::NotDeployed;
use crate::vfs::Disk;
use crate::workspace::Workspace;

#[derive(Clone, Copy, PartialEq)]
pub enum Interest {
    Asked,
    PassedOver(NotDeployed),
    OtherEnvironment,
}

/// A file that is `named` counts even if it is not deployed.
pub fn interest_in(workspace: &Workspace, file: &File, named: &FxHashSet<PathBuf>) -> Interest {
    let judge = || {
        if !file.settings.selection.environments.is_empty() && workspace.judged_units(file).is_empty() {
            return Interest::OtherEnvironment;
        }
        match workspace.not_deployed(file) {
            Some(reason) if !named.contains(&**file.path()) => Interest::PassedOver(reason),
            _ => Interest::Asked,
        }
    };
    // The command itself will meet the same bug, and name the file.
    guard::guarded(file.path(), judge).unwrap_or(Interest::Asked)
}

impl Loaded {
    /// The units that the targets are judged by, each once, with the position of its workspace.
    pub fn units(&self) -> Vec<(usize, &Unit)> {
        let mut all = Vec::new();
        for Target { file, workspace } in &self.targets {
            let units = guard::guarded(file.path(), || self.workspaces[*workspace].judged_units(file));
            all.extend(units.into_iter().flatten().map(|unit| (*workspace, unit)));
        }
        let mut seen = FxHashSet::default();
        all.retain(|(_, unit)| seen.insert(std::ptr::from_ref::<Unit>(unit)));
        all
    }

    /// Takes out the targets that are not deployed, unless they are named, and those of other environments.
    pub(super) fn narrowed(mut self, inputs: &Inputs) -> Self {
        let named = self.named(inputs);
        let judge = |it: &Target| interest_in(&self.workspaces[it.workspace], &it.file, &named);
        let interests: Vec<Interest> = self.targets.par_iter().map(judge).collect();
        for (target, interest) in std::mem::take(&mut self.targets).into_iter().zip(interests) {
            match interest {
                Interest::Asked => self.targets.push(target),
                Interest::PassedOver(reason) => self.passed_over.push((target, reason)),
                Interest::OtherEnvironment => {}
            }
        }
        self
    }

    /// Whether `path` lies in the `named` PATHs, and is not excluded.
    pub fn is_asked(&self, named: &FxHashSet<PathBuf>, path: &Path) -> bool {
        path.ancestors().any(|it| named.contains(it)) && !self.resolver.resolve(path).is_excluded
    }

    /// The PATHs, as the workspace spells them.
    pub fn named(&self, inputs: &Inputs) -> FxHashSet<PathBuf> {
        let absolute = |path: &PathBuf| Disk::absolute(&self.names.working_directory, path);
        inputs.paths.iter().map(|it| if it == Path::new(STDIN) { it.clone() } else { absolute(it) }).collect()
    }

    pub(super) fn check_environments(&self, names: &[String]) -> Result<(), Fatal> {
        check_environments(&self.workspaces, "--env", names)
    }
}

/// A misspelt name would select nothing, and so pass every check. `flag` is the one that gives the names.
pub fn check_environments<'a>(
    workspaces: impl IntoIterator<Item = &'a Workspace>,
    flag: &str,
    names: &[String],
) -> Result<(), Fatal> {
    if names.is_empty() {
        return Ok(());
    }
    let of_file = |workspace: &Workspace, file: &File| {
        let found = guard::guarded(file.path(), || workspace.reader().environments_of_all_units(file));
        found.unwrap_or_default()
    };
    let mut known = BTreeSet::new();
    for workspace in workspaces {
        for file in workspace.files() {
            known.extend(of_file(workspace, file));
            if names.iter().all(|it| known.contains(it)) {
                return Ok(());
            }
        }
    }
    let unknown = names.iter().find(|it| !known.contains(*it)).map_or("", String::as_str);
    let advice = match known.is_empty() {
        true => ", and podsight finds no other. Declare it under [[environments]] in podsight.toml".to_owned(),
        false => suggestion(unknown, known.iter().map(String::as_str)),
    };
    Err(format!("{flag}: there is no environment `{unknown}`{advice}").into())
}
