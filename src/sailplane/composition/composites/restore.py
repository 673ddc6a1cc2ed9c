"""Makes an XR that was restored from a backup wait for its resources before its pipeline changes anything."""

from sailplane.api.backups import RESTORE_HINT
from sailplane.api.composites import Composite
from sailplane.api.conditions import SYNCED, is_true
from sailplane.api.lookups import get_in_any_version
from sailplane.api.objects import GVK, SECRET, Ref
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of


async def require_restored(xr: Composite, reader: Reader) -> None:
    """Raise until every resource is back and Synced, because functions may decide by a resource's status."""
    missing = []
    own_secret = [Ref(SECRET, *key)] if (key := xr.connection_secret) else []
    for ref in (*xr.resource_refs, *own_secret):
        obj = await get_in_any_version(ref.gvk, ref.name, ref.namespace, reader)
        reports = obj and {"managed", "composite"} & {*(await reader.resource(GVK.of(obj))).categories}
        if obj is None or (reports and not is_true(obj, SYNCED)):
            missing.append(str(ref))
    if missing:
        raise SailplaneError(
            f"This object came from a backup, and waits for {some_of(missing)} to be back and in sync. {RESTORE_HINT}"
        )
