"""Reads upjet's generated Go types: each kind's Terraform type, and the markers on its references.

The files are generated and formatted by gofmt, so patterns that match whole lines are enough.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_TERRAFORM_TYPE = re.compile(r'func \(\w+ \*(\w+)\) GetTerraformResourceType\(\) string \{\s*return "(\w+)"')
_STRUCT = re.compile(r"^type (\w+) struct \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(r'\s*(?P<name>\w+)\s+(?P<type>\S+)\s+`json:"(?P<json>\w+)')
_MARKER = re.compile(r"\s*// \+crossplane:generate:reference:(\w+)=(.+)")
_PACKAGE_PREFIX = re.compile(r"^[^(]*\.")


@dataclass(frozen=True, slots=True)
class Reference:
    """A parameter that can be filled from another managed resource."""

    parents: tuple[str, ...]
    """The path from `forProvider` to the object that holds `field`, `ref` and `selector`."""
    field: str
    ref: str
    selector: str
    target_package: str
    """The Go import path of the target's package. It is empty for the referrer's own package."""
    target_kind: str
    extractor: str
    """The Go call that reads the value from the target. It is empty for the default, the external name."""

    @property
    def ref_path(self) -> str:
        return ".".join((*self.parents, self.ref))


@dataclass(frozen=True, slots=True)
class _GoField:
    type: str
    json: str
    markers: dict[str, str]


class GoPackage:
    """The types of one version of one API group."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def terraform_types(self) -> dict[str, str]:
        """The Terraform type of each kind that has one."""
        return dict(_TERRAFORM_TYPE.findall(self._source("*_terraformed.go")))

    def references(self, kind: str) -> list[Reference]:
        """The kind's references, sorted by path."""
        # The struct is not always `<kind>Parameters`: upjet adds a suffix where two names would clash.
        for_provider = self._structs.get(f"{kind}Spec", {}).get("ForProvider")
        found = self._references_in(for_provider.type, ()) if for_provider else ()
        return sorted(found, key=lambda reference: (*reference.parents, reference.ref))

    def _references_in(self, struct: str, parents: tuple[str, ...]) -> Iterator[Reference]:
        fields = self._structs.get(struct, {})
        for name, field in fields.items():
            yield from self._references_in(re.split(r"[]*]", field.type)[-1], (*parents, field.json))
            if "type" not in field.markers:
                continue
            suffix = "Refs" if field.type.startswith("[]") else "Ref"
            ref = fields.get(field.markers.get("refFieldName", name + suffix))
            selector = fields.get(field.markers.get("selectorFieldName", f"{name}Selector"))
            if ref and selector:
                package, _, kind = field.markers["type"].rpartition(".")
                extractor = _PACKAGE_PREFIX.sub("", field.markers.get("extractor", ""))
                yield Reference(parents, field.json, ref.json, selector.json, package, kind, extractor)

    @cached_property
    def _structs(self) -> dict[str, dict[str, _GoField]]:
        return {name: dict(_fields(body)) for name, body in _STRUCT.findall(self._source("*types.go"))}

    def _source(self, pattern: str) -> str:
        return "\n".join(path.read_text("utf-8") for path in sorted(self._folder.glob(pattern)))


def _fields(body: str) -> Iterator[tuple[str, _GoField]]:
    markers: dict[str, str] = {}
    for line in body.splitlines():
        if marker := _MARKER.match(line):
            markers[marker[1]] = marker[2].strip()
        elif field := _FIELD.match(line):
            yield field["name"], _GoField(field["type"], field["json"], markers)
            markers = {}
