//! Which files of this repository a source gives to Flux, directly or through an ArtifactGenerator.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::sources;
use crate::kube::{GroupKind, Object};
use crate::model::Gap;
use crate::render::Plan;
use crate::render::deploy::Context;
use crate::render::deploy::context::Tracking;
use crate::render::deploy::repository::below;
use crate::render::left_out::LeftOut;
use crate::vfs::Entry;
use crate::yaml::Node;

pub const GENERATOR_GROUP: &str = "source.extensions.fluxcd.io";

/// A source's files. The folder `inside` of the artifact is the folder `root` of this repository.
pub struct Artifact {
    pub root: Arc<Path>,
    inside: PathBuf,
    pub tracking: Tracking,
    pub left_out: LeftOut,
}

/// The folders that an ArtifactGenerator's `pathPattern` has found, by the names of its placeholders.
type Captures<'a> = Vec<(&'a str, String)>;

impl Artifact {
    pub fn of(cx: &Context, reference: Node) -> Result<Self, Gap> {
        if reference.get("kind").text() == "ExternalArtifact" {
            return generated(cx, reference);
        }
        let tracking = sources::tracking(cx, reference);
        let root = if tracking == Tracking::Elsewhere { None } else { cx.root() };
        let Some(root) = root else {
            let message = "This source is another repository, or a tag or a commit of this one, so it is not followed.";
            return Err(Gap::not_followed(reference.get("name"), message));
        };
        let left_out =
            if tracking == Tracking::ThisBranch { sources::left_out(cx, reference, root) } else { LeftOut::default() };
        let root = if reference.get("kind").text() == "OCIRepository" { pushed_folder(cx, root) } else { root.clone() };
        Ok(Self { root, inside: PathBuf::new(), tracking, left_out })
    }

    /// Where a path in the artifact lies in this repository.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        let top = Path::new("/artifact");
        let inside = below(top, top, path)?;
        Some(self.root.join(inside.strip_prefix(top.join(&self.inside)).ok()?).components().collect())
    }

    /// The folder that `path` names. Reports one that is not there.
    pub fn folder(&self, cx: &Context, path: Node, plan: &mut Plan) -> Option<Arc<Path>> {
        if !(path.is_absent() || path.is_scalar()) {
            return None;
        }
        cx.existing_folder(path, self.locate(path.text())?.into(), self.tracking, plan)
    }
}

/// Any folder can be pushed as an OCI artifact. It is the outermost one around the deployer in which its path exists.
fn pushed_folder(cx: &Context, root: &Arc<Path>) -> Arc<Path> {
    let (file, path) = (cx.deployer.file(), cx.deployer.object.spec().get("path").text());
    let has_path = |folder: &&Path| below(folder, folder, path).is_some_and(|it| cx.reader.entry(&it) == Entry::Folder);
    let around = file.ancestors().skip(1).take_while(|it| it.starts_with(root));
    around.filter(has_path).last().map_or_else(|| root.clone(), Arc::from)
}

/// An artifact is followed if its files are copied from this repository, and lie to each other as they do there.
fn generated(cx: &Context, reference: Node) -> Result<Artifact, Gap> {
    let not_followed = |message: &str| Gap::not_followed(reference.get("name"), message);
    let (generator, entry, captures) =
        definition(cx, reference).ok_or_else(|| not_followed("No ArtifactGenerator in view makes this artifact."))?;
    let mut artifact: Option<Artifact> = None;
    for copy in entry.get("copy").items() {
        let [from, to] = ["from", "to"].map(|key| filled(copy.get(key).text(), &captures));
        let (alias, from) = from.trim_start_matches('@').split_once('/').unwrap_or_default();
        let source = generator.spec().get("sources").items().find(|it| it.get("alias").text() == alias);
        let source = source.filter(|it| it.get("kind").text() != "ExternalArtifact");
        let Some(Ok(origin)) = source.map(|it| Artifact::of(cx, it)) else {
            return Err(not_followed("This artifact has files from outside this repository, so it is not followed."));
        };
        let (in_source, inside) = offset(cx, &origin.root, from, to.trim_start_matches("@artifact/"));
        let root: Arc<Path> = origin.root.join(in_source).components().collect::<PathBuf>().into();
        let all = artifact.get_or_insert_with(|| {
            let mut left_out = LeftOut::default();
            left_out.add(&origin.root, ["*"]);
            Artifact { root: root.clone(), inside: inside.clone(), tracking: origin.tracking, left_out }
        });
        if (&all.root, &all.inside) != (&root, &inside) || !matches!(copy.get("strategy").text(), "" | "Overwrite") {
            return Err(not_followed("This artifact merges or rearranges files, so it is not followed."));
        }
        all.left_out.add(&origin.root, [format!("!/{}", if from.is_empty() { "**" } else { from }).as_str()]);
        for start in [origin.root.clone(), origin.root.join(before_wildcard(from)).into()] {
            all.left_out.add(&start, copy.get("exclude").items().map(Node::text));
        }
        all.left_out.narrow_by(origin.left_out);
    }
    artifact.ok_or_else(|| not_followed("This artifact copies no files."))
}

/// The generator that makes an artifact, its entry for that, and what the entry's placeholders stand for.
fn definition<'a>(cx: &Context<'a>, reference: Node) -> Option<(&'a Object, Node<'a>, Captures<'a>)> {
    let (name, namespace) = (reference.get("name").str()?, sources::namespace_of(&cx.deployer.object, reference));
    let generators =
        cx.catalog.of_kind(GroupKind::new(GENERATOR_GROUP, "ArtifactGenerator")).rev().map(|it| &*it.object);
    for generator in generators.filter(|it| it.namespace().zip(namespace).is_none_or(|(own, wanted)| own == wanted)) {
        for captures in matches_of(cx, generator.spec().get("pathPattern").text()) {
            let is_named = |entry: &Node| filled(entry.get("name").text(), &captures).eq_ignore_ascii_case(name);
            if let Some(entry) = generator.spec().get("artifacts").items().find(is_named) {
                return Some((generator, entry, captures));
            }
        }
    }
    None
}

/// One set of captures for each folder that fits a pattern such as `@repo/apps/{app}/envs/{env}`.
fn matches_of<'a>(cx: &Context, pattern: &'a str) -> Vec<Captures<'a>> {
    let (Some(root), Some((_, pattern))) = (cx.root(), pattern.split_once('/')) else { return vec![Vec::new()] };
    let steps: Vec<&str> = pattern.trim_matches('/').split('/').collect();
    let captures_in = |folder: &Arc<Path>| {
        let names: Vec<&str> = folder.strip_prefix(root).ok()?.iter().filter_map(|it| it.to_str()).collect();
        let mut captures = Vec::new();
        for (step, name) in steps.iter().zip(&names) {
            match step.starts_with('{') && step.ends_with('}') {
                true => captures.push((*step, (*name).to_owned())),
                false if step == name || *step == "*" => {}
                false => return None,
            }
        }
        (names.len() == steps.len()).then_some(captures)
    };
    cx.reader.everything_under(root).folders.iter().filter_map(captures_in).collect()
}

fn filled(text: &str, captures: &Captures) -> String {
    captures.iter().fold(text.to_owned(), |text, (placeholder, name)| text.replace(placeholder, name))
}

fn before_wildcard(pattern: &str) -> PathBuf {
    pattern.split('/').take_while(|it| !it.contains(['*', '?', '[', '{'])).collect()
}

/// The outermost folders of the source and of the artifact that one copy makes correspond. It works as `cp -r` does.
fn offset(cx: &Context, root: &Path, from: &str, to: &str) -> (PathBuf, PathBuf) {
    let (mut source, mut target) = (before_wildcard(from), PathBuf::from(to));
    let is_into_folder = to.is_empty() || to.ends_with('/') || !cx.reader.entry(&root.join(from)).is_file();
    if source == Path::new(from) && is_into_folder {
        target.extend(source.file_name());
    }
    while source.file_name().is_some() && source.file_name() == target.file_name() {
        source.pop();
        target.pop();
    }
    (source, target)
}
