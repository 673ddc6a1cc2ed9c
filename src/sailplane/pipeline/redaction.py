"""Keeps secret values out of messages. Functions and the API server quote the values that they refuse."""

import base64
from collections.abc import Iterable
from contextlib import suppress

from sailplane.api.objects import SECRET, Obj
from sailplane.pipeline.contract import State

# Shorter values, such as a port, would blot out innocent parts of a message.
_SHORTEST_SECRET = 6


class Redactor:
    def __init__(self) -> None:
        self._values: set[str] = set()

    def __call__(self, text: str) -> str:
        for secret in sorted(self._values, key=len, reverse=True):
            text = text.replace(secret, "(redacted)")
        return text

    def learn(self, values: Iterable[bytes]) -> None:
        for value in values:
            if len(value) >= _SHORTEST_SECRET:
                self._values |= {value.decode(errors="replace"), base64.b64encode(value).decode()}

    def learn_state(self, state: State) -> None:
        for item in (state.composite, *state.resources.values()):
            self.learn(item.connection_details.values())
            self.learn_objects([item.resource])

    def learn_objects(self, objects: Iterable[Obj]) -> None:
        for obj in objects:
            if (obj.get("apiVersion"), obj.get("kind")) != (SECRET.version, SECRET.kind):
                continue
            for data in (obj.get("data"), obj.get("stringData")):
                for text in map(str, data.values() if isinstance(data, dict) else ()):
                    self.learn([text.encode(errors="replace")])
                    with suppress(ValueError):
                        self.learn([base64.b64decode(text, validate=True)])
