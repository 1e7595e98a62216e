//! `podsight explain`: what the cluster will do with each workload.

mod notes;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::describe::qos;
use crate::kube::{
    AmountSource, Amounts, CPU, Container, ContainerRole, MEMORY, Pod, QosClass, Quantity, Replicas, Side, Value,
};
use crate::model::{File, Scope, Unit, UnitId, Workspace};
use crate::text::Encoding;

#[derive(Serialize)]
pub struct Report {
    workloads: Vec<Workload>,
}

impl Report {
    pub fn without_scopes(mut self, scopes: &FxHashSet<String>) -> Self {
        self.workloads.retain(|it| it.scope.as_ref().is_none_or(|scope| !scopes.contains(scope)));
        self
    }
}

impl FromIterator<Report> for Report {
    fn from_iter<I: IntoIterator<Item = Report>>(reports: I) -> Self {
        Report { workloads: reports.into_iter().flat_map(|report| report.workloads).collect() }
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
    /// `None` where the number is not in the manifest, as for a DaemonSet.
    #[serde(skip)]
    pods: Option<Replicas>,
    #[serde(skip)]
    notes: Vec<(String, String)>,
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
}

/// The workloads that `files` have a part in. One that is rendered is listed once for each of its units.
pub fn report(workspace: &Workspace, files: &[&File], name: &dyn Fn(&Path) -> String) -> Report {
    let mut chosen: BTreeMap<(&Path, &UnitId), (&Unit, BTreeSet<usize>)> = BTreeMap::new();
    for file in files {
        for unit in workspace.units_of(file) {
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
    members.map(|it| of_object(workspace, &Scope::new(workspace, unit, &it.object), name)).collect()
}

fn of_object(workspace: &Workspace, scope: &Scope, name: &dyn Fn(&Path) -> String) -> Report {
    let place = scope.home();
    let label = scope.unit.is_rendered().then(|| scope.unit.id.label(name));
    let line = || {
        let stream = &workspace.file(&place.file)?.stream;
        Some(stream.position(stream.span_of(&place)?.start, Encoding::Utf8).line + 1)
    };
    let pods = scope.pods().into_iter().filter(|pod| !pod.is_fragment());
    let row = |pod| Workload { scope: label.clone(), ..workload(scope, &pod, name(&place.file), line().unwrap_or(1)) };
    Report { workloads: pods.map(row).collect() }
}

fn workload<'a>(scope: &Scope<'a>, pod: &Pod<'a>, file: String, line: u32) -> Workload {
    let (object, qos) = (scope.object, pod.qos());
    let effective = |side| {
        let names = pod.resource_names().into_iter();
        names.filter_map(|name| Some((name.to_owned(), pod.effective(side, name).known()?.to_string()))).collect()
    };
    Workload {
        file,
        line,
        scope: None,
        kind: object.kind().to_owned(),
        name: object.name().to_owned(),
        namespace: object.namespace().map(str::to_owned),
        qos: qos.as_ref().map(|qos| qos.class),
        requests: effective(Side::Request),
        limits: effective(Side::Limit),
        containers: pod.containers.iter().map(container_row).collect(),
        qos_reason: qos.and_then(|qos| qos::reason(&qos, 100)),
        cells: COLUMNS.map(|(name, side)| if side == Side::Limit { pod.cap(name) } else { pod.effective(side, name) }),
        pods: scope.replicas(),
        notes: notes::of(scope, pod),
    }
}

fn container_row(container: &Container) -> ContainerRow {
    let listed =
        |amounts: &Amounts| amounts.known().map(|(name, it)| (name.to_owned(), it.quantity.to_string())).collect();
    let resources = &container.resources;
    ContainerRow {
        name: container.name.to_owned(),
        requests: listed(&resources.requests),
        limits: listed(&resources.limits),
        role: container.role,
        cells: COLUMNS.map(|(name, side)| resources.side(side).get(name).map(|it| (it.quantity, it.source))),
    }
}
