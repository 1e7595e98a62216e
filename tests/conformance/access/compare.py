"""Holds Pod Security, admission policies and RBAC against a real API server, on generated cases.

compare.py BINARY [SEED]
"""

from __future__ import annotations

import random
import sys
from pathlib import Path

import permissions
import pod_security
import policies
from apiserver import running
from harness import Api

COMPARISONS = {
    "Pod Security": pod_security.compare,
    "Pod Security labels": pod_security.compare_labels,
    "defaults under admission": policies.compare_defaults,
    "permissions": permissions.compare,
    # Last, since its policies stay in force.
    "admission policies": policies.compare,
}


def main(binary: str, seed: str = "1") -> int:
    with running() as server:
        api = Api(server)
        passed = [compare(binary, api, random.Random(seed)).report(topic) for topic, compare in COMPARISONS.items()]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve()), *sys.argv[2:]))
