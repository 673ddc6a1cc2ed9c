"""Whether a resource that exists can be used, by the state that AWS reports for it."""

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.providers.aws.behaviour.describer import Describer
from sailplane.builtin.providers.aws.behaviour.table import loader
from sailplane.formats import fieldpath
from sailplane.terraform.plugin.values import Values


class States(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`rows/states.toml` explains the keys."""

    usable: tuple[str, ...]
    attribute: str = ""
    described: str = ""
    reason: str = ""


rows = loader(States, "states")


async def unready(terraform_type: str, state: Values, describer: Describer) -> str:
    """The reason why the resource is not Ready. Empty if it is usable, or if AWS reports no state."""
    if (row := rows().get(terraform_type)) is None:
        return ""
    facts: Obj = state
    if row.described:
        facts = await describer.describe(terraform_type, state, [*filter(None, (row.described, row.reason))])
    reported = fieldpath.lookup(facts, row.described or row.attribute)
    # Letter case is ignored, because it differs between AWS's models, its documents and its responses.
    if not reported or str(reported).lower() in map(str.lower, row.usable):
        return ""
    reason = fieldpath.lookup(facts, row.reason) if row.reason else None
    return f"AWS reports the state {reported}" + (f": {reason}" if reason else ".")
