"""Reads from the audit log whether each Helm wrote only while its run held the release's Lease."""

import re

from .api import Json
from .control_plane import is_dry_run


def writes_of_helms(events: list[Json], users: set[str]) -> tuple[list[str], list[str]]:
    """Those under the Lease, and the others. Each user stands for one run at a time."""
    def moment(event: Json) -> str:
        # The less favourable end of each request.
        return str(event["stageTimestamp" if is_helms(event) else "requestReceivedTimestamp"])

    holders: dict[str, str] = {}  # By release.
    releases: dict[str, str] = {}  # By user. Helm's first write is its record.
    held, late = list[str](), list[str]()
    for event in sorted((each for each in events if each["user"].get("username") in users), key=moment):
        user, name = event["user"]["username"], event.get("objectRef", {}).get("name", "")
        if is_dry_run(event["requestURI"]) or event["responseStatus"]["code"] >= 300:
            continue
        if event["objectRef"]["resource"] == "leases":
            if name.startswith("helm-reconcile."):  # A ticket of the queue gives no right to write.
                holders[name.removeprefix("helm-reconcile.")] = "" if event["verb"] == "delete" else user
        elif is_helms(event):
            if record := re.fullmatch(r"sh\.helm\.release\.v1\.(.*)\.v\d+", name):
                releases[user] = record[1]
            (held if holders.get(releases[user]) == user else late).append(
                f"{event['stageTimestamp']} {user} {event['verb']} {event['requestURI']}")
    return held, late


def is_helms(event: Json) -> bool:
    return str(event["userAgent"]).startswith("Helm/")
