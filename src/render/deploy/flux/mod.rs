//! Flux and the Flux Operator: Kustomizations, HelmReleases, FluxInstances and ResourceSets.

mod artifact;
mod chart;
mod installation;
mod instance;
mod kustomization;
mod lifecycle;
mod release;
mod resource_set;
mod sources;
mod values;

use std::path::Path;
use std::sync::Arc;

pub use sources::IGNORE_FILE;
use sources::{SOURCE_GROUP, SYSTEM};

use super::references::BuiltIn;
use super::{Context, Reference, Role, Tool};
use crate::kube::{GroupKind, Object};
use crate::render::{Plan, Reader};
use crate::yaml::Node;

pub struct Flux;

/// The name of the Secret or the ConfigMap that leads a deployer to another cluster.
fn kube_config(deployer: &Object) -> Option<&str> {
    let names = ["kubeConfig.secretRef.name", "kubeConfig.configMapRef.name"].map(|it| deployer.spec().at(it).text());
    names.into_iter().find(|it| !it.is_empty())
}

/// `prod` for `prod-kubeconfig`. Where that name says nothing, as `cluster-kubeconfig` does, each cluster has a namespace.
fn remote_cluster_name(deployer: &Object) -> Option<String> {
    let words =
        kube_config(deployer)?.split('-').filter(|it| !["kubeconfig", "cluster", "remote", "secret"].contains(it));
    let name = Vec::from_iter(words).join("-");
    Some(if name.is_empty() { deployer.effective_namespace().to_owned() } else { name })
}

impl Tool for Flux {
    fn role(&self, object: &Object) -> Option<Role> {
        match (object.group(), object.kind()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Role::Deployer),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Role::Release),
            (instance::GROUP, "FluxInstance" | "ResourceSet") => Some(Role::Deployer),
            (instance::GROUP | artifact::GENERATOR_GROUP, _) => Some(Role::Input),
            (group, _) if group.ends_with(".toolkit.fluxcd.io") || installation::is_controller(object) => {
                Some(Role::Input)
            }
            _ => None,
        }
    }

    fn follow(&self, cx: &Context) -> Plan {
        let mut plan = match cx.deployer.object.kind() {
            "HelmRelease" => lifecycle::added_to(cx, release::plan(cx)),
            "FluxInstance" => instance::plan(cx),
            "ResourceSet" => resource_set::plan(cx),
            _ => lifecycle::added_to(cx, kustomization::plan(cx)),
        };
        plan.environment = remote_cluster_name(&cx.deployer.object);
        plan
    }

    fn references<'a>(&self, deployer: &'a Object) -> Vec<Reference<'a>> {
        let (spec, mut all) = (deployer.spec(), Vec::new());
        for entry in ["sourceRef", "chart.spec.sourceRef", "chartRef"].map(|it| spec.at(it)) {
            let kind = GroupKind::new(SOURCE_GROUP, entry.get("kind").text());
            let built_in = (kind.name == "GitRepository").then_some(BuiltIn { name: SYSTEM, namespace: Some(SYSTEM) });
            let field = if entry.name() == "chartRef" { "chartRef" } else { "sourceRef" };
            all.push(Reference { built_in, ..reference(field, entry, kind, sources::namespace_of(deployer, entry)) });
        }
        for entry in spec.get("inputsFrom").items() {
            let kind = GroupKind::new(instance::GROUP, "ResourceSetInputProvider");
            all.push(Reference {
                can_name_namespace: false,
                ..reference("inputsFrom", entry, kind, deployer.namespace())
            });
        }
        // A ResourceSet may wait for an object of any kind.
        for entry in spec.get("dependsOn").items().filter(|it| it.get("kind").is_absent()) {
            let named = reference("dependsOn", entry, deployer.group_kind(), sources::namespace_of(deployer, entry));
            all.push(Reference { is_input: false, is_awaited: true, consequence: "it waits for ever", ..named });
        }
        for (field, list) in [("valuesFrom", "valuesFrom"), ("substituteFrom", "postBuild.substituteFrom")] {
            for entry in spec.at(list).items() {
                let named =
                    reference(field, entry, GroupKind::built_in(entry.get("kind").text()), deployer.namespace());
                all.push(Reference { can_name_namespace: false, ..named });
            }
        }
        all
    }

    fn folders<'a>(&self, deployer: &'a Object) -> Vec<Node<'a>> {
        let chart = deployer.spec().at("chart.spec.chart");
        match deployer.kind() {
            // The path of a generated artifact does not start at the repository's root.
            "Kustomization" if deployer.spec().at("sourceRef.kind").text() == "ExternalArtifact" => Vec::new(),
            "Kustomization" => vec![deployer.spec().get("path")],
            "FluxInstance" => vec![deployer.spec().at("sync.path")],
            _ if chart.text().contains('/') => vec![chart],
            _ => Vec::new(),
        }
    }

    fn destination(&self, deployer: &Object) -> Option<String> {
        kube_config(deployer).map(|name| format!("{}/{name}", deployer.effective_namespace()))
    }

    fn heeds_source_ignore(&self) -> bool {
        true
    }

    fn file_fields(&self) -> &'static [&'static str] {
        &["valuesFiles"]
    }

    fn own_address<'a>(&self, object: &'a Object) -> Option<&'a str> {
        match object.kind() {
            "GitRepository" if object.name() == SYSTEM => Some(object.spec().get("url").text()),
            "FluxInstance" => Some(object.spec().at("sync.url").text()),
            _ => None,
        }
    }

    fn implied_by(&self, reader: Reader, object: &Object) -> Option<Object> {
        instance::of_release(reader, object)
    }

    /// A patch that only gives every release a label or an interval does not make them all a part of its file.
    fn written_in(&self, deployer: &Object) -> Vec<Arc<Path>> {
        if deployer.kind() != "HelmRelease" {
            return deployer.tree().sources().map(|tree| tree.file().clone()).collect();
        }
        let parts = ["values", "valuesFrom", "postRenderers", "chart", "chartRef"].map(|key| deployer.spec().get(key));
        let nodes = parts.into_iter().flat_map(|it| it.descendants()).chain([deployer.root()]);
        nodes.map(|node| node.origin().tree().file().clone()).collect()
    }
}

fn reference<'a>(
    field: &'static str,
    entry: Node<'a>,
    kind: GroupKind<'a>,
    namespace: Option<&'a str>,
) -> Reference<'a> {
    let name = entry.get("name");
    Reference {
        field,
        name,
        kind,
        namespace,
        can_name_namespace: true,
        is_input: true,
        is_awaited: false,
        is_built_in: name.text() == SYSTEM && namespace.is_none_or(|it| it == SYSTEM),
        built_in: None,
        consequence: "Flux cannot deploy it",
    }
}
