"""Makes a value into what the API server would store of it, given its schema.

A status that the server prunes or defaults would never equal what is stored, and would be sent for ever.
"""

from dataclasses import dataclass, field
from typing import Any

from sailplane.api.objects import Obj


@dataclass(slots=True)
class Omissions:
    """The paths of what was left out."""

    undeclared: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)


def pruned(obj: Obj, schema: Obj) -> Obj:
    """Without defaults, which an apply would come to own."""
    result: Obj = prune_and_default(obj, schema, "", Omissions(), defaults=False)
    return result


def prune_and_default(value: Any, schema: Obj, path: str, omissions: Omissions, defaults: bool = True) -> Any:
    if isinstance(value, list) and "items" in schema:
        return [
            prune_and_default(item, schema["items"], f"{path}[{i}]", omissions, defaults)
            for i, item in enumerate(value)
        ]
    if not isinstance(value, dict) or schema.get("type") != "object":
        return value
    properties = schema.get("properties", {})
    others = schema.get("additionalProperties")
    open_ended = others is True or schema.get("x-kubernetes-preserve-unknown-fields")
    embedded = ("apiVersion", "kind", "metadata") if schema.get("x-kubernetes-embedded-resource") else ()
    fitted = {}
    for key, item in value.items():
        declared = properties.get(key, others if isinstance(others, dict) else None)
        if key in embedded or (declared is None and open_ended):
            fitted[key] = item
        elif declared is None:
            omissions.undeclared.append(f"{path}.{key}")
        elif _has_gaps(item, declared):
            omissions.incomplete.append(f"{path}.{key}")
        elif item is not None or declared.get("nullable"):
            fitted[key] = prune_and_default(item, declared, f"{path}.{key}", omissions, defaults)
    for key, declared in properties.items():
        if defaults and key not in fitted and "default" in declared:
            fitted[key] = prune_and_default(declared["default"], declared, f"{path}.{key}", omissions)
    return fitted


def _has_gaps(value: Any, schema: Obj) -> bool:
    """Patches fill a list in any order. A gap is invalid, and closing it would move the entries after it."""
    items = schema.get("items")
    return isinstance(value, list) and items is not None and None in value and not items.get("nullable")
