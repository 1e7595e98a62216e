//! The report as text.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::{COLUMNS, Report, Workload};
use crate::diagnostics::phrase::{self, shorten};
use crate::kube::{CPU, Quantity, Role, Side, Source, Value};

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
        Some(count) => phrase::count(count, "pod"),
        None if kind == "DaemonSet" => "1 pod on each node".to_owned(),
        None => "number of pods not known".to_owned(),
    };
    let heading = shorten(&format!("{kind}/{name}{namespace}, {pods} ({file}:{line})"), 400);
    let _ = writeln!(output, "{heading}\n  QoS: {class}{reason}");
    let mut rows = vec![row("Container", HEADINGS.map(str::to_owned))];
    for container in &workload.containers {
        let role = match container.role {
            Role::App => "",
            Role::Init => " (init)",
            Role::Sidecar => " (sidecar)",
        };
        let cells = container.cells.map(|cell| {
            let source = match cell {
                Value::Known((_, Source::Limit)) => " (from limit)",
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
    let counted: Vec<(&Workload, i64)> = workloads.iter().filter_map(|it| Some((it, it.pods?))).collect();
    let pods: i64 = counted.iter().map(|(_, pods)| pods).sum();
    let _ = writeln!(output, "Total for {}, {}", phrase::count(counted.len(), "workload"), phrase::count(pods, "pod"));
    let cells: [String; 4] = std::array::from_fn(|column| total(&counted, column));
    align(&[HEADINGS.map(str::to_owned).to_vec(), cells.to_vec()], output);
    if counted.len() < workloads.len() {
        let left_out = phrase::count(workloads.len() - counted.len(), "workload");
        let _ = writeln!(output, "  Not counted: {left_out} whose number of pods the manifest does not give.");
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
