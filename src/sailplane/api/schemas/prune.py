"""Prunes and defaults a value by its schema, as the API server does before it stores the value.

Without this, a desired status would never equal the stored one, and would be written again on every reconcile.
"""

from dataclasses import dataclass, field
from typing import Any

from sailplane.api.objects import Obj
from sailplane.api.schemas.structural import children, is_header_field, keeps_undeclared


@dataclass(slots=True)
class Omissions:
    """The paths of what was pruned: fields that the schema lacks, and lists with a null item."""

    undeclared: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)


def pruned(obj: Obj, schema: Obj) -> Obj:
    """Prunes without adding defaults, because a server-side apply would take ownership of defaulted fields."""
    result: Obj = prune_and_default(obj, schema, "", Omissions(), defaults=False)
    return result


def prune_and_default(value: Any, schema: Obj, path: str, omissions: Omissions, defaults: bool = True) -> Any:
    """The value without undeclared fields and nulls, and with defaults. `omissions` collects what was pruned."""
    if isinstance(value, list) and "items" in schema:
        return [
            prune_and_default(item, schema["items"], f"{path}[{i}]", omissions, defaults)
            for i, item in enumerate(value)
        ]
    if not isinstance(value, dict) or schema.get("type") != "object":
        return value
    kept = {}
    for key, item, declared in children(value, schema):
        if is_header_field(schema, key) or (declared is None and keeps_undeclared(schema)):
            kept[key] = item
        elif declared is None:
            omissions.undeclared.append(f"{path}.{key}")
        elif _has_gaps(item, declared):
            omissions.incomplete.append(f"{path}.{key}")
        elif item is not None or declared.get("nullable"):
            kept[key] = prune_and_default(item, declared, f"{path}.{key}", omissions, defaults)
    for key, declared in schema.get("properties", {}).items():
        if defaults and key not in kept and "default" in declared:
            kept[key] = prune_and_default(declared["default"], declared, f"{path}.{key}", omissions)
    return kept


def _has_gaps(value: Any, schema: Obj) -> bool:
    """Whether a list has a null item, as it does when patches have set later indexes but not yet an earlier one.

    The API server rejects such a list, and dropping the null would shift the items after it.
    """
    items = schema.get("items")
    return isinstance(value, list) and items is not None and None in value and not items.get("nullable")
