"""Connection details: those that composed resources have published, and the XR's own Secret."""

from base64 import b64encode
from collections.abc import Mapping

from sailplane.api.composites import Composite, connection_secret_of
from sailplane.api.objects import SECRET, Key, Obj, controller_of, controller_reference, dig
from sailplane.api.ownership import controls, other_controller
from sailplane.api.reads import Reader, secret_data
from sailplane.api.redaction import refuse_masks_in_details
from sailplane.api.writes import Create, Patch
from sailplane.composition.composites.naming import MANAGER
from sailplane.errors import SailplaneError
from sailplane.managed.secrets.manifests import secret_manifest
from sailplane.secret_stores.contract import CONNECTION_TYPE


async def read_secret(key: Key | None, reader: Reader) -> Obj | None:
    return await reader.get(SECRET, key.name, key.namespace) if key else None


async def published_details(obj: Obj, reader: Reader) -> dict[str, bytes]:
    return secret_data(await read_secret(connection_secret_of(obj), reader))


def may_write(owner: Obj, secret: Obj) -> bool:
    """Whether `owner` may write the Secret: it controls it, or it is a connection secret with no controller."""
    is_unclaimed = controller_of(secret) is None and secret.get("type") == CONNECTION_TYPE
    return controls(owner, secret) or is_unclaimed


def connection_write(
    xr: Composite, secret: Obj | None, details: Mapping[str, bytes]
) -> Create | Patch | None:
    """The write to the XR's Secret, or None. Keys that the pipeline stops returning stay, as apps may use them."""
    key = xr.connection_secret
    if key is None:
        return None
    refuse_masks_in_details(details)
    allowed = xr.type.connection_secret_keys
    stored = dig(secret, "data") or {}
    offered = stored | {name: b64encode(value).decode() for name, value in details.items()}
    data = {name: value for name, value in offered.items() if not allowed or name in allowed}
    return secret_write(xr.obj, key, secret, data, MANAGER)


def secret_write(obj: Obj, key: Key, secret: Obj | None, data: Obj, manager: str) -> Create | Patch | None:
    """The write that makes the connection secret of `obj` hold exactly `data`, or None if it does already."""
    owner, stored = controller_reference(obj), dig(secret, "data") or {}
    if secret is None:
        return Create(secret_manifest(key, data, CONNECTION_TYPE, ownerReferences=[owner]), manager)
    if not may_write(obj, secret):
        whose = other_controller(obj, secret) or "someone else"
        raise SailplaneError(
            f"the Secret {key} exists and belongs to {whose}. "
            "Name another in spec.writeConnectionSecretToRef."
        )
    changes: Obj = {}
    if data != stored:
        changes["data"] = dict.fromkeys(stored) | data
    if not controls(obj, secret):
        others = [o for o in dig(secret, "metadata", "ownerReferences") or () if o["uid"] != owner["uid"]]
        changes["metadata"] = {"ownerReferences": [*others, owner]}
    return Patch(secret, changes, manager) if changes else None
