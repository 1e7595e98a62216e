//! `Chart.yaml`: its dependencies, and what Helm refuses in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::CHART_FILE;
use super::chart::{Chart, first_tree};
use super::package::Parts;
use crate::kube::{self, Object};
use crate::model::{File, Link, Problem, Recipe, Remote};
use crate::phrase::{self, code};
use crate::render::helm::rules;
use crate::template::{Version, VersionRange};
use crate::yaml::{Document, Kind, Node, Stream, Tree};

/// A `Chart.yaml`, as the recipe that stands for its chart.
pub struct ChartFile(Object);

impl ChartFile {
    pub fn read(stream: &Stream) -> Option<Self> {
        let tree = &stream.documents().iter().find(|it| it.tree.root().is_set()).unwrap_or(&stream.documents()[0]).tree;
        (stream.file().ends_with(CHART_FILE) && !kube::is_manifest(tree)).then(|| Self(Object::new(tree, tree.root())))
    }
}

impl Recipe for ChartFile {
    fn object(&self) -> &Object {
        &self.0
    }

    fn links(&self) -> &[Link] {
        &[]
    }

    fn embedded(&self) -> Vec<&Document> {
        Vec::new()
    }

    fn stands_alone(&self) -> bool {
        self.0.root().get("type").text() != "library"
    }
}

/// An entry of `dependencies`.
#[derive(Clone, Copy)]
pub struct Dependency<'a> {
    pub tree: &'a Arc<Tree>,
    pub node: Node<'a>,
}

pub fn dependencies(file: &File) -> impl Iterator<Item = Dependency<'_>> {
    let tree = first_tree(file);
    tree.root().get("dependencies").items().filter(|it| it.is_map()).map(move |node| Dependency { tree, node })
}

/// The file in which Helm has noted the version that it chose for each dependency.
pub fn lock_file(parts: &Parts) -> Option<Arc<File>> {
    parts.get("Chart.lock").or(parts.get("requirements.lock"))?.yaml().cloned()
}

impl<'a> Dependency<'a> {
    pub fn name(self) -> &'a str {
        self.node.get("name").text()
    }

    /// What its values and its objects go by.
    pub fn alias(self) -> &'a str {
        self.node.get("alias").str().filter(|it| !it.is_empty()).unwrap_or(self.name())
    }

    pub fn accepts(self, chart: &Chart) -> bool {
        chart.name() == self.name() && self.allows(chart.metadata().get("version").text())
    }

    fn allows(self, version: &str) -> bool {
        let range = VersionRange::parse(self.node.get("version").text());
        range.zip(Version::parse(version)).is_some_and(|(range, version)| range.contains(&version))
    }

    /// The version that `helm dependency build` takes. A lock outside the range is out of date, and does not count.
    pub fn locked_version(self, lock: Option<&File>) -> Option<&str> {
        let repository = self.node.get("repository").text().trim_end_matches('/');
        let mut entries: Vec<Dependency> = dependencies(lock?).collect();
        entries.retain(|it| {
            it.name() == self.name()
                && it.node.get("repository").text().trim_end_matches('/') == repository
                && self.allows(it.node.get("version").text())
        });
        // One chart may be listed twice, under two aliases. The lock has them in the same order.
        let entry = entries.iter().find(|it| it.node.position() == self.node.position()).or(entries.first())?;
        Some(entry.node.get("version").text())
    }

    /// Where a `file://` repository leads from the folder of the chart.
    pub fn local_folder(self, chart: &Path) -> Option<PathBuf> {
        let path = self.node.get("repository").text().strip_prefix("file://")?;
        Some(crate::vfs::Disk::absolute(chart, Path::new(path)))
    }

    /// Where `podsight pull` would get it from. The name of one of the user's repositories is no address.
    pub fn remote(self, lock: Option<&File>) -> Option<Remote> {
        let repository =
            self.node.get("repository").str().filter(|it| it.contains("://") && !it.starts_with("file:"))?;
        let version = self.locked_version(lock).unwrap_or(self.node.get("version").text());
        Some(Remote::chart(repository, self.name(), version))
    }
}

/// The fields that are not strings, and what they are.
const COLLECTIONS: [(&str, Kind); 6] = [
    ("sources", Kind::Seq),
    ("keywords", Kind::Seq),
    ("maintainers", Kind::Seq),
    ("dependencies", Kind::Seq),
    ("annotations", Kind::Map),
    ("deprecated", Kind::Bool),
];
const STRINGS: [&str; 9] =
    ["apiVersion", "name", "version", "appVersion", "kubeVersion", "description", "type", "home", "icon"];

/// What Helm refuses in the `Chart.yaml` of `chart`. `cluster` is given for the chart that is installed.
pub fn problems(chart: &Chart, cluster: Option<&str>) -> Vec<Problem> {
    let (root, mut found) = (chart.metadata(), Vec::new());
    let mut refuse = |node: Node, message: String| found.push(Problem::at(&rules::INVALID_CHART, node, message));
    for key in ["name", "version"].into_iter().filter(|key| is_blank(root.get(key))) {
        refuse(root.get(key), format!("A chart needs a `{key}`."));
    }
    for node in STRINGS.map(|key| root.get(key)).into_iter().filter(|it| it.is_map() || it.is_seq()) {
        refuse(node, format!("`{}` takes a string.", node.name()));
    }
    for (key, kind) in COLLECTIONS {
        let node = root.get(key);
        if node.is_set() && !node.is_unknown() && node.kind() != kind {
            let wanted = [(Kind::Seq, "a list"), (Kind::Map, "a map")].into_iter().find(|it| it.0 == kind);
            refuse(node, format!("`{key}` takes {}.", wanted.map_or("`true` or `false`", |it| it.1)));
        }
    }
    let mut entries = ["maintainers", "dependencies"].into_iter().flat_map(|key| root.get(key).items());
    if let Some(entry) = entries.find(|it| !it.is_map() && !it.is_unknown()) {
        refuse(entry, "Each entry here is a map with a `name`.".to_owned());
    }
    let (name, version, kind) = (root.get("name"), root.get("version"), root.get("type"));
    if name.str().is_some_and(|it| it.contains('/')) {
        refuse(name, "A chart's name cannot hold a `/`.".to_owned());
    }
    if version.is_scalar() && !is_blank(version) && Version::parse(version.text()).is_none() {
        refuse(version, format!("{} is not a semantic version, such as `1.2.3`.", code(version.text())));
    }
    let wanted = root.get("kubeVersion");
    if let Some(cluster) = cluster
        && wanted.is_scalar()
        && !is_blank(wanted)
    {
        let version = Version::parse(cluster);
        let cluster = cluster.strip_suffix(".0").unwrap_or(cluster);
        match VersionRange::parse(wanted.text()).zip(version) {
            None => {
                refuse(wanted, format!("{} is not a range of versions, such as `>=1.30.0-0`.", code(wanted.text())))
            }
            Some((range, version)) if !range.contains(&version) => refuse(
                wanted,
                format!(
                    "Helm refuses to install this on Kubernetes {cluster}. If your cluster has another version, set `kubernetes-version`."
                ),
            ),
            Some(_) => {}
        }
    }
    let mut seen = Vec::new();
    for dependency in chart.dependencies() {
        let alias = dependency.node.get("alias");
        if alias.str().is_some_and(|it| it.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c))) {
            refuse(alias, "An alias is made of letters, digits, `-` and `_`.".to_owned());
        } else if seen.contains(&dependency.alias()) {
            let message = format!("Two dependencies go by {}. Give one another `alias`.", code(dependency.alias()));
            refuse(if alias.is_set() { alias } else { dependency.node.get("name") }, message);
        }
        seen.push(dependency.alias());
    }
    chart.flaws.iter().for_each(|flaw| refuse(root.get("name"), flaw.clone()));
    if kind.str().is_some_and(|it| !["", "application", "library"].contains(&it)) {
        let problem = Problem::at(&rules::INVALID_CHART, kind, "`type` is `application` or `library`.".to_owned());
        found.push(problem.with_value(kind, phrase::nearest(kind.text(), ["library"]).unwrap_or("application")));
    }
    found
}

fn is_blank(node: Node) -> bool {
    node.is_absent() || node.str() == Some("")
}
