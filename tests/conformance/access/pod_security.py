"""Pods that differ from a restricted one in a few fields, under every level and the versions that changed one."""

from __future__ import annotations

import copy
import time
from random import Random
from typing import Any

from apiserver import Json
from harness import Api, Tally, findings, gravest, manifest

PREFIX = "pod-security.kubernetes.io/"
VERSIONS = ["latest", *(f"v1.{minor}" for minor in (0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 27, 29, 31, 32, 33, 34, 99))]
PROFILES = [{"type": "Unconfined"}, {"type": "RuntimeDefault"}, {"type": "Localhost", "localhostProfile": "a"}, None]
SYSCTLS = [
    "kernel.msgmax",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.tcp_syncookies",
]
SOURCES = [
    {"hostPath": {"path": "/a"}},
    {"nfs": {"server": "a", "path": "/"}},
    {"emptyDir": {}},
    {"csi": {"driver": "a"}},
    {},
]
SHARED: dict[str, list[Any]] = {
    "securityContext": [None],
    "securityContext/runAsNonRoot": [True, False, None],
    "securityContext/runAsUser": [0, 1000],
    "securityContext/seccompProfile": PROFILES,
    "securityContext/appArmorProfile": PROFILES,
    "securityContext/seLinuxOptions": [
        *({"type": it} for it in ("spc_t", "container_t", "container_engine_t")),
        {"user": "a"},
        {"role": "a"},
        {"level": "s0"},
    ],
}
IN_CONTAINER: dict[str, list[Any]] = {
    **SHARED,
    "securityContext": [None, {"privileged": True}],
    "securityContext/allowPrivilegeEscalation": [True, None],
    "securityContext/procMount": ["Default", "Unmasked"],
    "securityContext/capabilities/add": [["NET_BIND_SERVICE"], ["CHOWN"], ["NET_RAW"], ["chown"]],
    "securityContext/capabilities/drop": [["all"], ["NET_RAW", "ALL"], None],
    "ports": [[{"containerPort": 80, "hostPort": it}] for it in (0, 80)],
    "readinessProbe": [{"tcpSocket": {"port": 80, "host": it}} for it in ("", "db")],
    "lifecycle/preStop/httpGet": [{"port": 80, "host": "db"}],
}
IN_POD: dict[str, list[Any]] = {
    **{f"spec/{path}": values for path, values in SHARED.items()},
    **{f"spec/{key}": [True, False] for key in ("hostNetwork", "hostPID", "hostIPC", "hostUsers")},
    "spec/securityContext/sysctls": [[{"name": it, "value": "1"}] for it in SYSCTLS],
    "spec/volumes": [[{"name": "a", **it}] for it in SOURCES],
    "spec": [
        {
            "os": {"name": "windows"},
            "securityContext": {"runAsNonRoot": True},
            "containers": [{"name": "web", "image": "a:1"}],
        }
    ],
    "metadata/annotations": [
        {key: value}
        for key in ("container.apparmor.security.beta.kubernetes.io/web", "seccomp.security.alpha.kubernetes.io/pod")
        for value in ("unconfined", "runtime/default")
    ],
}


def put(holder: Json, path: str, value: Any) -> None:
    *parents, last = path.split("/")
    for key in parents:
        holder[key] = holder.get(key) or {}
        holder = holder[key]
    holder[last] = copy.deepcopy(value)


def random_pod(random: Random, namespace: str) -> Json:
    def container(name: str) -> Json:
        context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        return {"name": name, "image": "a:1", "securityContext": context}

    containers = [container("web"), container("init")]
    context = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    spec = {"securityContext": context, "containers": containers[:1], "initContainers": containers[1:]}
    pod = manifest("v1", "Pod", "web", namespace, spec=spec)
    for _ in range(random.randint(1, 3)):
        holder, changes = random.choice([(pod, IN_POD), (random.choice(containers), IN_CONTAINER)])
        path = random.choice(list(changes))
        put(holder, path, random.choice(changes[path]))
    return pod


def compare(binary: str, api: Api, random: Random) -> Tally:
    namespaces = []
    for mode in ("enforce", "warn"):
        for level in ("baseline", "restricted"):
            for version in VERSIONS:
                labels = {PREFIX + mode: level, f"{PREFIX}{mode}-version": version}
                namespaces.append(manifest("v1", "Namespace", f"level-{len(namespaces)}", labels=labels))
                api.create(namespaces[-1])
    time.sleep(1)
    cases, expected = [], []
    for _ in range(2500):
        namespace = random.choice(namespaces)
        pod = random_pod(random, namespace["metadata"]["name"])
        reply = api.try_out(pod)
        # A pod that is invalid in itself never reaches Pod Security.
        if reply.status != 422:
            cases.append([namespace, pod])
            is_warned = any("PodSecurity" in it for it in reply.warnings)
            expected.append("error" if reply.status != 201 else "warning" if is_warned else None)
    tally = Tally()
    for case, verdict, found in zip(cases, expected, findings(binary, "pod-security", cases)):
        tally.add(case, verdict, gravest(found))
    return tally


def compare_labels(binary: str, api: Api, _: Random) -> Tally:
    keys = ["enforce", "audit", "warn", "enforce-version", "audit-version", "warn-version", "enforced", "other"]
    values = [
        "",
        "baseline",
        "Baseline",
        "privileged",
        "latest",
        "v1.30",
        "v1.030",
        "1.30",
        "v1.30.1",
        "v2.0",
        "v1.0",
        "v1.500",
    ]
    cases = [[manifest("v1", "Namespace", "labelled", labels={PREFIX + key: it})] for key in keys for it in values]
    tally = Tally()
    for case, found in zip(cases, findings(binary, "pod-security-label", cases)):
        tally.add(
            case,
            None if api.try_out(case[0]).status == 201 else "error",
            "error" if gravest(found) == "error" else None,
        )
    return tally
