"""The API servers that podsight is compared with."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from apiserver import running
from judge import Judge

ROOT = Path(__file__).parents[2]
# The server refuses to start with a gate on unless those that it builds on are on too.
PREREQUISITES = {"ClusterTrustBundleProjection": "ClusterTrustBundle"}


def need(program: str) -> str:
    return subprocess.run([ROOT / ".ci/need", program], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def later_gates(minor: int) -> tuple[str, ...]:
    """The gates that 1.`minor` has but leaves off, and that a later release turns on."""
    rows = re.findall(r"^    (\w+): (\d+), on (\d+);", (ROOT / "src/schema/gates.rs").read_text(), flags=re.MULTILINE)
    return tuple(name for name, introduced, default in rows if int(introduced) <= minor < int(default))


@dataclass(frozen=True)
class Server:
    version: str
    gates: tuple[str, ...] = ()

    def settings(self) -> str:
        """The podsight.toml that describes it."""
        gates = "".join(f"{gate} = true\n" for gate in self.gates)
        return f'kubernetes-version = "{self.version}"\n[feature-gates]\n{gates}'

    @contextmanager
    def start(self) -> Iterator[Judge]:
        gates = [*self.gates, *(PREREQUISITES[gate] for gate in self.gates if gate in PREREQUISITES)]
        flags = ["--feature-gates=" + ",".join(f"{gate}=true" for gate in gates)] if gates else []
        # Pod Security fails for a Pod whose namespace does not exist. access/ has a server of its own for it.
        flags.append("--disable-admission-plugins=PodSecurity")
        if "ClusterTrustBundle" in gates:
            flags.append("--runtime-config=certificates.k8s.io/v1beta1=true,certificates.k8s.io/v1alpha1=true")
        with running(*flags, programs=(need("etcd"), need(f"kube-apiserver@{self.version}"))) as connection:
            yield Judge(connection)


# The last one stands in for the releases after 1.34.
SERVERS = {
    "1.30": Server("1.30"),
    "1.32": Server("1.32"),
    "1.34": Server("1.34"),
    "1.34+": Server("1.34", later_gates(34)),
}
