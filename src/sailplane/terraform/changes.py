"""What a plan would change, in the manifest's names and without sensitive values.

The plugin decides what differs, since only it knows that two policies mean the same. Left out here is what
merely follows from a change, such as a computed value that is not known yet.
"""

from collections.abc import Iterator
from typing import Any

from sailplane.managed.contract import Change
from sailplane.terraform import cty
from sailplane.terraform.catalog import Field
from sailplane.terraform.fields import (
    REDACTED,
    Fields,
    field_for,
    is_sensitive,
    manifest_path,
    parts_of,
    value_to_manifest,
)
from sailplane.terraform.proposal import canonical
from sailplane.terraform.schema import Block
from sailplane.terraform.values import Plan, Values

_Difference = tuple[cty.Path, Any, Any]


def changes_in(plan: Plan, fields: Fields, block: Block) -> list[Change]:
    prior = plan.prior.values if plan.prior else {}
    found = list(_differences((), prior, plan.planned.values, plan.config, fields, block))
    if not found:
        return list(_renewals(plan, fields, block))
    immutable = [any(_overlaps(path, forced) for forced in plan.requires_replace) for path, _, _ in found]
    if plan.requires_replace and not any(immutable):
        # The plugin wants a replacement, but blames no field that we can show.
        immutable = [True] * len(found)
    return [
        Change(manifest_path(path, fields), before, after, forced)
        for (path, before, after), forced in zip(found, immutable, strict=True)
    ]


def _renewals(plan: Plan, fields: Fields, block: Block) -> Iterator[Change]:
    """A plugin asks for a replacement that no field causes, such as a certificate's, through an output."""
    prior = plan.prior.values if plan.prior else {}
    for name in sorted({str(path[0]) for path in plan.requires_replace if path} & block.attributes.keys()):
        attribute, before = block.attributes[name], prior.get(name)
        is_output = not (attribute.optional or attribute.required)
        if is_output and before is not None and before != plan.planned.values.get(name):
            path = manifest_path((name,), fields).replace("spec.forProvider", "status.atProvider", 1)
            yield Change(
                path, REDACTED if is_sensitive(name, fields, block) else before, "renewed", immutable=True
            )


def unrecorded_defaults(plan: Plan, block: Block) -> Values:
    """Defaults that the plan would fill in although neither the user nor the cloud gives a value.

    Such attributes exist only in the state, so one that was imported lacks them. They are not drift.
    """
    prior = plan.prior.values if plan.prior else {}
    return {
        name: value
        for name, value in plan.planned.values.items()
        if name in block.attributes
        and isinstance(value, str | bool | int | float)
        and prior.get(name) is None
        and plan.config.get(name) is None
    }


def _is_blank(value: Any) -> bool:
    """Null, or a block that says nothing."""
    if isinstance(value, list | dict):
        return all(map(_is_blank, value.values() if isinstance(value, dict) else value))
    return value is None or value == ""


def _overlaps(path: cty.Path, other: cty.Path) -> bool:
    return all(step == other_step for step, other_step in zip(path, other, strict=False))


def _differences(
    at: cty.Path, prior: Values, planned: Values, config: Values, fields: Fields, block: Block
) -> Iterator[_Difference]:
    for name, type_ in block.type[1].items():
        before, after, wanted = prior.get(name), planned.get(name), config.get(name)
        if before == after or canonical(before, type_) == canonical(after, type_):
            continue
        match = field_for(name, fields)
        can_be_asked_for = match is not None and match[1].settable
        if wanted is None and (_is_blank(before) or after is cty.UNKNOWN or not can_be_asked_for):
            continue
        if is_sensitive(name, fields, block):
            yield (*at, name), REDACTED, REDACTED
        else:
            field = match[1] if match else Field(name, "any")
            yield from _within((*at, name), before, after, wanted, field, block)


def _within(
    at: cty.Path, before: Any, after: Any, wanted: Any, field: Field, block: Block
) -> Iterator[_Difference]:
    """Narrow a difference down to the keys of a map, or to the fields of objects that correspond."""
    if field.type == "object":
        nested = parts_of(field.terraform, block)
        sides = (before, after, wanted)
        if nested.nesting in ("single", "group") and all(isinstance(side, dict) for side in sides):
            yield from _differences(at, before, after, wanted, field.fields, nested.block)
            return
        aligned = all(isinstance(side, list) for side in sides) and len(before) == len(after) == len(wanted)
        if aligned and (nested.nesting == "list" or len(before) == 1) and cty.UNKNOWN not in after:
            for index, (old, new, asked) in enumerate(zip(before, after, wanted, strict=True)):
                yield from _differences(
                    (*at, index), old or {}, new or {}, asked or {}, field.fields, nested.block
                )
            return
    old, new = value_to_manifest(before, field, block), value_to_manifest(after, field, block)
    if field.collection == "map" and isinstance(old or {}, dict) and isinstance(new or {}, dict):
        old, new = old or {}, new or {}
        if keys := [key for key in sorted({*old, *new}) if old.get(key) != new.get(key)]:
            yield from (((*at, key), old.get(key), new.get(key)) for key in keys)
            return
    yield at, old, new
