"""What a plan would change, in the manifest's names and without sensitive values.

The plugin decides what differs, since only it knows, say, that two policy documents mean the same. Mere consequences of
a change, such as a computed value that is not known yet, are left out. An *incidental* difference is one that nobody
asked for, such as a default replacing a blank. It causes no update, and is shown only if an update sends it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sailplane.api.redaction import hidden_change, without_credentials
from sailplane.formats.credentials import credentials_in
from sailplane.formats.unknown import holds_unknown
from sailplane.managed.contract import Change
from sailplane.managed.fields.paths import overlap
from sailplane.terraform.catalog.fields import (
    REDACTED,
    Fields,
    field_for,
    is_sensitive,
    manifest_path,
    parts_of,
    to_manifest,
    value_to_manifest,
)
from sailplane.terraform.catalog.rows import Field
from sailplane.terraform.diff.proposal import canonical
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.schema import Block
from sailplane.terraform.plugin.values import ResourcePlan, Values


class _Difference(NamedTuple):
    path: cty.Path
    before: Any
    after: Any
    is_incidental: bool = False


def changes_in(plan: ResourcePlan, fields: Fields, block: Block) -> list[Change]:
    prior = plan.prior.values if plan.prior else {}
    found = list(_differences((), prior, plan.planned.values, plan.config, fields, block))
    found += [
        _Difference(path, REDACTED, REDACTED) for path in plan.requires_replace if block.is_write_only(path)
    ]
    if all(each.is_incidental for each in found):
        return list(_renewals(plan, fields, block))
    if plan.requires_replace:
        found = [each for each in found if not each.is_incidental]
    immutable = [any(overlap(each.path, forced) for forced in plan.requires_replace) for each in found]
    if plan.requires_replace and not any(immutable):
        # The plugin requires a replacement but names none of these fields, so all count as immutable.
        immutable = [True] * len(found)
    known = set(credentials_in([to_manifest(side, fields, block) for side in (prior, plan.planned.values)]))
    changes = []
    for each, forced in zip(found, immutable, strict=True):
        path = manifest_path(each.path, fields)
        before, after = hidden_change(path, each.before, each.after, known)
        changes.append(Change(path, before, after, forced, each.is_incidental))
    return changes


def _renewals(plan: ResourcePlan, fields: Fields, block: Block) -> Iterator[Change]:
    """Replacements that a computed attribute forces without any edit, such as the renewal of a certificate."""
    prior = plan.prior.values if plan.prior else {}
    for name in sorted({str(path[0]) for path in plan.requires_replace if path} & block.attributes.keys()):
        attribute, before = block.attributes[name], prior.get(name)
        is_output = not (attribute.optional or attribute.required)
        if is_output and before is not None and before != plan.planned.values.get(name):
            path = manifest_path((name,), fields).replace("spec.forProvider", "status.atProvider", 1)
            shown = REDACTED if is_sensitive(name, fields, block) else without_credentials(before)
            yield Change(path, shown, "renewed", immutable=True)


def unrecorded_defaults(plan: ResourcePlan, block: Block) -> Values:
    """Defaults that the plan would fill in although neither the user nor the cloud gives a value.

    Such attributes exist only in the state, so an imported resource lacks them. They are not drift.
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


def is_zero(value: Any) -> bool:
    """Whether a value is null, unknown, zero or empty at every depth. The older plugin SDK cannot tell these apart."""
    if isinstance(value, list | dict):
        return all(map(is_zero, value.values() if isinstance(value, dict) else value))
    return value is cty.UNKNOWN or not value


def _differences(
    at: cty.Path, prior: Values, planned: Values, config: Values, fields: Fields, block: Block
) -> Iterator[_Difference]:
    for name, type_ in block.type[1].items():
        before, after, wanted = prior.get(name), planned.get(name), config.get(name)
        if before == after or canonical(before, type_) == canonical(after, type_):
            continue
        if name == "timeouts" and not at:  # Timeouts only say how long the plugin waits.
            continue
        match, attribute = field_for(name, fields), block.attributes.get(name)
        can_be_asked_for = match is not None and match[1].settable
        is_incidental = wanted is None and (before in (None, "", [], {}) or not can_be_asked_for)
        is_output = attribute is not None and attribute.computed and not can_be_asked_for
        is_blank = is_incidental and is_zero([before, after])
        if wanted is None and (after is cty.UNKNOWN or is_output or is_blank):
            continue
        if is_sensitive(name, fields, block):
            yield _Difference((*at, name), REDACTED, REDACTED, is_incidental)
        elif match is None:
            # A Terraform block with no matching manifest field is redacted, since nothing says which parts are secret.
            is_plain = attribute is not None and attribute.nested is None
            old, new = (value if is_plain or not value else REDACTED for value in (before, after))
            new = cty.UNKNOWN.value if new is cty.UNKNOWN else new
            yield _Difference((*at, name), old, new, is_incidental)
        else:
            for each in _within((*at, name), before, after, wanted, match[1], block):
                yield each._replace(is_incidental=each.is_incidental or is_incidental)


def _within(
    at: cty.Path, before: Any, after: Any, wanted: Any, field: Field, block: Block
) -> Iterator[_Difference]:
    """Split one field's difference into one per map key or nested field, where the two sides can be paired up."""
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
    elif after is cty.UNKNOWN and holds_unknown(wanted):
        after = wanted  # A plugin may call a whole map unknown for one unknown entry, which would hide the others.
    old, new = value_to_manifest(before, field, block), value_to_manifest(after, field, block)
    if field.collection == "map" and isinstance(old or {}, dict) and isinstance(new or {}, dict):
        old, new = old or {}, new or {}
        if keys := [key for key in sorted({*old, *new}) if old.get(key) != new.get(key)]:
            yield from (_Difference((*at, key), old.get(key), new.get(key)) for key in keys)
            return
    yield _Difference(at, old, new)
