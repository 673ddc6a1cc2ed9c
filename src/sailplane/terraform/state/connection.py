"""Sensitive attributes as connection details, under the `attribute.*` keys that upjet's providers use."""

import re

import msgspec

from sailplane.api.objects import Obj
from sailplane.formats.credentials import holders_in
from sailplane.terraform.catalog.fields import Fields, sensitive_values
from sailplane.terraform.plugin.schema import Block
from sailplane.terraform.plugin.values import Values

_NOT_IN_SECRET_KEY = re.compile(r"[^-._a-zA-Z0-9]")
_LONGEST_SECRET_KEY = 253


def attribute_details(values: Values, fields: Fields, block: Block) -> dict[str, bytes]:
    details = {}
    for path, value in sensitive_values(values, fields, block):
        key = ".".join(map(str, ("attribute", *path)))
        if isinstance(value, list):
            parts = {f"{key}.{index}": item for index, item in enumerate(value)}
            parts |= {
                f"{at}.{name}": inner
                for at, item in parts.items()
                if isinstance(item, dict)
                for name, inner in item.items()
                if inner not in (None, "")
            }
        elif isinstance(value, dict):
            parts = {f"{key}.{name}": item for name, item in value.items()}
        else:
            parts = {key: value}
        for name, part in parts.items():
            text = part.encode() if isinstance(part, str) else msgspec.json.encode(part)
            details[_NOT_IN_SECRET_KEY.sub("_", name)] = text
    return details


def credential_details(at_provider: Obj) -> dict[str, bytes]:
    """Each string that the status shows with a mask, under its path, as in `atProvider.variables.DB_PASSWORD`."""
    found = {".".join(map(str, ("atProvider", *each.path))): each.text for each in holders_in(at_provider)}
    return {
        _NOT_IN_SECRET_KEY.sub("_", key)[:_LONGEST_SECRET_KEY]: text.encode() for key, text in found.items()
    }
