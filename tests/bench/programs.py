"""Builds or installs the programs that are measured, each on first use."""

import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from client import Server

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


@dataclass
class Programs:
    given_podsight: Path | None
    given_pull: Path | None

    @cached_property
    def podsight(self) -> str:
        return str(self.given_podsight.resolve()) if self.given_podsight else output(ROOT / ".ci/binary", "--release")

    @property
    def server(self) -> Server:
        return Server([self.podsight, "lsp"])

    @cached_property
    def pull(self) -> str:
        if self.given_pull:
            return str(self.given_pull.resolve())
        crate = HERE / "pull"
        shutil.copy(ROOT / "Cargo.lock", crate)
        subprocess.run(["cargo", "build", "--quiet", "--release", "--target-dir", "target"], cwd=crate, check=True)
        return str(crate / "target/release/pull")

    @cached_property
    def helm(self) -> str:
        return output(ROOT / ".ci/need", "helm@3.19")

    @cached_property
    def kyverno(self) -> str:
        return output(ROOT / ".ci/need", "kyverno")

    @cached_property
    def peer(self) -> Server:
        """yaml-language-server with a Deployment's schema on disk, and with both of its downloads turned off."""
        node, script, schemas = (
            output(ROOT / ".ci/need", it) for it in ("node", "yaml-language-server", "kubernetes-validate")
        )
        [schema] = Path(schemas).glob("**/v1.34.0-local-strict/deployment-apps-v1.json")
        settings = {
            "schemaStore": {"enable": False},
            "kubernetesCRDStore": {"enable": False},
            "schemas": {schema.as_uri(): ["*.yaml"]},
            "validate": True,
            "hover": True,
            "completion": True,
        }
        return Server([node, script, "--stdio"], {"yaml": settings})
