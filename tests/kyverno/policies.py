"""Random policies about the objects of objects.py."""

import json
from random import Random

from objects import Json, some

# The fields of a container and of a pod's spec, each with patterns for it.
CONTAINER = {
    "image": [
        "*:*",
        "!*:latest",
        "nginx*",
        "ghcr.io/* | registry.example.com/*",
        "?*",
        "*:* & !*:latest",
        "nginx:?.??",
    ],
    "name": ["web", "*", "!proxy", "web|agent"],
    "imagePullPolicy": ["Always", "?*", "*", "!Always", None],
    "resources.limits.memory": ["?*", "<=1Gi", ">512Mi", "64Mi-1Gi", "100Mi!-1Gi", "1024Mi", "!1Gi"],
    "resources.requests.cpu": ["<1", ">=500m", "0.1", "?*", 1, "100m-600m"],
    "securityContext.privileged": [False, "false", "!true", None],
    "securityContext.runAsUser": [">0", 1000, "1000-2000", "0 | 1000", "!0"],
    "securityContext.capabilities.drop": [["ALL"], "ALL"],
    "securityContext.capabilities.add": [["NET_*"], ["!SYS_*"]],
    "ports": [[{"containerPort": ">1024"}], [{"=(hostPort)": 0}], [{"X(hostPort)": "null"}], []],
    "env": [[{"(name)": "WAIT", "value": "<2m"}], [{"name": "MODE"}], [{"(name)": "MODE", "value": ">3"}]],
    "args": [["--*"], "!--debug"],
}
SPEC = {
    "hostNetwork": [False, "false", True],
    "priorityClassName": ["high", "?*", "{{ request.object.metadata.labels.team || 'low' }}"],
    "terminationGracePeriodSeconds": ["<=60", 30, "1-100", ">0"],
    "securityContext.runAsNonRoot": [True],
    "volumes": [[{"X(hostPath)": "null"}], [{"=(hostPath)": {"path": "!/var/*"}}], [{"(name)": "tmp", "emptyDir": {}}]],
    "nodeSelector.disk": ["ssd", "*"],
}
METADATA = [
    {"labels": {"team": "?*"}},
    {"labels": {"example.com/*": "front"}},
    {"=(labels)": {"X(team)": "*"}},
    {"labels": {"(app)": "web", "team": "blue"}},
    {"=(annotations)": {"=(timeout)": "<1h"}},
    {"=(annotations)": {"X(example.com/*)": "*?"}},
    {"(labels)": {"app": "api"}},
    {"labels": {"<(app)": "web"}},
]
KEYS = [
    "request.object.metadata.labels.team",
    "request.object.metadata.labels.team || ''",
    "request.object.metadata.annotations.timeout || '1m'",
    "request.object.spec.containers[].image",
    "request.object.spec.[containers, initContainers][].name",
    "request.object.spec.containers[].ports[].containerPort",
    "request.object.spec.containers[].securityContext.capabilities.add[]",
    "request.object.spec.containers[0].resources.limits.memory || '0'",
    "request.object.spec.containers[?securityContext.privileged] | length(@)",
    "request.object.spec.terminationGracePeriodSeconds || `30`",
    "request.object.spec.hostNetwork || `false`",
    "request.object.spec.volumes[].keys(@)[] || ''",
    "length(request.object.spec.containers)",
    "images.containers.*.registry",
    "images.containers.*.tag",
    "request.namespace",
    "request.operation || 'BACKGROUND'",
]
ELEMENT_KEYS = [
    "element.image",
    "element.name",
    "element.resources.limits.memory || '0'",
    "element.resources.requests.cpu",
    "element.securityContext.capabilities.drop[] || `[]`",
    "element.securityContext.runAsUser || `0`",
    "elementIndex",
]
SCALARS = [
    "blue",
    "",
    "web",
    "shop*",
    "1Gi",
    "512Mi",
    "90s",
    "1h",
    "0",
    "1.2.3",
    "80-8080",
    '["web", "agent"]',
    0,
    1,
    30,
    1.5,
]
LISTS = [["web", "proxy"], ["nginx*"], ["docker.io"], [80, 8080], ["ALL"], ["hostPath", "name"], ["latest", "v?"], []]
OPERATORS = [
    "Equals",
    "NotEquals",
    "AnyIn",
    "AllIn",
    "AnyNotIn",
    "AllNotIn",
    "GreaterThan",
    "GreaterThanOrEquals",
    "LessThan",
    "LessThanOrEquals",
    "DurationGreaterThan",
    "DurationLessThanOrEquals",
]
CEL = [
    "object.spec.containers.all(c, c.image.contains(':') && !c.image.endsWith(':latest'))",
    "object.spec.containers.exists(c, c.resources.limits.memory == '1Gi')",
    "object.spec.containers.all(c, c.securityContext.runAsUser > 0)",
    "object.spec.containers.all(c, c.?securityContext.?privileged.orValue(false) == false)",
    "object.spec.containers.exists_one(c, has(c.ports))",
    "object.spec.containers.all(i, c, i == 0 || c.name != 'web')",
    "(object.spec.containers + object.spec.?initContainers.orValue([])).filter(c, c.image.startsWith('nginx')).size() < 2",
    "object.spec.containers.all(c, quantity(c.?resources.limits.memory.orValue('0')).isLessThan(quantity('1Gi')))",
    "object.spec.containers.map(c, c.name).join(',').matches('^(web|proxy)(,[a-z]+)*$')",
    "object.spec.containers[1].name in ['proxy', 'agent']",
    "has(object.metadata.labels) && 'team' in object.metadata.labels",
    "object.metadata.labels['app'] == 'web'",
    "object.metadata.?labels[?'example.com/tier'].hasValue()",
    "object.metadata.?labels.orValue({}).all(k, !k.contains('/'))",
    "duration(object.metadata.?annotations.timeout.orValue('1m')) < duration('1h')",
    "object.spec.?volumes.optMap(all, all.size()).orValue(0) == 0",
    "!has(object.spec.hostNetwork) || !object.spec.hostNetwork",
    "object.spec.?priorityClassName == optional.of('high')",
    "sets.contains(['web', 'proxy'], object.spec.containers.map(c, c.name))",
    "object.spec.containers[0].image.split(':')[1].lowerAscii() != 'latest'",
    "size(object.spec.containers) * 2 % 4 == 0",
    "request.namespace.startsWith('shop') && request.operation == 'CREATE'",
]
EXCLUSIONS = [
    {"controlName": "Host Namespaces"},
    {"controlName": "HostPath Volumes"},
    {"controlName": "HostPath Volumes", "restrictedField": "spec.volumes[*].hostPath", "values": ["/var/*"]},
    {"controlName": "Seccomp"},
    {"controlName": "Seccomp", "images": ["*"]},
    {"controlName": "Host Ports", "images": ["nginx*"]},
    {"controlName": "Privileged Containers", "images": ["*"]},
    {"controlName": "Capabilities", "images": ["*"]},
    {
        "controlName": "Capabilities",
        "images": ["*"],
        "restrictedField": "spec.containers[*].securityContext.capabilities.add",
        "values": ["NET_*"],
    },
]
RESTRICTED_EXCLUSIONS = [
    {"controlName": "Volume Types"},
    {"controlName": "Running as Non-root"},
    {"controlName": "Running as Non-root", "images": ["*"]},
    {"controlName": "Running as Non-root user", "images": ["*"]},
    {"controlName": "Privilege Escalation", "images": ["*"]},
]
CONTAINER_PATCHES = [
    {"imagePullPolicy": "Always"},
    {"+(imagePullPolicy)": "Never"},
    {"resources": {"requests": {"+(memory)": "100Mi", "+(cpu)": "50m"}}},
    {"securityContext": {"+(runAsNonRoot)": True, "privileged": None}},
    {"env": [{"name": "MODE", "value": "safe"}, {"name": "POD", "value": "\\$(NAME)"}]},
    {"ports": [{"containerPort": 80, "name": "http"}]},
    {"args": ["--quiet"]},
]
SPEC_PATCHES = [
    {"+(priorityClassName)": "normal"},
    {"securityContext": {"+(fsGroup)": 1, "runAsUser": 1000}},
    {"tolerations": [{"key": "spot", "operator": "Exists"}]},
    {"volumes": [{"name": "tmp", "emptyDir": {}}, {"name": "token", "secret": {"secretName": "token"}}]},
    {"volumes": [{"name": "logs", "$patch": "delete"}]},
    {"volumes": [{"(hostPath)": {"path": "/var/*"}, "hostPath": {"type": "Directory"}}]},
    {"containers": [{"name": "agent", "image": "agent:1"}]},
    {"containers": [{"<(image)": "nginx*"}], "imagePullSecrets": [{"name": "hub"}]},
    {"(hostNetwork)": True, "dnsPolicy": "ClusterFirstWithHostNet"},
    {"nodeSelector": {"team": "{{ request.object.metadata.labels.team || 'none' }}"}},
]
OPERATIONS = [
    {"op": "add", "path": "/metadata/labels/example.com~1seen", "value": "yes"},
    {"op": "add", "path": "/spec/tolerations/-", "value": {"key": "spot", "operator": "Exists"}},
    {"op": "add", "path": "/spec/containers/0/env/0", "value": {"name": "FIRST", "value": "1"}},
    {"op": "add", "path": "/spec/securityContext/runAsUser", "value": 1000},
    {"op": "replace", "path": "/spec/containers/0/image", "value": "mirror.example.com/web:1"},
    {"op": "replace", "path": "/spec/priorityClassName", "value": "normal"},
    {"op": "remove", "path": "/spec/nodeSelector"},
    {"op": "remove", "path": "/spec/containers/-1/args"},
    {"op": "copy", "from": "/metadata/name", "path": "/spec/hostname"},
    {"op": "move", "from": "/spec/containers/0", "path": "/spec/containers/-"},
    {"op": "test", "path": "/spec/containers/0/name", "value": "web"},
]
CONFIGURATIONS = [
    "Object{metadata: Object.metadata{labels: {'seen': 'yes'}}}",
    "Object{spec: Object.spec{priorityClassName: object.spec.?priorityClassName.orValue('normal')}}",
    "Object{spec: Object.spec{containers: [Object.spec.containers{name: 'proxy', image: 'proxy:2'}]}}",
    "Object{spec: Object.spec{initContainers: [Object.spec.initContainers{name: 'first', image: 'first:1'}]}}",
    (
        "Object{spec: Object.spec{containers: object.spec.containers.filter(c, c.image.startsWith('nginx')).map(c, "
        "Object.spec.containers{name: c.name, image: 'mirror.example.com/' + c.image})}}"
    ),
    (
        "Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, "
        "env: [Object.spec.containers.env{name: 'MODE', value: 'safe'}]})}}"
    ),
    "Object{spec: Object.spec{tolerations: [Object.spec.tolerations{key: 'spot'}]}}",
    "Object{spec: Object.spec{nodeSelector: {'zone': 'a'}}}",
]
CEL_PATCHES = [
    "[JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('example.com/seen'), value: 'yes'}]",
    "[JSONPatch{op: 'replace', path: '/spec/containers/0/image', value: object.spec.containers[0].image + '-slim'}]",
    "[JSONPatch{op: 'test', path: '/spec/containers/0/name', value: 'web'}, JSONPatch{op: 'remove', path: '/spec/containers/0/image'}]",
    "has(object.spec.tolerations) ? [] : [JSONPatch{op: 'add', path: '/spec/tolerations', value: [dyn({'key': 'spot'})]}]",
]


def anchored(random: Random, key: str, anchors: list[str]) -> str:
    anchor = random.choice(anchors)
    return key if anchor == "plain" else f"{anchor}({key})"


def pattern_of(random: Random, fields: dict[str, list[Json]]) -> Json:
    pattern: Json = {}
    paths = {path.split(".")[0]: path for path in random.sample(list(fields), random.choice([1, 1, 2, 3]))}
    for path in paths.values():
        *above, last = path.split(".")
        value = {anchored(random, last, ["plain"] * 4 + ["=", "=", "", "", "X", "<"]): random.choice(fields[path])}
        for key in reversed(above):
            value = {anchored(random, key, ["plain", "plain", "=", "=", "=", ""]): value}
        pattern |= value
    return pattern


def pattern(random: Random) -> Json:
    spec = pattern_of(random, SPEC) if random.random() < 0.35 else {}
    if not spec or random.random() < 0.4:
        spec[random.choice(["containers"] * 3 + ["^(containers)", "=(initContainers)"])] = [
            pattern_of(random, CONTAINER)
        ]
    return random.choice(
        [{"spec": spec}] * 4 + [{"metadata": random.choice(METADATA)} | it for it in ({}, {"spec": spec})]
    )


def conditions(random: Random, keys: list[str]) -> Json:
    def condition() -> Json:
        operator = random.choice(OPERATORS)
        value = random.choice(LISTS * 2 + SCALARS if operator.endswith("In") else [*SCALARS, True])
        return {"key": f"{{{{ {random.choice(keys)} }}}}", "operator": operator, "value": value}

    groups = random.choice([["any"], ["all"], ["all"], ["any", "all"]])
    return {group: [condition() for _ in range(random.choice([1, 1, 2]))] for group in groups}


def resource_filter(random: Random) -> Json:
    choices = {
        "names": [["web-*"], ["db-?", "web-1"]],
        "namespaces": [["shop*"], ["tools", "shop"]],
        "selector": [
            {"matchLabels": {"app": "w*"}},
            {"matchExpressions": [{"key": "team", "operator": "NotIn", "values": ["red"]}]},
        ],
        "namespaceSelector": [
            {"matchLabels": {"stage": "prod"}},
            {"matchExpressions": [{"key": "stage", "operator": "Exists"}]},
        ],
        "annotations": [{"example.com/*": "a*"}],
        "operations": [["CREATE"], ["UPDATE"]],
    }
    kinds = random.choice([["Pod"]] * 6 + [["v1/Pod"], ["Pod", "Service"], ["apps/v1/Deployment"], ["*Set", "Cron*"]])
    return {"resources": {"kinds": kinds} | some(random, choices, 0.15)}


def matching(random: Random) -> Json:
    """Half of the rules are for all Pods, so that they test what they do."""
    if random.random() < 0.6:
        return {"match": {"any": [{"resources": {"kinds": ["Pod"]}}]}}
    match = {random.choice(["any", "any", "all"]): [resource_filter(random) for _ in range(random.choice([1, 2]))]}
    excluded = random.choice(
        [{"namespaces": ["*-dev"]}, {"names": ["db-*"]}, {"kinds": ["Pod"], "namespaces": ["tools"]}]
    )
    return {"match": match} | some(random, {"exclude": [{"any": [{"resources": excluded}]}]}, 0.4)


def cel_expression(random: Random) -> str:
    left, right = random.sample(CEL, 2)
    return random.choice([left, left, f"({left}) || ({right})", f"({left}) && ({right})", f"!({left})"])


def validation(random: Random) -> Json:
    lists = [
        "request.object.spec.containers",
        "request.object.spec.initContainers",
        "request.object.spec.[containers, initContainers][]",
    ]
    each = random.choice(
        [{"pattern": pattern_of(random, CONTAINER)}, {"deny": {"conditions": conditions(random, ELEMENT_KEYS)}}]
    )
    each |= some(random, {"preconditions": [conditions(random, ELEMENT_KEYS)]}, 0.25)
    ports = {
        "list": "element.ports",
        "deny": {"conditions": conditions(random, ["element.containerPort", "element0.name"])},
    }
    level = random.choice(["baseline", "restricted"])
    exclusions = EXCLUSIONS + (RESTRICTED_EXCLUSIONS if level == "restricted" else [])
    choices = [
        {"anyPattern": [pattern(random), pattern(random)]},
        {"foreach": [{"list": random.choice(lists)} | random.choice([each] * 4 + [{"foreach": [ports]}])]},
        {
            "podSecurity": {
                "level": level,
                "version": "latest",
                "exclude": random.sample(exclusions, random.randrange(len(exclusions))),
            }
        },
        {"cel": {"expressions": [{"expression": cel_expression(random)}]}},
    ]
    return random.choice(
        [{"pattern": pattern(random)}] * 3
        + [{"deny": {"conditions": conditions(random, KEYS)}}] * 3
        + choices
        + choices[1:2]
    )


def mutation(random: Random) -> Json:
    selector = random.choice([{"(name)": "*"}, {"(image)": "nginx*"}, {"(name)": "web"}, {"name": "web"}])
    patch, labels = random.choice(CONTAINER_PATCHES), {"metadata": {"labels": {"+(team)": "none", "seen": "yes"}}}
    each = {"patchStrategicMerge": {"spec": {"containers": [{"name": "{{ element.name }}"} | patch]}}}
    indexed = "- {op: replace, path: '/spec/containers/{{ elementIndex }}/image', value: '{{ image_normalize(element.image) }}'}"
    loop = {"list": "request.object.spec.containers"} | random.choice([each, each, {"patchesJson6902": indexed}])
    return random.choice(
        [
            {"patchStrategicMerge": {"spec": {"containers": [selector | patch]}}},
            {"patchStrategicMerge": {"spec": random.choice(SPEC_PATCHES)} | random.choice([{}, labels])},
            {"patchesJson6902": json.dumps(random.sample(OPERATIONS, random.choice([1, 2])), indent=1)},
            {"foreach": [loop | some(random, {"preconditions": [conditions(random, ELEMENT_KEYS[:3])]}, 0.25)]},
        ]
    )


def cluster_policy(name: str, *rules: Json) -> Json:
    named = [{"name": f"rule-{number}"} | rule for number, rule in enumerate(rules)]
    return {
        "apiVersion": "kyverno.io/v1",
        "kind": "ClusterPolicy",
        "metadata": {"name": name},
        "spec": {"rules": named},
    }


def cel_policy(random: Random, kind: str, name: str, spec: Json) -> Json:
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    selectors = {
        "objectSelector": [{"matchLabels": {"app": "web"}}],
        "namespaceSelector": [{"matchLabels": {"stage": "prod"}}],
    }
    spec = spec | {"matchConstraints": {"resourceRules": [rule]} | some(random, selectors, 0.15)}
    spec |= some(random, {"matchConditions": [[{"name": "only", "expression": random.choice(CEL)}]]}, 0.25)
    api_version = "admissionregistration.k8s.io/v1beta1" if "Admission" in kind else "policies.kyverno.io/v1beta1"
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def validating(random: Random, name: str) -> Json:
    if random.random() < 0.15:
        variables = [{"name": "first", "expression": cel_expression(random)}]
        validations = [{"expression": random.choice(["variables.first", cel_expression(random)])} for _ in range(2)]
        return cel_policy(random, "ValidatingPolicy", name, {"variables": variables, "validations": validations})
    rule = matching(random) | {"validate": validation(random)}
    return cluster_policy(name, rule | some(random, {"preconditions": [conditions(random, KEYS)]}, 0.15))


def mutating(random: Random, name: str) -> Json:
    if random.random() < 0.7:
        return cluster_policy(name, {"match": {"any": [{"resources": {"kinds": ["Pod"]}}]}, "mutate": mutation(random)})
    choices = [{"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": it}} for it in CONFIGURATIONS]
    choices += [{"patchType": "JSONPatch", "jsonPatch": {"expression": it}} for it in CEL_PATCHES]
    return cel_policy(random, "MutatingPolicy", name, {"mutations": random.sample(choices, random.choice([1, 2]))})


def exception(random: Random, policy: Json) -> Json:
    name = policy["metadata"]["name"]
    metadata = {"name": name, "namespace": "tools"}
    if policy["kind"] != "ClusterPolicy":
        conditions_ = [{"name": "only", "expression": "object.metadata.name.startsWith('db')"}]
        spec = {"policyRefs": [{"name": name, "kind": policy["kind"]}], "matchConditions": conditions_}
        return {
            "apiVersion": "policies.kyverno.io/v1beta1",
            "kind": "PolicyException",
            "metadata": metadata,
            "spec": spec,
        }
    rule_names = random.choice([["rule-0"], ["rule-0", "autogen-rule-0"], ["*"]])
    resources = {"kinds": ["Pod", "Deployment"]} | random.choice([{"names": ["db-*"]}, {"namespaces": ["shop*"]}])
    spec = {"exceptions": [{"policyName": name, "ruleNames": rule_names}], "match": {"any": [{"resources": resources}]}}
    condition = {"key": "{{ request.object.metadata.labels.app || '' }}", "operator": "Equals", "value": "web"}
    spec |= some(random, {"conditions": [{"any": [condition]}]}, 0.3)
    if "podSecurity" in policy["spec"]["rules"][0]["validate"]:
        spec["podSecurity"] = random.sample(EXCLUSIONS, 6)
    return {"apiVersion": "kyverno.io/v2", "kind": "PolicyException", "metadata": metadata, "spec": spec}
