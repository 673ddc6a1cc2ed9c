"""Unconfirmed values: sensitive values that were copied from the manifest into the state, and never sent.

A plugin cannot read a password back, so the state of an adopted resource is given the manifest's password, which
avoids an update. But the resource may have another password, so this one is not published.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from sailplane.api.objects import annotations_of, clone
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import CREATE_PENDING, CREATE_SUCCEEDED, VANISHED
from sailplane.managed.contract import Desired
from sailplane.managed.fields.paths import value_at
from sailplane.managed.saved_state import last_external_name
from sailplane.terraform.catalog.fields import is_sensitive, sensitive_values
from sailplane.terraform.diff.proposal import plan_config
from sailplane.terraform.diff.unset_fields import names_of
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.values import State, Values
from sailplane.terraform.state.connection import attribute_details
from sailplane.terraform.state.record import StateRecord


async def unconfirmed_in(state: State, config: Values, desired: Desired, lookup: Lookup) -> list[str]:
    """The dotted paths of the unconfirmed attributes. A value that is new to the saved state may cost one read."""
    fields, block = lookup.row.fields, lookup.schema.block
    record = StateRecord.load(desired.saved_state, desired.external_name)
    annotations = annotations_of(desired.obj)
    is_creator = not {CREATE_PENDING, CREATE_SUCCEEDED}.isdisjoint(annotations)
    is_creator &= last_external_name(desired.obj) in ("", desired.external_name)
    # The record of a resource that vanished says nothing of another resource that has taken its name.
    known = {} if VANISHED in annotations and not is_creator else record.values
    assumed = [
        path
        for path, _ in sensitive_values(state.values, fields, block)
        if path[0] not in known and config.get(str(path[0])) is not None
    ]
    doubtful = []
    for path in assumed:
        details = attribute_details(_only(state.values, path), fields, block)
        witnessed = {key: desired.published[key] for key in details.keys() & desired.published.keys()}
        if not (witnessed == details if witnessed else is_creator):
            doubtful.append(path)
    if doubtful:
        # Blank the values and read again. Any that the plugin restores came from the cloud, and so are confirmed.
        bare = await lookup.read(replace(state, values=_blanked(state.values, doubtful)))
        read_back = bare.values if bare else {}
        doubtful = [path for path in doubtful if value_at(read_back, path) != value_at(state.values, path)]
    return sorted({*record.unconfirmed, *map(_dotted, doubtful)})


def still_unconfirmed(paths: Iterable[str], before: Values, after: Values, lookup: Lookup) -> list[str]:
    """The paths that are unconfirmed after an update. An update confirms a value by changing it."""

    def values(state: Values, path: str) -> list[Any]:
        found = sensitive_values(state, lookup.row.fields, lookup.schema.block)
        return sorted(repr(value) for at, value in found if _dotted(at) == path)

    return [path for path in paths if values(before, path) == values(after, path)]


async def after_failed_create(state: State, config: Values, lookup: Lookup) -> State:
    """The state of a failed create, without the secrets that may never have been set, so that an update sends them.

    A failed create returns its whole configuration as its state. But a database that is restored from a snapshot, say,
    gets its password in a second API call. If that call failed it has the old password, and no read shows that. A
    write-only value is sent again by dropping its `_wo_version`. Required and immutable values stay in the state, since
    the first API call must have sent them.
    """
    fields, block = lookup.row.fields, lookup.schema.block
    doubtful = [
        each.terraform
        for each in fields.values()
        if (attribute := block.attributes.get(each.terraform)) and config.get(each.terraform) is not None
        if is_sensitive(each.terraform, fields, block) or each.terraform.endswith("_wo_version")
        if not (attribute.required or each.immutable)
    ]
    if not doubtful:
        return state
    bare = replace(state, values=state.values | dict.fromkeys(doubtful))
    try:
        plan = await plan_config(lookup.plugin, lookup.row.terraform_type, bare, config)
    except SailplaneError:
        # Raising here would lose the ID of the new resource.
        return bare
    immutable = {path[0] for path in plan.requires_replace if path}
    return replace(state, values=state.values | {name: None for name in doubtful if name not in immutable})


def publishable(values: Values, unconfirmed: Collection[str], lookup: Lookup) -> Values:
    if not unconfirmed:
        return values
    found = sensitive_values(values, lookup.row.fields, lookup.schema.block)
    return _blanked(values, [path for path, _ in found if _dotted(path) in unconfirmed])


def _dotted(path: cty.Path) -> str:
    return ".".join(names_of(path))


def _blanked(values: Values, paths: Iterable[cty.Path]) -> Values:
    left = clone(values)
    for path in paths:
        value_at(left, path[:-1])[path[-1]] = None
    return left


def _only(value: Any, path: cty.Path) -> Any:
    """A copy that has nothing but the value at `path`, in its place."""
    if not path:
        return value
    inner = _only(value[path[0]], path[1:])
    return [*[{}] * path[0], inner] if isinstance(path[0], int) else {path[0]: inner}
