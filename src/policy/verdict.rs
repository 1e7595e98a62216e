//! What a rule makes of a request, and the reasons why that may not be known.

use smol_str::SmolStr;

use super::value::Origin;

/// Why a value, or a rule's result, is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    Placeholder,
    /// A value that a controller or a deployment tool is sure to add, such as a Pod's name.
    Added,
    /// A field that the cluster may fill in, such as `priorityClassName`.
    Cluster,
    User,
    /// An object that is not in view, such as a Namespace or a ConfigMap.
    Unseen,
    ApiCall,
    Registry,
    Signature,
    /// The present time, or a random value.
    Chance,
    /// What a mutation with an unknown result has touched.
    Mutation,
    Gatekeeper,
    /// The rule ends in an error, which the real one need not share.
    Fails,
    Invalid,
    /// In the YAML of the policy, or in its CEL.
    Syntax,
    Ambiguous,
    Unsupported,
    Limit,
}

impl Doubt {
    /// Whether a field with this doubt is there for sure.
    pub fn is_only_of_value(self) -> bool {
        matches!(self, Self::Placeholder | Self::Added | Self::Chance)
    }

    /// Goes on from the name of a policy.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Placeholder => "reads a value that is not known here, such as a placeholder",
            Self::Added | Self::Cluster => "reads a value that the cluster fills in",
            Self::User => "depends on the user who makes the request",
            Self::Unseen => "reads an object that is not in view, such as a Namespace or a ConfigMap",
            Self::ApiCall => "calls the API server or another live service",
            Self::Registry => "asks a registry about an image",
            Self::Signature => "verifies signatures",
            Self::Chance => "reads the time or a random value",
            Self::Mutation => "reads what a skipped mutation may change",
            Self::Gatekeeper => "is for Gatekeeper, which podsight does not run",
            Self::Fails => "ends in an error",
            Self::Invalid => "has a mistake for which Kyverno refuses it",
            Self::Syntax => "has a syntax error",
            Self::Ambiguous => "is written twice with different rules",
            Self::Unsupported => "uses a feature or a function that podsight does not have",
            Self::Limit => "is past the limit of size or work",
        }
    }
}

/// True, false or not known.
pub type Truth = Result<bool, Doubt>;

/// False if any is, even after one that is not known.
pub fn all<E>(truths: impl IntoIterator<Item = Result<bool, E>>) -> Result<bool, E> {
    let mut result = Ok(true);
    for truth in truths {
        match truth {
            Ok(false) => return truth,
            Err(_) if result.is_ok() => result = truth,
            _ => {}
        }
    }
    result
}

/// True if any is, even after one that is not known.
pub fn any<E>(truths: impl IntoIterator<Item = Result<bool, E>>) -> Result<bool, E> {
    not(all(truths.into_iter().map(not)))
}

pub fn not<E>(truth: Result<bool, E>) -> Result<bool, E> {
    truth.map(|it| !it)
}

/// Why an evaluation has no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// It reads this field or key, which is not there.
    Missing(SmolStr),
    DividesByZero,
    PastTheEnd,
    /// This function is given a value of the wrong type.
    WrongArgument(SmolStr),
    /// Any other error. It quotes nothing, so that it cannot hold a secret.
    Error(&'static str),
    /// An error that the real rule need not have, since podsight reads that input with other code.
    Unsure(&'static str),
    Unknown(Doubt),
}

pub const WRONG_TYPE: Stop = Stop::Error("a value has the wrong type");

impl Stop {
    /// A clause that quotes nothing.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Missing(_) => "it reads a field that is not set",
            Self::DividesByZero => "it divides by zero",
            Self::PastTheEnd => "it reads past the end of a list",
            Self::WrongArgument(_) => "a function is given a value of the wrong type",
            Self::Error(reason) | Self::Unsure(reason) => reason,
            Self::Unknown(doubt) => doubt.reason(),
        }
    }
}

impl From<Doubt> for Stop {
    fn from(doubt: Doubt) -> Self {
        Self::Unknown(doubt)
    }
}

/// One thing in an object that a rule does not accept.
#[derive(Clone, Default)]
pub struct Breach {
    /// The offending value, or the map that lacks one.
    pub at: Origin,
    /// The part of the policy that it breaks.
    pub rule: Origin,
    /// The policy's own message. Empty if it has none.
    pub message: String,
    /// The values that have gone into the message.
    pub inputs: Vec<Origin>,
    /// The message without them, for when one is secret.
    pub stand_in: String,
}

pub enum Verdict {
    /// For a mutation, that it was applied.
    Pass,
    Skip,
    Fail(Vec<Breach>),
    /// With the places to report, if the real rule is sure to end in this error too and the cluster heeds that.
    Error(Stop, Vec<Breach>),
    Unknown(Doubt),
}

impl Verdict {
    /// The verdict of a rule that may not apply at all. If it is met, that makes no difference.
    pub fn doubted(self, doubt: Option<Doubt>) -> Self {
        match (self, doubt) {
            (Self::Fail(_) | Self::Error(..), Some(doubt)) => Self::Unknown(doubt),
            (verdict, _) => verdict,
        }
    }

    /// The verdict of a rule whose errors do not stop a request.
    pub fn forgiven(self) -> Self {
        match self {
            Self::Error(error, _) => Self::Error(error, Vec::new()),
            verdict => verdict,
        }
    }
}

impl From<Stop> for Verdict {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Unknown(doubt) => Self::Unknown(doubt),
            error => Self::Error(error, Vec::new()),
        }
    }
}

/// What the cluster does with an object that breaks a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Refuse,
    Warn,
    /// Kyverno's `Audit`, which lists it in a policy report.
    Report,
    /// The API server's `Audit`, which only notes it in the audit log.
    Log,
}

/// The result of one rule that matches a request.
pub struct Outcome {
    /// The rule's name as it is written. Empty for a policy that has no rules.
    pub rule: SmolStr,
    /// Whether the rule is written for Pods, and was generated for this workload.
    pub is_generated: bool,
    pub action: Action,
    pub verdict: Verdict,
}
