//! How one test of a chart or of a policy came out.

use crate::message::Message;
use crate::yaml::Place;

pub struct TestResult {
    /// Where the test is written.
    pub place: Place,
    pub name: String,
    pub outcome: TestOutcome,
}

pub enum TestOutcome {
    Passed,
    /// With the reason.
    Skipped(Message),
    /// With at least one failure.
    Failed(Vec<TestFailure>),
}

#[derive(Clone)]
pub struct TestFailure {
    /// The assertion, or whatever else keeps the test from running.
    pub place: Place,
    pub message: Message,
    /// The places that made the value, each with a note.
    pub related: Vec<(Place, String)>,
}

impl TestFailure {
    pub fn new(place: Place, message: impl Into<Message>) -> Self {
        Self { place, message: message.into(), related: Vec::new() }
    }
}

impl TestOutcome {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Skipped(_) => "skipped",
            Self::Failed(_) => "failed",
        }
    }

    pub fn failures(&self) -> &[TestFailure] {
        if let Self::Failed(failures) = self { failures } else { &[] }
    }
}
