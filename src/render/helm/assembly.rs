//! Getting a release ready to run: its values merged, and each template with the objects that it sees.

use std::sync::Arc;

use super::chart::{Chart, MAX_CHARTS};
use super::dependencies::Instance;
use super::release::{Release, Values};
use super::values::{self, Layer, Nulls, Trees};
use super::{built_ins, metadata, set};
use crate::model::rule::LIMIT_EXCEEDED;
use crate::model::{File, HelmVersion, Problem, Provenance};
use crate::phrase::{self, code};
use crate::render::Reader;
use crate::render::helm::rules;
use crate::template::{Engine, Map, MapKind, Origin, Source, Value, files};
use crate::yaml::{Draft, Extent, NodeId, Place};

/// A template as it takes part in a release.
pub(super) struct Member {
    /// What `include` knows it by.
    pub name: String,
    pub base_path: String,
    pub file: Arc<File>,
    /// What its dot starts as.
    pub root: Value,
    pub provenance: Arc<Provenance>,
}

/// A release that is ready to have its templates run.
pub(super) struct Prepared<'a> {
    pub instance: Instance<'a>,
    /// Those of the outermost chart, with its defaults.
    pub values: Value,
    pub trees: Trees,
    /// In the order that Helm runs them: deepest first, and then backwards by name.
    pub members: Vec<Member>,
    pub problems: Vec<Problem>,
    /// The serial that its maps count from. With the same inputs, each is as far from that in any rendering.
    pub first_map: u64,
    only_template: Option<Arc<str>>,
}

/// The values that the user gives, laid over each other.
pub(super) fn user_values(release: &Release, trees: &mut Trees, problems: &mut Vec<Problem>) -> Value {
    let all = values::empty();
    let number = |draft: &Draft, trees: &mut Trees| {
        let tree = Arc::new(draft.freeze(Extent::Whole));
        (trees.number(&tree, Layer::Override), tree)
    };
    for given in &release.values {
        match given {
            Values::File(file) => {
                problems.extend(values::problems(file, !release.is_whole));
                values::overlay(&all, &trees.read(file, Layer::Override));
            }
            Values::Map(draft) => {
                let (number, tree) = number(draft, trees);
                values::overlay(&all, &Value::of_node(number, tree.root()));
            }
            Values::Set(text, typing, at) => {
                let written = at.as_ref().map(|it| Source::Node(number(it, trees).0, NodeId::ROOT));
                let origin_of = |value: &str| {
                    let source = written.unwrap_or_else(|| trees.of_flag(value));
                    Origin::of(source).derived()
                };
                if let (Err(reason), Some(at)) = (set::apply(&all, text, *typing, origin_of), at) {
                    problems.push(Problem::at(
                        &rules::INVALID_VALUES,
                        at.origin(),
                        format!("Helm cannot read this: {reason}."),
                    ));
                }
            }
        }
    }
    all
}

/// The values that templates see, and the chart with those of its subcharts that they switch on.
pub(super) fn merged_values<'a>(
    release: &Release,
    chart: &'a Chart,
    trees: &mut Trees,
    problems: &mut Vec<Problem>,
) -> (Instance<'a>, Value) {
    let given = user_values(release, trees, problems);
    with_defaults(release, chart, given, trees, problems)
}

fn with_defaults<'a>(
    release: &Release,
    chart: &'a Chart,
    given: Value,
    trees: &mut Trees,
    problems: &mut Vec<Problem>,
) -> (Instance<'a>, Value) {
    let mut refused = Vec::new();
    let helm = release.helm_version.unwrap_or(HelmVersion::V3);
    let nulls = if helm.drops_null_defaults() { Nulls::DeleteDefaultsToo } else { Nulls::Delete };
    let instance = Instance::of(chart, release.defaults.as_deref(), &given, trees);
    given.as_map().into_iter().for_each(|map| values::coalesce(&instance, map, nulls, &mut refused));
    let given = given.with(instance.defaults.origin);
    instance.open_missing(&given);
    for (source, message) in refused {
        let node = trees.node(source).map_or(chart.metadata().get("name"), |it| it.0);
        problems.push(Problem::at(&rules::INVALID_VALUES, node, message));
    }
    (instance, given)
}

impl Member {
    /// Whether it is only there for its definitions.
    pub fn is_partial(&self) -> bool {
        self.name.rsplit('/').next().is_some_and(|it| it.starts_with('_'))
    }
}

impl<'a> Prepared<'a> {
    pub fn new(release: &Release, reader: Reader, chart: &'a Chart) -> Self {
        let (mut trees, mut problems) = (Trees::default(), Vec::new());
        let given = user_values(release, &mut trees, &mut problems);
        let mut prepared = Self::with_values(release, reader, chart, given, trees);
        prepared.problems.splice(..0, problems);
        prepared
    }

    /// With the `given` values in place of those of the release. Their origins count in `trees`.
    pub fn with_values(release: &Release, reader: Reader, chart: &'a Chart, given: Value, mut trees: Trees) -> Self {
        let (mut problems, first_map) = (Vec::new(), Map::next_serial());
        let (instance, given) = with_defaults(release, chart, given, &mut trees, &mut problems);
        let helm = release.helm_version.unwrap_or(HelmVersion::V3);
        let shared = [
            ("Release", built_ins::release(release)),
            ("Capabilities", built_ins::capabilities(reader, release, helm)),
        ];
        let mut assembly = Assembly { release, reader, shared, trees, members: Vec::new(), problems };
        assembly.add(&instance, &given, (instance.name.to_owned(), String::new()), release.at.clone());
        let Assembly { trees, mut members, problems, .. } = assembly;
        members.sort_by_cached_key(|it| std::cmp::Reverse((it.name.matches('/').count(), it.name.clone())));
        Self {
            instance,
            values: given,
            trees,
            members,
            problems,
            first_map,
            only_template: release.only_template.clone(),
        }
    }

    pub fn engine<'e>(&'e self, is_whole: bool, pulse: &'e dyn Fn()) -> Engine<'e> {
        let mut engine = Engine::new(self.members.iter().map(|it| (&*it.name, it.file.template())));
        engine.has_whole_values = is_whole;
        engine.lacks_templates = self.instance.all().iter().any(|it| it.lacking().next().is_some() || it.is_in_doubt);
        engine.pulse = pulse;
        engine
    }

    /// The output of each template that has one, with its number.
    pub fn run(&self, engine: &mut Engine) -> Vec<(u32, Value)> {
        self.numbers_to_run().filter_map(|number| Some((number, self.run_one(engine, number)?))).collect()
    }

    /// The templates that have an output of their own, in the order that Helm runs them.
    pub fn numbers_to_run(&self) -> impl Iterator<Item = u32> {
        let runs =
            |member: &Member| !member.is_partial() && self.only_template.as_ref().is_none_or(|it| **it == member.name);
        (0..).zip(&self.members).filter(move |(_, it)| runs(it)).map(|(number, _)| number)
    }

    /// `None` if the template passes a limit.
    pub fn run_one(&self, engine: &mut Engine, number: u32) -> Option<Value> {
        let member = &self.members[number as usize];
        let about = [("Name", Value::string(&member.name)), ("BasePath", Value::string(&member.base_path))];
        member.root.as_map()?.set("Template", Value::record(MapKind::Any, about));
        engine.render(number, &member.root)
    }
}

/// Gathers the templates of a chart and its subcharts, each with the objects that it sees.
struct Assembly<'a> {
    release: &'a Release,
    reader: Reader<'a>,
    shared: [(&'static str, Value); 2],
    trees: Trees,
    members: Vec<Member>,
    problems: Vec<Problem>,
}

impl Assembly<'_> {
    /// `paths` are those of the chart's templates and of its values. Gives the dot of its templates.
    fn add(
        &mut self,
        instance: &Instance,
        values: &Value,
        (path, prefix): (String, String),
        anchor: Option<Place>,
    ) -> Value {
        let (chart, is_root) = (instance.chart, prefix.is_empty());
        let provenance = Arc::new(self.release.provenance(anchor));
        for mut problem in self.problems_of(instance, values, &prefix) {
            self.reader.move_to_own_file(&provenance, &mut problem.place, &mut problem.related);
            self.problems.push(problem);
        }
        let entries = values.as_map().map(|it| it.entries().clone()).unwrap_or_default();
        let is_helm_4 = self.release.helm_version.is_some_and(|it| it.0 > 3);
        let shape = if is_helm_4 { &files::VALUES_OF_HELM_4 } else { &files::VALUES };
        let values = Value::map(MapKind::Named(shape), entries).with(values.origin);
        let mut subcharts = Vec::new();
        for subchart in &instance.subcharts {
            let entry = subchart.entry.map_or(chart.metadata(), |it| it.node).get("name").mark();
            let anchor =
                if self.reader.is_foreign(&provenance, &entry.file) { provenance.anchor.clone() } else { Some(entry) };
            let paths = (format!("{path}/charts/{}", subchart.name), format!("{prefix}{}.", subchart.name));
            let root = self.add(subchart, &values.get(subchart.name).unwrap_or_default(), paths, anchor);
            // Both see one map, so that what either sets reaches the other.
            values
                .as_map()
                .into_iter()
                .for_each(|it| it.replace(subchart.name, root.get("Values").unwrap_or_default()));
            subcharts.push((subchart.name, root));
        }
        let metadata = built_ins::chart(instance, is_root, &mut self.trees);
        if let Some(added) = self.release.version_metadata.as_ref()
            && is_root
        {
            let number = self.trees.number(&Arc::new(added.freeze(Extent::Whole)), Layer::Metadata);
            built_ins::add_to_version(
                &metadata,
                added.text(),
                Origin::of(Source::Node(number, NodeId::ROOT)).derived(),
            );
        }
        let own = [
            ("Values", values),
            ("Chart", if is_helm_4 { built_ins::as_plain_map(metadata) } else { metadata }),
            ("Files", built_ins::files(instance)),
            ("Subcharts", Value::record(MapKind::Any, subcharts)),
        ];
        let root = Value::record(MapKind::Any, own.into_iter().chain(self.shared.clone()));
        let members = chart.templates.iter().map(|(name, file)| Member {
            name: format!("{path}/{name}"),
            base_path: format!("{path}/templates"),
            file: file.clone(),
            root: root.clone(),
            provenance: provenance.clone(),
        });
        self.members.extend(members.filter(|it| !chart.is_library() || it.is_partial()));
        root
    }

    /// What is wrong with one chart before any of its templates runs.
    fn problems_of(&self, instance: &Instance, values: &Value, prefix: &str) -> Vec<Problem> {
        let chart = instance.chart;
        let mut found = metadata::problems(chart, prefix.is_empty().then(|| self.release.seen_version()).as_deref());
        found.extend(chart.defaults.iter().flat_map(|it| values::problems(it, false)));
        if let Some(first) = instance.missing.first() {
            let names = phrase::list(instance.missing.iter().map(|it| code(it.name())), "and");
            let message = format!(
                "`charts/` lacks {names}, so what comes from there is not checked. Run `podsight pull` or `helm dependency build`."
            );
            let is_fatal = self.release.needs_dependencies && prefix.is_empty();
            let refusal = "`charts/` lacks this dependency, so Helm refuses to render. \
                           Run `podsight pull` or `helm dependency build`.";
            let message = if is_fatal { refusal.to_owned() } else { message };
            let problem = Problem::at(&rules::MISSING_DEPENDENCY, first.node.get("name"), message);
            found.push(Problem { is_fatal, ..problem });
        }
        let name = chart.metadata().get("name");
        if prefix.is_empty() && instance.all().iter().any(|it| it.is_past_limit) {
            let message = format!("This has more than the limit of {MAX_CHARTS} subcharts, so not all are rendered.");
            found.push(Problem::at(&LIMIT_EXCEEDED, name, message));
        }
        match chart.schema.as_ref().map(|it| it.schema()) {
            _ if self.release.skips_schema => {}
            Some(Err(reason)) => {
                found.push(Problem::at(&rules::INVALID_CHART, name, format!("`values.schema.json` {reason}.")))
            }
            // A library's schema is for the charts that use it.
            Some(Ok(Some(schema))) if !chart.is_library() || !prefix.is_empty() => {
                for breach in schema.breaches(values, prefix.trim_end_matches('.')) {
                    let nodes: Vec<_> = breach.sources.iter().map(|it| self.trees.node(*it)).collect();
                    let is_given = nodes[0].is_some_and(|(node, layer)| layer == Layer::Override && !node.is_map());
                    if self.release.is_whole || !breach.is_lack || is_given {
                        let node = nodes.iter().flatten().next().map_or(name, |it| it.0);
                        let mut problem = Problem::at(&rules::VALUES_SCHEMA, node, breach.message);
                        if let Some(meant) = &breach.meant
                            && nodes[0].is_some()
                        {
                            problem = problem.with_value(node, meant);
                        }
                        found.push(problem);
                    }
                }
            }
            _ => {}
        }
        found
    }
}
