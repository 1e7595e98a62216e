//! A chart with the values that a deployer gives it.

use std::path::Path;
use std::sync::Arc;

use crate::model::{File, Settings, Workspace};
use crate::render::kustomize::{Amendments, Made, Precision};
use crate::yaml::{Draft, Stream};

pub struct Assignment {
    pub path: String,
    pub value: Option<String>,
    pub is_string: bool,
    pub at: Draft,
}

pub enum Values {
    Map(Draft),
    Set(Assignment),
}

pub struct Release {
    pub chart: Arc<Path>,
    /// The entry that names the chart.
    pub at: Draft,
    pub name: String,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<Values>,
    /// The files that values were read from.
    pub files: Vec<Arc<File>>,
    pub post_renderers: Vec<Amendments>,
    /// False where some come from a Secret or from another repository.
    pub has_all_values: bool,
}

impl Release {
    pub fn new(chart: Arc<Path>, at: Draft, name: String, namespace: Option<&str>) -> Self {
        let (values, files, post_renderers) = Default::default();
        Self {
            chart,
            at,
            name,
            namespace: namespace.map(str::to_owned),
            values,
            files,
            post_renderers,
            has_all_values: true,
        }
    }

    /// Adds the values of a file. One that is not in view leaves the values open, unless it `may_lack`.
    pub fn add_file(&mut self, workspace: &Workspace, path: Option<&Path>, may_lack: bool) {
        match path.and_then(|path| self.read(workspace, path)) {
            Some(values) => self.values.extend(values.into_iter().map(Values::Map)),
            None => self.has_all_values &= may_lack,
        }
    }

    /// The documents of a values file, which then counts as an input.
    pub fn read(&mut self, workspace: &Workspace, path: &Path) -> Option<Vec<Draft>> {
        let file = workspace.file(path).cloned().or_else(|| {
            let stream = Stream::parse(path.into(), &crate::vfs::text(&workspace.read(path)?).ok()?);
            Some(Arc::new(crate::render::file(stream, Arc::default())))
        })?;
        let documents = file.stream.documents().iter().map(|it| Draft::of(&it.tree, it.tree.root()));
        let values = documents.filter(Draft::is_set).collect();
        self.files.push(file);
        Some(values)
    }

    pub fn render(&self, _workspace: &Workspace, _settings: &Arc<Settings>, _precision: Precision) -> Made {
        Made::unknown(self.at.origin().mark())
    }
}

pub fn go_template(_text: &str, _data: &serde_json::Map<String, serde_json::Value>) -> Option<String> {
    None
}
