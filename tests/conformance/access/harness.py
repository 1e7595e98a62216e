"""What the comparisons in this folder share: asking podsight and the server about the same objects."""

from __future__ import annotations

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apiserver import ApiServer, Json, Reply

VERSION = "1.34"


@dataclass
class Tally:
    cases: int = 0
    refused: int = 0
    disagreements: list[str] = field(default_factory=list)

    def add(self, case: Any, expected: str | None, found: str | None) -> None:
        self.cases += 1
        self.refused += expected is not None
        if expected != found:
            self.disagreements.append(f"expected {expected}, found {found}: {json.dumps(case)}")

    def report(self, topic: str) -> bool:
        print(*self.disagreements[:30], sep="\n", end="\n" if self.disagreements else "")
        print(
            f"{topic}: {self.cases} cases, {self.refused} of them to be reported, {len(self.disagreements)} disagreements"
        )
        return not self.disagreements and 0 < self.refused < self.cases


def findings(binary: str, rule: str, cases: list[list[Json]], version: str = VERSION) -> list[list[Json]]:
    """The diagnostics of one rule for each case, which is a set of objects that are deployed together."""
    with tempfile.TemporaryDirectory() as folder:
        for number, objects in enumerate(cases):
            Path(folder, f"{number}.yaml").write_text("\n---\n".join(json.dumps(it) for it in objects))
        flags = ["--isolated", "--kubernetes-version", version, "--min-severity", "info", "--format", "json"]
        output = subprocess.run([binary, "check", *flags], cwd=folder, stdout=subprocess.PIPE, check=False).stdout
    found: list[list[Json]] = [[] for _ in cases]
    for diagnostic in json.loads(output)["diagnostics"]:
        if diagnostic["rule"] == rule:
            found[int(Path(diagnostic["file"]).stem)].append(diagnostic)
    return found


def gravest(diagnostics: list[Json]) -> str | None:
    return next(
        (level for level in ("error", "warning", "info") if any(it["severity"] == level for it in diagnostics)), None
    )


class Api:
    def __init__(self, server: ApiServer) -> None:
        self.server = server
        groups = [version["groupVersion"] for it in server.get("/apis")["groups"] for version in it["versions"]]
        self.resources = {version: server.get(root_of(version))["resources"] for version in ["v1", *groups]}

    def collection(self, obj: Json) -> str | None:
        """The path that it is posted to, if its kind is served."""
        served = self.resources.get(obj["apiVersion"], [])
        resource = next((it for it in served if it["kind"] == obj["kind"] and "/" not in it["name"]), None)
        if not resource:
            return None
        scope = f"/namespaces/{obj['metadata'].get('namespace', 'default')}" if resource["namespaced"] else ""
        return f"{root_of(obj['apiVersion'])}{scope}/{resource['name']}"

    def try_out(self, obj: Json) -> Reply:
        return self.server.request("POST", f"{self.collection(obj)}?dryRun=All", json.dumps(obj))

    def create(self, obj: Json) -> Json:
        reply = self.server.request("POST", str(self.collection(obj)), json.dumps(obj))
        if reply.status != 201:
            raise RuntimeError(reply.body)
        return json.loads(reply.body)


def root_of(version: str) -> str:
    return f"/apis/{version}" if "/" in version else f"/api/{version}"


def manifest(version: str, kind: str, name: str, namespace: str = "", labels: Json | None = None, **rest: Any) -> Json:
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": version, "kind": kind, "metadata": {key: it for key, it in metadata.items() if it}, **rest}
