//! Helm charts: which files are templates, which hold values, and where a rendered document came from.

use std::path::Path;
use std::sync::Arc;

use super::{File, Workspace};
use crate::yaml::Tree;

const CHART_FILE: &str = "Chart.yaml";

/// `values.yaml`, `values-prod.yaml` and the like. Whether it is a chart's depends on its folder.
pub fn has_values_name(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.starts_with("values") && (name.ends_with(".yaml") || name.ends_with(".yml"))
}

/// The template that `helm template` says a document came from.
pub fn source_comment(tree: &Tree) -> Option<&str> {
    let header = &tree.source()[..tree.root().span().start as usize];
    header.lines().find_map(|line| line.strip_prefix("# Source: ")).map(str::trim)
}

impl Workspace {
    pub fn is_chart(&self, folder: &Path) -> bool {
        self.file(&folder.join(CHART_FILE)).is_some()
    }

    /// The default values of the chart whose templates include `path`.
    pub fn chart_values(&self, path: &Path) -> Option<&Arc<File>> {
        let mut charts = path.ancestors().filter(|it| it.ends_with("templates")).filter_map(Path::parent);
        self.file(&charts.find(|folder| self.is_chart(folder))?.join("values.yaml"))
    }
}
