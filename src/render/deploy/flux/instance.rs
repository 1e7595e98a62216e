//! The Flux Operator's FluxInstance, which makes the source and the Kustomization that a cluster starts from.

use std::sync::Arc;

use super::sources::{SOURCE_GROUP, SYSTEM};
use crate::kube::Object;
use crate::render::deploy::Context;
use crate::render::kustomize::Amendments;
use crate::render::{Plan, Reader, Source, Step};
use crate::yaml::{Draft, Extent, Tree};

pub const GROUP: &str = "fluxcd.controlplane.io";

/// The FluxInstance that a release of the chart `flux-instance` makes. Its values are inline, or in a file beside it.
pub fn of_release(reader: Reader, release: &Object) -> Option<Object> {
    if release.kind() != "HelmRelease" || !release.name().starts_with("flux") {
        return None;
    }
    let mut spec = Draft::of(release.tree(), release.spec().at("values.instance"));
    if !spec.is_set() && !release.spec().get("valuesFrom").is_empty() {
        let files = reader.yaml_files_in(release.tree().file().parent()?, |_| true);
        let mut trees = files.iter().flat_map(|it| it.stream.documents()).map(|it| &it.tree);
        let is_values =
            |it: &&Arc<Tree>| ["instance.distribution", "instance.sync"].iter().any(|key| it.root().at(key).is_map());
        let values = trees.find(is_values)?;
        spec = Draft::of(values, values.root().get("instance"));
    }
    if !spec.is_set() {
        return None;
    }
    let mut instance = spec.map();
    instance.set("apiVersion", spec.string(&format!("{GROUP}/v1")));
    instance.set("kind", spec.string("FluxInstance"));
    instance.set("spec", spec);
    let tree = Arc::new(instance.freeze(Extent::Whole));
    Some(Object::new(&tree, tree.root()))
}

pub fn plan(cx: &Context) -> Plan {
    let (deployer, mut plan) = (cx.deployer, cx.empty_plan());
    let Some(sync) = deployer.draft_if_set(deployer.object.spec().get("sync")) else { return plan };
    let map = |entries: &[(&str, Draft)]| {
        let mut map = sync.map();
        for (key, value) in entries.iter().filter(|(_, value)| value.is_set()) {
            map.set(key, value.clone());
        }
        map
    };
    let namespace = deployer.draft(deployer.object.root().at("metadata.namespace"));
    let name = [sync.get("name"), namespace.clone()].into_iter().find(Draft::is_set).unwrap_or(sync.string(SYSTEM));
    let object = |api_version: &str, kind: Draft, spec: Draft| {
        let metadata = map(&[("name", name.clone()), ("namespace", namespace.clone())]);
        map(&[("apiVersion", sync.string(api_version)), ("kind", kind), ("metadata", metadata), ("spec", spec)])
    };

    let kustomization = map(&[
        ("interval", sync.string("10m0s")),
        ("path", sync.get("path")),
        ("prune", sync.unquoted("true")),
        ("sourceRef", map(&[("kind", sync.get("kind")), ("name", name.clone())])),
    ]);
    let mut objects = vec![object("kustomize.toolkit.fluxcd.io/v1", sync.string("Kustomization"), kustomization)];
    if sync.text_of("kind") != "Bucket" {
        let key = if sync.text_of("kind") == "GitRepository" { "name" } else { "tag" };
        let interval = Some(sync.get("interval")).filter(Draft::is_set).unwrap_or(sync.string("1m"));
        let spec = map(&[("interval", interval), ("ref", map(&[(key, sync.get("ref"))])), ("url", sync.get("url"))]);
        objects.push(object(&format!("{SOURCE_GROUP}/v1"), sync.get("kind"), spec));
    }
    plan.sources.push(Source::Objects(objects));

    // The other patches are for the controllers, which are not in view.
    let mut patches = deployer.draft(deployer.object.spec().at("kustomize.patches")).items();
    patches.retain(|it| ["Kustomization", sync.text_of("kind")].contains(&it.peek("target").text_of("kind")));
    if !patches.is_empty() {
        plan.steps
            .push(Step::Kustomize { at: sync, amendments: Box::new(Amendments { patches, ..Amendments::default() }) });
    }
    plan
}
