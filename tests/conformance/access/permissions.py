"""Roles with one random rule, and whether the server lets their subject do anything that it serves."""

from __future__ import annotations

import itertools
import json
import time
from random import Random

from apiserver import Json
from harness import Api, Tally, findings, manifest

RBAC = "rbac.authorization.k8s.io"
VERBS = ["get", "list", "create", "delete", "patch"]


def served(api: Api) -> list[tuple[str, Json]]:
    """Each resource and subresource, with its group."""
    return [(version.rpartition("/")[0], it) for version, resources in api.resources.items() for it in resources]


def random_rule(random: Random, resources: list[tuple[str, Json]]) -> Json:
    group, resource = random.choice(resources)
    name, other_group = resource["name"], random.choice(resources)[0]
    plural, slash, part = name.partition("/")
    groups = random.choice([[group]] * 5 + [[other_group], [other_group, group], [f"{group or 'core'}/v1"], ["core"]])
    names = random.choice(
        [[name]] * 5 + [["*"], [plural[:-1] + slash + part], [plural.capitalize() + slash + part], [plural[1:], name]]
    )
    verbs = random.choice([[random.choice(VERBS)]] * 4 + [["read"], ["GET"], ["read", "get"]])
    return {"apiGroups": groups, "resources": names, "verbs": verbs}


def is_allowed_anything(api: Api, user: str, rule: Json) -> bool:
    candidates = [
        (group, it)
        for group, it in served(api)
        if group in rule["apiGroups"] and {it["name"], "*"} & set(rule["resources"])
    ]
    for (group, resource), verb in itertools.product(candidates, VERBS):
        plural, _, part = resource["name"].partition("/")
        # A request for a Namespace lies in that namespace.
        namespace = "default" if resource["namespaced"] or plural == "namespaces" else ""
        attributes = {"group": group, "resource": plural, "subresource": part, "verb": verb, "namespace": namespace}
        review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "metadata": {}}
        if json.loads(api.try_out({**review, "spec": {"user": user, "resourceAttributes": attributes}}).body)["status"][
            "allowed"
        ]:
            return True
    return False


def compare(binary: str, api: Api, random: Random) -> Tally:
    # Everybody may ask about themselves, whatever the role says.
    resources = [(group, it) for group, it in served(api) if not it["name"].startswith("self")]
    roles = []
    while len(roles) < 500:
        name, kind, rule = f"role-{len(roles)}", random.choice(["Role", "ClusterRole"]), random_rule(random, resources)
        if rule["resources"] == ["*"] and any(group.startswith("auth") for group in rule["apiGroups"]):
            continue
        roles.append(manifest(f"{RBAC}/v1", kind, name, rules=[rule]))
        api.create(roles[-1])
        reference, subjects = {"apiGroup": RBAC, "kind": kind, "name": name}, [{"kind": "User", "name": name}]
        api.create(manifest(f"{RBAC}/v1", f"{kind}Binding", name, roleRef=reference, subjects=subjects))
    time.sleep(1)
    tally = Tally()
    for role, found in zip(roles, findings(binary, "rbac-grants-nothing", [[it] for it in roles])):
        grants = is_allowed_anything(api, role["metadata"]["name"], role["rules"][0])
        tally.add(role, None if grants else "nothing", "nothing" if found else None)
    return tally
