"""Passes the integers of `spec.forProvider.set` to Helm as integers.

Helm reads every number of a values file as a float, which a template prints as 1.23456789012e+11. Only --set gives an
integer. So the integers of `set` are marked with a subclass of `int`, and are also passed as --set flags.
"""

import re
from collections.abc import Iterator
from typing import Any

_FIRST_WITH_EXPONENT = 1_000_000


class SetInteger(int):
    """An integer from `set`."""


class SecretInteger(int):
    """An integer that `set` takes from a Secret. It is never passed as a flag, since `ps` would show it.

    It goes into the values file instead, and as a string if a float would print differently.
    """


def for_file(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: for_file(item) for key, item in value.items()}
    if isinstance(value, list):
        return [for_file(item) for item in value]
    if isinstance(value, SecretInteger) and abs(value) >= _FIRST_WITH_EXPONENT:
        return str(value)
    return int(value) if isinstance(value, SetInteger | SecretInteger) else value


def set_flags(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, SetInteger):
        yield f"--set={path.removeprefix('.')}={value}"
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from set_flags(item, path + "." + re.sub(r"[\\.,=\[]", r"\\\g<0>", str(key)))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from set_flags(item, f"{path}[{index}]")


def is_recorded_as(wanted: Any, found: Any) -> bool:
    """Whether Helm's record has these values. The record does not tell an integer from a float."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        return wanted.keys() == found.keys() and all(
            is_recorded_as(wanted[key], found[key]) for key in wanted
        )
    if isinstance(wanted, list) and isinstance(found, list):
        return len(wanted) == len(found) and all(map(is_recorded_as, wanted, found))
    if type(wanted) in (int, float) and type(found) in (int, float):
        return float(wanted) == float(found)  # Helm rounds a long number that comes in a file.
    return isinstance(wanted, bool) == isinstance(found, bool) and found in (wanted, for_file(wanted))
