use std::sync::LazyLock;

use crate::diagnostics::prelude::*;
use crate::schema::{Field, FieldIndex};

pub static RULE: Rule = Rule {
    id: "deprecated-field",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "A field that is still accepted but is on its way out, or already does nothing.",
    why: "Kubernetes keeps the fields of features that it has dropped, so the manifest applies. A Pod with a volume \
          whose driver is gone then never starts.",
    example: Example::pod_spec(
        "containers: [{name: web, image: web:1}]\nvolumes:\n- name: data\n  glusterfs: {endpoints: gluster, path: data}",
        "containers: [{name: web, image: web:1}]\nvolumes:\n- name: data\n  persistentVolumeClaim: {claimName: data}",
    ),
    check: Check::Shared,
};

#[derive(Clone, Copy)]
struct Retirement {
    /// The minor release from which it no longer works.
    ends: u8,
    advice: &'static str,
}

const fn driver(ends: u8) -> Retirement {
    Retirement { ends, advice: "Use a CSI driver" }
}

const RETIRED: &[(&str, Retirement)] = &[
    ("NodeSpec.configSource", Retirement { ends: 24, advice: "Give the kubelet a configuration file" }),
    ("NodeSpec.externalID", Retirement { ends: 13, advice: "Remove it" }),
    ("PersistentVolumeSpec.cephfs", driver(31)),
    ("PersistentVolumeSpec.flocker", driver(25)),
    ("PersistentVolumeSpec.glusterfs", driver(26)),
    ("PersistentVolumeSpec.photonPersistentDisk", driver(16)),
    ("PersistentVolumeSpec.quobyte", driver(25)),
    ("PersistentVolumeSpec.rbd", driver(31)),
    ("PersistentVolumeSpec.scaleIO", driver(22)),
    ("PersistentVolumeSpec.storageos", driver(25)),
    ("Volume.cephfs", driver(31)),
    ("Volume.flocker", driver(25)),
    ("Volume.gitRepo", Retirement { ends: 33, advice: "Clone into an `emptyDir` from an init container" }),
    ("Volume.glusterfs", driver(26)),
    ("Volume.photonPersistentDisk", driver(16)),
    ("Volume.quobyte", driver(25)),
    ("Volume.rbd", driver(31)),
    ("Volume.scaleIO", driver(22)),
    ("Volume.storageos", driver(25)),
];

static INDEX: LazyLock<FieldIndex<Retirement>> = LazyLock::new(|| FieldIndex::new(RETIRED.iter().copied()));

#[inline]
pub fn check(cx: &mut Context, field: Field, value: Node) {
    for entry in INDEX.get(field.schema) {
        if value.str() != Some("") {
            report(cx, value.key(), *entry);
        }
    }
}

#[cold]
fn report(cx: &mut Context, key: Node, Retirement { ends, advice }: Retirement) {
    let fate = if cx.version.since(ends) { "has not worked since" } else { "stops working in" };
    cx.report(&RULE, key, format!("{} is deprecated, and {fate} Kubernetes 1.{ends}. {advice}.", code(key.text())));
}
