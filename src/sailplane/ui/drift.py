"""The Drift tab: how the cloud differs from the objects, and how the objects differ from their Compositions."""

from dataclasses import replace

import msgspec

from sailplane.api.objects import GVK, SECRET, Obj, Ref
from sailplane.api.redaction import HIDDEN
from sailplane.kube.client import Client
from sailplane.ui.masking import without_copies
from sailplane.ui.rows import id_of
from sailplane.ui.status_cache import Entry, StatusCache
from sailplane.workflows.drift.results import Finding, Report
from sailplane.workflows.drift.run import DriftSettings, drift
from sailplane.workflows.drift.selection import Selection
from sailplane.workflows.plan.planner import plan
from sailplane.workflows.plan.results import Caveat, Change
from sailplane.workflows.plan.settings import PlanSettings


async def drift_under(client: Client, cache: StatusCache, top: Entry, settings: PlanSettings) -> Obj:
    """Both comparisons, for an object and all beneath it. Whatever is left out is listed under `unchecked`."""
    tree, report = _tree(cache, top), Report()
    if any(each.row.category == "managed" for each in tree.values()):
        selection = Selection(str(top.ref.gvk), top.ref.name, top.ref.namespace)
        narrowed = DriftSettings(settings.providers, selection, settings.home, finds_strays=False)
        report = await drift(client, narrowed, lambda _: None)
    unchecked = [*report.unknown, *(Caveat(each, "It is being deleted.") for each in report.deleting)]
    unchecked += [
        Caveat(str(each.ref), each.row.health.message)
        for each in tree.values()
        if each.row.health.level == "unreadable"
    ]

    parents = [each for each in cache.entries.values() if id_of(top.ref) in each.row.children]
    composers = [each for each in (*parents, *tree.values()) if each.row.category in ("claim", "composite")]
    running = [each.ref for each in composers if each.row.health.level != "paused"]
    paused = "It is paused, so its resources were not compared with what its Composition would make of them."
    unchecked += [Caveat(str(each.ref), paused) for each in composers if each.row.health.level == "paused"]
    changes: list[Change] = []
    if running:
        planned = await plan(client, [], replace(settings, refresh=False), only=running)
        unchecked += planned.unknown
        # The parent's plan covers the siblings too. A resource that is new has no row, and belongs to any XR here.
        changes = [
            each
            for each in planned.changes
            if each.action != "none"
            and (_id(each) in tree or (top.row.children and _id(each) not in cache.entries))
        ]
    return {
        "checked": report.checked,
        "composed": len(running),
        "cloud": [{"id": _id(each), "finding": _shown(each)} for each in report.resources],
        "objects": [{"id": _id(each), "change": _shown(each)} for each in changes],
        "unchecked": list({each.subject: each for each in unchecked}.values()),
    }


def _shown(found: Finding | Change) -> Obj:
    """A plan masks a Secret's data. The page also keeps back the copies that `without_copies` knows."""
    shown: Obj = without_copies(msgspec.to_builtins(found, enc_hook=str))
    if found.kind == SECRET.kind:
        for field in (each for each in shown["fields"] if each["path"].startswith("metadata.annotations")):
            field |= {side: field[side] and HIDDEN for side in ("before", "after") if side in field}
    return shown


def _tree(cache: StatusCache, top: Entry) -> dict[str, Entry]:
    tree, waiting = {}, [id_of(top.ref)]
    while waiting:
        if (id_ := waiting.pop()) not in tree and (entry := cache.entries.get(id_)):
            tree[id_] = entry
            waiting += entry.row.children
    return tree


def _id(found: Finding | Change) -> str:
    return id_of(Ref(GVK.parse(found.api_version, found.kind), found.namespace, found.name))
