"""The form in which a kind is described, whether the facts come from a catalog row or from a CRD."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sailplane.api.objects import Obj


@dataclass(frozen=True, slots=True)
class FieldOutline:
    """One field. The attributes are also the keys of the command's JSON."""

    name: str
    type: str
    notes: list[str]
    fields: list["FieldOutline"] = field(default_factory=list)

    def lines(self, indent: str) -> Iterator[str]:
        yield f"{indent}{self.name}: {self.type}" + (f" ({'; '.join(self.notes)})" if self.notes else "")
        for inner in self.fields:
            yield from inner.lines(indent + "  ")


@dataclass(frozen=True, slots=True)
class KindOutline:
    summary: list[str]
    """The lines that precede the fields."""
    sections: dict[str, list[FieldOutline]]
    """The fields, by the path that holds them, such as `spec.forProvider`."""
    example_spec: Obj
