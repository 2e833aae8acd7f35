"""What an upgrade has lost, by the live objects before and after it."""

from harness.api import Json

from .inventory import Inventory


def of_kind(kind: str, inventory: Inventory) -> list[Json]:
    return [each for each in inventory.values() if each["kind"] == kind]


def holds_data(obj: Json, inventory: Inventory) -> bool:
    if obj["kind"] == "CustomResourceDefinition":
        return any(each["apiVersion"].startswith(obj["spec"]["group"] + "/") for each in inventory.values())
    return obj["kind"] in ("Namespace", "PersistentVolume", "PersistentVolumeClaim", "Volume")


def mounted_claims(inventory: Inventory) -> dict[str, set[str]]:
    """By image, which in the catalogue says what part of the chart a StatefulSet is."""
    claims: dict[str, set[str]] = {}
    for each in of_kind("StatefulSet", inventory):
        pod = each["spec"]["template"]["spec"]
        if pod["containers"][0].get("volumeMounts"):
            claims.setdefault(pod["containers"][0]["image"], set()).update(
                [volume.get("persistentVolumeClaim", {}).get("claimName") for volume in pod.get("volumes", [])]
                or [f"data-{each['metadata']['name']}-0"])
    return claims


def damage(before: Inventory, after: Inventory) -> list[Json]:
    """The objects whose data, password or address is gone, or out of the application's reach."""
    deleted = [each for uid, each in before.items() if uid not in after]
    earlier, now = mounted_claims(before), mounted_claims(after)
    unused = {name for part in earlier.keys() & now.keys() for name in earlier[part] - now[part]}
    has_new_balancer = any(each["spec"]["type"] == "LoadBalancer" and each["metadata"]["uid"] not in before
                           for each in of_kind("Service", after))
    return [
        *(each for each in deleted if holds_data(each, before)),
        *(each for each in of_kind("PersistentVolumeClaim", after) if each["metadata"]["name"] in unused),
        *(each for each in of_kind("Secret", before) if "password" in each.get("data", {})
          and after.get(each["metadata"]["uid"], each)["data"]["password"] != each["data"]["password"]),
        *(each for each in deleted if has_new_balancer and each.get("status", {}).get("loadBalancer"))]
