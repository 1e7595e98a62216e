//! JSON patches (RFC 6902), with Kustomize's leniencies.

use super::evaluate::Evaluation;
use super::resource::Resource;
use super::{Fault, Refusal};
use crate::model::{OPERATIONS, pointer};
use crate::yaml::{Draft, Extent, Kind, MAX_DEPTH};

enum Failure {
    NoSuchPath,
    /// A `test` that does not hold.
    Differs,
    /// The operation is malformed at this value.
    Refused(Box<Draft>, Refusal),
    /// The operation, or a value on its way, is not known.
    Unknown,
}

type Outcome<T> = Result<T, Failure>;

impl Evaluation<'_> {
    pub fn json_patch(&mut self, operations: &Draft, resource: &mut Resource) {
        // Kustomize's own annotations are there while it patches, so one can always be added.
        if let Some(metadata) = resource.draft_mut().get_mut("metadata")
            && !metadata.get("annotations").is_set()
            && operations.items().iter().any(|it| it.text_of("path").starts_with("/metadata/annotations"))
        {
            metadata.set("annotations", operations.map());
        }
        if operations.is_open() {
            resource.extent = Extent::Partial;
        }
        for operation in operations.items() {
            if let Err(failure) = self.operate(&operation, resource.draft_mut()) {
                match failure {
                    Failure::Refused(value, refusal) => self.refuse(&value, refusal),
                    _ if resource.extent == Extent::Partial => {}
                    Failure::NoSuchPath => {
                        _ = self.report(operation.get("path").origin(), Fault::NoSuchPath(resource.label()))
                    }
                    Failure::Differs => self.refuse(&operation.get("path"), Refusal::FailedTest(resource.label())),
                    Failure::Unknown => self.skip(&operation),
                }
                resource.extent = Extent::Partial;
            }
        }
    }

    fn operate(&mut self, operation: &Draft, root: &mut Draft) -> Outcome<()> {
        let (path, verb) = (operation.get("path"), operation.text_of("op"));
        let refused = |value: &Draft, refusal| Err(Failure::Refused(Box::new(value.clone()), refusal));
        match operation.get("op").kind() {
            _ if operation.kind() == Kind::Unknown => return Err(Failure::Unknown),
            Kind::Unknown => return Err(Failure::Unknown),
            Kind::Absent | Kind::Null => return refused(operation, Refusal::Needs("op")),
            _ if !OPERATIONS.contains(&verb) => {
                return refused(&operation.get("op"), Refusal::UnknownOperation(verb.into()));
            }
            _ => {}
        }
        let steps = steps_of(operation, "path")?;
        let value = match verb {
            "remove" => return take(root, &steps).map(drop),
            "move" => take(root, &steps_of(operation, "from")?)?,
            "copy" => walk(root, &steps_of(operation, "from")?)?.clone(),
            "test" => return test(root, &steps, &operation.get("value")),
            _ => operation.get("value"),
        };
        if steps.is_empty() && verb == "replace" && value.kind() == Kind::Map && value.extent().1 <= MAX_DEPTH {
            *root = value;
            return Ok(());
        }
        let (size, height) = value.extent();
        if steps.len() + height > MAX_DEPTH || (verb == "copy" && !self.spend(size, operation)) {
            return Err(Failure::Unknown);
        }
        let (last, way) = steps.split_last().ok_or(Failure::Unknown)?;
        let parent = walk(root, way)?;
        let failure = failure_in(parent);
        if parent.kind() == Kind::Map {
            // A key that only the path spells out is pointed at there.
            match parent.get_mut(last) {
                Some(old) => *old = value,
                None => parent.entries_mut().ok_or(failure)?.push((path.string(last), value)),
            }
            return Ok(());
        }
        let Some(items) = parent.items_mut() else { return Err(failure) };
        match verb {
            "replace" => *position(last, items.len()).and_then(|at| items.get_mut(at)).ok_or(failure)? = value,
            _ if last == "-" => items.push(value),
            _ => items.insert(position(last, items.len() + 1).ok_or(failure)?, value),
        }
        Ok(())
    }
}

/// The steps of an operation's `path` or `from`.
fn steps_of(operation: &Draft, key: &'static str) -> Outcome<Vec<String>> {
    let path = operation.get(key);
    match path.kind() {
        Kind::Absent | Kind::Null => Err(Failure::Refused(Box::new(operation.clone()), Refusal::Needs(key))),
        Kind::Str if !path.text().is_empty() && !path.text().contains('/') => Err(Failure::NoSuchPath),
        Kind::Str => Ok(pointer(path.text())),
        _ => Err(Failure::Unknown),
    }
}

/// A key that is missing passes for null.
fn test(root: &mut Draft, steps: &[String], expected: &Draft) -> Outcome<()> {
    let actual = match steps.split_last() {
        Some((last, way)) => match walk(root, way)? {
            parent if parent.kind() == Kind::Map && !parent.is_open() => parent.get(last),
            parent => walk(parent, std::slice::from_ref(last))?.clone(),
        },
        None => root.clone(),
    };
    let [actual, expected] = [&actual, expected].map(|it| it.freeze(Extent::Whole));
    let (actual, expected) = (actual.root(), expected.root());
    // What is not known is taken to pass, and so leaves the rest of the object as certain as it was.
    if actual.same_value(expected) || !actual.is_certain() || !expected.is_certain() {
        Ok(())
    } else {
        Err(Failure::Differs)
    }
}

/// A negative index counts from the end.
fn position(step: &str, len: usize) -> Option<usize> {
    let index: isize = step.parse().ok()?;
    if index < 0 { len.checked_add_signed(index) } else { Some(index.unsigned_abs()).filter(|at| *at < len) }
}

fn failure_in(parent: &Draft) -> Failure {
    if parent.is_open() || parent.kind() == Kind::Unknown { Failure::Unknown } else { Failure::NoSuchPath }
}

fn walk<'a>(root: &'a mut Draft, steps: &[String]) -> Outcome<&'a mut Draft> {
    steps.iter().try_fold(root, |parent, step| {
        let failure = failure_in(parent);
        match parent.kind() {
            Kind::Seq => parent.items_mut().and_then(|items| position(step, items.len()).map(|at| &mut items[at])),
            _ => parent.get_mut(step),
        }
        .ok_or(failure)
    })
}

fn take(root: &mut Draft, steps: &[String]) -> Outcome<Draft> {
    let (last, way) = steps.split_last().ok_or(Failure::Unknown)?;
    let parent = walk(root, way)?;
    let failure = failure_in(parent);
    match parent.items_mut() {
        Some(items) => position(last, items.len()).map(|at| items.remove(at)),
        None => parent.remove(last),
    }
    .ok_or(failure)
}
