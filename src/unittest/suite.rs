//! One suite: what it gives all of its tests, and what a test puts in its place.

use std::path::Path;
use std::sync::Arc;

use regex::RegexSet;

use super::SuiteFile;
use super::keys::{LISTS, MAPS};
use crate::model::{File, TestFailure};
use crate::phrase::code;
use crate::render::helm::{Cluster, TestRelease, TestValues};
use crate::template::Version;
use crate::vfs::Disk;
use crate::workspace::Workspace;
use crate::yaml::{Kind, Node, Tree};

/// The release of helm-unittest whose behaviour is followed.
const PLUGIN_VERSION: &str = "1.1.0";

pub struct Suite<'a> {
    pub tree: &'a Arc<Tree>,
    /// The `Chart.yaml` of the outermost chart.
    chart: &'a File,
    /// The names that lead from there to the chart that is tested.
    subcharts: Vec<String>,
    /// What the names of that chart's templates start with, such as `shop/charts/web`.
    route: String,
    selected: RegexSet,
    excluded: RegexSet,
}

impl<'a> Suite<'a> {
    pub fn read(file: &SuiteFile<'a>, tree: &'a Arc<Tree>) -> Result<Self, TestFailure> {
        let root = tree.root();
        if let Some(error) = tree.errors().first() {
            return Err(TestFailure::new(tree.place(error.span), &error.message));
        }
        if let Some(duplicate) = tree.duplicates().first() {
            let message = format!("{} is written twice, which helm-unittest refuses.", code(&duplicate.key));
            return Err(TestFailure::new(tree.place(duplicate.kept), message));
        }
        check_shapes(root)?;
        if root.get("tests").is_empty() {
            return Err(TestFailure::new(root.get("tests").mark(), "This suite has no `tests`."));
        }
        let names = file.chart_names();
        let route = names.join("/charts/");
        let patterns = |list: Node| {
            let all = list.items().map(|it| pattern_of(&template_name(&route, it.text())));
            RegexSet::new(all).map_err(|_| TestFailure::new(list.mark(), "This has too many templates."))
        };
        let (selected, excluded) = (patterns(root.get("templates"))?, patterns(root.get("excludeTemplates"))?);
        let subcharts = names.into_iter().skip(1).collect();
        Ok(Self { tree, chart: file.outermost(), subcharts, route, selected, excluded })
    }

    /// Whether a template such as `web/templates/service.yaml` is rendered.
    pub fn selects(&self, name: &str) -> bool {
        let is_named =
            if self.selected.is_empty() { name.starts_with(&self.route) } else { self.selected.is_match(name) };
        is_named && !self.excluded.is_match(name)
    }

    /// The full name of a template, from the way that a test writes it.
    pub fn template_name(&self, written: &str) -> String {
        template_name(&self.route, written)
    }

    /// The same the other way round, for messages.
    pub fn short_name<'n>(&self, name: &'n str) -> &'n str {
        name.strip_prefix(&self.route).unwrap_or(name).trim_start_matches('/')
    }

    pub fn reason_to_skip(&self, test: Node) -> Option<String> {
        let least = self.tree.root().at("skip.minimumVersion").text();
        if Version::parse(least)
            .zip(Version::parse(PLUGIN_VERSION))
            .is_some_and(|(least, own)| own.compare(&least).is_lt())
        {
            return Some(format!("It needs helm-unittest {}, and podsight follows {PLUGIN_VERSION}.", code(least)));
        }
        if let Some(reason) = self.setting(test, "skip.reason") {
            return Some(reason.text().to_owned());
        }
        let command = self.setting(test, "postRenderer.cmd")?;
        Some(format!("It needs the post-renderer {}, and podsight runs no programs.", code(command.text())))
    }

    /// What the test sets, or else the suite. An empty value sets nothing.
    fn setting(&self, test: Node<'a>, path: &str) -> Option<Node<'a>> {
        [test, self.tree.root()].into_iter().map(|it| it.at(path)).find(|it| it.is_set() && !it.text().is_empty())
    }

    /// `is_selected` is [`Self::selects`].
    pub fn release<'r>(
        &'r self,
        workspace: &Workspace,
        test: Node<'a>,
        is_selected: &'r (dyn Fn(&str) -> bool + Sync),
    ) -> Result<TestRelease<'r>, TestFailure> {
        check_shapes(test)?;
        let both = [test, self.tree.root()];
        let text = |path: &str| self.setting(test, path).map(Node::text);
        // A test that sets `apiVersions` to null has none, not even those of its suite.
        let givers = if test.at("capabilities.apiVersions").kind() == Kind::Null { &[] } else { &both[..] };
        let api_versions = givers.iter().flat_map(|it| it.at("capabilities.apiVersions").items());
        let kinds = both.iter().rev().flat_map(|it| it.at("kubernetesProvider.scheme").entries());
        let objects = both.iter().flat_map(|it| it.at("kubernetesProvider.objects").items());
        let (major, minor) = (text("capabilities.majorVersion"), text("capabilities.minorVersion"));
        Ok(TestRelease {
            chart: self.chart,
            subcharts: &self.subcharts,
            values: self.values(workspace, test)?,
            name: self.setting(test, "release.name"),
            namespace: text("release.namespace").unwrap_or("NAMESPACE"),
            revision: self.setting(test, "release.revision").and_then(Node::int).unwrap_or(0),
            is_upgrade: both.iter().any(|it| it.at("release.upgrade").bool() == Some(true)),
            chart_version: text("chart.version"),
            app_version: text("chart.appVersion"),
            kube_version: format!("{}.{}.0", major.unwrap_or("1"), minor.unwrap_or("20")),
            api_versions: api_versions.map(Node::text).collect(),
            cluster: Cluster {
                tree: self.tree,
                objects: objects.map(Node::id).collect(),
                kinds: kinds.map(|(name, it)| (name, it.get("namespaced").bool() == Some(true))).collect(),
            },
            includes_crds: self.tree.root().get("includeCrds").bool() == Some(true),
            is_selected,
        })
    }

    /// The files come first, and then `set`. In each, the test wins over its suite.
    fn values(&self, workspace: &Workspace, test: Node) -> Result<Vec<TestValues>, TestFailure> {
        let mut layers = Vec::new();
        let folder = self.tree.file().parent().unwrap_or(self.tree.file());
        for name in self.tree.root().get("values").items().chain(test.get("values").items()) {
            let Some(file) = workspace.reader().yaml_file(&Disk::absolute(folder, Path::new(name.text()))) else {
                return Err(TestFailure::new(name.mark(), format!("There is no file {}.", code(name.text()))));
            };
            let mut trees = file.stream.documents().iter().map(|it| &it.tree);
            let Some(tree) = trees.find(|it| it.root().is_set() || !it.errors().is_empty()) else { continue };
            if !tree.errors().is_empty() || !tree.root().is_map() {
                let mut failure = TestFailure::new(name.mark(), "This file cannot be read as a map of values.");
                failure.related.extend(tree.errors().first().map(|it| (tree.place(it.span), it.message.clone())));
                return Err(failure);
            }
            layers.push(TestValues::of_document(tree));
        }
        for (_, value) in self.tree.root().get("set").entries().chain(test.get("set").entries()) {
            let message = "This is no path of a value. Write `a.b[0].c`, or `a.[b.c]` for a key with a dot.";
            layers.push(
                TestValues::of_entry(self.tree, value).ok_or_else(|| TestFailure::new(value.key().mark(), message))?,
            );
        }
        Ok(layers)
    }
}

/// A field of the wrong type would otherwise be passed over, and the test would run with less than it asks for.
fn check_shapes(holder: Node) -> Result<(), TestFailure> {
    if !holder.is_map() {
        return Err(TestFailure::new(holder.mark(), "A suite and each of its tests must be a map."));
    }
    for (key, value) in holder.entries().filter(|(_, value)| value.is_set()) {
        if LISTS.contains(&key) && !value.is_seq() {
            return Err(TestFailure::new(value.mark(), format!("`{key}` must be a list.")));
        }
        if MAPS.contains(&key) && !value.is_map() {
            return Err(TestFailure::new(value.mark(), format!("`{key}` must be a map.")));
        }
    }
    Ok(())
}

fn template_name(route: &str, written: &str) -> String {
    let is_from_chart = ["templates", "charts", "crds", "**"].iter().any(|it| written.starts_with(it));
    let mut parts = vec![route];
    if !is_from_chart {
        parts.push("templates");
    }
    for part in written.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Either kind of wildcard reaches into folders, and the name may go on after the pattern.
fn pattern_of(name: &str) -> String {
    const CHARACTER: &str = "[0-9a-zA-Z_/.-]";
    regex::escape(name).replace(r"\*\*", &format!("{CHARACTER}+")).replace(r"\*", &format!("{CHARACTER}*"))
}
