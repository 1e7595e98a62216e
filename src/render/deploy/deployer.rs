//! One deployer, as its cluster holds it.

use std::path::Path;
use std::sync::Arc;

use super::{Role, Tool};
use crate::kube::Object;
use crate::model::{ClusterId, UnitId};
use crate::render::NotDeployed;
use crate::yaml::{Draft, Node};

#[derive(Clone)]
pub struct Deployer {
    /// With the patches and variables of the deployers above it.
    pub object: Arc<Object>,
    pub(super) tool: &'static dyn Tool,
    pub(super) role: Role,
    /// The folder that stands for the cluster that the tool runs in.
    pub cluster: Arc<Path>,
    /// The position in the graph of the deployer that deploys it.
    pub parent: Option<usize>,
    /// Whether nothing in view deploys it, though it is written to be patched by a deployer above it.
    pub lacks_parent: bool,
    /// Whether a chart made it from values that are not complete. What it passes on is then not complete either.
    pub awaits_values: bool,
    /// The unit that its outermost deployer was found in.
    pub root: UnitId,
    /// What shows that this root is only an example, a fixture or the like.
    pub not_deployed: Option<NotDeployed>,
}

impl Deployer {
    pub fn file(&self) -> Arc<Path> {
        self.object.root().place().file
    }

    pub fn unit_id(&self) -> UnitId {
        // Clusters such as `clusters/prod/00` and `clusters/dev/00` need the folders above for their names.
        let holder = self.cluster.ancestors().skip(1).find(|it| it.ends_with("clusters")).or(self.cluster.parent());
        let cluster = crate::vfs::relative(holder.unwrap_or(&self.cluster), &self.cluster).replace('/', "-");
        let (kind, namespace) = (self.object.kind(), self.object.namespace().unwrap_or_default());
        UnitId {
            file: self.file(),
            variant: Some(format!("{cluster}/{kind}/{namespace}/{}", self.object.name()).into()),
        }
    }

    /// The cluster that its objects go to.
    pub fn destination(&self) -> ClusterId {
        let destination = self.tool.destination(&self.object).unwrap_or_default();
        ClusterId { folder: self.cluster.clone(), destination: destination.into() }
    }

    /// A part of it, with each node leading to where it is written.
    pub fn draft(&self, node: Node) -> Draft {
        Draft::thawed(self.object.tree(), node)
    }

    /// [`Self::draft`], unless the field is left out or null.
    pub fn draft_if_set(&self, node: Node) -> Option<Draft> {
        node.is_set().then(|| self.draft(node))
    }
}
