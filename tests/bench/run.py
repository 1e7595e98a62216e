#!/usr/bin/env python3
"""Measures podsight's speed and memory, and prints each figure beside its target as Markdown.

Needs Linux, cargo, npm, pip, and micromamba or conda; builds or installs the rest. A missed target does not fail the
run, since the figures depend on the machine. Run it on one that is otherwise idle.
"""

import argparse
import inspect
import os
import platform
import re
import tempfile
from contextlib import nullcontext
from pathlib import Path

import check_figures
import growth_figures
import helm_figures
import kyverno_figures
import memory_figures
import server_figures
from programs import Programs
from table import HEADER

SECTIONS = {
    "peer": server_figures.peer,
    "workspace": server_figures.workspace,
    "overlays": server_figures.overlays,
    "helm": helm_figures.helm,
    "kyverno": kyverno_figures.kyverno,
    "check": check_figures.check,
    "scaling": check_figures.scaling,
    "growth": growth_figures.growth,
    "memory": memory_figures.memory,
    "endurance": server_figures.endurance,
}


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    return f"{models[0]}, {len(check_figures.ALL_CORES)} cores, load {os.getloadavg()[0]:.1f} at the start."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; by default, all")
    parser.add_argument("--binary", type=Path, help="the podsight to measure, in place of a release build")
    parser.add_argument("--pull", type=Path, help="a build of tests/bench/pull, in place of a release build")
    parser.add_argument(
        "--inputs", type=Path, help="a folder outside any repository to keep the inputs in, for profiling"
    )
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no section {min(unknown)}: there are {', '.join(SECTIONS)}")

    programs = Programs(args.binary, args.pull)
    print(machine())
    with nullcontext(args.inputs) if args.inputs else tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        for name in args.sections or SECTIONS:
            print(f"\n## {name.capitalize()}\n\n{inspect.getdoc(SECTIONS[name])}\n\n{HEADER}", flush=True)
            for row in SECTIONS[name](programs, scratch):
                print(row, flush=True)


if __name__ == "__main__":
    main()
