"""Masks and collects the secret values in Kubernetes objects. `formats.redaction` removes them from text."""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from sailplane.api.objects import SECRET, Obj

HIDDEN = "(sensitive)"
# This annotation holds a copy of the whole manifest, secret values included.
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def without_secret_data(value: Any) -> Any:
    """A copy for display: the values of Secrets, nested ones too, are masked, and managedFields is dropped."""
    if isinstance(value, list):
        return list(map(without_secret_data, value))
    if not isinstance(value, dict):
        return value
    hidden = ("data", "stringData") if value.get("kind") == "Secret" else ()
    return {
        key: dict.fromkeys(item, HIDDEN)
        if key in hidden and isinstance(item, dict)
        else without_secret_data(item)
        for key, item in value.items()
        if key not in (LAST_APPLIED, "managedFields")
    }


def secrets_in_objects(objects: Iterable[Obj]) -> Iterator[str | bytes]:
    """The values of the Secrets among `objects`, as written and decoded, for a `Redactor` to learn."""
    for obj in objects:
        if (obj.get("apiVersion"), obj.get("kind")) != (SECRET.version, SECRET.kind):
            continue
        for data in (obj.get("data"), obj.get("stringData")):
            for text in map(str, data.values() if isinstance(data, dict) else ()):
                yield text
                with suppress(ValueError):
                    yield base64.b64decode(text, validate=True)
