"""Patches: read fields of one object, transform the value, and write it into another."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, TypeAlias

from sailplane.api.objects import Obj, dig
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.patch_and_transform.merge_policies import Merge, compile_merge, merge
from sailplane.builtin.functions.patch_and_transform.transforms import compile_transform
from sailplane.builtin.functions.patch_and_transform.values import Transform, deferred, only_inserts
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.fieldpath import MissingField, Segment
from sailplane.formats.gofmt import sprintf
from sailplane.formats.unknown import holds_unknown, marker_for
from sailplane.formats.yaml.scalars import json_number

_MAX_DEPTH = 100
_VALUE_SHOWN = 80


class Party(Enum):
    """A patch's source or target. Patches read a resource's observed state, and write its desired state."""

    COMPOSITE = "the composite resource"
    COMPOSED = "the composed resource"
    ENVIRONMENT = "the environment"


Routes: TypeAlias = Mapping[str, tuple[Party, Party]]
"""The patch types that a part of the input allows, each with its source and target."""

RESOURCE_ROUTES: Routes = {
    "FromCompositeFieldPath": (Party.COMPOSITE, Party.COMPOSED),
    "CombineFromComposite": (Party.COMPOSITE, Party.COMPOSED),
    "ToCompositeFieldPath": (Party.COMPOSED, Party.COMPOSITE),
    "CombineToComposite": (Party.COMPOSED, Party.COMPOSITE),
    "FromEnvironmentFieldPath": (Party.ENVIRONMENT, Party.COMPOSED),
    "CombineFromEnvironment": (Party.ENVIRONMENT, Party.COMPOSED),
    "ToEnvironmentFieldPath": (Party.COMPOSED, Party.ENVIRONMENT),
    "CombineToEnvironment": (Party.COMPOSED, Party.ENVIRONMENT),
}
ENVIRONMENT_ROUTES: Routes = {
    "FromCompositeFieldPath": (Party.COMPOSITE, Party.ENVIRONMENT),
    "CombineFromComposite": (Party.COMPOSITE, Party.ENVIRONMENT),
    "ToEnvironmentFieldPath": (Party.COMPOSITE, Party.ENVIRONMENT),
    "ToCompositeFieldPath": (Party.ENVIRONMENT, Party.COMPOSITE),
    "CombineToComposite": (Party.ENVIRONMENT, Party.COMPOSITE),
    "FromEnvironmentFieldPath": (Party.ENVIRONMENT, Party.COMPOSITE),
    # The names that v0.2 had for the two combining patches.
    "CombineToEnvironment": (Party.COMPOSITE, Party.ENVIRONMENT),
    "CombineFromEnvironment": (Party.ENVIRONMENT, Party.COMPOSITE),
}


class MissingSource(SailplaneError):
    """A field that a patch requires is not set."""


@dataclass(frozen=True, slots=True)
class Patch:
    where: str
    source: Party
    target: Party
    from_paths: tuple[tuple[Segment, ...], ...]
    combine_format: str | None
    transforms: tuple[Transform, ...]
    to_path: tuple[Segment, ...]
    has_wildcard: bool
    required: bool
    merge: Merge | None
    result_type: str | None
    """The JSON type of the written value: "" if unknown, and None if it is the source field's type."""

    def apply(self, source: Obj, target: Obj) -> None:
        """Patch `target` in place. The value is copied, so `target` shares no object with `source`."""
        try:
            values = [fieldpath.get(source, path) for path in self.from_paths]
            self._write(target, self._transformed(values))
        except MissingField as error:
            if self.required:
                raise MissingSource(f"{self.where}: in {self.source.value}, the required {error}") from None
        except SailplaneError as error:
            raise SailplaneError(f"{self.where}: {error}") from None

    def _transformed(self, values: list[Any]) -> Any:
        value = values[0]
        if (template := self.combine_format) is not None:
            is_lost = holds_unknown(values) and not only_inserts(template)
            value = marker_for(values, template) if is_lost else sprintf(template, values, loose_numbers=True)
        for index, transform in enumerate(self.transforms):
            try:
                value = transform(value)
            except SailplaneError as error:
                origin = " and ".join(map(fieldpath.format_path, self.from_paths))
                # Only a value from the XR is quoted, since whoever reads the message can read the XR. Values from other
                # sources may be secret.
                if self.source is Party.COMPOSITE and isinstance(value, str):
                    origin += f" ({value[:_VALUE_SHOWN]!r})"
                raise SailplaneError(f"transforms[{index}] failed on {origin}: {error}") from None
        return value

    def _write(self, target: Obj, value: Any) -> None:
        paths = fieldpath.expand(target, self.to_path) if self.has_wildcard else [self.to_path]
        if not paths:
            raise SailplaneError(
                f"toFieldPath {fieldpath.format_path(self.to_path)} matches nothing in {self.target.value}; "
                "a wildcard only reaches fields that are already set"
            )
        for path in paths:
            new = _json_copy(value, 0)
            fieldpath.put(
                target, path, merge(fieldpath.lookup(target, path), new, self.merge) if self.merge else new
            )


def compile_patch(section: Section, routes: Routes) -> Patch:
    section.allow("type", "fromFieldPath", "toFieldPath", "combine", "transforms", "policy", "patchSetName")
    type_ = section.choice("type", routes, "FromCompositeFieldPath")
    if type_.startswith("Combine"):
        from_paths, combine_format = _compile_combine(section)
        to_key = "toFieldPath"
    else:
        from_paths, combine_format = (section.field_path("fromFieldPath"),), None
        to_key = "toFieldPath" if section.has("toFieldPath") else "fromFieldPath"
    policy = section.section("policy", "fromFieldPath", "toFieldPath", "mergeOptions", required=False)
    section.text(to_key)
    # Upstream checks nothing but the variables of a combining patch before it has their values.
    is_lazy, policies = combine_format is not None, ("Optional", "Required")
    transforms = [
        deferred(each, partial(compile_transform, each)) if is_lazy else compile_transform(each)
        for each in section.sections("transforms")
    ]
    to_path: tuple[Segment, ...] = ()

    def compile_target() -> Transform:
        nonlocal to_path
        to_path = section.field_path(to_key)
        return lambda value: value

    check_target = deferred(section, compile_target)
    return Patch(
        section.where(),
        *routes[type_],
        from_paths=from_paths,
        combine_format=combine_format,
        transforms=tuple(transforms if to_path else [check_target]),
        to_path=to_path,
        has_wildcard="[*]" in section.text(to_key),
        required=(policy.choice_or if is_lazy else policy.choice)("fromFieldPath", policies, "Optional")
        == "Required",
        merge=compile_merge(policy),
        result_type=_result_type(section, None if combine_format is None else "string") if to_path else "",
    )


def _result_type(patch: Section, untransformed: str | None) -> str | None:
    if not (transforms := patch.sections("transforms")):
        return untransformed
    kind = str(transforms[-1].fields.get("type"))
    if kind == "convert":
        names = {"bool": "boolean", "int": "number", "int64": "number", "float64": "number"}
        target = str(dig(transforms[-1].fields, "convert", "toType") or "")
        return names.get(target, target)
    return {"string": "string", "math": "number"}.get(kind, "")


def _compile_combine(patch: Section) -> tuple[tuple[tuple[Segment, ...], ...], str]:
    section = patch.section("combine", "variables", "strategy", "string")
    section.choice("strategy", ("string",))
    variables = section.sections("variables", required=True)
    for variable in variables:
        variable.allow("fromFieldPath")
    paths = tuple(variable.field_path("fromFieldPath") for variable in variables)
    return paths, section.section("string", "fmt").get("fmt", str)


def _json_copy(value: Any, depth: int) -> Any:
    """A copy in the form that the API server returns (2.0 becomes 2), so that no false change is found later."""
    if depth > _MAX_DEPTH:
        raise SailplaneError(f"the value is nested more than {_MAX_DEPTH} deep")
    if isinstance(value, dict):
        return {key: _json_copy(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_json_copy(item, depth + 1) for item in value]
    if isinstance(value, float):
        if not math.isfinite(value):
            raise SailplaneError("the value is infinite or not a number, which JSON cannot hold")
        return json_number(value)
    return value
