//! A kustomization as it is written: the paths that it names and the patches that it holds.

use std::any::Any;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::charts;
use super::remote::{self, is_remote};
use crate::kube::Object;
use crate::model::cache::{Cache, Remote};
use crate::model::{File, Link, Need, Recipe};

use crate::yaml::Place;
use crate::yaml::{Document, Draft, Node, NodeId, Stream, Style, Tree};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What a kustomization does with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PathUse {
    /// A file of objects or of plugins' configurations, or the folder of a kustomization that gives such.
    Resource,
    Patch,
    /// YAML that steers the build.
    Config,
    /// Lines of `KEY=value`.
    Env,
    /// Only its name matters.
    Data,
    /// A chart's folder or archive. It need not be there, since Kustomize may fetch it.
    Chart,
}

impl PathUse {
    pub fn need(self) -> Need {
        match self {
            Self::Resource => Need::YamlOrRecipe(&FILE_NAMES),
            Self::Patch | Self::Config => Need::Yaml,
            Self::Env | Self::Data | Self::Chart => Need::Bytes,
        }
    }
}

/// Finds the kustomization in a file.
pub trait KustomizeFile {
    fn kustomization(&self) -> Option<&Kustomization>;
}

impl KustomizeFile for File {
    fn kustomization(&self) -> Option<&Kustomization> {
        (self.recipe()? as &dyn Any).downcast_ref()
    }
}

pub struct Kustomization {
    /// The document as an object, so that it can be held against its schema. No index has it.
    pub object: Object,
    pub folder: Arc<Path>,
    /// In the order they are written.
    links: Vec<Link>,
    /// What it does with each of the links, by their nodes.
    uses: FxHashMap<NodeId, PathUse>,
    inline: FxHashMap<NodeId, Vec<Document>>,
}

pub fn has_kustomization_name(path: &Path) -> bool {
    path.file_name().is_some_and(|own| FILE_NAMES.iter().any(|name| own == *name))
}

/// Kustomize reads its own field names in any case.
pub(super) fn field<'a>(map: Node<'a>, name: &str) -> Node<'a> {
    map.entries().find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or_else(|| map.get(name), |(_, value)| value)
}

/// The names of the fields inside entries, and inside the configurations of built-in plugins.
const INNER_FIELDS: &str = "name namespace kind group version apiVersion path patch target options labelSelector \
    annotationSelector allowNameChange allowKindChange behavior literals files envs env type labels annotations \
    disableNameSuffixHash immutable pairs includeSelectors includeTemplates fields newName newTag tagSuffix digest count \
    source sourceValue targets select reject fieldPath fieldPaths fieldSpecs delimiter index create objref fieldref \
    order legacySortOptions orderFirst orderLast imageTag jsonOp unsetOnly";

/// A part of a kustomization, with the names of its fields spelt as the documentation does.
pub(super) fn with_usual_case(mut draft: Draft) -> Draft {
    let usual = |key: &str| INNER_FIELDS.split(' ').find(|it| it.eq_ignore_ascii_case(key));
    let holds_pairs = |map: Node| {
        let name = map.name().to_ascii_lowercase();
        name == "pairs" || name.ends_with("labels") || name.ends_with("annotations")
    };
    let is_recased = |node: Node| {
        node.is_key()
            && usual(node.text()).is_some_and(|it| it != node.text())
            && !node.parent().is_some_and(holds_pairs)
    };
    draft.each_written(&is_recased, &mut |key| *key = key.string(usual(key.text()).unwrap_or_default()));
    draft
}

impl Kustomization {
    /// Flux has a kind of the same name, which people save under the same file name.
    pub fn is(tree: &Tree) -> bool {
        let root = tree.root();
        let api_version = root.get("apiVersion").text();
        let has_wrong_group = || {
            ["Kustomization", "Component"].contains(&root.get("kind").text())
                && !root.get("spec").is_written()
                && !api_version.contains("fluxcd.io")
        };
        (api_version.is_empty() || api_version.contains("kustomize.config.k8s.io") || has_wrong_group())
            && tree.is_own_text()
            && has_kustomization_name(tree.file())
    }

    pub fn read(stream: &Stream, cache: Option<&Cache>) -> Option<Self> {
        let folder = Some(stream.file()).filter(|path| has_kustomization_name(path))?.parent()?;
        let mut trees = stream.documents().iter().map(|document| &document.tree);
        let tree = trees.clone().find(|tree| tree.root().is_set()).or(trees.next()).filter(|it| Self::is(it))?;
        let (object, root) = (Object::new(tree, tree.root()), tree.root());
        let mut this = Self {
            object,
            folder: folder.into(),
            links: Vec::new(),
            uses: FxHashMap::default(),
            inline: FxHashMap::default(),
        };
        let lists = |names: &'static [&str]| names.iter().flat_map(|name| field(root, name).items());
        for entry in lists(&INCLUDING) {
            this.link(entry, PathUse::Resource);
            let Some(cache) = cache else { continue };
            // A repository comes first, since only it can hold a kustomization.
            for (remote, folder) in remotes_at(entry).into_iter().rev() {
                let path = joined(&cache.path(&remote), folder);
                this.links.push(Link { node: entry.id(), path: path.into() });
                this.uses.insert(entry.id(), PathUse::Resource);
            }
        }
        lists(&["configurations", "crds"]).for_each(|entry| this.link(entry, PathUse::Config));
        this.link(field(root, "openapi").get("path"), PathUse::Data);
        lists(&["replacements"]).for_each(|entry| this.link(field(entry, "path"), PathUse::Config));
        lists(&["transformers", "generators"]).for_each(|entry| this.link_or_embed(entry, PathUse::Resource));
        lists(&["patchesStrategicMerge"]).for_each(|entry| this.link_or_embed(entry, PathUse::Patch));
        for entry in lists(&["patches", "patchesJson6902"]) {
            this.link(field(entry, "path"), PathUse::Patch);
            this.embed(field(entry, "patch"));
        }
        for generator in lists(&["configMapGenerator", "secretGenerator"]) {
            field(generator, "envs")
                .items()
                .chain([field(generator, "env")])
                .for_each(|it| this.link(it, PathUse::Env));
            field(generator, "files").items().for_each(|entry| this.link(entry, PathUse::Data));
        }
        for entry in lists(&["helmCharts"]) {
            charts::values_files(entry).for_each(|it| this.link(it, PathUse::Config));
            let node = field(entry, "name").id();
            this.links.extend(charts::locations(&this, entry, cache).map(|it| Link { node, path: it.into() }));
            this.uses.insert(node, PathUse::Chart);
        }
        this.links.sort_by_key(|link| link.node);
        this.links.shrink_to_fit();
        Some(this)
    }

    fn link(&mut self, node: Node, usage: PathUse) {
        if let Some(path) = self.resolve(node, usage) {
            self.links.push(Link { node: node.id(), path: path.into() });
            self.uses.insert(node.id(), usage);
        }
    }

    /// What its entries name on other machines.
    pub fn remotes(&self) -> Vec<(Vec<Remote>, Place)> {
        let mut all = Vec::new();
        for entry in INCLUDING.iter().flat_map(|name| field(self.object.root(), name).items()) {
            let choices: Vec<Remote> = remotes_at(entry).into_iter().map(|(remote, _)| remote).collect();
            if !choices.is_empty() {
                all.push((choices, entry.mark()));
            }
        }
        for entry in field(self.object.root(), "helmCharts").items() {
            all.extend(charts::remote_of(entry).map(|chart| (vec![chart], field(entry, "name").mark())));
        }
        all
    }

    pub fn links_with_uses(&self) -> impl Iterator<Item = (&Link, PathUse)> {
        self.links.iter().map(|link| (link, self.uses[&link.node]))
    }

    /// The local path that `node` would name if it were written in this kustomization.
    pub fn resolve(&self, node: Node, usage: PathUse) -> Option<PathBuf> {
        let mut text = node.str()?;
        if usage == PathUse::Data {
            text = text.split_once('=').map_or(text, |(_, path)| path);
        }
        (!text.is_empty() && !is_remote(text)).then(|| joined(&self.folder, text))
    }

    fn embed(&mut self, node: Node) {
        let is_begun = !node.text().is_empty() || (node.str().is_some() && node.style() == Style::Block);
        if is_begun && let Some(embedded) = node.embedded() {
            self.inline.insert(node.id(), embedded);
        }
    }

    fn link_or_embed(&mut self, node: Node, usage: PathUse) {
        if node.text().contains(['\n', '{']) { self.embed(node) } else { self.link(node, usage) }
    }

    pub fn tree(&self) -> &Arc<Tree> {
        self.object.tree()
    }

    pub fn is_component(&self) -> bool {
        self.object.kind() == "Component"
    }

    /// Whether it is there to be built on, so that an overlay elsewhere may supply what it lacks.
    pub fn is_base(&self) -> bool {
        self.is_component() || self.folder.file_name().is_some_and(|name| name == "base" || name == "bases")
    }

    /// The local path that `node` names.
    pub fn path_at(&self, node: Node) -> Option<&Arc<Path>> {
        self.links_at(node).first().map(|link| &link.path)
    }

    /// An address that may be a repository or a file has a link for each.
    pub fn links_at(&self, node: Node) -> &[Link] {
        if !node.is_written() || node.tree().id() != self.tree().id() {
            return &[];
        }
        let rest = &self.links[self.links.partition_point(|link| link.node < node.id())..];
        &rest[..rest.partition_point(|link| link.node == node.id())]
    }

    /// The documents that are written inside the string `node`.
    pub fn inline_at(&self, node: Node) -> Option<&[Document]> {
        if !node.is_written() || node.tree().id() != self.tree().id() {
            return None;
        }
        self.inline.get(&node.id()).map(|it| &**it)
    }
}

impl Recipe for Kustomization {
    fn object(&self) -> &Object {
        &self.object
    }

    fn links(&self) -> &[Link] {
        &self.links
    }

    fn embedded(&self) -> Vec<&Document> {
        self.inline.values().flatten().collect()
    }

    fn stands_alone(&self) -> bool {
        !self.is_component()
    }
}

/// The lists whose entries are files or other kustomizations.
const INCLUDING: [&str; 3] = ["resources", "bases", "components"];

fn remotes_at(entry: Node<'_>) -> Vec<(Remote, &str)> {
    entry.str().filter(|it| is_remote(it)).map(remote::parse).unwrap_or_default()
}

/// Without asking the disk, as Kustomize cleans its paths.
pub fn joined(folder: &Path, relative: &str) -> PathBuf {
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
