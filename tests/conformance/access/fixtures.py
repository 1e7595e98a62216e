"""Holds podsight against the test data in checkouts of two public projects.

fixtures.py BINARY pod-security CHECKOUT    kubernetes/pod-security-admission
fixtures.py BINARY reachability CHECKOUT    np-guard/netpol-analyzer
"""

from __future__ import annotations

import json
import re
import sys
import tempfile
from pathlib import Path

import yaml

sys.path[1:1] = [str(Path(__file__).parents[1]), str(Path(__file__).parents[2] / "bench")]

from apiserver import Json
from client import Server, connect
from harness import Tally, findings, gravest, manifest

WORKLOADS = {"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "Pod"}


def pod_security(binary: str, checkout: Path) -> Tally:
    paths, cases = sorted(checkout.glob("test/testdata/*/v1.*/*/*.yaml")), []
    for path in paths:
        level, version = path.parts[-4:-2]
        labels = {"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version}
        cases.append([manifest("v1", "Namespace", "default", labels=labels), yaml.safe_load(path.read_text())])
    tally = Tally()
    for path, found in zip(paths, findings(binary, "pod-security", cases, version="1.37")):
        tally.add(str(path), "error" if path.parent.name == "fail" else None, gravest(found))
    return tally


def objects_in(folder: Path) -> list[Json]:
    texts = [it.read_text() for it in sorted(folder.rglob("*")) if it.suffix in {".yaml", ".yml", ".json"}]
    documents = [it for text in texts for it in yaml.safe_load_all(text) if isinstance(it, dict) and "kind" in it]
    return [item for it in documents for item in it.get("items") or [it] if "kind" in item]


def owned_name(obj: Json) -> str:
    """The analyzer names a pod after its owner."""
    owners = [
        it for it in obj["metadata"].get("ownerReferences") or [] if obj["kind"] == "Pod" and it.get("controller")
    ]
    named = {"kind": "Pod", **owners[0]} if owners else {"name": obj["metadata"]["name"], "kind": obj["kind"]}
    return f"{obj['metadata'].get('namespace', 'default')}/{named['name']}[{named['kind']}]"


def port_set(text: str) -> str:
    """One spelling for `TCP 80,90` and `TCP 80, TCP 90`."""
    protocol, ranges = "", []
    for word in re.findall(r"[A-Z]{3,4}\b|[\d-]+", text):
        if word.isalpha():
            protocol = word
        else:
            ranges.append(f"{protocol} {word}")
    return ", ".join(sorted(ranges)) or "all"


def connections(binary: str, objects: list[Json]) -> dict[tuple[str, str], str]:
    """What each workload's hover says that it may reach."""
    workloads = {
        (it["kind"], it["metadata"]["name"], it["metadata"].get("namespace", "default")): it
        for it in objects
        if it["kind"] in WORKLOADS
    }
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        path, lines = Path(folder, "all.yaml"), [json.dumps(it, default=str, sort_keys=True) for it in objects]
        path.write_text("\n---\n".join(lines))
        with connect(Server([binary, "lsp"]), Path(folder)) as client:
            document = {"uri": path.as_uri(), "languageId": "yaml", "version": 1, "text": path.read_text()}
            client.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
            for obj in workloads.values():
                number = objects.index(obj)
                position = {
                    "line": 2 * number,
                    "character": lines[number].rindex('"spec": {', 0, lines[number].rindex('"containers": [')) + 2,
                }
                _, hover = client.request(
                    "textDocument/hover", {"textDocument": {"uri": path.as_uri()}, "position": position}
                )
                text = hover["contents"]["value"]
                for kind, name, namespace, ports in re.findall(
                    r"^- to `(\w+)/(.*?)` in `(.*?)`: (.*?)(?:, by .*)?$", text, flags=re.MULTILINE
                ):
                    for key, other in workloads.items():
                        if (key[0], key[2]) == (kind, namespace) and (
                            key[1] == name or name.endswith("…") and key[1].startswith(name[:-1])
                        ):
                            found[owned_name(obj), owned_name(other)] = port_set(ports)
    return found


def reachability(binary: str, checkout: Path) -> Tally:
    tally, folders = Tally(), 0
    for output in sorted(checkout.glob("test_outputs/connlist/*_connlist_output.txt")):
        folder = checkout / "tests" / output.name.removesuffix("_connlist_output.txt")
        try:
            objects = objects_in(folder)
        except yaml.YAMLError:
            print(f"left out, as it is no YAML: {folder.name}")
            continue
        kinds = {it["kind"] for it in objects}
        if "NetworkPolicy" not in kinds or any(
            re.search("AdminNetwork|DefinedNetwork|VirtualMachine|MultiNetwork", it) for it in kinds
        ):
            continue
        folders += 1
        rows = re.findall(r"^(\S+) => (\S+) : (.*)$", output.read_text(), flags=re.MULTILINE)
        expected, found = (
            {(source, target): port_set(ports) for source, target, ports in rows},
            connections(binary, objects),
        )
        # What a policy does to a pod on the host's network is not defined.
        names = sorted(
            {
                owned_name(it)
                for it in objects
                if it["kind"] in WORKLOADS and '"hostNetwork": true' not in json.dumps(it, default=str)
            }
        )
        for pair in ((source, target) for source in names for target in names if source != target):
            tally.add([folder.name, *pair], expected.get(pair), found.get(pair))
    print(f"{folders} folders with plain NetworkPolicies")
    return tally


if __name__ == "__main__":
    program, topic, place = sys.argv[1:]
    compare = {"pod-security": pod_security, "reachability": reachability}[topic]
    sys.exit(not compare(str(Path(program).resolve()), Path(place)).report(topic))
