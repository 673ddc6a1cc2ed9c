"""Keeps large integers exact across a function that speaks protobuf, which carries each number as a float.

A float is exact only up to 2^53. So where a response has the rounded form of an integer from the request, the integer
is put back. Where that cannot be done, the step fails, since a wrong ID must not reach a resource.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from sailplane.api.objects import Obj
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.pipeline.contract import Item, Response, Severity, State, StepResult

_LONG_NUMBER = re.compile(rb"[:,\[]-?\d{16}")
_NUMBER_IN_TEXT = re.compile(r"\d\.\d+e\+\d+|\d{16,}")
_EXACT_UP_TO = 2**53
# Required schemas are not searched: their bounds are often above 2^53, and rounding those is harmless.
_PARTS = ("observed", "desired", "context", "input", "requiredResources")


class _Inexact(Exception):
    """An integer was rounded and cannot be restored. The argument is its path in the request."""


def with_exact_integers(response: Response, request: Obj) -> Response:
    data = {key: request[key] for key in _PARTS if key in request}
    if not _LONG_NUMBER.search(encoded := msgspec.json.encode(data)):
        return response
    originals: defaultdict[float, dict[int, str]] = defaultdict(dict)
    for path, number in _large_integers(data, ()):
        originals[float(number)].setdefault(number, format_path(path))
    lossy = {near: found for near, found in originals.items() if any(each != near for each in found)}
    if not lossy:
        return response
    restorer = _Restorer(lossy, encoded.decode())
    try:
        resources = {name: restorer.item(item) for name, item in response.desired.resources.items()}
        desired = State(restorer.item(response.desired.composite), resources)
        return replace(response, desired=desired, context=restorer.value(dict(response.context)))
    except _Inexact as error:
        message = f"{error} is too large to pass through the function exactly. Write it as a string."
        return replace(response, results=[*response.results, StepResult(Severity.FATAL, message)])


@dataclass(frozen=True, slots=True)
class _Restorer:
    originals: dict[float, dict[int, str]]
    """For each float, the integers of the request that round to it, with their paths."""
    request: str

    def item(self, item: Item) -> Item:
        return replace(item, resource=self.value(item.resource))

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.value(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.value(inner) for inner in value]
        if isinstance(value, str):
            for text in _NUMBER_IN_TEXT.findall(value):
                found = self.originals.get(float(text)) or self.originals.get(-float(text))
                if found and text not in self.request:
                    raise _Inexact(next(iter(found.values())))
        elif isinstance(value, int | float) and (found := self.originals.get(float(value))):
            if len(found) > 1:
                raise _Inexact(" or ".join(found.values()))
            return next(iter(found))
        return value


def _large_integers(value: Any, path: tuple[Segment, ...]) -> Iterator[tuple[tuple[Segment, ...], int]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _large_integers(item, (*path, key))
    elif isinstance(value, int) and abs(value) >= _EXACT_UP_TO:
        yield path, value
