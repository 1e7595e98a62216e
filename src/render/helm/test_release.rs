//! Rendering a chart as helm-unittest does: only some templates, with a made-up cluster, and up to the first error.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use super::assembly::{Member, Prepared};
use super::branches::Reached;
use super::chart::{Chart, first_tree};
use super::release::{self, Release};
use super::test_values::{self, TestValues};
use super::trace::{Output, Sources};
use super::values::{Layer, Trees};
use super::{built_ins, faults, manifests, rules};
use crate::model::{File, HelmVersion, Problem};
use crate::phrase::{self, code};
use crate::render::Reader;
use crate::template::{self, Data, Doubt, Fault, FaultKind, ListKind, MapKind, Mark, Site, Value};
use crate::text::Span;
use crate::yaml::{DocId, Node, NodeId, Place, Tree};

/// The library of Helm that helm-unittest 1.1 is built with.
const HELM: HelmVersion = HelmVersion(3, 20);

pub struct TestRelease<'a> {
    /// The `Chart.yaml` of the outermost chart.
    pub chart: &'a File,
    /// The names that lead from there to the subchart whose test this is.
    pub subcharts: &'a [String],
    /// Later ones win.
    pub values: Vec<TestValues>,
    /// The release's name, if the test gives one.
    pub name: Option<Node<'a>>,
    pub namespace: &'a str,
    pub revision: i64,
    pub is_upgrade: bool,
    pub chart_version: Option<&'a str>,
    pub app_version: Option<&'a str>,
    /// Such as `1.34.0`.
    pub kube_version: String,
    pub api_versions: Vec<&'a str>,
    pub cluster: Cluster<'a>,
    pub includes_crds: bool,
    /// Whether a template such as `web/templates/service.yaml` takes part. Those that only hold definitions always do.
    pub is_selected: &'a (dyn Fn(&str) -> bool + Sync),
}

/// What `lookup` finds.
pub struct Cluster<'a> {
    /// The document that the objects are written in.
    pub tree: &'a Arc<Tree>,
    pub objects: Vec<NodeId>,
    /// Each as `v1/Secret`, and whether it has namespaces.
    pub kinds: Vec<(&'a str, bool)>,
}

#[derive(Default)]
pub struct TestRendering {
    /// By names such as `web/templates/service.yaml`.
    pub templates: BTreeMap<String, Rendered>,
    pub stop: Option<Stop>,
    pub reached: Vec<(Arc<Path>, Reached)>,
    /// The files that the chart takes its values from.
    pub values_files: Vec<Arc<Path>>,
}

pub struct Rendered {
    /// The start of the template.
    pub place: Place,
    /// Those that are not empty. A text such as `NOTES.txt` has one, with the key `raw`.
    pub documents: Vec<Arc<Tree>>,
    /// Set for a text such as `NOTES.txt`.
    pub text: Option<String>,
    /// For each scalar that has any, in order.
    stand_ins: FxHashMap<(DocId, NodeId), Vec<StandIn>>,
}

/// A stretch of a scalar's text that Helm would fill with something else, such as a random password or the time.
#[derive(Clone)]
pub struct StandIn {
    pub range: Range<usize>,
    /// Whether it is drawn by chance alone. Then the real text is just as long.
    pub is_drawn: bool,
}

impl Rendered {
    pub fn empty(place: Place) -> Self {
        Self { place, documents: Vec::new(), text: None, stand_ins: FxHashMap::default() }
    }

    pub fn stand_ins(&self, scalar: Node) -> &[StandIn] {
        self.stand_ins.get(&(scalar.tree().id(), scalar.id())).map_or(&[], Vec::as_slice)
    }

    /// The spans of `marks` count in `source`. The scalar is spelt at `span` there.
    fn note_stand_ins(&mut self, scalar: Node, (source, span): (&str, Span), marks: impl Iterator<Item = Mark>) {
        let text = scalar.text();
        let verbatim_from = source[span.range()].find(text).map(|at| span.start as usize + at);
        let (mut found, mut rest) = (Vec::new(), 0);
        for mark in marks.filter(|it| it.origin.doubt.is_random()) {
            let spelt = source.get(mark.span.range()).unwrap_or_default();
            let stretch = spelt.trim_matches(['"', '\'', ' ', '\n']);
            if stretch.is_empty() {
                continue;
            }
            let is_drawn = mark.origin.doubt == Doubt::Drawn;
            let from = verbatim_from.map_or(rest, |it| (mark.span.start as usize).saturating_sub(it));
            let Some(at) = text.get(from..).and_then(|it| it.find(stretch)) else {
                // Escapes or indentation have changed it, so any part of the text may be its own.
                found = vec![StandIn { range: 0..text.len(), is_drawn }];
                break;
            };
            rest = from + at + stretch.len();
            found.push(StandIn { range: from + at..rest, is_drawn });
        }
        if !found.is_empty() {
            self.stand_ins.insert((scalar.tree().id(), scalar.id()), found);
        }
    }
}

/// Why a chart gives no output.
pub struct Stop {
    pub problem: Problem,
    /// The action that fails, or else the place of the problem. That may be at a value which the action was given.
    pub site: Place,
    /// Whether the chart is broken whatever its values are, as by a syntax error.
    pub is_of_chart: bool,
    /// Whether it is an error of Helm's, which a test may expect. Output that is not YAML is none, for example.
    pub is_helm_error: bool,
    /// The template that Helm's message names.
    pub template: Option<String>,
    /// Helm's own message, as far as it is known.
    pub helm_words: String,
    /// Whether those words are all that Helm says.
    pub is_verbatim: bool,
}

impl Stop {
    fn outside_helm(problem: Problem) -> Self {
        Self { is_helm_error: false, ..Self::before_templates(problem, String::new()) }
    }

    fn before_templates(problem: Problem, helm_words: String) -> Self {
        let site = problem.place.clone();
        Self { problem, site, is_of_chart: false, is_helm_error: true, template: None, helm_words, is_verbatim: false }
    }

    fn of_chart(self) -> Self {
        Self { is_of_chart: true, ..self }
    }
}

impl TestRelease<'_> {
    pub fn render(&self, reader: Reader) -> TestRendering {
        let folder: Arc<Path> = self.chart.path().parent().unwrap_or(self.chart.path()).into();
        let mut rendering = TestRendering::default();
        let chart = Chart::load(reader, &folder).unwrap_or_else(|| Err("is not there".to_owned()));
        rendering.stop = match chart {
            Ok(chart) => {
                template::with_deep_stack(|| self.run(reader, &chart, folder, &mut rendering).err().map(|it| *it))
            }
            Err(reason) => {
                let name = first_tree(self.chart).root().get("name");
                Some(
                    Stop::outside_helm(Problem::at(&rules::INVALID_CHART, name, format!("The chart {reason}.")))
                        .of_chart(),
                )
            }
        };
        rendering
    }

    fn run(&self, reader: Reader, chart: &Chart, folder: Arc<Path>, into: &mut TestRendering) -> Result<(), Box<Stop>> {
        let defaults: Vec<&Arc<File>> = chart.all().into_iter().filter_map(|it| it.defaults.as_ref()).collect();
        into.values_files = defaults.iter().map(|it| it.path().clone()).collect();
        for file in defaults {
            let tree = first_tree(file);
            if let Some(error) = tree.errors().first() {
                let problem = Problem::new(&rules::INVALID_VALUES, tree.place(error.span), &error.message);
                return Err(Stop::outside_helm(problem).of_chart().into());
            }
        }
        if let Some(name) = self.name {
            check_name(name)?;
        }
        let mut trees = Trees::default();
        let given = test_values::merged(&self.values, self.subcharts, &mut trees);
        let cluster_tree = trees.number(self.cluster.tree, Layer::Override);
        let release =
            Release { is_whole: true, helm_version: Some(HELM), ..Release::new(folder, &self.chart.settings) };
        let mut prepared = Prepared::with_values(&release, reader, chart, given, trees);
        refusal(&prepared)?;
        let is_left_out = |it: &mut Member| !it.is_partial() && !(self.is_selected)(&it.name);
        let left_out: Vec<String> = prepared.members.extract_if(.., is_left_out).map(|it| it.name).collect();
        self.set_built_ins(&prepared);

        let pulse = || reader.stop_if_cancelled();
        let look_up = |sought: [&str; 4]| self.cluster.look_up(cluster_tree, sought);
        let mut engine = prepared.engine(true, &pulse);
        engine.look_up = &look_up;
        let templates: Vec<Arc<File>> = prepared.members.iter().map(|it| it.file.clone()).collect();
        let sources = Sources { templates: &templates, trees: &prepared.trees, routes: &engine.routes };
        if let Some(problem) = faults::of_syntax(sources).next() {
            return Err(Stop::before_templates(problem, "parse error at (".to_owned()).of_chart().into());
        }
        let mut texts = Vec::new();
        for number in prepared.numbers_to_run() {
            texts.push((number, prepared.run_one(&mut engine, number).unwrap_or_default()));
            if !engine.faults.is_empty() {
                break;
            }
        }
        into.reached = release::reached(&prepared.members, &engine);
        let sources = Sources { templates: &templates, trees: &prepared.trees, routes: &engine.routes };
        if let Some(fault) = engine.faults.first() {
            let named = site_named_by_helm(fault, sources).template;
            let mut stop = stop_at(fault, sources, &prepared.members[named as usize].name);
            if let Some(name) = left_out.iter().find(|it| stop.helm_words.contains(&format!("no template {it:?}"))) {
                let message = format!(
                    "It includes {}, which the suite leaves out. Add that to its `templates`.",
                    phrase::whole(name)
                );
                stop.problem.message = message.into();
            }
            return Err(stop.into());
        }
        if engine.has_missed_template || texts.iter().any(|(_, text)| text.origin.doubt >= Doubt::Opaque) {
            return Err(lack_of(&prepared).into());
        }
        for (number, text) in &texts {
            into.templates.insert(prepared.members[*number as usize].name.clone(), read(sources, *number, text)?);
        }
        if self.includes_crds {
            add_crds(chart, chart.name(), &mut into.templates);
        }
        Ok(())
    }

    fn set_built_ins(&self, prepared: &Prepared) {
        let capabilities = built_ins::capabilities_with(&self.kube_version, self.api_versions.iter().copied(), HELM);
        for member in &prepared.members {
            let Some(root) = member.root.as_map() else { continue };
            root.set("Capabilities", capabilities.clone());
            let release = [
                ("Name", Value::string(self.name.map_or("RELEASE-NAME", Node::text))),
                ("Namespace", Value::string(self.namespace)),
                ("Revision", Data::Int(self.revision).into()),
                ("IsInstall", Value::bool(!self.is_upgrade)),
                ("IsUpgrade", Value::bool(self.is_upgrade)),
            ];
            built_ins::with_fields(root.get("Release").unwrap_or_default(), release);
            // The versions are given to the chart and to its own subcharts, but not to theirs.
            let is_near = member.base_path.matches("/charts/").count() <= 1;
            for (field, version) in [("Version", self.chart_version), ("AppVersion", self.app_version)] {
                if is_near && let Some(version) = version {
                    built_ins::with_fields(root.get("Chart").unwrap_or_default(), [(field, Value::string(version))]);
                }
            }
        }
    }
}

impl Cluster<'_> {
    /// `tree` is the number of [`Self::tree`].
    fn look_up(&self, tree: u32, [api_version, kind, namespace, name]: [&str; 4]) -> Option<Value> {
        let (_, has_namespaces) = self.kinds.iter().find(|it| it.0 == format!("{api_version}/{kind}"))?;
        let namespace = if *has_namespaces { namespace } else { "" };
        let mut found = Vec::new();
        for object in self.objects.iter().map(|id| self.tree.node(*id)) {
            let is_of_kind = object.get("apiVersion").text() == api_version && object.get("kind").text() == kind;
            let is_in_namespace = object.at("metadata.namespace").text() == namespace;
            let is_sought = match name {
                "" => is_in_namespace || namespace.is_empty(),
                _ => is_in_namespace && object.at("metadata.name").text() == name,
            };
            if is_of_kind && is_sought {
                found.push(test_values::value_of(tree, object));
            }
        }
        if !name.is_empty() {
            return found.into_iter().next();
        }
        let metadata = ["continue", "resourceVersion"].map(|key| (key, Value::string("")));
        let list = [
            ("apiVersion", Value::string(api_version)),
            ("kind", Value::string(&format!("{kind}List"))),
            ("metadata", Value::record(MapKind::Any, metadata)),
            ("items", Value::list(ListKind::Any, found)),
        ];
        Some(Value::record(MapKind::Any, list))
    }
}

fn check_name(name: Node) -> Result<(), Box<Stop>> {
    const PATTERN: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
    static VALID: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).expect("the pattern is valid"));
    if name.text().len() <= 53 && VALID.is_match(name.text()) {
        return Ok(());
    }
    let message = "A release's name has at most 53 lower-case letters and digits, with `-` or `.` between them.";
    let words = format!("invalid release name, must match regex {PATTERN} and the length must not be longer than 53");
    let stop = Stop::before_templates(Problem::at(&rules::INVALID_VALUES, name, message), words);
    Err(Stop { is_verbatim: true, ..stop }.into())
}

/// What stops Helm before it runs a template. helm-unittest does not look at the chart's `kubeVersion`.
fn refusal(prepared: &Prepared) -> Result<(), Box<Stop>> {
    let Some(problem) = prepared.problems.iter().find(|it| it.is_fatal && it.field != "kubeVersion") else {
        return Ok(());
    };
    if problem.rule.id != rules::VALUES_SCHEMA.id {
        return Err(Stop::outside_helm(problem.clone()).of_chart().into());
    }
    let chart = prepared.instance.chart;
    let mut words = "values don't meet the specifications of the schema(s) in the following chart(s):\n".to_owned();
    if let Some(Ok(Some(schema))) = chart.schema.as_ref().map(|it| it.schema()) {
        words += &format!("{}:\n{}", chart.name(), schema.helm_words(&prepared.values));
    }
    Err(Stop::before_templates(problem.clone(), words).into())
}

/// Go follows `template` into its definition, but names the outermost `include` or `tpl`, since that is a function.
fn site_named_by_helm(fault: &Fault, sources: Sources) -> Site {
    // The site of a `template` is its whole action, and that of a function is only a command inside one.
    let is_function =
        |site: &&Site| sources.templates[site.template as usize].template().actions.binary_search(&site.span).is_err();
    *fault.callers.iter().rev().find(is_function).unwrap_or(&fault.site)
}

fn stop_at(fault: &Fault, sources: Sources, template: &str) -> Stop {
    let words = fault.helm_words.as_deref().unwrap_or_default();
    // Of a message with several lines, helm-unittest drops the first.
    let words = words.split_once('\n').map_or(words, |(_, rest)| rest.trim_start_matches('\n'));
    Stop {
        problem: faults::of_fault(sources, fault),
        site: sources.place(fault.site),
        is_of_chart: false,
        is_helm_error: fault.kind != FaultKind::Limit,
        template: Some(template.to_owned()),
        helm_words: words.to_owned(),
        is_verbatim: fault.kind == FaultKind::Required,
    }
}

/// Why a part of the output is not known.
fn lack_of(prepared: &Prepared) -> Stop {
    let lacking: Vec<_> = prepared.instance.all().into_iter().flat_map(|it| it.missing.iter().copied()).collect();
    match lacking.first() {
        Some(first) => {
            let names = phrase::list(lacking.iter().map(|it| code(it.name())), "and");
            let message = format!("`charts/` lacks {names}. Run `podsight pull` or `helm dependency build`.");
            Stop::outside_helm(Problem::at(&rules::MISSING_DEPENDENCY, first.node.get("name"), message)).of_chart()
        }
        None => {
            let message = "The output depends on a value that is encrypted, or on a file that cannot be read.";
            Stop::outside_helm(Problem::at(
                &rules::INVALID_VALUES,
                prepared.instance.chart.metadata().get("name"),
                message,
            ))
        }
    }
}

fn read(sources: Sources, template: u32, text: &Value) -> Result<Rendered, Box<Stop>> {
    let start = sources.place(Site { template, span: Span::at(0) });
    let mut rendered = Rendered::empty(start.clone());
    let refuse = |problem| Box::new(Stop::outside_helm(problem));
    let parse = |source: &str| {
        Tree::generated(start.file.clone(), source, &[])
            .map_err(|limit| refuse(Problem::new(&rules::INVALID_OUTPUT, start.clone(), limit)))
    };
    if start.file.extension().is_none_or(|it| it != "yaml" && it != "yml" && it != "tpl") {
        let tree = parse(&serde_json::json!({"raw": text.str()}).to_string())?;
        rendered.note_stand_ins(tree.root().get("raw"), (text.str(), (0..text.str().len()).into()), text.marks());
        rendered.documents.push(Arc::new(tree));
        rendered.text = Some(text.str().to_owned());
        return Ok(rendered);
    }
    for range in manifests::split(text.str()) {
        let output = Output { text, offset: range.start as u32, template };
        // Helm ends each document with a line break, but here the last one ends as its template does.
        let source = match text.str()[range.end..].trim_start().is_empty() {
            true => text.str()[range.start..].to_owned(),
            false => format!("{}\n", &text.str()[range]),
        };
        let mut tree = parse(&source)?;
        if let Some(error) = tree.errors().first() {
            return Err(refuse(manifests::not_yaml(sources, output, &source, error.span, &error.message)));
        }
        if let Some(duplicate) = tree.duplicates().first() {
            let message =
                format!("{} is rendered twice in one map, which helm-unittest refuses.", code(&duplicate.key));
            let problem = manifests::not_yaml(sources, output, &source, duplicate.kept, "");
            return Err(refuse(Problem { message: message.into(), ..problem }));
        }
        sources.trace_with_stand_ins(&mut tree, output);
        if tree.root().is_set() && !tree.root().is_map() {
            return Err(refuse(Problem::at(
                &rules::INVALID_OUTPUT,
                tree.root(),
                "This renders to a document that is not a map.",
            )));
        }
        if text.origin.doubt.is_random() {
            for scalar in tree.nodes().filter(|it| it.is_scalar()) {
                rendered.note_stand_ins(scalar, (tree.source(), scalar.span()), output.marks(scalar.span()));
            }
        }
        if !tree.root().is_empty() {
            rendered.documents.push(Arc::new(tree));
        }
    }
    Ok(rendered)
}

fn add_crds(chart: &Chart, prefix: &str, templates: &mut BTreeMap<String, Rendered>) {
    for (name, part) in chart.files.iter().filter(|(name, _)| name.starts_with("crds/")) {
        let Some(file) = part.yaml() else { continue };
        let trees = file.stream.documents().iter().map(|it| it.tree.clone());
        let documents = trees.filter(|it| it.root().is_map() && !it.root().is_empty()).collect();
        let place = first_tree(file).place(Span::at(0));
        templates.insert(format!("{prefix}/{name}"), Rendered { documents, ..Rendered::empty(place) });
    }
    for subchart in &chart.subcharts {
        add_crds(subchart, &format!("{prefix}/charts/{}", subchart.name()), templates);
    }
}
