"""Compares `plan` with the plain Helm on many pairs of charts, for scripts/differential."""

import argparse
import collections
import json
import signal
import sys

from differential.catalogue import HELMS
from differential.pairs import generate
from differential.trial import play_all
from differential.verdict import DISAGREED


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/differential", description=__doc__)
    parser.add_argument("--pairs", type=int, default=300, help="for each Helm")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--helm", choices=HELMS, action="append")
    parser.add_argument("--replay", type=int, action="append", metavar="N", help="only this pair, with its plan")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    helms = dict.fromkeys(options.helm or HELMS)
    numbers = dict.fromkeys(options.replay or range(1, options.pairs + 1))

    tally: collections.Counter[tuple[str, str]] = collections.Counter()
    for pair, verdict, plan in play_all([generate(helm, options.seed, number) for number in numbers for helm in helms]):
        tally[pair.helm, verdict.result] += 1
        if options.replay:
            print(json.dumps(plan, indent=2))
        print(f"{pair}: {verdict.result}", flush=True)
        if verdict.reason:
            print(f"  {verdict.reason}\n"
                  f"  scripts/differential --seed {options.seed} --helm {pair.helm} --replay {pair.number}", flush=True)
    print()
    for (helm, result), count in sorted(tally.items()):
        print(f"{helm}: {count:4} {result}")
    print(f"To replay one: scripts/differential --seed {options.seed} --helm HELM --replay N")
    sys.exit(any(result == DISAGREED for _, result in tally))


if __name__ == "__main__":
    main()
