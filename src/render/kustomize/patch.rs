//! Finding the objects that a patch is for.

use super::evaluate::Evaluation;
use super::include::objects_in;
use super::list_keys::ListKeys;
use super::merge::{self, Merge};
use super::resource::{Resource, as_kustomize_reads, without_last_line_end};
use super::resources::Resources;
use super::select::Purpose;
use super::trace::id_of;
use super::{Fault, Kustomization, PathUse, Refusal};
use crate::schema::is_built_in_group;
use crate::yaml::{Draft, Extent, Kind};

/// The list that a patch is in, which decides what kind of patch it may be.
#[derive(Clone, Copy, PartialEq)]
enum List {
    Patches,
    StrategicMerge,
    Json6902,
}

impl Evaluation<'_> {
    /// An entry of `patches`.
    pub fn patch_entry(&mut self, own: &Kustomization, entry: &Draft, resources: &mut Resources) {
        let source = self.source_of(entry, "patch");
        self.patch(own, &source, entry, List::Patches, resources);
    }

    /// An entry of `patchesJson6902`, whose text is under `inline_key` if it is not in a file.
    pub fn json_entry(
        &mut self,
        own: &Kustomization,
        entry: &Draft,
        inline_key: &'static str,
        resources: &mut Resources,
    ) {
        let (source, target) = (self.source_of(entry, inline_key), entry.get("target"));
        if target.kind() == Kind::Map && target.text_of("name").is_empty() {
            self.refuse(&target, Refusal::Needs("name"));
        }
        if self.patch(own, &source, entry, List::Json6902, resources) == Some(0) {
            self.refuse(&source, Refusal::EmptyPatch);
        }
    }

    /// All of `patchesStrategicMerge`.
    pub fn merge_patches(&mut self, own: &Kustomization, list: &Draft, resources: &mut Resources) {
        let sources = list.items();
        let counts =
            Vec::from_iter(sources.iter().map(|it| self.patch(own, it, &it.map(), List::StrategicMerge, resources)));
        if !sources.is_empty() && counts.iter().all(|count| *count == Some(0)) {
            self.refuse(&sources[0], Refusal::EmptyPatch);
        }
    }

    /// The path of an entry's patch, or its text.
    fn source_of(&mut self, entry: &Draft, inline_key: &'static str) -> Draft {
        let (path, inline) = (entry.get("path"), entry.get(inline_key));
        let is_given = |it: &Draft| it.is_collection() || (it.is_set() && !it.text().trim().is_empty());
        match (is_given(&path), is_given(&inline)) {
            (true, true) => self.refuse(&path, Refusal::Excludes("path", inline_key)),
            (false, false) if entry.kind() == Kind::Map => self.refuse(entry, Refusal::NoPatch),
            _ => {}
        }
        if is_given(&path) { path } else { inline }
    }

    /// Applies the patches that `source` holds or names, as the `target` and `options` of `entry` say.
    /// Returns how many there are, if they could be read.
    fn patch(
        &mut self,
        own: &Kustomization,
        source: &Draft,
        entry: &Draft,
        list: List,
        resources: &mut Resources,
    ) -> Option<usize> {
        let (target, documents) = (entry.get("target"), self.documents(own, source, PathUse::Patch));
        let mut selected = None;
        if target.is_set() {
            let Some(selector) = self.target(&target, Purpose::Patch, resources) else {
                self.leave_all_unknown(&target, resources);
                return None;
            };
            let found = selector.select(resources);
            found.iter().for_each(|at| self.trace.note_step(&resources.all[*at], id_of(source)));
            if found.is_empty() && !resources.is_open {
                self.report(target.origin(), Fault::SelectsNothing);
            }
            selected = Some(found);
        }
        let Some(documents) = documents else {
            self.skip(source);
            resources.leave_unknown(selected.unwrap_or_else(|| resources.positions()));
            return None;
        };
        let mut patches: Vec<Draft> = documents.into_iter().flat_map(objects_in).collect();
        // Kustomize trims the text of an inline patch.
        if let Some(last) = patches.last_mut().filter(|it| list == List::Patches && !it.origin().tree().is_own_text()) {
            *last = without_last_line_end(last.clone());
        }
        if list == List::Patches && selected.is_some() && patches.iter().filter(|it| it.kind() == Kind::Map).count() > 1
        {
            self.refuse(&target, Refusal::SeveralPatchesForTarget);
        }
        for patch in &patches {
            let is_sound = self.check_patch(patch, source, entry, list);
            // A JSON patch is read as kubectl would read it.
            let patch = if patch.kind() == Kind::Map { as_kustomize_reads(patch.clone()) } else { patch.clone() };
            let targets = match &selected {
                Some(selected) => selected.clone(),
                None if patch.kind() == Kind::Map && is_sound => self.named_by(&patch, source, resources),
                None => Vec::new(),
            };
            // With a `target`, the patch's own `apiVersion` is ignored, and the versions of a custom kind may differ.
            let group = patch.text_of("apiVersion").split_once('/').map_or("", |(group, _)| group);
            let is_of_any_version = selected.is_some() && !is_built_in_group(group);
            if targets.is_empty() && patch.kind() == Kind::Map && !is_of_any_version {
                self.unapplied.push(Resource::new(merge::without_directives(patch.clone())));
            }
            self.trace.note_targets(&patch, targets.iter().map(|at| &resources.all[*at]));
            let metadata = patch.get("metadata");
            let step = (id_of(source), patch.text_of("kind"), metadata.text_of("name"), metadata.text_of("namespace"));
            for at in targets {
                resources.change(at, |resource| {
                    let reported = self.problems.len();
                    self.apply(&patch, entry, list, resource);
                    let failures: Vec<_> = self.problems[reported..].iter().map(|it| &it.place).collect();
                    self.trace.note_step(resource, (step, is_sound, patches.len(), failures));
                });
            }
        }
        Some(patches.len())
    }

    /// Reports a patch that Kustomize cannot read, or that is in the wrong list.
    fn check_patch(&mut self, patch: &Draft, source: &Draft, entry: &Draft, list: List) -> bool {
        let tree = patch.origin().tree();
        let refusal = match patch.kind() {
            _ if !tree.errors().is_empty() || tree.is_templated() => return true,
            Kind::Map if list == List::Json6902 => Refusal::NotAJsonPatch,
            Kind::Map if patch.get("op").is_set() && !patch.get("kind").is_set() => Refusal::NotAJsonPatch,
            Kind::Map => return self.check_object(patch),
            Kind::Seq if patch.origin().is_empty() && list != List::Json6902 => return true,
            Kind::Seq if patch.origin().is_empty() => Refusal::EmptyPatch,
            Kind::Seq if !entry.get("target").is_set() && !entry.is_open() => Refusal::UntargetedJsonPatch,
            Kind::Seq | Kind::Unknown => return true,
            _ => Refusal::NotAPatch,
        };
        self.refuse(source, refusal);
        false
    }

    fn apply(&mut self, patch: &Draft, entry: &Draft, list: List, resource: &mut Resource) {
        resource.notes_mut().patches.push(patch.origin().place().doc);
        let was_named = !resource.history.now.name.is_empty();
        match patch.kind() {
            Kind::Map if list != List::Json6902 => self.merge(patch, &entry.get("options"), resource),
            Kind::Seq => {
                if list == List::Patches {
                    resource.remember_identity();
                }
                self.json_patch(patch, resource);
            }
            _ => resource.extent = Extent::Partial,
        }
        let is_nameless = was_named && !resource.metadata().get("name").is_set();
        if is_nameless && !resource.is_deleted && resource.extent == Extent::Whole {
            self.refuse(patch, Refusal::Needs("metadata.name"));
            resource.extent = Extent::Partial;
        }
    }

    /// The object whose kind and name a patch repeats.
    fn named_by(&mut self, patch: &Draft, source: &Draft, resources: &Resources) -> Vec<usize> {
        let wanted = Resource::new(patch.clone());
        let found = resources.identified_as(&wanted);
        let is_certain = patch.origin().tree().errors().is_empty() && !wanted.kind().is_empty();
        if is_certain && found.iter().filter(|at| !resources.all[**at].is_duplicate).count() > 1 {
            self.refuse(source, Refusal::AmbiguousPatch(wanted.label()));
        }
        let is_identified = || wanted.is_identified() && resources.may_not_hide(&wanted);
        if found.is_empty() && is_certain && is_identified() {
            let namesakes = resources.named(&wanted.history.now.name).map(|at| &resources.all[at]);
            let mut namespaces = namesakes.filter(|it| it.kind() == wanted.kind()).map(|it| &it.history.now.namespace);
            let elsewhere = namespaces.find(|it| **it != wanted.history.now.namespace && !it.is_empty());
            self.report(source.origin(), Fault::NoSuchObject(wanted.label(), elsewhere.map(ToString::to_string)));
        }
        found
    }

    fn merge(&mut self, patch: &Draft, options: &Draft, resource: &mut Resource) {
        let definitions = self.exact.as_ref().and_then(|exact| exact.definitions.clone());
        let keys = ListKeys::of(resource, definitions.as_deref());
        if matches!(keys, ListKeys::None) && self.has_own_schema && definitions.is_none() {
            resource.extent = Extent::Partial;
        }
        let [may_change_kind, may_rename] = ["allowKindChange", "allowNameChange"].map(|it| options.get(it).is_true());
        if may_change_kind || may_rename {
            resource.remember_identity();
        }
        // A patch says which object it is for with these, and does not change them.
        let mut patch = patch.clone();
        let keep = |own: &mut Draft, patch: &mut Draft, key: &str| {
            if let (Some(repeated), Some(own)) = (patch.remove(key), own.get_mut(key))
                && repeated.text() == own.text()
            {
                own.add_origin(&repeated);
            }
        };
        keep(resource.draft_mut(), &mut patch, "apiVersion");
        if !may_change_kind {
            keep(resource.draft_mut(), &mut patch, "kind");
        }
        if let (Some(own), Some(metadata)) = (resource.draft_mut().get_mut("metadata"), patch.get_mut("metadata")) {
            keep(own, metadata, "namespace");
            if !may_rename {
                keep(own, metadata, "name");
            }
        }
        // Kustomize heeds only a deletion at the top.
        let mut merge = Merge::default();
        merge.check_directive(&patch);
        resource.is_deleted = patch.remove("$patch").is_some_and(|directive| directive.text() == "delete");
        merge.values(resource.draft_mut(), &patch, keys);
        if self.exact.is_some() {
            merge::drop_empty_values(resource.draft_mut(), keys);
        }
        if !resource.is_deleted {
            merge.failures.into_iter().for_each(|(value, refusal)| self.refuse(&value, refusal));
            merge.keyless.into_iter().for_each(|(item, fault)| _ = self.report(item.origin(), fault));
        }
    }
}
