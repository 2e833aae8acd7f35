"""The owners that a walk can have. Its ingredients name one, as in "by:fleet-0.15.2"."""

from collections.abc import Callable
from dataclasses import dataclass, field

from harness import fleet, flux, helm_controller
from harness.charts import Chart
from harness.control_plane import ControlPlane
from harness.helm_controller import NEW, OLD
from harness.owner import Owner
from harness.rancher import Rancher
from harness.user import User


@dataclass(frozen=True)
class Variant:
    # Is given the walk's namespace.
    make: Callable[[ControlPlane, User, str], Owner]
    # What the owner's charts have, and each object in them.
    annotations: dict[str, str] = field(default_factory=dict)
    labels: Callable[[str], dict[str, str]] = lambda namespace: {}


class SuspendedFlux(flux.Flux):
    """Its user suspends it after a kill, and resumes it for the next deployment."""

    def died(self) -> None:
        super().died()
        self.suspend()

    def want(self, chart: Chart) -> None:
        self.suspend(False)
        super().want(chart)


def fleet_at(version: str) -> Variant:
    return Variant(lambda plane, user, namespace: fleet.Fleet(plane, user, version, namespace), fleet.ANNOTATIONS)


def controller_with(script: str, policy: str) -> Variant:
    return Variant(lambda plane, user, namespace: helm_controller.HelmController(
        plane, user, script, namespace, failurePolicy=policy), helm_controller.ANNOTATIONS)


OWNERS = {
    "rancher": {"rancher": Variant(Rancher)},
    "fleet": {f"fleet-{version}": fleet_at(version) for version in reversed(fleet.VERSIONS)},
    "helm-controller": {
        **{f"new-{policy}": controller_with(NEW, policy) for policy in ("reinstall", "abort", "retry")},
        **{f"old-{policy}": controller_with(OLD, policy) for policy in ("reinstall", "abort")}},
    "flux": {"flux": Variant(flux.Flux, labels=flux.labels_for),
             "suspended-flux": Variant(SuspendedFlux, labels=flux.labels_for)},
}
VARIANTS = {name: variant for variants in OWNERS.values() for name, variant in variants.items()}
