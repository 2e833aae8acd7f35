"""Takes random walks through faults and repairs, and judges each of our runs, for scripts/histories."""

import argparse
import collections
import shlex
import signal
import sys
import textwrap

from differential.catalogue import HELMS
from histories.owners import OWNERS
from histories.shrink import shrink
from histories.trial import Result
from histories.walks import Walk, generate, generate_owned
from histories.workers import Workers


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/histories", description=__doc__)
    parser.add_argument("--walks", type=int, default=100, help="for each Helm")
    parser.add_argument("--first", type=int, default=1, metavar="N", help="the number of the first walk")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--helm", choices=HELMS, action="append")
    parser.add_argument("--owner", choices=OWNERS, help="a controller that deploys the release too")
    parser.add_argument("--workers", type=int, default=3, help="each has a control plane")
    parser.add_argument("--shrink", type=int, default=20, metavar="N", help="tries to shorten each kind of failure")
    parser.add_argument("--replay", action="append", metavar="WALK",
                        help="only this walk, by its number or spelt out, with what our last run said")
    return parser.parse_args()


def tell(result: Result) -> None:
    lines = [*result.story, *(f"{each.check}: {each.detail}" for each in result.problems),
             f"scripts/histories --helm {result.walk.helm} --replay {shlex.quote(str(result.walk))}"]
    print(textwrap.indent("\n".join(lines), "  "), flush=True)


def tell_shortest(failures: dict[str, list[Result]], workers: Workers, most_tries: int) -> None:
    told: set[str] = set()
    for check, results in sorted(failures.items()):
        if check not in told:
            shortest = min(results, key=lambda each: (each.moves_made, each.walk.size()))
            shortest = shrink(shortest, check, workers.play, most_tries)
            told |= shortest.checks()
            print(f"\nThe shortest walk found that fails {check}:")
            tell(shortest)


def walk_named(name: str, helm: str, options: argparse.Namespace) -> Walk:
    if not name.isdigit():
        return Walk.parse(helm, name)
    if options.owner:
        return generate_owned(helm, options.seed, int(name), options.owner)
    return generate(helm, options.seed, int(name))


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    names = options.replay or map(str, range(options.first, options.first + options.walks))
    walks = [(name, walk_named(name, helm, options))
             for name in names for helm in dict.fromkeys(options.helm or HELMS)]

    tallies: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    failures: dict[str, list[Result]] = collections.defaultdict(list)
    with Workers(min(options.workers, len(walks))) as workers:
        for (name, walk), result in zip(walks, workers.play_all([walk for _, walk in walks])):
            tallies[walk.helm].update({"walks": 1, "walks that failed": int(bool(result.problems)), **result.tally})
            for check in result.checks():
                tallies[walk.helm][f"walks that failed: {check}"] += 1
                failures[check].append(result)
            note = ", with an exit 5 that no fault explains" * bool(result.tally["runs of ours: exit 5 with no fault"])
            verdict = "FAILED " + ", ".join(sorted(result.checks())) if result.problems else "passed"
            print(f"{walk.helm} walk {name if name.isdigit() else '-'} ({walk}): {verdict}{note}", flush=True)
            if options.replay:
                print(textwrap.indent(result.said, "  | "))
                tell(result)
        if not options.replay:
            tell_shortest(failures, workers, options.shrink)

    print(f"\nSeed {options.seed}\n" + "".join(f"{helm:>7}" for helm in tallies))
    for what in sorted({what for tally in tallies.values() for what in tally}):
        print("".join(f"{tally[what]:7}" for tally in tallies.values()), "", what)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
