//! What a renderer finds wrong with its own inputs, as opposed to the objects that it makes of them.

use std::path::Path;
use std::sync::Arc;

use crate::yaml::Place;

#[derive(Clone)]
pub struct Problem {
    pub kind: ProblemKind,
    pub place: Place,
    pub field: String,
    pub message: String,
    pub related: Vec<(Place, String)>,
    /// Other files in which a change may have brought it about.
    pub causes: Option<Arc<[Arc<Path>]>>,
    /// Whether the tool gives up at it, which makes it an error whatever its kind.
    pub is_fatal: bool,
    /// Whether it counts only if every unit that reads the place has it. A patch need not apply to each overlay.
    pub needs_every_unit: bool,
}

/// Decides the rule that a problem is reported under.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProblemKind {
    MissingFile,
    Cycle,
    LimitExceeded,
    PatchMatchesNothing,
    PatchPathMissing,
    DuplicateObject,
    DuplicateKey,
    InvalidEntry,
    OutsideFolder,
    UnusedImage,
    OtherNamespace,
    UnlistedFile,
}
