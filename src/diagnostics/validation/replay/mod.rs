//! Replays the verdicts of real API servers, which `tests/conformance/record.py` records.

pub mod reach;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

use crate::diagnostics::{self, Severity};
use crate::kube::{Features, Gate, Version};
use crate::model::Settings;
use crate::schema;
use crate::yaml::Stream;
use reach::Reached;

fn conformance(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance").join(name)
}

fn read(path: PathBuf) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn objects_in(path: PathBuf) -> Vec<Value> {
    let file = crate::render::file(Stream::parse(path.as_path().into(), &read(path.clone())), Arc::default());
    file.objects().map(|object| object.root().to_json()).collect()
}

/// By `Kind/name`.
fn bases() -> BTreeMap<String, Value> {
    let files = std::fs::read_dir(conformance("bases")).unwrap().map(|entry| entry.unwrap().path());
    let name = |base: &Value| {
        let [kind, name] = [&base["kind"], &base["metadata"]["name"]].map(|it| it.as_str().unwrap_or_default());
        format!("{kind}/{name}").trim_end_matches('/').to_owned()
    };
    files.flat_map(objects_in).map(|base| (name(&base), base)).collect()
}

/// The record's header describes the notation.
fn decode(text: &str) -> Value {
    static RUN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([a-z])\{([0-9]+)\}").unwrap());
    if let Some((Ok(count), item)) = text.split_once('*').map(|(count, item)| (count.parse::<usize>(), item)) {
        return (0..count).map(|index| decode(&item.replace('#', &index.to_string()))).collect();
    }
    serde_json::from_str(&RUN.replace_all(text, |run: &Captures| run[1].repeat(run[2].parse().unwrap()))).unwrap()
}

fn change(object: &mut Value, path: &str, value: &str) {
    let pointer = format!("/{path}");
    let (above, last) = pointer.rsplit_once('/').unwrap();
    let key = last.replace("~1", "/").replace("~0", "~");
    match (object.pointer_mut(above).unwrap(), value) {
        (Value::Array(items), "-") => _ = items.remove(key.parse().unwrap()),
        (Value::Array(items), _) => items[key.parse::<usize>().unwrap()] = decode(value),
        (parent, "-") => _ = parent.as_object_mut().unwrap().remove(&key),
        (parent, _) => parent[key] = decode(value),
    }
}

/// The name and the settings of each of the record's columns.
fn servers(record: &str) -> Vec<(&str, Arc<Settings>)> {
    let header = |start| record.lines().find_map(|line| line.strip_prefix(start)).unwrap().split(' ');
    let settings = |name: &str| {
        let kubernetes_version = name.trim_end_matches('+').parse().unwrap();
        let mut settings = Settings { kubernetes_version, ..Settings::default() };
        if name.ends_with('+') {
            for gate in header("# Gates of the last: ") {
                settings.feature_gates.set(Gate::named(gate).unwrap(), true);
            }
        }
        Arc::new(settings)
    };
    header("# Servers: ").map(|name| (name, settings(name))).collect()
}

#[derive(Default)]
struct Outcome {
    false_findings: Vec<String>,
    /// The servers that refuse or warn where podsight does not, and the case.
    missed: BTreeSet<String>,
    reached: Reached,
}

struct Replay<'a> {
    servers: Vec<(&'a str, Arc<Settings>)>,
    bases: BTreeMap<String, Value>,
    stored: Vec<Value>,
}

impl Replay<'_> {
    /// The case's object, after what the server had stored for it.
    fn text_of(&self, case: &str) -> String {
        let mut columns = case.split('\t');
        let mut object = self.bases[columns.next().unwrap()].clone();
        while let Some((path, value)) = columns.next().zip(columns.next()) {
            change(&mut object, path, value);
        }
        let governs = |it: &&Value| match &it["metadata"]["namespace"] {
            Value::Null => it["spec"]["names"]["kind"] == object["kind"],
            namespace => *namespace == object["metadata"]["namespace"],
        };
        self.stored.iter().filter(governs).chain([&object]).map(|it| format!("---\n{it}\n")).collect()
    }

    fn judge(&self, line: &str, outcome: &mut Outcome) {
        let (verdicts, case) = line.split_once('\t').unwrap();
        let parsed =
            crate::render::file(Stream::parse(Path::new("/case.yaml").into(), &self.text_of(case)), Arc::default());
        let mut missed = Vec::new();
        for ((server, settings), verdict) in self.servers.iter().zip(verdicts.chars()).filter(|(_, it)| *it != '-') {
            let (file, mut workspace) = (
                Arc::new(parsed.with_settings(settings.clone())),
                crate::workspace::Workspace::new(Arc::new(crate::vfs::Memory(Default::default()))),
            );
            workspace.insert(file.clone());
            let found = outcome.reached.watch(verdict != 'r', || diagnostics::check(&workspace, &file));
            let found = || found.iter().map(|it| &it.diagnostic);
            let untrue = found().find(|it| match verdict {
                'r' => false,
                _ => it.severity == Severity::Error || (it.rule.id == "dropped-field" && verdict == 'a'),
            });
            outcome.false_findings.extend(untrue.map(|it| format!("{server}: {line}\n    {}", it.message.unchecked())));
            let expected = match verdict {
                'r' => Severity::Error,
                'w' => Severity::Warning,
                // The server with more gates on keeps the field, so a gate is why this one drops it.
                'd' if verdicts.ends_with('a') => Severity::Warning,
                _ => continue,
            };
            if !found().any(|it| it.severity >= expected) {
                missed.push(*server);
            }
        }
        if !missed.is_empty() {
            outcome.missed.insert(format!("{}\t{line}\n", missed.join(",")));
        }
    }
}

static OUTCOME: LazyLock<Outcome> = LazyLock::new(|| {
    let record = read(conformance("verdicts.tsv"));
    let replay =
        Replay { servers: servers(&record), bases: bases(), stored: objects_in(conformance("bases/stored.yaml")) };
    let lines: Vec<&str> = record.lines().filter(|line| !line.starts_with('#')).collect();
    // Threads of its own, since what a case reaches is noted by thread, and a pool's would mix in other tests' work.
    let judge_all = |lines: &[&str]| {
        let mut outcome = Outcome::default();
        lines.iter().for_each(|line| replay.judge(line, &mut outcome));
        outcome
    };
    std::thread::scope(|scope| {
        let parts: Vec<_> = lines.chunks(lines.len() / 4 + 1).map(|part| scope.spawn(|| judge_all(part))).collect();
        let mut whole = Outcome::default();
        for part in parts.into_iter().map(|it| it.join().unwrap()) {
            whole.false_findings.extend(part.false_findings);
            whole.missed.extend(part.missed);
            whole.reached.add(part.reached);
        }
        whole
    })
});

#[test]
fn what_a_server_accepts_gets_no_error() {
    assert!(OUTCOME.false_findings.is_empty(), "{}", OUTCOME.false_findings.join("\n"));
}

#[test]
fn what_a_server_refuses_or_warns_of_is_reported() {
    const HEADER: &str =
        "# The lines of verdicts.tsv that podsight is known to miss, after the servers that it misses them for.\n";
    let actual = OUTCOME.missed.iter().fold(HEADER.to_owned(), |text, line| text + line);
    if std::env::var_os("UPDATE_MISSED").is_some() {
        std::fs::write(conformance("missed.tsv"), &actual).unwrap();
    }
    let known = read(conformance("missed.tsv")).replace("\r\n", "\n");
    let difference = similar::TextDiff::from_lines(&known, &actual).unified_diff().context_radius(0).to_string();
    assert!(known == actual, "{difference}If this is meant, run `UPDATE_MISSED=1 cargo test replay`.");
}

#[test]
fn every_check_is_reached() {
    let gaps = Vec::from_iter(OUTCOME.reached.gaps());
    assert!(gaps.is_empty(), "{}\nAdd cases to tests/conformance/directed.tsv, and run record.py.", gaps.join("\n"));
}

#[test]
fn the_record_covers_each_served_kind_and_each_later_gate() {
    let bases = bases();
    for kind in schema::kinds(Version::OBSERVED)
        .filter(|it| !it.api_version().contains("alpha") && !it.api_version().contains("beta"))
    {
        assert!(bases.values().any(|base| base["kind"] == kind.name()), "no base for {}", kind.name());
    }
    let record = read(conformance("verdicts.tsv"));
    let (recorded, newest) = (servers(&record).pop().unwrap().1.features(), Features::default());
    for &gate in Gate::ALL.iter().filter(|gate| gate.introduced() <= recorded.version) {
        assert_eq!(recorded.has(gate), newest.has(gate), "{}: run record.py", gate.name());
    }
}
