"""The Secret that `writeConnectionSecretToRef` asks for. Kubernetes deletes it with its owner."""

import base64
from collections.abc import Mapping
from contextlib import suppress

from sailplane.api.composites import connection_secret_of
from sailplane.api.errors import Forbidden
from sailplane.api.objects import SECRET, Key, Obj, controller_of, controller_reference, dig, uid_of
from sailplane.api.ownership import controls
from sailplane.api.reads import Reader, secret_data
from sailplane.api.writes import Create, Patch, Write
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import MANAGER
from sailplane.managed.fields.record import FieldRecord
from sailplane.managed.secrets.manifests import secret_manifest
from sailplane.secret_stores.contract import CONNECTION_TYPE


def with_secret_recorded(obj: Obj, *, has_moved: bool = False) -> Obj:
    """The object with its connection secret's name recorded. An earlier name is replaced only with `has_moved`."""
    record, key = FieldRecord.of(obj), connection_secret_of(obj)
    if key and record.connection_secret and not has_moved:
        return obj
    return record.edited(connection_secret=f"{key.namespace}/{key.name}" if key else "").onto(obj)


def is_moving(obj: Obj) -> bool:
    """Whether the spec now names another Secret than the one that was last written."""
    return connection_secret_of(obj) is not None and with_secret_recorded(obj, has_moved=True) != obj


async def former_secret(obj: Obj, reader: Reader) -> Obj | None:
    namespace, _, name = FieldRecord.of(obj).connection_secret.partition("/")
    secret = await reader.untracked.get(SECRET, name, namespace) if name and is_moving(obj) else None
    return secret if secret and controls(obj, secret) else None


async def published_details(obj: Obj, reader: Reader) -> dict[str, bytes]:
    """The connection secret's data. Empty if the Secret is missing, or if reading it is forbidden, as in a plan."""
    with suppress(Forbidden):
        if key := connection_secret_of(obj):
            return secret_data(await reader.untracked.get(SECRET, key.name, key.namespace))
    return {}


async def connection_write(obj: Obj, details: Mapping[str, bytes], reader: Reader) -> Write | None:
    """The write that publishes `details` in the connection secret, or None if none is needed.

    Existing keys stay, and are carried over when the Secret is renamed, as the cloud returns some values only once.
    """
    if (key := connection_secret_of(obj)) is None:
        return None
    data = {name: base64.b64encode(value).decode() for name, value in details.items()}
    if former := await former_secret(obj, reader):
        data = (former.get("data") or {}) | data
    secret = await reader.get(SECRET, key.name, key.namespace)
    if secret is None:
        owners = [controller_reference(obj)]
        return Create(secret_manifest(key, data, CONNECTION_TYPE, ownerReferences=owners), MANAGER)
    _require_ours(secret, obj)
    changes: Obj = {}
    if not data.items() <= (secret.get("data") or {}).items():
        changes["data"] = data
    if controller_of(secret) is None:
        owners = dig(secret, "metadata", "ownerReferences") or []
        others = [owner for owner in owners if owner.get("uid") != uid_of(obj)]
        changes["metadata"] = {"ownerReferences": [*others, controller_reference(obj)]}
    return Patch(secret, changes, MANAGER) if changes else None


def _require_ours(secret: Obj, obj: Obj) -> None:
    owner = controller_of(secret)
    if owner and owner.get("uid") != uid_of(obj):
        why = f"belongs to {owner.get('kind')} {owner.get('name')}"
    elif not owner and secret.get("type") != CONNECTION_TYPE:
        why = f"exists with the type {secret.get('type')} instead of {CONNECTION_TYPE}"
    else:
        return
    raise SailplaneError(
        f"spec.writeConnectionSecretToRef names the Secret {Key.of(secret)}, which {why}. "
        "It is left as it is: choose another name, or delete that Secret."
    )
