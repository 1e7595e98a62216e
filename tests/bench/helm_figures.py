"""The figures of charts, against the real Helm."""

import json
import resource
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import charts
from check_figures import ALL_CORES, ROUNDS, compared, run
from client import connect
from editing import Buffer, in_turns, medians
from programs import Programs
from table import Row, at_most, mb, ms

CHARTS = 100
TEMPLATE = "templates/primary/workload.yaml"


def processor_time(command: list[str], chart: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, cwd=chart, stdout=subprocess.PIPE, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if output.count(b"\n# Source: ") + output.startswith(b"# Source: ") != charts.OBJECTS:
        raise RuntimeError(f"{command} does not print {charts.OBJECTS} objects")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def first_diagnostics(programs: Programs, root: Path, path: Path) -> float:
    with connect(programs.server, root) as client:
        return Buffer(client, path).first_diagnostics


def wait_until_idle(buffer: Buffer) -> None:
    """Until the server has checked the closed files. Asking it something takes their diagnostics off its hands."""
    client, before = buffer.client, -1_000
    while (ticks := client.processor_ticks()) > before + 3:
        before = ticks
        for _ in range(10):
            time.sleep(0.1)
            client.request("textDocument/documentLink", {"textDocument": {"uri": buffer.uri}})


def helm(programs: Programs, scratch: Path) -> Iterator[Row]:
    """A chart the size of Bitnami's redis against `helm template` of Helm 3.19, and a repository of 100 such charts.

    The chart has 20 objects, 5,500 lines of templates with its library, and 2,300 of values. A keystroke brings an
    error or takes it away. Medians of 15 rounds, or of 5 for opening. Memory is the peak resident size, once the
    server has checked every chart.
    """
    chart = charts.write(scratch / "chart" / "store")
    report = json.loads(run([programs.podsight, "check", "--format", "json"], chart, ALL_CORES)[1])
    if report["objectsChecked"] != charts.OBJECTS or any(it["severity"] != "info" for it in report["diagnostics"]):
        raise RuntimeError(f"{chart}: {report['objectsChecked']} objects checked, with {report['diagnostics'][:3]}")

    commands = [[programs.podsight, "render", "."], [programs.helm, "template", "."]]
    yield compared(
        "`render`, processor time", *in_turns([partial(processor_time, it, chart) for it in commands], ROUNDS), 0.2
    )
    for name in (TEMPLATE, "values.yaml"):
        with connect(programs.server, chart) as client:
            buffer = Buffer(client, chart / name)
            client.wait_until_indexed()
            times = in_turns([buffer.keystroke, lambda: run(commands[1], chart, ALL_CORES)[0]], ROUNDS)
        yield compared(f"Keystroke in `{name}`", *times, 0.2)

    root = scratch / "charts"
    path = [charts.write(root / f"store-{number}") for number in range(CHARTS)][CHARTS // 2] / TEMPLATE
    steps = [partial(first_diagnostics, programs, *it) for it in ((root, path), (chart, chart / TEMPLATE))]
    among, alone = medians(steps, 5)
    yield at_most(f"First diagnostics among {CHARTS} charts", f"{ms(among)}, alone {ms(alone)}", among / alone, 2)
    with connect(programs.server, root) as client:
        buffer = Buffer(client, path)
        client.wait_until_indexed()
        wait_until_idle(buffer)
        peak = client.memory("VmHWM")
    yield Row(f"Peak memory, {CHARTS} charts", "", mb(peak), "under 300 MB", peak < 300e6)
