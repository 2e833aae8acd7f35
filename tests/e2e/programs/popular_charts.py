"""Runs released charts through plain Helm and through `upgrade`, for scripts/popular-charts."""

import argparse
import collections
import signal
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from differential import drop_in
from differential.catalogue import HELMS
from differential.previews import PairWithFlags, pairs_in


def attempt(pair: PairWithFlags, helm: str, waits: list[bool]) -> list[drop_in.Result]:
    try:
        return drop_in.compare(pair, helm, waits)
    except Exception:  # It fails the run, but the other charts are still worth their results.
        return [drop_in.Result("all lines", drop_in.DIFFERENT, traceback.format_exc())]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/popular-charts", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", action="append", metavar="CHART")
    parser.add_argument("--helm", choices=HELMS, action="append")
    parser.add_argument("--wait", choices=("no", "yes"), action="append")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        pairs = [pair for pair in pairs_in(options.folder) if isinstance(pair, PairWithFlags)]
    except (OSError, KeyError, IndexError) as error:
        sys.exit(f"Error: cannot read PAIRS.tsv in {options.folder}: {error}")
    waits = [each == "yes" for each in options.wait or ("no", "yes")]
    trials = [(pair, helm, waits) for pair in pairs for helm in options.helm or HELMS
              if pair.name in (options.only or [pair.name])]
    if not trials:
        sys.exit(f"Error: no such chart. There are: {', '.join(pair.name for pair in pairs) or 'none with flags'}")

    tally: collections.Counter[str] = collections.Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for (pair, helm, _), results in zip(trials, pool.map(attempt, *zip(*trials))):
            own = collections.Counter(each.verdict for each in results)
            print(f"{helm} {pair.name}: {dict(own)}", *(f"  {each}" for each in results if each.remark),
                  sep="\n", flush=True)
            tally += own
    print(f"In all: {dict(tally)}")
    sys.exit(bool(tally[drop_in.DIFFERENT] or tally[drop_in.NOISY]))


if __name__ == "__main__":
    main()
