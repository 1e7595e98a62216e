#!/usr/bin/env python3
"""Compares `podsight render DIR` with `kustomize build DIR`, object by object, for each kustomization in a folder.

    tests/kustomize/compare.py --podsight target/debug/podsight --kustomize kustomize [FOLDER]

Both must give the same objects in the same order, or both must refuse. Without FOLDER it takes the fixtures beside it.
A kustomization that leads to a remote base, a chart or a plugin is left out, so nothing is fetched or run. Needs PyYAML.
"""

import argparse
import difflib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

FIXTURES = Path(__file__).parent / "fixtures"
NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
REMOTE = re.compile(r"://|^git@|^git::|\?ref=|^[\w-]+(\.[\w-]+)*\.(com|org|io|net)[/:]")
URL = re.compile(r"([^=]*=)?https?://")
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# PyYAML gives a bare `=` a type of its own, and Kustomize leaves it unquoted.
LOADER.add_constructor("tag:yaml.org,2002:value", lambda _, node: node.value)
MOST_LINES = 20


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def objects(text: str) -> list[object]:
    return [it for it in yaml.load_all(text, LOADER) if it is not None]


def strings(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


def is_local(folder: Path, seen: set[Path]) -> bool:
    """Whether Kustomize can build the folder without the network or another program."""
    if folder in seen:
        return True
    seen.add(folder)
    for file in (folder / name for name in NAMES if (folder / name).is_file()):
        try:
            documents = objects(file.read_text(encoding="utf-8"))
        except (yaml.YAMLError, UnicodeError):
            return False
        for fields in (it for it in documents if isinstance(it, dict)):
            plugins = strings([fields.get(key) for key in ("generators", "transformers", "validators")])
            listed = plugins + strings([fields.get(key) for key in ("resources", "bases", "components")])
            if "helmCharts" in fields or "helmChartInflationGenerator" in fields:
                return False
            if any(REMOTE.search(it) for it in listed) or any(URL.match(it) for it in strings(fields)):
                return False
            texts = [(folder / it).read_text() if os.path.isfile(folder / it) else it for it in plugins]
            if any("://" in it or re.search(r"apiVersion: (?!builtin)", it) for it in texts):
                return False
            if not all(is_local((folder / it).resolve(), seen) for it in listed if os.path.isdir(folder / it)):
                return False
    return True


def lines(text: str) -> list[str]:
    return json.dumps(objects(text), indent=1, sort_keys=True, default=repr).splitlines()


def difference(ours: subprocess.CompletedProcess[str], theirs: subprocess.CompletedProcess[str]) -> str:
    if theirs.returncode:
        return "" if ours.returncode == 1 else f"only Kustomize refuses it: {theirs.stderr}"
    if ours.returncode:
        return f"only podsight refuses it: {ours.stderr}"
    diff = difflib.unified_diff(lines(theirs.stdout), lines(ours.stdout), "kustomize", "podsight", lineterm="")
    return "\n".join(list(diff)[:MOST_LINES])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--podsight", required=True)
    parser.add_argument("--kustomize", required=True)
    parser.add_argument("folder", nargs="?", type=Path, default=FIXTURES)
    args = parser.parse_args()

    tally: Counter[str] = Counter()
    for folder in sorted({file.parent for name in NAMES for file in args.folder.rglob(name) if file.is_file()}):
        if not is_local(folder.resolve(), set()):
            tally["left out"] += 1
            continue
        theirs = run(args.kustomize, "build", "--load-restrictor", "LoadRestrictionsNone", folder)
        if found := difference(run(args.podsight, "render", "--show-secrets", folder), theirs):
            print(f"{folder}\n{found}\n")
            tally["different"] += 1
        else:
            tally["refused by both" if theirs.returncode else "the same"] += 1
    print(", ".join(f"{tally[it]} {it}" for it in ("the same", "refused by both", "different", "left out")))
    return int(bool(tally["different"] or not tally["the same"]))


if __name__ == "__main__":
    sys.exit(main())
