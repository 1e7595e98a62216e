#!/usr/bin/env python3
"""Records what the real Kyverno CLI makes of generated policies and objects. `cargo test kyverno_replay` replays that.

Each line of the record is one case: the contents of a test's files, and each result that the CLI gave.
"""

import argparse
import gzip
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import objects
import policies
from objects import Json

import yaml

HERE = Path(__file__).resolve().parent
FOR_PODS = {"match": {"any": [{"resources": {"kinds": ["Pod"]}}]}}
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"}, "spec": {"containers": []}}
VALUES = {"namespaceSelector": [{"name": name, "labels": labels} for name, labels in objects.NAMESPACE_LABELS.items()]}
DATA = {
    "text": "Hello, World",
    "nothing": None,
    "numbers": [3, 1, 2],
    "labels": {"app": "web", "example.com/tier": "front"},
    "items": [{"name": "b", "size": 2, "tags": ["x", "z"]}, {"name": "a", "size": 1}, {"name": "c", "size": 2}],
}


class Kyverno:
    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder

    def run(self, *arguments: str) -> str:
        command = [self.program, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False).stdout

    def fails(self, files: dict[str, str]) -> bool:
        for name, text in files.items():
            (self.folder / name).write_text(text)
        return (
            subprocess.run([self.program, "test", "."], cwd=self.folder, capture_output=True, check=False).returncode
            != 0
        )

    def rows(self, case: Json) -> list[Json]:
        """Expects `warn`, which no rule gives, so that the CLI says what it got. Empty if it cannot load the files."""
        results = []
        for policy in case["policies"]:
            entry = {"policy": policy["metadata"]["name"], "kind": "Pod", "result": "warn"}
            rules = [{"rule": it["name"]} for it in policy["spec"].get("rules", [])]
            results += [entry | it for it in rules or [{f"is{policy['kind']}": True}]]
        test = {"apiVersion": "cli.kyverno.io/v1alpha1", "kind": "Test", "metadata": {"name": "case"}}
        for key in ("policies", "resources", "exceptions"):
            if case.get(key):
                (self.folder / f"{key}.yaml").write_text(yaml.safe_dump_all(case[key], width=1000))
                test[key] = [f"{key}.yaml"]
        (self.folder / "kyverno-test.yaml").write_text(json.dumps(test | {"values": VALUES, "results": results}))
        table = re.search(
            r"^\[\n.*^\]", self.run("test", ".", "-o", "json", "--detailed-results"), re.MULTILINE | re.DOTALL
        )
        return json.loads(table[0]) if table else []

    def judged(self, case: Json) -> Json:
        results: dict[str, dict[str, str]] = {}
        for row in self.rows(case):
            result = row["REASON"].removeprefix("Want warn, got ").replace("Excluded", "none")
            own, name = results.setdefault(f"{row['POLICY']}/{row['RULE']}", {}), row["RESOURCE"].split("/")[-1]
            # A policy in CEL has a row for each of its generated forms too, and only one of them matches.
            if own.get(name, "none") == "none":
                own[name] = result
        if not results:
            raise RuntimeError(f"Kyverno gives no results for {case['policies']}")
        return case | {"values": VALUES, "results": results}

    def patched(self) -> list[Json]:
        """What the policy of the last case makes of its resources."""
        (self.folder / "values.yaml").write_text(
            json.dumps({"apiVersion": "cli.kyverno.io/v1alpha1", "kind": "Values"} | VALUES)
        )
        output = self.run("apply", "policies.yaml", "--resource", "resources.yaml", "--values-file", "values.yaml")
        printed = [yaml.safe_load(it) for it in re.findall(r" applied to \S+:\n(.*?)\n---", output, re.DOTALL)]
        return list({it["metadata"]["name"]: it for it in printed if it}.values())


def validations(kyverno: Kyverno, random: Random, cases: int) -> Iterator[Json]:
    for _ in range(cases):
        own = [policies.validating(random, f"policy-{number}") for number in range(50)]
        exceptions = [policies.exception(random, it) for it in random.sample(own, 8)]
        resources = [objects.resource(random, number) for number in range(10)]
        yield kyverno.judged({"policies": own, "exceptions": exceptions, "resources": resources})


def mutations(kyverno: Kyverno, random: Random, cases: int) -> Iterator[Json]:
    for _ in range(cases):
        resources = [objects.resource(random, number) for number in range(6)]
        case = kyverno.judged({"policies": [policies.mutating(random, "policy")], "resources": resources})
        yield case | {"patched": kyverno.patched()}


def expressions(kyverno: Kyverno) -> Json:
    """Learns each value from a message, and then records a rule that fails for just that value."""

    def rule(key: str, operator: str, value: str) -> Json:
        validate = {
            "message": key,
            "deny": {"conditions": {"all": [{"key": key, "operator": operator, "value": value}]}},
        }
        return FOR_PODS | {"context": [{"name": "d", "variable": {"value": DATA}}], "validate": validate}

    sources = [it for it in (HERE / "expressions.txt").read_text().splitlines() if not it.startswith("#")]
    keys = [f"={{{{ base64_encode(to_string([{it}] )) }}}}" for it in sources]
    probes = [policies.cluster_policy(f"line-{at + 2}", rule(key, "NotEquals", "")) for at, key in enumerate(keys)]
    values = {row["POLICY"]: row["Message"] for row in kyverno.rows({"policies": probes, "resources": [POD]})}
    own = []
    for source, key, probe in zip(sources, keys, probes, strict=True):
        name = probe["metadata"]["name"]
        value = values[name] if values[name].startswith("=") else "none"
        # A list takes a missing key for null, so the second rule has the expression by itself.
        rules = [rule(key, "Equals", value), rule(f"={{{{ @ && ({source}) }}}}", "Equals", "")]
        own.append(policies.cluster_policy(name, *rules))
    return kyverno.judged({"policies": own, "resources": [POD]})


def mistakes(kyverno: Kyverno) -> Iterator[Json]:
    for change in yaml.safe_load((HERE / "mistakes.yaml").read_text()):
        spec = change.pop("spec", {})
        rule = FOR_PODS | {"validate": {"pattern": {"metadata": {"name": "?*"}}}} | change
        policy = policies.cluster_policy("policy", {key: value for key, value in rule.items() if value is not None})
        policy["spec"] |= spec
        rows = kyverno.rows({"policies": [policy], "resources": [POD]})
        yield {"policies": [policy], "refused": not rows or rows[0]["REASON"] in ("Invalid Policy", "Not found")}


def edits(kyverno: Kyverno) -> Iterator[Json]:
    listed = yaml.safe_load((HERE / "edits.yaml").read_text())
    for name, changes in listed["edits"].items():
        for old, new in changes:
            if old not in listed["files"][name]:
                raise RuntimeError(f"{name} has no {old!r}")
            files = listed["files"] | {name: listed["files"][name].replace(old, new, 1)}
            yield {"edit": f"{name}: {old!r} to {new!r}", "files": files, "fails": kyverno.fails(files)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kyverno", default="kyverno", help="the CLI, of release 1.17")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--validations", type=int, default=16, help="cases of 50 policies on 10 objects")
    parser.add_argument("--mutations", type=int, default=120, help="cases of one policy on 6 objects")
    parser.add_argument("--only-random", action="store_true", help="leave out the cases that are listed in files")
    parser.add_argument("--output", type=Path, default=HERE / "recorded.jsonl.gz")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        kyverno, random = Kyverno(args.kyverno, Path(folder)), Random(args.seed)
        cases = [*validations(kyverno, random, args.validations), *mutations(kyverno, random, args.mutations)]
        if not args.only_random:
            cases += [expressions(kyverno), *mistakes(kyverno), *edits(kyverno)]
    lines = "".join(json.dumps(it, separators=(",", ":")) + "\n" for it in cases)
    args.output.write_bytes(gzip.compress(lines.encode(), mtime=0))
    print(f"Recorded {len(cases)} cases.")


if __name__ == "__main__":
    main()
