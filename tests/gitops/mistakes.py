#!/usr/bin/env python3
"""Plant mistakes in a Flux or Argo CD repository one at a time, and count those that `check` finds on their line.

    mistakes.py BINARY CHECKOUT [--seed N] [--each N]

A mistake swaps two letters in a path, a reference or a patch's target. It is found if `check` gives an error
or a warning within a line of it that the untouched repository does not have. Each file is put back afterwards.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

import yaml

# By kind, the fields to spoil. List items have no part in a field's name.
FIELDS = {
    "Kustomization": r"spec\.(path|components|dependsOn\.name|sourceRef\.name|patches\.target\.name|postBuild\.substituteFrom\.name)",
    "HelmRelease": r"spec\.(dependsOn\.name|chartRef\.name|chart\.spec\.sourceRef\.name|valuesFrom\.name)",
    "Application": r"spec\.(project|sources?\.path|sources?\.helm\.valueFiles)",
}


def scalars(node: yaml.Node, path: str) -> Iterator[tuple[str, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from scalars(value, f"{path}.{key.value}".lstrip("."))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from scalars(item, path)
    else:
        yield path, node


def places(root: Path) -> dict[str, list[tuple[Path, yaml.Node]]]:
    found = defaultdict(list)
    for file in sorted(root.rglob("*.y*ml")):
        try:
            documents = list(yaml.compose_all(file.read_text()))
        except (yaml.YAMLError, OSError, UnicodeError):
            continue
        for fields in (list(scalars(it, "")) for it in documents):
            kind = next((node.value for path, node in fields if path == "kind"), "")
            for path, node in fields:
                if re.fullmatch(FIELDS.get(kind, "-"), path) and re.search(r"[a-z]{4}$", node.value):
                    found[f"{kind} {path}"].append((file, node))
    return found


def findings(binary: str, root: Path) -> set[tuple[Path, int, str]]:
    output = subprocess.run([binary, "check", "--format=json"], cwd=root, stdout=subprocess.PIPE, check=False).stdout
    return {(root / it["file"], it["line"], it["rule"]) for it in json.loads(output)["diagnostics"]}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary", type=lambda it: str(Path(it).resolve()))
    parser.add_argument("root", type=lambda it: Path(it).resolve())
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=5)
    args = parser.parse_args()
    random, known, tally = Random(args.seed), findings(args.binary, args.root), Counter[bool]()
    for field, all_places in places(args.root).items():
        for file, node in random.sample(all_places, min(args.each, len(all_places))):
            text = file.read_bytes().decode()
            end = text.rindex(node.value[-4:], 0, node.end_mark.index) + 4
            swapped = text[end - 3 : end - 1][::-1]
            swapped = swapped if swapped[0] != swapped[1] else swapped[0]
            try:
                file.write_bytes((text[: end - 3] + swapped + text[end - 1 :]).encode())
                new = findings(args.binary, args.root) - known
            finally:
                file.write_bytes(text.encode())
            line = node.end_mark.line + 1
            is_found = any(path == file and abs(at - line) <= 1 for path, at, _ in new)
            tally[is_found] += 1
            if not is_found:
                print(f"missed {field}: {file.relative_to(args.root)}:{line} {node.value}")
    print(f"{tally[True]} of {tally.total()} found")


if __name__ == "__main__":
    main()
