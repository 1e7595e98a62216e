//! Schemas for the kinds that have no CRD available: those in the folders that settings name, and those that were pulled.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use elsa::sync::FrozenMap;
use url::Url;

use super::Workspace;
use crate::kube::Object;
use crate::model::Settings;
use crate::model::cache::{Cache, Remote, catalogue_path};
use crate::schema::json_schema::{Dialect, Located};
use crate::schema::{Custom, is_built_in_group};
use crate::vfs::{self, Disk};

/// Each is compiled once, when it is first asked for. A pull replaces the whole library.
#[derive(Default)]
pub struct Library(FrozenMap<PathBuf, Box<Option<Custom>>>);

/// It may be of another release than the cluster has.
pub struct Borrowed<'a> {
    pub schema: &'a Custom,
    /// Where it comes from, for a message.
    pub source: String,
    pub is_pulled: bool,
}

/// Where a schema for this object may be had, best first.
pub fn remotes(object: &Object) -> Vec<Remote> {
    let named = modeline(object).filter(|it| Url::parse(it).is_ok_and(|url| url.scheme().starts_with("http")));
    let listed = kind_of(object).map(|[group, kind, version]| [group, kind, version].map(str::to_owned));
    let listed = listed.map(|[group, kind, version]| Remote::Schema { group, kind, version });
    listed.into_iter().chain(named.map(|url| Remote::Document(url.to_owned()))).collect()
}

fn kind_of(object: &Object) -> Option<[&str; 3]> {
    let (group, version) = object.root().get("apiVersion").str()?.split_once('/')?;
    (!is_built_in_group(group)).then_some([group, object.root().get("kind").str()?, version])
}

/// The schema that a comment in the object's document names for yaml-language-server.
fn modeline(object: &Object) -> Option<&str> {
    let tree = object.root().origin().tree();
    let mut comments = tree.comments().iter().map(|span| tree.source()[span.range()].trim_start_matches(['#', ' ']));
    let address = comments.find_map(|it| it.strip_prefix("yaml-language-server:")?.trim().strip_prefix("$schema="))?;
    let is_whole_document = object.root().origin().parent().is_none();
    if is_whole_document { address.split_whitespace().next() } else { None }
}

impl Workspace {
    pub fn borrowed_schema(&self, object: &Object, settings: &Settings) -> Option<Borrowed<'_>> {
        let [group, kind, version] = kind_of(object)?;
        let load = |path: PathBuf, address: &str, dialect, source: &str| {
            let is_pulled = Cache::around(&path).is_some();
            let schema = self.compiled(path, address, dialect, settings.cache.as_ref())?;
            Some(Borrowed { schema, source: source.to_owned(), is_pulled })
        };
        let in_folder = |folder: &PathBuf| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            load(
                folder.join(catalogue_path(group, kind, version)),
                "",
                Dialect::Catalogue,
                &format!("the folder {name}"),
            )
        };
        let in_cache = |remote: Remote| {
            let path = settings.cache.as_ref()?.path(&remote);
            match &remote {
                Remote::Document(url) => load(path, url, Dialect::Standard, Url::parse(url).ok()?.host_str()?),
                _ => load(path, "", Dialect::Catalogue, "the catalogue"),
            }
        };
        let beside = || {
            let path = modeline(object).filter(|it| !it.contains("://"))?;
            load(Disk::absolute(object.root().place().file.parent()?, Path::new(path)), "", Dialect::Standard, path)
        };
        let found = settings.schemas.iter().find_map(in_folder);
        found.or_else(|| remotes(object).into_iter().find_map(in_cache)).or_else(beside)
    }

    /// `address` is empty for a schema whose references are paths.
    fn compiled(&self, path: PathBuf, address: &str, dialect: Dialect, cache: Option<&Cache>) -> Option<&Custom> {
        if let Some(known) = self.library.0.get(&path) {
            return known.as_ref();
        }
        let read = |path: &Path, address: Url| {
            let root = serde_json::from_str(vfs::text(&self.read(path)?).ok()?.trim_start_matches('\u{feff}')).ok()?;
            Some(Located { address: address.into(), root: Rc::new(root) })
        };
        let documents = std::cell::RefCell::new(rustc_hash::FxHashMap::default());
        let resolve = |from: &str, reference: &str| {
            let (from, url) = (Url::parse(from).ok()?, Url::parse(from).ok()?.join(reference).ok()?);
            // What was pulled may lead only to what was pulled.
            let target = match url.scheme() {
                "file" if from.scheme() == "file" && Cache::around(&path).is_none() => url.to_file_path().ok()?,
                _ => cache?.path(&Remote::Document(url.to_string())),
            };
            documents.borrow_mut().entry(target).or_insert_with_key(|target| read(target, url)).clone()
        };
        let own = Url::parse(address).ok().or_else(|| Url::from_file_path(&path).ok());
        let schema = own.and_then(|own| Custom::from_json_schema(&read(&path, own)?, dialect, &resolve));
        self.library.0.insert(path.clone(), Box::new(schema)).as_ref()
    }
}
