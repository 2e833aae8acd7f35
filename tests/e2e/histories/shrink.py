"""Looks for a shorter walk that fails the same check."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .trial import Result
from .walks import OWNER, Walk


def smaller(walk: Walk) -> Iterator[Walk]:
    moves, needed = walk.moves, {move.needs() for move in walk.moves}
    for index in reversed(range(1, len(moves))):
        yield replace(walk, moves=moves[:index] + moves[index + 1:])
    for index, move in enumerate(moves):
        if move.fault:
            yield replace(walk, moves=(*moves[:index], replace(move, fault=""), *moves[index + 1:]))
    for name in walk.ingredients:
        if name not in needed and not name.startswith(OWNER):
            yield replace(walk, ingredients=tuple(each for each in walk.ingredients if each != name))


def shrink(failure: Result, check: str, play: Callable[[Walk], Result], most_tries: int) -> Result:
    tried: set[Walk] = set()
    while True:
        failure.walk = replace(failure.walk, moves=failure.walk.moves[:failure.moves_made])
        for walk in smaller(failure.walk):
            if walk not in tried and len(tried) < most_tries:
                tried.add(walk)
                if check in (result := play(walk)).checks():
                    failure = result
                    break
        else:
            return failure
