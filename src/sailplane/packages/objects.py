"""Installs a package's objects other than Provider CRDs: XRDs, Compositions, webhooks and function inputs.

Each object is owned by both the revision and the package. So an object that a new version drops outlives the old
revision, and stays until the package is deleted.
"""

import asyncio
from collections.abc import Iterable, Sequence

from sailplane.api.objects import (
    CRD,
    GVK,
    Obj,
    annotations_of,
    controller_reference,
    dig,
    is_deleting,
    labels_of,
    name_of,
    uid_of,
)
from sailplane.api.reads import Reader
from sailplane.api.schemas.prune import pruned
from sailplane.api.writes import Apply, Patch, Write
from sailplane.engine.contract import ReconcileContext
from sailplane.errors import SailplaneError
from sailplane.packages.owners import is_ours, owners_of, require_no_other_owner
from sailplane.packages.types import FUNCTIONS, MANAGER


def owner_reference(owner: Obj) -> Obj:
    return controller_reference(owner) | {"controller": False}


async def cleaned(obj: Obj, reader: Reader) -> Obj:
    """The object without its status and unknown fields, which Crossplane drops and an apply would refuse."""
    metadata = {"name": name_of(obj), "labels": labels_of(obj), "annotations": annotations_of(obj)}
    body = {key: value for key, value in obj.items() if key != "status"}
    body["metadata"] = {key: value for key, value in metadata.items() if value}
    schema = await reader.schema(GVK.of(obj)) if GVK.of(obj) != CRD else None
    return pruned(body, schema) if schema else body


def with_common_metadata(obj: Obj, revision: Obj) -> Obj:
    common = {
        "labels": {**labels_of(obj), **(dig(revision, "spec", "commonLabels") or {})},
        "annotations": {**annotations_of(obj), **(dig(revision, "spec", "commonAnnotations") or {})},
    }
    return obj | {"metadata": obj["metadata"] | {key: value for key, value in common.items() if value}}


async def plan_objects(
    objects: Iterable[Obj], package: Obj, revision: Obj, reader: Reader
) -> list[list[Write]]:
    """For each object, the writes that install it, in order. Raises if another package owns any of them."""
    plans = []
    for obj in objects:
        found = await reader.get(GVK.of(obj), name_of(obj))
        if found and is_deleting(found):
            raise SailplaneError(
                f"The {obj['kind']} {name_of(obj)} is being deleted, and comes back after that."
            )
        wanted = with_common_metadata(await cleaned(obj, reader), revision)
        if package["kind"] == FUNCTIONS.gvk.kind:
            plans.append(_input_crd_writes(wanted, found, package))
            continue
        if found:
            await require_no_other_owner(found, package, reader)
        owners = [controller_reference(revision), owner_reference(package)]
        wanted["metadata"] = wanted["metadata"] | {"ownerReferences": owners}
        plans.append([*remove_old_owners(found, keep=owners), Apply(wanted, MANAGER)])
    return plans


def remove_old_owners(found: Obj | None, keep: Sequence[Obj] = ()) -> list[Write]:
    """The patch that replaces packages' owner references with `keep`, as an apply cannot remove another manager's."""
    before = owners_of(found or {})
    after = [*(each for each in before if not is_ours(each)), *keep]
    if found is None or all(each in after for each in before):
        return []
    return [Patch(found, {"metadata": {"ownerReferences": after}}, MANAGER)]


async def perform(ctx: ReconcileContext, plans: Iterable[Sequence[Write]], concurrency: int) -> None:
    """Perform lists of writes concurrently, each list in order. The first failure is raised once all have run."""
    slots = asyncio.Semaphore(concurrency)

    async def send(writes: Sequence[Write]) -> None:
        async with slots:
            for write in writes:
                await ctx.perform(write)

    for outcome in await asyncio.gather(*map(send, plans), return_exceptions=True):
        if outcome is not None:
            raise outcome


def references(objects: Iterable[Obj]) -> list[Obj]:
    return [{"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": name_of(obj)} for obj in objects]


def _input_crd_writes(crd: Obj, found: Obj | None, function: Obj) -> list[Write]:
    """The writes for an input CRD, which Functions may share. Each becomes an owner, but only the first applies it."""
    owners = [each for each in owners_of(found or {}) if each["kind"] == function["kind"]]
    is_owner = uid_of(function) in (each["uid"] for each in owners)
    joining = [] if is_owner else [owner_reference(function) | {"blockOwnerDeletion": False}]
    if found is None or (owners and owners[0]["uid"] == uid_of(function)):
        metadata = crd["metadata"] | {"ownerReferences": [*owners[:1], *joining]}
        return [Apply(crd | {"metadata": metadata}, MANAGER)]
    if not owners or is_owner:
        return []  # No Function owns the CRD, or this one is already among its other owners.
    return [Patch(found, {"metadata": {"ownerReferences": [*owners_of(found), *joining]}}, MANAGER)]
