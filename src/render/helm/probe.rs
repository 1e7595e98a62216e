//! Where a value goes: the chart is rendered with a marker in its place, and with the branches that read it switched on.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::assembly::{Member, Prepared};
use super::chart::Chart;
use super::manifests;
use super::outline::{Outline, Usage};
use super::release::{Release, Values};
use super::set::Typing;
use super::trace::Sources;
use crate::model::File;
use crate::render::Reader;
use crate::template::syntax::{Keyword, Node, each_node};
use crate::template::{self, Site};
use crate::yaml::{Draft, Tree};

impl Release {
    /// The rendered documents that show `marker`. It stands at `path` in `values`, which are laid over the release's own.
    pub fn probe(&self, reader: Reader, values: &serde_json::Value, path: &[SmolStr], marker: &str) -> Vec<Arc<Tree>> {
        let Some(Ok(chart)) = Chart::load(reader, &self.chart) else { return Vec::new() };
        let outline = Outline::of(&chart);
        let usage = outline.usage(reader);
        let Ok(layer) = Tree::generated(Path::new("").into(), &values.to_string(), &[]) else { return Vec::new() };
        if !usage.reads(&Vec::from_iter(path.iter().map(SmolStr::as_str))) {
            return Vec::new();
        }
        let layer = Arc::new(layer);
        let mut release = Self { is_whole: false, skips_schema: true, ..self.clone() };
        release.values.push(Values::Map(Draft::of(&layer, layer.root())));
        release.values.extend(subchart_switches(&chart, path));
        let places = readers(&outline, &usage, path);

        template::with_deep_stack(|| {
            let (prepared, pulse) = (Prepared::new(&release, reader, &chart), || reader.stop_if_cancelled());
            let mut engine = prepared.engine(false, &pulse);
            engine.forced = branches_around(&prepared.members, &places);
            let texts = prepared.run(&mut engine);
            let templates: Vec<Arc<File>> = prepared.members.iter().map(|it| it.file.clone()).collect();
            let sources = Sources { templates: &templates, trees: &prepared.trees, routes: &engine.routes };
            let mut trees = Vec::new();
            for (number, text) in texts.iter().rev().filter(|(_, text)| text.str().contains(marker)) {
                trees.extend(manifests::read_with(sources, *number, text, false, &mut Vec::new(), |_, _, _| {}));
            }
            trees.retain(|tree| tree.source().contains(marker));
            trees
        })
    }
}

/// The assignments that switch on each subchart on the way to `path`.
fn subchart_switches(mut chart: &Chart, path: &[SmolStr]) -> Vec<Values> {
    let (mut keys, mut prefix) = (Vec::new(), String::new());
    for step in path {
        let Some(entry) = chart.dependencies().find(|it| it.alias() == step) else { break };
        let Some(subchart) = chart.subcharts.iter().find(|it| entry.accepts(it)) else { break };
        let condition = entry.node.get("condition").text().split(',').map(str::trim).find(|it| !it.is_empty());
        keys.extend(condition.map(|it| format!("{prefix}{it}")));
        keys.extend(entry.node.get("tags").items().map(|it| format!("tags.{}", it.text())));
        prefix += &format!("{step}.");
        chart = subchart;
    }
    keys.into_iter().map(|key| Values::Set(format!("{key}=true"), Typing::Guessed, None)).collect()
}

/// The offsets in templates that read `path` or a block around it, and those that call the definitions which do.
fn readers<'a>(outline: &'a Outline, usage: &Usage, path: &[SmolStr]) -> Vec<(&'a Path, u32)> {
    let mut pending = Vec::new();
    for length in (1..=path.len()).rev() {
        let is_nearest = pending.is_empty();
        for found in usage.all_at(&path[..length]).into_iter().filter(|it| is_nearest || it.is_consumed) {
            pending.extend(found.sites.iter().map(|it| (&outline.templates[it.template as usize].0, it.span.start)));
        }
    }
    let (mut places, mut called) = (Vec::new(), FxHashSet::default());
    while let Some((file, offset)) = pending.pop() {
        places.push((&**file.path(), offset));
        let definition = file.template().definitions.iter().find(|it| it.extent.touches(offset));
        let Some(definition) = definition.filter(|it| called.insert(&it.name.text)) else { continue };
        let name = format!("\"{}\"", definition.name.text);
        for (caller, _) in &outline.templates {
            pending.extend(caller.template().source.match_indices(&name).map(|(at, _)| (caller, at as u32)));
        }
    }
    places
}

/// For each `if` that has one of the `places` in a branch, the decisions that lead into the first such branch.
fn branches_around(members: &[Member], places: &[(&Path, u32)]) -> FxHashMap<Site, bool> {
    let mut forced = FxHashMap::default();
    for (template, member) in (0..).zip(members) {
        let offsets: Vec<u32> = places.iter().filter(|it| it.0 == &**member.file.path()).map(|it| it.1).collect();
        if offsets.is_empty() {
            continue;
        }
        for body in member.file.template().bodies() {
            each_node(body, &mut |node| {
                let Node::Control(control) = node else { return };
                let branches = &control.branches;
                let wanted = branches.iter().position(|it| offsets.iter().any(|offset| it.extent.touches(*offset)));
                if branches[0].keyword != Keyword::If {
                    return;
                }
                let Some(wanted) = wanted else { return };
                for (at, branch) in branches[..=wanted].iter().enumerate() {
                    forced.insert(Site { template, span: branch.head.span }, at == wanted);
                }
            });
        }
    }
    forced
}
