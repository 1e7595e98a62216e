#!/usr/bin/env python3
"""Run `podsight pull --cluster` with the real kubectl against a real API server on loopback: pull.py BINARY"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from control_plane import running

import yaml

CLUSTER = """
- {apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: '2', memory: 4Gi, pods: '110'}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}
- {apiVersion: v1, kind: Secret, metadata: {name: hunter2, namespace: shop}}
- {apiVersion: v1, kind: LimitRange, metadata: {name: usual, namespace: shop}, spec: {limits: [{type: Container, default: {cpu: '1'}}]}}
- {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: web-5d9-a, namespace: shop, labels: {app: web}},
   containers: [{name: web, usage: {cpu: 70m}}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: nodes}, rules: [{apiGroups: [''], resources: [nodes], verbs: [list]}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: nodes},
   roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodes}, subjects: [{kind: User, name: reader}]}
"""
MANIFEST = """{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {replicas: 3, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {hostPID: true, containers: [{name: web, image: 'web:1'}]}}}}"""


def main(binary: str) -> None:
    with running() as cluster, tempfile.TemporaryDirectory() as folder:
        assert not cluster.apply(yaml.safe_load(CLUSTER))
        Path(folder, "web.yaml").write_text(MANIFEST)
        Path(folder, "podsight.toml").write_text("[[clusters]]\ncontext = 'c'\n")
        environment = os.environ | {
            "KUBECONFIG": str(cluster.kubeconfig),
            "PODSIGHT_CACHE": f"{folder}/cache",
            "HOME": folder,
        }

        def podsight(*arguments: str) -> subprocess.CompletedProcess[str]:
            return subprocess.run(
                [binary, *arguments], cwd=folder, env=environment, capture_output=True, text=True, check=False
            )

        def rules() -> set[str]:
            return {it["rule"] for it in json.loads(podsight("check", "--format=json").stdout)["diagnostics"]}

        assert rules() == set()
        pulled = podsight("pull", "--cluster")
        assert "(Kubernetes 1.34)" in pulled.stdout and "autoscaling.k8s.io is not served" in pulled.stderr, pulled
        assert rules() == {"not-enough-nodes", "pod-security"}, rules()
        assert "used 70m" in podsight("report", "--output=-").stdout
        assert all("hunter2" not in it.read_text() for it in Path(folder, "cache").rglob("*") if it.is_file())

        cluster.kubeconfig.write_text(cluster.kubeconfig.read_text().replace("{token:", "{as: reader, token:"))
        pulled = podsight("pull", "--cluster", "--context=c")
        assert pulled.returncode == 0 and "skipped limitranges" in pulled.stderr and "1 nodes" in pulled.stderr, pulled
        assert rules() == set()
    print("pull --cluster: agrees")


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
