"""Attributes that exist only in the state, and say how to delete the resource.

They are always taken from the manifest. An importer makes them up (RDS's skips the final snapshot), and a
user must be able to set one after a deletion has failed for want of it, when no update runs any more.
"""

import re

from sailplane.terraform.values import Values

_OPTION = re.compile(
    r"force_(destroy|delete|detach)\w*|skip_(destroy|final_\w+)|final_\w*snapshot_\w+|delete_automated_backups"
    r"|(deletion|recovery)_window_in_days|retain_on_delete|revoke_rules_on_delete"
)


def is_deletion_option(attribute: str) -> bool:
    return _OPTION.fullmatch(attribute) is not None


def deletion_options(values: Values) -> Values:
    return {name: value for name, value in values.items() if is_deletion_option(name)}
