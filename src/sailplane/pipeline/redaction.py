"""The secret values in what a pipeline reads and returns, for a `Redactor` to learn."""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sailplane.api.objects import SECRET, Obj
from sailplane.pipeline.contract import State


def secrets_in_state(state: State) -> Iterator[str | bytes]:
    for item in (state.composite, *state.resources.values()):
        yield from item.connection_details.values()
        yield from secrets_in_objects([item.resource])


def secrets_in_objects(objects: Iterable[Obj]) -> Iterator[str | bytes]:
    for obj in objects:
        if (obj.get("apiVersion"), obj.get("kind")) != (SECRET.version, SECRET.kind):
            continue
        for data in (obj.get("data"), obj.get("stringData")):
            for text in map(str, data.values() if isinstance(data, dict) else ()):
                yield text
                with suppress(ValueError):
                    yield base64.b64decode(text, validate=True)
