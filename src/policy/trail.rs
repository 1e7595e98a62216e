//! What one evaluation has read of the object, and how much work it has left.

use std::cell::{Cell, RefCell};

use super::value::{Data, Origin, Value};
use super::verdict::{Doubt, Stop};
use crate::yaml::DocId;

/// The work allowed for one rule on one object. A step is about one operation, or 16 bytes copied.
const STEPS: i64 = 2_000_000;
/// Values are walked by recursion.
const DEEPEST_VALUE: usize = 128;
const MOST_QUOTED: usize = 64;

/// An evaluation stops at the value that decides it, so the last one that it has read is the one to underline.
pub struct Trail {
    document: Option<DocId>,
    last: Cell<Origin>,
    /// Set while a message is being put together.
    quoted: RefCell<Option<Vec<Origin>>>,
    steps_left: Cell<i64>,
}

impl Trail {
    pub fn new(object: &Value) -> Self {
        let document = object.origin.map(|(document, _)| document);
        Self { document, last: Cell::default(), quoted: RefCell::default(), steps_left: Cell::new(STEPS) }
    }

    /// The origin of a value, if that lies in the object and not in a policy or a ConfigMap.
    pub fn in_object(&self, value: &Value) -> Origin {
        value.origin.filter(|(document, _)| Some(*document) == self.document)
    }

    pub fn note(&self, value: &Value) {
        let Some(origin) = self.in_object(value) else { return };
        self.last.set(Some(origin));
        if let Some(quoted) = &mut *self.quoted.borrow_mut()
            && quoted.len() < MOST_QUOTED
        {
            quoted.push(Some(origin));
        }
    }

    pub fn last(&self) -> Origin {
        self.last.get()
    }

    pub fn go_back_to(&self, origin: Origin) {
        self.last.set(origin);
    }

    /// Runs `compose` without moving the trail, and also returns all that it has read.
    pub fn quoting<T>(&self, compose: impl FnOnce() -> T) -> (T, Vec<Origin>) {
        let last = self.last();
        self.quoted.replace(Some(Vec::new()));
        let result = compose();
        self.go_back_to(last);
        (result, self.quoted.take().unwrap_or_default())
    }

    pub fn spend(&self, steps: usize) -> Result<(), Stop> {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps.try_into().unwrap_or(i64::MAX)));
        if self.steps_left.get() < 0 { Err(Doubt::Limit.into()) } else { Ok(()) }
    }

    /// Pays for all of a value. Its parts are shared, so a few operations can make one that is too large to walk.
    pub fn pay_for(&self, value: Value) -> Result<Value, Stop> {
        self.weigh(&value, 0).map(|()| value)
    }

    pub fn weigh(&self, value: &Value, depth: usize) -> Result<(), Stop> {
        if depth > DEEPEST_VALUE {
            return Err(Doubt::Limit.into());
        }
        self.spend(1 + value.text().len() / 16)?;
        match &value.data {
            Data::Optional(Some(inner)) => self.weigh(inner, depth + 1),
            _ => value.children().try_for_each(|child| self.weigh(child, depth + 1)),
        }
    }
}
