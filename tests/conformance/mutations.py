"""Where a manifest can be changed, and the changes that people make."""

from __future__ import annotations

import copy
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from apiserver import Json
from judge import LOADER, Judge, split_documents

import yaml

Steps = tuple[str | int, ...]
DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
BASES = Path(__file__).with_name("bases")
SERVER_SET = {"apiVersion", "kind", "status"}
AUTHORED_METADATA = {"name", "namespace", "labels", "annotations", "finalizers"}
STRINGS = [
    "",
    "Upper_Case",
    "has space",
    "a" * 16,
    "a" * 53,
    "a" * 64,
    "a" * 254,
    "-lead",
    "trail-",
    "1abc",
    "a.b",
    "a/b",
    "a/b/c",
    "/abs",
    "../up",
    "*",
    "*.example.com",
    "192.0.2.1",
    "192.0.2.0/33",
    "80",
    "50%",
    "150%",
    "0%",
    "naïve",
    "a:b",
    "a=b",
    "None",
]
INTEGERS = [-1, 0, 1, 2, 7, 101, 4000, 65536, 100001, 2**31]
QUANTITIES = [
    "128m",
    "1GB",
    "1.5Gi",
    "0",
    "-1",
    "1e3",
    "900Gi",
    "64mi",
    "1K",
    "1k",
    "0.5",
    "1 Gi",
    "1,5Gi",
    "100u",
    ".5",
    0.25,
    3,
]
MAP_KEYS = [
    "plain",
    "Upper_Case",
    "has space",
    "a/b/c",
    "example.com/thing",
    "kubernetes.io/thing",
    "k" * 64,
    "..",
    "gpu",
    "cpu",
    "memory",
]


def dump(obj: Any) -> str:
    return yaml.dump(obj, Dumper=DUMPER, sort_keys=False, allow_unicode=True, width=200)


def show(steps: Steps) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")


def dig(obj: Any, steps: Steps) -> Any:
    for step in steps:
        try:
            obj = obj[step]
        except (KeyError, IndexError, TypeError):
            return None
    return obj


def read_objects(root: Path) -> Iterator[Json]:
    for file in [root] if root.is_file() else sorted(root.rglob("*.y*ml")):
        if "templates" in file.parts or not file.is_file():
            continue
        for text in split_documents(file.read_text(errors="replace")):
            try:
                obj = json.loads(json.dumps(yaml.load(text, LOADER), default=str))
            except (yaml.YAMLError, TypeError):
                continue
            if isinstance(obj, dict) and isinstance(obj.get("kind"), str) and isinstance(obj.get("apiVersion"), str):
                yield obj


class Schemas:
    """The server's OpenAPI types; a `point` names one field of one type."""

    def __init__(self, server: Judge) -> None:
        self.types: dict[str, Json] = {}
        self.kinds: dict[tuple[str, str], str] = {}
        for path in json.loads(server.request("GET", "/openapi/v3")[1])["paths"]:
            if re.fullmatch(r"api/v1|apis/[^/]+/[^/]+", path):
                self.types |= json.loads(server.request("GET", f"/openapi/v3/{path}")[1])["components"].get(
                    "schemas", {}
                )
        for name, schema in self.types.items():
            for gvk in schema.get("x-kubernetes-group-version-kind", []):
                self.kinds[f"{gvk['group']}/{gvk['version']}".lstrip("/"), gvk["kind"]] = name

    def resolve(self, schema: Json, point: str) -> tuple[Json, str]:
        ref = schema.get("$ref") or (schema.get("allOf") or [{}])[0].get("$ref")
        return (self.types[ref.split("/")[-1]], ref.split("/")[-1]) if ref else (schema, point)

    def sites(self, obj: Json) -> Iterator[tuple[str, Steps, Json, bool]]:
        """Each field that `obj` has or could have next: point, path, schema, present."""

        def walk(value: Any, schema: Json, point: str, steps: Steps) -> Iterator[tuple[str, Steps, Json, bool]]:
            schema, name = self.resolve(schema, point)
            children: list[tuple[str, str | int, Json, bool]] = []
            if isinstance(value, list) and "items" in schema:
                children = [(f"{name}[]", index, schema["items"], True) for index in range(len(value))]
            elif isinstance(value, dict) and isinstance(schema.get("additionalProperties"), dict):
                children = [(f"{name}.*", key, schema["additionalProperties"], True) for key in value]
            elif isinstance(value, dict):
                for key, child in schema.get("properties", {}).items():
                    if (
                        key == "status"
                        or (not steps and key in SERVER_SET)
                        or (name.endswith("ObjectMeta") and key not in AUTHORED_METADATA)
                    ):
                        continue
                    # Name rules differ by kind, so each kind's name is a point of its own.
                    owner = obj["kind"] if steps == ("metadata",) and key == "name" else name
                    children.append((f"{owner}.{key}", key, child, key in value))
            for child_point, step, child, present in children:
                yield child_point, (*steps, step), child, present
                if present:
                    yield from walk(value[step], child, child_point, (*steps, step))

        root = self.kinds[obj["apiVersion"], obj["kind"]]
        return walk(obj, self.types[root], root, ())

    def invent(self, schema: Json, rng: random.Random, depth: int = 0) -> Any:
        schema, name = self.resolve(schema, "")
        if "enum" in schema:
            return rng.choice(schema["enum"])
        if name.endswith("Quantity"):
            return rng.choice(["1", "64Mi", "250m"])
        if name.endswith("IntOrString") or schema.get("x-kubernetes-int-or-string"):
            return rng.choice([1, 8080, "http", "25%"])
        if name.endswith("ObjectMeta"):
            return {"labels": {"app": "thing"}}
        match schema.get("type"):
            case "string":
                return rng.choice(["thing", "thing", "/data", "example.com/thing", "192.0.2.1"])
            case "integer" | "number":
                return rng.choice([1, 1, 30, 8080])
            case "boolean":
                return rng.random() < 0.7
            case "array":
                return [self.invent(schema["items"], rng, depth + 1)]
        if isinstance(schema.get("additionalProperties"), dict):
            return {rng.choice(["cpu", "memory", "thing"]): self.invent(schema["additionalProperties"], rng, depth + 1)}
        fields = {
            key: child
            for key, child in schema.get("properties", {}).items()
            if key not in SERVER_SET or key in schema.get("required", [])
        }
        chosen = set(schema.get("required", [])) | ({rng.choice(sorted(fields))} if fields and depth < 4 else set())
        return {key: self.invent(child, rng, depth + 1) for key, child in fields.items() if key in chosen}


def change(
    obj: Json, steps: Steps, schema: Json, present: bool, schemas: Schemas, seen: list[Any], rng: random.Random
) -> None:
    """Make one change at `steps`, of the sort that a person makes by mistake or on purpose."""
    parent, key = dig(obj, steps[:-1]), steps[-1]
    if not present:
        parent[key] = copy.deepcopy(rng.choice(seen)) if seen and rng.random() < 0.5 else schemas.invent(schema, rng)
        return
    value, roll = parent[key], rng.random()
    resolved, name = schemas.resolve(schema, "")
    if roll < 0.12:
        del parent[key]
    elif roll < 0.13 and isinstance(key, str):
        parent[rng.choice([key + "s", key[:-1], key.capitalize()])] = parent.pop(key)
    elif roll < 0.15:
        parent[key] = rng.choice([None, [value], str(value) if isinstance(value, (int, float)) else 8080, True])
    elif roll < 0.28:
        parent[key] = copy.deepcopy(rng.choice(seen)) if seen else schemas.invent(schema, rng)
    elif name.endswith("Quantity"):
        parent[key] = rng.choice(QUANTITIES)
    elif name.endswith("IntOrString"):
        parent[key] = rng.choice(STRINGS + INTEGERS * 2)
    elif isinstance(value, bool):
        parent[key] = not value
    elif isinstance(value, int):
        parent[key] = rng.choice(INTEGERS)
    elif isinstance(value, str):
        near = [value.lower(), value.upper(), value + "x", value + " ", *resolved.get("enum", [])]
        parent[key] = rng.choice(near if rng.random() < (0.8 if "enum" in resolved else 0.25) else STRINGS)
    elif isinstance(value, list) and value and resolved.get("type") == "array":
        parent[key] = rng.choice([[], value + [copy.deepcopy(rng.choice(value))], value + schemas.invent(schema, rng)])
    elif isinstance(value, dict) and value and "additionalProperties" in resolved and roll < 0.9:
        value[rng.choice(MAP_KEYS)] = rng.choice(list(value.values()))
    else:
        parent[key] = {}


def rejection_class(cause: Json, point: str) -> str:
    """One name for all rejections that come from the same check."""
    message = cause["message"]
    if not cause["field"]:
        return "decode: " + ("unknown field" if "unknown field" in message else "wrong type") + f" at {point}"
    field = re.sub(r"\[[^\]]*\]", "[]", cause["field"])
    field = re.sub(r"^spec\.(jobTemplate\.spec\.)?template\.", "", field).replace("initContainers", "containers")
    field = re.sub(r"(liveness|readiness|startup)Probe", "probe", field)
    message = re.sub(
        r'^(Invalid value|Unsupported value|Duplicate value): (\{.*\}|\[.*?\]|"(\\.|[^"])*"|[^:]*)', r"\1", message
    )
    message = re.sub(r'"[^"]*"|\'[^\']*\'|-?\d[\w.]*', "_", message)
    return f"{field}: " + ": ".join(message.split(": ")[:2])[:70]
