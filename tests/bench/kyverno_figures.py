"""The figure of Kyverno's policies, against the real CLI."""

import json
import re
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from programs import Programs
from table import Row, at_most, ms

POLICIES, OBJECTS = 200, 1_000
KINDS = ["Deployment", "Service", "ConfigMap", "ServiceAccount"]
Json = dict[str, Any]


def rule(number: int) -> tuple[str, Json]:
    """A kind and what is asked of it. No two are alike, and only a container named `bad` breaks any."""
    image = {"key": "{{ element.image }}", "operator": "AnyIn", "value": [f"old-{number}.example.com/*"]}
    each = {"list": "request.object.spec.[initContainers, containers][]", "deny": {"conditions": {"any": [image]}}}
    keys = {"key": "{{ length(keys(request.object.data)) }}", "operator": "GreaterThan", "value": 10 + number}
    ports = f"object.spec.containers.all(c, c.ports.all(p, p.containerPort != {number}))"
    labels = [{"metadata": {"labels": {key: "?*"}}} for key in (f"owner-{number}", "app")]
    return [
        ("Pod", {"pattern": {"spec": {"containers": [{"resources": {"limits": {"memory": f"<={number + 1}Gi"}}}]}}}),
        ("Pod", {"pattern": {"spec": {"containers": [{"(name)": "bad", "image": f"*:v{number}"}]}}}),
        ("Pod", {"foreach": [each]}),
        ("Pod", {"cel": {"expressions": [{"expression": ports}]}}),
        ("Deployment", {"anyPattern": labels}),
        ("Service", {"pattern": {"spec": {"X(externalIPs)": "null", "ports": [{"port": f"!{number + 1000}"}]}}}),
        ("ConfigMap", {"deny": {"conditions": {"all": [keys]}}}),
        ("ServiceAccount", {"pattern": {"metadata": {"name": f"!admin-{number}"}}}),
    ][number % 8]


def policy(number: int) -> Json:
    kind, check = rule(number)
    validate = {"failureAction": "Enforce", "message": "{{ request.object.metadata.name }} is refused"} | check
    rules = [{"name": "rule", "match": {"any": [{"resources": {"kinds": [kind]}}]}, "validate": validate}]
    head = {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": f"policy-{number}"}}
    return head | {"spec": {"rules": rules}}


def manifest(number: int) -> Json:
    kind, name = KINDS[number % len(KINDS)], f"app-{number // len(KINDS)}"
    labels = {"app": name}
    container = {
        "name": "bad" if number == 0 else "web",
        "image": f"registry.example.com/{name}:1.0",
        "ports": [{"containerPort": 8080}],
        "resources": {"requests": {"cpu": "100m"}, "limits": {"memory": "256Mi"}},
    }
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    body = {
        "Deployment": {"apiVersion": "apps/v1", "spec": {"selector": {"matchLabels": labels}, "template": template}},
        "Service": {"spec": {"selector": labels, "ports": [{"port": 80, "targetPort": 8080}]}},
        "ConfigMap": {"data": {"mode": "fast"}},
        "ServiceAccount": {},
    }[kind]
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "shop", "labels": labels}} | body


def timed(command: list[str], root: Path) -> tuple[float, str]:
    """Its processor time and its output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, check=False).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def kyverno(programs: Programs, scratch: Path) -> Iterator[Row]:
    """`check` with all of its rules against `kyverno apply` of Kyverno 1.17, in processor time. One run of each.

    The policies use patterns, `anyPattern`, `deny`, `foreach` and CEL. Half are for Pods, and a quarter of the objects
    are Deployments. Both programs must find the same number of breaches.
    """
    root = scratch / "kyverno"
    root.mkdir(exist_ok=True)
    for name, make, count in (("policies", policy, POLICIES), ("objects", manifest, OBJECTS)):
        (root / f"{name}.yaml").write_text("".join(f"---\n{json.dumps(make(it), indent=1)}\n" for it in range(count)))
    own, report = timed([programs.podsight, "check", "--format", "json"], root)
    other, output = timed([programs.kyverno, "apply", "policies.yaml", "--resource", "objects.yaml"], root)
    found = sum(it["message"].count("is refused") for it in json.loads(report)["diagnostics"])
    if found == 0 or "policy-skipped" in report or not re.search(rf"fail: {found}, warn: 0, error: 0", output):
        raise RuntimeError(f"podsight finds {found} breaches, and Kyverno says: {output[-200:]}")
    yield at_most(f"{POLICIES} policies on {OBJECTS:,} objects", f"{ms(own)}, {ms(other)}", own / other, 0.2)
