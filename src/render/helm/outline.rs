//! What a chart takes, whatever its values: the keys that it declares, those that its templates read, and where.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::chart::Chart;
use super::dependencies::Instance;
use super::package::Part;
use super::values::{Nulls, Trees, empty};
use crate::model::{File, hash};
use crate::render::Reader;
use crate::template::survey::{self, ANY, Bindings, DataPath};
use crate::template::{self, Entry, Site, Value};
use crate::text::Span;
use crate::yaml::{Node, Place};

/// Keys from the top of a release's values. [`ANY`] stands for an item of a list, or for a key that is computed.
pub type KeyPath = Vec<SmolStr>;

/// A chart with all of its subcharts switched on.
pub struct Outline {
    /// In the order that Helm reads them, each with the number of its chart.
    pub templates: Vec<(Arc<File>, u32)>,
    pub(super) charts: Vec<Subchart>,
    pub(super) defaults: Value,
    trees: Trees,
    /// What Helm itself reads, and the values of dependencies that are not available.
    pub(super) reserved: Vec<KeyPath>,
}

pub(super) struct Subchart {
    pub prefix: KeyPath,
    pub folder: PathBuf,
    pub schema: Option<Arc<Part>>,
    pub files: Vec<Arc<Part>>,
}

/// The keys that templates read, as a tree.
#[derive(Default)]
pub struct Usage {
    pub below: FxHashMap<SmolStr, Usage>,
    /// Whether it is used with all that it holds.
    pub is_consumed: bool,
    /// The names in templates that lead to it, by the numbers of [`Outline::templates`].
    pub sites: Vec<Site>,
}

/// The last usage of each chart, with a hash of the templates that it is of.
#[derive(Default)]
pub struct UsageCache(DashMap<Arc<Path>, (u64, Arc<Usage>), FxBuildHasher>);

impl Usage {
    fn at(&mut self, path: &[SmolStr]) -> &mut Self {
        path.iter().fold(self, |usage, key| usage.below.entry(key.clone()).or_default())
    }

    /// The branches that `path` fits.
    pub fn all_at(&self, path: &[SmolStr]) -> Vec<&Self> {
        path.iter().fold(vec![self], |found, key| found.into_iter().flat_map(|it| it.inner(key)).collect())
    }

    /// Whether a template reads the value at `path`, by name or with a map that holds it.
    pub fn reads(&self, path: &[&str]) -> bool {
        let mut usages = vec![self];
        for key in path {
            if usages.iter().any(|it| it.is_consumed) {
                return true;
            }
            usages = usages.into_iter().flat_map(|it| it.inner(key)).collect();
        }
        !usages.is_empty()
    }

    pub(super) fn inner(&self, key: &str) -> impl Iterator<Item = &Self> + use<'_> {
        let any = if key == ANY { None } else { self.below.get(ANY) };
        [self.below.get(key), any].into_iter().flatten()
    }
}

impl Outline {
    /// Of the chart in a folder or an archive.
    pub fn load(reader: Reader, chart: &Arc<Path>) -> Option<Self> {
        Some(Self::of(&Chart::load(reader, chart)?.ok()?))
    }

    pub(super) fn of(chart: &Chart) -> Self {
        let mut trees = Trees::default();
        let instance = Instance::with_all(chart, &mut trees);
        let defaults = instance.coalesced(empty(), Nulls::Stay);
        let (templates, charts, reserved) = (Vec::new(), Vec::new(), vec![vec!["tags".into()]]);
        let mut outline = Self { templates, charts, defaults, trees, reserved };
        outline.add(&instance, Vec::new());
        outline
    }

    fn add(&mut self, instance: &Instance, prefix: KeyPath) {
        let below =
            |dotted: &str| -> KeyPath { prefix.iter().cloned().chain(dotted.split('.').map(SmolStr::from)).collect() };
        instance.subcharts.iter().for_each(|it| self.add(it, below(it.name)));
        let conditions = instance.chart.dependencies().flat_map(|it| it.node.get("condition").text().split(','));
        self.reserved.extend(conditions.chain(instance.missing.iter().map(|it| it.alias())).map(|it| below(it.trim())));
        self.reserved.extend(instance.missing.first().map(|_| vec!["global".into()]));
        let number = self.charts.len() as u32;
        self.templates.extend(instance.chart.templates.iter().rev().map(|it| (it.1.clone(), number)));
        let files = instance.chart.files.iter().filter(|it| !it.0.starts_with("crds/") && !it.0.starts_with("ci/"));
        self.charts.push(Subchart {
            prefix,
            folder: instance.chart.folder().to_owned(),
            schema: instance.chart.schema.clone(),
            files: files.map(|it| it.1.clone()).collect(),
        });
    }

    /// The chart and each of its subcharts: where its values start, and its folder.
    pub fn parts(&self) -> impl Iterator<Item = (&KeyPath, &Path)> {
        self.charts.iter().map(|it| (&it.prefix, &*it.folder))
    }

    /// The number of a template. One that several aliases share has several, and this is the last.
    pub fn number_of(&self, path: &Path) -> Option<u32> {
        self.templates.iter().rposition(|it| **it.0.path() == *path).map(|it| it as u32)
    }

    pub fn place(&self, site: Site) -> Place {
        super::trace::place_in(&self.templates[site.template as usize].0, site.span)
    }

    fn survey(&self, cursor: Option<Site>) -> survey::Survey {
        // A file whose name starts with `_` is not rendered by itself, but another may include it by its path. At a cursor
        // in such a file, what counts is the definition around it.
        let is_partial =
            |file: &File| file.path().file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"_"));
        let runs = |file: &File| cursor.is_none() || !is_partial(file);
        let templates: Vec<_> =
            self.templates.iter().map(|(file, chart)| (file.template(), *chart, runs(file))).collect();
        survey::survey(&templates, cursor)
    }

    /// The dot and the variables at an offset in a template.
    pub fn bindings(&self, template: u32, offset: u32) -> Bindings {
        self.survey(Some(Site { template, span: Span::at(offset) })).bindings.unwrap_or_default()
    }

    /// Where a path of a template's data leads among the values. `Err` has the steps of one that leads elsewhere.
    pub fn resolve<'p>(&self, path: &'p DataPath) -> Result<KeyPath, (KeyPath, &'p [SmolStr])> {
        let (mut keys, mut steps) = (self.charts[path.root as usize].prefix.clone(), &path.steps[..]);
        loop {
            match steps {
                [first, name, rest @ ..] if first == "Subcharts" => steps = (keys.push(name.clone()), rest).1,
                [first, rest @ ..] if first == "Values" => return Ok([&keys[..], rest].concat()),
                _ => return Err((keys, steps)),
            }
        }
    }

    /// `path`, and for a global value the same in each chart above.
    fn with_globals(path: KeyPath) -> Vec<KeyPath> {
        let Some(at) = path.iter().position(|it| it == "global") else { return vec![path] };
        (0..=at).map(|depth| [&path[..depth], &path[at..]].concat()).collect()
    }

    pub fn usage(&self, reader: Reader) -> Arc<Usage> {
        self.cached_usage(&reader.pipeline.charts.usages)
    }

    pub(super) fn cached_usage(&self, UsageCache(cache): &UsageCache) -> Arc<Usage> {
        let documents = self.templates.iter().flat_map(|it| it.0.stream.documents()).map(|it| it.tree.id());
        let stamp =
            hash((Vec::from_iter(documents), &self.reserved, Vec::from_iter(self.charts.iter().map(|it| &it.prefix))));
        let Some((last, _)) = self.templates.last() else { return Arc::new(self.find_usage()) };
        cache.get(last.path()).filter(|it| it.0 == stamp).map(|it| it.1.clone()).unwrap_or_else(|| {
            let usage = Arc::new(self.find_usage());
            // Only the charts that are being worked on are worth their memory.
            if cache.len() >= 8 {
                cache.clear();
            }
            cache.insert(last.path().clone(), (stamp, usage.clone()));
            usage
        })
    }

    fn find_usage(&self) -> Usage {
        let found = self.survey(None);
        let mut usage = Usage { is_consumed: found.is_cut_short, ..Usage::default() };
        for (path, sites) in &found.reads {
            for path in self.resolve(path).into_iter().flat_map(Self::with_globals) {
                usage.at(&path).sites.extend(sites.iter().filter(|it| !it.span.is_empty()));
            }
        }
        let consumed = found.consumed.iter().filter_map(|path| match self.resolve(path) {
            Ok(keys) => Some(keys),
            Err((keys, steps)) => steps.iter().all(|it| it == "Subcharts" || it == ANY).then_some(keys),
        });
        for path in consumed.chain(self.reserved.iter().cloned()) {
            if self.charts.iter().any(|it| it.prefix == path) {
                usage.at(&["global".into()]).is_consumed = true;
            }
            Self::with_globals(path).iter().for_each(|it| usage.at(it).is_consumed = true);
        }
        usage
    }

    /// The values that the name at `offset` in a template may stand for, and the span of that name.
    pub fn read_at(usage: &Usage, template: u32, offset: u32) -> Vec<(KeyPath, Span)> {
        let (mut pending, mut found) = (vec![(KeyPath::new(), usage)], Vec::new());
        while let Some((path, usage)) = pending.pop() {
            let here = usage.sites.iter().find(|it| it.template == template && it.span.touches(offset));
            found.extend(here.map(|it| (path.clone(), it.span)));
            pending.extend(usage.below.iter().map(|(key, it)| ([&path[..], std::slice::from_ref(key)].concat(), it)));
        }
        found.sort_by(|a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));
        found
    }

    /// The default at `path`. An item of a list stands for all.
    pub fn default(&self, path: &[SmolStr]) -> Option<Value> {
        path.iter().try_fold(self.defaults.clone(), |holder, key| match holder.as_list() {
            Some(items) => items.first().cloned(),
            None => holder.get(key),
        })
    }

    /// The keys that the defaults have in the map at `path`, each with the key that declares it.
    pub fn declared(&self, path: &[SmolStr]) -> Vec<(Entry, Option<Node<'_>>)> {
        let entries = self.default(path).and_then(|it| Some(it.as_map()?.entries().clone())).unwrap_or_default();
        let mut found =
            Vec::from_iter(entries.into_iter().map(|it| (self.trees.node(it.key_origin.source).map(|it| it.0), it)));
        found.sort_by_key(|(key, _)| key.map_or(u32::MAX, |it| it.span().start));
        found.into_iter().map(|(key, entry)| (entry, key)).collect()
    }

    pub fn declaration(&self, path: &[SmolStr]) -> Option<Node<'_>> {
        let (key, parent) = path.split_last()?;
        self.declared(parent).into_iter().find(|it| it.0.key == *key)?.1
    }

    /// Where a default, or a part of it, is written.
    pub fn node_of(&self, source: template::Source) -> Option<Node<'_>> {
        self.trees.node(source).map(|it| it.0)
    }

    /// What the nearest `values.schema.json` says of the value at `path`.
    pub fn schema_at(&self, path: &[SmolStr]) -> Option<&serde_json::Value> {
        self.charts.iter().find_map(|chart| {
            let root = &chart.schema.as_ref()?.schema().as_ref().ok()?.as_ref()?.json;
            let followed = |schema: &'_ serde_json::Value| root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?);
            path.strip_prefix(&chart.prefix[..])?.iter().try_fold(root, |schema, key| {
                let inner = if key == ANY { schema.get("items") } else { schema["properties"].get(key.as_str()) }?;
                Some(followed(inner).unwrap_or(inner))
            })
        })
    }

    /// Where the values of the chart in `folder` start.
    pub fn prefix_of(&self, folder: &Path) -> KeyPath {
        let own = self.templates.iter().rfind(|it| it.0.path().starts_with(folder.join("templates")));
        own.map(|it| self.charts[it.1 as usize].prefix.clone()).unwrap_or_default()
    }
}

/// The names that follow a dot or stand in quotes in the actions of `text`, which `tpl` may run.
pub(super) fn add_words(text: &str, words: &mut FxHashSet<SmolStr>) {
    for action in text.split("{{").skip(1).filter_map(|it| Some(it.split_once("}}")?.0)) {
        words.extend(action.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it)).map(SmolStr::from));
    }
}
