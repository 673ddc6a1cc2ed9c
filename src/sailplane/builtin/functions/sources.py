"""Selects objects by name or by labels, for function-environment-configs and function-extra-resources."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from sailplane.api.objects import GVK, Obj
from sailplane.api.selectors import describe
from sailplane.builtin.functions.inputs import Section
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.fieldpath import FieldPathError
from sailplane.pipeline.contract import Selector

SOURCE_FIELDS = ("type", "ref", "selector")
SOURCE_TYPES = ("Reference", "Selector")


@dataclass(frozen=True, slots=True)
class Source:
    section: Section
    selector: Selector
    is_single: bool = True
    is_optional: bool = False
    """Whether the one object that it names may be missing."""
    fewest: int = 0
    most: int | None = None
    order: str = "metadata.name"

    def choose(self, found: Sequence[Obj]) -> list[Obj]:
        kind, name = self.selector.gvk.kind, self.selector.name
        if name is not None:
            if not (found or self.is_optional):
                raise self._error(f"the {kind} {name} does not exist. Create it, or make the policy Optional")
            return list(found)
        matches = f"{len(found)} of the kind {kind} have the labels {describe(self.selector.labels)}"
        if self.is_single and len(found) != 1:
            raise self._error(f"{matches}, but the mode Single needs exactly one")
        if len(found) < self.fewest:
            raise self._error(f"{matches}, but minMatch is {self.fewest}")
        return self._sorted(found)[: self.most]

    def _sorted(self, found: Sequence[Obj]) -> list[Obj]:
        if len(found) < 2:
            return list(found)
        values: list[Any] = [fieldpath.lookup(obj, self.order) for obj in found]
        types = {fieldpath.describe_type(value) for value in values if value is not None}
        if len(types) > 1 or not types <= {"a string", "a number"}:
            raise self._error(f"{self.order} is {' or '.join(sorted(types))}, which cannot be sorted")
        missing = 0 if types == {"a number"} else ""
        pairs = sorted(zip(values, found, strict=True), key=lambda pair: pair[0] or missing)
        return [obj for _, obj in pairs]

    def _error(self, problem: str) -> SailplaneError:
        return SailplaneError(f"{self.section.where()}: {problem}")


def resolution_is_optional(parent: Section) -> bool:
    policy = parent.section("policy", "resolution", "resolve", required=False)
    return policy.choice_or("resolution", ("Required", "Optional"), "Required") == "Optional"


def read_source(
    section: Section, gvk: GVK, xr: Obj, is_optional: bool, mode: str = "Single", namespace: str | None = None
) -> Source | None:
    """Parse one source. None if its selector ends up with no labels, since that would match every object."""
    if section.choice("type", SOURCE_TYPES, "Reference") == "Reference":
        name = section.section("ref", "name").text("name")
        return Source(section, Selector(gvk, name, namespace=namespace), is_optional=is_optional)
    given = section.section("selector", "mode", "matchLabels", "minMatch", "maxMatch", "sortByFieldPath")
    pairs = ((each, _label_value(each, xr)) for each in given.sections("matchLabels"))
    labels = {each.text("key"): value for each, value in pairs if value is not None}
    if not labels:
        return None
    return Source(
        section,
        Selector(gvk, None, labels, namespace),
        is_single=given.choice("mode", ("Single", "Multiple"), mode) == "Single",
        fewest=given.get("minMatch", int, 0),
        most=max(given.get("maxMatch", int), 0) if given.has("maxMatch") else None,
        order=given.get("sortByFieldPath", str, "") or "metadata.name",
    )


def _label_value(label: Section, xr: Obj) -> str | None:
    label.allow("key", "type", "value", "valueFromFieldPath", "fromFieldPathPolicy")
    source = None
    with label.tolerating("The label is left out of the selector."):
        source = label.choice("type", ("FromCompositeFieldPath", "Value"), "FromCompositeFieldPath")
    if source != "FromCompositeFieldPath":
        return source and label.get("value", str)
    is_optional = label.choice_or("fromFieldPathPolicy", ("Required", "Optional"), "Required") == "Optional"
    label.get("valueFromFieldPath", str)
    value = None
    with label.tolerating("The label is left out of the selector.") if is_optional else nullcontext():
        path = label.field_path("valueFromFieldPath")
        with suppress(FieldPathError):
            value = fieldpath.get(xr, path)
    if isinstance(value, str):
        return value
    if is_optional:
        return None
    found = "not set" if value is None else f"{fieldpath.describe_type(value)}, not a string"
    raise SailplaneError(
        f"{label.where()}: in the composite resource, {fieldpath.format_path(path)} is {found}"
    )
