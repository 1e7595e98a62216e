//! Rendering one chart with one set of values.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::assembly::{Member, Prepared};
use super::branches::Reached;
use super::chart::Chart;
use super::set::Typing;
use super::trace::Sources;
use super::{CHART_FILE, faults, unread};
use crate::kube::Object;
use crate::model::{File, Gap, HelmVersion, Problem, Provenance, RandomCredential, Settings};
use crate::render::deploy::is_deployer;
use crate::render::helm::rules;
use crate::render::{Built, Output, Precision, Reader};
use crate::schema::Version;
use crate::template::{self, Demands, Engine, Site, Source, Value, Watch};
use crate::text::Span;
use crate::yaml::{Draft, Node, Place, Tree};

/// What `helm template` calls a release, and where it puts it.
pub const DEFAULT_NAME: &str = "release-name";
pub const DEFAULT_NAMESPACE: &str = "default";

#[derive(Clone, Hash)]
pub struct Release {
    /// A folder or an archive.
    pub chart: Arc<Path>,
    pub name: String,
    pub namespace: String,
    /// 1 for the install, and more for each upgrade.
    pub revision: u32,
    pub version: Version,
    /// `None` where it is not known. The chart is then rendered as by Helm 3, and must be readable by any Helm.
    pub helm_version: Option<HelmVersion>,
    /// The files that take the place of the chart's `values.yaml`.
    pub defaults: Option<Vec<Arc<File>>>,
    /// What the deployer puts after a `+` in the chart's version.
    pub version_metadata: Option<Draft>,
    /// Later ones win.
    pub values: Vec<Values>,
    /// Whether nobody will give further values. Only then is one that the chart asks for an error.
    pub is_whole: bool,
    /// The entry that asks for it. It answers for what is wrong in files that are not the user's.
    pub at: Option<Place>,
    /// The files that a deployer read the [`Values::Map`]s from.
    pub files: Vec<Arc<File>>,
    /// The files that the deployer itself is written in.
    pub deployer_files: Arc<[Arc<Path>]>,
    /// Files of values that other templates than the chart's read too, such as those of a helmfile's environment.
    pub shared_files: Vec<Arc<Path>>,
    pub crds: Crds,
    pub skips_hooks: bool,
    pub skips_tests: bool,
    pub skips_schema: bool,
    /// As `--kube-version` gives it, in place of `version`.
    pub kube_version: Option<String>,
    /// As `--api-versions` gives them, in place of the kinds that the cluster serves.
    pub api_versions: Vec<String>,
    /// Whether a dependency that `charts/` lacks stops it. Otherwise what comes from there is only unknown.
    pub needs_dependencies: bool,
    /// As `--show-only` gives it, such as `web/templates/service.yaml`. No other template is run.
    pub only_template: Option<Arc<str>>,
}

/// Which of the files in `crds/` are among a release's objects.
#[derive(Clone, Copy, Hash)]
pub enum Crds {
    None,
    All,
    /// All are installed, but `helm template` does not print them.
    UnlessPrinted,
    /// As above, but only those in an archive. The workspace has the others already.
    NotLoaded,
}

#[derive(Clone, Hash)]
pub enum Values {
    File(Arc<File>),
    /// A map inside another document.
    Map(Draft),
    /// In the language of `--set`, with the node that it is written in.
    Set(String, Typing, Option<Draft>),
}

/// One document that a release installs.
struct Manifest<'a> {
    tree: &'a Arc<Tree>,
    template: &'a Member,
    random_credentials: &'a [RandomCredential],
}

impl Values {
    /// The maps that it is written as. An assignment has none.
    pub fn written(&self) -> Vec<Node<'_>> {
        match self {
            Self::File(file) => file.stream.documents().iter().map(|it| it.tree.root()).collect(),
            Self::Map(draft) => vec![draft.origin()],
            Self::Set(..) => Vec::new(),
        }
    }
}

impl Release {
    pub fn new(chart: Arc<Path>, settings: &Settings) -> Self {
        Self {
            chart,
            name: DEFAULT_NAME.to_owned(),
            namespace: DEFAULT_NAMESPACE.to_owned(),
            revision: 1,
            version: settings.kubernetes_version,
            helm_version: settings.helm_version,
            defaults: None,
            version_metadata: None,
            values: Vec::new(),
            is_whole: false,
            at: None,
            files: Vec::new(),
            deployer_files: Arc::default(),
            shared_files: Vec::new(),
            crds: Crds::None,
            skips_hooks: false,
            skips_tests: false,
            skips_schema: false,
            kube_version: None,
            api_versions: Vec::new(),
            needs_dependencies: false,
            only_template: None,
        }
    }

    pub(in crate::render) fn at_revision(&self, revision: u32) -> Cow<'_, Self> {
        if revision <= self.revision { Cow::Borrowed(self) } else { Cow::Owned(Self { revision, ..self.clone() }) }
    }

    /// The version of Kubernetes that the chart sees, such as `1.34.0`.
    pub(super) fn seen_version(&self) -> String {
        self.kube_version.clone().unwrap_or_else(|| format!("{}.0", self.version))
    }

    /// A YAML file in the chart's archive, by its path from the chart's folder. `None` if the archive is not there.
    pub(in crate::render) fn packed_file(&self, reader: Reader, name: &str) -> Option<Option<Arc<File>>> {
        let chart = Chart::load(reader, &self.chart)?.ok()?;
        if name == super::DEFAULTS_FILE {
            return Some(chart.defaults);
        }
        Some(chart.files.iter().find(|(own, _)| own == name).and_then(|(_, part)| part.yaml().cloned()))
    }

    pub fn values_files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.values.iter().filter_map(|given| match given {
            Values::File(file) => Some(file),
            _ => None,
        })
    }

    /// The objects that Helm installs, in its order. `None` if no chart is there.
    ///
    /// It starts no parallel work, so others may wait for it.
    pub(in crate::render) fn render(&self, reader: Reader, precision: Precision) -> Option<Output> {
        let started = std::time::Instant::now();
        let mut output = match Chart::load(reader, &self.chart)? {
            Ok(chart) => template::with_deep_stack(|| self.run(reader, Arc::new(chart), precision)),
            Err(reason) => {
                let own = reader.file(&self.chart.join(CHART_FILE));
                let place =
                    self.at.clone().or_else(|| Some(super::chart::first_tree(own?).root().get("name").mark()))?;
                let problem = Problem::new(&rules::INVALID_CHART, place, format!("The chart {reason}."));
                let files = Vec::from_iter(own.cloned());
                Output { problems: vec![problem], files, is_open: true, ..Output::default() }
            }
        };
        output.files.extend(self.files.iter().cloned());
        tracing::debug!(chart = ?self.chart, objects = output.objects.len(), took = ?started.elapsed(), "rendered");
        Some(output)
    }

    /// The values that the action at `span` of a template has, each time that it runs. `show` words one, and is given
    /// the written node that a source stands for.
    pub fn watch(
        &self,
        reader: Reader,
        (template, span): (&Path, Span),
        is_secret: impl Fn(Node) -> bool + Sync,
        show: impl Fn(&Value, &dyn Fn(Source) -> bool) -> String + Sync,
    ) -> Vec<String> {
        let Some(Ok(chart)) = Chart::load(reader, &self.chart) else { return Vec::new() };
        template::with_deep_stack(|| {
            let (prepared, pulse) = (Prepared::new(self, reader, &chart), || reader.stop_if_cancelled());
            let Some(number) = prepared.members.iter().rposition(|it| **it.file.path() == *template) else {
                return Vec::new();
            };
            let mut engine = prepared.engine(self.is_whole, &pulse);
            engine.watch = Some(Watch { site: Site { template: number as u32, span }, values: Vec::new() });
            prepared.run(&mut engine);
            let is_secret = |source| prepared.trees.node(source).is_some_and(|it| is_secret(it.0));
            engine.watch.iter().flat_map(|it| &it.values).map(|value| show(value, &is_secret)).collect()
        })
    }

    fn run(&self, reader: Reader, chart: Arc<Chart>, precision: Precision) -> Output {
        let (mut output, demanded) = self.attempt(reader, &chart, precision, Demands::default());
        // What the chart demands in one place is unknown in all, since its user will give it.
        if !self.is_whole && !demanded.keys.is_empty() {
            output = self.attempt(reader, &chart, precision, demanded).0;
        }
        // A template that does not parse may read anything.
        let is_parsed = !output.problems.iter().any(|it| it.rule.id == rules::TEMPLATE_SYNTAX.id);
        if precision == Precision::Checked && is_parsed && !chart.is_library() {
            let passes_on = output.objects.iter().any(|it| it.written.as_deref().is_some_and(is_deployer));
            output.unread_values.push(Arc::new(unread::of_release(reader, self, chart, passes_on)));
        }
        output
    }

    /// Renders with the `assumed` keys unknown. Also gives the keys that the chart demands of its user.
    fn attempt(&self, reader: Reader, chart: &Chart, precision: Precision, assumed: Demands) -> (Output, Demands) {
        let prepared = Prepared::new(self, reader, chart);
        let pulse = || reader.stop_if_cancelled();
        let mut engine = prepared.engine(self.is_whole, &pulse);
        engine.assumed = assumed;
        let outputs = reader.pipeline.charts.outputs.run(self, &prepared, &mut engine);

        let Prepared { instance, trees, members, problems, .. } = &prepared;
        let templates: Vec<Arc<File>> = members.iter().map(|it| it.file.clone()).collect();
        let sources = Sources { templates: &templates, trees, routes: &engine.routes };
        let mut found = Vec::from_iter(faults::of_syntax(sources));
        found.extend(self.helm_version.into_iter().flat_map(|helm| faults::of_later_functions(sources, helm)));
        found.extend(engine.faults.iter().map(|it| faults::of_fault(sources, it)));
        let mut output = Output { is_open: !found.is_empty() || self.only_template.is_some(), ..Output::default() };
        let mut manifests = Vec::new();
        for (number, own) in &outputs {
            found.extend(own.problems.iter().cloned());
            for (tree, random_credentials) in &own.documents {
                output.is_open |= !is_identified(tree);
                manifests.push(Manifest { tree, template: &members[*number as usize], random_credentials });
            }
            engine.taken.extend(&own.taken);
            engine.undecided.extend(&own.undecided);
        }
        manifests.sort_by_cached_key(|it| (super::order::rank(it.tree.root()), &it.template.name));

        for mut problem in found {
            if let Some(member) = members.iter().find(|it| *it.file.path() == problem.place.file).or(members.last()) {
                reader.move_to_own_file(&member.provenance, &mut problem.place, &mut problem.related);
            }
            problem.fixes.retain(|(_, changes)| changes.iter().all(|it| it.place.file == problem.place.file));
            output.problems.push(problem);
        }
        output.problems.extend(problems.iter().cloned());
        for part in instance.all() {
            for dependency in part.lacking() {
                let gap = output.gaps.push_mut(Gap::not_pulled(dependency.node.get("name").mark()));
                // A template that includes a helper of a missing chart may hand it any value.
                if std::ptr::eq(part.chart, chart) && !engine.has_missed_template {
                    gap.request = Some(self.request_of(reader, chart, dependency));
                }
            }
            output.is_open |= part.is_in_doubt || !output.gaps.is_empty();
            self.add_crds(reader, part.chart, precision, &mut output.objects);
        }
        manifests.iter().for_each(|it| self.add_objects(it, precision, &mut output.objects));

        let all_charts = chart.all().into_iter();
        let own = all_charts.flat_map(|it| [Some(&it.file), it.requirements.as_ref(), it.defaults.as_ref()]).flatten();
        let (read, mut seen) = (own.chain(self.values_files()).chain(&templates), FxHashSet::default());
        output.files = read.filter(|it| seen.insert(it.path())).cloned().collect();
        for file in &output.files {
            let is_template = templates.iter().any(|it| Arc::ptr_eq(it, file));
            if is_template || self.helm_version.is_none_or(|it| it.0 > 3) {
                output.problems.extend(super::encoding::problem(reader, file, is_template));
            }
        }
        output.reached = reached(members, &engine);
        (output, std::mem::take(&mut engine.demanded))
    }

    /// How an object comes out of this release. `anchor` is the nearest entry of the user's that leads to it.
    pub(super) fn provenance(&self, anchor: Option<Place>) -> Provenance {
        Provenance {
            chart: self.chart.clone(),
            anchor,
            deployer_files: self.deployer_files.clone(),
            has_whole_values: self.is_whole,
            namespace: self.namespace.as_str().into(),
            is_from_crds: false,
            stand_in_name: (self.name == DEFAULT_NAME).then_some(DEFAULT_NAME),
            random_credentials: Vec::new(),
        }
    }

    fn add_crds(&self, reader: Reader, chart: &Chart, precision: Precision, objects: &mut Vec<Built>) {
        for (name, part) in &chart.files {
            let is_crd = name.starts_with("crds/") && [".yaml", ".yml", ".json"].iter().any(|it| name.ends_with(it));
            let is_wanted = match self.crds {
                Crds::None => false,
                Crds::All => true,
                Crds::UnlessPrinted => precision == Precision::Checked,
                Crds::NotLoaded => precision == Precision::Checked && is_crd && !reader.is_loaded(&part.path),
            };
            if !is_crd || !is_wanted {
                continue;
            }
            let provenance = Arc::new(Provenance { is_from_crds: true, ..self.provenance(self.at.clone()) });
            for object in part.yaml().into_iter().flat_map(|it| it.objects()) {
                objects.push_mut(Built::as_written(object.clone())).history.chart = Some(provenance.clone());
            }
        }
    }

    fn add_objects(&self, manifest: &Manifest, precision: Precision, objects: &mut Vec<Built>) {
        let Manifest { tree, template, random_credentials } = manifest;
        let hook = tree.root().at("metadata.annotations").get("helm.sh/hook");
        if hook.is_set() && (self.skips_hooks || (self.skips_tests && hook.text().contains("test"))) {
            return;
        }
        // With no other tool after it, Helm prints each document as it is, whether or not that is an object.
        if precision == Precision::Exact && self.at.is_none() {
            let built = objects.push_mut(Built::new(Draft::of(tree, tree.root())));
            built.template = Some(template.name.as_str().into());
            return;
        }
        let mut provenance = template.provenance.clone();
        if !random_credentials.is_empty() {
            Arc::make_mut(&mut provenance).random_credentials = random_credentials.to_vec();
        }
        for object in Object::all_in(tree) {
            let object = Arc::new(object.deployed_in(template.provenance.namespace.clone()));
            objects.push_mut(Built::as_written(object)).history.chart = Some(provenance.clone());
        }
    }
}

/// Whether it is certain which object a rendered document is.
fn is_identified(tree: &Tree) -> bool {
    let root = tree.root();
    let is_known = [root, root.get("kind"), root.at("metadata.name")].iter().all(|it| !it.is_unknown());
    is_known && tree.errors().is_empty() && !tree.is_templated()
}

pub(super) fn reached(members: &[Member], engine: &Engine) -> Vec<(Arc<Path>, Reached)> {
    let start = |it: &Member| (it.file.path().clone(), Reached::default());
    let mut all: Vec<_> = members.iter().map(start).collect();
    for Site { template, span } in &engine.taken {
        all[*template as usize].1.taken.insert(*span);
    }
    for Site { template, span } in &engine.undecided {
        all[*template as usize].1.undecided.insert(*span);
    }
    all
}
