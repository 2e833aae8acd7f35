"""Combines changes from the catalogue into pairs of charts, each over a history."""

import random
from dataclasses import dataclass

import yaml

from harness.api import Json
from harness.charts import Chart, config_map, pack

from .catalogue import BAD_CONFIG_MAP, CATALOGUE, DESTRUCTIVE, HARMLESS, HELMS, NAME, REFUSED, Change, meta


@dataclass(frozen=True)
class History:
    status: str = "deployed"
    # The hook event at which Helm was stopped: in the install, or in an attempt to upgrade.
    stopped_at: str = ""
    # Whether that attempt had an object that neither chart has.
    has_stray: bool = False

    @property
    def has_attempt(self) -> bool:
        return self.stopped_at.endswith("upgrade")

    def __str__(self) -> str:
        return self.status + f" at {self.stopped_at}" * bool(self.stopped_at) + " with a stray" * self.has_stray


HEALTHY = History()
UNHEALTHY = [
    History("failed", "post-install"), History("pending-install", "post-install"),
    *(History(status, event, has_stray) for event, has_stray in
      [("pre-upgrade", False), ("post-upgrade", False), ("post-upgrade", True)]
      for status in ("failed", "pending-upgrade"))]


@dataclass(frozen=True)
class Pair:
    helm: str
    number: int
    names: tuple[str, ...]
    history: History

    def __str__(self) -> str:
        return f"{self.helm} pair {self.number} ({', '.join(self.names)}; {self.history})"

    @property
    def tag(self) -> str:
        """Is in the name of the pair's namespace, and of each of its objects."""
        return f"-{self.number}-h{self.helm[-1]}"

    @property
    def namespace(self) -> str:
        return f"pair{self.tag}"

    def refused_changes(self) -> dict[str, Change]:
        changes = {name: CATALOGUE[name] for name in self.names}
        return {name: each for name, each in changes.items() if each.refusal and self.helm in each.refused_on}

    def texts(self, part: str, names: list[str] | None = None) -> list[str]:
        """One field of the changes, as YAML and with the pair's own names."""
        return [(each if isinstance(each, str) else yaml.dump(each, width=999)).replace(NAME, name + self.tag)
                for name in (self.names if names is None else names) for each in getattr(CATALOGUE[name], part)]

    def objects(self, part: str) -> list[Json]:
        return list(map(yaml.safe_load, self.texts(part)))

    def old_chart(self) -> Chart:
        return pack("app", "1.0.0", self.texts("old") + self.stoppers("install"))

    def attempted_chart(self) -> Chart:
        """Has only the harmless changes, so that the others are still to come."""
        done = [name for name in self.names if name in HARMLESS]
        to_come = [name for name in self.names if name not in HARMLESS]
        strays = [config_map(f"stray{self.tag}")] * self.history.has_stray
        return pack("app", "2.0.0", self.texts("new", done) + self.texts("old", to_come) + strays
                    + self.stoppers("upgrade"))

    def new_chart(self) -> Chart:
        return pack("app", "3.0.0", self.texts("new"))

    def stoppers(self, verb: str) -> list[Json]:
        """A hook that cannot be created, and comes after the event's other hooks."""
        event = self.history.stopped_at
        stopper = meta(BAD_CONFIG_MAP, name="stopper", annotations={"helm.sh/hook": event, "helm.sh/hook-weight": "9"})
        return [stopper] if event.endswith(verb) else []


def generate(helm: str, seed: int, number: int) -> Pair:
    """First each change alone over a healthy history, and from there on random ones."""
    if number <= len(CATALOGUE):
        return Pair(helm, number, (list(CATALOGUE)[number - 1],), HEALTHY)
    chance = random.Random(f"{seed} {helm} {number}")
    # One change that is refused hides what the others do, so most are harmless.
    groups = chance.choices([HARMLESS, REFUSED, DESTRUCTIVE], [7, 2, 1], k=chance.randint(1, 3))
    names = dict.fromkeys(chance.choice(list(group)) for group in groups)
    return Pair(helm, number, tuple(names), chance.choice([HEALTHY, *UNHEALTHY]))


def sample() -> list[Pair]:
    """Each change once, on one Helm: harmless ones together over each history, and the others alone."""
    histories = [HEALTHY, *UNHEALTHY]
    pairs = [Pair(HELMS[index // 2 % 2], index, tuple(HARMLESS)[index::len(histories)], history)
             for index, history in enumerate(histories)]
    for number, (name, change) in enumerate((REFUSED | DESTRUCTIVE).items(), len(pairs)):
        pairs.append(Pair(change.refused_on[number % len(change.refused_on)], number, (name,), HEALTHY))
    return pairs
