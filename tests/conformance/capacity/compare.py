#!/usr/bin/env python3
"""Hold podsight's claims about room, quotas, budgets and autoscalers against a real scheduler and controller manager.

    compare.py BINARY [--seed N] [--cases N] [--record FILE]

Each case is applied and left to settle. Where all of it then runs, its Deployments are rolled out one after another.
A claim is false if the cluster shows no such trouble, or runs more pods than podsight says it can. A failure is found
if podsight claims it, even one that another order of scheduling would have avoided. --record writes the cases and
their outcomes, which `cargo test` replays. Needs what control_plane.py does.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random

from cases import NAMES, Case, Json
from control_plane import BUDGET, HPA, POD, Cluster, running

BATCH = 130
# The scheduler's choices are random, so a small run may have a few failures by bad luck alone.
LEAST_FOUND = 0.75
TROUBLES = {
    "pods": {
        "no-node-fits",
        "not-enough-nodes",
        "anti-affinity-too-strict",
        "affinity-matches-nothing",
        "quota-exceeded",
    },
    "budget": {"budget-blocks-drain"},
    "hpa": {"hpa-missing-request", "hpa-selects-other-pods", "hpa-unscalable-target", "missing-reference"},
}


def by_namespace(cluster: Cluster, version: str, kind: str) -> dict[str, list[Json]]:
    found = defaultdict(list)
    for it in cluster.items(version, kind):
        found[it["metadata"]["namespace"]].append(it | {"kind": kind})
    return found


def is_short(workload: Json) -> bool:
    status = workload["status"]
    if workload["kind"] == "DaemonSet":
        return bool(status["numberReady"] < status["desiredNumberScheduled"])
    if workload["kind"] == "Job":
        return bool(status.get("ready", 0) < workload["spec"]["parallelism"])
    return bool(status.get("readyReplicas", 0) < workload["spec"]["replicas"])


def observe(cases: list[Case]) -> list[Json]:
    """For each case its troubles, the topics that could be judged, and how many pods each workload runs."""
    with running() as cluster:
        refused = cluster.apply(it for case in cases for it in case.objects)
        if unexpected := [why for _, why in refused if "exceeded quota" not in why]:
            raise RuntimeError(unexpected[0])
        cluster.settle(quiet=8, seconds=600)
        kinds = [("apps/v1", it) for it in ("Deployment", "StatefulSet", "DaemonSet")] + [("batch/v1", "Job")]
        workloads = [by_namespace(cluster, *it) for it in kinds]
        pods, budgets, hpas = (by_namespace(cluster, *it) for it in (POD, BUDGET, HPA))
        outcomes = []
        for case in cases:
            conditions = [it for hpa in hpas[case.name] for it in hpa["status"]["conditions"]]
            troubles = {
                "pods": any(is_short(it) for kind in workloads for it in kind[case.name])
                or any(it["status"]["phase"] == "Pending" for it in pods[case.name])
                or any(it["metadata"].get("namespace") == case.name for it, _ in refused),
                "hpa": any(it["status"] == "False" and it["type"] != "ScalingLimited" for it in conditions),
            }
            # An autoscaler that does not work never shows whether its maximum fits.
            if troubles["hpa"]:
                del troubles["pods"]
            elif not troubles["pods"]:
                troubles["budget"] = any(it["status"]["disruptionsAllowed"] == 0 for it in budgets[case.name])
                # Here a Job never ends, and would keep its room.
                if case.topic != "hpa" and not workloads[3][case.name]:
                    troubles["rollout"] = False
            runs = {
                it["metadata"]["name"]: it["status"].get("readyReplicas", 0)
                for kind in workloads[:2]
                for it in kind[case.name]
            }
            outcomes.append({"objects": case.objects, "troubles": troubles, "running": runs})
        for name in NAMES:
            roll_out(cluster, name, [(case, it["troubles"]) for case, it in zip(cases, outcomes, strict=True)])
        return outcomes


def roll_out(cluster: Cluster, name: str, cases: list[tuple[Case, Json]]) -> None:
    rolled = []
    for case, troubles in cases:
        if troubles.get("rollout") is False and any(
            (it["kind"], it["metadata"]["name"]) == ("Deployment", name) for it in case.objects
        ):
            path = cluster.path("apps/v1", "Deployment", case.name, name)
            cluster.request(
                "PATCH",
                path,
                {"spec": {"template": {"metadata": {"annotations": {"again": "yes"}}}}},
                "merge-patch+json",
            )
            rolled.append((path, troubles))
    cluster.settle(quiet=8, seconds=600)
    for path, troubles in rolled:
        status = cluster.request("GET", path)["status"]
        troubles["rollout"] = not status["replicas"] == status.get("updatedReplicas") == status.get("readyReplicas")


def claims(binary: str, outcomes: list[Json]) -> list[list[Json]]:
    with tempfile.TemporaryDirectory() as folder:
        for number, outcome in enumerate(outcomes):
            Path(folder, f"{number}.yaml").write_text("\n---\n".join(json.dumps(it) for it in outcome["objects"]))
        command = [binary, "check", "--isolated", "--kubernetes-version=1.34", "--format=json"]
        output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout
    found: list[list[Json]] = [[] for _ in outcomes]
    for diagnostic in json.loads(output)["diagnostics"]:
        found[int(Path(diagnostic["file"]).stem)].append(diagnostic)
    return found


def trouble_of(diagnostic: Json) -> str | None:
    if "rollout" in diagnostic["message"]:
        return "rollout"
    return next((name for name, rules in TROUBLES.items() if diagnostic["rule"] in rules), None)


def overstates(diagnostic: Json, outcome: Json) -> bool:
    bound = re.search(r"(?:nodes hold|nodes offer|stops at) (\d+)", diagnostic["message"])
    name = outcome["objects"][diagnostic["line"] // 2]["metadata"]["name"]
    is_alone = "DaemonSet" not in diagnostic["message"] and trouble_of(diagnostic) == "pods"
    return bool(bound and is_alone and outcome["running"].get(name, 0) > int(bound[1]))


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary", type=lambda it: str(Path(it).resolve()))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--record", type=Path)
    args = parser.parse_args()
    random = Random(args.seed)
    cases = [Case(number, random) for number in range(args.cases)]
    outcomes = [it for start in range(0, len(cases), BATCH) for it in observe(cases[start : start + BATCH])]
    failures = missed = false = 0
    for number, (outcome, found) in enumerate(zip(outcomes, claims(args.binary, outcomes), strict=True)):
        claimed, troubles = {trouble_of(it) for it in found}, outcome["troubles"]
        outcome["missed"] = [name for name, is_there in troubles.items() if is_there and name not in claimed]
        wrong = [it for it in found if troubles.get(trouble_of(it)) is False or overstates(it, outcome)]
        failures, missed, false = failures + sum(troubles.values()), missed + len(outcome["missed"]), false + len(wrong)
        for line in [f"missed: {it}" for it in outcome["missed"]] + [f"false: {it['message']}" for it in wrong]:
            print(f"case {number} ({cases[number].topic}): {line}")
    if args.record:
        args.record.write_text("".join(json.dumps(it, separators=(",", ":")) + "\n" for it in outcomes))
    print(f"capacity: {len(cases)} cases, {failures - missed} of {failures} failures found, {false} false claims")
    return int(false > 0 or missed > failures * (1 - LEAST_FOUND))


if __name__ == "__main__":
    sys.exit(main())
