//! Generated ConfigMaps and Secrets.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashSet;

use super::evaluate::Evaluation;
use super::fields::each;
use super::list_keys::ListKeys;
use super::merge::Merge;
use super::resource::Resource;
use super::resources::Resources;
use super::trace::id_of;
use super::transform::add_pairs;
use super::{Kustomization, PathUse, Refusal};
use crate::model::hash;
use crate::render::Reader;
use crate::vfs;
use crate::yaml::{Draft, Kind, Node};

/// One entry of a generated object.
struct Pair {
    /// The literal, or the path of the file, that it comes from.
    source: Draft,
    key: String,
    /// `None` where it is not known.
    value: Option<Vec<u8>>,
}

impl Evaluation<'_> {
    /// `shared` are the kustomization's `generatorOptions`.
    pub fn generate(
        &mut self,
        own: &Kustomization,
        kind: &str,
        entry: &Draft,
        shared: &Draft,
        resources: &mut Resources,
    ) {
        let name = entry.get("name");
        if !name.is_set() || name.text().is_empty() {
            if entry.kind() == Kind::Map && !name.is_collection() {
                self.refuse(entry, Refusal::Needs("name"));
            }
            return;
        }
        let options = [shared.clone(), entry.get("options")];
        let mut generated = Resource::new(self.generated(own, kind, entry, &options));
        let needs_hash = !options.iter().any(|it| it.get("disableNameSuffixHash").is_true());
        let (behavior, earlier) = (entry.get("behavior"), resources.identified_as(&generated));
        let changes = matches!(behavior.text(), "merge" | "replace");
        if let (true, Some(&at)) = (changes, earlier.first()) {
            if earlier.iter().filter(|at| !resources.all[**at].is_duplicate).count() > 1 {
                self.refuse(&name, Refusal::SeveralToChange(generated.label()));
            }
            let old = &mut resources.all[at];
            absorb(old.draft_mut(), generated.draft().clone(), behavior.text() == "merge");
            old.notes_mut().needs_hash &= needs_hash;
            self.trace.note_step(old, id_of(entry));
            return;
        }
        let has_nothing_to_change = changes && generated.is_identified() && resources.are_all_known();
        if has_nothing_to_change {
            self.refuse(&behavior, Refusal::NothingToChange(generated.label()));
        } else if !earlier.is_empty() && behavior.kind() != Kind::Unknown && generated.is_identified() {
            self.refuse(&name, Refusal::AlreadyThere(generated.label()));
        }
        if behavior.text() == "merge" {
            each(generated.draft_mut(), "data", Some(&name), &mut Draft::open);
        }
        // Kustomize has stopped by now, so a namesake that a component brings later is no second error.
        generated.is_duplicate = !earlier.is_empty() || has_nothing_to_change;
        generated.notes_mut().generator = Some(name);
        generated.notes_mut().needs_hash = needs_hash;
        resources.push(generated);
    }

    fn generated(&mut self, own: &Kustomization, kind: &str, entry: &Draft, options: &[Draft]) -> Draft {
        let name = entry.get("name");
        let (mut draft, mut metadata) = (name.map(), name.map());
        metadata.set("name", name.clone());
        if !entry.text_of("namespace").is_empty() {
            metadata.set("namespace", entry.get("namespace"));
        }
        for key in ["labels", "annotations"] {
            for pairs in options.iter().map(|it| it.get(key)).filter(|it| !it.origin().is_empty() && it.is_set()) {
                each(&mut metadata, key, Some(&pairs), &mut |map| add_pairs(map, &pairs));
            }
        }
        draft.set("apiVersion", name.string("v1"));
        draft.set("kind", name.string(kind));
        draft.set("metadata", metadata);
        if kind == "Secret" {
            draft.set("type", if entry.text_of("type").is_empty() { name.string("Opaque") } else { entry.get("type") });
        }
        if let Some(flag) = options.iter().map(|it| it.get("immutable")).find(Draft::is_true) {
            draft.set("immutable", flag.scalar(Kind::Bool, "true"));
        }

        let (pairs, is_open) = self.pairs(own, kind, entry);
        let (mut data, mut binary_data, mut keys) = (Vec::new(), Vec::new(), FxHashSet::default());
        for Pair { source, key, value } in pairs {
            if !keys.insert(key.clone()) {
                self.refuse(&source, Refusal::RepeatedKey);
                continue;
            }
            let (list, value) = match value {
                // A build that is checked leaves a Secret's values unknown, so that they cannot reach a message.
                Some(bytes) if kind == "Secret" && self.exact.is_some() => (&mut data, source.string(&encoded(&bytes))),
                Some(bytes) if kind != "Secret" => match String::from_utf8(bytes) {
                    Ok(text) => (&mut data, source.string(&text)),
                    Err(error) => (&mut binary_data, source.string(&encoded(error.as_bytes()))),
                },
                _ => (&mut data, source.unknown()),
            };
            list.push((source.string(&key), value));
        }
        for (key, entries) in [("data", data), ("binaryData", binary_data)] {
            if !entries.is_empty() || (key == "data" && (is_open || kind == "Secret")) {
                let mut map = name.map();
                map.entries_mut().into_iter().for_each(|it| it.extend(entries.iter().cloned()));
                if is_open {
                    map.open();
                }
                draft.set(key, map);
            }
        }
        draft
    }

    /// The entries that a generator gives, and whether there may be more.
    fn pairs(&mut self, own: &Kustomization, kind: &str, entry: &Draft) -> (Vec<Pair>, bool) {
        let mut is_open =
            entry.is_open() || ["envs", "literals", "files"].iter().any(|it| entry.get(it).kind() == Kind::Unknown);
        let mut pairs = Vec::new();
        let mut add = |source: &Draft, key: &str, value: Option<Vec<u8>>| {
            pairs.push(Pair { source: source.clone(), key: key.to_owned(), value });
        };
        for source in entry.get("envs").items().into_iter().chain([entry.get("env")]).filter(Draft::is_set) {
            let Some(text) = self.env_text(own, &source) else {
                self.skip(&source);
                is_open = true;
                continue;
            };
            let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_start);
            for line in lines.filter(|line| !line.is_empty() && !line.starts_with(['#', '='])) {
                match line.split_once('=') {
                    Some((key, value)) => add(&source, key, Some(value.into())),
                    // In a Secret's file it may be the rest of a value, which no message may show as a key.
                    None if kind == "Secret" && self.exact.is_none() => is_open = true,
                    None => add(&source, line, Some(Vec::new())),
                }
            }
        }
        for literal in entry.get("literals").items() {
            match literal.text().split_once('=') {
                Some((key, value)) if !key.is_empty() => add(&literal, key, Some(unquoted(value).into())),
                split => {
                    is_open = true;
                    if literal.kind() == Kind::Str {
                        let refusal =
                            if split.is_some() { Refusal::MalformedSource } else { Refusal::LiteralWithoutValue };
                        self.refuse(&literal, refusal);
                    }
                }
            }
        }
        for source in entry.get("files").items() {
            let file_name = Path::new(source.text()).file_name().and_then(|name| name.to_str()).unwrap_or_default();
            let (key, path) = source.text().split_once('=').unwrap_or((file_name, source.text()));
            if source.kind() == Kind::Str && (key.is_empty() || path.is_empty() || path.contains('=')) {
                self.refuse(&source, Refusal::MalformedSource);
                is_open = true;
                continue;
            }
            self.file(own, &source, PathUse::Data);
            add(&source, key, self.exact_contents(own, &source, PathUse::Data));
        }
        (pairs, is_open)
    }

    fn exact_contents(&self, own: &Kustomization, source: &Draft, usage: PathUse) -> Option<Vec<u8>> {
        self.exact.as_ref()?;
        self.reader.read(&own.resolve(source.origin(), usage)?)
    }

    fn env_text(&mut self, own: &Kustomization, source: &Draft) -> Option<String> {
        if let Some(file) = self.file(own, source, PathUse::Env) {
            return Some(file.stream.text());
        }
        let bytes = match own.path_at(source.origin()) {
            Some(path) => self.reader.read(path)?,
            None => self.exact_contents(own, source, PathUse::Env)?,
        };
        vfs::text(&bytes).ok().map(Into::into)
    }
}

impl Reader<'_> {
    /// A hash of the literal, or of the lines of an env file, that a generator makes an unknown value from.
    pub fn hash_of_generated(self, value: Node) -> Option<u64> {
        let source = value.origin();
        let list = if source.name() == "env" { "envs" } else { source.parent()?.name() };
        if !value.is_unknown() || source == value {
            return None;
        }
        if list == "literals" {
            return Some(hash(source.text().split_once('=').map(|(_, text)| unquoted(text))));
        }
        if list != "envs" {
            return None;
        }
        let bytes = self.read(&super::joined(source.tree().file().parent()?, source.text()))?;
        let text = vfs::text(&bytes).ok()?;
        // A line without `=` may be the rest of any value.
        let counts = |line: &&str| match line.split_once('=') {
            Some((key, _)) => key == value.name(),
            None => !line.is_empty() && !line.starts_with('#'),
        };
        Some(hash(Vec::from_iter(text.trim_start_matches('\u{feff}').lines().map(str::trim_start).filter(counts))))
    }
}

/// Of the old object Kustomize keeps the name, namespace, labels and annotations, and in a merge the data.
fn absorb(old: &mut Draft, mut new: Draft, keeps_data: bool) {
    let is_kept = |key: &str| match key {
        "apiVersion" | "kind" | "metadata" => true,
        "data" | "binaryData" => keeps_data,
        _ => false,
    };
    old.entries_mut().into_iter().for_each(|entries| entries.retain(|(key, _)| is_kept(key.text())));
    if let Some(metadata) = old.get_mut("metadata").and_then(Draft::entries_mut) {
        metadata.retain(|(key, _)| ["name", "namespace", "labels", "annotations"].contains(&key.text()));
    }
    each(&mut new, "metadata", None, &mut |it| _ = (it.remove("name"), it.remove("namespace")));
    ["apiVersion", "kind"].iter().for_each(|key| _ = new.remove(key));
    Merge::default().values(old, &new, ListKeys::None);
    if keeps_data {
        each(old, "data", None, &mut |data| {
            let entries = data.clone();
            add_pairs(data, &entries);
        });
    }
}

/// Base64, in lines of 70 characters once it is that long. The line ends count towards the name's hash.
fn encoded(bytes: &[u8]) -> String {
    const WIDTH: usize = 70;
    let text = STANDARD.encode(bytes);
    if text.len() < WIDTH {
        return text;
    }
    text.as_bytes().chunks(WIDTH).map(|line| String::from_utf8_lossy(line) + "\n").collect()
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
