//! What is wrong with a kustomization itself.

use crate::yaml::Place;

/// Something that stops Kustomize, or that it passes over in silence.
pub struct Problem {
    pub place: Place,
    pub field: String,
    pub fault: Fault,
    /// The other place that has a part in it.
    pub related: Option<Place>,
}

/// An object is named as `Kind/name`. No fault holds a value, which might be a Secret's.
#[derive(Clone, PartialEq, Eq)]
pub enum Fault {
    MissingFile,
    /// A generator's input, which is often kept out of the repository on purpose.
    MissingInput,
    NoKustomization,
    Cycle,
    TooDeep,
    TooLarge,
    /// A patch that names an object that is not there, and the namespace of one that nearly is.
    NoSuchObject(String, Option<String>),
    /// A JSON patch's path leads nowhere in this object.
    NoSuchPath(String),
    DuplicateObject(String),
    /// An entry of `resources` that brings this object into the build a second time.
    IncludedTwice(String),
    DuplicateKey,
    Refused(Refusal),

    /// A file that only a Kustomize without its load restriction reads.
    OutsideFolder,
    /// A patch with a `target` that selects nothing.
    SelectsNothing,
    /// A list item in a patch that lacks the key by which the list is merged.
    NoMergeKey {
        key: String,
        drops_others: bool,
    },
    /// An entry of `images` with this name, which no container has.
    UnusedImage(String),
    /// A generated object, and an object that refers to it from another namespace.
    OtherNamespace {
        generated: Located,
        user: Located,
    },
}

#[derive(Clone, PartialEq, Eq)]
pub struct Located {
    pub label: String,
    pub namespace: Option<String>,
}

impl Fault {
    /// Whether every Kustomize gives up at it.
    pub fn stops_the_build(&self) -> bool {
        !matches!(
            self,
            Self::OutsideFolder
                | Self::SelectsNothing
                | Self::NoMergeKey { .. }
                | Self::UnusedImage(_)
                | Self::OtherNamespace { .. }
        )
    }

    /// The kind of the object that the entry at fault is for.
    pub fn subject_kind(&self) -> Option<&str> {
        use Refusal::{FailedTest, NoSourceField, NoTargetField, NothingToChange};
        match self {
            Self::NoSuchObject(label, _)
            | Self::NoSuchPath(label)
            | Self::Refused(FailedTest(label) | NothingToChange(label) | NoSourceField(label) | NoTargetField(label)) => {
                label.split('/').next()
            }
            _ => None,
        }
    }

    /// Whether it says that an entry does nothing, which counts only if that is so in every build.
    pub fn is_idle_entry(&self) -> bool {
        matches!(self, Self::SelectsNothing | Self::UnusedImage(_))
    }
}

/// An entry at which Kustomize gives up.
#[derive(Clone, PartialEq, Eq)]
pub enum Refusal {
    // The kustomization as a whole.
    Empty,
    UnknownKind,
    /// Holds the `apiVersion` that is needed.
    WrongVersion(&'static str),
    SecondKustomization,
    UnknownSchemaVersion,
    NoSortOrder,
    LegacyOptionsForFifo,
    UnknownBuiltIn,

    // What it includes.
    NoPath,
    ComponentAsResource,
    NotAComponent,
    AbsoluteFolder,
    EnclosingFolder,
    NotAnObject,
    NotDefinitions,
    /// An entry, a patch or an object that lacks this field.
    Needs(&'static str),
    /// Two fields of which only one may be given.
    Excludes(&'static str, &'static str),

    // Patches.
    NoPatch,
    NotAPatch,
    EmptyPatch,
    UntargetedJsonPatch,
    NotAJsonPatch,
    SeveralPatchesForTarget,
    AmbiguousPatch(String),
    BadPattern,
    BadSelector,
    UnknownDirective,
    OtherShape,
    UnknownOperation(String),
    FailedTest(String),

    // Generators.
    LiteralWithoutValue,
    MalformedSource,
    RepeatedKey,
    /// A generator that merges into or replaces an object that is not there.
    NothingToChange(String),
    AlreadyThere(String),
    SeveralToChange(String),

    // Replacements and vars.
    NoSource,
    SeveralSources,
    NoSourceField(String),
    NoSuchPart,
    NoTargetField(String),
    DelimiterForCollection,
    OtherType(String),
    RepeatedVar,
    NoVarObject,

    NoSuchWorkload(String),
    AmbiguousReference(String),
    BlankNamespace,
}
