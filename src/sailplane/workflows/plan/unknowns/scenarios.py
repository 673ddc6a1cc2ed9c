"""One run's choice of stand-ins, and how they get into a request."""

import binascii
import re
from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from sailplane.formats.unknown import MARKERS, UNKNOWN_MARKER, holds_unknown, is_unknown
from sailplane.workflows.plan.unknowns.registry import Unknown, Unknowns
from sailplane.workflows.plan.unknowns.stand_ins import Override, Seed, stand_in

_HEX = "0123456789abcdef"
_UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RANDOM_PART = re.compile(rf"^{_UID.pattern}$|(?:-[0-9a-f]{{5}})?-[0-9a-f]{{5,12}}$")
_GENERATED_NAME = re.compile(r'"([-a-z0-9.]{1,253}-[0-9a-f]{5,12})"')
_SHORTEST_RECOGNIZED = 6


class _Absent(Enum):
    ABSENT = 0


ABSENT = _Absent.ABSENT
"""In place of a field that a run has not returned."""


def placeholders_in(text: str, placeholders: Collection[str]) -> list[str]:
    """The UIDs and names in a JSON text that the plan has made up for new objects, longest first."""
    found = {*_UID.findall(text), *_GENERATED_NAME.findall(text)} if placeholders else set()
    return sorted((each for each in found if each in placeholders), key=lambda each: (-len(each), each))


@dataclass(slots=True)
class Scenario:
    run: int
    unknowns: Unknowns
    placeholders: list[str]
    keeps_markers: bool = False
    """Whether the function understands markers, so that only placeholders need stand-ins."""
    overrides: Mapping[str, Override] = field(default_factory=dict)
    """By the name of the field in which the value first appeared."""
    names: dict[str, str] = field(default_factory=dict)
    """The fields in which markers were found, each with the name under which its value first appeared."""
    _chosen: dict[str, Any] = field(default_factory=dict)
    _originals: dict[str, str] = field(default_factory=dict)

    def filled(self, value: Any, name: str = "") -> Any:
        """`value` with stand-ins. `name` is that of its field."""
        if isinstance(value, dict):
            items = ((self.text(key), self.filled(item, key)) for key, item in value.items())
            return {key: item for key, item in items if item is not ABSENT}
        if isinstance(value, list | tuple):
            return [item for each in value if (item := self.filled(each, name)) is not ABSENT]
        if not (isinstance(value, str) and (self.placeholders or is_unknown(value))):
            return value
        is_whole = not self.keeps_markers and MARKERS.fullmatch(value)
        result = self._stand_in(value, name) if is_whole else self.text(value, name)
        if result != value or value in self.placeholders:
            self._originals.setdefault(repr(result), value)
        return result

    def text(self, text: str, name: str = "") -> str:
        if self.run and (found := [each for each in self.placeholders if each in text]):
            # A name can hold another, as that of a composed resource holds its XR's.
            pattern = "|".join(map(re.escape, found))
            text = re.sub(pattern, lambda each: _varied(each[0], self.run), text)
        if self.keeps_markers or not is_unknown(text):
            return text
        if UNKNOWN_MARKER in text:
            return MARKERS.sub(lambda each: _as_text(self._stand_in(each[0], name)), text)
        try:
            decoded = b64decode(text, validate=True).decode()
        except (binascii.Error, ValueError):
            return _as_text(self._stand_in(text, name))
        return b64encode(self.text(decoded, name).encode(errors="replace")).decode()

    def original(self, value: Any) -> Any:
        """What `filled` may have made `value` from: the same, with markers in place of this run's stand-ins."""
        if (whole := self._originals.get(repr(value))) is not None:
            return whole
        if not isinstance(value, str):
            return value
        given = {each: marker for marker, each in self._chosen.items() if isinstance(each, str)}
        given |= {_varied(each, self.run): each for each in self.placeholders}
        found = [each for each in given if len(each) >= _SHORTEST_RECOGNIZED and each in value]
        pattern = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
        return re.sub(pattern, lambda each: given[each[0]], value) if found else value

    def _stand_in(self, marker: str, name: str) -> Any:
        known = self.unknowns.by_marker.get(marker) or Unknown(name)
        self.names.setdefault(name, known.name)
        if marker not in self._chosen:
            seed = Seed(marker.removeprefix(UNKNOWN_MARKER), self.run)
            value = seed.among(known.samples) if known.samples else stand_in(known.name, known.schema, seed)
            value = self.filled(value, name) if holds_unknown(value) else value
            override = self.overrides.get(known.name)
            self._chosen[marker] = override(seed, value) if override else value
        return self._chosen[marker]


def _varied(placeholder: str, run: int) -> str:
    shift = run % len(_HEX)
    table = str.maketrans(_HEX, _HEX[shift:] + _HEX[:shift])
    return _RANDOM_PART.sub(lambda found: found[0].translate(table), placeholder)


def _as_text(value: Any) -> str:
    return "" if value is ABSENT else str(value)
