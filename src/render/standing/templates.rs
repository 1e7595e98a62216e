//! Templates of other tools, which look like manifests but are never applied as they are written.

use std::path::Path;

use super::NotDeployed;
use super::folders::is_below_descriptor;
use crate::model::File;
use crate::render::{Reader, helm};

/// How ytt's annotations go on after `#@`. Other tools write `#@schema` or `#@param`, with no space or slash.
const YTT_STARTS: [&str; 6] = [" ", "data/", "overlay/", "schema/", "yaml/", "library/"];

pub const BACKSTAGE_FILE: &str = "template.yaml";

pub fn evidence(reader: Reader, file: &File) -> Option<NotDeployed> {
    if is_ytt(file) {
        return Some(NotDeployed::YttTemplate);
    }
    let path = file.path();
    let is_skeleton = is_below_descriptor(reader, path) && path.ancestors().skip(2).any(|it| fetches(reader, it, path));
    let is_scaffold = is_skeleton || is_filled_in_by_script(file) || helm::is_in_starter(reader, path);
    is_scaffold.then_some(NotDeployed::Scaffold)
}

fn is_ytt(file: &File) -> bool {
    let is_annotation = |comment: &str| {
        comment.strip_prefix("#@").is_some_and(|rest| YTT_STARTS.iter().any(|start| rest.starts_with(start)))
    };
    let mut trees = file.stream.documents().iter().map(|it| &it.tree);
    trees.any(|tree| tree.comments().iter().any(|span| is_annotation(&tree.source()[span.range()])))
}

/// A file such as `job-template.json` whose object is called `NAME`, which a script replaces.
fn is_filled_in_by_script(file: &File) -> bool {
    let name = file.path().file_name().unwrap_or_default().to_string_lossy();
    let is_in_capitals = |text: &str| text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    name.split(['.', '-', '_']).any(|word| ["template", "tmpl", "tpl"].contains(&word))
        && file.objects().any(|it| is_in_capitals(it.name()))
}

/// Whether `folder` has a Backstage template that fills in the subfolder with `path`.
fn fetches(reader: Reader, folder: &Path, path: &Path) -> bool {
    let Some(file) = reader.file(&folder.join(BACKSTAGE_FILE)) else { return false };
    let templates = file.objects().filter(|it| it.group().ends_with("backstage.io"));
    let mut urls = templates.flat_map(|it| it.spec().get("steps").items()).filter_map(|it| it.at("input.url").str());
    urls.any(|url| path.starts_with(folder.join(url)))
}
