"""Reading the Secrets that a spec names."""

import base64
from typing import Any

from sailplane.api.objects import SECRET, Key, Obj, clone, is_deleting, namespace_of
from sailplane.api.policies import Policies
from sailplane.api.reads import Reader
from sailplane.api.redaction import WITHHELD
from sailplane.errors import SailplaneError
from sailplane.formats.credentials import credentials_in
from sailplane.formats.fieldpath import format_path
from sailplane.formats.redaction import Redactor
from sailplane.managed.contract import ManagedKind
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.parameters import all_parameters, masked_paths, strings_in


class UnusableSecret(SailplaneError):
    """A named Secret or key is missing, or is not text. Not retried: the edit that fixes it triggers a reconcile."""


async def parameters_with_secrets(
    obj: Obj, kind: ManagedKind, reader: Reader, redactor: Redactor, *, only_to_read: bool = False
) -> Obj:
    """The parameters with Secret references replaced by values. `only_to_read` or a deletion skips unusable ones."""
    parameters = clone(all_parameters(obj))
    redactor.learn(credentials_in(parameters))
    if not (only_to_read or is_deleting(obj)):
        _refuse_masks(obj, parameters)
    for secret_input in kind.secret_inputs:
        *parent, name = secret_input.path
        for path, block in blocks_at(parameters, tuple(parent)):
            if not (source := block.pop(name, None)):
                continue
            try:
                block[name] = await _read(source, f"{path}.{name}", namespace_of(obj), reader)
            except UnusableSecret:
                if not (only_to_read or is_deleting(obj)):
                    raise
            redactor.learn(strings_in(block.get(name)))
    return parameters


def _refuse_masks(obj: Obj, parameters: Obj) -> None:
    """A mask that was copied from a status or an import must never take the place of the credential in the cloud."""
    paths = [format_path(("spec", "forProvider", *at)) for at in masked_paths(parameters)]
    if paths and Policies.of(obj).changes_cloud:
        raise UnusableSecret(
            f"{', '.join(paths)} has the mask {WITHHELD} in place of a credential, so nothing is sent. Write the "
            "credential there. A Composition finds it in the connection details of the resource that it came from."
        )


def secrets_named_by(obj: Obj, kind: ManagedKind) -> set[Key]:
    return {
        key_of(source, namespace_of(obj))
        for each in kind.secret_inputs
        for _, block in blocks_at(all_parameters(obj), each.path[:-1])
        for source in listed(block.get(each.path[-1]))
    }


def key_of(source: Obj, own_namespace: str) -> Key:
    return Key(own_namespace or source.get("namespace") or "", source.get("name") or "")


async def _read(source: Any, path: str, own_namespace: str, reader: Reader) -> Any:
    if isinstance(source, list):
        return [await _read(item, f"{path}[{at}]", own_namespace, reader) for at, item in enumerate(source)]
    key = key_of(source, own_namespace)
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
