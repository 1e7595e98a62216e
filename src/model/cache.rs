//! Where `podsight pull` keeps what it gets. No name from a file becomes a part of a path without being made harmless.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

/// The folder that holds this version of the layout. Another version gets another, and leaves this one alone.
const VERSION: &str = "podsight-v1";
/// Stands before a chart's version that is the name of a tag in an OCI registry, as in `:latest`.
pub const TAG_MARK: char = ':';
/// Stands between a chart's range of versions and a regular expression that its tag must match.
pub const FILTER_MARK: &str = " matching ";
/// Stands before a git revision that is a range of versions, as in `semver:1.x`. No name in git has a colon.
pub const RANGE_MARK: &str = "semver:";

/// Something that a repository refers to but does not hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Remote {
    /// The schema of a kind, in the catalogue.
    Schema { group: String, kind: String, version: String },
    /// A JSON Schema at this address.
    Document(String),
    /// A manifest at this address.
    Manifest(String),
    /// `version` may be a range, a digest, a tag after [`TAG_MARK`], or empty for the newest.
    Chart { repository: String, name: String, version: String },
    /// The files of a repository. `revision` is empty for its default branch.
    Git { url: String, revision: String, with_submodules: bool },
    /// What a registry says of an image, by its full name. Never its layers.
    Image(String),
}

impl Remote {
    pub fn chart(repository: &str, name: &str, version: &str) -> Self {
        let version = if version == "*" { "" } else { version }.to_owned();
        Self::Chart { repository: repository.trim_end_matches('/').to_owned(), name: name.to_owned(), version }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cache(Arc<Path>);

impl Cache {
    pub fn at(folder: &Path) -> Self {
        Self(folder.join(VERSION).into())
    }

    /// The one that `PODSIGHT_CACHE` names, or else the settings, or else the user's own.
    pub fn choose(setting: Option<&Path>) -> Option<Self> {
        let named =
            std::env::var_os("PODSIGHT_CACHE").filter(|it| !it.is_empty()).and_then(|it| std::path::absolute(it).ok());
        let of_user = || if cfg!(test) { None } else { Some(dirs::cache_dir()?.join("podsight")) };
        named.or(setting.map(Path::to_owned)).or_else(of_user).map(|folder| Self::at(&folder))
    }

    /// The cache that a path lies in, whoever's it is.
    pub fn around(path: &Path) -> Option<Self> {
        memchr::memmem::find(path.as_os_str().as_encoded_bytes(), VERSION.as_bytes())?;
        path.ancestors().find(|it| it.ends_with(VERSION)).map(|it| Self(it.into()))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// A file that is written anew after each pull, so that a running editor need watch only that.
    pub fn stamp(&self) -> PathBuf {
        self.0.join("pulled")
    }

    /// The folder for what was read from the cluster of a kubeconfig context.
    pub fn cluster(&self, context: &str) -> PathBuf {
        self.0.join("clusters").join(entry_name(context, &[context]))
    }

    pub fn usage_folder(&self) -> PathBuf {
        self.0.join("usage")
    }

    /// The file for what Prometheus measured in an environment. The name is empty for what is in none.
    pub fn usage(&self, environment: &str) -> PathBuf {
        self.usage_folder().join(entry_name(environment, &[environment]) + ".json")
    }

    /// A file, or for [`Remote::Git`] a folder.
    pub fn path(&self, remote: &Remote) -> PathBuf {
        let last = |url: &str| url.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned();
        let (folder, label, parts, extension) = match remote {
            Remote::Schema { group, kind, version } => {
                return self.0.join("schemas").join(catalogue_path(group, kind, version));
            }
            Remote::Document(url) => ("documents", last(url), vec![url], ".json"),
            Remote::Manifest(url) => ("manifests", last(url), vec![url], ".yaml"),
            Remote::Image(name) => ("images", last(name), vec![name], ".json"),
            Remote::Chart { repository, name, version } => {
                ("charts", format!("{name}-{version}"), vec![repository, name, version], ".tgz")
            }
            Remote::Git { url, revision, .. } => ("git", format!("{}-{revision}", last(url)), vec![url, revision], ""),
        };
        self.0.join(folder).join(entry_name(&label, &parts) + extension)
    }
}

/// The file beside a chart from an OCI registry that holds its digest. The first release wrote none.
pub fn digest_file(chart: &Path) -> PathBuf {
    chart.with_extension("digest")
}

/// A label for people, and a hash of the parts that tell the entry from all others.
fn entry_name(label: &str, parts: &[impl AsRef<[u8]>]) -> String {
    let digest = parts.iter().fold(Sha256::new(), |digest, part| digest.chain_update(part).chain_update([0]));
    let digest: String = digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    // What follows a question mark may be a token.
    let label = harmless(label.split('?').next().unwrap_or_default());
    format!("{}-{digest}", &label[..label.len().min(60)])
}

/// Where a folder that is laid out like the catalogue has the schema of a kind.
pub fn catalogue_path(group: &str, kind: &str, version: &str) -> String {
    format!("{}/{}_{}.json", harmless(group), harmless(kind), harmless(version))
}

/// One part of a path, in lower case, that leads nowhere else and is no flag.
fn harmless(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace(|it: char| !it.is_ascii_alphanumeric() && !"-.".contains(it), "_");
    if name.starts_with(|it: char| it.is_ascii_alphanumeric()) { name } else { format!("_{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_out_of_the_cache() {
        let cache = Cache::at(Path::new("/cache"));
        for name in ["..", "../../etc", "/etc", "", "a\\..\\b", "-x", "C:"] {
            let text = || name.to_owned();
            let schema = Remote::Schema { group: text(), kind: text(), version: text() };
            let git = Remote::Git { url: text(), revision: text(), with_submodules: true };
            for remote in
                [schema, git, Remote::Document(text()), Remote::Image(text()), Remote::chart(name, name, name)]
            {
                let path = cache.path(&remote);
                let inside = path.strip_prefix("/cache/podsight-v1").unwrap();
                assert!(inside.iter().all(|it| !it.to_str().unwrap().starts_with(['.', '-'])), "{path:?}");
            }
        }
    }
}
