//! What is wrong with a kustomization itself.

use crate::yaml::Place;

/// Something that stops Kustomize, or that it passes over in silence.
pub struct Problem {
    pub place: Place,
    pub field: String,
    pub fault: Fault,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Fault {
    MissingFile,
    /// A generator's input, which is often kept out of the repository on purpose.
    MissingInput,
    NoKustomization,
    Cycle,
    TooDeep,
    TooLarge,
    /// A patch with a `target` that selects nothing.
    SelectsNothing,
    /// A patch that names an object, as `Kind/name`, that is not there; and the namespace of one that nearly is.
    NoSuchObject(String, Option<String>),
    /// A JSON patch's path leads nowhere in this object.
    NoSuchPath(String),
    Refused(Refusal),
}

/// An entry at which Kustomize gives up.
#[derive(Clone, PartialEq, Eq)]
pub enum Refusal {
    UnknownOperation(String),
    UntargetedJsonPatch,
    LiteralWithoutValue,
    /// A generator that merges into or replaces an object, as `Kind/name`, that is not there.
    NothingToChange(String),
    NoSuchWorkload(String),
    NoSource,
}
