//! One source of an Application: where it is, and which tool builds it.

use std::path::Path;
use std::sync::Arc;

use super::application::{has_several_sources, tracking};
use super::build_environment::Environment;
use super::merge::{Empty, is_zero, overlay};
use super::stop::{Stop, refuse, skip, unknown};
use super::{directory, glob, helm, kustomize};
use crate::model::{Gap, Remote};
use crate::phrase::code;
use crate::render::deploy::Context;
use crate::render::deploy::context::Tracking;
use crate::render::deploy::releases::known;
use crate::render::deploy::repository::below;
use crate::render::helm::CHART_FILE;
use crate::render::kustomize::has_kustomization_name;
use crate::render::{Plan, Source};
use crate::yaml::{Draft, Extent, Kind, Node, Tree, UNKNOWN};

/// The keys that name a tool, each with those of its options that do not count as naming it.
const TOOLS: [(&str, &[&str]); 4] = [
    ("helm", &[]),
    (
        "kustomize",
        &[
            "forceCommonLabels",
            "forceCommonAnnotations",
            "commonAnnotationsEnvsubst",
            "labelWithoutSelector",
            "labelIncludeTemplates",
        ],
    ),
    ("directory", &[]),
    ("plugin", &[]),
];

/// A source that has been found.
pub struct Found<'a> {
    pub cx: &'a Context<'a>,
    /// As the Application has it.
    pub entry: Node<'a>,
    /// The field that names its folder or its chart.
    pub at: Node<'a>,
    /// With what the files in its folder override.
    options: Arc<Tree>,
    /// Its folder, or the archive of its chart.
    pub path: Arc<Path>,
    pub tracking: Tracking,
    pub environment: Environment,
}

impl Found<'_> {
    /// The options of one tool.
    pub fn options(&self, tool: &str) -> Node<'_> {
        self.options.root().get(tool)
    }

    /// A part of the options, with each node leading to where it is written.
    pub fn draft(&self, node: Node) -> Draft {
        Draft::thawed(&self.options, node)
    }

    /// The files in and below its folder, in order.
    pub fn files(&self) -> Vec<Arc<Path>> {
        let Some(root) = self.cx.root() else { return Vec::new() };
        let mut files = glob::within(&self.cx.reader.everything_under(root).files, &self.path).to_vec();
        // A new file in the editor is not on the disk yet.
        files.extend_from_slice(self.cx.reader.files_under(&self.path));
        files.sort();
        files.dedup();
        files
    }
}

pub fn follow(cx: &Context, entry: Node, plan: &mut Plan) -> Result<Source, Stop> {
    let mut options = cx.deployer.draft(entry);
    // Argo CD drops the options that say nothing only where there is no list of sources.
    if !has_several_sources(cx.deployer.object.spec()) {
        drop_empty_tools(&mut options);
    }
    named_tool(&options)?;
    let Some((path, tracking)) = locate(cx, entry, plan)? else {
        return Ok(Source::NotFollowed(entry.get("path").mark()));
    };
    if tracking != Tracking::Elsewhere {
        add_overrides(cx, &path, &mut options, plan)?;
    }
    let named = named_tool(&options)?;
    let (options, environment) = (Arc::new(options.freeze(Extent::Whole)), Environment::new(cx, entry));
    let source = Found { cx, entry, at: naming_field(entry), options, path, tracking, environment };
    match named.unwrap_or_else(|| detected_tool(&source)) {
        "helm" => helm::follow(&source, plan),
        "plugin" => {
            let gap = Gap::not_followed(source.options("plugin"), "A plugin builds this, and podsight runs none.");
            Err(Stop::Gap(gap.reading((tracking != Tracking::Elsewhere).then_some(source.path))))
        }
        _ if tracking == Tracking::Elsewhere => skip(entry.get("repoURL"), "Only a chart is followed in a registry."),
        "kustomize" => kustomize::follow(&source, plan),
        _ => directory::follow(&source, plan),
    }
}

fn naming_field(entry: Node<'_>) -> Node<'_> {
    match entry.get("repoURL") {
        _ if !entry.get("chart").text().is_empty() => entry.get("chart"),
        address if address.text().starts_with("oci://") => address,
        _ => entry.get("path"),
    }
}

/// `None` if its folder is missing, which has then been reported.
fn locate(cx: &Context, entry: Node, plan: &mut Plan) -> Result<Option<(Arc<Path>, Tracking)>, Stop> {
    let [address, revision, chart, path] = ["repoURL", "targetRevision", "chart", "path"].map(|key| entry.get(key));
    // Argo CD takes a tag that no parameter has replaced as a part of the folder's name.
    let is_generated = cx.parent.is_some_and(Plan::generates_deployers);
    if is_generated && path.text().contains("{{") && tracking(cx, entry, revision) == Tracking::ThisBranch {
        return refuse(path, format!("A parameter in {} is not set, so the path leads nowhere.", code(path.text())));
    }
    if let Some(node) = [address, chart, path].into_iter().find(|it| it.is_unknown() || it.text().contains(UNKNOWN)) {
        return unknown(node);
    }
    if address.text().is_empty() || (chart.text().is_empty() && path.text().is_empty()) {
        return refuse(
            entry,
            "A source needs a `repoURL`, and a `path` or a `chart`. For the top folder, write `path: .`.",
        );
    }
    if !chart.text().is_empty() || address.text().starts_with("oci://") {
        let Some(version) = known(revision) else { return unknown(revision) };
        if version.is_empty() && chart.is_set() {
            return refuse(chart, "A chart needs a `targetRevision`. For the newest, write `'*'`.");
        }
        let (at, url) = (naming_field(entry), address.text().trim_end_matches('/'));
        let remote = match url.rsplit_once('/') {
            // With this scheme, the address is that of the chart itself.
            Some((repository, name)) if url.starts_with("oci://") => Remote::chart(repository, name, version),
            _ if url.contains("://") => Remote::chart(url, chart.text(), version),
            _ => Remote::chart(&format!("oci://{url}"), chart.text(), version),
        };
        let archive = cx.pulled(remote, at, plan).ok_or_else(|| Stop::Gap(Gap::not_pulled(at.mark())))?;
        return Ok(Some((archive, Tracking::Elsewhere)));
    }
    let tracking = tracking(cx, entry, revision);
    if tracking == Tracking::Elsewhere {
        return elsewhere(cx, entry);
    }
    let Some(root) = cx.root() else { return elsewhere(cx, entry) };
    if path.text().starts_with('/') || below(root, root, path.text()).is_none() {
        return refuse(path, "Argo CD takes only a relative path that stays inside the repository.");
    }
    Ok(cx.folder(path, None, tracking, plan).map(|folder| (folder, tracking)))
}

/// The gap for something with a `repoURL` that is not this repository as it is now.
pub fn elsewhere<T>(cx: &Context, entry: Node) -> Result<T, Stop> {
    let address = entry.get("repoURL");
    if cx.is_this_repository(address.text()) {
        return skip(address, "This names a tag or a commit, which is not followed.");
    }
    skip(address, "Another repository is not followed. If it is this one, add its address to `repository-urls`.")
}

fn drop_empty_tools(options: &mut Draft) {
    let is_empty = |key: &str, value: &Draft| match key {
        "jsonnet" => value.entries().iter().all(|(_, it)| is_zero(it)),
        "valuesObject" => !value.is_set(),
        _ => is_zero(value),
    };
    for (tool, idle) in TOOLS.into_iter().filter(|(tool, _)| *tool != "plugin") {
        let own = options.get(tool);
        let says_nothing = own.entries().iter().all(|(key, it)| idle.contains(&key.text()) || is_empty(key.text(), it));
        if says_nothing && own.kind() != Kind::Unknown {
            options.remove(tool);
        }
    }
}

/// Lays `.argocd-source.yaml` and `.argocd-source-NAME.yaml` over the options.
fn add_overrides(cx: &Context, folder: &Path, options: &mut Draft, plan: &mut Plan) -> Result<(), Stop> {
    let object = &cx.deployer.object;
    // Outside Argo CD's own namespace, an Application is known by its namespace too.
    let qualified = format!("-{}_{}", object.namespace().unwrap_or_default(), object.name());
    for suffix in [String::new(), format!("-{}", object.name()), qualified] {
        let Some(file) = cx.reader.yaml_file(&folder.join(format!(".argocd-source{suffix}.yaml"))) else { continue };
        plan.files.push(file.clone());
        let Some(tree) = file.stream.documents().iter().map(|it| &it.tree).find(|it| it.root().is_set()) else {
            continue;
        };
        if !tree.root().is_map() || !tree.errors().is_empty() {
            return refuse(tree.root(), "Argo CD cannot read this as the options of a source, so it builds nothing.");
        }
        overlay(options, &Draft::of(tree, tree.root()), Empty::NullIsIgnored);
    }
    Ok(())
}

fn named_tool(options: &Draft) -> Result<Option<&'static str>, Stop> {
    let mut named = TOOLS.into_iter().map(|(tool, _)| tool).filter(|tool| options.get(tool).is_set());
    match (named.next(), named.next()) {
        (Some(first), Some(second)) => refuse(
            options.get(second).origin(),
            format!("A source is built by one tool, so Argo CD refuses `{second}` beside `{first}`. Remove one."),
        ),
        (only, _) => Ok(only),
    }
}

/// Of the files that name a tool, the last in order decides. So a kustomization wins over `Chart.yaml`.
fn detected_tool(source: &Found) -> &'static str {
    if source.tracking == Tracking::Elsewhere {
        return "helm";
    }
    for file in source.files().iter().rev().filter(|it| it.parent() == Some(&source.path)) {
        if has_kustomization_name(file) {
            return "kustomize";
        }
        if file.as_os_str().as_encoded_bytes().ends_with(CHART_FILE.as_bytes()) {
            return "helm";
        }
    }
    "directory"
}
