"""Operations for which the plugin's own timeout is shorter than AWS may need."""

from functools import cache

import msgspec

from sailplane.builtin.providers.aws.behaviour.table import load
from sailplane.terraform.plugin.values import Values


class Timeouts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    create: str


@cache
def rows() -> dict[str, Timeouts]:
    return load(Timeouts, "timeouts")


def with_timeouts(terraform_type: str, config: Values) -> Values:
    row = rows().get(terraform_type)
    return config | {"timeouts": {"create": row.create}} if row else config


def without_timeouts(terraform_type: str, config: Values, state: Values) -> Values:
    """For a resource that exists, the timeout of its create is no difference."""
    return config | {"timeouts": state.get("timeouts")} if terraform_type in rows() else config
