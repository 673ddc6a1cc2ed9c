"""What the tabs show of the selected object, read from the API server when the browser asks."""

import asyncio

import msgspec

from sailplane.api.conditions import SYNCED, conditions_of, find_condition
from sailplane.api.errors import Forbidden
from sailplane.api.objects import GVK, SECRET, Obj, Ref, dig, uid_of
from sailplane.api.redaction import without_credentials
from sailplane.api.safety.protection import protection_of
from sailplane.formats import yaml
from sailplane.kube.client import Client
from sailplane.ui.edits import writes_of
from sailplane.ui.masking import masked
from sailplane.ui.status_cache import StatusCache
from sailplane.workflows.objects.tree import get_if_exists, read_trees
from sailplane.workflows.trace.why import why

_EVENT = GVK("", "v1", "Event")
_MACHINERY = ("compositeDeletePolicy", "compositionUpdatePolicy", "deletionPolicy", "package")
_LONGEST_PARAMETER = 200
MOST_CAUSES = 20


async def details_of(client: Client, cache: StatusCache, id_: str, namespace: str | None) -> Obj:
    """Only an object that has a row is read, so a request cannot name an arbitrary one."""
    if (entry := cache.entries.get(id_)) is None:
        return {"absence": await _absence(client, cache, id_, namespace)}
    if entry.row.health.level == "unreadable":
        return {"absence": {"state": entry.row.health.state, "message": entry.row.health.message}}
    (node,) = await read_trees(client, [entry.ref])
    if node.obj is None:
        state = "Not readable" if node.unreadable else "Deleted"
        return {"absence": {"state": state, "message": node.progress.message or "It has just been deleted."}}
    causes, events = await asyncio.gather(why(client, node), _events(client, node.obj))
    # The graph marks what the user may not read. That is no cause of anything, and a tenant would see it on every XR.
    unreadable = {str(each.ref) for each in node.walk() if each.unreadable}
    causes = [each for each in causes if each.path[-1] not in unreadable]
    shown = masked(node.obj)
    return {
        "causes": without_credentials(msgspec.to_builtins(causes[:MOST_CAUSES])),
        "moreCauses": max(len(causes) - MOST_CAUSES, 0),
        "facts": _facts(shown),
        "parameters": _parameters(shown),
        "created": dig(shown, "metadata", "creationTimestamp"),
        "conditions": conditions_of(shown),
        "events": without_credentials(events),
        "writes": [] if entry.ref.gvk == SECRET else writes_of(node.obj),
        "edits": list(entry.edits),
        "yaml": yaml.dump(shown),
    }


async def _absence(client: Client, cache: StatusCache, id_: str, namespace: str | None) -> Obj:
    if time := cache.deleted.get(id_):
        return {
            "state": "Deleted",
            "message": "It was deleted while `sailplane ui` was running.",
            "time": time,
        }
    if parent := next((each for each in cache.entries.values() if id_ in each.row.children), None):
        synced = (
            find_condition(masked(obj), SYNCED) if (obj := await get_if_exists(client, parent.ref)) else None
        )
        message = f"{parent.ref} lists it among its resources, but has not created it."
        return {"state": "Not created", "message": message, "cause": dig(synced, "message") or ""}
    where = f"the namespace {namespace}, which is all that this page shows" if namespace else "this cluster"
    return {"state": "Not found", "message": f"No such claim, XR or resource is in {where}."}


def _facts(obj: Obj) -> dict[str, str]:
    spec = obj.get("spec")
    machinery = dig(spec, "crossplane") or spec
    policies = dig(spec, "managementPolicies")
    facts = {
        "API version": obj["apiVersion"],
        "Package": dig(spec, "package"),
        "Composition": dig(machinery, "compositionRef", "name"),
        "Revision": dig(machinery, "compositionRevisionRef", "name"),
        "Provider config": dig(spec, "providerConfigRef", "name"),
        "Management": isinstance(policies, list) and policies != ["*"] and ", ".join(map(str, policies)),
        "On deletion": dig(spec, "deletionPolicy") == "Orphan" and "The external resource stays",
        "Connection secret": dig(spec, "writeConnectionSecretToRef", "name"),
        "Protection": protection_of(obj),
    }
    return {title: text for title, text in facts.items() if text and isinstance(text, str)}


def _parameters(obj: Obj) -> Obj:
    """The plain values that the object asks for. A reference's is left out, since the page shows a link for it."""
    spec = obj.get("spec")
    given = dig(spec, "forProvider") or spec
    if not isinstance(given, dict):
        return {}
    return {
        name: value
        for name, value in given.items()
        if isinstance(value, str | int | float)
        and len(str(value)) <= _LONGEST_PARAMETER
        and name not in _MACHINERY
        and f"{name}Ref" not in given
    }


async def _events(client: Client, obj: Obj) -> list[Obj] | None:
    """The latest first, or None if the user may not list them."""
    home = Ref.of(obj).namespace or "default"
    try:
        found = (await client.list(_EVENT, home, field_selector=f"involvedObject.uid={uid_of(obj)}")).items
    except Forbidden:
        return None
    events = [
        {key: each.get(key) for key in ("type", "reason", "message", "count")}
        | {"time": each.get("lastTimestamp") or dig(each, "metadata", "creationTimestamp")}
        for each in reversed(found)
    ]
    return sorted(events, key=lambda each: each["time"], reverse=True)
