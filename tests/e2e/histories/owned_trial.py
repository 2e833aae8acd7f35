"""Plays a walk in which a controller owns the release. It moves between our runs, and never during one."""

from dataclasses import replace

from harness.control_plane import ControlPlane
from harness.proxy import Proxy
from harness.user import Run, User

from .judge import Problem
from .owners import VARIANTS
from .printed import first_commands
from .trial import Trial
from .walks import Move, Walk

MOST_PASTES = 3


class OwnedTrial(Trial):
    def __init__(self, plane: ControlPlane, user: User, proxy: Proxy, walk: Walk, tag: str) -> None:
        super().__init__(plane, user, proxy, walk, tag)
        self.variant, self.fault = VARIANTS[walk.owner()], ""
        self.recipe = replace(self.recipe, annotations=self.variant.annotations,
                              labels=self.variant.labels(self.site.namespace))

    def prepare(self) -> None:
        super().prepare()
        self.owner = self.variant.make(self.plane, self.user, self.site.namespace)
        self.owner.launch, self.owner.flags = self.launch, ["--disable-openapi-validation"]

    def clear(self) -> None:
        if hasattr(self, "owner"):
            self.owner.leave()
        super().clear()

    def launch(self, command: list[object]) -> Run:
        """A fault strikes only once in a move."""
        self.proxy.field_manager = self.owner.field_manager
        try:
            run, struck = self.run(command, self.fault)
        finally:
            self.proxy.field_manager = ""
        self.fault = "" if struck else self.fault
        return run

    def make(self, move: Move) -> None:
        if move.verb not in ("deploy", "retry"):
            super().make(move)
            return
        self.last, self.vouched_for_objects, self.fault, self.printed = None, False, move.fault, []
        self.result.story.append(f"The owner: {move}")
        if move.verb == "deploy":
            self.owner.want(self.recipe.chart(int(move.argument)))
        self.owner.turn()
        self.fault = ""
        self.look()

    def end(self) -> None:
        """Follows our advice, a warning's too. After exit 0, or a command for the owner, the owner must get on."""
        for _ in range(MOST_PASTES):
            if self.last and self.last.code and self.printed:
                self.make(Move("paste"))
            elif self.last and self.state.status() != "deployed":
                for words in first_commands(self.report, f"{self.site.namespace}/app"):
                    self.paste(words, "")
        if self.result.problems:
            return
        if self.last and self.last.code:
            self.result.tally[f"walks that ended in exit {self.last.code}, with nothing to paste"] += 1
            return
        self.result.tally["deployments by the owner at the end"] += 1
        self.result.story.append("The owner's next deployment")
        uninstalls = self.owner.uninstalls
        self.owner.turn()  # It does not wait for its user to ask for something new.
        error = self.owner.deploy(self.recipe.chart(3, called=9))
        self.look()
        if error or self.state.status() != "deployed" or self.state.records[-1].version != "9.0.0":
            self.result.problems.append(Problem("owner-stuck", error or self.state.history()))
        if self.owner.uninstalls > uninstalls:
            self.result.problems.append(Problem("owner-uninstalled", self.state.history()))
