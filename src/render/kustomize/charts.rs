//! `helmCharts`, for the charts that are at hand.

use std::path::PathBuf;
use std::sync::Arc;

use super::evaluate::Evaluation;
use super::kustomization::field;
use super::resource::Resource;
use super::resources::Resources;
use super::{Kustomization, KustomizeFile, PathUse, joined};
use crate::model::cache::Cache;
use crate::model::helm::Provenance;
use crate::model::{File, Problem, Remote};
use crate::render::helm::{Release, Values};
use crate::yaml::{Draft, Node};

/// What rendering charts adds to a build besides objects.
#[derive(Default)]
pub struct ChartResults {
    pub problems: Vec<Problem>,
    pub files: Vec<Arc<File>>,
}

/// How an object came out of a chart.
pub struct FromChart {
    pub provenance: Arc<Provenance>,
    pub namespace: Arc<str>,
}

/// Where Kustomize looks for the chart of an entry, or else puts it after fetching it.
pub fn folder_of(own: &Kustomization, entry: Node) -> Option<PathBuf> {
    let home = field(field(own.object.root(), "helmGlobals"), "chartHome").str().unwrap_or("charts");
    let (name, version) = (field(entry, "name").str()?, field(entry, "version").text());
    let is_fetched = field(entry, "repo").is_set() && !version.is_empty();
    Some(joined(
        &own.folder,
        &if is_fetched { format!("{home}/{name}-{version}/{name}") } else { format!("{home}/{name}") },
    ))
}

pub fn remote_of(entry: Node) -> Option<Remote> {
    Some(Remote::chart(field(entry, "repo").str()?, field(entry, "name").str()?, field(entry, "version").text()))
}

/// The entries that name values files.
pub fn values_files(entry: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::once(field(entry, "valuesFile"))
        .filter(|it| it.is_set())
        .chain(field(entry, "additionalValuesFiles").items())
}

/// Where the chart of an entry may be, the likeliest first.
pub fn locations(own: &Kustomization, entry: Node, cache: Option<&Cache>) -> impl Iterator<Item = PathBuf> + use<> {
    folder_of(own, entry).into_iter().chain(cache.zip(remote_of(entry)).map(|(cache, it)| cache.path(&it)))
}

impl<'a> Evaluation<'a> {
    /// False if the chart is not at hand.
    pub(super) fn render_chart(&mut self, own: &'a Kustomization, entry: Node<'a>, resources: &mut Resources) -> bool {
        let Some(settings) = self.workspace.file(own.tree().file()).map(|it| &it.settings) else { return false };
        if self.replay.is_some() {
            self.spoil_replay();
            return true;
        }
        let mut release = Release::new(own.folder.clone(), settings.kubernetes_version);
        let outer = self.trail.iter().rev().filter_map(|it| self.workspace.recipe_in(it.0)?.kustomization());
        let stated = std::iter::once(entry).chain(std::iter::once(own).chain(outer).map(|it| it.object.root()));
        release.namespace =
            stated.filter_map(|it| field(it, "namespace").str()).next().map_or(release.namespace, str::to_owned);
        release.name = field(entry, "releaseName").str().map_or(release.name, str::to_owned);
        (release.is_whole, release.finds_unread_keys) = (own.tree().errors().is_empty(), self.exact.is_none());
        release.at = Some(field(entry, "name").mark());
        for name in values_files(entry) {
            let file = self.file(own, &Draft::of(own.tree(), name), PathUse::Config);
            release.is_whole &= file.is_some();
            release.values.extend(file.map(Values::File));
        }
        let inline = field(entry, "valuesInline");
        if inline.is_set() {
            let main = usize::from(field(entry, "valuesFile").is_set()).min(release.values.len());
            let (inline, mode) = (Values::Map(Draft::of(own.tree(), inline)), field(entry, "valuesMerge").text());
            match mode {
                "merge" => release.values.insert(0, inline),
                "replace" => _ = release.values.splice(..main, [inline]),
                _ => release.values.insert(main, inline),
            }
        }
        let render = |chart: PathBuf| Release { chart: chart.into(), ..release.clone() }.render(self.workspace);
        let Some(mut rendered) = locations(own, entry, settings.cache.as_ref()).find_map(render) else { return false };

        resources.is_open |= !rendered.is_complete;
        self.exact.iter_mut().for_each(|exact| exact.skipped.append(&mut rendered.skipped));
        rendered.problems.retain(|it| self.exact.is_none() || it.kind.stops_helm());
        self.charts.problems.append(&mut rendered.problems);
        self.charts.files.append(&mut rendered.files);
        let is_on = |key: &str| field(entry, key).bool() == Some(true);
        for file in rendered.crds.iter().filter(|_| is_on("includeCRDs")).filter_map(|it| it.yaml()) {
            file.objects().for_each(|it| resources.push(Resource::new(Draft::of(it.tree(), it.root()))));
        }
        let namespace = Arc::from(&*release.namespace);
        for manifest in &rendered.manifests {
            let hook = manifest.tree.root().at("metadata.annotations").get("helm.sh/hook");
            if hook.is_set() && (is_on("skipHooks") || (is_on("skipTests") && hook.text().contains("test"))) {
                continue;
            }
            for object in manifest.objects(&namespace) {
                let mut resource = Resource::new(Draft::of(object.tree(), object.root()));
                resource.notes_mut().chart =
                    Some(FromChart { provenance: manifest.provenance.clone(), namespace: namespace.clone() });
                resources.push(resource);
            }
        }
        true
    }
}
