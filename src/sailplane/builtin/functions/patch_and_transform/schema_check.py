"""Finds the patches that cannot work, from the schemas of what they read and write."""

from collections.abc import Iterator, Mapping, Sequence

from sailplane.api.objects import GVK, Obj
from sailplane.builtin.functions.patch_and_transform.patches import Party, Patch
from sailplane.builtin.functions.patch_and_transform.templates import Program
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import WILDCARD, Segment, format_path
from sailplane.formats.text import did_you_mean


def composed_kinds(program: Program) -> set[GVK]:
    return {_kind_of(template.base) for template in program.templates if template.base}


def invalid_patches(program: Program, composite: Obj | None, composed: Mapping[GVK, Obj | None]) -> list[str]:
    """A message for each patch whose path or type contradicts a schema. A schema that is None allows anything."""
    found: list[str] = []
    for patch in program.environment_patches:
        found += _check(patch, {Party.COMPOSITE: composite})
    for template in program.templates:
        own = composed.get(_kind_of(template.base)) if template.base else None
        for patch in template.patches:
            found += _check(patch, {Party.COMPOSITE: composite, Party.COMPOSED: own})
    return found


def _kind_of(base: Obj) -> GVK:
    return GVK.parse(str(base.get("apiVersion", "")), str(base["kind"]))


def _check(patch: Patch, schemas: Mapping[Party, Obj | None]) -> Iterator[str]:
    try:
        sources = [_type_at(schemas.get(patch.source), path, patch.source) for path in patch.from_paths]
        target = _type_at(schemas.get(patch.target), patch.to_path, patch.target)
    except SailplaneError as error:
        yield f"{patch.where}: {error}"
        return
    result = sources[0] if patch.result_type is None else patch.result_type
    if result and target and result != target:
        yield (
            f"{patch.where}: it writes the type {result} to {format_path(patch.to_path)}, which has the type "
            f"{target}. Add a transform that converts it."
        )


def _type_at(schema: Obj | None, path: Sequence[Segment], party: Party) -> str:
    """The JSON type at a path, or "" if the schema allows any. Raise if the schema has no such field."""
    for depth, segment in enumerate(path):
        if not schema:
            return ""
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        if schema.get("type") == "array" and (isinstance(segment, int) or segment == WILDCARD):
            schema = schema.get("items")
        elif segment in known:
            schema = known[segment]
        elif isinstance(others, dict):
            schema = others
        elif others or segment == WILDCARD or schema.get("x-kubernetes-preserve-unknown-fields"):
            return ""
        else:
            hint = did_you_mean(str(segment), known)
            raise SailplaneError(f"{party.value} has no field {format_path(path[: depth + 1])}.{hint}")
    type_: str = (schema or {}).get("type", "")
    return "number" if type_ == "integer" else type_
