//! Finding the objects that a patch is for.

use super::evaluate::Evaluation;
use super::kustomization::field;
use super::resource::{Resource, as_kustomize_reads};
use super::resources::Resources;
use super::select::Target;
use super::trace::id_of;
use super::{Fault, Kustomization, OPERATIONS, Refusal, merge};
use crate::kube::Version;
use crate::yaml::{Draft, Extent, Kind};

impl Evaluation<'_> {
    /// An entry of `patches` or `patchesJson6902`.
    pub fn patch_entry(&mut self, own: &Kustomization, entry: &Draft, resources: &mut Resources) {
        let source = ["path", "patch"].map(|key| entry.get(key)).into_iter().find(Draft::is_set);
        self.patch(own, source.as_ref().unwrap_or(entry), entry, resources);
    }

    /// Applies the patches that `source` holds or names, as the `target` and `options` of `entry` say.
    pub fn patch(&mut self, own: &Kustomization, source: &Draft, entry: &Draft, resources: &mut Resources) {
        let (target, documents) = (entry.get("target"), self.documents(own, source));
        let selected = match target.is_set().then(|| Target::read(&target).map(|it| it.select(resources))) {
            Some(None) => return resources.doubt(resources.positions()),
            selected => selected.flatten(),
        };
        selected.iter().flatten().for_each(|at| self.trace.note_step(&resources.all[*at], id_of(source)));
        if selected.as_ref().is_some_and(Vec::is_empty) && !resources.is_open {
            self.report(target.origin(), Fault::SelectsNothing);
        }
        let Some(documents) = documents else {
            return resources.doubt(selected.unwrap_or_else(|| resources.positions()));
        };
        let unlisted = |it: Draft| if it.text_of("kind") == "List" { it.get("items").items() } else { vec![it] };
        // A JSON patch is read as kubectl would read it.
        let read = |it: Draft| if it.kind() == Kind::Map { as_kustomize_reads(it) } else { it };
        for patch in documents.into_iter().flat_map(unlisted).map(read) {
            let targets = match (&selected, patch.kind()) {
                (Some(selected), _) => selected.clone(),
                (None, Kind::Map) => self.named_by(&patch, source, resources),
                (None, _) => Vec::new(),
            };
            if targets.is_empty() && patch.kind() == Kind::Map {
                self.unapplied.push(Resource::new(merge::without_directives(patch.clone())));
            }
            if patch.kind() == Kind::Seq && !resources.is_open {
                let verbs: Vec<Draft> = patch.items().iter().map(|it| it.get("op")).collect();
                if verbs.iter().any(Draft::is_set) && !field(entry.origin(), "target").is_set() && !entry.is_open() {
                    self.refuse(source, Refusal::UntargetedJsonPatch);
                }
                // Kustomize looks at an operation only when it applies it.
                let is_unknown = |it: &&Draft| it.kind() == Kind::Str && !OPERATIONS.contains(&it.text());
                for verb in verbs.iter().filter(is_unknown).filter(|_| !targets.is_empty()) {
                    self.refuse(verb, Refusal::UnknownOperation(verb.text().to_owned()));
                }
            }
            self.trace.note_targets(&patch, targets.iter().map(|at| &resources.all[*at]));
            let metadata = patch.get("metadata");
            let step = (id_of(source), metadata.text_of("name"), metadata.text_of("namespace"));
            for at in targets {
                resources.change(at, |resource| {
                    let reported = self.problems.len();
                    resource.marks_mut().patches.push(patch.origin().place().doc);
                    match patch.kind() {
                        Kind::Map => self.merge(&patch, &entry.get("options"), resource),
                        Kind::Seq => self.json_patch(&patch, resource),
                        _ => resource.extent = Extent::Partial,
                    }
                    let failures: Vec<_> = self.problems[reported..].iter().map(|it| &it.place).collect();
                    self.trace.note_step(resource, (step, failures));
                });
            }
        }
    }

    /// The object whose kind and name a patch repeats.
    fn named_by(&mut self, patch: &Draft, source: &Draft, resources: &Resources) -> Vec<usize> {
        let wanted = Resource::new(patch.clone());
        let is_namesake = |at: &usize| resources.all[*at].kind() == wanted.kind();
        let namesakes: Vec<usize> = resources.named(&wanted.identity().name).filter(is_namesake).collect();
        let is_it = |at: &usize| {
            let it = &resources.all[*at];
            it.api_version() == wanted.api_version() && it.identities.contains(wanted.identity())
        };
        let found: Vec<usize> = namesakes.iter().copied().filter(is_it).collect();
        let is_readable = patch.origin().tree().errors().is_empty() && !wanted.kind().is_empty();
        if found.is_empty() && !resources.is_open && is_readable {
            let namespaces = namesakes.iter().map(|at| &resources.all[*at].identity().namespace);
            let elsewhere =
                namespaces.into_iter().find(|it| **it != wanted.identity().namespace).map(ToString::to_string);
            self.report(source.origin(), Fault::NoSuchObject(wanted.label(), elsewhere));
        }
        found
    }

    fn merge(&self, patch: &Draft, options: &Draft, resource: &mut Resource) {
        let schema =
            resource.built_in().map(|it| it.schema(Version::NEWEST.clamp(it.versions.since, it.versions.until)));
        if schema.is_none() && self.has_own_schema {
            resource.extent = Extent::Partial;
        }
        // A patch says which object it is for with these, and does not change them.
        let mut patch = patch.clone();
        let keep = |own: &mut Draft, patch: &mut Draft, key: &str| {
            if let (Some(repeated), Some(own)) = (patch.remove(key), own.get_mut(key))
                && repeated.text() == own.text()
            {
                own.echo(&repeated);
            }
        };
        keep(resource.draft_mut(), &mut patch, "apiVersion");
        if !options.get("allowKindChange").is_true() {
            keep(resource.draft_mut(), &mut patch, "kind");
        }
        if let (Some(own), Some(metadata)) = (resource.draft_mut().get_mut("metadata"), patch.get_mut("metadata")) {
            keep(own, metadata, "namespace");
            if !options.get("allowNameChange").is_true() {
                keep(own, metadata, "name");
            }
        }
        // Kustomize heeds only a deletion at the top.
        resource.is_deleted = patch.remove("$patch").is_some_and(|directive| directive.text() == "delete");
        merge::merge(resource.draft_mut(), &patch, schema);
    }
}
