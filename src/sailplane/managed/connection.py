"""The Secret that `writeConnectionSecretToRef` asks for. Kubernetes deletes it with its owner."""

import base64
from collections.abc import Mapping

from sailplane.api.objects import (
    SECRET,
    Key,
    Obj,
    controller_of,
    controller_reference,
    dig,
    namespace_of,
    uid_of,
)
from sailplane.api.reads import Reader
from sailplane.api.writes import Create, Patch, Write
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import MANAGER

CONNECTION_TYPE = "connection.crossplane.io/v1alpha1"


async def connection_write(obj: Obj, details: Mapping[str, bytes], reader: Reader) -> Write | None:
    """The write that publishes `details`. Keys are never removed: the cloud may tell some only once."""
    wanted = dig(obj, "spec", "writeConnectionSecretToRef")
    if not wanted:
        return None
    key = Key(namespace_of(obj) or wanted.get("namespace") or "", wanted.get("name") or "")
    data = {name: base64.b64encode(value).decode() for name, value in details.items()}
    secret = await reader.get(SECRET, key.name, key.namespace)
    if secret is None:
        metadata = {
            "name": key.name,
            "namespace": key.namespace,
            "ownerReferences": [controller_reference(obj)],
        }
        body = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": metadata,
            "type": CONNECTION_TYPE,
            "data": data,
        }
        return Create(body, MANAGER)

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
