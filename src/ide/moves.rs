//! Keeping recipes in step with files and folders that are renamed or moved.

use std::path::{Path, PathBuf};

use super::Edits;
use crate::model::{File, Link};
use crate::text::Edit;
use crate::vfs;
use crate::workspace::Workspace;
use crate::yaml::Node;
use crate::yaml::edit::{self, Literal};

/// The edits to make, at the files' present paths, before each first path becomes its second.
pub fn edits_for_moves(workspace: &Workspace, moves: &[(PathBuf, PathBuf)]) -> Edits {
    let moved = |path: &Path| {
        let new = moves.iter().find_map(|(old, new)| Some(new.iter().chain(path.strip_prefix(old).ok()?).collect()));
        new.unwrap_or_else(|| path.to_owned())
    };
    let edit = |file: &File, node: Node, link: &Link| {
        let target = match workspace.recipe_in(&link.path) {
            Some(recipe) => moved(recipe.path()).parent()?.to_owned(),
            None => moved(&link.path),
        };
        let way = vfs::relative(moved(file.path()).parent()?, &target);
        if way == vfs::relative(file.path().parent()?, &link.path) {
            return None;
        }
        let change = edit::replace(node, Literal::str(rewritten(node, &link.path, &target, &way)))?;
        Some((file.path().clone(), Edit::new(file.stream.span_of(&change.place)?, change.text)))
    };
    let mut edits = Edits::new();
    for file in workspace.files().filter(|file| !file.is_encrypted()) {
        let Some(recipe) = file.recipe() else { continue };
        edits.extend(recipe.links().iter().filter_map(|link| edit(file, recipe.object().tree().node(link.node), link)));
    }
    edits.sort_by_key(|(path, edit)| (path.clone(), edit.span));
    edits.dedup();
    edits
}

/// The entry `node` with `way` as its path, and otherwise as it was written.
fn rewritten(node: Node, old: &Path, new: &Path, way: &str) -> String {
    // A generator's file gives its name to a key, which the pods must still find.
    let is_generated = node.parent().is_some_and(|list| list.name() == "files");
    let (key, path) = match node.text().split_once('=') {
        Some((key, path)) if is_generated => (format!("{key}="), path),
        None if is_generated && old.file_name() != new.file_name() => {
            (format!("{}=", old.file_name().unwrap_or_default().to_string_lossy()), node.text())
        }
        _ => (String::new(), node.text()),
    };
    let lead = if path.starts_with("./") && !way.starts_with('.') { "./" } else { "" };
    format!("{key}{lead}{way}{}", if path.ends_with('/') { "/" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ide::testing::{after_edits, ask};

    const PROJECT: &str = "\
#- base/kustomization.yaml
resources: [./web.yaml]
configMapGenerator:
- files: [app.conf, other=app.conf] # both
#- base/web.yaml
#- base/app.conf
#- overlays/prod/kustomization.yaml
resources: ['../../base/']
patches: [{path: size.yaml}]
#- overlays/prod/size.yaml
";

    fn after(old: &str, new: &str) -> String {
        let moves = [(Path::new("/project").join(old), Path::new("/project").join(new))];
        after_edits(PROJECT, &ask(PROJECT, |analysis, _| edits_for_moves(analysis.workspace, &moves)))
    }

    #[test]
    fn entries_follow_files_and_folders() {
        assert_eq!(after("base/web.yaml", "base/apps/api.yaml"), PROJECT.replace("./web", "./apps/api"));
        assert_eq!(after("base", "common"), PROJECT.replace("../base", "../common"));
        assert_eq!(after("overlays/prod", "prod"), PROJECT.replace("../../base", "../base"));
        assert_eq!(after("overlays/prod", "overlays/live"), PROJECT);
    }

    #[test]
    fn a_generated_key_keeps_its_name() {
        let expected = PROJECT.replace("[app.conf, other=app.conf]", "[app.conf=web.conf, other=web.conf]");
        assert_eq!(after("base/app.conf", "base/web.conf"), expected);
    }
}
