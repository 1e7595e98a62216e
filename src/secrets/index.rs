//! What must be known of all files before one is shown. It is read from their text, and builds no unit.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use super::credentials::{Credential, Credentials, credentials_of, decoded};

use super::objects::{is_deployer, secret_leaves};
use super::values::Readers;
use super::written::generator_entries;
use crate::kube::is_manifest;
use crate::model::{Asset, File, Recipe};
use crate::workspace::Workspace;
use crate::yaml::{DocId, Node};

#[derive(Default)]
pub struct Index {
    pub credentials: Credentials,
    /// The files that a generator puts into a Secret.
    pub secret_files: FxHashSet<Arc<Path>>,
    pub config_map_uses: Vec<ConfigMapUse>,
}

/// A deployer takes values or variables from a ConfigMap.
#[derive(Clone)]
pub struct ConfigMapUse {
    pub name: String,
    /// The file of the deployer.
    pub by: Arc<Path>,
    /// If one key is given to a chart as one value: that key, and the path of the value, such as `auth.password`.
    pub target: Option<(String, String)>,
}

/// What one file adds to the index.
#[derive(Default)]
struct Entry {
    credentials: Vec<Credential>,
    /// The files that its generators read, as they were then.
    secret_files: Vec<(Arc<Path>, Version)>,
    config_map_uses: Vec<ConfigMapUse>,
}

/// Changes when a file does. A YAML file changes by being parsed again, and any other as an asset.
type Version = (Option<Asset>, Option<Vec<DocId>>);

fn version(workspace: &Workspace, path: &Path) -> Version {
    let documents = workspace.file(path).map(|file| file.stream.documents().iter().map(|it| it.tree.id()).collect());
    (workspace.asset(path).cloned(), documents)
}

/// With this, a keystroke reads only the file that it changes.
#[derive(Default)]
pub struct IndexCache(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// By the address of their file. The weak reference keeps that address taken.
    entries: FxHashMap<usize, (Weak<File>, Option<Arc<Entry>>)>,
    index: Arc<Index>,
    /// The entries that `index` is made of.
    parts: Vec<Arc<Entry>>,
}

impl Index {
    pub fn of(workspaces: &[&Workspace], cache: Option<&IndexCache>) -> Arc<Self> {
        let own_cache = IndexCache::default();
        let mut kept = cache.unwrap_or(&own_cache).0.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut parts, mut file_count) = (Vec::new(), 0);
        for workspace in workspaces {
            for file in workspace.sensitive_files() {
                let address = Arc::as_ptr(file).addr();
                let (_, entry) =
                    kept.entries.entry(address).or_insert_with(|| (Arc::downgrade(file), Entry::of(workspace, file)));
                if entry.as_ref().is_some_and(|entry| entry.is_outdated(workspace)) {
                    *entry = Entry::of(workspace, file);
                }
                parts.extend(entry.clone());
                file_count += 1;
            }
        }
        if kept.entries.len() > 2 * file_count {
            kept.entries.retain(|_, (file, _)| file.strong_count() > 0);
        }
        if !parts.iter().map(Arc::as_ptr).eq(kept.parts.iter().map(Arc::as_ptr)) {
            let mut index = Self::default();
            for entry in &parts {
                index.add(entry);
            }
            (kept.index, kept.parts) = (Arc::new(index), parts);
        }
        kept.index.clone()
    }

    fn add(&mut self, entry: &Entry) {
        for credential in &entry.credentials {
            self.credentials.insert(credential.clone());
        }
        self.secret_files.extend(entry.secret_files.iter().map(|(path, _)| path.clone()));
        self.config_map_uses.extend(entry.config_map_uses.iter().cloned());
    }
}

impl Entry {
    /// `None` for most files, which add nothing. Whatever it reads must count among the workspace's sensitive files.
    fn of(workspace: &Workspace, file: &File) -> Option<Arc<Self>> {
        let mut entry = Self::default();
        let by_name = Readers::default();
        let mut chart_values = Vec::new();
        if let Some(recipe) = file.recipe() {
            entry.add_generators(workspace, recipe);
            chart_values.extend(by_name.in_deployer(recipe.object().root().get("helmCharts")));
        }
        for object in file.objects().filter(|object| is_deployer(object)) {
            entry.add_config_map_uses(file, object.spec());
            chart_values.extend(by_name.in_deployer(object.spec()));
        }
        for document in file.stream.documents() {
            let (tree, source) = (&document.tree, document.tree.source());
            if !is_manifest(tree) && file.recipe().is_none() && !tree.is_templated() {
                chart_values.extend(by_name.in_values(tree.root()));
            }
            let is_schema = tree.root().get("kind").text() == "CustomResourceDefinition";
            if !is_schema && (source.contains("Secret") || source.contains("stringData")) {
                for value in secret_leaves(tree.root()).into_iter().filter(|it| it.is_scalar() && !it.is_key()) {
                    entry.add_credentials(value.name(), &decoded(value));
                }
            }
        }
        for part in chart_values {
            entry.credentials.extend(Credential::spellings(part.text.trim(), Some(file.path())));
        }
        let is_empty =
            entry.credentials.is_empty() && entry.secret_files.is_empty() && entry.config_map_uses.is_empty();
        (!is_empty).then(|| Arc::new(entry))
    }

    fn is_outdated(&self, workspace: &Workspace) -> bool {
        self.secret_files.iter().any(|(path, then)| version(workspace, path) != *then)
    }

    fn add_credentials(&mut self, key: &str, value: &str) {
        for credential in credentials_of(key, value) {
            self.credentials.extend(Credential::spellings(credential, None));
        }
    }

    fn add_generators(&mut self, workspace: &Workspace, recipe: &dyn Recipe) {
        for (list, entry) in generator_entries(recipe.object().root()) {
            if list == "literals" {
                self.add_assignments(entry.text());
                continue;
            }
            let Some(link) = recipe.links().iter().find(|link| link.node == entry.id()) else { continue };
            self.secret_files.push((link.path.clone(), version(workspace, &link.path)));
            let bytes = workspace.read(&link.path).unwrap_or_default();
            let Ok(text) = crate::vfs::text(&bytes) else { continue };
            if list == "files" {
                let key = entry.text().split('=').next().unwrap_or_default();
                self.add_credentials(key.trim_end_matches(".txt"), &text);
            } else {
                self.add_assignments(&text);
            }
        }
    }

    /// For lines such as `PASSWORD=hunter2`.
    fn add_assignments(&mut self, text: &str) {
        for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
            self.add_credentials(key, value.trim_matches(['"', '\'']));
        }
    }

    fn add_config_map_uses(&mut self, file: &File, spec: Node) {
        for source in spec.get("valuesFrom").items().chain(spec.at("postBuild.substituteFrom").items()) {
            if source.get("kind").text() != "ConfigMap" {
                continue;
            }
            let key = source.get("valuesKey").str().unwrap_or("values.yaml");
            self.config_map_uses.push(ConfigMapUse {
                name: source.get("name").text().to_owned(),
                by: file.path().clone(),
                target: source.get("targetPath").str().map(|path| (key.to_owned(), path.to_owned())),
            });
        }
    }
}
