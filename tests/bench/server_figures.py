"""The language server's figures."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
from client import Server, connect
from editing import PAUSE_SECONDS, Buffer, medians
from programs import Programs
from table import Row, at_least, at_most, mb, ms

FILES = 10_000


def alone(scratch: Path, name: str, text: str) -> Path:
    """A file in a folder of its own."""
    path = scratch / name / "web.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def start(server: Server, path: Path) -> float:
    with connect(server, path.parent) as client:
        return Buffer(client, path).first_diagnostics


def peer(programs: Programs, scratch: Path) -> Iterator[Row]:
    """podsight against yaml-language-server. The figure is the peer's time or memory over podsight's.

    Both get the same messages, in turns, about one Deployment or 250 in one file. Start-up is the median of 5
    processes, a keystroke of 20 and a request of 50. The peer waits 200 ms after each change before it validates.
    Memory is the peak resident size after all of that.
    """
    servers = [programs.server, programs.peer]
    for lines in (39, 10_000):
        path = alone(scratch, f"lines-{lines}", inputs.deployments(lines))
        times = [("Start to first diagnostics", 30, medians([partial(start, it, path) for it in servers], 5))]
        with connect(servers[0], path.parent) as ours, connect(servers[1], path.parent) as theirs:
            buffers = [Buffer(ours, path), Buffer(theirs, path)]
            times.append(("Keystroke to diagnostics", 100, medians([it.keystroke for it in buffers], 20)))
            times.append(("Hover", 1, medians([it.hover for it in buffers], 50)))
            times.append(("Completion", 5, medians([it.completion for it in buffers], 50)))
            peaks = [ours.memory("VmHWM"), theirs.memory("VmHWM")]
        figures = [(*it, ms) for it in times] + [("Peak memory", 8, peaks, mb)]
        for subject, target, (own, other), unit in figures:
            yield at_least(f"{subject}, {lines:,} lines", f"{unit(own)}, peer {unit(other)}", other / own, target)


def workspace(programs: Programs, scratch: Path) -> Iterator[Row]:
    """A workspace of 10,000 files, each with one object, as they are and with kustomizations that change them all.

    One Deployment is opened at once, and hovered every 10 ms until the server reports the end of indexing. Then 200
    keystrokes in it take turns with 200 in a second server, whose workspace is that file alone. Memory is the whole
    process's peak resident size. The end of indexing is reported up to 100 ms late.
    """
    for layout in (inputs.MANY_FOLDERS, inputs.CROWDED, inputs.OWN_BUILDS, inputs.ONE_BUILD, inputs.RENAMED):
        root = layout.write(scratch, FILES)
        path = min(root.rglob("*deployment.yaml"))
        size = sum(file.stat().st_size for file in root.rglob("*.yaml"))
        with connect(programs.server, root) as client:
            buffer, hovers = Buffer(client, path), []
            while client.indexed_at is None and len(hovers) < 10_000:
                seconds = buffer.hover()
                if client.indexed_at is None:
                    hovers.append(seconds)
                time.sleep(PAUSE_SECONDS)
            client.wait_until_indexed()
            measured = (
                f"diagnostics at {ms(buffer.first_diagnostics)}, indexed at {ms(client.indexed_at - client.started_at)}"
            )
            figure = (
                f"{len(hovers)} hovers, median {ms(statistics.median(hovers))}, worst {ms(max(hovers))}"
                if hovers
                else "none"
            )
            yield Row(f"Answers while indexing, {layout.name}", measured, figure, "answered", bool(hovers))

            single = alone(scratch, "single", path.read_text())
            with connect(programs.server, single.parent) as other:
                many, one = medians([buffer.keystroke, Buffer(other, single).keystroke], 200)
            yield at_most(f"Keystroke, {layout.name}", f"{ms(many)}, alone {ms(one)}", many / one, 2)
            peak = client.memory("VmHWM")
            yield Row(f"Peak memory, {layout.name}", f"{mb(size)} of YAML", mb(peak), "under 100 MB", peak < 100e6)


def overlays(programs: Programs, scratch: Path) -> Iterator[Row]:
    """43 keys, 60 ms apart, in a base of 40 objects that 200 overlays build on. Each key renames an object.

    As an editor does, the client asks for hints, lenses and actions after each key, and cancels those of the key before.
    """
    root = inputs.overlays(scratch, 200)
    with connect(programs.server, root) as client:
        buffer = Buffer(client, root / "base/app-0-deployment.yaml")
        client.wait_until_indexed()
        name = {"line": 3, "character": len("  name: ")}
        rebuild = statistics.median(buffer.replace(name, 1, letter) for letter in "bcdea")
        late = buffer.type_ahead(name, "x" * 43, 0.06)
        peak = client.memory("VmHWM")
    yield at_most("Diagnostics after the last key", f"{ms(late)}, one rebuild {ms(rebuild)}", late / rebuild, 1.25)
    yield Row("Peak memory", "", mb(peak), "under 200 MB", peak < 200e6)


def endurance(programs: Programs, scratch: Path) -> Iterator[Row]:
    """Resident memory after 100,000 edits, against that after 1,000; within 5% counts as the same.

    Each edit waits for its diagnostics. Every other one gives the Deployment a name that it never had, so nothing that
    is kept by name or by text can hide. A hover and a completion follow every hundredth.
    """
    path = alone(scratch, "endurance", inputs.deployment("web-000000", "shop"))
    with connect(programs.server, path.parent) as client:
        buffer, resident = Buffer(client, path), []
        digits = {"line": 3, "character": len("  name: web-")}
        for edits in range(2, 100_001, 2):
            buffer.keystroke()
            buffer.replace(digits, 6, f"{edits:06}")
            if edits % 100 == 0:
                buffer.hover()
                buffer.completion()
            if edits in (1_000, 100_000):
                resident.append(client.memory("VmRSS"))
    early, late = resident
    yield at_most("Memory after 100,000 edits", f"{mb(late)}, {mb(early)} after 1,000", late / early, 1.05)
