//! Deployers: objects that tell a tool such as Flux or Argo CD what to deploy. Each gives a plan.
//!
//! To add a tool, give it a folder with an implementation of [`Tool`], and a line in [`TOOLS`].

mod argo;
mod catalog;
mod conflicts;
mod context;
mod deployer;
mod flux;
mod graph;
pub mod helmfile;
mod naming;
mod reach;
mod references;
mod registry;
mod releases;
mod repository;
pub mod rules;
mod walk;

use std::path::Path;
use std::sync::Arc;

pub use argo::rules::INVALID_APPLICATION;
use context::Context;
use deployer::Deployer;
pub use flux::IGNORE_FILE as SOURCE_IGNORE;
pub use graph::Graph;
use references::Reference;
pub use registry::{Deployers, holds_deployers};
pub use repository::Repositories;

use super::{Plan, Reader};
use crate::kube::Object;
use crate::model::File;
use crate::model::rule::BuildRule;
use crate::yaml::{Draft, Node};

const TOOLS: &[&dyn Tool] = &[&flux::Flux, &argo::ArgoCd, &helmfile::Helmfile];

/// A tool has either objects in a cluster, as Flux does, or files of its own, as helmfile does.
trait Tool: Sync {
    /// What an object is to this tool, if anything.
    fn role(&self, _object: &Object) -> Option<Role> {
        None
    }

    /// What one of its deployers asks for, with its lifecycle.
    fn follow(&self, cx: &Context) -> Plan {
        cx.empty_plan()
    }

    /// Whether a file that is no manifest tells it what to deploy.
    fn is_own_file(&self, _file: &File) -> bool {
        false
    }

    /// The deployers in such a file.
    fn roots_in(&self, _reader: Reader, _file: &Arc<File>) -> Vec<Root> {
        Vec::new()
    }

    /// The other objects that a deployer names.
    fn references<'a>(&self, _deployer: &'a Object) -> Vec<Reference<'a>> {
        Vec::new()
    }

    /// The folders of its repository that a deployer names. They tell where the root of that repository is.
    fn folders<'a>(&self, _deployer: &'a Object) -> Vec<Node<'a>> {
        Vec::new()
    }

    /// The cluster that a deployer's objects go to, where that is not the one that the tool runs in.
    fn destination(&self, _deployer: &Object) -> Option<String> {
        None
    }

    /// What the tool calls the cluster that it runs in.
    fn home_name(&self) -> Option<&'static str> {
        None
    }

    /// Whether the files that `.sourceignore` names are kept from it.
    fn heeds_source_ignore(&self) -> bool {
        false
    }

    /// The names of the fields in which deployers name files that are no manifests, and so must be loaded for them.
    fn file_fields(&self) -> &'static [&'static str];

    /// The rules that only this tool's plans report under.
    fn rules(&self) -> &'static [&'static BuildRule] {
        &[]
    }

    /// The address of the repository that the tool itself is installed from, if this object gives it.
    fn own_address<'a>(&self, _object: &'a Object) -> Option<&'a str> {
        None
    }

    /// An object of its own that a release makes, and that is known without the chart.
    fn implied_by(&self, _reader: Reader, _object: &Object) -> Option<Object> {
        None
    }

    /// The files whose text can change what a deployer builds to.
    fn written_in(&self, deployer: &Object) -> Vec<Arc<Path>> {
        deployer.tree().sources().map(|tree| tree.file().clone()).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It deploys objects, which may be deployers again.
    Deployer,
    /// It installs one chart. That seldom brings what other deployers need, so it is followed last.
    Release,
    /// Deployers refer to it, as they do to a GitRepository.
    Input,
}

/// A deployer that is written in a tool's own file.
struct Root {
    /// The path that stands for its cluster.
    cluster: Arc<Path>,
    environment: String,
    /// It as an object, with a kind and a name for messages.
    object: Draft,
    plan: Box<dyn FnOnce(&Context) -> Plan>,
}

/// The tool that a file without objects belongs to.
fn owner_of(file: &File) -> Option<&'static dyn Tool> {
    TOOLS.iter().find(|tool| tool.is_own_file(file)).copied()
}

pub fn is_tool_file(file: &File) -> bool {
    owner_of(file).is_some()
}

/// The tool that acts on an object, and what the object is to it.
fn tool_of(object: &Object) -> Option<(&'static dyn Tool, Role)> {
    if !object.is_custom() && !matches!(object.built_in_kind(), "ConfigMap" | "Secret" | "Deployment") {
        return None;
    }
    TOOLS.iter().find_map(|tool| Some((*tool, tool.role(object)?)))
}

pub fn all_rules() -> impl Iterator<Item = &'static BuildRule> {
    rules::ALL.iter().chain(TOOLS.iter().flat_map(|tool| tool.rules())).copied()
}

/// Whether an object has others deployed.
pub fn is_deployer(object: &Object) -> bool {
    tool_of(object).is_some_and(|(_, role)| role != Role::Input)
}
