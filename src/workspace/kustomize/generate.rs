//! Generated ConfigMaps and Secrets. Their names go without the hash of their content, as do the references to them.

use std::path::Path;

use super::evaluate::Evaluation;
use super::fields::each;
use super::resource::Resource;
use super::resources::Resources;
use super::trace::id_of;
use super::transform::add_pairs;
use super::{Kustomization, Refusal, Role, Unparsed, merge};
use crate::yaml::{Draft, Kind};

impl Evaluation<'_> {
    pub fn generate(
        &mut self,
        own: &Kustomization,
        kind: &str,
        entry: &Draft,
        options: &Draft,
        resources: &mut Resources,
    ) {
        let name = entry.get("name");
        if !name.is_set() {
            return;
        }
        let (mut draft, mut metadata) = (name.map(), name.map());
        metadata.set("name", name.clone());
        for key in ["labels", "annotations"] {
            for pairs in [options.get(key), entry.get("options").get(key)].iter().filter(|it| it.is_set()) {
                each(&mut metadata, key, Some(pairs), &mut |map| add_pairs(map, pairs));
            }
        }
        draft.set("apiVersion", name.string("v1"));
        draft.set("kind", name.string(kind));
        if entry.get("namespace").is_set() {
            metadata.set("namespace", entry.get("namespace"));
        }
        draft.set("metadata", metadata);
        if kind == "Secret" && entry.get("type").is_set() {
            draft.set("type", entry.get("type"));
        }
        draft.set("data", self.data(own, kind, entry));
        for literal in entry.get("literals").items() {
            if literal.kind() == Kind::Str && !literal.text().contains('=') && !resources.is_open {
                self.refuse(&literal, Refusal::LiteralWithoutValue);
            }
        }

        let mut generated = Resource::new(draft);
        let behavior = entry.text_of("behavior");
        let is_it = |at: &usize| {
            resources.all[*at].kind() == kind && resources.all[*at].identities.contains(generated.identity())
        };
        let earlier = resources.named(name.text()).find(is_it);
        match (behavior, earlier) {
            ("merge" | "replace", Some(at)) => {
                let old = resources.all[at].draft_mut();
                if behavior == "replace" {
                    old.remove("data");
                    old.remove("binaryData");
                }
                each(generated.draft_mut(), "metadata", None, &mut |it| {
                    _ = (it.remove("name"), it.remove("namespace"))
                });
                ["apiVersion", "kind"].iter().for_each(|key| _ = generated.draft_mut().remove(key));
                merge::merge(old, &generated.draft(), None);
                self.trace.note_step(&resources.all[at], id_of(entry));
            }
            _ => {
                let is_plain = name.kind() == Kind::Str && entry.get("namespace").kind() != Kind::Unknown;
                let is_excused = own.is_foundation() && self.is_outermost();
                if matches!(behavior, "merge" | "replace") && is_plain && !is_excused && resources.are_all_known() {
                    self.refuse(&entry.get("behavior"), Refusal::NothingToChange(generated.label()));
                }
                if behavior == "merge" {
                    each(generated.draft_mut(), "data", None, &mut Draft::open);
                }
                resources.push(generated);
            }
        }
    }

    /// A Secret's values are left unknown, so that they cannot reach a message.
    fn data(&mut self, own: &Kustomization, kind: &str, entry: &Draft) -> Draft {
        let (mut entries, mut is_open) = (Vec::new(), entry.is_open());
        let mut add = |origin: &Draft, key: &str, value: Option<&str>| {
            let value = value.filter(|_| kind != "Secret").map_or_else(|| origin.unknown(), |it| origin.string(it));
            entries.push((origin.string(key), value));
        };
        for source in entry.get("envs").items().into_iter().chain([entry.get("env")]).filter(Draft::is_set) {
            let text = self.file(own, &source, Role::Env).map(|file| file.stream.text()).or_else(|| {
                let Unparsed::Text(text) = self.workspace.unparsed(own.path_at(source.origin())?)? else { return None };
                Some(text.to_string())
            });
            is_open |= text.is_none();
            let lines = text.iter().flat_map(|text| text.trim_start_matches('\u{feff}').lines()).map(str::trim_start);
            for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
                match line.split_once('=') {
                    Some((key, value)) => add(&source, key, Some(value)),
                    // In a Secret's file it may be the rest of a value.
                    None => is_open = true,
                }
            }
        }
        for literal in entry.get("literals").items() {
            match literal.text().split_once('=') {
                Some((key, value)) => add(&literal, key, Some(unquoted(value))),
                None => is_open = true,
            }
        }
        for source in entry.get("files").items() {
            self.file(own, &source, Role::Data);
            let file_name = || Path::new(source.text()).file_name().and_then(|name| name.to_str()).unwrap_or_default();
            add(&source, source.text().split_once('=').map_or_else(file_name, |(key, _)| key), None);
        }
        let mut data = entry.get("name").map();
        data.entries_mut().into_iter().for_each(|it| it.append(&mut entries));
        if is_open || ["envs", "literals", "files"].iter().any(|key| entry.get(key).kind() == Kind::Unknown) {
            data.open();
        }
        data
    }
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
