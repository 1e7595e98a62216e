#!/usr/bin/env python3
"""Asks Kustomize about each case in cases/*.txt, and writes its verdicts beside them for `cargo test` to replay.

    tests/kustomize/record.py --kustomize kustomize [--check]

In a file of cases, `=== name` starts a case and `#- path` one of its files. Text before the first path is the
kustomization that is built. The files before the first case are shared by all. A verdict is the list of objects that
Kustomize prints, or null where it refuses. Needs PyYAML.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from compare import objects, run

CASES = Path(__file__).parent / "cases"


def sections(text: str, sign: str) -> tuple[str, dict[str, str]]:
    """The text before the first line that starts with `sign`, and the text after each by the rest of that line."""
    head, *rest = re.split(rf"^{sign} (.+)\n", text, flags=re.MULTILINE)
    return head, dict(zip(rest[::2], rest[1::2], strict=True))


def verdict(kustomize: str, files: dict[str, str]) -> list[object] | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        built = run(kustomize, "build", folder)
    return None if built.returncode else objects(built.stdout)


def record(kustomize: str, text: str) -> str:
    preamble, cases = sections(text, "===")
    shared, rows = sections(preamble, "#-")[1], []
    for name, case in cases.items():
        kustomization, files = sections(case, "#-")
        found = verdict(kustomize, shared | files | {"kustomization.yaml": kustomization})
        rows.append(f"{json.dumps(name)}: {json.dumps(found, separators=(',', ':'))}")
    return "{\n" + ",\n".join(rows) + "\n}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kustomize", required=True)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a record is out of date")
    args = parser.parse_args()

    for cases in sorted(CASES.glob("*.txt")):
        file, fresh = cases.with_suffix(".json"), record(args.kustomize, cases.read_text(encoding="utf-8"))
        if not args.check:
            file.write_text(fresh, encoding="utf-8")
        elif file.read_text(encoding="utf-8") != fresh:
            sys.exit(f"{file} is out of date: run {sys.argv[0]} without --check")
    return 0


if __name__ == "__main__":
    sys.exit(main())
