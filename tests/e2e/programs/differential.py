"""Compares `plan` with the plain Helm on many pairs of charts, for scripts/differential."""

import argparse
import collections
import json
import signal
import sys
import textwrap
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from differential import released_trial
from differential.catalogue import HELMS
from differential.pairs import generate
from differential.released import ReleasedPair, read_pairs
from differential.trial import play_all
from differential.verdict import DISAGREED


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/differential", description=__doc__)
    parser.add_argument("--pairs", type=int, default=300, help="for each Helm")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--helm", choices=HELMS, action="append")
    parser.add_argument("--replay", type=int, action="append", metavar="N", help="only this pair, with its plan")
    parser.add_argument("--charts", type=Path, metavar="FOLDER",
                        help="released charts instead: their archives, and a PAIRS.tsv with charts, older and newer")
    parser.add_argument("--only", action="append", metavar="CHART", help="with --charts, only this pair")
    return parser.parse_args()


def try_released(pair: ReleasedPair, helm: str) -> tuple[str, list[str]]:
    try:
        return "passed", released_trial.play(pair, helm)
    except Exception:  # It fails the run, but the other pairs are still worth their results.
        return DISAGREED, [traceback.format_exc()]


def compare_released(options: argparse.Namespace, helms: list[str]) -> bool:
    try:
        pairs = read_pairs(options.charts)
    except OSError as error:
        sys.exit(f"Error: {error}")
    except KeyError as column:
        sys.exit(f"Error: PAIRS.tsv has no column {column}")
    trials = [(pair, helm) for pair in pairs for helm in helms if pair.name in (options.only or [pair.name])]
    if not trials:
        sys.exit(f"Error: no such pair. There are: {', '.join(pair.name for pair in pairs)}")
    results = []
    with ProcessPoolExecutor(2) as pool:
        for (pair, helm), (result, remarks) in zip(trials, pool.map(try_released, *zip(*trials))):
            print(f"{helm} {pair.name} {pair.older} to {pair.newer}: {result}")
            print(*(textwrap.indent(each, "  ") + "\n" for each in remarks), sep="", end="", flush=True)
            results.append(result)
    return DISAGREED not in results


def compare_generated(options: argparse.Namespace, helms: list[str]) -> bool:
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
    return all(result != DISAGREED for _, result in tally)


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    compare = compare_released if options.charts else compare_generated
    sys.exit(not compare(options, list(dict.fromkeys(options.helm or HELMS))))


if __name__ == "__main__":
    main()
