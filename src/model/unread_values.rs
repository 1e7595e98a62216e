//! Which of the values that a chart is given no template reads.
//!
//! Finding that out takes longer than rendering the chart, and matters only in the files that hold those values. So it is
//! done when one of them is checked.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use super::{Problem, hash};
use crate::yaml::Place;

pub struct UnreadValues {
    /// The files that the values are written in.
    files: Vec<Arc<Path>>,
    found: LazyLock<Found, Box<dyn FnOnce() -> Found + Send>>,
}

struct Found {
    problems: Vec<Problem>,
    /// The hashes of the places of the keys that are read.
    used: FxHashSet<u64>,
}

impl UnreadValues {
    /// `find` gives the problems, and the keys that are read.
    pub fn new(files: Vec<Arc<Path>>, find: impl FnOnce() -> (Vec<Problem>, Vec<Place>) + Send + 'static) -> Self {
        let found = || {
            let (problems, used) = find();
            Found { problems, used: used.iter().map(|it| hash((it.doc, it.span))).collect() }
        };
        Self { files, found: LazyLock::new(Box::new(found)) }
    }

    fn is_about(&self, file: &Path) -> bool {
        self.files.iter().any(|it| **it == *file)
    }

    pub fn problems(&self) -> &[Problem] {
        &self.found.problems
    }

    pub fn problems_in(&self, file: &Path) -> Vec<&Problem> {
        let all = if self.is_about(file) { self.problems() } else { &[] };
        all.iter().filter(|it| *it.place.file == *file).collect()
    }

    /// Whether a template reads the value whose key is written at `place`.
    pub fn uses(&self, place: &Place) -> bool {
        self.is_about(&place.file) && self.found.used.contains(&hash((place.doc, place.span)))
    }
}
