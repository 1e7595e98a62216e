//! The files that a test names, and the cluster that they stand for.

use std::sync::Arc;

use super::format;
use crate::kube::{GroupKind, Object, group_of};
use crate::model::{File, TestFailure};
use crate::phrase::code;
use crate::policy::{Cluster, Doubt, Policy, Stop, Value};
use crate::render::kustomize::joined;
use crate::schema::BuiltInKind;
use crate::vfs::Entry;
use crate::workspace::Workspace;
use crate::yaml::{DocId, Node, Tree};

pub struct Resource {
    pub object: Arc<Object>,
    pub value: Value,
}

pub struct Inputs<'a> {
    workspace: &'a Workspace,
    /// With their bindings, in the order in which they are named.
    pub policies: Vec<Arc<Policy>>,
    pub exceptions: Vec<Arc<Policy>>,
    pub resources: Vec<Resource>,
    /// The contents of the file of `variables`, or of `values`.
    pub values: Value,
    pub user: Value,
    /// What policies can look up.
    objects: Vec<Value>,
    images: Value,
    /// The documents of all these.
    trees: Vec<Arc<Tree>>,
}

/// Nothing in a test's files is a placeholder.
fn literal(node: Node) -> Value {
    Value::read(node, &|_| false)
}

/// The YAML file at the path that `entry` has, or those in that folder.
fn files_at(workspace: &Workspace, entry: Node) -> Result<Vec<Arc<File>>, TestFailure> {
    let fail = |problem: &str| TestFailure::new(entry.mark(), format!("{} {problem}", code(entry.text())));
    if entry.text().contains("://") {
        return Err(TestFailure::new(entry.mark(), "podsight reads nothing from a network. Name a file here."));
    }
    let own = entry.tree().file();
    let path = joined(own.parent().unwrap_or(own), entry.text());
    let files = match workspace.entry(&path) {
        Entry::Folder => workspace.reader().yaml_files_in(&path, |it| !it.ends_with(super::FILE_NAME)),
        _ => vec![workspace.reader().yaml_file(&path).ok_or_else(|| fail("cannot be read."))?],
    };
    for document in files.iter().flat_map(|it| it.stream.documents()) {
        if let Some(error) = document.tree.errors().first() {
            return Err(TestFailure::new(document.tree.place(error.span), &error.message));
        }
    }
    Ok(files)
}

/// A field has a path or a list of them.
fn paths_in(field: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    field.items().chain(field.is_scalar().then_some(field))
}

/// The objects in the files that a field names.
fn objects_at(workspace: &Workspace, field: Node) -> Result<Vec<Arc<Object>>, TestFailure> {
    let mut objects = Vec::new();
    for entry in paths_in(field) {
        objects.extend(files_at(workspace, entry)?.iter().flat_map(|it| it.objects()).cloned());
    }
    Ok(objects)
}

/// Those in the files of a field that names resources, where each document must be one.
fn resources_at(workspace: &Workspace, field: Node) -> Result<Vec<Resource>, TestFailure> {
    for entry in paths_in(field) {
        let files = files_at(workspace, entry)?;
        let mut roots = files.iter().flat_map(|it| it.stream.documents()).map(|it| it.tree.root());
        if let Some(failure) = roots.find_map(format::resource_mistake) {
            return Err(failure);
        }
    }
    Ok(objects_at(workspace, field)?.into_iter().map(Resource::new).collect())
}

fn policies_at(workspace: &Workspace, field: Node) -> Result<Vec<Arc<Policy>>, TestFailure> {
    let objects = objects_at(workspace, field)?;
    match objects.iter().find_map(|it| format::policy_mistake(it)) {
        Some(failure) => Err(failure),
        None => Ok(objects.iter().filter_map(|it| workspace.policy(it)).collect()),
    }
}

/// The first document of the file that a field names, which is of `kind`. Null if it names none.
fn document_at(workspace: &Workspace, field: Node, kind: &str) -> Result<Value, TestFailure> {
    let files = if field.is_scalar() { files_at(workspace, field)? } else { Vec::new() };
    let mut roots = files.iter().flat_map(|it| it.stream.documents()).map(|it| it.tree.root());
    let Some(root) = roots.find(|it| it.is_map()) else { return Ok(Value::default()) };
    match format::mistakes(root, kind).into_iter().next() {
        Some(failure) => Err(failure),
        None => Ok(literal(root)),
    }
}

impl Resource {
    /// Kyverno puts every object that names no namespace into `default`, whatever its kind.
    fn new(object: Arc<Object>) -> Self {
        let mut value = literal(object.root());
        if value.at("metadata.namespace").is_empty() {
            value.set_at(&["metadata", "namespace"], "default".into());
        }
        Self { object, value }
    }

    pub fn namespace(&self) -> &str {
        self.value.at("metadata.namespace").text()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|it| (it.object.api_version(), it.object.kind(), it.namespace(), it.object.name()));
        own == others
    }
}

impl<'a> Inputs<'a> {
    pub fn load(workspace: &'a Workspace, test: Node) -> Result<Self, TestFailure> {
        let (mut exceptions, policies): (Vec<_>, Vec<_>) =
            policies_at(workspace, test.get("policies"))?.into_iter().partition(|it| it.kind.is_exception());
        exceptions.extend(policies_at(workspace, test.get("exceptions"))?);
        let mut resources: Vec<Resource> = Vec::new();
        for resource in resources_at(workspace, test.get("resources"))? {
            if !resources.iter().any(|it| it.is_same(&resource)) {
                resources.push(resource);
            }
        }
        let context = document_at(workspace, test.get("context"), "Context")?;
        let mut objects = context.at("spec.resources").items().to_vec();
        for listing in objects_at(workspace, test.get("clusterResources"))? {
            objects.extend(listing.spec().get("resources").items().map(literal));
        }
        objects.extend(resources_at(workspace, test.get("paramResources"))?.into_iter().map(|it| it.value));
        let values = if test.get("values").is_map() {
            literal(test.get("values"))
        } else {
            document_at(workspace, test.get("variables"), "Values")?
        };
        let user = document_at(workspace, test.get("userinfo"), "UserInfo")?;
        let mut trees = Vec::new();
        for key in ["resources", "paramResources", "clusterResources", "context", "variables"] {
            for entry in paths_in(test.get(key)) {
                let files = files_at(workspace, entry)?;
                trees.extend(files.iter().flat_map(|it| it.stream.documents()).map(|it| it.tree.clone()));
            }
        }
        Ok(Self {
            workspace,
            trees,
            policies,
            exceptions,
            resources,
            values,
            user,
            objects,
            images: context.at("spec.images").clone(),
        })
    }

    /// The objects in the files that a field of an expected result names.
    pub fn resources_at(&self, field: Node) -> Result<Vec<Resource>, TestFailure> {
        resources_at(self.workspace, field)
    }

    /// Null if the values have no such Namespace.
    pub fn namespace(&self, name: &str) -> Value {
        let whole = self.values.get("namespaces").items().iter().find(|it| it.at("metadata.name").text() == name);
        let labelled = self.values.get("namespaceSelector").items().iter().find(|it| it.get("name").text() == name);
        let made = || Some(Value::map([("metadata", labelled?.clone())]));
        let in_cluster = || self.objects(GroupKind::built_in("Namespace"), "", Some(name)).pop();
        whole.cloned().or_else(made).or_else(in_cluster).unwrap_or_default()
    }
}

impl Cluster for Inputs<'_> {
    fn objects(&self, kind: GroupKind, namespace: &str, name: Option<&str>) -> Vec<Value> {
        let is_meant = |it: &&Value| {
            let own_namespace = it.at("metadata.namespace").text();
            GroupKind::new(group_of(it.get("apiVersion").text()), it.get("kind").text()) == kind
                && (own_namespace == namespace
                    || own_namespace.is_empty()
                    || namespace.is_empty()
                    || kind.is_namespaced() == Some(false))
                && name.is_none_or(|name| it.at("metadata.name").text() == name)
        };
        self.objects.iter().filter(is_meant).cloned().collect()
    }

    fn tree(&self, id: DocId) -> Option<Arc<Tree>> {
        self.trees.iter().find(|it| it.id() == id).cloned()
    }

    fn is_mocked(&self) -> bool {
        true
    }

    fn kind_of(&self, resource: &str) -> Option<String> {
        let mut own = self.objects.iter().map(|it| it.get("kind").text());
        let built_in = || BuiltInKind::with_resource(resource).next().map(|it| it.name());
        own.find(|kind| BuiltInKind::plural(kind) == resource).or_else(built_in).map(str::to_owned)
    }

    fn image(&self, reference: &str) -> Result<Value, Stop> {
        let found = self.images.items().iter().find(|it| it.get("image").text() == reference);
        found.cloned().ok_or(Doubt::Registry.into())
    }
}
