#!/usr/bin/env python3
"""Measures keystrokes and `render` in real charts, against `helm template`, and prints a Markdown table.

Each chart must have its dependencies in `charts/`. The keystrokes are typed into the longest template that renders an
object, into the longest file of definitions, and into values.yaml. In turns, they type a character that changes what is
rendered or read, and take it away again. Times are medians.
"""

import argparse
import re
import resource
import statistics
import subprocess
import time
from pathlib import Path

from client import Client, Json, connect
from editing import in_turns
from programs import Programs

ROUNDS = 12
# The pause of a fast typist. The server uses it for the other files, as it would then.
PAUSE_SECONDS = 0.15


class Typist:
    """Types one character into an open file, and deletes it again."""

    def __init__(self, client: Client, path: Path, after: str) -> None:
        self.client, self.uri, self.version, self.has_typed = client, path.as_uri(), 1, False
        text = path.read_text()
        found = list(re.finditer(after, text, re.MULTILINE))
        lines = text[: found[len(found) // 2].end()].split("\n")
        self.position = {"line": len(lines) - 1, "character": len(lines[-1])}
        document = {"uri": self.uri, "languageId": "yaml", "version": 1, "text": text}
        client.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        client.wait(self.is_answer)

    def is_answer(self, message: Json) -> bool:
        if message.get("method") != "textDocument/publishDiagnostics" or message["params"]["uri"] != self.uri:
            return False
        return message["params"].get("version") == self.version

    def keystroke(self) -> float:
        """The seconds from the edit to the diagnostics of the new text."""
        time.sleep(PAUSE_SECONDS)
        end = {**self.position, "character": self.position["character"] + self.has_typed}
        changes = [{"range": {"start": self.position, "end": end}, "text": "" if self.has_typed else "x"}]
        self.version, self.has_typed = self.version + 1, not self.has_typed
        params = {"textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": changes}
        sent_at = self.client.send({"method": "textDocument/didChange", "params": params})
        self.client.wait(self.is_answer)
        return self.client.received_at - sent_at


def timed(command: list[str], chart: Path) -> tuple[float, float, str]:
    """The seconds on the clock and of processor time, and the output."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(command, cwd=chart, capture_output=True, text=True, check=True).stdout
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def keystroke(programs: Programs, chart: Path, path: Path, after: str) -> float:
    with connect(programs.server, chart) as client:
        typist = Typist(client, path, after)
        client.wait_until_indexed()
        time.sleep(1)
        return statistics.median(typist.keystroke() for _ in range(ROUNDS))


def measure(programs: Programs, chart: Path) -> list[float]:
    """Helm's time on the clock, each keystroke as a share of that, and `render` as a share of Helm's processor time."""
    helm, render = [programs.helm, "template", ".", "--kube-version", "1.34.0"], [programs.podsight, "render", "."]
    runs = [timed(helm, chart) for _ in range(5)]
    clock, processor = (statistics.median(run[at] for run in runs) for at in (0, 1))
    [ours] = in_turns([lambda: timed(render, chart)[1]], 5)

    rendered = [chart / it for it in re.findall(r"^# Source: [^/]+/(templates/.*)$", runs[0][2], re.MULTILINE)]
    template = max(
        (it for it in rendered if "\nmetadata:" in it.read_text()), key=lambda it: it.read_text().count("{{")
    )
    helpers = max(chart.glob("templates/**/_*"), key=lambda it: it.stat().st_size)
    edits = [(template, r"^ *\w+: \w"), (helpers, r"\.Values\.\w"), (chart / "values.yaml", r"^ *pullPolicy: \W?\w")]
    keystrokes = [keystroke(programs, chart, *edit) / clock for edit in edits]
    return [clock, *keystrokes, statistics.median(ours) / processor]


def row(name: str, figures: list[float]) -> str:
    return f"| {name} | {figures[0] * 1000:.0f} ms | " + " | ".join(f"{it:.2f}" for it in figures[1:]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("charts", nargs="+", type=Path, metavar="CHART")
    parser.add_argument("--binary", type=Path, help="the podsight to measure, in place of a release build")
    args = parser.parse_args()

    programs, measured = Programs(args.binary, None), []
    print("| Chart | `helm template` | Template | Definitions | Values | `render` |\n|---|--:|--:|--:|--:|--:|")
    for chart in args.charts:
        measured.append(measure(programs, chart.resolve()))
        print(row(chart.name, measured[-1]), flush=True)
    print(row("Median", [statistics.median(column) for column in zip(*measured, strict=True)]))


if __name__ == "__main__":
    main()
