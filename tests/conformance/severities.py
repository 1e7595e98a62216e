"""Tests what a severity promises: kubectl and a real API server refuse a rule's bad example if it is an error, and
accept it if not. They must accept every good example.

    severities.py BINARY
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

from apiserver import ApiServer, Json, running
from pods import pod_of

VERSION = "1.34"
POD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n"
SETTINGS = {
    "# in a container\n": (POD + "  containers:\n  - name: web\n    image: web:1\n", 4),
    "# in a pod spec\n": (POD, 2),
}
# Stored, so that admission and the schema apply to what follows them. None of them makes the server call out.
SLOW_TO_LOAD = {"CustomResourceDefinition", "ValidatingAdmissionPolicyBinding"}
GOVERNING = {"LimitRange", "ResourceQuota", "Namespace", "ValidatingAdmissionPolicy", *SLOW_TO_LOAD}

NOT_JUDGED = {
    "route-not-admitted": "the server has no CRDs for Gateway API",
    "missing-reference-grant": "the server has no CRDs for Gateway API",
    "hpa-vpa-conflict": "the server has no CRD for a VerticalPodAutoscaler",
    "removed-add-on-api": "the server has no CRDs for add-ons",
    "kyverno-policy": "it is Kyverno that refuses",
    "invalid-kyverno-policy": "it is Kyverno that refuses",
    "missing-schema": "it is about what podsight was given, not about the object",
    "limit-exceeded": "the limits are podsight's own",
    "kustomize-missing-file": "it is Kustomize that refuses",
    "kustomize-invalid-entry": "it is Kustomize that refuses",
    "immutable-field": "tests/conformance/updates.py judges updates",
    "deployed-path-missing": "it is Flux that refuses",
    "deployer-reference": "the server has no CRDs for Flux",
    "dependency-cycle": "the server has no CRDs for Flux",
    "unset-variable": "the server has no CRDs for Flux",
    "malformed-variable": "it is Flux that refuses",
    "two-owners": "the server has no CRDs for Flux",
    "missing-namespace": "it is Flux that refuses",
    "invalid-resource-set": "it is the Flux Operator that refuses",
    "invalid-application": "it is Argo CD that refuses",
    "invalid-helmfile": "it is helmfile that refuses",
    "kustomize-cycle": "it is Kustomize that refuses",
    "kustomize-generator-namespace": "a kustomization never reaches the server",
    "kustomize-outside-folder": "a kustomization never reaches the server",
    "kustomize-unlisted-file": "a kustomization never reaches the server",
    "patch-missing-merge-key": "a patch never reaches the server",
    "kustomize-unused-image": "a kustomization never reaches the server",
    "helm-template-syntax": "it is Helm that reads a chart",
    "helm-unknown-function": "it is Helm that reads a chart",
    "helm-unknown-template": "it is Helm that reads a chart",
    "helm-nil-pointer": "it is Helm that reads a chart",
    "helm-wrong-dot": "it is Helm that reads a chart",
    "helm-template-fails": "it is Helm that reads a chart",
    "helm-invalid-output": "it is Helm that reads a chart",
    "helm-invalid-values": "it is Helm that reads a chart",
    "helm-values-schema": "it is Helm that reads a chart",
    "helm-invalid-chart": "it is Helm that reads a chart",
    "helm-missing-dependency": "it is Helm that reads a chart",
    "helm-unread-value": "it is Helm that reads a chart",
    "helm-unused-default": "it is Helm that reads a chart",
    "helm-random-password": "it is Helm that reads a chart",
    "helm-hook-blocks-upgrade": "it is Helm that reads a chart",
    "helm-hook-runs-too-early": "it is Helm that reads a chart",
    "helm-job-blocks-upgrade": "it is Helm that reads a chart",
    "unrendered-config-map": "it is Helm that reads a chart",
    "helm-misspelt-value": "it is Helm that reads a chart",
    "helm-number-exponent": "it is Helm that reads a chart",
    "helm-version-in-selector": "it is Helm that reads a chart",
    "patch-matches-nothing": "a kustomization never reaches the server",
    "patch-missing-path": "it is Kustomize that refuses",
}


@dataclass
class Example:
    rule: str
    beside: str
    text: str


def run(*command: str, stdin: str = "", cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=False, cwd=cwd)


def examples(rule: str) -> list[Example]:
    """The bad example and the good one, completed to manifests."""
    page = (Path(__file__).parents[2] / "docs/rules.md").read_text()
    section = page.split(f"\n## {rule}\n")[1].split("\n## ")[0]
    *given, bad, good = re.findall(r"^```yaml\n(.*?)^```", section, flags=re.DOTALL | re.MULTILINE)

    def whole(block: str) -> str:
        for marker, (head, indent) in SETTINGS.items():
            if block.startswith(marker):
                return head + textwrap.indent(block.removeprefix(marker), " " * indent)
        return block

    return [Example(rule, "".join(given), whole(block)) for block in (bad, good)]


def severity(binary: str, example: Example) -> str | None:
    """What podsight itself says of the example, for this server's version."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "web.yaml").write_text(f"{example.beside}---\n{example.text}")
        flags = ["--kubernetes-version", VERSION, "--min-severity", "info", "--format", "json"]
        found = json.loads(run(binary, "check", *flags, cwd=Path(folder)).stdout)["diagnostics"]
    return next((it["severity"] for it in found if it["rule"] == example.rule), None)


class Cluster:
    def __init__(self, server: ApiServer, home: Path) -> None:
        self._server, self._count = server, 0
        self._kubectl = [
            "kubectl",
            "--kubeconfig=/dev/null",
            f"--cache-dir={home}",
            f"--server=https://127.0.0.1:{server.port}",
            f"--token={server.token}",
            "--insecure-skip-tls-verify",
        ]

    def refusal(self, example: Example) -> str | None:
        """Why the example, or a Pod that it would create, is refused."""
        self._count += 1
        namespace = f"example-{self._count}"
        self._server.request("POST", "/api/v1/namespaces", json.dumps({"metadata": {"name": namespace}}))
        documents = re.split(r"^---\n", f"{example.beside}---\n{example.text}", flags=re.MULTILINE)
        for document in filter(str.strip, documents):
            kind = re.search(r"^kind: (\w+)", document, flags=re.MULTILINE)
            is_stored = kind is not None and kind[1] in GOVERNING
            place = [] if "namespace:" in document else [f"--namespace={namespace}"]
            sent = self._apply(document, *place, *([] if is_stored else ["--dry-run=server"]))
            if sent.returncode != 0:
                return sent.stderr
            stored = json.loads(sent.stdout)
            if is_stored:
                self._activate(stored)
            elif (pod := pod_of(stored)) and (made := self._apply(json.dumps(pod), "--dry-run=server")).returncode:
                return made.stderr
        return None

    def _apply(self, text: str, *flags: str) -> subprocess.CompletedProcess[str]:
        return run(*self._kubectl, "apply", "--output=json", "--filename=-", *flags, stdin=text)

    def _activate(self, stored: Json) -> None:
        """A quota counts only once its controller, which does not run here, has filled in its status."""
        if stored["kind"] == "ResourceQuota":
            hard, metadata = stored["spec"]["hard"], stored["metadata"]
            stored["status"] = {"hard": hard, "used": dict.fromkeys(hard, "0")}
            path = f"/api/v1/namespaces/{metadata['namespace']}/resourcequotas/{metadata['name']}/status"
            self._server.request("PUT", path, json.dumps(stored))
        # The server learns of what it has stored through a watch.
        time.sleep(2.5 if stored["kind"] in SLOW_TO_LOAD else 0.3)


def main(binary: str) -> int:
    rules = re.findall(r"^## (\S+)$", (Path(__file__).parents[2] / "docs/rules.md").read_text(), flags=re.MULTILINE)
    passed, failed = 0, 0
    with running() as server, tempfile.TemporaryDirectory() as home:
        cluster = Cluster(server, Path(home))
        for rule in rules:
            if rule in NOT_JUDGED:
                print(f"not judged: {rule}: {NOT_JUDGED[rule]}")
                continue
            bad, good = examples(rule)
            is_error, refusal = severity(binary, bad) == "error", cluster.refusal(bad)
            if is_error != bool(refusal):
                problem = "is an error, but its example is accepted" if is_error else f"is no error, but: {refusal}"
            else:
                problem = (refusal := cluster.refusal(good)) and f"has a good example that is refused: {refusal}"
            if problem:
                print(f"FAILED: {rule} {problem}")
            passed, failed = passed + (not problem), failed + bool(problem)
    print(f"severities: {passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve())))
