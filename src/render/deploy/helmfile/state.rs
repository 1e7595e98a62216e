//! What one helmfile says for one environment, with its bases merged in and its templates run.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::files::{self, Folder, Notes};
use super::merge::{Merge, map, merge, open_all};
use crate::model::{File, Gap};
use crate::yaml::{Draft, Extent, Kind, Tree};

pub const DEFAULT_ENVIRONMENT: &str = "default";

pub struct State<'a> {
    pub folder: Folder<'a>,
    pub environment: &'a str,
    /// The top-level keys of all its parts and bases.
    pub spec: Draft,
    /// The environments that any of those defines, each with its definition.
    pub environments: Vec<(String, Draft)>,
    /// From `values` at the top, from the environment, and from the helmfile that names this one. Later ones win.
    layers: [Draft; 3],
    /// The files that those were read from.
    pub values_files: Vec<Arc<Path>>,
    /// Whether a file of values is not in view, so that any key may be there.
    lacks_values: bool,
}

impl<'a> State<'a> {
    pub fn load(
        folder: Folder<'a>,
        file: &Arc<File>,
        environment: &'a str,
        given: Option<Draft>,
        notes: &mut Notes,
    ) -> Self {
        let tree = &file.stream.documents()[0].tree;
        let empty = Draft::of(tree, tree.root()).map();
        let passed_on = given.as_ref().map(|it| it.freeze(Extent::Whole));
        let values_files = passed_on.iter().flat_map(Tree::sources).map(|it| it.file().clone()).collect();
        let layers = [empty.clone(), empty.clone(), given.unwrap_or(empty.clone())];
        let mut state = Self {
            folder,
            environment,
            spec: empty,
            environments: Vec::new(),
            layers,
            values_files,
            lacks_values: false,
        };
        state.spec = state.read(file, true, notes);
        state
    }

    /// `.Values`. Where there are none at all, they must come from the command line.
    pub fn values(&self) -> Draft {
        let mut all = self.spec.map();
        self.layers.iter().for_each(|layer| merge(&mut all, layer, Merge::Replace));
        if self.lacks_values || all.entries().is_empty() {
            open_all(&mut all);
        }
        all
    }

    /// What a template's dot is.
    pub fn data(&self) -> Draft {
        let (at, values) = (&self.spec, self.values());
        let context = self.definition().get("kubeContext");
        let context = if context.is_set() { context } else { at.string("") };
        let environment = [("Name", at.string(self.environment)), ("KubeContext", context), ("Values", values.clone())];
        map(
            at,
            [
                ("Environment", map(at, environment)),
                ("Values", values.clone()),
                ("StateValues", values),
                ("Namespace", at.string("")),
                ("KubeContext", at.string("")),
                ("Chart", at.string("")),
            ],
        )
    }

    fn definition(&self) -> Draft {
        let own = self.environments.iter().rfind(|(name, _)| name == self.environment);
        own.map_or_else(|| self.spec.map(), |(_, definition)| definition.clone())
    }

    /// Each part sees the values of the parts before it, and its keys take the place of theirs.
    fn read(&mut self, file: &Arc<File>, may_have_bases: bool, notes: &mut Notes) -> Draft {
        let (mut all, is_template) = (self.spec.map(), files::is_template(file));
        for part in parts(file) {
            let documents = match is_template {
                true => self.folder.render(file, part, &Arc::new(self.data().freeze(Extent::Whole)), notes),
                false => files::written(file, part),
            };
            let mut own = self.spec.map();
            let with_bases = if may_have_bases { &documents[..] } else { &[] };
            for entry in with_bases.iter().flat_map(|it| it.get("bases").items()) {
                match self.folder.files(&entry, notes).as_deref() {
                    Some([base, ..]) => merge(&mut own, &self.read(base, false, notes), Merge::Append),
                    Some([]) => {
                        notes
                            .gaps
                            .push(Gap::not_followed(entry.origin(), "This base is not there, so it is not read."));
                        self.lacks_values = true;
                    }
                    None => self.lacks_values = true,
                }
            }
            for document in &documents {
                merge(&mut own, document, Merge::Append);
                self.load_values(document, notes);
            }
            merge(&mut all, &own, Merge::Replace);
        }
        all
    }

    fn load_values(&mut self, document: &Draft, notes: &mut Notes) {
        let definitions = document.get("environments");
        self.environments.extend(definitions.entries().into_iter().map(|(name, it)| (name.text().to_owned(), it)));
        let own = definitions.get(self.environment);
        let may_lack = [&own, document].iter().any(|it| !["", "Error"].contains(&it.text_of("missingFileHandler")));
        let mut entries = own.get("values").items();
        if own.text_of("mergeStrategy") == "fallback" {
            entries.reverse();
        }
        let mut values = self.merged(&entries, may_lack, notes);
        for entry in own.get("secrets").items() {
            match self.secrets(&entry, notes) {
                Some(documents) => documents.iter().for_each(|it| merge(&mut values, it, Merge::Replace)),
                None => self.lacks_values = true,
            }
        }
        merge(&mut self.layers[1], &values, Merge::Replace);
        let defaults = self.merged(&document.get("values").items(), may_lack, notes);
        merge(&mut self.layers[0], &defaults, Merge::Replace);
    }

    /// The values in these maps and files. A file that is missing is often one that git ignores, so it is no error.
    pub fn merged(&mut self, entries: &[Draft], may_lack: bool, notes: &mut Notes) -> Draft {
        let mut all = self.spec.map();
        for entry in entries {
            if entry.kind() == Kind::Map {
                merge(&mut all, entry, Merge::Replace);
                continue;
            }
            let found = self.folder.files(entry, notes);
            if found.as_ref().is_some_and(Vec::is_empty) && !may_lack {
                notes
                    .gaps
                    .push(Gap::not_followed(entry.origin(), "This file is not there, so its values are unknown."));
            }
            self.lacks_values |= found.as_ref().is_none_or(|it| it.is_empty() && !may_lack);
            for file in found.unwrap_or_default() {
                self.values_files.push(file.path().clone());
                let documents = self.folder.documents(&file, || Arc::new(self.data().freeze(Extent::Whole)), notes);
                self.lacks_values |= file.path().extension().is_some_and(|it| it == "hcl");
                documents.iter().for_each(|it| merge(&mut all, it, Merge::Replace));
            }
        }
        all
    }

    /// Of a file that SOPS encrypted, the keys are known and the values are not. Any other file of secrets is not read.
    pub fn secrets(&self, entry: &Draft, notes: &mut Notes) -> Option<Vec<Draft>> {
        let found = self.folder.files(entry, &mut Notes::default())?;
        if found.is_empty() || !found.iter().all(|it| it.is_encrypted()) {
            return None;
        }
        let mut documents: Vec<Draft> = found.iter().flat_map(|it| files::written(it, 0..usize::MAX)).collect();
        documents.iter_mut().for_each(|it| _ = it.remove("sops"));
        notes.files.extend(found);
        Some(documents)
    }
}

/// The stretches of a file between its `---` lines.
fn parts(file: &File) -> Vec<Range<usize>> {
    let documents = file.stream.documents().iter();
    documents.map(|it| it.offset as usize..it.offset as usize + it.tree.source().len()).collect()
}
