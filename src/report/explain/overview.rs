//! The report at a glance: a row for each workload, one total, and the nodes.

use std::collections::BTreeMap;
use std::fmt::Write;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::clusters::{self, Cluster};
use super::detail::{HEADINGS, NO_WORKLOADS, align, amount, row};
use super::environments::Environment;
use super::totals::{Total, distinct, shown};
use super::{COLUMNS, Report, Workload};
use crate::kube::{CPU, MEMORY, Replicas, Value};
use crate::phrase;
use crate::text::visible;

/// Names are never cut to less than this, however narrow the terminal.
const LEAST_NAME_WIDTH: usize = 12;

impl Report {
    /// One table for each unit or folder, within `width` columns.
    pub fn overview(&self, width: usize) -> String {
        if self.workloads.is_empty() {
            return NO_WORKLOADS.to_owned();
        }
        let mut units = BTreeMap::<&str, Vec<&Workload>>::new();
        for workload in &self.workloads {
            let folder = workload.file.rsplit_once(['/', '\\']).map_or("./", |(folder, _)| folder);
            units.entry(workload.scope.as_deref().unwrap_or(folder)).or_default().push(workload);
        }
        let headings = ["Workload", "Kind", "Pods", "QoS", "CPU", "Memory"].map(str::to_owned);
        let rows = |is_brief| -> Vec<_> {
            let of_unit = |all: &Vec<&Workload>| -> Vec<_> {
                let name =
                    |it: &Workload| if shared_namespace(all).is_some() { it.name.clone() } else { it.full_name() };
                all.iter().map(|it| cells(it, &name(it), is_brief)).collect()
            };
            units.values().flat_map(of_unit).collect()
        };
        let widths = |rows: &[[String; 6]]| -> [usize; 6] {
            std::array::from_fn(|at| rows.iter().chain([&headings]).map(|row| row[at].width()).max().unwrap_or(0))
        };
        let needed = |widths: [usize; 6]| widths.iter().map(|it| it + 2).sum::<usize>();
        let rows = Some(rows(false)).filter(|rows| needed(widths(rows)) <= width).unwrap_or_else(|| rows(true));
        let mut widths = widths(&rows);
        widths[0] = widths[0].saturating_sub(needed(widths).saturating_sub(width)).max(widths[0].min(LEAST_NAME_WIDTH));
        let line = |row: &[String; 6]| {
            let padded = row.iter().zip(widths).map(|(cell, width)| {
                let cell = fitted(cell, width);
                format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.width())))
            });
            padded.collect::<String>().trim_end().to_owned() + "\n"
        };
        let (mut output, mut rows) = (line(&headings), rows.iter());
        for (unit, workloads) in &units {
            let namespace = shared_namespace(workloads).map(|it| format!(", in {it}")).unwrap_or_default();
            let _ = writeln!(output, "{}", fitted(&visible(&format!("{unit}{namespace}")), width));
            rows.by_ref().take(workloads.len()).for_each(|row| output += &line(row));
        }
        output += &wrapped(
            "CPU and memory are one pod's request / limit. `--verbose` shows containers and probes.",
            0,
            width,
        );
        output + "\n" + &self.summary(width)
    }

    /// For each environment the total, and what it means for the nodes.
    pub(super) fn summary(&self, width: usize) -> String {
        let all = self.environments();
        let heading = |environment: &Environment| match environment.name {
            Some(name) => format!("Total of {}", visible(name)),
            None if all.len() > 1 => "Total outside any environment".to_owned(),
            None => "Total".to_owned(),
        };
        Vec::from_iter(all.iter().map(|it| self.summary_of(it, &heading(it), width))).join("\n")
    }

    fn summary_of(&self, environment: &Environment, heading: &str, width: usize) -> String {
        let (workloads, mut output) = (distinct(environment.workloads.iter().copied()), String::new());
        let namespace = match &workloads[0].namespace {
            first if workloads.iter().any(|it| it.namespace != *first) => String::new(),
            Some(name) => format!(" in {}", phrase::shorten(name, 63)),
            None => " with no namespace".to_owned(),
        };
        let _ = writeln!(output, "{heading} for {}{namespace}", phrase::count(workloads.len(), "workload"));
        let mut totals = vec![("stated", Total::of(&workloads, |it| it.stated))];
        let varies = |it: Replicas| it.min != it.stated || it.max != it.stated;
        if workloads.iter().filter_map(|it| it.replicas).any(varies) {
            totals.extend([
                ("minimum", Total::of(&workloads, |it| it.min)),
                ("maximum", Total::of(&workloads, |it| it.max)),
            ]);
        }
        let uncounted = workloads.iter().filter(|it| it.replicas.is_none()).count();
        if uncounted < workloads.len() {
            let rows = |noun: Option<&str>| {
                let mut rows = vec![row("Replicas", ["Pods"].into_iter().chain(HEADINGS).map(str::to_owned))];
                for (label, total) in &totals {
                    let sums = (0..COLUMNS.len()).map(|column| total.text(column, noun));
                    rows.push(row(label, [total.pods.to_string()].into_iter().chain(sums)));
                }
                rows
            };
            table(&rows(Some("pod")), &rows(None), width, &mut output);
        }
        if uncounted > 0 {
            let left_out = phrase::count(uncounted, "workload");
            output +=
                &wrapped(&format!("Not counted: {left_out} whose number of pods the manifests do not give."), 2, width);
        }
        if workloads.len() < environment.workloads.len() {
            let copies = environment.workloads.len() - workloads.len();
            output += &wrapped(
                &format!("An object that is in several places counts once, at its largest: {copies} left out."),
                2,
                width,
            );
        }
        self.clusters(environment).iter().for_each(|cluster| describe(cluster, width, &mut output));
        output
    }
}

fn shared_namespace<'a>(workloads: &[&'a Workload]) -> Option<&'a str> {
    let first = workloads.first()?.namespace.as_deref();
    if workloads.iter().all(|it| it.namespace.as_deref() == first) { first } else { None }
}

fn cells(workload: &Workload, name: &str, is_brief: bool) -> [String; 6] {
    let kind = match &*workload.kind {
        "Deployment" if is_brief => "deploy",
        "StatefulSet" if is_brief => "sts",
        "DaemonSet" if is_brief => "ds",
        "ReplicaSet" if is_brief => "rs",
        "ReplicationController" if is_brief => "rc",
        kind => kind,
    };
    let cell = |column: usize| match workload.cells[column] {
        Value::Known(quantity) if quantity.to_string().len() > 6 => shown(COLUMNS[column].0, quantity),
        other => amount(other),
    };
    [
        visible(name).into_owned(),
        fitted(&visible(kind), if is_brief { 7 } else { 24 }),
        workload.pods(),
        workload.qos.map_or("?".to_owned(), |class| class.to_string()),
        format!("{} / {}", cell(0), cell(1)),
        format!("{} / {}", cell(2), cell(3)),
    ]
}

fn describe(cluster: &Cluster, width: usize, output: &mut String) {
    let _ = write!(output, "\n{}{}", wrapped(&cluster.title(), 0, width), wrapped(&cluster.verdict(), 2, width));
    if cluster.assumed.is_none() {
        for pool in &cluster.capacity.pools {
            *output += &wrapped(&format!("Pool {}: {}", pool.name, clusters::pool_facts(pool)), 2, width);
            let mut rows =
                vec![row("  ", ["Allocatable", "Requests", "Limits", "Left", "Stranded"].map(str::to_owned))];
            for (name, load) in [CPU, MEMORY].into_iter().zip(pool.loads).filter_map(|(name, load)| Some((name, load?)))
            {
                let [all, left, stranded] = [load.allocatable, load.left(), load.stranded].map(|it| shown(name, it));
                let cells = [all, clusters::requests(name, load), clusters::limits(name, load), left, stranded];
                rows.push(row(&format!("  {}", phrase::resource(name)), cells));
            }
            table(&rows, &rows, width, output);
        }
    }
    let order = cluster.eviction_order();
    if cluster.workloads.len() > 1 && !order.is_empty() {
        let first: Vec<String> = order.iter().take(3).map(|(it, why)| format!("{} ({why})", it.name)).collect();
        *output += &wrapped(&format!("Evicted first when memory is short: {}.", first.join(", ")), 2, width);
    }
}

/// Aligns the rows. If they are too wide, the columns of `brief` become the rows.
fn table(rows: &[Vec<String>], brief: &[Vec<String>], width: usize, output: &mut String) {
    let mut text = String::new();
    align(rows, &mut text);
    if text.lines().all(|line| line.width() <= width) {
        return output.push_str(&text);
    }
    let column = |at: usize| brief.iter().map(|row| row[at].clone()).collect();
    align(&(0..rows[0].len()).map(column).collect::<Vec<_>>(), output);
}

/// Takes out the middle of a text that is too wide, since names mostly differ at their ends.
fn fitted(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let take = |characters: &mut dyn Iterator<Item = char>, most: usize| -> Vec<char> {
        let mut used = 0;
        let fits = |it: &char| {
            used += it.width().unwrap_or(0);
            used <= most
        };
        characters.take_while(fits).collect()
    };
    let (head, tail) =
        (take(&mut text.chars(), width / 3), take(&mut text.chars().rev(), width.saturating_sub(width / 3 + 1)));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

fn wrapped(text: &str, indent: usize, width: usize) -> String {
    let (mut lines, width) = (Vec::<String>::new(), width.saturating_sub(indent).max(LEAST_NAME_WIDTH));
    for word in visible(text).split(' ').map(|word| fitted(word, width)) {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => *line += &format!(" {word}"),
            _ => lines.push(word),
        }
    }
    lines.iter().map(|line| format!("{}{line}\n", " ".repeat(indent))).collect()
}
