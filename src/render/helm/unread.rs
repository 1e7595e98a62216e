//! Keys that are given to a chart, and that none of its templates reads.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::chart::Chart;
use super::outline::{KeyPath, Outline, Usage, add_words};
use super::release::{Release, Values};
use super::set;
use crate::model::{File, Problem, UnreadValues};
use crate::phrase::{self, code};
use crate::render::Reader;
use crate::render::helm::rules;
use crate::template::survey::ANY;
use crate::template::{Blob, Data, Value};
use crate::text::Span;
use crate::yaml::{Draft, Extent, Node, Place, Tree, UNKNOWN, has_placeholder};

const MOST_FINDINGS: usize = 100;

struct Search<'a> {
    outline: &'a Outline,
    usage: &'a Usage,
    given: &'a [Arc<Tree>],
    /// The names in whatever `tpl` may run.
    words: OnceCell<FxHashSet<SmolStr>>,
    found: Vec<Problem>,
    /// How many top-level keys of the present file resemble nothing that the chart reads.
    unrelated_keys: usize,
    /// Whether the keys are the chart's own defaults.
    is_defaults: bool,
    /// Whether the chart makes any pods, without which their settings are only left over from `helm create`.
    has_pods: bool,
}

/// Settings of a pod. Whoever finds one in a chart's values takes it to be in force.
const POD_SETTINGS: [&str; 14] = [
    "resources",
    "requests",
    "limits",
    "securityContext",
    "podSecurityContext",
    "containerSecurityContext",
    "nodeSelector",
    "tolerations",
    "affinity",
    "topologySpreadConstraints",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "priorityClassName",
];

/// `passes_on` says that the chart makes deployers. What it hands to those as a whole is read, or not, by their charts.
pub fn of_release(reader: Reader, release: &Release, chart: Arc<Chart>, passes_on: bool) -> UnreadValues {
    let (mut given, mut flags) = (Vec::new(), Vec::new());
    for values in &release.values {
        match values {
            Values::File(file) => given.extend(file.stream.documents().iter().map(|it| it.tree.clone())),
            Values::Map(draft) => given.push(Arc::new(draft.freeze(Extent::Whole))),
            Values::Set(text, _, at) => flags.push((text.clone(), at.clone())),
        }
    }
    given.retain(|tree| chart.defaults.as_ref().is_none_or(|it| it.path() != tree.file()));
    let own_defaults = chart.defaults.clone().filter(|it| release.defaults.is_none() && reader.is_loaded(it.path()));

    let mut files: Vec<Arc<Path>> = own_defaults.iter().map(|it| it.path().clone()).collect();
    files.extend(given.iter().flat_map(|tree| tree.sources()).map(|it| it.file().clone()));
    for (_, at) in &flags {
        // A deployer's entry may be put together from several files.
        let written = at.as_ref().map_or(chart.metadata(), Draft::origin);
        files.extend(written.tree().sources().map(|it| it.file().clone()));
    }
    let (cache, is_deployed) = (reader.pipeline.charts.usages.clone(), release.at.is_some());
    let is_certain = release.is_whole || is_deployed;
    let shared_files = release.shared_files.clone();
    UnreadValues::new(files, move || {
        let outline = Outline::of(&chart);
        let usage = outline.cached_usage(&cache);
        let mut problems = keys(&outline, &usage, &given, is_certain);
        problems.extend(own_defaults.iter().flat_map(|file| defaults(&outline, &usage, file, &given)));
        let mut used = if is_deployed || passes_on { read_keys(&usage, &given, passes_on) } else { Vec::new() };
        for (text, at) in &flags {
            let (place, found) =
                assignments(&outline, &usage, &given, text, at.as_ref().map(Draft::origin), chart.metadata());
            used.extend(found.is_empty().then_some(place));
            problems.extend(found);
        }
        problems.retain(|it| !shared_files.contains(&it.place.file));
        (problems, used)
    })
}

/// The keys in the `given` values that no template reads. `is_certain` says that they are meant for this chart.
fn keys(outline: &Outline, usage: &Usage, given: &[Arc<Tree>], is_certain: bool) -> Vec<Problem> {
    let mut search = Search::new(outline, usage, given);
    for root in given.iter().map(|it| it.root()) {
        let first = search.found.len();
        search.unrelated_keys = 0;
        search.visit(root, &mut Vec::new(), &[usage]);
        // A file that has nothing in common with the chart is for some other one.
        if !is_certain && search.unrelated_keys == root.len() {
            search.found.truncate(first);
        }
    }
    search.found
}

/// The keys in a chart's own `values.yaml` that no template reads.
fn defaults(outline: &Outline, usage: &Usage, file: &File, given: &[Arc<Tree>]) -> Vec<Problem> {
    let has_pods = outline.templates.iter().any(|it| it.0.template().source.contains("containers:"));
    let mut search = Search { is_defaults: true, has_pods, ..Search::new(outline, usage, given) };
    // A chart with no templates only holds values for others.
    if !outline.templates.is_empty() {
        search.visit(super::chart::first_tree(file).root(), &mut Vec::new(), &[usage]);
    }
    search.found
}

/// Where the assignments of `--set` in `text` are shown, and those of them that no template reads. `written` is the value
/// that a deployer gives. A flag has no line, and so is shown on the chart's name.
fn assignments(
    outline: &Outline,
    usage: &Usage,
    given: &[Arc<Tree>],
    text: &str,
    written: Option<Node>,
    metadata: Node,
) -> (Place, Vec<Problem>) {
    let names_key = |name: &Node| name.str().is_some_and(|it| text.starts_with(it));
    let name = written.and_then(|it| Some(it.parent()?.get("name"))).filter(names_key);
    let node = name.or(written).unwrap_or(metadata.get("name"));
    let mut paths = set::keys(text);
    // What follows a comma in a deployer's value may be a part of a password.
    if written.is_some() {
        paths.truncate(1);
    }
    let (mut search, mut messages) = (Search::new(outline, usage, given), Vec::new());
    for path in paths.iter().filter(|path| !path.iter().any(|it| has_placeholder(it) || it.contains(UNKNOWN))) {
        let keys: Vec<&str> = path.iter().map(SmolStr::as_str).collect();
        let Some(at) = (0..keys.len()).find(|at| !usage.reads(&keys[..=*at])) else { continue };
        if keys[at] != ANY && !search.words().contains(keys[at]) {
            let holder = path[..at].to_vec();
            messages.extend(search.describe(keys[at], &holder, &usage.all_at(&holder)).map(|it| it.0));
        }
    }
    if messages.is_empty() {
        return (node.mark(), Vec::new());
    }
    let giver = if written.is_some() { "" } else { " (The value comes from `--set`, or from `set` in the settings.)" };
    (node.mark(), vec![Problem::at(&rules::UNREAD_VALUE, node, messages.join(" ") + giver)])
}

/// The keys in the `given` values that a template reads: by name or, unless it `passes_on` those, with a whole map.
fn read_keys(usage: &Usage, given: &[Arc<Tree>], passes_on: bool) -> Vec<Place> {
    let mut pending: Vec<(Node, Vec<&Usage>)> = given.iter().map(|it| (it.root(), vec![usage])).collect();
    let mut read = Vec::new();
    while let Some((holder, usages)) = pending.pop() {
        if !passes_on && usages.iter().any(|it| it.is_consumed) {
            read.extend(holder.descendants().map(Node::key).filter(|it| it.is_written()).map(Node::mark));
            continue;
        }
        for (key, value) in holder.entries().chain(holder.items().map(|it| (ANY, it))) {
            let inner: Vec<&Usage> = usages.iter().flat_map(|it| it.inner(key)).collect();
            if !inner.is_empty() {
                read.push(value.key().mark());
                pending.push((value, inner));
            }
        }
    }
    read
}

impl<'a> Search<'a> {
    fn new(outline: &'a Outline, usage: &'a Usage, given: &'a [Arc<Tree>]) -> Self {
        let (words, found) = Default::default();
        Self { outline, usage, given, words, found, unrelated_keys: 0, is_defaults: false, has_pods: false }
    }

    fn visit(&mut self, holder: Node, path: &mut KeyPath, usages: &[&Usage]) {
        if usages.iter().any(|it| it.is_consumed) {
            return;
        }
        for (key, value) in holder.entries().chain(holder.items().map(|it| (ANY, it))) {
            let inner: Vec<&Usage> = usages.iter().flat_map(|it| it.inner(key)).collect();
            if !inner.is_empty() {
                path.push(key.into());
                self.visit(value, path, &inner);
                path.pop();
            } else if holder.is_map() && self.found.len() < MOST_FINDINGS && !self.is_excused(value) {
                let problem = self.report(value, path, usages);
                self.found.extend(problem);
            }
        }
    }

    fn is_excused(&self, value: Node) -> bool {
        let written = value.origin();
        let extent = Span::new(written.key().span().start, written.span().end.max(written.key().span().end));
        let holds_anchor = written.tree().aliases().iter().any(|it| extent.touches(it.anchor.start));
        let is_of_sops = value.name() == "sops" && value.get("mac").is_set();
        value.is_absent()
            || is_of_sops
            || holds_anchor
            || value.key().is_aliased()
            || value.key().is_unknown()
            || self.words().contains(value.name())
    }

    fn words(&self) -> &FxHashSet<SmolStr> {
        self.words.get_or_init(|| {
            let (mut words, mut pending) = (FxHashSet::default(), vec![self.outline.defaults.clone()]);
            while let Some(value) = pending.pop() {
                match &value.data {
                    Data::List(list) => pending.extend(list.items.iter().cloned()),
                    Data::Map(map) => pending.extend(map.entries().iter().map(|it| it.value.clone())),
                    _ => add_words(Value::str(&value), &mut words),
                }
            }
            self.given.iter().flat_map(|it| it.nodes()).for_each(|it| add_words(it.text(), &mut words));
            let files =
                self.outline.charts.iter().flat_map(|it| &it.files).filter(|it| !it.path.ends_with("README.md"));
            files.filter_map(|it| std::str::from_utf8(it.bytes()?).ok()).for_each(|it| add_words(it, &mut words));
            words
        })
    }

    fn report(&mut self, value: Node, path: &KeyPath, usages: &[&Usage]) -> Option<Problem> {
        let (key, holder) = (value.name(), value.parent()?);
        let (mut message, mut meant) = self.describe(key, path, usages)?;
        let mut rule = &rules::UNREAD_VALUE;
        let is_for_subchart =
            self.outline.charts.iter().any(|it| !it.prefix.is_empty() && path.starts_with(&it.prefix));
        if self.is_defaults && !is_for_subchart {
            // A parent chart may import these, and a template's own typo has a finding of its own.
            let is_exported = path.first().map_or(key, SmolStr::as_str) == "exports";
            let mut read = usages.iter().flat_map(|it| it.below.keys());
            let is_half_typed = read.any(|it| key.starts_with(it.as_str()) && !holder.get(it).is_written());
            if is_exported || is_half_typed || meant.is_some_and(|it| !holder.get(it).is_written()) {
                return None;
            }
            let is_stated = value.descendants().any(|it| it.is_scalar() && !it.text().is_empty());
            let is_switched_off =
                value.get("enabled").bool() == Some(false) || holder.get("enabled").bool() == Some(false);
            if !self.has_pods || !POD_SETTINGS.contains(&key) || !is_stated || is_switched_off {
                rule = &rules::UNUSED_DEFAULT;
            }
            let name = code(&(dotted(path) + key));
            message =
                format!("No template reads {name}, so setting it has no effect. Use it in a template, or remove it.");
            meant = None;
        }
        let problem = Problem::at(rule, value.key(), message);
        Some(match meant {
            Some(meant) if !holder.get(meant).is_written() => problem.with_value(value.key(), meant),
            _ => problem,
        })
    }

    /// The message for an unread `key` in the map at `path`, and the key beside it that may be meant.
    fn describe<'u>(&mut self, key: &str, path: &KeyPath, usages: &[&'u Usage]) -> Option<(String, Option<&'u str>)> {
        let mut read: Vec<&str> = usages.iter().flat_map(|it| it.below.keys()).map(SmolStr::as_str).collect();
        // Helm itself reads `tags` of every chart, which makes it no likely meaning of `tag`.
        read.retain(|it| !path.is_empty() || *it != "tags");
        read.sort_unstable();
        let meant = phrase::nearest(key, read);
        // Global values are often shared among charts that each read a part of them.
        if meant.is_none() && path.first().map_or(key, SmolStr::as_str) == "global" {
            return None;
        }
        let advice =
            match meant.map(|it| dotted(path) + it).or_else(|| self.elsewhere(path, key).map(|it| dotted(&it) + key)) {
                Some(other) => format!(" Did you mean {}?", code(&other)),
                None => {
                    self.unrelated_keys += usize::from(path.is_empty());
                    String::new()
                }
            };
        Some((format!("No template reads {}, so it has no effect.{advice}", code(&(dotted(path) + key))), meant))
    }

    /// The one map, a level further up or down, in which a key of this name is read.
    fn elsewhere(&self, path: &KeyPath, key: &str) -> Option<KeyPath> {
        let names = self.usage.all_at(path).into_iter().flat_map(|it| it.below.keys()).filter(|it| *it != ANY);
        let deeper = names.map(|name| [&path[..], std::slice::from_ref(name)].concat());
        let nearby = deeper.chain(path.split_last().map(|it| it.1.to_vec()));
        let mut having = nearby.filter(|it| self.usage.all_at(it).iter().any(|it| it.below.contains_key(key)));
        let first = having.next()?;
        having.next().is_none().then_some(first)
    }
}

/// Such as `image.` or `ports[].`.
fn dotted(path: &[SmolStr]) -> String {
    path.iter().map(|it| format!("{it}.")).collect::<String>().replace(".*.", "[].")
}
