"""Random objects, from so few values that a random rule is often met and often broken."""

from random import Random
from typing import Any

Json = Any

IMAGES = ["nginx", "nginx:1.27", "nginx:latest", "ghcr.io/acme/web:v2", "registry.example.com/team/api:1.0.3"]
NAMESPACES = ["shop", "shop-dev", "tools"]
LABELS = {"app": ["web", "api"], "team": ["blue", "red", ""], "example.com/tier": ["front", "back"]}
MEMORY = ["64Mi", "512Mi", "1Gi", "1500M"]
CPU = ["100m", "500m", "1", "2"]
NAMESPACE_LABELS = {"shop": {"stage": "prod", "team": "blue"}, "shop-dev": {"stage": "dev"}, "tools": {}}


def some(random: Random, choices: dict[str, list[Json]], share: float = 0.5) -> dict[str, Json]:
    return {key: random.choice(values) for key, values in choices.items() if random.random() < share}


def without_empty(fields: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in fields.items() if value not in ({}, [])}


def security_context(random: Random) -> Json:
    choices = {
        "privileged": [False, False, True],
        "runAsNonRoot": [True, True, False],
        "allowPrivilegeEscalation": [False, False, True],
        "runAsUser": [0, 1000, 65534],
        "capabilities": [{"drop": ["ALL"]}, {"drop": ["ALL"], "add": ["NET_ADMIN"]}, {"add": ["CHOWN", "SYS_TIME"]}],
        "seccompProfile": [{"type": "RuntimeDefault"}, {"type": "Unconfined"}],
    }
    return some(random, choices, random.choice([0, 0.3, 0.8]))


def container(random: Random, name: str) -> Json:
    amounts = {"memory": MEMORY, "cpu": CPU}
    fields = {
        "name": name,
        "image": random.choice(IMAGES),
        "resources": without_empty({"requests": some(random, amounts), "limits": some(random, amounts)}),
        "securityContext": security_context(random),
    }
    optional = {
        "imagePullPolicy": ["Always", "IfNotPresent"],
        "ports": [[{"containerPort": 80}], [{"containerPort": 8080, "hostPort": 8080}, {"containerPort": 9090}]],
        "env": [
            [{"name": "MODE", "value": "fast"}],
            [{"name": "WAIT", "value": "90s"}, {"name": "MODE", "value": "5"}],
        ],
        "args": [["--verbose"], ["--port=80", "--debug"]],
    }
    return without_empty(fields) | some(random, optional, 0.4)


def metadata(random: Random) -> Json:
    annotations = {"example.com/owner": ["ann", "bo"], "timeout": ["30s", "2h"]}
    return without_empty({"labels": some(random, LABELS, 0.6), "annotations": some(random, annotations, 0.4)})


def pod_spec(random: Random) -> Json:
    optional = {
        "initContainers": [[container(random, "setup")]],
        "hostNetwork": [True, False],
        "priorityClassName": ["high", "low"],
        "terminationGracePeriodSeconds": [0, 30, 600],
        "securityContext": [{"runAsNonRoot": True}, {"fsGroup": 2000, "seccompProfile": {"type": "RuntimeDefault"}}],
        "volumes": [
            [{"name": "logs", "hostPath": {"path": "/var/log"}}],
            [{"name": "tmp", "emptyDir": {"medium": "Memory"}}],
        ],
        "tolerations": [[{"key": "gpu", "operator": "Exists"}]],
        "nodeSelector": [{"disk": "ssd"}],
    }
    names = random.sample(["web", "proxy", "agent"], random.choice([1, 1, 2, 3]))
    return {"containers": [container(random, it) for it in names]} | some(random, optional, 0.35)


def resource(random: Random, number: int) -> Json:
    kind = random.choice(["Pod"] * 5 + ["Deployment", "Deployment", "StatefulSet", "CronJob", "Service"])
    own = {"name": f"{random.choice(['web', 'db'])}-{number}", "namespace": random.choice(NAMESPACES)} | metadata(
        random
    )
    template = without_empty({"metadata": metadata(random), "spec": pod_spec(random)})
    api_version, spec = {
        "Pod": ("v1", template["spec"]),
        "Service": ("v1", {"type": random.choice(["ClusterIP", "NodePort"]), "ports": [{"port": 80}]}),
        "CronJob": ("batch/v1", {"schedule": "0 * * * *", "jobTemplate": {"spec": {"template": template}}}),
    }.get(kind, ("apps/v1", {"replicas": random.choice([1, 3]), "template": template}))
    return {"apiVersion": api_version, "kind": kind, "metadata": own, "spec": spec}
