"""An editor that does little but wait.

A message is encoded before the clock starts, and the clock stops at the last byte of the answer, before it is decoded.
There is one thread, and its reads block.
"""

import json
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PATIENCE_SECONDS = 120
CAPABILITIES = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "completion": {"completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]}},
        "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
    },
    "workspace": {"configuration": True, "workspaceFolders": True},
    "window": {"workDoneProgress": True},
}


@dataclass(frozen=True)
class Server:
    command: list[str]
    # By section, for `workspace/configuration`.
    settings: Json = field(default_factory=dict)


class Client:
    def __init__(self, server: Server, root: Path) -> None:
        self.server, self.last_id = server, 0
        self.indexed_at: float | None = None
        self.started_at = self.received_at = time.perf_counter()
        self.process = subprocess.Popen(server.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root)

    def send(self, message: Json) -> float:
        """Returns the time at which it was sent."""
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        frame = b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        sent_at = time.perf_counter()
        self.process.stdin.write(frame)
        self.process.stdin.flush()
        return sent_at

    def receive(self) -> Json:
        length = 0
        while (line := self.process.stdout.readline()) != b"\r\n":
            if not line:
                raise RuntimeError(f"{self.server.command} ended")
            if line.startswith(b"Content-Length:"):
                length = int(line[15:])
        body = self.process.stdout.read(length)
        self.received_at = time.perf_counter()
        message = json.loads(body)
        if message.get("method") == "workspace/configuration":
            sections = [self.server.settings.get(item.get("section"), {}) for item in message["params"]["items"]]
            self.send({"id": message["id"], "result": sections})
        elif "method" in message and "id" in message:
            self.send({"id": message["id"], "result": None})
        elif message.get("method") == "$/progress" and message["params"]["value"]["kind"] == "end":
            self.indexed_at = self.indexed_at or self.received_at
        return message

    def wait(self, is_wanted: Callable[[Json], bool]) -> Json:
        signal.alarm(PATIENCE_SECONDS)
        while not is_wanted(message := self.receive()):
            pass
        signal.alarm(0)
        return message

    def wait_until_indexed(self) -> None:
        if self.indexed_at is None:
            self.wait(lambda _: self.indexed_at is not None)

    def ask(self, method: str, params: Json) -> int:
        """Sends a request without waiting, and returns its id."""
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        return self.last_id

    def request(self, method: str, params: Json) -> tuple[float, Any]:
        """The seconds that it took, and the result."""
        self.last_id += 1
        sent_at = self.send({"id": self.last_id, "method": method, "params": params})
        answer = self.wait(lambda message: message.get("id") == self.last_id and "method" not in message)
        return self.received_at - sent_at, answer["result"]

    def processor_ticks(self) -> int:
        """The processor time that it has used, in hundredths of a second."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    def memory(self, figure: str) -> int:
        """In bytes: VmRSS is what is resident now, and VmHWM its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{figure}:\s*(\d+) kB", status)[0]) * 1024


def give_up(*_: object) -> None:
    raise TimeoutError(f"no answer in {PATIENCE_SECONDS} s")


@contextmanager
def connect(server: Server, root: Path) -> Iterator[Client]:
    signal.signal(signal.SIGALRM, give_up)
    client = Client(server, root)
    with client.process:
        try:
            folders = [{"uri": root.as_uri(), "name": root.name}]
            params = {"processId": None, "rootUri": root.as_uri(), "workspaceFolders": folders}
            client.request("initialize", {**params, "capabilities": CAPABILITIES})
            client.send({"method": "initialized", "params": {}})
            yield client
        finally:
            client.process.kill()
