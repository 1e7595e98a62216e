//! Further fields of a kustomization that are written elsewhere, as Flux and Argo CD add theirs.

use std::path::Path;
use std::sync::Arc;

use super::evaluate::Evaluation;
use super::fields::each;
use super::resource::Resource;
use super::resources::Resources;
use super::transform::add_pairs;
use super::{Kustomization, KustomizeFile, PathUse, Refusal};
use crate::model::File;
use crate::render::Built;
use crate::render::left_out::LeftOut;
use crate::yaml::Draft;

/// A single value takes the place of the kustomization's own, and a list is added to its own.
#[derive(Clone, Default, Hash)]
pub struct Amendments {
    pub namespace: Option<Draft>,
    pub prefix: Option<Draft>,
    pub suffix: Option<Draft>,
    /// An entry of `labels`.
    pub labels: Option<Draft>,
    pub annotations: Option<Draft>,
    pub patches: Vec<Draft>,
    pub images: Vec<Draft>,
    pub replicas: Vec<Draft>,
    /// Each entry with its folder, unless that cannot be found.
    pub components: Vec<(Draft, Option<Arc<Path>>)>,
    /// Whether it is known that files outside a kustomization's folder are refused.
    pub restricts_loading: bool,
    /// Whether an added image keeps the fields of the kustomization's own entry that it does not set.
    pub merges_images: bool,
    /// Whether a chart's hooks are passed by.
    pub spares_hooks: bool,
    /// The files that the build does not get.
    pub left_out: LeftOut,
}

/// What the outermost kustomization of a build is run with.
pub(super) struct Outermost<'a> {
    pub amendments: &'a Amendments,
    pub at: &'a Draft,
    /// False for a kustomization that only stands in for one that is not there.
    pub is_written: bool,
    pub files: &'a [Arc<File>],
    pub objects: Vec<Built>,
    /// Whether there may be more objects than those, as from a chart that is not pulled.
    pub is_open: bool,
}

impl Amendments {
    /// The entries of `images`, given the kustomization's own.
    pub(super) fn images_after(&self, mut own: Vec<Draft>) -> Vec<Draft> {
        for added in &self.images {
            let mut entry = added.clone();
            let earlier: Vec<Draft> = own.extract_if(.., |it| it.text_of("name") == added.text_of("name")).collect();
            if let Some(earlier) = earlier.first()
                && self.merges_images
            {
                for keys in [&["newName"][..], &["newTag", "digest"]] {
                    if keys.iter().all(|key| added.text_of(key).is_empty()) {
                        keys.iter()
                            .filter(|key| earlier.get(key).is_set())
                            .for_each(|key| entry.set(key, earlier.get(key)));
                    }
                }
            }
            own.push(entry);
        }
        own
    }
}

/// Adds `pairs` to an object's own `labels` or `annotations`, as `key` says.
pub fn add_metadata(object: &mut Draft, key: &str, pairs: &Draft) {
    if !pairs.entries().is_empty() {
        each(object, &format!("metadata/{key}"), Some(pairs), &mut |map| add_pairs(map, pairs));
    }
}

impl<'a> Evaluation<'a> {
    /// Takes in what stands for the `resources` of a kustomization that is not written anywhere.
    pub(super) fn include_given(
        &mut self,
        own: &'a Kustomization,
        given: &mut Outermost<'a>,
        resources: &mut Resources,
    ) {
        let mut known = Default::default();
        for file in given.files {
            let is_followed = match file.kustomization() {
                Some(inner) => self.descend(own, inner, &given.at.string(""), resources),
                None => {
                    self.trace.note_file(file, PathUse::Resource);
                    self.take_objects(file, resources)
                }
            };
            resources.is_open |= !is_followed;
            self.find_duplicates(&mut known, given.at, resources);
        }
        resources.is_open |= given.is_open;
        given.objects.drain(..).for_each(|it| resources.push(Resource::of_built(it)));
    }

    pub(super) fn add_component(
        &mut self,
        own: &'a Kustomization,
        (entry, folder): &(Draft, Option<Arc<Path>>),
        resources: &mut Resources,
    ) {
        let inner = folder.as_ref().and_then(|it| self.reader.recipe_in(it)?.kustomization());
        if inner.is_some_and(|it| !it.is_component() && it.tree().errors().is_empty()) {
            self.refuse(entry, Refusal::NotAComponent);
        }
        if !inner.is_some_and(|inner| self.descend(own, inner, entry, resources)) {
            resources.is_open = true;
            self.leave_all_unknown(entry, resources);
        }
    }
}
