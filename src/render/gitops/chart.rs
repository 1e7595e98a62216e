//! A chart with the values that a deployer gives it.

use std::path::Path;
use std::sync::Arc;

use super::deployer::Deployer;
use crate::kube::Object;
use crate::model::helm::ChartValues;
use crate::model::{File, History, Settings, Workspace};
use crate::render::helm::{self, Typing, Values};
use crate::render::kustomize::{self, Amendments, Made, MadeObject, Precision, Start};
use crate::yaml::{Draft, Extent, Stream, Tree};

/// One value at a path, as `--set` gives it. `value` is `None` where it is not known.
pub fn assignment(path: &str, value: Option<&str>, typing: Typing, at: Draft) -> Values {
    // Both tools pass a list in braces on as it is, and keep any other comma from starting another assignment.
    let is_list = |text: &str| text.starts_with('{') && text.ends_with('}');
    let text = value.map_or("unknown".to_owned(), |it| {
        if is_list(it) { it.to_owned() } else { it.replace("\\,", ",").replace(',', "\\,") }
    });
    Values::Set(format!("{path}={text}"), if value.is_some() { typing } else { Typing::Unknown }, Some(at))
}

pub struct Release {
    pub chart: Arc<Path>,
    /// The entry that names the chart.
    pub at: Draft,
    pub name: String,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<Values>,
    /// The keys that lead from the top of the deployer to the map that it may write values in.
    pub inline_keys: Vec<String>,
    /// The files that values were read from.
    pub files: Vec<Arc<File>>,
    pub post_renderers: Vec<Amendments>,
    /// False where some come from a Secret or from another repository, or are yet to be given.
    pub has_all_values: bool,
}

impl Release {
    pub fn new(deployer: &Deployer, chart: Arc<Path>, at: Draft, name: String, namespace: Option<&str>) -> Self {
        let (values, inline_keys, files, post_renderers) = Default::default();
        Self {
            chart,
            at,
            name,
            namespace: namespace.map(str::to_owned),
            values,
            inline_keys,
            files,
            post_renderers,
            has_all_values: !deployer.awaits_values,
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

    /// The maps in `file` that hold values for it. `deployer` is the object that asks for it.
    pub fn values_in(&self, deployer: &Object, file: &File) -> Vec<ChartValues> {
        let of = |tree: &Tree, keys| ChartValues { document: tree.id(), keys, chart: self.chart.clone() };
        if self.files.iter().any(|it| it.path() == file.path()) {
            return file.stream.documents().iter().map(|it| of(&it.tree, Vec::new())).collect();
        }
        let inline = |tree: &Tree| {
            let is_set = tree.root().get("kind").text() == "ApplicationSet";
            let template = ["spec", "template"].into_iter().filter(|_| is_set).map(str::to_owned);
            of(tree, template.chain(self.inline_keys.iter().cloned()).collect())
        };
        deployer.tree().sources().filter(|it| it.file() == file.path()).map(inline).collect()
    }

    pub fn render(&self, workspace: &Workspace, settings: &Arc<Settings>, precision: Precision) -> Made {
        let mut release = helm::Release::new(self.chart.clone(), settings.kubernetes_version);
        (release.name, release.values, release.is_whole) =
            (self.name.clone(), self.values.clone(), self.has_all_values);
        (release.namespace, release.at) =
            (self.namespace.clone().unwrap_or(release.namespace), Some(self.at.origin().mark()));
        let Some(mut rendered) = release.render(workspace) else { return Made::unknown(self.at.origin().mark()) };
        rendered.problems.iter_mut().for_each(|it| it.is_fatal = it.kind.stops_helm());
        let mut made = Made {
            problems: rendered.problems,
            is_open: !rendered.is_complete,
            skipped: rendered.skipped,
            ..Made::default()
        };
        made.files = [&self.files[..], &rendered.files[..]].concat();
        let whole = |object: Arc<Object>, history| {
            let draft = Draft::of(object.tree(), object.root());
            MadeObject { draft, extent: Extent::Whole, history, written: Some(object), is_fragment: false }
        };
        let namespace = Arc::from(&*release.namespace);
        for manifest in &rendered.manifests {
            made.objects.extend(manifest.objects(&namespace).map(|it| whole(Arc::new(it), manifest.history())));
        }
        let chart = rendered.manifests.first().map(|it| it.provenance.clone());
        for amendments in &self.post_renderers {
            let start = Start::Objects(std::mem::take(&mut made.objects));
            made.append(kustomize::amended(workspace, start, &self.at, amendments, precision));
            made.objects.iter_mut().for_each(|it| it.history.chart.clone_from(&chart));
        }
        // A patch may be meant for an object that is not in view.
        made.targets.iter_mut().for_each(|(_, may_select)| *may_select |= !rendered.is_complete);
        let crds = rendered.crds.iter().filter_map(|it| it.yaml()).flat_map(|file| file.objects());
        let crds = crds.filter(|_| precision == Precision::Checked);
        made.objects.extend(crds.map(|it| whole(it.clone(), History { chart: chart.clone(), ..History::default() })));
        made
    }
}
