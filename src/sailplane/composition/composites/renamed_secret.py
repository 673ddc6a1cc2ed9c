"""The connection secret that a claim or an XR had before its `writeConnectionSecretToRef` was edited."""

from contextlib import suppress

from sailplane.api.errors import Forbidden
from sailplane.api.objects import SECRET, Key, Obj, annotations_of, controller_of, dig, uid_of
from sailplane.api.reads import Index, Reader
from sailplane.api.writes import Create, Delete, Event, Patch
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.engine.contract import ReconcileContext
from sailplane.secret_stores.contract import CONNECTION_TYPE


def _publisher(secret: Obj) -> list[str]:
    """The index key of a connection secret: its controller's UID. Composed Secrets get none, whatever their type."""
    is_published = secret.get("type") == CONNECTION_TYPE and RESOURCE_NAME not in annotations_of(secret)
    return [owner["uid"]] if is_published and (owner := controller_of(secret)) else []


_BY_PUBLISHER = Index("connection-secret-publisher", _publisher)


async def former_secret(obj: Obj, key: Key | None, reader: Reader) -> Obj | None:
    """The object's previous connection secret, for use while `key` does not exist. None if there are several."""
    if key and dig(obj, "status", "connectionDetails", "lastPublishedTime"):
        with suppress(Forbidden):
            found = await reader.untracked.lookup(SECRET, _BY_PUBLISHER, uid_of(obj))
            return found[0] if len(found) == 1 and Key.of(found[0]) != key else None
    return None


async def retire_former_secret(
    obj: Obj, written: Create | Patch, ctx: ReconcileContext, former: Obj | None
) -> None:
    if not (former and isinstance(written, Create)):
        return
    if (former.get("data") or {}).keys() <= written.obj["data"].keys():
        await ctx.perform(Delete(former))
        message = (
            f"Deleted the Secret {Key.of(former)}, because {Key.of(written.obj)} now has all of its keys."
        )
        ctx.record(Event(obj, "MovedConnectionSecret", message))
