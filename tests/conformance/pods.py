"""What a controller makes of a workload."""

from __future__ import annotations

import copy

from apiserver import Json


def pod_of(workload: Json) -> Json | None:
    """The Pod that a workload's controller would create."""
    spec = workload.get("spec") or {}
    if workload["kind"] == "CronJob":
        spec = spec["jobTemplate"]["spec"]
    elif workload["kind"] not in {
        "Deployment",
        "StatefulSet",
        "DaemonSet",
        "ReplicaSet",
        "ReplicationController",
        "Job",
    }:
        return None
    template = copy.deepcopy(spec["template"])
    for claim in spec.get("volumeClaimTemplates") or []:
        name = ((claim or {}).get("metadata") or {}).get("name")
        volumes = [volume for volume in template["spec"].get("volumes") or [] if volume.get("name") != name]
        template["spec"]["volumes"] = [*volumes, {"name": name, "persistentVolumeClaim": {"claimName": "claim"}}]
    metadata = {key: (template.get("metadata") or {}).get(key) for key in ("labels", "annotations")}
    metadata |= {"name": "pod", "namespace": workload["metadata"].get("namespace")}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
