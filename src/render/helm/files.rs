//! The roles of a chart's files: which are templates, which hold values, and which are the user's to change.

use std::path::Path;
use std::sync::Arc;

use super::chart::Chart;
use crate::model::{File, Provenance};
use crate::render::Reader;
use crate::yaml::{DocId, Node, Place};

pub const CHART_FILE: &str = "Chart.yaml";
pub const DEFAULTS_FILE: &str = "values.yaml";

/// A map that holds values for a chart.
#[derive(Clone)]
pub struct ChartValues {
    pub document: DocId,
    /// The keys that lead to it from the top of the document, with its position for an item of a list.
    pub keys: Vec<String>,
    /// The chart's folder or archive.
    pub chart: Arc<Path>,
}

impl Reader<'_> {
    /// Whether a file is not the user's to change for this chart, as one in an archive or in another chart is not.
    pub fn is_foreign(self, provenance: &Provenance, path: &Path) -> bool {
        if !self.is_loaded(path) {
            return true;
        }
        if provenance.deployer_files.iter().any(|it| **it == *path) {
            return false;
        }
        let is_defaults = path.ends_with(DEFAULTS_FILE) && path.parent().is_some_and(|it| self.is_chart(it));
        !path.starts_with(&provenance.chart) && (is_defaults || self.is_chart_template(path))
    }

    /// The files of the chart in `folder` that have `word` in their text, whether or not they are loaded. Those of its
    /// subcharts, its CRDs and its documentation are left out.
    pub fn chart_files_with(self, folder: &Path, word: &str) -> Vec<Arc<File>> {
        let mut found = Vec::new();
        for path in &self.everything_under(&folder.into()).files {
            let is_own = self.pipeline.charts.nearest(path).is_some_and(|it| it.path().parent() == Some(folder));
            if is_own
                && !path.starts_with(folder.join("crds"))
                && path.extension().is_none_or(|it| it != "md")
                && self.read(path).is_some_and(|it| memchr::memmem::find(&it, word.as_bytes()).is_some())
            {
                found.extend(self.yaml_file(path));
            }
        }
        found
    }

    /// Moves a finding out of a foreign file: to a related place of the user's, or else to the anchor.
    pub fn move_to_own_file(
        self,
        provenance: &Provenance,
        place: &mut Place,
        related: &mut Vec<(Place, impl From<&'static str>)>,
    ) {
        if self.is_foreign(provenance, &place.file) {
            let own = related.iter().position(|it| !self.is_foreign(provenance, &it.0.file));
            if let Some(own) = own.map(|at| related.remove(at).0).or_else(|| provenance.anchor.clone()) {
                related.insert(0, (std::mem::replace(place, own), "it shows here".into()));
            }
        }
    }
}

/// The `Chart.yaml` of the chart whose templates may read `path` through `.Files`. Which names they ask for can depend
/// on any value, so it is enough that one uses `.Files` at all.
pub fn chart_that_may_get(reader: Reader, path: &Path) -> Option<Arc<Path>> {
    let recipe = reader.pipeline.charts.nearest(path)?;
    let is_values = reader.file(path).is_some_and(|it| !super::plans_of(reader, it).is_empty());
    if is_values || reader.is_chart_template(path) {
        return None;
    }
    let chart = Chart::load(reader, &recipe.path().parent()?.into())?.ok()?;
    let is_in_files = chart.files.iter().any(|(_, part)| *part.path == *path);
    let all = chart.all();
    let mut texts = all.iter().flat_map(|it| it.templates.iter().map(|(_, file)| file).chain(&it.defaults));
    (is_in_files && texts.any(|it| it.stream.text().contains(".Files"))).then(|| recipe.path().clone())
}

/// Whether a written node is a chart's default that is left empty for its user to fill.
pub fn is_empty_default(node: Node) -> bool {
    let is_blank = node.is_absent() || node.str() == Some("");
    (is_blank || (node.is_seq() && node.is_empty())) && node.tree().file().ends_with(DEFAULTS_FILE)
}

/// `values.yaml`, `values-prod.yaml` and the like. Whether it is a chart's depends on its folder.
pub fn has_values_name(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.starts_with("values") && (name.ends_with(".yaml") || name.ends_with(".yml"))
}

/// Whether a file in a chart is named like one with values: `prod-values.yaml`, `ci/a.yaml` or `values/prod.yaml`.
pub fn may_hold_values(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let Some(stem) = name.strip_suffix(".yaml").or(name.strip_suffix(".yml")) else { return false };
    let words = || stem.split(['-', '_', '.']);
    let is_in_folder = path.parent().is_some_and(|it| it.ends_with("ci") || it.ends_with("values"));
    (is_in_folder || words().any(|it| it == "values")) && !words().any(|it| it == "schema") && !stem.ends_with("_test")
}

/// Whether it would be a template or hold values, if a chart lay around it. Only the path is looked at.
pub fn may_be_in_chart(path: &Path) -> bool {
    may_hold_values(path) || path.ends_with("requirements.yaml") || template_owners(path).next().is_some()
}

/// The folders of which `path` is a template, if they are charts.
pub fn template_owners(path: &Path) -> impl Iterator<Item = &Path> {
    let may_be = memchr::memmem::find(path.as_os_str().as_encoded_bytes(), b"templates").is_some();
    path.ancestors().skip(1).take_while(move |_| may_be).filter(|it| it.ends_with("templates")).filter_map(Path::parent)
}

/// In the output of `helm template`, the template that made the text at `offset`.
pub fn template_at(file: &File, offset: u32) -> Option<&str> {
    let tree = &file.stream.document_at(offset).tree;
    let header = &tree.source()[..tree.root().span().start as usize];
    header.lines().find_map(|line| line.strip_prefix("# Source: ")).map(str::trim)
}
