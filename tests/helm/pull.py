#!/usr/bin/env python3
"""Has `podsight pull` get a release's chart and a chart's dependency through the real Helm, and checks with them.

    tests/helm/pull.py --podsight target/debug/podsight --helm helm

The repository is served on loopback, and Helm has a home of its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CHART = {
    "Chart.yaml": "{apiVersion: v2, name: web, version: 1.2.0}\n",
    "values.yaml": "resources: {}\n",
    "templates/pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [\n"
    "  {name: web, image: 'web:1', resources: {{ toJson .Values.resources }} }]}}\n",
}
RELEASE = """apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: shop, namespace: shop}
spec: {url: "ADDRESS"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  chart:
    spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: shop}}
  values:
    resource: {}
    resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}
"""
PROJECT = {
    "podsight.toml": "cache = 'cache'\n",
    "release.yaml": RELEASE,
    "shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n"
    "dependencies: [{name: web, version: 1.2.0, repository: 'ADDRESS'}]\n",
    "shop/values.yaml": "web:\n  resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}\n",
}
EXPECTED = [
    "release.yaml:13 helm-unread-value",
    "release.yaml:14 request-above-limit",
    "shop/values.yaml:2 request-above-limit",
]


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def write(folder: Path, files: dict[str, str], address: str) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace("ADDRESS", address), encoding="utf-8")
    return folder


def findings(podsight: Path, helm: Path, scratch: Path) -> list[str]:
    """What `check` finds once the charts are pulled and their repository is gone."""
    environment = {"PATH": f"{helm.parent}{os.pathsep}{os.defpath}", "HOME": str(scratch)}
    run = partial(subprocess.run, env=environment, stdout=subprocess.PIPE, text=True)
    served = scratch / "served"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        run([helm, "package", write(scratch / "web", CHART, address), "--destination", served], check=True)
        run([helm, "repo", "index", served], check=True)
        project = write(scratch / "project", PROJECT, address)
        run([podsight, "pull", "--catalog", address], cwd=project, check=True)
        server.shutdown()
    report = json.loads(run([podsight, "check", "--format", "json", "--min-severity", "warning"], cwd=project).stdout)
    return [f"{it['file']}:{it['line']} {it['rule']}" for it in report["diagnostics"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--podsight", type=Path, required=True)
    parser.add_argument("--helm", type=Path, required=True, help="the path of a program called `helm`")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = findings(args.podsight.resolve(), args.helm.absolute(), Path(scratch))
    if found != EXPECTED:
        sys.exit(f"expected {EXPECTED}, but found {found}")


if __name__ == "__main__":
    main()
