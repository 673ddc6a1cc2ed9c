"""Finds the data that deleting a definition or a namespace would also delete, beyond the objects that are named."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import GVK, NAMESPACE, Obj, Ref, is_deleting, name_of, uid_of
from sailplane.api.reads import Reader
from sailplane.api.safety.cascades import (
    AtRisk,
    deletion_objection,
    is_definition,
    is_deletion_requested,
    objects_at_risk,
)
from sailplane.api.safety.data import categories_of, data_lost_with, kind_holds_data
from sailplane.api.safety.destruction import Ground
from sailplane.errors import SailplaneError
from sailplane.workflows.objects.listing import ObjectLister

_VOLUME_CLAIM = GVK("", "v1", "PersistentVolumeClaim")


@dataclass(frozen=True, slots=True)
class Cascade:
    """The objects that are deleted along with one definition or namespace. The user must confirm them."""

    holder: Obj
    stakes: Sequence[AtRisk] = ()
    doubt: str = ""
    """The error that prevented listing a namespace's contents, if any."""

    @property
    def uids(self) -> set[str]:
        return {uid_of(obj) for each in self.stakes for obj in (each.obj, *each.data)}

    def lines(self) -> list[str]:
        if self.doubt:
            return [f"It is not known what would go with the {Ref.of(self.holder)}: {self.doubt}"]
        return [f"Deleting the {Ref.of(self.holder)} also deletes:", *(f"  {each}" for each in self.stakes)]


async def cascade_of(
    holder: Obj, going: Collection[str], reader: Reader, lister: ObjectLister
) -> Cascade | None:
    """Return the data that deleting `holder`, a definition or a namespace, would destroy, if the user must confirm it.

    `going` has the UIDs that the user is deleting anyway, which are left out. Raise if a definition's data is
    protected.
    """
    if is_deleting(holder):
        return None
    if GVK.of(holder) == NAMESPACE:
        try:
            stakes = await _in_namespace(name_of(holder), going, reader, lister)
        except Forbidden as error:
            return Cascade(holder, doubt=str(error))
        return Cascade(holder, stakes) if stakes else None
    try:
        stakes = await objects_at_risk(holder, reader, going) if is_definition(GVK.of(holder)) else []
    except (Forbidden, KindNotServed):
        return None  # The admission webhook can read more than this user, and denies an unsafe deletion.
    found = deletion_objection(holder, stakes)
    if found and found.ground is Ground.PROTECTED:
        raise SailplaneError(f"nothing was deleted. {found.message}")
    return Cascade(holder, stakes) if found else None


async def _in_namespace(
    name: str, going: Collection[str], reader: Reader, lister: ObjectLister
) -> list[AtRisk]:
    crds = [
        crd
        for crd in await lister.crds()
        if crd["spec"]["scope"] == "Namespaced"
        and (kind_holds_data(crd) or categories_of(crd) & {"claim", "composite", "managed"})
    ]
    lists = await asyncio.gather(
        *(lister.of_crd(crd, name) for crd in crds), reader.select(_VOLUME_CLAIM, namespace=name)
    )
    stakes = [
        AtRisk(obj, data)
        for listed in lists
        for obj in listed
        if not await is_deletion_requested(obj, reader, going) and (data := await data_lost_with(obj, reader))
    ]
    beneath = {uid_of(obj) for each in stakes for obj in each.data if obj is not each.obj}
    return [each for each in stakes if uid_of(each.obj) not in beneath]
