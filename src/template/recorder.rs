//! A record of what each condition read, from which a caller can tell what to change so that it goes the other way.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Data, Site, Source, Value};

/// Of the reads that went into a variable, so many of the last count wherever it is used.
const MOST_READS_OF_VARIABLE: usize = 32;

/// It ends at the first fault, as Helm does.
#[derive(Default)]
pub struct Recorder {
    pub reads: Vec<Read>,
    /// Each `if`, `with` and `range` that was decided, by its first action, with the reads that decided it.
    pub decisions: Vec<(Site, Range<usize>)>,
    /// The heads of the branches that were taken.
    pub taken: Vec<Site>,
    /// The reads of the action that failed, and of those that had called it.
    pub failed_reads: Option<Range<usize>>,
    /// Where the reads of each action start that is being run, outermost first.
    open_actions: Vec<usize>,
    /// The same for the last that has ended. Its value may still fail, as one does that `range` cannot go through.
    last_action: usize,
    /// By name alone, which is right nearly always, since a variable is mostly used soon after it is set.
    variables: FxHashMap<SmolStr, Range<usize>>,
}

/// One key that was looked up in a map, or with an empty key, a use of the dot.
#[derive(Clone)]
pub struct Read {
    /// The map's address, which tells it from all others, and its origin, which its copies have too.
    pub holder: (usize, Source),
    pub key: SmolStr,
    /// The origin of the value, which tells where it is from even if it was put into another map.
    pub found: Source,
}

impl Value {
    /// Tells a map from all others that exist with it. 0 for any other value.
    pub fn address(&self) -> usize {
        if let Data::Map(map) = &self.data { Rc::as_ptr(map).addr() } else { 0 }
    }
}

impl Recorder {
    pub(super) fn read(&mut self, holder: &Value, key: &str, found: &Value) {
        self.reads.push(Read {
            holder: (holder.address(), holder.origin.source),
            key: key.into(),
            found: found.origin.source,
        });
    }

    pub(super) fn start_action(&mut self) {
        self.open_actions.push(self.reads.len());
    }

    pub(super) fn end_action(&mut self, variables: impl Iterator<Item = SmolStr>) {
        self.last_action = self.open_actions.pop().unwrap_or_default();
        let reads = self.last_action..self.reads.len();
        self.variables.extend(variables.map(|name| (name, reads.clone())));
    }

    pub(super) fn use_variable(&mut self, name: &str) {
        if let Some(Range { start, end }) = self.variables.get(name).cloned() {
            self.reads.extend_from_within(start.max(end.saturating_sub(MOST_READS_OF_VARIABLE))..end);
        }
    }

    pub(super) fn fail(&mut self) {
        self.failed_reads = Some(self.open_actions.first().copied().unwrap_or(self.last_action)..self.reads.len());
    }
}
