//! Measures which checks the recorded cases reach.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::Location;
use std::path::Path;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::diagnostics::validation::constraints;

/// A constraint in the table: its type, its path in two parts, and its position in the row.
pub type DemandName = (&'static str, &'static str, &'static str, usize);

/// The files about what never reaches a server's validation: Kustomize, YAML, and kinds that are not served.
/// And this one, which only quotes the calls.
const NOT_FOR_THE_SERVER: &[&str] = &["kustomization.rs", "syntax.rs", "api.rs", "reach.rs"];

/// Checks that only a release after the recorded ones has. Unit tests reach them.
const NOT_YET_RECORDED: &[(&str, &str)] = &[("gated.rs", "cx.invalid(")];

#[derive(Default)]
pub struct Reached {
    /// The files and lines that reported something.
    lines: FxHashSet<(&'static str, u32)>,
    broken: FxHashSet<DemandName>,
    met: FxHashSet<DemandName>,
}

thread_local! {
    static REACHED: RefCell<Reached> = RefCell::default();
}

pub fn note_report(location: &'static Location) {
    REACHED.with_borrow_mut(|reached| reached.lines.insert((location.file(), location.line())));
}

pub fn note_demand(name: DemandName, is_broken: bool) {
    REACHED.with_borrow_mut(|reached| if is_broken { reached.broken.insert(name) } else { reached.met.insert(name) });
}

impl Reached {
    /// Runs one case. A constraint counts as met only in an object that the server accepts.
    pub fn watch<T>(&mut self, is_accepted: bool, run: impl FnOnce() -> T) -> T {
        REACHED.take();
        let result = run();
        let mut reached = REACHED.take();
        if !is_accepted {
            reached.met.clear();
        }
        self.add(reached);
        result
    }

    pub fn add(&mut self, other: Self) {
        self.lines.extend(other.lines);
        self.broken.extend(other.broken);
        self.met.extend(other.met);
    }

    /// The constraints that no case broke or that none met, and the lines of code that never reported.
    pub fn gaps(&self) -> BTreeSet<String> {
        let mut gaps = BTreeSet::new();
        for name @ (owner, above, key, position) in constraints::demand_names() {
            for (verb, seen) in [("broken", &self.broken), ("met", &self.met)] {
                if !seen.contains(&name) {
                    gaps.insert(format!("never {verb}: {owner} {above} {key}, constraint {position}"));
                }
            }
        }
        let reports = Regex::new(r"\bcx\.(report|invalid|conflict|expect|not_empty|within|at_most|one_of|need|forbid|choose|unique|repeated|share|port)\(").unwrap();
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        for entry in ignore::Walk::new(root.join("src/diagnostics/validation")).flatten() {
            let path = entry.path().strip_prefix(root).unwrap();
            if !entry.path().is_file() || NOT_FOR_THE_SERVER.iter().any(|it| path.ends_with(it)) {
                continue;
            }
            for (line, number) in std::fs::read_to_string(entry.path()).unwrap().lines().zip(1..) {
                let is_reached = || self.lines.iter().any(|&(file, at)| at == number && Path::new(file) == path);
                let is_excused =
                    NOT_YET_RECORDED.iter().any(|(file, call)| path.ends_with(file) && line.contains(call));
                if reports.is_match(line) && !is_excused && !is_reached() {
                    gaps.insert(format!("never reports: {}:{number}: {}", path.display(), line.trim()));
                }
            }
        }
        gaps
    }
}
