"""What is done to an open file. Every step checks its answer, so a server cannot be fast by saying nothing."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

from client import Client, Json

# Between timed steps, so that each finds the server at rest, as a typist's would.
PAUSE_SECONDS = 0.01


class Buffer:
    """A file of Deployments. The work is done in the middle one, whose `containerPort` is opened as `8080x`."""

    def __init__(self, client: Client, path: Path) -> None:
        self.client, self.uri, self.version, self.is_wrong = client, path.as_uri(), 1, True
        text = path.read_text()
        self.lines = text.splitlines()
        self.port = self.after("containerPort: 8080")
        self.ports, self.probe = self.after(" ports"), self.after("periodS")
        self.lines[self.port["line"]] += "x"
        document = {"uri": self.uri, "languageId": "yaml", "version": 1, "text": "\n".join(self.lines) + "\n"}
        client.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        client.wait(self.is_up_to_date)
        self.first_diagnostics = client.received_at - client.started_at

    def after(self, text: str) -> Json:
        numbers = [number for number, line in enumerate(self.lines) if text in line]
        number = numbers[len(numbers) // 2]
        return {"line": number, "character": self.lines[number].index(text) + len(text)}

    def is_up_to_date(self, message: Json) -> bool:
        if message.get("method") != "textDocument/publishDiagnostics" or message["params"]["uri"] != self.uri:
            return False
        lines = {diagnostic["range"]["start"]["line"] for diagnostic in message["params"]["diagnostics"]}
        is_current = message["params"].get("version", self.version) == self.version
        return is_current and (self.port["line"] in lines) == self.is_wrong

    def replace(self, start: Json, length: int, text: str) -> float:
        """The seconds from the edit to its diagnostics."""
        self.version += 1
        end = {**start, "character": start["character"] + length}
        changes = [{"range": {"start": start, "end": end}, "text": text}]
        params = {"textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": changes}
        sent_at = self.client.send({"method": "textDocument/didChange", "params": params})
        self.client.wait(self.is_up_to_date)
        return self.client.received_at - sent_at

    def type_ahead(self, start: Json, text: str, pause: float) -> float:
        """Types without waiting for answers. Returns the seconds from the last key to its diagnostics."""
        document, everything = {"uri": self.uri}, {"start": start, "end": {"line": len(self.lines), "character": 0}}
        params = {"textDocument": document, "range": everything, "context": {"diagnostics": []}}
        pending: list[int] = []
        for key in text:
            time.sleep(pause)
            for request in pending:
                self.client.send({"method": "$/cancelRequest", "params": {"id": request}})
            self.version += 1
            changes = [{"range": {"start": start, "end": start}, "text": key}]
            change = {"textDocument": {**document, "version": self.version}, "contentChanges": changes}
            sent_at = self.client.send({"method": "textDocument/didChange", "params": change})
            pending = [self.client.ask(f"textDocument/{it}", params) for it in ("inlayHint", "codeLens", "codeAction")]
        self.client.wait(self.is_up_to_date)
        return self.client.received_at - sent_at

    def keystroke(self) -> float:
        """Deletes the `x` or types it again, so that an error goes or comes."""
        self.is_wrong = not self.is_wrong
        return self.replace(self.port, 0, "x") if self.is_wrong else self.replace(self.port, 1, "")

    def ask(self, method: str, position: Json, expected: str) -> float:
        seconds, result = self.client.request(method, {"textDocument": {"uri": self.uri}, "position": position})
        if expected not in str(result):
            raise RuntimeError(f"{method} does not mention {expected!r}: {str(result)[:300]}")
        return seconds

    def hover(self) -> float:
        """On the key `periodSeconds`."""
        return self.ask("textDocument/hover", self.probe, "How often")

    def completion(self) -> float:
        """At the start of one of a container's keys, where its other fields are offered."""
        position = {**self.ports, "character": self.ports["character"] - len("ports")}
        return self.ask("textDocument/completion", position, "livenessProbe")


def in_turns(steps: list[Callable[[], float]], rounds: int) -> list[list[float]]:
    """Each step's figures. They take turns, so that a busy moment on the machine slows them all."""
    samples: list[list[float]] = [[] for _ in steps]
    for _ in range(rounds):
        for step, times in zip(steps, samples, strict=True):
            time.sleep(PAUSE_SECONDS)
            times.append(step())
    return samples


def medians(steps: list[Callable[[], float]], rounds: int) -> list[float]:
    return [statistics.median(times) for times in in_turns(steps, rounds)]
