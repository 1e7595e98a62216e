//! The report as text.

use std::collections::BTreeMap;
use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::{COLUMNS, Report, Workload};
use crate::kube::{AmountSource, CPU, ContainerRole, Quantity, Replicas, Side, Value};
use crate::phrase::{self, shorten};

const HEADINGS: [&str; 4] = ["CPU request", "CPU limit", "Memory request", "Memory limit"];

impl Report {
    pub fn text(&self) -> String {
        if self.workloads.is_empty() {
            return "No workloads found.\n".to_owned();
        }
        let mut output = String::new();
        for workload in &self.workloads {
            describe(workload, &mut output);
        }
        totals(&self.workloads, &mut output);
        output
    }
}

fn describe(workload: &Workload, output: &mut String) {
    let Workload { kind, name, file, line, .. } = workload;
    let namespace = workload.namespace.as_ref().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
    let class = workload.qos.map_or("unknown".to_owned(), |class| class.to_string());
    let reason = workload.qos_reason.as_ref().map(|reason| format!(" · {reason}")).unwrap_or_default();
    let pods = match workload.pods {
        Some(Replicas { min, max, .. }) if min < max => format!("{min}–{max} pods"),
        Some(replicas) => phrase::count(replicas.stated, "pod"),
        None if kind == "DaemonSet" => "1 pod on each node".to_owned(),
        None => "number of pods not known".to_owned(),
    };
    let scope = workload.scope.as_ref().map(|scope| format!(", built by {scope}")).unwrap_or_default();
    let heading = shorten(&format!("{kind}/{name}{namespace}, {pods} ({file}:{line}{scope})"), 400);
    let _ = writeln!(output, "{heading}\n  QoS: {class}{reason}");
    let mut rows = vec![row("Container", HEADINGS.map(str::to_owned))];
    for container in &workload.containers {
        let role = match container.role {
            ContainerRole::App => "",
            ContainerRole::Init => " (init)",
            ContainerRole::Sidecar => " (sidecar)",
        };
        let cells = container.cells.map(|cell| {
            let source = match cell {
                Value::Known((_, AmountSource::Limit)) => " (from limit)",
                Value::Known((_, AmountSource::LimitRange)) => " (LimitRange)",
                _ => "",
            };
            amount(cell.map(|(quantity, _)| quantity)) + source
        });
        rows.push(row(&format!("{}{role}", container.name), cells));
    }
    let differs =
        |only: &super::ContainerRow| only.cells.map(|cell| cell.map(|(quantity, _)| quantity)) != workload.cells;
    if workload.containers.len() > 1 || workload.containers.iter().any(differs) {
        rows.push(row("Whole pod", workload.cells.map(amount)));
    }
    align(&rows, output);
    let notes: Vec<_> = workload.notes.iter().map(|(label, text)| row(&format!("{label}:"), [text.clone()])).collect();
    align(&notes, output);
    output.push('\n');
}

fn totals(workloads: &[Workload], output: &mut String) {
    let mut by_namespace: BTreeMap<_, Vec<&Workload>> = BTreeMap::new();
    workloads.iter().for_each(|it| by_namespace.entry((&it.scope, &it.namespace)).or_default().push(it));
    for ((scope, namespace), workloads) in by_namespace {
        let namespace = namespace.as_ref().map_or("with no namespace".to_owned(), |name| format!("in {name}"));
        let scope = scope.as_ref().map(|scope| format!(" ({scope})")).unwrap_or_default();
        let heading = format!("Total for {} {namespace}{scope}", phrase::count(workloads.len(), "workload"));
        let _ = writeln!(output, "{}", shorten(&heading, 400));
        let counted: Vec<(&Workload, Replicas)> = workloads.iter().filter_map(|it| Some((*it, it.pods?))).collect();
        let line = |label: &str, pods: fn(Replicas) -> i64| {
            let counted: Vec<_> = counted.iter().map(|(it, replicas)| (*it, pods(*replicas))).collect();
            let pods = counted.iter().map(|(_, pods)| pods).sum::<i64>().to_string();
            row(label, [pods].into_iter().chain((0..COLUMNS.len()).map(|column| total(&counted, column))))
        };
        let mut rows = vec![
            row("Replicas", ["Pods"].into_iter().chain(HEADINGS).map(str::to_owned)),
            line("stated", |it| it.stated),
        ];
        if counted.iter().any(|(_, it)| it.min != it.stated || it.max != it.stated) {
            rows.extend([line("minimum", |it| it.min), line("maximum", |it| it.max)]);
        }
        if !counted.is_empty() {
            align(&rows, output);
        }
        if counted.len() < workloads.len() {
            let left_out = phrase::count(workloads.len() - counted.len(), "workload");
            let _ = writeln!(output, "  Not counted: {left_out} whose number of pods the manifests do not give.");
        }
    }
}

fn total(workloads: &[(&Workload, i64)], column: usize) -> String {
    let (resource, side) = COLUMNS[column];
    let (mut sum, mut unlimited, mut unknown) = (Quantity::ZERO, 0, 0);
    for &(workload, pods) in workloads {
        match workload.cells[column] {
            Value::Known(quantity) => sum = sum + quantity * pods,
            Value::Absent if side == Side::Limit => unlimited += pods,
            Value::Absent => {}
            Value::Unknown => unknown += pods,
        }
    }
    let mut parts = Vec::new();
    if !sum.is_zero() || unlimited + unknown == 0 {
        parts.push(if resource == CPU { Quantity::from_milli(sum.milli()).to_string() } else { phrase::binary(sum) });
    }
    parts.extend((unlimited > 0).then(|| format!("{} unlimited", phrase::count(unlimited, "pod"))));
    parts.extend((unknown > 0).then(|| format!("{} unknown", phrase::count(unknown, "pod"))));
    parts.join(" + ")
}

fn amount(value: Value<Quantity>) -> String {
    match value {
        Value::Known(quantity) => quantity.to_string(),
        Value::Absent => "-".to_owned(),
        Value::Unknown => "?".to_owned(),
    }
}

fn row(label: &str, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    [shorten(label, 80)].into_iter().chain(cells.into_iter().map(|cell| shorten(&cell, 400))).collect()
}

fn align(rows: &[Vec<String>], output: &mut String) {
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    for row in rows {
        let padded =
            row.iter().zip(&widths).map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.width())));
        let _ = writeln!(output, "{}", padded.collect::<String>().trim_end());
    }
}
