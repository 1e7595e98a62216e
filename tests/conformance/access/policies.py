"""Random ValidatingAdmissionPolicies against random objects, and the form in which a policy sees an object."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from apiserver import Json
from harness import Api, Tally, findings, gravest, manifest

import yaml

ADMISSION = "admissionregistration.k8s.io/v1"
RULE = "admission-policy"
EXPRESSIONS = [
    "has(object.metadata.labels.team)",
    "object.metadata.labels.team == 'shop'",
    "object.metadata.?labels.?team.orValue('') in ['shop', 'bank']",
    "object.metadata.?labels['team'].hasValue() || object.metadata.?labels.app.orValue('') == 'a'",
    "object.metadata.name.matches('^web-[a-c]$')",
    "object.kind != 'Deployment' || object.spec.replicas <= 2",
    "variables.pod.containers.all(c, c.image.startsWith('acme/'))",
    "variables.pod.containers.all(c, c.image.split(':').size() == 2 && !c.image.endsWith(':latest'))",
    "variables.pod.containers.exists(c, c.imagePullPolicy == 'Always')",
    "variables.pod.containers.all(c, has(c.resources.requests) && 'cpu' in c.resources.requests)",
    "variables.pod.containers.all(c, quantity(c.resources.?limits.?cpu.orValue('0')).isLessThan(quantity('1')))",
    "variables.pod.containers.filter(c, has(c.securityContext)).map(c, c.name).size() == 0",
    "!has(variables.pod.hostNetwork)",
    "variables.pod.containers[1].name != ''",
    "namespaceObject.metadata.labels.stage == 'test'",
    "request.operation == 'CREATE' && request.resource.resource == 'pods' && oldObject == null",
]
WITH_PARAMETERS = [
    "variables.pod.containers.all(c, c.image.startsWith(params.data.registry))",
    "size(variables.pod.containers) <= int(params.data.most)",
]


def rules(groups: list[str], resources: list[str], **rest: Any) -> list[Json]:
    return [{"apiGroups": groups, "apiVersions": ["*"], "operations": ["CREATE"], "resources": resources, **rest}]


def bound(name: str, spec: Json, binding: Json) -> list[Json]:
    return [
        manifest(ADMISSION, "ValidatingAdmissionPolicy", name, spec=spec),
        manifest(ADMISSION, "ValidatingAdmissionPolicyBinding", name, spec={"policyName": name, **binding}),
    ]


def random_filter(random: Random) -> Json:
    team = {"key": "team", "operator": random.choice(["In", "NotIn"]), "values": ["shop"]}
    return random.choice(
        [
            {},
            {},
            {"objectSelector": {"matchExpressions": [team]}},
            {"excludeResourceRules": rules(["*"], ["*"], resourceNames=["web-a"])},
            {"excludeResourceRules": rules(["apps"], ["*"], scope=random.choice(["Cluster", "Namespaced"]))},
        ]
    )


def random_setting(random: Random, name: str) -> list[Json]:
    """A namespace, with parameters and a policy that holds only there."""
    resources = random.choice(
        [rules([""], ["pods"]), rules(["apps"], ["deployments"]), rules(["*"], ["pods", "deployments"])]
    )
    spec: Json = {
        "matchConstraints": {"resourceRules": resources, **random_filter(random)},
        "failurePolicy": random.choice(["Fail", "Fail", "Ignore"]),
        "matchConditions": random.choice([[], [], [{"name": "a", "expression": "object.metadata.name != 'web-b'"}]]),
        "variables": [{"name": "pod", "expression": "object.kind == 'Pod' ? object.spec : object.spec.template.spec"}],
    }
    selector = {"matchLabels": {"kubernetes.io/metadata.name": name, **random.choice([{}, {}, {"stage": "test"}])}}
    binding = {
        "validationActions": [random.choice(["Deny", "Warn"])],
        "matchResources": {"namespaceSelector": selector, **random_filter(random)},
    }
    expression = random.choice(EXPRESSIONS + WITH_PARAMETERS)
    spec["validations"] = [{"expression": expression, "messageExpression": "'said of ' + object.kind"}]
    if expression in WITH_PARAMETERS:
        spec["paramKind"] = {"apiVersion": "v1", "kind": "ConfigMap"}
        reference = random.choice(
            [{"name": "limits"}, {"namespace": name, "selector": {"matchLabels": {"for": "policy"}}}]
        )
        binding["paramRef"] = {**reference, "parameterNotFoundAction": "Deny"}
    return [
        manifest("v1", "Namespace", name, labels={"stage": random.choice(["test", "live"])}),
        manifest("v1", "ConfigMap", "limits", name, {"for": "policy"}, data={"registry": "acme/", "most": "1"}),
        *bound(name, spec, binding),
    ]


def random_object(random: Random, namespace: str) -> Json:
    def container(name: str) -> Json:
        extra = random.choice(
            [{}, {"resources": {"limits": {"cpu": random.choice([0.5, 2])}}}, {"securityContext": {}}]
        )
        return {"name": name, "image": random.choice(["acme/a:1", "acme/a", "b:latest"]), **extra}

    name, labels = (
        f"web-{random.choice('abcd')}",
        random.choice([None, {"app": "a"}, {"team": "shop"}, {"team": "ops"}]),
    )
    pod = {"containers": [container(it) for it in "ab"[: random.randint(1, 2)]], "hostNetwork": random.random() < 0.3}
    if random.random() < 0.5:
        return manifest("v1", "Pod", name, namespace, labels, spec=pod)
    template = {"metadata": {"labels": {"app": "a"}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"app": "a"}}, "template": template, **random.choice([{}, {"replicas": 3}])}
    return manifest("apps/v1", "Deployment", name, namespace, labels, spec=spec)


def compare(binary: str, api: Api, random: Random) -> Tally:
    settings = [random_setting(random, f"policy-{number}") for number in range(120)]
    for setting in settings:
        for obj in setting:
            api.create(obj)
    # The server loads policies in the background, and does not say when it has.
    time.sleep(8)
    cases = [[*it, random_object(random, it[0]["metadata"]["name"])] for it in settings for _ in range(8)]
    tally = Tally()
    for case, found in zip(cases, findings(binary, RULE, cases)):
        reply = api.try_out(case[-1])
        is_warned = any("ValidatingAdmissionPolicy" in it for it in reply.warnings)
        expected = "error" if reply.status != 201 else "warning" if is_warned else None
        own = [it for it in found if "its Pods" not in it["message"]]
        said = [" with its message" * ("said of" in str(it)) for it in ([reply.body, reply.warnings], own)]
        tally.add(case[2:], expected and expected + said[0], (level := gravest(own)) and level + said[1])
    return tally


def facts(path: str, written: Any, stored: Any) -> Iterator[str]:
    """Expressions that hold of the stored object: each value, and that what was dropped is not there."""
    if isinstance(stored, dict):
        written = written if isinstance(written, dict) else {}
        for key in stored.keys() | written.keys():
            if re.fullmatch(r"\w+", key):
                if key in stored:
                    yield f"'{key}' in {path}"
                    yield from facts(f"{path}['{key}']", written.get(key), stored[key])
                # Any other value is dropped by a closed feature gate, which has a finding of its own.
                elif not written[key]:
                    yield f"!('{key}' in {path})"
    elif isinstance(stored, list):
        for index, item in enumerate(stored):
            yield from facts(f"{path}[{index}]", written[index] if index < len(written or []) else None, item)
    else:
        yield f"{path} == {json.dumps(stored)}"


def compare_defaults(binary: str, api: Api, _: Random) -> Tally:
    """What is true of an object that the server has accepted must not be reported, and `false` must be."""
    texts = [it.read_text() for it in sorted(Path(__file__).parents[1].glob("bases/*.yaml"))]
    objects = [json.loads(json.dumps(it, default=str)) for text in texts for it in yaml.safe_load_all(text) if it]
    claims, cases = [], []
    for obj in filter(api.collection, objects):
        reply = api.try_out(obj)
        if reply.status != 201 or "AdmissionPolicy" in obj["kind"] or "Review" in obj["kind"]:
            continue
        stored = json.loads(reply.body)
        true = [it for key in stored.keys() - {"status"} for it in facts(f"object.{key}", obj.get(key), stored[key])]
        validations = [{"expression": it, "message": f"fact {number};"} for number, it in enumerate(["false", *true])]
        resource = str(api.collection(obj)).rsplit("/", 1)[1]
        spec = {"matchConstraints": {"resourceRules": rules(["*"], [resource])}, "validations": validations}
        claims.append(["false", *true])
        cases.append([*bound("facts", spec, {"validationActions": ["Deny"]}), obj])
    tally = Tally()
    for case, expressions, found in zip(cases, claims, findings(binary, RULE, cases)):
        broken = {int(number) for it in found for number in re.findall(r"fact (\d+);", it["message"])}
        for number, expression in enumerate(expressions):
            tally.add(
                [case[-1]["kind"], expression], None if number else "false", "false" if number in broken else None
            )
    return tally
