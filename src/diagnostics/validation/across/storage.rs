//! Claims, persistent volumes and storage classes.

use super::prelude::*;

pub fn access_modes<'a>(cx: &mut Context<'a>, modes: Node<'a>) {
    let is_single_pod = |mode: &Node| mode.text() == "ReadWriteOncePod";
    if let Some(mode) =
        modes.items().find(is_single_pod).filter(|_| !modes.items().all(|it| is_single_pod(&it) || it.is_unknown()))
    {
        cx.conflict(mode, "`ReadWriteOncePod` cannot be combined with other access modes.");
    }
}

fn class_annotation<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let annotation = cx.object.root().at("metadata.annotations").get("volume.beta.kubernetes.io/storage-class");
    if annotation.is_written() && spec == cx.object.spec() {
        let moved = edit::merge(spec, Literal::map([("storageClassName", Literal::of(annotation))]))
            .zip(edit::remove(annotation));
        let moved = moved
            .filter(|_| spec.get("storageClassName").is_absent())
            .map(|(set, remove)| [set, vec![remove]].concat());
        cx.report(&rules::OUTDATED, annotation.key(), "This annotation is deprecated. Use `spec.storageClassName`.")
            .fix("Move it to storageClassName", moved.unwrap_or_default());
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
    let (source, reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    // In a claim of its own, a lone `dataSource` of any other kind is dropped unread.
    let is_read = spec != cx.object.spec()
        || reference.is_set()
        || matches!(source.get("kind").text(), "PersistentVolumeClaim" | "VolumeSnapshot");
    for node in [source, reference].into_iter().filter(|it| it.is_map() && (is_read || *it == reference)) {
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
    let differs = |key: &&str| source.get(key).text() != reference.get(key).text();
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
    for (_, other) in spec.get("capacity").entries().filter(|(name, _)| *name != "storage") {
        cx.forbid(other, "here: a volume's only capacity is `storage`");
    }
    if spec.get("local").is_map() {
        cx.need(spec, "nodeAffinity", "for a local volume");
    }
    if is_given(spec.get("volumeAttributesClassName")) && cx.version.since(34) {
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

pub fn driver<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    let name = node.text();
    if !name.is_empty() && (name.len() > 63 || !Format::DnsName.accepts(&name.to_lowercase())) {
        cx.report(
            &rules::INVALID_NAME,
            node,
            "A driver's name is a DNS name of up to 63 characters, such as `disk.csi.example.com`.",
        );
    }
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
