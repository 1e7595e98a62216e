use super::examples::object;
use crate::diagnostics::prelude::*;
use crate::kube::GroupKind;

pub static RULE: Rule = Rule {
    id: "claim-volume-mismatch",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A claim that the PersistentVolume in its `volumeName` cannot satisfy.",
    why: "The claim stays Pending, and so does every pod that mounts it.",
    example: Example::file(
        object!("v1", "PersistentVolumeClaim", "  volumeName: disk\n  accessModes: [ReadWriteOnce]\n  resources: {requests: {storage: 20Gi}}"),
        object!("v1", "PersistentVolumeClaim", "  volumeName: disk\n  accessModes: [ReadWriteOnce]\n  resources: {requests: {storage: 10Gi}}"),
    )
    .beside("apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: disk}\nspec: {capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], nfs: {server: nas, path: /}}"),
    check: Check::Object(check),
};

/// The claim's field, the volume's, and what the volume has.
type Mismatch<'a> = (Node<'a>, Node<'a>, String);

fn mismatch<'a>(claim: &'a kube::Object, volume: Node<'a>) -> Option<Mismatch<'a>> {
    let (spec, reserved) = (claim.spec(), volume.get("claimRef"));
    if let Some(holder) = reserved.get("name").str() {
        let elsewhere = claim.namespace().zip(reserved.get("namespace").str()).is_some_and(|(own, other)| own != other);
        let holder_in = format!("{}/{holder}", reserved.get("namespace").text());
        // A volume and a claim that name each other are bound with no further check.
        return (holder != claim.name() || elsewhere).then(|| {
            (
                spec.get("volumeName"),
                reserved.get("name"),
                format!("is reserved for {}", code(holder_in.trim_start_matches('/'))),
            )
        });
    }
    let (request, capacity) = (spec.at("resources.requests.storage"), volume.at("capacity.storage"));
    if Quantity::of(request).zip(Quantity::of(capacity)).is_some_and(|(request, capacity)| request > capacity) {
        return Some((request, capacity, format!("holds only {}", code(capacity.text()))));
    }
    let modes = volume.get("accessModes");
    if let Some(mode) = spec.get("accessModes").items().find(|wanted| !modes.items().any(|it| it.same_value(*wanted))) {
        return Some((
            mode,
            modes,
            format!("offers only {}", phrase::list(modes.items().map(|it| code(it.text())), "and")),
        ));
    }
    // A claim without a class gets the cluster's default one, which may be the volume's.
    let (wanted, class) = (spec.get("storageClassName"), volume.get("storageClassName"));
    if wanted.is_set() && wanted.text() != class.text() {
        let has = if class.text().is_empty() {
            "has no storage class".to_owned()
        } else {
            format!("is of class {}", code(class.text()))
        };
        return Some((wanted, class, has));
    }
    let [wanted, mode] = [spec, volume].map(|it| it.get("volumeMode").str().unwrap_or("Filesystem"));
    let node = if spec.get("volumeMode").is_set() { spec.get("volumeMode") } else { spec.get("volumeName") };
    (wanted != mode).then(|| (node, volume.get("volumeMode"), format!("has the volume mode {}", code(mode))))
}

fn check(cx: &mut Context) {
    let spec = cx.object.spec();
    if cx.object.built_in_kind() != "PersistentVolumeClaim" || !spec.is_certain() || cx.object.is_live() {
        return;
    }
    let Some(name) = spec.get("volumeName").str() else { return };
    let Value::Known(volume) = cx.scope.resolve(GroupKind::built_in("PersistentVolume"), None, name) else { return };
    let has_class_annotation =
        volume.object.root().at("metadata.annotations").get("volume.beta.kubernetes.io/storage-class").is_set();
    if !volume.object.spec().is_certain() || has_class_annotation {
        return;
    }
    if let Some((node, theirs, has)) = mismatch(cx.object, volume.object.spec()) {
        cx.report(&RULE, node, format!("Volume {} {has}, so this claim stays Pending.", code(name)))
            .related(theirs, "in the volume");
    }
}
