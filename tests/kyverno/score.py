#!/usr/bin/env python3
"""Scores `podsight test` on a checkout of github.com/kyverno/policies, whose expected results all hold in Kyverno.

Fails if a result is wrong, or if fewer than 95% hold.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

LEAST_SHARE = 0.95


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the podsight to score")
    parser.add_argument("checkout", type=Path, help="a folder with kyverno-test.yaml files below it")
    parser.add_argument("--skipped", action="store_true", help="also list each result that is skipped")
    args = parser.parse_args()

    command = [args.binary.resolve(), "test", "--format", "json"]
    tests = json.loads(subprocess.run(command, cwd=args.checkout, stdout=subprocess.PIPE, check=False).stdout)["tests"]
    for test in tests:
        if test["result"] == "failed" or (args.skipped and test["result"] == "skipped"):
            print(f"{test['result']}: {test['file']}:{test['line']}: {test['name']}\n  {test['message']}")
    reasons = Counter(re.sub("`[^`]*`", "…", it["message"]) for it in tests if it["result"] == "skipped")
    for reason, count in reasons.most_common():
        print(f"{count:5} skipped: {reason}")
    counts = Counter(it["result"] for it in tests)
    share = counts["passed"] / len(tests)
    print(
        f"{len(tests)} expected results: {counts['passed']} hold ({share:.1%}), "
        f"{counts['skipped']} are skipped and {counts['failed']} are wrong."
    )
    return int(counts["failed"] > 0 or share < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
