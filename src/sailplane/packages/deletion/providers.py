"""Decides when a deleted Provider's CRDs may be deleted: only once no object of those kinds exists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sailplane.api.activation import can_have_objects
from sailplane.api.conditions import is_true
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import PROVIDER
from sailplane.api.objects import CRD, Obj, Ref, finalizers_of, is_deleting, is_paused, name_of
from sailplane.api.packages import image_of
from sailplane.api.reads import Reader, Readers
from sailplane.api.safety.cascades import objects_of
from sailplane.api.writes import Delete
from sailplane.builtin.table import provider_package_for
from sailplane.formats.text import some_of
from sailplane.packages.crds.decide import owned_crds
from sailplane.packages.status import INSTALLED
from sailplane.packages.types import PROVIDER_FINALIZER, identity_of


@dataclass(frozen=True, slots=True)
class Removal:
    waiting: str = ""
    """Why the Provider's finalizer must stay; empty if it can be removed."""
    writes: Sequence[Delete] = ()
    retry: bool = False
    """Whether the API server has contradicted the cache. Its reads subscribe to nothing, so no event may follow."""
    hands_over: bool = False
    """Whether it waits only until another Provider has taken its kinds."""


async def plan_confirmed_removal(provider: Obj, cached: Reader, live: Readers) -> Removal:
    """Deleting a CRD deletes its objects, so that is planned again without the cache, which may lack a new one."""
    removal = await plan_removal(provider, cached)
    if not removal.writes:
        return removal
    confirmed = await plan_removal(provider, live())
    return replace(confirmed, retry=not confirmed.writes)


async def plan_removal(provider: Obj, reader: Reader) -> Removal:
    crds = await owned_crds(name_of(provider), reader)
    if not crds:
        return Removal()
    if successor := await _successor(provider, reader):
        return Removal(f"Handing its kinds over to the Provider {name_of(successor)}.", hands_over=True)
    try:
        users = [*await _service_packages(provider, reader), *await _resources(crds, reader)]
    except (Forbidden, KindNotServed) as error:
        return Removal(f"Cannot tell yet whether resources of its kinds exist: {error}")
    if users:
        names = some_of((str(Ref.of(user)) for user in users), 10)
        return Removal(f"Waiting until these are deleted: {names}.")
    return Removal("Removing its CRDs.", [Delete(crd) for crd in crds if not is_deleting(crd)])


async def _successor(provider: Obj, reader: Reader) -> Obj | None:
    identity = identity_of(image_of(provider))
    others = [each for each in await reader.select(PROVIDER) if identity_of(image_of(each)) == identity]
    installed = (each for each in others if is_true(each, INSTALLED))
    return next((each for each in installed if not is_deleting(each) and not is_paused(each)), None)


async def _service_packages(provider: Obj, reader: Reader) -> list[Obj]:
    """If `provider` is a family's main package, its installed service packages, which need its ProviderConfigs."""
    own = provider_package_for(image_of(provider))
    if own is None or own.is_service:
        return []
    return [
        other
        for other in await reader.select(PROVIDER)
        if (package := provider_package_for(image_of(other)))
        and package.is_service
        and package.family == own.family
        and PROVIDER_FINALIZER in finalizers_of(other)
    ]


async def _resources(crds: Sequence[Obj], reader: Reader) -> list[Obj]:
    found = []
    for crd in (each for each in crds if not is_deleting(each)):
        # `owned_crds` answers from the cache with any reader, and the cache may not show yet that a CRD is served.
        current = crd if can_have_objects(crd) else await reader.get(CRD, name_of(crd))
        found += await objects_of(current, reader) if current else []
    return found
