//! `podsight explain`: what the cluster will do with each workload.

mod notes;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::hover::qos;
use crate::kube::{Amounts, CPU, Container, MEMORY, Pod, QosClass, Quantity, Replicas, Role, Side, Source, Value};
use crate::text::Encoding;
use crate::workspace::{File, Scope, Workspace};

#[derive(Serialize)]
pub struct Report {
    workloads: Vec<Workload>,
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
    role: Role,
    #[serde(skip)]
    cells: [Value<(Quantity, Source)>; 4],
}

pub fn report(workspace: &Workspace, files: &[&File], name: &dyn Fn(&Path) -> String) -> Report {
    let mut workloads = Vec::new();
    for file in files {
        for scope in file.objects().filter(|it| !it.is_values()).filter_map(|object| Scope::of(workspace, file, object))
        {
            let start = file.stream.span_of(&scope.object.root().place()).unwrap_or_default().start;
            for pod in scope.pods().into_iter().filter(|pod| !pod.is_fragment()) {
                let line = file.stream.position(start, Encoding::Utf8).line + 1;
                workloads.push(workload(&scope, &pod, name(file.path()), line));
            }
        }
    }
    Report { workloads }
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
