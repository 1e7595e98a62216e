//! JSON patches.

use crate::policy::trail::Trail;
use crate::policy::value::{Data, Value};
use crate::policy::verdict::Stop;

pub const TEST_FAILS: Stop = Stop::Error("a `test` in its JSON patch fails");
const NO_SUCH_PATH: Stop = Stop::Error("its JSON patch names a path that is not there");
const MALFORMED: Stop = Stop::Error("its JSON patch cannot be read");

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Standard,
    /// As in a ClusterPolicy: `add` makes the maps and lists on its way, and `remove` accepts what is not there.
    Lenient,
}

pub fn apply(object: &Value, operations: &Value, dialect: Dialect, trail: &Trail) -> Result<Value, Stop> {
    if !operations.known()?.is_list() {
        return Err(MALFORMED);
    }
    let mut object = object.clone();
    for operation in operations.items() {
        let (path, value) = (steps(operation.get("path"))?, operation.get("value").clone());
        if let Ok(from) = steps(operation.get("from")) {
            note_missing(&object, &from, trail);
        }
        note_missing(&object, &path, trail);
        match operation.get("op").known()?.text() {
            "add" => add(&mut object, &path, value, dialect)?,
            "remove" if dialect == Dialect::Lenient => _ = remove(&mut object, &path),
            "remove" => _ = remove(&mut object, &path)?,
            "replace" => {
                remove(&mut object, &path)?;
                add(&mut object, &path, value, Dialect::Standard)?;
            }
            "move" => {
                let moved = remove(&mut object, &steps(operation.get("from"))?)?;
                trail.note_input(&moved);
                add(&mut object, &path, moved, Dialect::Standard)?;
            }
            "copy" => {
                let copied = find(&mut object, &steps(operation.get("from"))?)?.clone();
                trail.note_input(&copied);
                add(&mut object, &path, copied, Dialect::Standard)?;
            }
            "test" => {
                find(&mut object, &path[..path.len() - 1])?;
                if !find(&mut object, &path).map_or(Ok(value.is_null()), |it| it.equals(&value))? {
                    return Err(TEST_FAILS);
                }
            }
            _ => return Err(MALFORMED),
        }
    }
    Ok(object)
}

/// Notes the first step of a path that leads nowhere. For a position, that is the name of its list.
fn note_missing(object: &Value, path: &[String], trail: &Trail) {
    let (mut value, mut name) = (object, "");
    for step in path {
        let child = if value.is_list() {
            position(step, value.items().len()).ok().map(|at| &value.items()[at])
        } else {
            name = step;
            value.entry(step)
        };
        let Some(child) = child else { return trail.note_missing(name) };
        trail.note(child);
        value = child;
    }
}

fn steps(pointer: &Value) -> Result<Vec<String>, Stop> {
    let rest = pointer.known()?.text().strip_prefix('/').ok_or(MALFORMED)?;
    let steps: Vec<String> = rest.split('/').map(|it| it.replace("~1", "/").replace("~0", "~")).collect();
    if steps.len() > crate::yaml::MAX_DEPTH { Err(MALFORMED) } else { Ok(steps) }
}

/// A negative position counts from the end.
fn position(step: &str, length: usize) -> Result<usize, Stop> {
    let given: i64 = step.parse().map_err(|_| NO_SUCH_PATH)?;
    let position = if given < 0 { given + length as i64 } else { given };
    usize::try_from(position).ok().filter(|it| *it < length).ok_or(NO_SUCH_PATH)
}

/// The value at a path, or the unknown value that the path leads into.
fn find<'v>(value: &'v mut Value, path: &[String]) -> Result<&'v mut Value, Stop> {
    if value.doubt().is_some() {
        return Ok(value);
    }
    let Some((step, rest)) = path.split_first() else { return Ok(value) };
    let length = value.items().len();
    let child = match value.is_list() {
        true => value.items_mut().and_then(|items| items.get_mut(position(step, length).ok()?)),
        false => value.get_mut(step),
    };
    find(child.ok_or(NO_SUCH_PATH)?, rest)
}

fn add(holder: &mut Value, path: &[String], value: Value, dialect: Dialect) -> Result<(), Stop> {
    if holder.doubt().is_some() {
        return Ok(());
    }
    let Some((step, rest)) = path.split_first() else { return Ok(()) };
    if let Some(next) = rest.first() {
        let is_missing = find(holder, &path[..1]).map_or(true, |it| it.is_null());
        if is_missing && dialect == Dialect::Lenient {
            let is_list = next == "-" || next.parse::<i64>().is_ok();
            let empty = if is_list { Vec::new().into() } else { Value::empty_map() };
            add(holder, &path[..1], empty, dialect)?;
        }
        return add(find(holder, &path[..1])?, rest, value, dialect);
    }
    if let Data::Map(_) = holder.data {
        holder.set(step, value);
        return Ok(());
    }
    let items = holder.items_mut().ok_or(NO_SUCH_PATH)?;
    items.insert(if step == "-" { items.len() } else { position(step, items.len() + 1)? }, value);
    Ok(())
}

fn remove(object: &mut Value, path: &[String]) -> Result<Value, Stop> {
    let (last, above) = path.split_last().ok_or(MALFORMED)?;
    let holder = find(object, above)?;
    if holder.doubt().is_some() {
        return Ok(holder.clone());
    }
    match holder.items_mut() {
        Some(items) => Ok(items.remove(position(last, items.len())?)),
        None => holder.remove(last).ok_or(NO_SUCH_PATH),
    }
}
