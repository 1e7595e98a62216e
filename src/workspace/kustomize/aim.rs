//! The schema that a patch is written against, which its `target` decides before anything that it says itself.

use super::Kustomization;
use super::json_patch::pointer;
use super::kustomization::field;
use super::resource::Resource;
use crate::schema::{BuiltInKind, Schema, Type};
use crate::workspace::{File, Scope, Workspace};
use crate::yaml::{Document, Node};

/// The schema of the objects that a patch targets.
#[derive(Clone, Copy)]
pub struct Aim<'a>(Schema<'a>);

impl<'a> Aim<'a> {
    /// `None` for a document that is no patch, or whose target says nothing of its kind.
    pub fn of(workspace: &'a Workspace, file: &'a File, document: &Document) -> Option<Self> {
        let users = workspace.direct_users(file).filter_map(|it| workspace.kustomization_in(it)?.kustomization());
        let mut targets = users.flat_map(|own| targets_of(own, file, document));
        targets.find_map(|target| aimed_at(workspace, file, target, document.tree.root())).map(Self)
    }

    /// The schema of a node in the patch; for a key, that of its value. In a JSON patch only a `value` has one.
    pub fn schema_at(self, node: Node) -> Option<Schema<'a>> {
        let root = node.tree().root();
        if !root.is_seq() {
            return self.0.at(root, node);
        }
        let operation = node.ancestors().find(|it| it.parent() == Some(root))?;
        let value = operation.get("value");
        std::iter::once(node).chain(node.ancestors()).find(|it| *it == value)?;
        let descend = |schema: Schema<'a>, step: &String| match schema.ty() {
            Type::List => schema.item(),
            _ => schema.get(step),
        };
        pointer(operation.get("path").str()?).iter().try_fold(self.0, descend)?.at(value, node)
    }
}

fn targets_of<'a>(own: &'a Kustomization, file: &File, document: &Document) -> Vec<Node<'a>> {
    let entries = ["patches", "patchesJson6902"].into_iter().flat_map(|list| field(own.object.root(), list).items());
    let holds_it = |entry: &Node| {
        let mut inline = own.inline_at(entry.get("patch")).into_iter().flatten();
        own.path_at(entry.get("path")) == Some(file.path()) || inline.any(|it| it.tree.id() == document.tree.id())
    };
    entries.filter(holds_it).map(|entry| entry.get("target")).filter(|target| target.is_map()).collect()
}

fn aimed_at<'a>(workspace: &'a Workspace, file: &'a File, target: Node, patch: Node) -> Option<Schema<'a>> {
    let kinds: Vec<&str> =
        target.get("kind").text().split(['|', '(', ')', '^', '$']).filter(|it| !it.is_empty()).collect();
    let (own_kind, name) = (patch.get("kind").text(), target.get("name").text());
    let fits = |api_version: &str| {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        [("group", group), ("version", version)].iter().all(|(key, own)| ["", own].contains(&target.get(key).text()))
    };
    let is_named = |resource: &Resource| {
        let own_name = resource.metadata().get("name");
        [own_name.text(), own_name.origin().text()].contains(&name)
    };
    let is_targeted = |it: &Resource| {
        fits(it.api_version())
            && if kinds.is_empty() { !name.is_empty() && is_named(it) } else { kinds.contains(&it.kind()) }
    };
    let build = workspace.nearest_build(file)?;
    if let Some((at, _)) =
        build.resources().filter(|(_, it)| is_targeted(it)).min_by_key(|(_, it)| it.kind() != own_kind)
    {
        return Scope::in_build(workspace, build, &build.member(at).object).schema();
    }
    let kind = kinds.iter().min_by_key(|it| **it != own_kind)?;
    let version = build.settings.kubernetes_version;
    let found = BuiltInKind::named(kind).filter(|it| it.versions.contains(version) && fits(it.api_version()));
    // A custom resource may have the name of a built-in kind.
    let stated = patch.get("apiVersion").text();
    let is_foreign = *kind == own_kind && stated.contains('.') && BuiltInKind::find(stated, kind).is_none();
    Some(found.min_by_key(|it| it.api_version() != stated).filter(|_| !is_foreign)?.schema(version))
}
