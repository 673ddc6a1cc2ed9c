"""What an XR writes on its objects apart from what its pipeline desires, and so also while that fails."""

from sailplane.api.backups import stamping
from sailplane.api.composites import Composite
from sailplane.api.objects import Obj, controller_reference, dig, uid_of
from sailplane.api.ownership import controls
from sailplane.api.reads import Reader
from sailplane.api.safety.data import data_under
from sailplane.api.safety.protection import passing_down
from sailplane.api.writes import Patch
from sailplane.composition.composites.inventory import Composed, has_labels_of
from sailplane.composition.composites.naming import MANAGER


def protection_patches(xr: Composite, inventory: list[Composed]) -> dict[str, Patch]:
    return {
        str(each.ref): write
        for each in inventory
        if controls(xr.obj, each.obj) and (write := passing_down(xr.obj, each.obj, MANAGER))
    }


async def owner_reference_patches(
    xr: Composite, inventory: list[Composed], reader: Reader
) -> dict[str, Patch]:
    """A restore drops owner references, and no apply would give one back to what the pipeline has dropped."""
    writes = {}
    for each in inventory:
        if not controls(xr.obj, each.obj) and await belongs_to(xr, each.obj, reader):
            stored = dig(each.obj, "metadata", "ownerReferences") or ()
            owners = [*(one for one in stored if one["uid"] != uid_of(xr.obj)), controller_reference(xr.obj)]
            writes[str(each.ref)] = Patch(each.obj, {"metadata": {"ownerReferences": owners}}, MANAGER)
    return writes


async def belongs_to(xr: Composite, obj: Obj, reader: Reader) -> bool:
    """For an object of the inventory.

    Without a restore, someone may have removed its owner in order to keep it. The XR then takes it back only if
    it holds data, which is held and so not lost.
    """
    if controls(xr.obj, obj):
        return True
    return has_labels_of(xr.obj, obj) and bool(stamping(xr.obj) or await data_under(obj, reader))
