//! `podsight explain`: what the cluster will do with each workload.

mod clusters;
mod detail;
mod environments;
mod html;
mod notes;
mod overview;
mod totals;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};

pub use self::detail::align;
use self::environments::Unseen;
pub use self::html::Remark;
use crate::describe::probe::Timed;
use crate::describe::qos;
use crate::kube::rightsizing::{Measured, Resize, Risk};
use crate::kube::{
    AmountSource, Amounts, CPU, Container, ContainerRole, MEMORY, NodePool, Object, Pod, ProbeKind, QosClass, Quantity,
    Replicas, Side, Timing, Value,
};
use crate::message::Message;
use crate::model::{File, Unit, UnitId};
use crate::text::Encoding;
use crate::workspace::pulled_cluster::Sample;
use crate::workspace::{Scope, Workspace};

pub struct Report {
    workloads: Vec<Workload>,
    unseen: BTreeSet<Unseen>,
    /// The nodes to reckon with where none are known.
    assumed: NodePool,
}

impl Report {
    fn new(workloads: Vec<Workload>) -> Self {
        let assumed = NodePool::assumed(Quantity::whole(4), Quantity::mebibytes(16 << 10));
        Self { workloads, unseen: BTreeSet::new(), assumed }
    }

    pub fn assuming(self, assumed: Option<NodePool>) -> Self {
        Self { assumed: assumed.unwrap_or(self.assumed), ..self }
    }

    /// Its fields are part of the command line's contract.
    pub fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a, T, C> {
            workloads: &'a [Workload],
            totals: T,
            environments: Vec<serde_json::Value>,
            clusters: Vec<C>,
        }
        let all = self.environments();
        let clusters = all.iter().flat_map(|it| self.clusters(it)).map(|it| it.json()).collect();
        let environments =
            all.iter().map(|it| serde_json::json!({"name": it.name, "totals": totals::json(&it.workloads)}));
        let totals = totals::json(&Vec::from_iter(&self.workloads));
        Json { workloads: &self.workloads, totals, environments: environments.collect(), clusters }
    }

    pub fn without_scopes(mut self, scopes: &FxHashSet<String>) -> Self {
        self.workloads.retain(|it| it.scope.as_ref().is_none_or(|scope| !scopes.contains(scope)));
        self
    }
}

impl FromIterator<Report> for Report {
    fn from_iter<I: IntoIterator<Item = Report>>(reports: I) -> Self {
        let mut all = Report::new(Vec::new());
        for report in reports {
            all.workloads.extend(report.workloads);
            all.unseen.extend(report.unseen);
        }
        all
    }
}

type Listed = BTreeMap<String, String>;

/// The table's columns.
const COLUMNS: [(&str, Side); 4] =
    [(CPU, Side::Request), (CPU, Side::Limit), (MEMORY, Side::Request), (MEMORY, Side::Limit)];

/// Serialised fields are part of the command line's contract; skipped ones are for the table.
#[derive(Serialize)]
struct Workload {
    file: String,
    line: u32,
    scope: Option<String>,
    environment: Option<String>,
    kind: String,
    name: String,
    namespace: Option<String>,
    qos: Option<QosClass>,
    requests: Listed,
    limits: Listed,
    containers: Vec<ContainerRow>,
    #[serde(skip)]
    qos_reason: Option<String>,
    #[serde(skip)]
    cells: [Value<Quantity>; 4],
    /// `None` where the number is not known, as for a DaemonSet on unknown nodes.
    replicas: Option<Replicas>,
    /// The kind, the namespace and the name, which its copies in other places share.
    #[serde(skip)]
    key: String,
    #[serde(skip)]
    source: Source,
    #[serde(skip)]
    priority: Option<i64>,
    #[serde(skip)]
    notes: Vec<(String, Message)>,
}

#[derive(Serialize)]
struct ContainerRow {
    name: String,
    requests: Listed,
    limits: Listed,
    #[serde(skip)]
    role: ContainerRole,
    #[serde(skip)]
    cells: [Value<(Quantity, AmountSource)>; 4],
    /// Each with what it does, in words.
    #[serde(skip)]
    probes: Vec<(ProbeKind, Timing, String)>,
    /// Of CPU and of memory.
    #[serde(skip)]
    samples: [Option<Sample>; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<UsageRow>,
}

/// What Prometheus measured of a container, and what follows from that.
#[derive(Serialize)]
struct UsageRow {
    date: String,
    #[serde(flatten)]
    measured: Measured,
    #[serde(serialize_with = "as_resources")]
    advice: Vec<Resize>,
    #[serde(skip)]
    risks: Vec<Risk>,
}

/// As a container's `resources` block would have them.
fn as_resources<S: Serializer>(figures: &[Resize], serializer: S) -> Result<S::Ok, S::Error> {
    let mut sides = BTreeMap::<&str, Listed>::new();
    for figure in figures {
        sides.entry(figure.side.key()).or_default().insert(figure.resource.to_owned(), figure.amount.to_string());
    }
    sides.serialize(serializer)
}

impl Workload {
    fn scope(&self) -> Scope<'_> {
        let (surroundings, object) = &self.source;
        Scope::new(&surroundings.0, &surroundings.1, object)
    }

    /// `2`, `2–6`, or `?`.
    fn pods(&self) -> String {
        match self.replicas {
            Some(Replicas { min, max, .. }) if min < max => format!("{min}–{max}"),
            Some(replicas) => replicas.stated.to_string(),
            None if self.kind == "DaemonSet" => "1/node".to_owned(),
            None => "?".to_owned(),
        }
    }

    /// Its name, after its namespace if it states one.
    fn full_name(&self) -> String {
        self.namespace.iter().chain([&self.name]).map(String::as_str).collect::<Vec<_>>().join("/")
    }
}

/// The workloads that `files` have a part in. One that is rendered is listed once for each of its units.
pub fn report(workspace: &Workspace, files: &[&File], name: &dyn Fn(&Path) -> String) -> Report {
    let mut chosen: BTreeMap<(&Path, &UnitId), (&Unit, BTreeSet<usize>)> = BTreeMap::new();
    for file in files {
        for unit in workspace.judged_units(file) {
            if workspace.reader().is_stand_in_for_environments(&unit.id) || !workspace.reader().is_selected(unit) {
                continue;
            }
            let (_, positions) = chosen.entry((unit.folder(), &unit.id)).or_insert((unit, BTreeSet::new()));
            match unit.id.file == *file.path() {
                true => positions.extend(0..unit.len()),
                false => positions.extend(unit.positions_from(file.path())),
            }
        }
    }
    chosen.into_values().map(|(unit, positions)| of_members(workspace, unit, positions, name)).collect()
}

/// All that one unit would deploy.
pub fn report_unit(workspace: &Workspace, unit: &Unit, name: &dyn Fn(&Path) -> String) -> Report {
    of_members(workspace, unit, 0..unit.len(), name)
}

fn of_members(
    workspace: &Workspace,
    unit: &Unit,
    positions: impl IntoIterator<Item = usize>,
    name: &dyn Fn(&Path) -> String,
) -> Report {
    let members =
        positions.into_iter().map(|at| unit.member(at)).filter(|it| !it.is_fragment && !it.object.is_values());
    let surroundings = std::cell::LazyCell::new(|| Arc::new((workspace.clone(), unit.clone())));
    let of_member = |it: &crate::model::Member| {
        of_object(&Scope::new(workspace, unit, &it.object), name, &|| (surroundings.clone(), it.object.clone()))
    };
    let mut report: Report = members.filter(|it| !is_test(&it.object)).map(of_member).collect();
    for gap in &unit.gaps {
        let (environment, unit) = (workspace.environment_of(&unit.id), workspace.unit_name(&unit.id, name));
        report.unseen.insert(Unseen { environment, unit, reason: gap.reason });
    }
    report
}

/// Only `helm test` creates it.
fn is_test(object: &Object) -> bool {
    object.root().at("metadata.annotations").get("helm.sh/hook").text().contains("test")
}

type Source = (Arc<(Workspace, Unit)>, Arc<Object>);

fn of_object(scope: &Scope, name: &dyn Fn(&Path) -> String, source: &dyn Fn() -> Source) -> Report {
    let (workspace, scope) = (scope.workspace, &scope.admitted());
    let place = scope.home();
    let label = || scope.unit.is_rendered().then(|| workspace.unit_name(&scope.unit.id, name));
    let line = || {
        let stream = &workspace.file(&place.file)?.stream;
        Some(stream.position(stream.span_of(&place)?.start, Encoding::Utf8).line + 1)
    };
    let pods = scope.pods().into_iter().filter(|pod| !pod.is_fragment());
    let row = |(nth, pod)| {
        let row = workload(scope, &pod, name(&place.file), line().unwrap_or(1), source());
        Workload { scope: label(), key: format!("{}#{nth}", row.key), ..row }
    };
    Report::new(pods.enumerate().map(row).collect())
}

fn workload<'a>(scope: &Scope<'a>, pod: &Pod<'a>, file: String, line: u32, source: Source) -> Workload {
    let (object, qos) = (scope.object, pod.qos());
    let effective = |side| {
        let names = pod.resource_names().into_iter();
        names.filter_map(|name| Some((name.to_owned(), pod.effective(side, name).known()?.to_string()))).collect()
    };
    Workload {
        file,
        line,
        scope: None,
        environment: scope.workspace.environment_of(&scope.unit.id),
        kind: object.kind().to_owned(),
        name: object.name().to_owned(),
        namespace: object.namespace().map(str::to_owned),
        key: format!("{}/{}", object.effective_namespace(), object.label()),
        source,
        priority: scope.priority(pod),
        qos: qos.as_ref().map(|qos| qos.class),
        requests: effective(Side::Request),
        limits: effective(Side::Limit),
        containers: pod.containers.iter().map(|it| container_row(scope, pod, it)).collect(),
        qos_reason: qos.and_then(|qos| qos::reason(&qos, 100)),
        cells: COLUMNS.map(|(name, side)| if side == Side::Limit { pod.cap(name) } else { pod.effective(side, name) }),
        replicas: scope.pod_count(),
        notes: notes::of(scope, pod),
    }
}

fn container_row<'a>(scope: &Scope<'a>, pod: &Pod<'a>, container: &Container<'a>) -> ContainerRow {
    let listed =
        |amounts: &Amounts| amounts.known().map(|(name, it)| (name.to_owned(), it.quantity.to_string())).collect();
    let resources = &container.resources;
    ContainerRow {
        name: container.name.to_owned(),
        requests: listed(&resources.requests),
        limits: listed(&resources.limits),
        role: container.role,
        probes: (container.probes())
            .filter_map(|it| Some((it.kind, it.timing()?, Timed::new(pod, container, it)?.summary())))
            .collect(),
        samples: [CPU, MEMORY].map(|name| scope.sample(container.name, name)),
        usage: scope.history(container).map(|it| UsageRow {
            date: it.date.clone(),
            measured: it.measured.clone(),
            advice: scope.resizes(container),
            risks: it.measured.risks(container),
        }),
        cells: COLUMNS.map(|(name, side)| resources.side(side).get(name).map(|it| (it.quantity, it.source))),
    }
}
