"""The figures of `podsight check`: wall-clock times of whole processes, with the files in the page cache."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
from editing import medians
from programs import Programs
from table import Row, at_least, at_most, ms

OBJECTS = 10_000
ROUNDS = 5
ALL_CORES = os.sched_getaffinity(0)
ONE_CORE = {max(ALL_CORES)}


def run(command: list[str], root: Path, cores: set[int]) -> tuple[float, bytes]:
    """The seconds that it took, and its output."""
    os.sched_setaffinity(0, cores)
    start = time.perf_counter()
    done = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - start
    os.sched_setaffinity(0, ALL_CORES)
    if done.returncode not in (0, 1) or not done.stdout:
        raise RuntimeError(f"{command} failed in {root}")
    return seconds, done.stdout


def prepared(programs: Programs, scratch: Path, layout: inputs.Layout, objects: int) -> Path:
    """Writes the files, and makes sure that `check` reads them all and finds the planted mistakes alone."""
    root = layout.write(scratch, objects)
    report = json.loads(run([programs.podsight, "check", "--format", "json"], root, ALL_CORES)[1])
    rules = {diagnostic["rule"] for diagnostic in report["diagnostics"]}
    if report["objectsChecked"] != objects or rules != {"fractional-bytes"}:
        raise RuntimeError(f"{root}: {report['objectsChecked']} objects checked, with findings of {rules}")
    return root


def check_time(programs: Programs, root: Path, cores: set[int]) -> float:
    return run([programs.podsight, "check"], root, cores)[0]


def busy_cores(programs: Programs, root: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = check_time(programs, root, ALL_CORES)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / seconds


def against_pull(programs: Programs, root: Path, name: str) -> Iterator[Row]:
    pull = partial(run, [programs.pull, "."], root, ONE_CORE)
    checks = [partial(check_time, programs, root, cores) for cores in (ONE_CORE, ALL_CORES)]
    steps = [*checks, partial(busy_cores, programs, root), lambda: pull()[0], lambda: float(pull()[1])]
    one, every, busy, process, events = medians(steps, ROUNDS)
    yield at_most(f"One core against reading and pulling, {name}", f"{ms(one)}, {ms(process)}", one / process, 4)
    yield at_most(f"One core against pulling alone, {name}", f"{ms(one)}, {ms(events)}", one / events, 4)
    yield Row(f"Speed-up on {len(ALL_CORES)} cores, {name}", f"{ms(every)}, {ms(one)} on one", f"{one / every:.2f}×")
    yield at_least(f"Cores busy, {name}", "processor time over wall time", busy, 0.75 * len(ALL_CORES))


def check(programs: Programs, scratch: Path) -> Iterator[Row]:
    """`check` on 10,000 objects, against a program that only pulls yaml-rust2's events from the same files.

    That program is timed as a whole, and also without listing and reading the files. Medians of 5 runs, in turns.
    Every core counts as used if three quarters of them are busy, on average.
    """
    for layout in (inputs.MANY_FOLDERS, inputs.ONE_FILE):
        yield from against_pull(programs, prepared(programs, scratch, layout, OBJECTS), layout.name)


def scaling(programs: Programs, scratch: Path) -> Iterator[Row]:
    """`check` on 10,000 objects against 1,000, on one core. Medians of 5 runs, in turns.

    An app is a Deployment with its ServiceAccount, ConfigMap, Service, Ingress, HPA, disruption budget and CronJob.
    Ten apps share a namespace, unless all do, and each namespace has a LimitRange and a quota.
    """
    for layout in inputs.LAYOUTS:
        roots = [prepared(programs, scratch, layout, objects) for objects in (OBJECTS // 10, OBJECTS)]
        few, many = medians([partial(check_time, programs, root, ONE_CORE) for root in roots], ROUNDS)
        yield at_most(f"Ten times the objects, {layout.name}", f"{ms(many)}, {ms(few)}", many / few, 12)
