"""The figures of `podsight check`: wall-clock times of whole processes, with the files in the page cache."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import inputs
from editing import in_turns
from programs import Programs
from table import Row, at_least, at_most, ms

OBJECTS = 10_000
ROUNDS = 15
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


def compared(subject: str, times: list[float], others: list[float], target: float) -> Row:
    """A shared machine's speed drifts, so each time is compared with the other of its own round."""
    ratio = median(own / other for own, other in zip(times, others, strict=True))
    return at_most(subject, f"{ms(median(times))}, {ms(median(others))}", ratio, target)


def against_pull(programs: Programs, root: Path, name: str) -> Iterator[Row]:
    pull = partial(run, [programs.pull, "."], root, ONE_CORE)
    on_one, on_all = (partial(check_time, programs, root, cores) for cores in (ONE_CORE, ALL_CORES))
    steps = [lambda: pull()[0], on_one, lambda: float(pull()[1]), on_all, partial(busy_cores, programs, root)]
    process, one, events, every, busy = in_turns(steps, ROUNDS)
    yield compared(f"One core against reading and pulling, {name}", one, process, 4)
    yield compared(f"One core against pulling alone, {name}", one, events, 4)
    speed_up = f"{median(one) / median(every):.2f}×"
    yield Row(f"Speed-up on {len(ALL_CORES)} cores, {name}", f"{ms(median(every))}, {ms(median(one))} on one", speed_up)
    yield at_least(f"Cores busy, {name}", "processor time over wall time", median(busy), 0.75 * len(ALL_CORES))


def check(programs: Programs, scratch: Path) -> Iterator[Row]:
    """`check` on 10,000 objects, against a program that only pulls yaml-rust2's events from the same files.

    That program is timed as a whole, and also without listing and reading the files. Medians of 15 rounds.
    Every core counts as used if three quarters of them are busy, on average.
    """
    for layout in (inputs.MANY_FOLDERS, inputs.ONE_FILE):
        yield from against_pull(programs, prepared(programs, scratch, layout, OBJECTS), layout.name)


def scaling(programs: Programs, scratch: Path) -> Iterator[Row]:
    """`check` on 10,000 objects against 1,000, on one core. Medians of 15 rounds.

    An app is a Deployment with its ServiceAccount, ConfigMap, Service, Ingress, HPA, disruption budget and CronJob.
    Ten apps share a namespace, unless all do, and each namespace has a LimitRange and a quota.
    """
    for layout in inputs.LAYOUTS:
        roots = [prepared(programs, scratch, layout, objects) for objects in (OBJECTS // 10, OBJECTS)]
        few, many = in_turns([partial(check_time, programs, root, ONE_CORE) for root in roots], ROUNDS)
        yield compared(f"Ten times the objects, {layout.name}", many, few, 12)
