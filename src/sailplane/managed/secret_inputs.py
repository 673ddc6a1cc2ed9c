"""Reading the Secrets that a spec names, and keeping their values out of messages."""

import base64
import json
import re
from collections.abc import Iterable
from typing import Any

from sailplane.api.objects import SECRET, Key, Obj, clone, is_deleting, namespace_of
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.managed.contract import ManagedKind
from sailplane.managed.parameters import blocks_at, parameters_of, strings_in

# A shorter value is hidden only where it stands alone, or a password "a" would garble every message.
_SHORTEST_HIDDEN_ANYWHERE = 6


class UnusableSecret(SailplaneError):
    """Only a change to the Secret or to the spec can help, and either wakes the object."""


class Scrubber:
    """Learns secret values during a turn, and removes them from whatever the turn reports."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def learn(self, values: Iterable[str]) -> None:
        for value in values:
            self._values |= {value, value.strip(), json.dumps(value)[1:-1], repr(value)[1:-1]} - {""}

    def scrub(self, text: str) -> str:
        if not self._values:
            return text
        patterns = (
            re.escape(value)
            if len(value) >= _SHORTEST_HIDDEN_ANYWHERE
            else rf"(?<!\w){re.escape(value)}(?!\w)"
            for value in sorted(self._values, key=len, reverse=True)
        )
        return re.sub("|".join(patterns), "(redacted)", text)


async def parameters_with_secrets(obj: Obj, kind: ManagedKind, reader: Reader, scrubber: Scrubber) -> Obj:
    """`spec.forProvider` with values in place of Secrets' names. A deletion does without the missing ones."""
    parameters = clone(parameters_of(obj))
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
            scrubber.learn(strings_in(block.get(name)))
    return parameters


async def _read(source: Any, path: str, own_namespace: str, reader: Reader) -> Any:
    if isinstance(source, list):
        return [await _read(item, f"{path}[{at}]", own_namespace, reader) for at, item in enumerate(source)]
    key = Key(own_namespace or source.get("namespace") or "", source.get("name") or "")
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
