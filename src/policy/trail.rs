//! What one evaluation has read of the object, and how much work it has left.

use std::cell::{Cell, RefCell};

use super::value::{Data, Origin, Value};
use super::verdict::{Doubt, Stop};
use crate::yaml::DocId;

/// The work allowed for one rule on one object. A step is about one operation, or 16 bytes copied.
const STEPS: i64 = 2_000_000;
/// Values are walked by recursion.
const DEEPEST_VALUE: usize = 128;
/// What the cluster or a client adds, or what a rule that was generated for a workload reads by Kyverno's mistake.
pub const MAY_BE_THERE: [&str; 5] = ["annotations", "name", "namespace", "volumeMounts", "volumes"];

/// What an evaluation has looked for and not found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    Nothing,
    /// A field that is there only if it is written or has a default.
    Field,
    /// One of [`MAY_BE_THERE`].
    AddedField,
}

/// An evaluation stops at the value that decides it, so the last one that it has read is the one to underline.
pub struct Trail {
    document: Option<DocId>,
    last: Cell<Origin>,
    /// The values that new ones have been made from, by a function or by being put into a text.
    inputs: RefCell<Vec<Origin>>,
    lack: Cell<Lack>,
    steps_left: Cell<i64>,
}

impl Trail {
    pub fn new(object: &Value) -> Self {
        let document = object.origin.map(|(document, _)| document);
        Self {
            document,
            last: Cell::default(),
            inputs: RefCell::default(),
            lack: Cell::new(Lack::Nothing),
            steps_left: Cell::new(STEPS),
        }
    }

    /// The origin of a value, if that lies in the object and not in a policy or a ConfigMap.
    pub fn in_object(&self, value: &Value) -> Origin {
        value.origin.filter(|(document, _)| Some(*document) == self.document)
    }

    pub fn note(&self, value: &Value) {
        let Some(origin) = self.in_object(value) else { return };
        self.last.set(Some(origin));
    }

    pub fn note_missing(&self, key: &str) {
        let lack = if MAY_BE_THERE.contains(&key) { Lack::AddedField } else { Lack::Field };
        self.lack.set(self.lack.get().max(lack));
    }

    pub fn lack(&self) -> Lack {
        self.lack.get()
    }

    pub fn note_input(&self, value: &Value) {
        match &value.data {
            _ if value.origin.is_some() => self.inputs.borrow_mut().push(value.origin),
            Data::Optional(Some(inner)) => self.note_input(inner),
            _ => value.children().for_each(|child| self.note_input(child)),
        }
    }

    /// Notes the arguments of a function as inputs. A yes or no, or the size of a collection, tells nothing of them.
    pub fn note_call(&self, name: &str, arguments: &[Value], result: &Value) {
        let counts_items = matches!(name, "length" | "size") && arguments.iter().all(|it| it.str().is_none());
        if result.bool().is_none() && !counts_items {
            arguments.iter().for_each(|it| self.note_input(it));
        }
    }

    pub fn inputs(&self) -> Vec<Origin> {
        let mut inputs = self.inputs.borrow().clone();
        inputs.sort();
        inputs.dedup();
        inputs
    }

    /// Runs a part of the evaluation whose inputs go into nothing that comes after it.
    pub fn apart<T>(&self, run: impl FnOnce() -> T) -> T {
        let count = self.inputs.borrow().len();
        let result = run();
        self.inputs.borrow_mut().truncate(count);
        result
    }

    pub fn last(&self) -> Origin {
        self.last.get()
    }

    pub fn go_back_to(&self, origin: Origin) {
        self.last.set(origin);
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
