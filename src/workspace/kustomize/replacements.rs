//! `replacements`: copying a field of one object into others.

use regex::Regex;

use super::evaluate::Evaluation;
use super::resources::Resources;
use super::select::Target;
use super::{Kustomization, Refusal};
use crate::yaml::{Draft, Kind, MAX_DEPTH};

const DEFAULT_PATH: &str = "metadata.name";

impl Evaluation<'_> {
    pub fn replace(&mut self, own: &Kustomization, entry: &Draft, resources: &mut Resources) {
        self.spoil_replay();
        if !entry.get("path").is_set() {
            return self.replacement(entry, resources);
        }
        let Some(documents) = self.documents(own, &entry.get("path")) else {
            return resources.doubt(resources.positions());
        };
        let listed = |it: Draft| if it.kind() == Kind::Seq { it.items() } else { vec![it] };
        documents.into_iter().flat_map(listed).for_each(|it| self.replacement(&it, resources));
    }

    fn replacement(&mut self, replacement: &Draft, resources: &mut Resources) {
        let value = source(replacement, resources);
        if value.is_none() && selects_nothing(&replacement.get("source"), resources) {
            self.refuse(&replacement.get("source"), Refusal::NoSource);
        }
        let (size, height) = value.as_ref().map_or((1, 0), Draft::extent);
        for target in replacement.get("targets").items() {
            let Some(select) = Target::read(&target.get("select")) else { continue };
            let rejects: Vec<Target> = target.get("reject").items().iter().filter_map(Target::read).collect();
            let (options, mut paths) = (target.get("options"), target.get("fieldPaths").items());
            if paths.is_empty() {
                paths.push(target.string(DEFAULT_PATH));
            }
            for at in select.select(resources) {
                if rejects.iter().any(|it| it.matches(&resources.all[at])) {
                    continue;
                }
                for path in &paths {
                    let (steps, filler) = (steps(path.text()), options.get("create").is_true().then_some(path));
                    let mut put = |old: &mut Draft| {
                        let is_affordable = steps.len() + height <= MAX_DEPTH && self.spend(size - 1, path);
                        *old = value
                            .as_ref()
                            .filter(|_| is_affordable)
                            .map_or_else(|| old.unknown(), |it| put(old, it, &options));
                    };
                    if steps.len() <= MAX_DEPTH {
                        resources.change(at, |resource| each(resource.draft_mut(), &steps, filler, &mut put));
                    }
                }
            }
        }
    }
}

fn selects_nothing(source: &Draft, resources: &Resources) -> bool {
    source.entries().iter().all(|(_, value)| value.kind() != Kind::Unknown)
        && Target::read(source).is_some_and(|it| it.select(resources).is_empty())
        && resources.are_all_known()
}

/// `None` where the value is not in view, or is secret.
fn source(replacement: &Draft, resources: &Resources) -> Option<Draft> {
    let (source, literal) = (replacement.get("source"), replacement.get("sourceValue"));
    if literal.is_set() {
        return Some(literal);
    }
    let [at] = Target::read(&source)?.select(resources)[..] else { return None };
    let steps = steps(Some(source.text_of("fieldPath")).filter(|it| !it.is_empty()).unwrap_or(DEFAULT_PATH));
    let resource = &resources.all[at];
    if resource.kind() == "Secret" && steps.first().is_none_or(|it| it != "metadata") {
        return None;
    }
    let value = steps.iter().try_fold(resource.draft().into_owned(), |parent, step| {
        match (parent.kind(), condition(step)) {
            (Kind::Seq, Some((key, wanted))) => parent.items().into_iter().find(|it| tested(it, key) == wanted),
            (Kind::Seq, None) => parent.items().into_iter().nth(step.parse().ok()?),
            _ => Some(parent.get(step)).filter(Draft::is_set),
        }
    })?;
    let options = source.get("options");
    match options.text_of("delimiter") {
        "" => Some(value),
        _ if value.kind() == Kind::Unknown => None,
        delimiter => {
            Some(value.string(value.text().split(delimiter).nth(options.text_of("index").parse().unwrap_or(0))?))
        }
    }
}

/// What `old` becomes. A scalar keeps its type.
fn put(old: &Draft, value: &Draft, options: &Draft) -> Draft {
    match (options.text_of("delimiter"), old.kind()) {
        _ if value.is_collection() || old.is_collection() => value.clone(),
        _ if value.kind() == Kind::Unknown && value.text().is_empty() => old.unknown(),
        ("", Kind::Str | Kind::Unknown) => value.string(value.text()),
        ("", _) => value.unquoted(value.text()),
        (delimiter, _) => {
            let mut parts: Vec<&str> = old.text().split(delimiter).collect();
            match usize::try_from(options.text_of("index").parse().unwrap_or(0_i64)) {
                Ok(index) if index < parts.len() => parts[index] = value.text(),
                Ok(_) => parts.push(value.text()),
                Err(_) => parts.insert(0, value.text()),
            }
            old.string(&parts.join(delimiter))
        }
    }
}

/// Splits at the dots that are neither escaped nor in brackets. Only a condition keeps its brackets.
fn steps(path: &str) -> Vec<String> {
    let (mut is_bracketed, mut previous) = (false, ' ');
    let is_cut = |it: char| {
        is_bracketed = it == '[' || (is_bracketed && it != ']');
        std::mem::replace(&mut previous, it) != '\\' && it == '.' && !is_bracketed
    };
    let clean = |step: &str| if step.contains('=') { step } else { step.trim_matches(['[', ']']) }.replace("\\.", ".");
    path.split(is_cut).filter(|step| !step.is_empty()).map(clean).collect()
}

/// The two sides of `[name=web]`.
fn condition(step: &str) -> Option<(&str, &str)> {
    step.strip_prefix('[')?.strip_suffix(']')?.split_once('=')
}

fn tested<'a>(item: &'a Draft, key: &str) -> &'a str {
    if key.is_empty() { item.text() } else { item.text_of(key) }
}

/// Visits what `steps` lead to. Given `filler`, what is missing is made, and originates where `filler` does.
fn each(draft: &mut Draft, steps: &[String], filler: Option<&Draft>, visit: &mut dyn FnMut(&mut Draft)) {
    let Some((step, rest)) = steps.split_first() else { return visit(draft) };
    let blank = |filler: &Draft| match rest.first() {
        None => filler.scalar(Kind::Null, ""),
        Some(next) if condition(next).is_some() || next.parse::<usize>().is_ok() => filler.seq(Vec::new()),
        Some(_) => filler.map(),
    };
    if draft.kind() == Kind::Map {
        if let Some(filler) = filler.filter(|_| !draft.get_mut(step).is_some_and(|it| it.is_set())) {
            draft.set(step, blank(filler));
        }
        return draft.get_mut(step).into_iter().for_each(|child| each(child, rest, filler, visit));
    }
    let Some(items) = draft.items_mut() else {
        // The path goes on into JSON or YAML inside a string.
        if draft.kind() == Kind::Str {
            *draft = draft.unknown();
        }
        return;
    };
    // In a target, Kustomize takes the value for a regular expression that may match any part.
    let pattern = condition(step).map(|(key, wanted)| (key, wanted, Regex::new(wanted).ok()));
    let is_chosen = |at: usize, item: &Draft| match &pattern {
        Some((key, _, regex)) => regex.as_ref().is_some_and(|regex| regex.is_match(tested(item, key))),
        None => step == "*" || step.parse() == Ok(at),
    };
    if let Some(filler) = filler.filter(|_| !items.iter().enumerate().any(|(at, item)| is_chosen(at, item))) {
        match &pattern {
            Some(("", wanted, _)) => items.push(filler.string(wanted)),
            Some((key, wanted, _)) => items.push_mut(filler.map()).set(key, filler.string(wanted)),
            None => items.extend((step.parse() == Ok(items.len())).then(|| blank(filler))),
        }
    }
    for (at, item) in items.iter_mut().enumerate() {
        if is_chosen(at, item) {
            each(item, rest, filler, visit);
        }
    }
}
