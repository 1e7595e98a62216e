//! Which files hold objects of a deployment tool.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Graph, TOOLS, is_deployer, is_tool_file, tool_of, walk};
use crate::model::cache::Cache;
use crate::model::guard::guarded;
use crate::model::{File, Inputs};
use crate::render::Reader;

#[derive(Clone, Default)]
pub struct Deployers {
    /// While there are none, deployers cost nothing.
    pub(in crate::render) files: imbl::HashSet<Arc<Path>>,
    /// Plans are made anew for each snapshot. Those that come out the same keep their builds.
    graph: Arc<OnceLock<Graph>>,
}

impl Deployers {
    pub fn update(&mut self, inputs: &Inputs, path: &Path) {
        match inputs.file(path) {
            Some(file) if file.objects().any(|it| tool_of(it).is_some()) || is_tool_file(file) => {
                self.files.insert(file.path().clone())
            }
            _ if self.files.is_empty() => return,
            _ => self.files.remove(path),
        };
        self.forget_plans();
    }

    pub fn forget_plans(&mut self) {
        self.graph = Arc::default();
    }

    /// A release may take its values from any YAML file, and a generator its parameters.
    pub fn may_read(&self, path: &Path) -> bool {
        let is_data =
            path.extension().is_some_and(|it| ["yaml", "yml", "json", "gotmpl"].iter().any(|known| it == *known));
        !self.files.is_empty() && (is_data || path.ends_with(super::flux::IGNORE_FILE))
    }
}

/// Whether a file has deployers, or is a template that may give some.
pub fn holds_deployers(file: &File) -> bool {
    file.objects().any(|it| is_deployer(it))
}

impl<'a> Reader<'a> {
    pub(in crate::render) fn graph(self) -> Option<&'a Graph> {
        let deployers = &self.pipeline.deployers;
        (!deployers.files.is_empty()).then(|| deployers.graph.get_or_init(|| walk::graph(self)))
    }

    /// Whether a file in or below `folder` has an object of a deployment tool, or a template of one.
    pub(in crate::render) fn has_deployers_below(self, folder: &Path) -> bool {
        self.pipeline.deployers.files.iter().any(|it| it.starts_with(folder))
    }

    /// The files that plans read, such as the values files of releases. They are known only once the deployers above those have been built.
    pub fn derived_paths(self) -> Vec<&'a Arc<Path>> {
        let fields = || TOOLS.iter().flat_map(|tool| tool.file_fields());
        let files = self.pipeline.deployers.files.iter().filter_map(|it| self.file(it));
        let mut trees = files.flat_map(|it| it.stream.documents()).map(|it| &it.tree);
        let Some(naming) = trees.find(|tree| fields().any(|it| tree.source().contains(it))) else { return Vec::new() };
        let plans = guarded(naming.file(), || self.graph()).flatten().into_iter().flat_map(Graph::plans);
        let paths =
            plans.flat_map(|plan| plan.releases().flat_map(|it| &it.files).chain(&plan.files)).map(|it| it.path());
        Vec::from_iter(BTreeSet::from_iter(paths.filter(|it| Cache::around(it).is_none())))
    }
}
