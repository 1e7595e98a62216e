"""How the time of `check` grows with what is deployed, and what `diff` and following Flux cost."""

import json
import resource
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import charts
import inputs
from check_figures import ALL_CORES, ONE_CORE, check_time, compared, run
from editing import in_turns
from programs import ROOT, Programs, output
from table import Row

ROUNDS = 5
FLUX = "kustomize.toolkit.fluxcd.io/v1"
SOURCE = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}


def write(path: Path, *objects: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n---\n".join(json.dumps(it) for it in objects))


def git(root: Path, *commands: str) -> None:
    for command in commands:
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        subprocess.run(["git", *identity, *command.split()], cwd=root, check=True, capture_output=True)


def many_charts(scratch: Path, count: int) -> Path:
    for nth in range(count):
        charts.write(scratch / f"charts-{count}/store-{nth}")
    return scratch / f"charts-{count}"


def releases(scratch: Path, count: int) -> Path:
    """A Flux cluster with a Kustomization for each release, all of one chart."""
    root = scratch / f"releases-{count}"
    charts.write(root / "charts/store")
    for name in (f"store-{nth}" for nth in range(count)):
        spec = {"interval": "1h", "path": f"./apps/{name}", "prune": True, "sourceRef": SOURCE}
        metadata = {"name": name, "namespace": "flux-system"}
        write(
            root / f"clusters/prod/{name}.yaml",
            {"apiVersion": FLUX, "kind": "Kustomization", "metadata": metadata, "spec": spec},
        )
        spec = {"interval": "1h", "chart": {"spec": {"chart": "./charts/store", "sourceRef": SOURCE}}}
        metadata = {"name": name, "namespace": name}
        write(
            root / f"apps/{name}/release.yaml",
            {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec},
        )
    git(root, "init", "add --all", "commit --allow-empty --message=start")
    return root


def nodes(scratch: Path, count: int) -> Path:
    """200 Deployments beside the nodes."""
    root, status = scratch / f"nodes-{count}", {"allocatable": {"cpu": "16", "memory": "64Gi"}}
    write(
        root / "nodes.yaml",
        *(
            {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"n{nth}"}, "status": status}
            for nth in range(count)
        ),
    )
    (root / "apps.yaml").write_text("---\n".join(inputs.deployment(f"app-{nth}", "shop") for nth in range(200)))
    return root


def processor_time(commands: list[list[str]], root: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for command in commands:
        run(command, root, ALL_CORES)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def growth(programs: Programs, scratch: Path) -> Iterator[Row]:
    """`check` on ten times as much, on one core, and a Flux cluster of 20 releases. Medians of 5 rounds.

    Each chart is the size of Bitnami's redis. The tools are `flux build` on each Kustomization and `helm template` on
    each release. `diff` is of an edit to one release.
    """
    makers: list[tuple[str, Callable[[Path, int], Path], int]] = [
        ("charts", many_charts, 5),
        ("overlays", inputs.overlays, 20),
        ("releases", releases, 5),
        ("nodes", nodes, 200),
    ]
    for name, make, count in makers:
        roots = [make(scratch / f"growth-{size}", size) for size in (count, 10 * count)]
        few, many = in_turns([partial(check_time, programs, root, ONE_CORE) for root in roots], ROUNDS)
        yield compared(f"{10 * count} {name} against {count}", many, few, 12)

    root, flux = releases(scratch, 20), output(ROOT / ".ci/need", "flux")
    tools = [
        command
        for name in (f"store-{nth}" for nth in range(20))
        for command in (
            [
                flux,
                "build",
                "kustomization",
                name,
                "--dry-run",
                f"--path=apps/{name}",
                f"--kustomization-file=clusters/prod/{name}.yaml",
            ],
            [programs.helm, "template", name, "charts/store"],
        )
    ]
    times = in_turns([partial(processor_time, it, root) for it in ([[programs.podsight, "check"]], tools)], ROUNDS)
    yield compared("`check` against the tools, processor time", *times, 0.2)

    edited = root / "apps/store-0/release.yaml"
    edited.write_text(edited.read_text().replace('"interval": "1h"', '"interval": "2h"'))
    diff = [programs.podsight, "diff", "--since", "HEAD"]
    times = in_turns([lambda: run(diff, root, ALL_CORES)[0], partial(check_time, programs, root, ALL_CORES)], ROUNDS)
    yield compared("`diff` against `check`", *times, 2)
