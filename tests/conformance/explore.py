#!/usr/bin/env python3
"""Runs `check --explore` on charts, and has the real Helm and API server confirm each error that it adds.

    tests/conformance/explore.py BINARY CHART...

An error is confirmed if `helm template` fails with the flags that it names, or if the API server refuses an object that
it accepts without them. Needs helm, etcd, kube-apiserver, kubectl and openssl on PATH.
"""

import json
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import apiserver

FLAGS = re.compile(r"\(With (?:`([^`]+)` and )?`(--[^`]+)`\.\)$")
UNRELATED = re.compile(r'^Warning|no matches for kind .* in version "(?!.*[.]k8s[.]io/)[^"]*[.]|ensure CRDs')


def helm(chart: Path, flags: list[str]) -> subprocess.CompletedProcess[str]:
    command = ["helm", "template", ".", "--kube-version", "1.34.0", *flags]
    return subprocess.run(command, cwd=chart, capture_output=True, text=True, check=False)


def refusals(server: apiserver.ApiServer, manifests: str) -> set[str]:
    """What the server says against the objects. Custom kinds, which it does not serve, are left out."""
    access = [f"--server=https://127.0.0.1:{server.port}", f"--token={server.token}", "--insecure-skip-tls-verify"]
    command = ["kubectl", *access, "--kubeconfig=/dev/null", "create", "--dry-run=server", "--filename=-"]
    errors = subprocess.run(command, input=manifests, capture_output=True, text=True, check=False).stderr
    return {line for line in errors.splitlines() if not UNRELATED.search(line)}


def verdict(server: apiserver.ApiServer, chart: Path, values: str | None, flags: str) -> tuple[str, str]:
    """Who refuses the chart with these flags, and in what words."""
    start = ["--values", values] if values else []
    changed = helm(chart, start + shlex.split(flags))
    if changed.returncode:
        return "Helm", " ".join(changed.stderr.partition("Error:")[2].split())
    new = refusals(server, changed.stdout) - refusals(server, helm(chart, start).stdout)
    return ("the API server", min(new)) if new else ("nobody", "")


def main() -> int:
    binary, *charts = (Path(it).resolve() for it in sys.argv[1:])
    totals: Counter[str] = Counter()
    found = []
    for chart in charts:
        command = [binary, "check", "--explore", "--format", "json", "--kubernetes-version", "1.34"]
        report = json.loads(subprocess.run(command, cwd=chart, capture_output=True, check=False).stdout)
        for explored in report["explored"]:
            totals.update({key: explored[key] for key in ("branches", "alreadyRun", "reached", "isCutShort")})
        found += [(chart, it, match) for it in report["diagnostics"] if (match := FLAGS.search(it["message"]))]
    with apiserver.running() as server:
        for chart, error, match in found:
            who, words = verdict(server, chart, *match.groups())
            totals[f"confirmed by {who}"] += 1
            print(f"{chart.name}/{error['file']}:{error['line']}: {error['rule']}: {error['message']}")
            print(f"  {who}: {words}")
    print(dict(totals))
    return 1 if totals["confirmed by nobody"] else 0


if __name__ == "__main__":
    sys.exit(main())
