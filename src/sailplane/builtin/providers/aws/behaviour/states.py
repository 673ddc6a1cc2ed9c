"""Whether a resource that exists can be used, by the state that AWS reports for it."""

from functools import cache

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.providers.aws.behaviour.describer import Describer
from sailplane.builtin.providers.aws.behaviour.table import load
from sailplane.formats import fieldpath
from sailplane.terraform.plugin.values import Values


class States(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`rows/states.toml` explains the keys."""

    usable: tuple[str, ...]
    attribute: str = ""
    described: str = ""
    reason: str = ""


@cache
def rows() -> dict[str, States]:
    return load(States, "states")


async def unready(terraform_type: str, state: Values, describer: Describer) -> str:
    """Why the resource cannot be used. Empty if it can, or if AWS reports no state."""
    if (row := rows().get(terraform_type)) is None:
        return ""
    facts: Obj = state
    if row.described:
        facts = await describer.describe(terraform_type, state, [*filter(None, (row.described, row.reason))])
    reported = fieldpath.lookup(facts, row.described or row.attribute)
    # The case of a state differs between AWS's models, its documents and its answers.
    if not reported or str(reported).lower() in map(str.lower, row.usable):
        return ""
    reason = fieldpath.lookup(facts, row.reason) if row.reason else None
    return f"AWS reports the state {reported}" + (f": {reason}" if reason else ".")
