#!/usr/bin/env python3
"""Compares `podsight explain DIR` with `kustomize build DIR | podsight explain -`, for each kustomization in a folder.

    tests/kustomize/compare.py --podsight target/debug/podsight --kustomize kustomize [FOLDER]

Without FOLDER it takes the fixtures beside it, all of which must build. In any other, those that Kustomize cannot build
are only counted. Kustomize fetches remote bases: run this under `unshare -n` to keep it off the network.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# Where a workload is written is bound to differ.
PLACE = ("file", "line", "scope")


def run(*command: str | Path, text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False)


def workloads(podsight: str, path: str | Path, text: str = "") -> list[str]:
    done = run(podsight, "explain", "--format", "json", path, text=text)
    if not done.stdout:
        sys.exit(f"podsight explain {path}: {done.stderr}")
    found = json.loads(done.stdout)["workloads"]
    return sorted(json.dumps({key: value for key, value in it.items() if key not in PLACE}) for it in found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--podsight", required=True)
    parser.add_argument("--kustomize", required=True)
    parser.add_argument("folder", nargs="?", type=Path, default=FIXTURES)
    args = parser.parse_args()

    same = different = unbuilt = 0
    for folder in sorted({file.parent for name in NAMES for file in args.folder.rglob(name) if file.is_file()}):
        built = run(args.kustomize, "build", folder)
        if built.returncode:
            unbuilt += 1
            if args.folder == FIXTURES:
                print(f"{folder}: {built.stderr}")
            continue
        ours, theirs = workloads(args.podsight, folder), workloads(args.podsight, "-", built.stdout)
        if ours == theirs:
            same += 1
            continue
        different += 1
        print(folder)
        for name, own, other in (("podsight ", ours, theirs), ("kustomize", theirs, ours)):
            for workload in own:
                if workload not in other:
                    print(f"  {name} {workload}")
    print(f"{same} the same, {different} different, {unbuilt} that Kustomize cannot build")
    return int(bool(different or not same or (unbuilt and args.folder == FIXTURES)))


if __name__ == "__main__":
    sys.exit(main())
