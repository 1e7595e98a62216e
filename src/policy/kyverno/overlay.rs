//! Resolves the anchors of a `patchStrategicMerge` against an object, which leaves a plain patch.

use super::anchor::{self, Anchor};
use super::pattern::{Matcher, Miss};
use crate::policy::scalars::scalar_text;
use crate::policy::trail::Trail;
use crate::policy::value::Value;
use crate::policy::verdict::{Doubt, Stop};

/// Also says why a condition that was taken to hold may not.
pub fn resolve(written: &Value, object: &Value, trail: &Trail) -> Result<(Value, Option<Doubt>), Stop> {
    let (mut patch, mut resolver) = (written.clone(), Resolver { trail, doubt: None });
    if resolver.walk(&mut patch, Some(object)).is_err() {
        return Ok((Value::empty_map(), None));
    }
    remove_anchors(&mut patch, false)?;
    Ok((patch, resolver.doubt))
}

fn counts(anchor: Anchor) -> bool {
    anchor.is_condition() || anchor == Anchor::AddIfAbsent
}

fn keys_with(map: &Value, is_wanted: impl Fn(Option<Anchor>) -> bool) -> Vec<String> {
    map.entries().map(|(key, _)| key).filter(|key| is_wanted(anchor::split(key).0)).map(str::to_owned).collect()
}

struct Resolver<'a> {
    trail: &'a Trail,
    doubt: Option<Doubt>,
}

impl Resolver<'_> {
    /// `Err` has the anchor of a condition that does not hold.
    fn walk(&mut self, patch: &mut Value, object: Option<&Value>) -> Result<(), Anchor> {
        if patch.items().first().is_some_and(Value::is_map) {
            return self.list(patch, object);
        }
        add_if_absent(patch, object);
        for kind in [Anchor::Global, Anchor::Condition] {
            for key in keys_with(patch, |it| it == Some(kind)) {
                let found = object.and_then(|it| it.entry(anchor::split(&key).1)).ok_or(kind)?;
                let Some(condition) = patch.get_mut(&key) else { continue };
                if !add_if_absent(condition, Some(found)) && !self.holds(condition, found) {
                    return Err(kind);
                }
            }
        }
        for key in keys_with(patch, |it| !it.is_some_and(counts)) {
            if let Some(inner) = patch.get_mut(&key) {
                self.walk(inner, object.and_then(|it| it.entry(&key)))?;
            }
        }
        Ok(())
    }

    fn holds(&mut self, condition: &Value, found: &Value) -> bool {
        // A lone scalar is compared as its text.
        let as_text = |it: &Value| scalar_text(it).map_or(it.clone(), Value::from);
        match Matcher::new(self.trail).check(&as_text(found), &as_text(condition), "", None) {
            Ok(()) => true,
            Err(Miss::Unknown(doubt)) => {
                self.doubt = Some(doubt);
                true
            }
            Err(_) => false,
        }
    }

    /// An item with anchors is repeated for each of the object's items that meets its conditions, with that one's name.
    fn list(&mut self, patch: &mut Value, object: Option<&Value>) -> Result<(), Anchor> {
        let mut named = Vec::new();
        for written in patch.items().iter().filter(|it| anchor::has_any(it, counts)) {
            let is_global = anchor::has_any(written, |it| it == Anchor::Global);
            let (mut has_passed, mut has_failed_globally) = (false, false);
            // One copy serves all items, as in Kyverno. So the first item decides a `+(key)` for all the others.
            let mut copy = written.clone();
            self.doubt = self.doubt.or(object.and_then(Value::doubt));
            for item in object.map_or(&[][..], Value::items) {
                match self.walk(&mut copy, Some(item)) {
                    Err(kind) => has_failed_globally |= kind == Anchor::Global,
                    Ok(()) if is_global => has_passed = true,
                    Ok(()) => {
                        let mut plain = copy.clone();
                        if item.get("name").is_set() && remove_anchors(&mut plain, true) == Ok(false) {
                            plain.set("name", item.get("name").clone());
                            named.push(plain);
                        }
                    }
                }
            }
            if object.is_none() {
                has_failed_globally = self.walk(&mut copy, None) == Err(Anchor::Global);
            }
            if has_failed_globally && !has_passed {
                return Err(Anchor::Global);
            }
        }
        if let Some(items) = patch.items_mut() {
            items.extend(named);
        }
        Ok(())
    }
}

/// Makes each `+(key)` a plain key, or drops it where the object has that key. Returns whether there were any.
fn add_if_absent(patch: &mut Value, object: Option<&Value>) -> bool {
    let keys = keys_with(patch, |it| it == Some(Anchor::AddIfAbsent));
    for key in &keys {
        let (name, value) = (anchor::split(key).1, patch.remove(key).unwrap_or_default());
        if object.and_then(|it| it.entry(name)).is_none() {
            patch.set(name, value);
        }
    }
    !keys.is_empty()
}

/// Takes the conditions out. Returns whether nothing is left, which Kyverno also says of a map that was empty before.
fn remove_anchors(patch: &mut Value, is_condition: bool) -> Result<bool, Stop> {
    if patch.is_list() {
        let mut kept = Vec::new();
        for mut item in patch.items().iter().cloned() {
            if !anchor::has_any(&item, counts) && !remove_anchors(&mut item, false)? {
                kept.push(item);
            }
        }
        // Kyverno loses its place in the list after the first item that it takes out.
        if patch.items().len() > kept.len() + 1 && !kept.is_empty() {
            return Err(Doubt::Unsupported.into());
        }
        let is_gone = kept.is_empty() && !patch.is_empty();
        *patch = Value::from(kept).written_at(patch.origin);
        return Ok(is_gone);
    }
    if !patch.is_map() {
        return Ok(is_condition);
    }
    for key in keys_with(patch, |_| true) {
        let (kind, name) = anchor::split(&key);
        let (mut value, has_condition) =
            (patch.remove(&key).unwrap_or_default(), kind.is_some_and(Anchor::is_condition));
        if !remove_anchors(&mut value, has_condition)? {
            patch.set(if has_condition { name } else { &key }, value);
        }
    }
    Ok(patch.is_empty())
}
