#!/usr/bin/env python3
"""Records what the real Flux builds from each Kustomization in repository/, which `cargo test` compares with."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE / "repository"
RECORD = HERE / "flux.json"


def build(flux: str, file: Path) -> list[Any]:
    wanted = yaml.safe_load(file.read_text())
    command = [flux, "build", "kustomization", wanted["metadata"]["name"], "--dry-run"]
    command += ["--kustomization-file", str(file), "--path", wanted["spec"]["path"]]
    output = subprocess.run(command, cwd=REPOSITORY, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [it for it in yaml.safe_load_all(output) if it]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flux", default="flux")
    parser.add_argument("--check", action="store_true", help="fail if the record differs, and write nothing")
    args = parser.parse_args()
    files = sorted(REPOSITORY.glob("clusters/*/*.yaml"))
    built = {file.relative_to(REPOSITORY).as_posix(): build(args.flux, file) for file in files}
    if not args.check:
        RECORD.write_text(json.dumps(built, indent=1, sort_keys=True) + "\n")
    elif json.loads(RECORD.read_text()) != built:
        sys.exit(f"Flux no longer builds what {RECORD.name} says. Run {Path(__file__).name} to see how.")


if __name__ == "__main__":
    main()
