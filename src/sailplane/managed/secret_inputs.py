"""Reading the Secrets that a spec names, and making up the passwords that it asks for."""

import base64
import secrets
import string
from typing import Any

from sailplane.api.objects import (
    SECRET,
    Key,
    Obj,
    clone,
    controller_reference,
    dig,
    is_deleting,
    namespace_of,
)
from sailplane.api.reads import Reader
from sailplane.api.writes import Create, Patch, Write
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.managed.contract import ManagedKind
from sailplane.managed.history import MANAGER, awaits_restore
from sailplane.managed.parameters import all_parameters, blocks_at, strings_in

_PASSWORD_CHARACTERS = string.ascii_letters + string.digits
_PASSWORD_LENGTH = 27


class UnusableSecret(SailplaneError):
    """Only a change to the Secret or to the spec can help, and either wakes the object."""


async def parameters_with_secrets(obj: Obj, kind: ManagedKind, reader: Reader, redactor: Redactor) -> Obj:
    """The parameters with values in place of Secrets' names. A deletion does without the missing ones."""
    parameters = clone(all_parameters(obj))
    for secret_input in kind.secret_inputs:
        *parent, name = secret_input.path
        for path, block in blocks_at(parameters, tuple(parent)):
            if not (source := block.pop(name, None)):
                continue
            try:
                block[name] = await _read(source, f"{path}.{name}", namespace_of(obj), reader)
            except UnusableSecret:
                if not is_deleting(obj):
                    raise
            redactor.learn(strings_in(block.get(name)))
    return parameters


async def generated_secrets(obj: Obj, kind: ManagedKind, reader: Reader) -> list[Write]:
    """The writes that make up missing passwords. Both fail if another has been quicker."""
    writes: list[Write] = []
    for secret_input in (each for each in kind.secret_inputs if each.generated_if):
        *parent, name = secret_input.path
        for _, block in blocks_at(all_parameters(obj), tuple(parent)):
            if not (block.get(secret_input.generated_if) and (source := block.get(name))):
                continue
            key = _key_of(source, namespace_of(obj))
            secret = await reader.get(SECRET, key.name, key.namespace)
            if dig(secret, "data", source["key"]):
                continue
            if awaits_restore(obj):
                raise SailplaneError(
                    f"The resource exists, and its password's Secret {key} does not. If this object came from a "
                    "backup, restore that Secret too. To set a new password, create the Secret with one."
                )
            password = "".join(secrets.choice(_PASSWORD_CHARACTERS) for _ in range(_PASSWORD_LENGTH))
            data = {"data": {source["key"]: base64.b64encode(password.encode()).decode()}}
            owner = controller_reference(obj) | {"controller": False, "blockOwnerDeletion": False}
            new = {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": key._asdict() | {"ownerReferences": [owner]},
            }
            writes.append(Patch(secret, data, MANAGER) if secret else Create(new | data, MANAGER))
    return writes


def _key_of(source: Obj, own_namespace: str) -> Key:
    return Key(own_namespace or source.get("namespace") or "", source.get("name") or "")


async def _read(source: Any, path: str, own_namespace: str, reader: Reader) -> Any:
    if isinstance(source, list):
        return [await _read(item, f"{path}[{at}]", own_namespace, reader) for at, item in enumerate(source)]
    key = _key_of(source, own_namespace)
    secret = await reader.get(SECRET, key.name, key.namespace)
    if secret is None:
        raise UnusableSecret(f"{path} names the Secret {key}, which does not exist. Create it.")
    data = secret.get("data") or {}
    try:
        if "key" not in source:
            return {name: base64.b64decode(value).decode() for name, value in data.items()}
        return base64.b64decode(data[source["key"]]).decode()
    except KeyError:
        raise UnusableSecret(
            f"{path} names the key {source['key']!r} of the Secret {key}, "
            f"whose keys are: {', '.join(sorted(data)) or 'none'}."
        ) from None
    except UnicodeDecodeError:
        raise UnusableSecret(f"{path} names the Secret {key}, whose value is not UTF-8 text.") from None
