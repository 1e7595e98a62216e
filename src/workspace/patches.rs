//! Recognising Kustomize patches, which mean nothing until they are merged.

use std::path::Path;

use super::Workspace;

/// Whether a kustomization in this file's folder, or one above it, names the file as a patch.
pub fn is_patch(workspace: &Workspace, file: &Path) -> bool {
    file.ancestors().skip(1).take(3).any(|folder| {
        let names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
        let Some(kustomization) = names.iter().find_map(|name| workspace.file(&folder.join(name))) else {
            return false;
        };
        kustomization.stream.documents().iter().any(|document| {
            let root = document.tree.root();
            let listed = root.get("patchesStrategicMerge").items();
            let mut paths = listed.chain(root.get("patches").items().map(|patch| patch.get("path")));
            paths.any(|path| folder.join(path.text()) == file)
        })
    })
}
