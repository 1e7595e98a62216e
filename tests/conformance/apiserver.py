"""A throwaway kube-apiserver to put questions to.

Needs openssl, etcd and kube-apiserver on PATH (conda-forge: kubernetes-server, etcd).
Both servers listen on loopback only, and end with the `running` block.
"""

from __future__ import annotations

import http.client
import json
import secrets
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# These consult objects that only a particular cluster has.
CLUSTER_SPECIFIC_ADMISSION = "NamespaceLifecycle,ServiceAccount,Priority,RuntimeClass"
START_SECONDS = 120


@dataclass(frozen=True)
class Reply:
    status: int
    body: str
    warnings: list[str]


class ApiServer:
    def __init__(self, port: int, token: str) -> None:
        self.port, self.token = port, token
        # The server signs its own certificate as it starts.
        context = ssl.create_default_context()
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self._connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=30, context=context)

    def request(self, method: str, path: str, body: str | None = None) -> Reply:
        """`body` is YAML or JSON."""
        kind = "application/apply-patch+yaml" if method == "PATCH" else "application/yaml"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        try:
            self._connection.request(method, path, body.encode() if body else None, headers)
            reply = self._connection.getresponse()
            return Reply(reply.status, reply.read().decode(), reply.headers.get_all("Warning") or [])
        except (OSError, http.client.HTTPException):
            self._connection.close()
            raise

    def get(self, path: str) -> Json:
        reply = self.request("GET", path)
        if reply.status != 200:
            raise RuntimeError(f"GET {path} gave {reply.status}: {reply.body[:200]}")
        return json.loads(reply.body)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(*flags: str, programs: tuple[str, str] = ("etcd", "kube-apiserver")) -> Iterator[ApiServer]:
    """`flags` are added to those of kube-apiserver. `programs` are the paths of etcd and kube-apiserver."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = stack.enter_context((home / "log").open("w"))

        def start(*command: str) -> subprocess.Popen[bytes]:
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.kill)
            return process

        token, port = secrets.token_hex(16), free_port()
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        (home / "tokens").write_text(f"{token},admin,1,system:masters\n")
        subprocess.run(["openssl", "genrsa", "-out", home / "key", "2048"], check=True, capture_output=True)
        start(
            programs[0],
            f"--data-dir={home}/etcd",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        process = start(
            programs[1],
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={port}",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={home}",
            f"--token-auth-file={home}/tokens",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://localhost",
            f"--service-account-key-file={home}/key",
            f"--service-account-signing-key-file={home}/key",
            "--service-cluster-ip-range=10.96.0.0/12",
            "--allow-privileged=true",
            "--enable-priority-and-fairness=false",
            f"--disable-admission-plugins={CLUSTER_SPECIFIC_ADMISSION}",
            *flags,
        )
        server, deadline = ApiServer(port, token), time.monotonic() + START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if is_ready(server):
                yield server
                return
            time.sleep(0.25)
        raise RuntimeError("kube-apiserver did not start:\n" + (home / "log").read_text()[-2000:])


def is_ready(server: ApiServer) -> bool:
    try:
        return server.request("GET", "/readyz").status == 200
    except ConnectionError:
        return False
