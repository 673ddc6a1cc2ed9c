"""Pauses a project's XRs while several of its objects change.

Objects are applied one by one. An XR that ran a new function in an old pipeline, or with its own old fields, could drop
a resource that the old files and the new ones both compose.
"""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from sailplane.api.conditions import reports_pause
from sailplane.api.errors import Conflict, Invalid, KindNotServed, NotFound
from sailplane.api.kinds import COMPOSITION, XRD
from sailplane.api.objects import (
    GVK,
    PAUSED,
    Identity,
    Obj,
    Ref,
    annotations_of,
    controller_of,
    dig,
    is_deleting,
    is_paused,
    name_of,
    served_versions,
    uid_of,
)
from sailplane.composition.revisions import history_of
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.workflows.concurrency import for_each
from sailplane.workflows.live_reader import LiveReader
from sailplane.workflows.objects.wait import Deadline

_MARK = "sailplane.dev/paused-by"
_PAUSED = {PAUSED: "true", _MARK: "project run"}
_MANAGER = "sailplane-project-run"
"""With a field manager of its own, a resume leaves alone a pause that the user has set."""
_POLL = 0.05


def served_kind(xrd: Obj) -> GVK | None:
    """The kind of an XRD's XRs, in a version in which they can be listed. None if it serves no version."""
    versions = served_versions(xrd)
    return (
        GVK(dig(xrd, "spec", "group"), versions[0], dig(xrd, "spec", "names", "kind")) if versions else None
    )


async def _composite_kinds(client: Client, owned: Sequence[Ref]) -> list[GVK]:
    """The kinds that the project's XRDs define, or that its Compositions compose."""
    names = {(ref.gvk.kind, ref.name) for ref in owned}
    composed = {
        str(GVK.of(each["spec"]["compositeTypeRef"]))
        for each in (await client.list(COMPOSITION)).items
        if (COMPOSITION.kind, name_of(each)) in names
    }
    kinds = []
    for xrd in (await client.list(XRD)).items:
        if (gvk := served_kind(xrd)) and ((XRD.kind, name_of(xrd)) in names or str(gvk) in composed):
            kinds.append(gvk)
    return kinds


async def _composites_of(client: Client, kinds: Iterable[GVK]) -> list[Obj]:
    """Those that no other XR has composed come first."""
    found = []
    for gvk in kinds:
        with suppress(KindNotServed, NotFound):
            found += (await client.list(gvk)).items
    return sorted(found, key=lambda xr: bool(controller_of(xr)))


def is_paused_by_user(xr: Obj) -> bool:
    return is_paused(xr) and _MARK not in annotations_of(xr)


async def pause(client: Client, owned: Sequence[Ref], deadline: Deadline) -> bool:
    """Return once no XR of the project that has `owned` is being reconciled. False if there are none."""
    kinds, found = await _composite_kinds(client, owned), False
    while composites := [xr for xr in await _composites_of(client, kinds) if not is_deleting(xr)]:
        found = True
        if not (busy := [xr for xr in composites if not (is_paused(xr) and reports_pause(xr))]):
            break
        await for_each((xr for xr in busy if not is_paused(xr)), lambda xr: _annotate(client, xr, _PAUSED))
        await _wait(deadline, f"these have not paused: {some_of(str(Ref.of(xr)) for xr in busy)}")
    return found


async def until_revised(client: Client, compositions: Sequence[Ref], deadline: Deadline) -> None:
    """An XR runs a Composition's latest revision, which the controller makes a moment after an edit."""
    while compositions:
        reader, waiting = LiveReader(client), []
        for ref in compositions:
            stored, current = await history_of(await client.get(COMPOSITION, ref.name), reader)
            if not stored or name_of(stored[-1]) != name_of(current):
                waiting.append(ref)
        if compositions := waiting:
            await _wait(deadline, f"the {waiting[0]} has no revision for its edit")


async def resume(
    client: Client, owned: Sequence[Ref], deadline: Deadline, but: Collection[Identity] = ()
) -> None:
    """Return once their conditions tell of the edit. It also resumes the XRs that an earlier run has paused."""
    kinds = await _composite_kinds(client, owned)
    ours = [xr for xr in await _composites_of(client, kinds) if _MARK in annotations_of(xr)]
    chosen = [xr for xr in reversed(ours) if Identity.of(Ref.of(xr)) not in but]
    await for_each(chosen, lambda xr: _annotate(client, xr, {}))
    while chosen := chosen and [xr for xr in await _composites_of(client, kinds) if _is_resuming(xr)]:
        await _wait(deadline, f"the {Ref.of(chosen[0])} has not resumed")


def _is_resuming(xr: Obj) -> bool:
    return reports_pause(xr) and not (is_paused(xr) or is_deleting(xr))


async def _annotate(client: Client, xr: Obj, annotations: dict[str, str]) -> None:
    ref = Ref.of(xr)
    # With its UID, the apply cannot bring back an XR that has been deleted meanwhile.
    metadata = {"name": ref.name, "namespace": ref.namespace, "uid": uid_of(xr), "annotations": annotations}
    header = {"apiVersion": xr["apiVersion"], "kind": xr["kind"]}
    try:
        await client.apply(header | {"metadata": {k: v for k, v in metadata.items() if v}}, _MANAGER)
    except (Conflict, Invalid, NotFound):
        with suppress(NotFound):
            if uid_of(await client.get(ref.gvk, ref.name, ref.namespace)) == uid_of(xr):
                raise


async def _wait(deadline: Deadline, problem: str) -> None:
    if deadline.has_passed:
        raise SailplaneError(f"after {deadline}, {problem}. `sailplane logs` may say why")
    await asyncio.sleep(_POLL)
