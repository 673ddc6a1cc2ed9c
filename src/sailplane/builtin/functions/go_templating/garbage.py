"""Keeps out of secrets the error texts that some of Sprig's functions return as their result."""

from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sailplane.api.objects import Obj, clone, dig
from sailplane.builtin.functions.response_builder import ResponseBuilder
from sailplane.pipeline.contract import State


def withhold(texts: Sequence[str], builder: ResponseBuilder, observed: State) -> None:
    """Each connection detail and each key of a Secret that holds one of `texts` keeps its live value, or goes."""
    marks = [each.encode(errors="replace") for each in texts]

    def is_garbage(value: bytes) -> bool:
        return any(mark in value for mark in marks)

    def warn(what: str, is_kept: bool) -> None:
        outcome = "keeps its value" if is_kept else "is left out"
        builder.warnings.append(f"{what} would hold the text of an error, so it {outcome}")

    details, live = dict(builder.composite.connection_details), observed.composite.connection_details
    for key in [key for key, value in details.items() if is_garbage(value)]:
        warn(f"the connection detail {key}", key in live)
        del details[key]
        details |= {key: live[key]} if key in live else {}
    builder.composite.connection_details = details
    for name, item in list(builder.resources.items()):
        # A resource may come from an earlier step, and the request must not be changed.
        item = builder.resources[name] = replace(item, resource=clone(item.resource))
        before = observed.resources[name].resource if name in observed.resources else {}
        for secret, live_secret in _secrets(item.resource, before):
            for field, key in [(field, key) for field, key, value in _entries(secret) if is_garbage(value)]:
                del secret[field][key]
                # An apply that lacks a key would delete it from the live Secret.
                kept = next((each for each in ("data", "stringData") if dig(live_secret, each, key)), None)
                if kept:
                    secret[kept] = (secret.get(kept) or {}) | {key: live_secret[kept][key]}
                warn(f'the key {key} of the Secret in "{name}"', bool(kept))


def _secrets(obj: Any, live: Any) -> Iterator[tuple[Obj, Any]]:
    """Each Secret with its live counterpart. One may be wrapped, as in an Object of provider-kubernetes."""
    if not isinstance(obj, dict):
        return
    if (obj.get("apiVersion"), obj.get("kind")) == ("v1", "Secret"):
        yield obj, live
        return
    for key, value in obj.items():
        yield from _secrets(value, dig(live, key))


def _entries(secret: Obj) -> Iterator[tuple[str, str, bytes]]:
    for field in ("data", "stringData"):
        for key, value in secret[field].items() if isinstance(secret.get(field), dict) else ():
            data = str(value).encode(errors="replace")
            if field == "data":
                with suppress(ValueError):
                    data += b64decode(data)
            yield field, key, data
