"""Decides the next writes for an XR that is being deleted.

It uses only the XR's stored references and runs no function, so it works even without the Composition. A resource is
deleted after those that depend on it. A nested XR deletes its own resources in the same way.
"""

from dataclasses import dataclass, field

from sailplane.api.composites import Composite
from sailplane.api.objects import Ref
from sailplane.api.ownership import controls, is_orphaning, remove_finalizer
from sailplane.api.reads import Reader
from sailplane.api.writes import Delete, Patch
from sailplane.composition.composites.connection import read_secret
from sailplane.composition.composites.inventory import read_inventory
from sailplane.composition.composites.naming import FINALIZER, MANAGER
from sailplane.composition.composites.removal.order import next_deletes
from sailplane.composition.root_causes import explain, root_cause


@dataclass(frozen=True, slots=True)
class Deletion:
    deletes: dict[str, Delete] = field(default_factory=dict)

    waiting: str = ""
    """A message that names the composed resources that still exist, and why."""

    release: Patch | None = None
    """The patch that removes the XR's finalizer. It is sent after `deletes`."""


async def decide_deletion(xr: Composite, reader: Reader) -> Deletion:
    done = remove_finalizer(xr.obj, FINALIZER, MANAGER)
    if done is None or is_orphaning(xr.obj):
        return Deletion(release=done)
    remaining = [composed for composed in await read_inventory(xr, reader) if controls(xr.obj, composed.obj)]
    if remaining:
        deletes = next_deletes([each.obj for each in remaining])
        causes = {each.name or str(each.ref): root_cause(each.obj) for each in remaining}
        return Deletion(deletes, explain("Waiting for composed resources to be deleted", causes))
    # Not left to the garbage collector, which needs half a minute to notice a newly defined kind of owner.
    secret = await read_secret(xr.connection_secret, reader)
    if secret and controls(xr.obj, secret):
        return Deletion({str(Ref.of(secret)): Delete(secret)}, release=done)
    return Deletion(release=done)
