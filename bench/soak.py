"""Runs the link's soak for some simulated hours, and fails on any wrong, doubled or late frame."""

import argparse
import json
import resource
import sys

from rfbench.soak import soak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", default="sik", choices=["sik", "srf"])
    arguments = parser.parse_args()
    outcome = soak(arguments.hours, arguments.seed, arguments.model)
    quarter = max(len(outcome.objects) // 4, 1)
    early, late = max(outcome.objects[:quarter]), max(outcome.objects[-quarter:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(json.dumps(vars(outcome) | {"objects": {"first quarter": early, "last quarter": late}, "peak_mb": peak}))
    return int(bool(outcome.violations or outcome.unhealed or late > 1.1 * early))


if __name__ == "__main__":
    sys.exit(main())
