//! Where Flux's sources lead.

use std::path::Path;
use std::sync::Arc;

use super::instance;
use crate::kube::{GroupKind, Object};
use crate::model::cache::RANGE_MARK;
use crate::render::deploy::Context;
use crate::render::deploy::context::Tracking;
use crate::render::deploy::releases::known;
use crate::render::left_out::LeftOut;
use crate::vfs;
use crate::yaml::Node;

pub const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
/// The name and the namespace of the source that Flux is installed from.
pub const SYSTEM: &str = "flux-system";
pub const IGNORE_FILE: &str = ".sourceignore";

/// What an artifact lacks unless the repository or the source gives patterns of its own.
const LEFT_OUT_BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml \
    .sops.yaml .flux.yaml";

/// The namespace that a reference such as `sourceRef` looks in.
pub fn namespace_of<'a>(deployer: &'a Object, reference: Node<'a>) -> Option<&'a str> {
    reference.get("namespace").str().filter(|it| !it.is_empty()).or(deployer.namespace())
}

/// The source that a reference names: the cluster's, or else the only one that is written under that name.
pub fn source<'a>(cx: &Context<'a>, reference: Node) -> Option<&'a Arc<Object>> {
    let kind = GroupKind::new(SOURCE_GROUP, reference.get("kind").str()?);
    let (namespace, name) = (namespace_of(&cx.deployer.object, reference), reference.get("name").str()?);
    let only_written = || {
        let mut named = cx.written.of_kind(kind).filter(|it| it.name == name).map(|it| &it.object);
        let first = named.next()?;
        named.all(|it| it.spec().same_value(first.spec())).then_some(first)
    };
    cx.catalog.find(kind, namespace, name).or_else(only_written)
}

/// Whether a `sourceRef` leads to this repository.
pub fn tracking(cx: &Context, reference: Node) -> Tracking {
    let (kind, source) = (reference.get("kind").text(), source(cx, reference));
    let is_system = is_named_as_system(cx, reference.get("name").text())
        && namespace_of(&cx.deployer.object, reference).is_none_or(|it| it == SYSTEM)
        && matches!(kind, "GitRepository" | "OCIRepository");
    let Some(spec) = source.map(|it| it.spec()) else {
        return if is_system { Tracking::ThisBranch } else { Tracking::Elsewhere };
    };
    let branch = branch(spec.get("ref"));
    if !is_system && ((kind == "GitRepository" && branch.is_none()) || !cx.is_this_repository(spec.get("url").text())) {
        return Tracking::Elsewhere;
    }
    let is_this_branch = branch.is_some_and(|it| is_system || is_main_branch(cx, it));
    // An artifact may hold only a part of the repository, and `include` adds folders from others.
    if kind != "GitRepository" || !is_this_branch || spec.get("include").is_set() {
        return Tracking::OtherBranch;
    }
    Tracking::ThisBranch
}

/// Whether it is the usual name of Flux's own source, the one that its root Kustomization takes, or a FluxInstance's.
fn is_named_as_system(cx: &Context, name: &str) -> bool {
    let all = cx.written.of_kind(GroupKind::new("kustomize.toolkit.fluxcd.io", "Kustomization"));
    let mut instances = cx.written.of_kind(GroupKind::new(instance::GROUP, "FluxInstance"));
    name == SYSTEM
        || instances.any(|it| it.object.spec().at("sync.name").str() == Some(name))
        || all.filter(|it| it.name == SYSTEM).any(|it| it.object.spec().at("sourceRef.name").str() == Some(name))
}

/// What a GitRepository's `ref` asks for, in the order in which Flux prefers them. It is empty for the default branch.
pub fn revision(reference: Node) -> Option<String> {
    for key in ["commit", "name", "semver", "tag", "branch"] {
        match known(reference.get(key))? {
            "" => {}
            range if key == "semver" => return Some(format!("{RANGE_MARK}{range}")),
            name => return Some(name.to_owned()),
        }
    }
    Some(String::new())
}

/// `None` for a `ref` that leads to a tag or a commit.
fn branch(reference: Node<'_>) -> Option<&str> {
    let is_given = |key: &str| !reference.get(key).text().is_empty();
    match is_given("name") {
        _ if is_given("commit") => None,
        true => reference.get("name").text().strip_prefix("refs/heads/"),
        false => (!is_given("semver") && !is_given("tag")).then(|| reference.get("branch").text()),
    }
}

/// Whether it is the branch that Flux itself follows or, where that is not in view, has the usual name of one.
fn is_main_branch(cx: &Context, name: &str) -> bool {
    let sources = cx.written.of_kind(GroupKind::new(SOURCE_GROUP, "GitRepository")).filter(|it| it.name == SYSTEM);
    let mut own: Vec<&str> = sources.filter_map(|it| branch(it.object.spec().get("ref"))).collect();
    let instances = cx.written.of_kind(GroupKind::new(instance::GROUP, "FluxInstance"));
    own.extend(instances.filter_map(|it| it.object.spec().at("sync.ref").text().strip_prefix("refs/heads/")));
    own.retain(|it| !it.is_empty());
    name.is_empty() || own.contains(&name) || (own.is_empty() && ["main", "master"].contains(&name))
}

/// The files of this repository that the artifact of a source lacks.
pub fn left_out(cx: &Context, reference: Node, root: &Arc<Path>) -> LeftOut {
    let mut left_out = LeftOut::default();
    for file in cx.reader.files_named(root, IGNORE_FILE).iter() {
        let bytes = cx.reader.read(file).unwrap_or_default();
        let text = vfs::text(&bytes).unwrap_or_default();
        left_out.add(&file.parent().unwrap_or(root).into(), text.lines());
    }
    if let Some(source) = source(cx, reference) {
        left_out.add(root, source.spec().get("ignore").text().lines());
    }
    if left_out.is_empty() {
        left_out.add(root, LEFT_OUT_BY_DEFAULT.split_whitespace());
    }
    left_out
}
