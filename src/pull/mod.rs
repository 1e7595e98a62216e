//! Getting what a repository refers to but does not hold. No other module opens a connection, or starts `helm` or `kubectl`.

mod address;
pub mod cluster;
mod http;
mod programs;
mod wanted;

use std::path::Path;

pub use wanted::{Want, wanted};

use crate::model::Remote;
use crate::model::cache::{Cache, catalogue_path};
use crate::schema::json_schema;
use crate::vfs::{Disk, Entry, FileSystem};
use address::Address;

pub const CATALOGUE: &str = "https://raw.githubusercontent.com/datreeio/CRDs-catalog/main";
/// How many further documents one schema may lead to by `$ref`.
const MOST_REFERENCES: usize = 200;

pub enum Miss {
    /// The server says that there is no such thing, so another try would not help.
    NotThere,
    Failed(String),
}

impl From<String> for Miss {
    fn from(reason: String) -> Self {
        Self::Failed(reason)
    }
}

impl From<std::io::Error> for Miss {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

pub struct Puller {
    catalogue: Address,
    client: http::Client,
    helm: programs::Helm,
}

impl Puller {
    pub fn new(catalogue: &str) -> Result<Self, String> {
        let catalogue = Address::trusted(&format!("{}/", catalogue.trim_end_matches('/')))?;
        Ok(Self { catalogue, client: http::Client::new(), helm: programs::Helm::default() })
    }

    /// Where it would be got from, without any password or token in that.
    pub fn describe(&self, remote: &Remote) -> String {
        let versioned =
            |text: String, version: &str| if version.is_empty() { text } else { format!("{text} {version}") };
        match remote {
            Remote::Schema { group, kind, version } => {
                address::shown(self.catalogue.as_str()) + &catalogue_path(group, kind, version)
            }
            Remote::Document(url) | Remote::Manifest(url) => address::shown(url),
            Remote::Chart { repository, name, version } => {
                versioned(format!("{}/{name}", address::shown(repository)), version)
            }
            Remote::Git { url, revision } => versioned(address::shown(url), revision),
        }
    }

    /// Puts it in the cache, whole or not at all.
    pub fn get(&self, remote: &Remote, cache: &Cache) -> Result<(), Miss> {
        let target = cache.path(remote);
        match remote {
            Remote::Schema { group, kind, version } => {
                self.schema(&self.catalogue.join(&catalogue_path(group, kind, version))?, &target, cache)
            }
            Remote::Document(url) => self.schema(&Address::from_file(url)?, &target, cache),
            Remote::Manifest(url) => Ok(Disk::store(&target, &self.client.get(&Address::from_file(url)?)?)?),
            Remote::Chart { repository, name, version } => self.helm.pull(repository, name, version, &target),
            Remote::Git { url, revision } => programs::check_out(url, revision, &target),
        }
    }

    /// Stores a schema after those that it refers to, so that it is never there without them.
    fn schema(&self, address: &Address, target: &Path, cache: &Cache) -> Result<(), Miss> {
        let mut pending = vec![(address.clone(), target.to_owned())];
        let mut contents = Vec::new();
        while let Some((address, _)) = pending.get(contents.len()).cloned() {
            let bytes = match self.client.get(&address) {
                Err(Miss::NotThere) if !contents.is_empty() => b"{}".to_vec(),
                outcome => outcome?,
            };
            let schema: serde_json::Value =
                serde_json::from_slice(&bytes).map_err(|_| "the answer is not JSON".to_owned())?;
            for next in json_schema::references(&schema).into_iter().filter_map(|it| address.join(it).ok()) {
                let path = cache.path(&Remote::Document(next.as_str().to_owned()));
                let is_new = pending.iter().all(|(_, known)| *known != path) && Disk.entry(&path) == Entry::Missing;
                pending.extend((is_new && pending.len() <= MOST_REFERENCES).then_some((next, path)));
            }
            contents.push(bytes);
        }
        Ok(pending.iter().zip(contents).rev().try_for_each(|((_, path), bytes)| Disk::store(path, &bytes))?)
    }
}

/// Tells a running editor that the cache has changed.
pub fn announce(cache: &Cache) -> std::io::Result<()> {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    Disk::store(&cache.stamp(), format!("{}\n", now.as_millis()).as_bytes())
}
