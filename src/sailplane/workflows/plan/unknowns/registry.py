"""What one plan knows about each of its unknown values, so that it can choose stand-ins for them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from sailplane.api.objects import Obj
from sailplane.api.schemas.structural import field_schema
from sailplane.formats.unknown import MARKERS, UNKNOWN_MARKER, marker_for
from sailplane.workflows.plan.unknowns.stand_ins import Override


@dataclass(frozen=True, slots=True)
class Unknown:
    name: str = ""
    """The name of the field in which the value first appeared."""
    schema: Obj = field(default_factory=dict)
    samples: tuple[Any, ...] = field(default=(), repr=False)
    """For a value that a program has computed: what it was in each run."""


@dataclass(slots=True)
class Unknowns:
    by_marker: dict[str, Unknown] = field(default_factory=dict)
    needs: dict[str, dict[str, Override]] = field(default_factory=dict)
    """By program, the stand-ins that it has turned out to need, by the names of their fields."""
    in_vain: Counter[str] = field(default_factory=Counter)
    """By program, how often no shape has made it succeed."""
    repeated: Counter[str] = field(default_factory=Counter)
    """By program, how often a second run has given the same output."""
    varying: set[str] = field(default_factory=set)
    """The programs whose second run has given another output."""

    def identified(self, value: Any, schema: Obj, *origin: object, name: str = "") -> Any:
        """`value` with a marker of its own for each plain marker. Notes the field and the schema of each new marker."""
        if isinstance(value, dict):
            return {
                key: self.identified(item, field_schema(schema, key) or {}, *origin, key, name=key)
                for key, item in value.items()
            }
        if isinstance(value, list):
            inner = schema.get("items") or {}
            return [self.identified(item, inner, *origin, at, name=name) for at, item in enumerate(value)]
        if isinstance(value, str) and MARKERS.fullmatch(value):
            value = marker_for(*origin) if value == UNKNOWN_MARKER else value
            self.by_marker.setdefault(value, Unknown(name, schema))
        return value
