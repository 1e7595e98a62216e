"""Small clusters with workloads near the edge of what fits. Each has a namespace and nodes of its own."""

from __future__ import annotations

import json
from random import Random
from typing import Any

Json = dict[str, Any]
HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NAMES = ["web", "api", "db"]


class Case:
    def __init__(self, number: int, random: Random) -> None:
        self.random, self.name = random, f"case-{number}"
        # Other cases' nodes lack this label, and so are in no zone.
        self.zone = f"example.com/zone-{number}"
        self.objects: list[Json] = []
        self.topic = random.choice(["room", "room", "terms", "terms", "terms", "quota", "quota", "budget", "hpa"])
        getattr(self, self.topic)()

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, *options: Any) -> Any:
        return self.random.choice(options)

    def add(self, version: str, kind: str, name: str, **rest: Any) -> Json:
        is_global = kind in ("Node", "RuntimeClass")
        metadata = {"name": f"{self.name}-{name}"} if is_global else {"name": name, "namespace": self.name}
        self.objects.append({"apiVersion": version, "kind": kind, "metadata": metadata, **rest})
        return self.objects[-1]

    def nodes(self, count: int, cpus: tuple[str, ...] = ("32",), are_odd: bool = False) -> None:
        for nth in range(count):
            size = {"cpu": self.pick(*cpus), "memory": f"{self.pick(2, 4) if are_odd else 64}Gi", "pods": "110"}
            node = self.add("v1", "Node", f"n{nth}", spec={}, status={"allocatable": size})
            labels = {HOSTNAME: node["metadata"]["name"], "kubernetes.io/os": "linux", "case": self.name}
            node["metadata"]["labels"] = labels | {"disk": self.pick("ssd", "ssd", "hdd")}
            if not are_odd or self.chance(0.9):
                node["metadata"]["labels"][self.zone] = self.pick("a", "b", "c")
            if are_odd and nth and self.chance(0.2):
                node["spec"] = self.pick(
                    {"taints": [{"key": "special", "effect": "NoSchedule"}]}, {"unschedulable": True}
                )
            # A real cluster's node controller, which does not run here, taints a node that is cordoned.
            if node["spec"].get("unschedulable"):
                node["spec"]["taints"] = [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]
            if are_odd and self.chance(0.1):
                size["pods"] = "3"

    def workload(self, kind: str, name: str, replicas: int = 1, labels: Json | None = None, **requests: str) -> Json:
        """Returns the spec of its pods."""
        labels = labels or {"app": name}
        container = {"name": "main", "image": "main:1", "resources": {"requests": requests}}
        pod: Json = {"nodeSelector": {"case": self.name}, "containers": [container]}
        metadata = {"labels": labels | {"all": "yes"}}
        template = {"metadata": metadata, "spec": pod}
        if kind == "Pod":
            self.add("v1", kind, name, spec=pod)["metadata"] |= metadata
        elif kind == "Job":
            pod["restartPolicy"] = "Never"
            self.add("batch/v1", kind, name, spec={"parallelism": replicas, "template": template})
        else:
            spec: Json = {"selector": {"matchLabels": labels}, "template": template}
            spec |= {} if kind == "DaemonSet" else {"replicas": replicas}
            if kind == "Deployment" and self.chance(0.4):
                spec["strategy"] = self.pick(
                    {"type": "Recreate"}, *({"rollingUpdate": {"maxUnavailable": it}} for it in (0, 1, 1))
                )
            if kind == "StatefulSet" and self.chance(0.3):
                spec["podManagementPolicy"] = "Parallel"
            self.add("apps/v1", kind, name, spec=spec)
        return pod

    def sandbox(self, pod: Json) -> None:
        if not any(it["kind"] == "RuntimeClass" for it in self.objects):
            scheduling = self.pick(
                {"tolerations": [{"key": "special", "operator": "Exists"}]}, {"nodeSelector": {"disk": "ssd"}}
            )
            self.add(
                "node.k8s.io/v1",
                "RuntimeClass",
                "box",
                handler="box",
                overhead={"podFixed": {"cpu": "250m"}},
                scheduling=scheduling,
            )
        pod["runtimeClassName"] = f"{self.name}-box"

    def room(self) -> None:
        self.nodes(self.random.randint(1, 4), ("1", "2", "2", "4"), are_odd=True)
        kinds = [self.pick("Deployment", "Deployment", "StatefulSet", "DaemonSet", "Pod", "Job") for _ in NAMES]
        for name, kind in list(zip(NAMES, kinds, strict=True))[: self.random.randint(1, 3)]:
            requests = {
                "cpu": self.pick("200m", "500m", "500m", "700m", "1"),
                "memory": self.pick("256Mi", "512Mi", "1Gi"),
            }
            is_second_job = kind == "Job" and any(it["kind"] == kind for it in self.objects)
            pod = self.workload(
                "Pod" if is_second_job else kind, name, 1 if kind == "Job" else self.random.randint(1, 4), **requests
            )
            if self.chance(0.15):
                self.sandbox(pod)
            if self.chance(0.15):
                pod["nodeSelector"]["disk"] = "ssd"
            if self.chance(0.2):
                pod["hostNetwork"] = self.chance(0.5)
                port = {"containerPort": self.pick(80, 81), "protocol": self.pick("TCP", "TCP", "UDP")}
                pod["containers"][0]["ports"] = [port if pod["hostNetwork"] else port | {"hostPort": 80}]

    def terms(self) -> None:
        self.nodes(self.random.randint(2, 5), ("2", "4"), are_odd=True)
        names = NAMES[: self.random.randint(1, 2)]
        for name in names:
            pod = self.workload(
                self.pick("Deployment", "Deployment", "StatefulSet"),
                name,
                self.random.randint(1, 4),
                cpu=self.pick("100m", "500m"),
            )
            for kind in self.random.sample(["podAntiAffinity", "podAffinity", "spread"], self.pick(1, 1, 1, 2)):
                labels = self.pick(*[{"app": name}] * 3, {"app": self.pick(*names)}, {"all": "yes"})
                term = {"topologyKey": self.pick(HOSTNAME, self.zone), "labelSelector": {"matchLabels": labels}}
                if self.chance(0.15) and kind != "podAffinity":
                    term["matchLabelKeys"] = ["pod-template-hash"]
                if kind == "spread":
                    term |= {"maxSkew": self.pick(1, 1, 2), "whenUnsatisfiable": "DoNotSchedule"}
                    term |= self.pick({}, {}, {"minDomains": 3}, {"nodeTaintsPolicy": "Honor"})
                    pod["topologySpreadConstraints"] = [term]
                else:
                    term |= (
                        self.pick({}, {}, {}, {"namespaces": [self.name]}, {"namespaces": ["other"]})
                        if kind == "podAntiAffinity"
                        else {}
                    )
                    pod.setdefault("affinity", {})[kind] = {REQUIRED: [term]}

    def quota(self) -> None:
        self.nodes(self.random.randint(1, 3))
        limits = {
            "pods": ["3", "5", "8"],
            "requests.cpu": ["1", "2", "3"],
            "memory": ["1Gi", "2Gi", "4Gi"],
            "requests.storage": ["25Gi", "60Gi"],
            "persistentvolumeclaims": ["2", "4"],
            "fast.storageclass.storage.k8s.io/requests.storage": ["15Gi"],
            "services": ["1", "2"],
            "services.nodeports": ["1", "2"],
            "count/deployments.apps": ["1", "2"],
            "count/deployment.apps": ["0"],
            "configmaps": ["2", "3"],
        }
        hard = {key: self.pick(*limits[key]) for key in self.random.sample(sorted(limits), 3)}
        self.add("v1", "ResourceQuota", "team", spec={"hard": hard})
        for name in NAMES[: self.random.randint(1, 3)]:
            kind = self.pick("Deployment", "Deployment", "StatefulSet", "StatefulSet", "DaemonSet", "Job", "Pod")
            pod = self.workload(
                kind, name, self.random.randint(1, 3), cpu=self.pick("250m", "500m"), memory=self.pick("256Mi", "512Mi")
            )
            if kind == "StatefulSet":
                claim = {
                    "accessModes": ["ReadWriteOnce"],
                    "resources": {"requests": {"storage": "10Gi"}},
                    "storageClassName": self.pick("fast", "slow"),
                }
                self.objects[-1]["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
            if self.chance(0.15):
                self.sandbox(pod)
            if self.chance(0.4):
                self.add(
                    "v1", "Service", name, spec={"type": self.pick("ClusterIP", "NodePort"), "ports": [{"port": 80}]}
                )
            if self.chance(0.4):
                self.add("v1", "ConfigMap", name)

    def budget(self) -> None:
        self.nodes(self.random.randint(1, 3))
        for name in NAMES[: self.random.randint(1, 2)]:
            self.workload(
                self.pick("Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"),
                name,
                self.random.randint(1, 4),
            )
        limit = self.pick(
            {},
            *({"minAvailable": it} for it in (0, 1, 2, 3, "50%", "80%", "100%")),
            *({"maxUnavailable": it} for it in (0, 1, 1, "10%")),
        )
        selector = {"matchLabels": self.pick({"app": "web"}, {"all": "yes"})}
        self.add("policy/v1", "PodDisruptionBudget", "web", spec={"selector": selector, **limit})

    def hpa(self) -> None:
        self.nodes(self.random.randint(1, 2), ("2", "32", "32"))
        self.autoscaled("web", {"app": "web"})
        other = self.pick(None, None, "Job", "Deployment", "autoscaled")
        labels = {"app": self.pick("web", "web", "api"), "role": "api"}
        if other == "autoscaled":
            self.autoscaled("api", labels, is_small=True)
        elif other:
            self.workload(other, "api", 1, labels, **self.pick({}, {"cpu": "10m"}))
            self.make_busy()

    def autoscaled(self, name: str, labels: Json, is_small: bool = False) -> None:
        kind, sizes = (
            self.pick("Deployment", "StatefulSet"),
            ["10m"] if is_small else ["100m", "100m", "700m", "700m", "0"],
        )
        self.workload(kind, name, 1, labels, **self.pick({}, *({"cpu": it} for it in sizes * 2)))
        del self.objects[-1]["spec"]["replicas"]
        self.make_busy()
        target = {"apiVersion": "apps/v1", "kind": self.pick(kind, kind, kind.lower()), "name": name}
        self.add(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            name,
            spec={"scaleTargetRef": target, "maxReplicas": self.pick(2, 4)},
        )

    def make_busy(self) -> None:
        """Has the last workload's pods use so much that an autoscaler goes to its maximum."""
        self.objects[-1]["spec"]["template"]["metadata"]["annotations"] = {
            "cluster.test/usage": json.dumps({"main": {"cpu": "8"}})
        }
