"""What an XR that has come out of a backup must wait for before its pipeline may change anything."""

from sailplane.api.backups import CURE
from sailplane.api.composites import Composite
from sailplane.api.conditions import SYNCED, is_true
from sailplane.api.lookups import get_in_any_version
from sailplane.api.objects import GVK, SECRET, Ref
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of


async def require_restored(xr: Composite, reader: Reader) -> None:
    """A function may decide by a resource's status, so each must have got its own back too."""
    missing = []
    own_secret = [Ref(SECRET, *key)] if (key := xr.connection_secret) else []
    for ref in (*xr.resource_refs, *own_secret):
        obj = await get_in_any_version(ref.gvk, ref.name, ref.namespace, reader)
        reports = obj and {"managed", "composite"} & {*(await reader.resource(GVK.of(obj))).categories}
        if obj is None or (reports and not is_true(obj, SYNCED)):
            missing.append(str(ref))
    if missing:
        raise SailplaneError(
            f"This object came from a backup, and waits for {some_of(missing)} to be back and in sync. {CURE}"
        )
