"""Walks, their spelling, and how they are drawn."""

import random
from dataclasses import dataclass, replace

from .ingredients import CHANGES, CURABLE, SHAPES
from .owners import OWNERS

MOST_MOVES = 6
# "guarded" is our `upgrade`.
OURS = ("apply", "undo", "repair", "guarded", "unlock", "our-install", "our-rollback", "our-uninstall")
OWNER = "by:"
# These are no objects. With "wait", our commands run without --no-wait. "configmaps" is Helm's driver.
SETTINGS = ("wait", "configmaps", OWNER)
# The moves that take Helm's flags.
LINES = ("install", "upgrade", "guarded")
# Each needs this ingredient.
EDITS = {"delete": "", "note": "", "image": "env", "value-from": "env", "colour": "gadget", "scale": "set",
         "neighbour": "shared"}


@dataclass(frozen=True)
class Move:
    """As in "upgrade 2 --atomic kill@4".

    The verb is Helm's, ours, `edit`, or `paste` for what our last run printed. An owner's verbs are
    `deploy` and `retry`. The fault is hook@pre, hook@post, kill@N for the N-th real write, or kill@end for the moment
    when the objects are written and the result is not. With hang@hook or hang@wait, a pod does not start."""

    verb: str
    argument: str = ""
    fault: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.verb, self.argument, self.fault)))

    @staticmethod
    def parse(text: str) -> "Move":
        verb, *rest = text.split()
        fault = rest.pop() if rest and "@" in rest[-1] else ""
        return Move(verb, " ".join(rest), fault)

    @property
    def version(self) -> str:
        return self.argument.partition(" ")[0]

    def flags(self) -> list[str]:
        flags = self.argument.split()[1:]
        # An unbound claim is waited for in vain too.
        return flags + ["--timeout", "3s"] * bool(flags or self.fault.startswith("hang@"))

    def needs(self) -> str:
        if self.fault.startswith("hang@"):
            return {"hang@hook": "job-hook", "hang@wait": "slow"}[self.fault]
        if self.fault.startswith("hook@"):
            return self.fault.removeprefix("hook@") + "-hook"
        return EDITS[self.argument] if self.verb == "edit" else ""


@dataclass(frozen=True)
class Walk:
    helm: str
    ingredients: tuple[str, ...]
    moves: tuple[Move, ...]

    def __str__(self) -> str:
        return f"{' '.join(self.ingredients)} / {'; '.join(map(str, self.moves))}".strip()

    @staticmethod
    def parse(helm: str, text: str) -> "Walk":
        ingredients, _, moves = text.partition("/")
        return Walk(helm, tuple(ingredients.split()), tuple(map(Move.parse, moves.split(";"))))

    def owner(self) -> str:
        return next((name.removeprefix(OWNER) for name in self.ingredients if name.startswith(OWNER)), "")

    def size(self) -> tuple[int, int, int]:
        return len(self.moves), sum(bool(move.fault) for move in self.moves), len(self.ingredients)


class Dice(random.Random):
    def pick(self, weights: dict[str, int]) -> str:
        return self.choices(list(weights), list(weights.values()))[0]

    def move(self, weights: dict[str, int]) -> Move:
        return Move.parse(self.pick(weights))

    def ours(self) -> Move:
        return self.move({"apply 1": 1, "apply 2": 2, "apply 3": 5, "undo": 1, "repair": 3, "repair all": 1,
                          "repair rollback": 3, "repair finish": 4, "repair unlock": 1, "guarded 1": 1,
                          "guarded 2": 1, "guarded 3": 4, "unlock": 1, "our-install 2": 1, "our-rollback": 2,
                          "our-rollback 1": 2, "our-uninstall": 1, "our-uninstall keep": 1})

    def plain(self) -> Move:
        return self.move({"upgrade 1": 1, "upgrade 2": 3, "upgrade 3": 3, "rollback": 2, "rollback 1": 3,
                          "rollback 2": 1, "uninstall": 1, "uninstall keep": 1, "install 2": 1})

    def edit(self) -> Move:
        return Move("edit", self.choice(list(EDITS)))

    def spoilt(self, move: Move, early: int = 2, late: int = 2) -> Move:
        """The weights are those of a fault before the first object is written, and of one after the last."""
        # Ours write more: marks, copies, and up to two runs of Helm.
        write = self.randint(2, 10 if move.verb in OURS else 5)
        if move.verb == "uninstall":
            return replace(move, fault=f"kill@{write}")
        return replace(move, fault=self.pick({f"kill@{write}": 4, "hook@pre": early, "kill@end": late,
                                              "hook@post": late // 2}))

    def any_move(self) -> Move:
        move = self.choice([self.ours, self.ours, self.plain, self.plain, self.edit, lambda: Move("paste")])()
        return self.spoilt(move) if move.verb != "edit" and self.random() < 0.5 else move

    def two_faults(self) -> tuple[list[Move], Move]:
        """Returns the moves, and a command for afterwards."""
        if self.random() < 0.2:
            undo = Move("undo")
            last = self.choice([undo, undo, self.ours()])
            return [self.move({"apply 2": 2, "apply 3": 1}), self.spoilt(undo, early=4)], last
        # The cluster is furthest from the records when the first attempt got far, and the second did not.
        first = self.spoilt(self.move({"upgrade 2": 7, "apply 2": 1, "guarded 2": 1, "upgrade 3": 1}), early=1, late=6)
        # Helm would refuse to upgrade what a kill leaves pending.
        second = self.ours() if self.random() < 0.65 else self.move(
            {"rollback 1": 3, "rollback": 1, "uninstall": 1, "upgrade 3": 0 if "kill" in first.fault else 6})
        last = second if second.verb in OURS and self.random() < 0.5 else self.ours()
        return [first, self.spoilt(second, early=4)], last

    def cleaning_up(self, move: Move) -> Move:
        """With flags by which Helm waits, and cleans up after a failure."""
        flags = self.pick({"--atomic": 5, "--cleanup-on-fail --wait": 3, "--atomic --cleanup-on-fail": 1, "--wait": 1})
        fault = self.pick({"hang@wait": 5, "hang@hook": 2, "hook@post": 2, f"kill@{self.randint(3, 9)}": 1, "": 1})
        return Move(move.verb, f"{move.version} {flags}", move.fault or fault)

    def moves_with_a_clean_up(self) -> list[Move]:
        """The earlier ones leave claims behind."""
        earlier = self.choice(["upgrade 2", "upgrade 2", "uninstall", "upgrade 2 kill@end", "upgrade 2; upgrade 1",
                               "upgrade 2 hang@hook"])
        return [Move("install", "1"), *map(Move.parse, earlier.split(";")),
                self.cleaning_up(self.move({"guarded 3": 3, "guarded 2": 1})), self.ours()]

    def moves(self) -> list[Move]:
        install = Move("install", "1")
        moves, last = [self.spoilt(install) if self.random() < 0.12 else install], self.ours()
        plot = self.pick({"two faults": 6, "one fault": 2, "anything": 2})
        if plot == "two faults":
            middle, last = self.two_faults()
        elif plot == "one fault":
            middle = [self.spoilt(self.move({"upgrade 2": 3, "apply 2": 1}), late=4)]
        else:
            middle = [self.any_move() for _ in range(self.randint(2, 4))]
        moves += middle
        if len(moves) < MOST_MOVES - 1 and self.random() < 0.35:
            moves.insert(self.randint(1, len(moves)), self.choice([self.edit, self.edit, self.any_move])())
        if len(moves) <= MOST_MOVES - 3 and self.random() < (0.7 if last.verb in ("apply", "guarded") else 0.2):
            moves += [last, Move("paste")]
        return [*moves, last]

    def moves_beside_an_owner(self) -> list[Move]:
        first = Move("deploy", "1")
        moves = [self.spoilt(first)] if self.random() < 0.15 else [
            first, self.spoilt(self.move({"deploy 2": 5, "upgrade 2": 1}), early=1, late=6)]
        repairs = {"repair": 6, "repair all": 1, "repair rollback": 2, "repair finish": 2, "repair unlock": 1}
        for _ in range(self.randint(0, 2)):
            move = self.move(repairs | {"retry": 5, "deploy 3": 3})
            moves.append(self.spoilt(move) if self.random() < 0.85 else move)
        return [*moves, self.move(repairs)]


def generate_owned(helm: str, seed: int, number: int, owner: str) -> Walk:
    """Any of these charts can follow any other, so the owner's last deployment has no excuse."""
    dice = Dice(f"{seed} {helm} {number} {owner}")
    moves, variants = dice.moves_beside_an_owner(), list(OWNERS[owner])
    names = {"env"} | {name for name in ("gadget", "own-maps") if dice.random() < 0.4} | {
        move.needs() for move in moves} - {""}
    return Walk(helm, (OWNER + variants[(number - 1) % len(variants)], *sorted(names)), tuple(moves))


def generate(helm: str, seed: int, number: int) -> Walk:
    dice = Dice(f"{seed} {helm} {number}")
    cleans_up = dice.random() < 0.25
    moves = dice.moves_with_a_clean_up() if cleans_up else [
        dice.cleaning_up(move) if move.verb in LINES and index and dice.random() < 0.15 else move
        for index, move in enumerate(dice.moves())]
    odds = {"doomed-set": 0.8 if cleans_up else 0.05, "configmaps": 0.15,
            "env": 0.5, "gadget": 0.4, "set": 0.35, "claim": 0.3, "own-maps": 0.4, "pre-hook": 0.05, "post-hook": 0.05}
    names = {name for name, odd in odds.items() if dice.random() < odd} | {move.needs() for move in moves} - {""}
    changes = [f"{name}:{dice.choice(SHAPES)}" for name in dice.sample(CHANGES, dice.randint(0, 2))]
    if Move("paste") in moves:
        # Most commands are printed with a refusal.
        shape = "oon" if moves[-1].version == "3" else "onn"
        changes = [f"{dice.choice(CURABLE)}:{shape}" if dice.random() < 0.85 else "regrown-set"]
    if "set" in names and dice.random() < 0.4:
        names.add("claim")  # It rules out a rollback, which would also put the set right.
    # Helm would wait in vain for a claim, since nothing here binds one.
    waits = not changes and "claim" not in names and dice.random() < 0.2
    return Walk(helm, (*sorted(names), *changes, *["wait"] * waits), tuple(moves))
