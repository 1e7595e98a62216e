//! `podsight explain`: what the cluster will do with each workload.

mod notes;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::hover::qos;
use crate::kube::{Amounts, CPU, Container, MEMORY, Pod, QosClass, Quantity, Replicas, Role, Side, Source, Value};
use crate::text::Encoding;
use crate::workspace::kustomize::Build;
use crate::workspace::{File, Scope, Standing, Workspace};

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
    role: Role,
    #[serde(skip)]
    cells: [Value<(Quantity, Source)>; 4],
}

/// A build, and which of its members to explain.
type Chosen<'a> = BTreeMap<&'a Path, (&'a Build, BTreeSet<usize>)>;

/// The workloads that `files` have a part in. One that Kustomize builds is listed once for each of its scopes.
pub fn report(workspace: &Workspace, files: &[&File], name: &dyn Fn(&Path) -> String) -> Report {
    let (mut scopes, mut chosen) = (Vec::new(), Chosen::new());
    for file in files {
        match workspace.standing(file) {
            Standing::Plain => {
                let objects = file.objects().filter(|it| !it.is_values());
                scopes.extend(objects.map(|object| (Scope::even_of_fragment(workspace, file, object), None)));
            }
            Standing::Built => {
                for build in workspace.root_builds(file) {
                    let (_, members) = chosen.entry(&build.folder).or_insert((build, BTreeSet::new()));
                    match file.kustomization().is_some_and(|own| own.folder == build.folder) {
                        true => members.extend(build.positions()),
                        false => members.extend(build.positions_from(file.path())),
                    }
                }
            }
            Standing::Fragment => {}
        }
    }
    let plain = scopes.iter().map(|(scope, folder)| of_object(workspace, scope, *folder, name));
    plain.chain(chosen.into_values().map(|(build, members)| of_members(workspace, build, members, name))).collect()
}

/// All that one kustomization would deploy.
pub fn report_build(workspace: &Workspace, build: &Build, name: &dyn Fn(&Path) -> String) -> Report {
    of_members(workspace, build, build.positions(), name)
}

fn of_members(
    workspace: &Workspace,
    build: &Build,
    positions: impl IntoIterator<Item = usize>,
    name: &dyn Fn(&Path) -> String,
) -> Report {
    let members = positions.into_iter().map(|at| build.member(at)).filter(|member| !member.is_fragment);
    members
        .map(|it| of_object(workspace, &Scope::in_build(workspace, build, &it.object), Some(&build.folder), name))
        .collect()
}

fn of_object(workspace: &Workspace, scope: &Scope, folder: Option<&Path>, name: &dyn Fn(&Path) -> String) -> Report {
    let place = scope.object.root().place();
    let line = || {
        let stream = &workspace.file(&place.file)?.stream;
        Some(stream.position(stream.span_of(&place)?.start, Encoding::Utf8).line + 1)
    };
    let pods = scope.pods().into_iter().filter(|pod| !pod.is_fragment());
    let row =
        |pod| Workload { scope: folder.map(name), ..workload(scope, &pod, name(&place.file), line().unwrap_or(1)) };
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
