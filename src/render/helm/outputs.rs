//! Runs the templates of a release and reads their outputs. After an edit, only those run again that it can affect.
//!
//! An output is kept while the values, the chart's other files and each template that it called are the same. Its
//! documents then keep their identity, and so the rules do not look at them again either.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::assembly::Prepared;
use super::release::Release;
use super::trace::Sources;
use super::values_schema::to_json;
use super::{manifests, passwords};
use crate::model::{File, HelmVersion, Problem, RandomCredential, hash};
use crate::template::{Data, Doubt, Engine, Site, Source, Value};
use crate::yaml::Tree;

/// Only the charts that are being worked on are worth their memory.
const MOST_RELEASES: usize = 64;

/// What one template gives.
#[derive(Default)]
pub struct TemplateOutput {
    pub documents: Vec<(Arc<Tree>, Vec<RandomCredential>)>,
    /// What is wrong with them as YAML.
    pub problems: Vec<Problem>,
    pub taken: FxHashSet<Site>,
    pub undecided: FxHashSet<Site>,
    /// A hash of the templates that it ran.
    inputs: u64,
    /// A hash of what it did to the maps that later templates see. `None` if that is too much to tell.
    effect: Option<u64>,
    /// Whether its output is all that it leaves behind, and depends on nothing that other templates do.
    is_self_contained: bool,
}

/// By the number of the template.
type Outputs = FxHashMap<u32, Arc<TemplateOutput>>;

/// For each release that was rendered lately, a hash of all that its templates share, and their outputs.
#[derive(Default)]
pub struct OutputCache(DashMap<u64, (u64, Outputs), FxBuildHasher>);

impl OutputCache {
    /// The output of each template that has one, in the order that Helm runs them.
    pub fn run(&self, release: &Release, prepared: &Prepared, engine: &mut Engine) -> Vec<(u32, Arc<TemplateOutput>)> {
        let templates: Vec<Arc<File>> = prepared.members.iter().map(|it| it.file.clone()).collect();
        let versions: Vec<u64> = templates.iter().map(hash).collect();
        let (key, shared) = (key_of(release, engine), shared_inputs(release, prepared, engine));
        let earlier = self.0.get(&key).filter(|it| it.0 == shared).map(|it| it.1.clone()).unwrap_or_default();

        let (mut all, mut fresh, mut are_maps_the_same) = (Outputs::default(), Vec::new(), true);
        for number in prepared.numbers_to_run() {
            let old = earlier.get(&number);
            let is_valid =
                |it: &&Arc<TemplateOutput>| it.is_self_contained && it.inputs == inputs_of(&it.taken, &versions);
            if are_maps_the_same && let Some(old) = old.filter(is_valid) {
                all.insert(number, old.clone());
                continue;
            }
            let (output, text) = run_one(prepared, engine, number, &versions);
            are_maps_the_same &= output.effect.is_some() && old.is_some_and(|it| it.effect == output.effect);
            fresh.push((number, output, text));
        }

        // A password is guarded by a `lookup` in any template, so all must have run before the first is read.
        let sources = Sources { templates: &templates, trees: &prepared.trees, routes: &engine.routes };
        let keeps_end = release.helm_version.is_some_and(|it| it >= HelmVersion(4, 2));
        for (number, mut output, text) in fresh {
            if let Some(text) = text {
                let mut credentials = FxHashMap::default();
                let trees = manifests::read(sources, number, &text, keeps_end, &mut output.problems, |output, tree| {
                    credentials.insert(tree.id(), passwords::find(sources, engine, output, tree));
                });
                output
                    .documents
                    .extend(trees.into_iter().map(|it| (it.clone(), credentials.remove(&it.id()).unwrap_or_default())));
                (engine.pulse)();
            }
            all.insert(number, Arc::new(output));
        }

        let in_order = prepared.numbers_to_run().map(|number| (number, all[&number].clone())).collect();
        if release.only_template.is_none() {
            if self.0.len() >= MOST_RELEASES {
                self.0.clear();
            }
            self.0.insert(key, (shared, all));
        }
        in_order
    }
}

/// The text is `None` for notes, which hold no object, and past a limit.
fn run_one(prepared: &Prepared, engine: &mut Engine, number: u32, versions: &[u64]) -> (TemplateOutput, Option<Value>) {
    let lookups = engine.lookups.len();
    let text = prepared.run_one(engine, number);
    let has_password = text.as_ref().is_some_and(|it| it.origin.doubt >= Doubt::Drawn);
    let (taken, undecided) = (std::mem::take(&mut engine.taken), std::mem::take(&mut engine.undecided));
    let leaves_traces = !engine.shared_changes.is_empty() || engine.has_met_trouble || engine.lookups.len() > lookups;
    let output = TemplateOutput {
        inputs: inputs_of(&taken, versions),
        taken,
        undecided,
        effect: effect_of(prepared, engine, versions),
        is_self_contained: !leaves_traces && !has_password,
        ..TemplateOutput::default()
    };
    (output, if prepared.members[number as usize].name.ends_with("NOTES.txt") { None } else { text })
}

/// A value also differs if it is written in a template that has changed, since outputs lead back to there.
fn effect_of(prepared: &Prepared, engine: &Engine, versions: &[u64]) -> Option<u64> {
    const MOST_VALUES: usize = 10_000;
    let (mut hasher, mut pending) = (FxHasher::default(), Vec::new());
    for change in &engine.shared_changes {
        (change.map.wrapping_sub(prepared.first_map), &change.key, change.value.is_some()).hash(&mut hasher);
        pending.extend(change.value.clone());
    }
    for _ in 0..MOST_VALUES {
        let Some(value) = pending.pop() else { return Some(hasher.finish()) };
        value.type_name().hash(&mut hasher);
        match &value.data {
            Data::Map(map) => pending.extend(map.entries().iter().flat_map(|it| [it.key_value(), it.value.clone()])),
            Data::List(list) => pending.extend(list.items.iter().cloned()),
            Data::Bytes(_) | Data::Binary(_) | Data::Unknown { .. } => return None,
            _ => to_json(&value).hash(&mut hasher),
        }
        pending.len().hash(&mut hasher);
        for origin in value.marks().map(|mark| mark.origin) {
            (origin.source, origin.doubt as u8).hash(&mut hasher);
            let written = if let Source::Text(site) = origin.source { Some(site) } else { None };
            engine
                .routes
                .of(origin.via)
                .chain(written)
                .for_each(|site| versions[site.template as usize].hash(&mut hasher));
        }
    }
    None
}

/// `versions` has a hash of each template.
fn inputs_of(taken: &FxHashSet<Site>, versions: &[u64]) -> u64 {
    taken.iter().fold(0, |sum, site| sum.wrapping_add(versions[site.template as usize]))
}

/// Stays the same while a release is edited, so that its new outputs take the place of the old.
fn key_of(release: &Release, engine: &Engine) -> u64 {
    let files: Vec<_> = release.values_files().map(|it| it.path()).collect();
    let deployer = release.at.as_ref().map(|it| &it.file);
    hash((
        &release.chart,
        &release.name,
        &release.namespace,
        release.revision,
        files,
        deployer,
        engine.assumed.keys.is_empty(),
    ))
}

/// A hash of all that a template can depend on, but for the text of the templates.
fn shared_inputs(release: &Release, prepared: &Prepared, engine: &Engine) -> u64 {
    let mut hasher = FxHasher::default();
    // `render` and the rules ask for a chart's own values in ways that differ only where a template meets trouble.
    let is_whole = release.is_whole && release.at.is_some();
    Release { is_whole, needs_dependencies: false, ..release.clone() }.hash(&mut hasher);
    engine.assumed.keys.iter().fold(0_u64, |sum, key| sum.wrapping_add(hash(key))).hash(&mut hasher);
    for chart in prepared.instance.chart.all() {
        (&chart.file, &chart.requirements, &chart.defaults, &chart.files).hash(&mut hasher);
    }
    for member in &prepared.members {
        member.name.hash(&mut hasher);
        let template = member.file.template();
        for definition in &template.definitions {
            (&definition.name.text, definition.is_blank(&template.source)).hash(&mut hasher);
        }
    }
    let served = prepared.members.first().and_then(|it| it.root.get("Capabilities")?.get("APIVersions"));
    served.iter().flat_map(|it| it.as_list().unwrap_or_default()).for_each(|it| it.str().hash(&mut hasher));
    hasher.finish()
}
