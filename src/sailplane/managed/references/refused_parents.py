"""Keeps a new object from changing a parent resource that the parent's own object was not allowed to adopt.

A bucket's lifecycle rule often names its bucket literally. If that bucket turns out to be someone else's, the Bucket
object stops, and the rule must not go on to expire the other party's data.
"""

from contextlib import suppress

from sailplane.api.conditions import conditions_of
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import Obj, Ref, name_of, namespace_of
from sailplane.api.reads import Index, Reader
from sailplane.managed.annotations import external_name_of
from sailplane.managed.contract import ManagedKind
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.lifecycle.resource import ManagedResource, exists
from sailplane.managed.parameters import all_parameters
from sailplane.managed.provider_configs.reference import config_of

BY_INTENDED_NAME = Index("managed-intended-name", lambda obj: [external_name_of(obj) or name_of(obj)])


async def blocking_parent(obj: Obj, kind: ManagedKind, reader: Reader) -> str:
    """A message if the object names a parent whose own object was refused adoption or has no status yet, or ""."""
    # Only an object that has to wait subscribes. Otherwise each later change of its parent would cost a cloud read.
    return await _blocking_parent(obj, kind, reader.untracked) and await _blocking_parent(obj, kind, reader)


async def _blocking_parent(obj: Obj, kind: ManagedKind, reader: Reader) -> str:
    parameters = all_parameters(obj)
    for reference in kind.references:
        for path, block in blocks_at(parameters, reference.parent):
            for value in (each for each in listed(block.get(reference.value_field)) if isinstance(each, str)):
                with suppress(Forbidden, KindNotServed):
                    same_name = await reader.lookup(reference.target, BY_INTENDED_NAME, value)
                    if parent := _first_blocking([each for each in same_name if shares_account(each, obj)]):
                        return (
                            f"{path}.{reference.value_field} names the resource of {Ref.of(parent)}, which is not "
                            "known to be that object's. Nothing is done until that object is Ready, or is deleted."
                        )
    return ""


def shares_account(other: Obj, obj: Obj) -> bool:
    is_near = namespace_of(other) == namespace_of(obj) and config_of(other) == config_of(obj)
    return is_near and Ref.of(other) != Ref.of(obj)


def _first_blocking(same_name: list[Obj]) -> Obj | None:
    if any(map(exists, same_name)):
        return None
    return next((each for each in same_name if not conditions_of(each) or _is_refused(each)), None)


def _is_refused(obj: Obj) -> bool:
    owned = ManagedResource.of(obj).owned
    return owned is not None and owned.reason in ("NotAdopted", "ManagedElsewhere")
