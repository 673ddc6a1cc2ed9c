"""Operations for which the plugin's own timeout is shorter than AWS may need."""

import msgspec

from sailplane.builtin.providers.aws.behaviour.table import loader
from sailplane.terraform.plugin.values import Values


class Timeouts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    create: str


rows = loader(Timeouts, "timeouts")


def with_timeouts(terraform_type: str, config: Values) -> Values:
    row = rows().get(terraform_type)
    return config | {"timeouts": {"create": row.create}} if row else config


def without_timeouts(terraform_type: str, config: Values, state: Values) -> Values:
    """`config` with the state's timeouts, so that the one added by `with_timeouts` does not show as drift."""
    return config | {"timeouts": state.get("timeouts")} if terraform_type in rows() else config
