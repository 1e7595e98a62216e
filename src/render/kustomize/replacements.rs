//! `replacements`: copying a field of one object into others.

use super::evaluate::Evaluation;
use super::field_path::{self, Presence, Walk};
use super::resource::Resource;
use super::resources::Resources;
use super::select::{Purpose, Target};

use super::{Kustomization, PathUse, Refusal, kustomization};
use crate::yaml::{Draft, Extent, Kind, MAX_DEPTH};

pub const DEFAULT_PATH: &str = "metadata.name";

impl Evaluation<'_> {
    pub fn replace(&mut self, own: &Kustomization, entry: &Draft, resources: &mut Resources) {
        self.spoil_replay();
        let path = entry.get("path");
        if !path.is_set() {
            return self.replacement(entry, resources);
        }
        if let Some(key) = ["source", "targets"].into_iter().find(|key| entry.get(key).is_set()) {
            self.refuse(&path, Refusal::Excludes("path", key));
        }
        let Some(documents) = self.documents(own, &path, PathUse::Config) else {
            return self.leave_all_unknown(&path, resources);
        };
        // Kustomize reads only the first document of such a file.
        for document in documents.into_iter().take(1).map(kustomization::with_usual_case) {
            let listed = if document.kind() == Kind::Seq { document.items() } else { vec![document] };
            listed.iter().for_each(|it| self.replacement(it, resources));
        }
    }

    fn replacement(&mut self, replacement: &Draft, resources: &mut Resources) {
        if replacement.kind() != Kind::Map {
            return;
        }
        let (source, literal) = (replacement.get("source"), replacement.get("sourceValue"));
        match (source.is_set(), literal.is_set()) {
            (false, false) => self.refuse(replacement, Refusal::Needs("source")),
            (true, true) => self.refuse(&literal, Refusal::Excludes("sourceValue", "source")),
            _ if !replacement.get("targets").is_set() => self.refuse(replacement, Refusal::Needs("targets")),
            _ => {}
        }
        let value = if literal.is_set() { Some(literal) } else { self.source(&source, resources) };
        for target in replacement.get("targets").items() {
            let select = target.get("select");
            if !select.is_set() && target.kind() == Kind::Map {
                self.refuse(&target, Refusal::Needs("select"));
            }
            let Some(select) = self.target(&select, Purpose::Replacement, resources) else { continue };
            let rejects = target.get("reject").items();
            let rejects: Vec<Target> =
                rejects.iter().filter_map(|it| self.target(it, Purpose::Replacement, resources)).collect();
            let (options, mut paths) = (target.get("options"), target.get("fieldPaths").items());
            if paths.is_empty() {
                paths.push(target.string(DEFAULT_PATH));
            }
            for at in select.select(resources) {
                if !rejects.iter().any(|it| it.rejects(&resources.all[at])) {
                    resources
                        .change(at, |it| paths.iter().for_each(|path| self.write(value.as_ref(), path, &options, it)));
                }
            }
        }
    }

    /// `None` where the value is not in view, or is a Secret's in a build that is checked.
    fn source(&mut self, source: &Draft, resources: &Resources) -> Option<Draft> {
        let mut found = self.target(source, Purpose::WrittenId, resources)?.select(resources);
        found.retain(|at| !resources.all[*at].is_duplicate);
        let is_certain = source.entries().iter().all(|(_, value)| value.kind() != Kind::Unknown);
        let [at] = found[..] else {
            if is_certain && !found.is_empty() {
                self.refuse(source, Refusal::SeveralSources);
            } else if is_certain && resources.are_all_known() {
                self.refuse(source, Refusal::NoSource);
            }
            return None;
        };
        let path = match source.text_of("fieldPath") {
            "" => source.string(DEFAULT_PATH),
            _ => source.get("fieldPath"),
        };
        let whole = self.read_field(&resources.all[at], &path)?;
        let options = source.get("options");
        match options.text_of("delimiter") {
            "" => Some(whole),
            _ if whole.kind() == Kind::Unknown && (self.exact.is_none() || whole.text().is_empty()) => None,
            _ if whole.is_collection() => {
                self.refuse(&options.get("delimiter"), Refusal::DelimiterForCollection);
                None
            }
            delimiter => {
                let part = usize::try_from(index(&options)).ok().and_then(|at| whole.text().split(delimiter).nth(at));
                if part.is_none() {
                    self.refuse(&options.get("index"), Refusal::NoSuchPart);
                }
                part.map(|part| whole.string(part))
            }
        }
    }

    /// The value that a replacement or a var copies out of an object. Reports a field that is not there.
    pub fn read_field(&mut self, resource: &Resource, path: &Draft) -> Option<Draft> {
        let steps = field_path::steps(path.text());
        let value = match field_path::look_up(resource.draft().clone(), &steps) {
            Ok(value) => value,
            Err(presence) => {
                if presence == Presence::Absent && resource.extent == Extent::Whole && path.kind() == Kind::Str {
                    self.refuse(path, Refusal::NoSourceField(resource.label()));
                }
                return None;
            }
        };
        if resource.kind() != "Secret" || steps.first().is_some_and(|it| it == "metadata") {
            return Some(value);
        }
        // A build that is checked leaves a Secret's values unknown, so that no rule judges them.
        Some(if self.exact.is_some() { value } else { value.unknown() })
    }

    fn write(&mut self, value: Option<&Draft>, path: &Draft, options: &Draft, resource: &mut Resource) {
        let steps = field_path::steps(path.text());
        if steps.len() > MAX_DEPTH {
            return;
        }
        let ((size, height), label) = (value.map_or((1, 0), Draft::extent), resource.label());
        let enters_strings = self.exact.is_some();
        let mut refusal = None;
        let mut visit = |old: &mut Draft| {
            let is_affordable = steps.len() + height <= MAX_DEPTH && self.spend(size - 1, path);
            let value = if is_affordable { value } else { None };
            *old = match value.map(|value| replaced(old, value, options, &label)) {
                Some(Ok(new)) => new,
                Some(Err(reason)) => {
                    refusal = Some(reason);
                    old.unknown()
                }
                None => old.unknown(),
            };
        };
        let filler = options.get("create").is_true().then_some(path);
        let presence = Walk { filler, enters_strings, visit: &mut visit }.each(resource.draft_mut(), &steps);
        if presence == Presence::Absent && resource.extent == Extent::Whole && path.kind() == Kind::Str {
            refusal = Some(Refusal::NoTargetField(label));
        }
        if let Some(refusal) = refusal {
            self.refuse(path, refusal);
        }
    }
}

fn index(options: &Draft) -> i64 {
    options.text_of("index").parse().unwrap_or(0)
}

/// What `old`, in the object with this label, becomes. A scalar keeps its type.
fn replaced(old: &Draft, value: &Draft, options: &Draft, label: &str) -> Result<Draft, Refusal> {
    let delimiter = options.text_of("delimiter");
    if old.is_collection() && !delimiter.is_empty() {
        return Err(Refusal::DelimiterForCollection);
    }
    if value.is_collection() || old.is_collection() {
        return Ok(value.clone());
    }
    let is_unknown = |it: &Draft| it.kind() == Kind::Unknown && it.text().is_empty();
    if is_unknown(value) || (is_unknown(old) && !delimiter.is_empty()) {
        return Ok(old.unknown());
    }
    if !delimiter.is_empty() {
        let mut parts: Vec<&str> = old.text().split(delimiter).collect();
        match usize::try_from(index(options)) {
            Ok(index) if index < parts.len() => parts[index] = value.text(),
            Ok(_) => parts.push(value.text()),
            Err(_) => parts.insert(0, value.text()),
        }
        let mut joined = old.string(&parts.join(delimiter));
        joined.add_origin(value);
        return Ok(joined);
    }
    let new = value.unquoted(value.text());
    match (old.kind(), new.kind()) {
        (Kind::Str | Kind::Unknown, _) => Ok(value.string(value.text())),
        (Kind::Int | Kind::Float | Kind::Bool, Kind::Str) if old.is_as_written() => {
            Err(Refusal::OtherType(label.into()))
        }
        _ => Ok(new),
    }
}
