//! A kustomization as it is written: the paths that it names and the patches that it holds.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::kube::Object;
use crate::yaml::{Document, Node, NodeId, Stream, Style, Tree};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What a kustomization does with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// A file of objects, or the folder of a base or a component.
    Resource,
    Patch,
    /// YAML that steers the build.
    Config,
    /// Lines of `KEY=value`.
    Env,
    /// Only its name matters.
    Data,
}

pub struct Link {
    pub node: NodeId,
    pub path: Arc<Path>,
    pub role: Role,
}

pub struct Kustomization {
    /// The document as an object, so that it can be held against its schema. No index has it.
    pub object: Object,
    pub folder: Arc<Path>,
    /// In the order they are written.
    pub links: Vec<Link>,
    inline: FxHashMap<NodeId, Vec<Document>>,
}

pub fn has_kustomization_name(path: &Path) -> bool {
    // The first test is much the quicker, and this is asked of every file several times.
    let bytes = path.as_os_str().as_encoded_bytes();
    FILE_NAMES.iter().any(|name| bytes.ends_with(name.as_bytes()) && path.ends_with(name))
}

/// Kustomize reads its own field names in any case.
pub(super) fn field<'a>(map: Node<'a>, name: &str) -> Node<'a> {
    map.entries().find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or_else(|| map.get(name), |(_, value)| value)
}

impl Kustomization {
    /// Flux has a kind of the same name, which people save under the same file name.
    pub fn is(tree: &Tree) -> bool {
        let api_version = tree.root().get("apiVersion").text();
        (api_version.is_empty() || api_version.starts_with("kustomize.config.k8s.io"))
            && tree.is_own_text()
            && has_kustomization_name(tree.file())
    }

    pub fn read(stream: &Stream) -> Option<Self> {
        let folder = Some(stream.file()).filter(|path| has_kustomization_name(path))?.parent()?;
        let mut trees = stream.documents().iter().map(|document| &document.tree);
        let tree = trees.clone().find(|tree| tree.root().is_set()).or(trees.next()).filter(|it| Self::is(it))?;
        let (object, root) = (Object::new(tree, tree.root()), tree.root());
        let mut this = Self { object, folder: folder.into(), links: Vec::new(), inline: FxHashMap::default() };
        let lists = |names: &'static [&str]| names.iter().flat_map(|name| field(root, name).items());
        lists(&["resources", "bases", "components"]).for_each(|entry| this.link(entry, Role::Resource));
        lists(&["configurations"]).for_each(|entry| this.link(entry, Role::Config));
        lists(&["crds"]).for_each(|entry| this.link(entry, Role::Data));
        lists(&["replacements"]).for_each(|entry| this.link(entry.get("path"), Role::Config));
        lists(&["transformers", "generators"]).for_each(|entry| this.link_or_embed(entry, Role::Config));
        lists(&["patchesStrategicMerge"]).for_each(|entry| this.link_or_embed(entry, Role::Patch));
        for entry in lists(&["patches", "patchesJson6902"]) {
            this.link(entry.get("path"), Role::Patch);
            this.embed(entry.get("patch"));
        }
        for generator in lists(&["configMapGenerator", "secretGenerator"]) {
            generator.get("envs").items().chain([generator.get("env")]).for_each(|it| this.link(it, Role::Env));
            generator.get("files").items().for_each(|entry| this.link(entry, Role::Data));
        }
        this.links.sort_by_key(|link| link.node);
        this.links.shrink_to_fit();
        Some(this)
    }

    fn link(&mut self, node: Node, role: Role) {
        let Some(text) = node.str().filter(|text| !text.is_empty() && !is_remote(text)) else { return };
        let text = text.split_once('=').filter(|_| role == Role::Data).map_or(text, |(_, path)| path);
        self.links.push(Link { node: node.id(), path: joined(&self.folder, text).into(), role });
    }

    fn embed(&mut self, node: Node) {
        let is_begun = !node.text().is_empty() || (node.str().is_some() && node.style() == Style::Block);
        self.inline.extend(Some(node).filter(|_| is_begun).and_then(|it| Some((it.id(), it.embedded()?))));
    }

    fn link_or_embed(&mut self, node: Node, role: Role) {
        if node.text().contains(['\n', '{']) { self.embed(node) } else { self.link(node, role) }
    }

    pub fn tree(&self) -> &Arc<Tree> {
        self.object.tree()
    }

    pub fn is_component(&self) -> bool {
        self.object.kind() == "Component"
    }

    /// Whether it is there to be built on, so that an overlay elsewhere may supply what it lacks.
    pub fn is_foundation(&self) -> bool {
        self.is_component() || self.folder.file_name().is_some_and(|name| name == "base" || name == "bases")
    }

    /// The local path that `node` names.
    pub fn path_at(&self, node: Node) -> Option<&Arc<Path>> {
        let at = self.links.binary_search_by_key(&node.id(), |link| link.node).ok()?;
        (node.is_written() && node.tree().id() == self.tree().id()).then(|| &self.links[at].path)
    }

    /// The documents that are written inside the string `node`.
    pub fn inline_at(&self, node: Node) -> Option<&[Document]> {
        self.inline
            .get(&node.id())
            .filter(|_| node.is_written() && node.tree().id() == self.tree().id())
            .map(|it| &**it)
    }

    pub fn inline(&self) -> impl Iterator<Item = &Document> {
        self.inline.values().flatten()
    }
}

fn is_remote(text: &str) -> bool {
    let host = text.split_once('/').map_or("", |(first, _)| first);
    text.contains("://")
        || text.contains("?ref=")
        || text.contains(".git//")
        || text.starts_with("git::")
        || text.split_once(':').is_some_and(|(login, _)| login.contains('@') || login == "github.com")
        || ["github.com", "gitlab.com", "bitbucket.org"].contains(&host)
}

/// Without asking the disk, as Kustomize cleans its paths.
fn joined(folder: &Path, relative: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for component in Path::new(relative).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = path.pop(),
            _ => path.push(component),
        }
    }
    path
}
