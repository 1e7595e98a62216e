//! Claims, persistent volumes and storage classes.

use super::prelude::*;
use crate::diagnostics::validation::schema::gated;

const SNAPSHOTS: &str = "snapshot.storage.k8s.io";

pub fn access_modes<'a>(cx: &mut Context<'a>, modes: Node<'a>) {
    let is_single_pod = |mode: &Node| mode.text() == "ReadWriteOncePod";
    if let Some(mode) = modes.items().find(is_single_pod)
        && !modes.items().all(|it| is_single_pod(&it) || it.is_unknown())
    {
        cx.conflict(mode, "`ReadWriteOncePod` cannot be combined with other access modes.");
    }
}

fn class_annotation<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let annotation = cx.object.root().at("metadata.annotations").get("volume.beta.kubernetes.io/storage-class");
    if annotation.is_written() && spec == cx.object.spec() {
        let moved = edit::merge(spec, Literal::map([("storageClassName", Literal::of(annotation))]))
            .zip(edit::remove(annotation));
        let moved = match moved {
            Some((set, remove)) if spec.get("storageClassName").is_absent() => [set, vec![remove]].concat(),
            _ => Vec::new(),
        };
        cx.report(&rules::OUTDATED, annotation.key(), "This annotation is deprecated. Use `spec.storageClassName`.")
            .safe_fix("Move it to storageClassName", moved);
    }
}

pub fn claim<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    class_annotation(cx, spec);
    let resources = spec.get("resources");
    if resources.is_map() && resources.at("requests.storage").is_absent() && !spec.tree().is_templated() {
        cx.report(
            &rules::INCOMPLETE,
            resources.at("requests.storage"),
            "A claim needs its size, in `resources.requests.storage`.",
        );
    }
    data_source(cx, spec);
}

fn data_source<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let (mut source, mut reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    let (is_own, nothing) = (spec == cx.object.spec(), spec.get(""));
    if is_own && is_given(reference.get("namespace")) && !cx.has(Gate::CrossNamespaceVolumeDataSource) {
        gated::report(cx, reference, Gate::CrossNamespaceVolumeDataSource);
        reference = nothing;
    }
    let named = text_or(source.get("apiGroup"), "").zip(text_or(source.get("kind"), ""));
    let is_known = matches!(named, None | Some(("", "PersistentVolumeClaim") | (SNAPSHOTS, "VolumeSnapshot")));
    if is_own && !source.is_empty() && reference.is_absent() && !is_known {
        let is_snapshot = source.get("kind").text() == "VolumeSnapshot";
        let advice = match is_snapshot {
            true => format!("A snapshot needs `apiGroup: {SNAPSHOTS}`."),
            false => "It takes only a claim or a snapshot. Use `dataSourceRef` for other kinds.".to_owned(),
        };
        let grouped =
            if is_snapshot { edit::merge(source, Literal::map([("apiGroup", Literal::str(SNAPSHOTS))])) } else { None };
        cx.report(
            &gated::RULE,
            source.key(),
            format!("The server drops this `dataSource`, so the volume comes up empty. {advice}"),
        )
        .fix(format!("Set apiGroup to {SNAPSHOTS}"), grouped.unwrap_or_default());
    }
    if is_own && reference.is_absent() && !is_known {
        source = nothing;
    }
    for node in [source, reference].into_iter().filter(|it| it.is_map()) {
        cx.need(node, "kind", "");
        cx.need(node, "name", "");
        match text_or(node.get("apiGroup"), "") {
            Some("") if is_given(node.get("kind")) => {
                cx.one_of(node.get("kind"), &["PersistentVolumeClaim"], "unless `apiGroup` is set")
            }
            Some("") | None => {}
            Some(_) => cx.expect(node.get("apiGroup"), Format::DnsName),
        }
    }
    let written = |node: Node<'a>| node.is_set().then(|| node.text());
    let differs = |key: &&str| written(source.get(key)) != written(reference.get(key));
    if source.is_map()
        && reference.is_map()
        && source.is_certain()
        && reference.is_certain()
        && ["apiGroup", "kind", "name"].iter().any(differs)
    {
        cx.conflict(source, "`dataSource` and `dataSourceRef` must name the same thing. Keep one.");
    }
}

pub fn persistent_volume<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    const SOURCES: &[&str] = &[
        "csi",
        "hostPath",
        "local",
        "nfs",
        "iscsi",
        "fc",
        "awsElasticBlockStore",
        "azureDisk",
        "azureFile",
        "cephfs",
        "cinder",
        "flexVolume",
        "flocker",
        "gcePersistentDisk",
        "glusterfs",
        "photonPersistentDisk",
        "portworxVolume",
        "quobyte",
        "rbd",
        "scaleIO",
        "storageos",
        "vsphereVolume",
    ];
    class_annotation(cx, spec);
    // The server does not notice a `flexVolume` beside a source that it looks at earlier.
    const EARLIER: &[&str] = &[
        "hostPath",
        "gcePersistentDisk",
        "awsElasticBlockStore",
        "glusterfs",
        "flocker",
        "nfs",
        "rbd",
        "quobyte",
        "cephfs",
        "iscsi",
        "cinder",
        "fc",
    ];
    let is_unnoticed = |key: &str| key == "flexVolume" && EARLIER.iter().any(|it| spec.get(it).is_set());
    cx.choose(spec, &SOURCES.iter().copied().filter(|key| !is_unnoticed(key)).collect::<Vec<_>>(), true);
    if spec.name() == "inlineVolumeSpec" {
        const CONDITION: &str = "in an inline volume";
        cx.need(spec, "csi", CONDITION);
        for key in ["capacity", "claimRef", "nodeAffinity", "storageClassName"] {
            if spec.get(key).is_scalar() || !spec.get(key).is_empty() {
                cx.forbid(spec.get(key), CONDITION);
            }
        }
        for (key, only) in [("persistentVolumeReclaimPolicy", "Retain"), ("volumeMode", "Filesystem")] {
            if is_given(spec.get(key)) {
                cx.one_of(spec.get(key), &[only], CONDITION);
            }
        }
        return;
    }
    for (_, other) in spec.get("capacity").entries().filter(|(name, _)| *name != "storage") {
        cx.forbid(other, "here: a volume's only capacity is `storage`");
    }
    if spec.get("local").is_map() {
        cx.need(spec, "nodeAffinity", "for a local volume");
    }
    if is_given(spec.get("volumeAttributesClassName")) && cx.has(Gate::VolumeAttributesClass) {
        cx.need(spec, "csi", "with `volumeAttributesClassName`");
    }
    let policy = spec.get("persistentVolumeReclaimPolicy");
    if policy.text() == "Recycle" && spec.at("hostPath.path").text() == "/" {
        cx.conflict(policy, "Recycling would wipe the node's root folder.");
    } else if policy.text() == "Recycle" {
        cx.report(
            &rules::OUTDATED,
            policy,
            "`Recycle` is deprecated. Use `Retain`, or dynamic provisioning with `Delete`.",
        );
    }
}

pub fn csi_driver<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let audiences =
        spec.get("tokenRequests").items().filter_map(|it| Some((text_or(it.get("audience"), "")?, it.get("audience"))));
    for (first, again) in repeats(audiences) {
        cx.repeated(first, again, "This audience");
    }
}

pub fn parameters<'a>(cx: &mut Context<'a>, map: Node<'a>) {
    map.entries().for_each(|(_, value)| cx.not_empty(value.key()));
}

pub fn csi_secrets<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    let keys =
        ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"];
    for secret in keys.map(|key| source.get(key)).into_iter().filter(|it| it.is_map()) {
        for (key, format) in [("name", Format::DnsName), ("namespace", Format::DnsLabel)] {
            cx.need(secret, key, "");
            cx.expect(secret.get(key), format);
        }
    }
}

pub fn topologies<'a>(cx: &mut Context<'a>, terms: Node<'a>) {
    for (first, again) in repeats(terms.items().filter(|it| it.is_certain()).map(|it| (it.to_json().to_string(), it))) {
        cx.repeated(first, again, "This topology");
    }
}
