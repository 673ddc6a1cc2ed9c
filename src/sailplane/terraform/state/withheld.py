"""Credentials in attributes that are not sensitive, such as a function's variables.

The object shows a mask in place of each. They are saved in a Secret, and put back before the plugin sees the state.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sailplane.api.objects import Obj
from sailplane.api.redaction import WITHHELD, without_credentials
from sailplane.formats.credentials import holders_in
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.managed.parameters import masked_paths

Withheld = dict[str, list[str]]
"""For the path of each string, the credentials that were taken out of it, in order."""


def withhold(values: Obj) -> tuple[Obj, Withheld]:
    """The values with masks, and what the masks stand for. The ID is left as it is, since it finds the resource."""
    rest = {key: value for key, value in values.items() if key != "id"}
    withheld = {format_path(each.path): each.credentials for each in holders_in(rest)}
    return values | without_credentials(rest, WITHHELD) if withheld else values, withheld


def restore(values: Obj, withheld: Mapping[str, Sequence[str]]) -> Obj:
    """The values without masks. One whose credentials are lost is left out, so that no mask can reach the cloud."""

    def restored(value: Any, at: tuple[Segment, ...]) -> Any:
        if isinstance(value, dict):
            return {key: restored(item, (*at, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [restored(item, (*at, index)) for index, item in enumerate(value)]
        if not has_mask(value):
            return value
        *parts, last = value.split(WITHHELD)
        found = withheld.get(format_path(at), ())
        return "".join(map(str.__add__, parts, found)) + last if len(found) == len(parts) else value

    return {key: value for key, value in restored(values, ()).items() if not has_mask(value)}


def has_mask(value: Any) -> bool:
    return next(masked_paths(value), None) is not None
