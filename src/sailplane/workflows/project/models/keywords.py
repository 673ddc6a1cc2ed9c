"""Reads the keywords of a schema. A CRD is a user's file, so a keyword of the wrong type counts as absent."""

from collections.abc import Iterator

from sailplane.api.objects import Obj


def properties_of(schema: Obj) -> Iterator[tuple[str, Obj]]:
    """A schema's fields in the order of their names, which is the order in which upstream's generators name types."""
    properties = schema.get("properties")
    if isinstance(properties, dict):
        yield from ((str(name), subschema(properties, name) or {}) for name in sorted(properties, key=str))


def subschema(schema: Obj, key: str) -> Obj | None:
    """The schema under a key such as `items`, or None if there is anything else, such as `true`."""
    found = schema.get(key)
    return found if isinstance(found, dict) else None


def required_of(schema: Obj) -> list[str]:
    found = schema.get("required")
    return [each for each in found if isinstance(each, str)] if isinstance(found, list) else []


def number(schema: Obj, key: str) -> int | float | None:
    """A limit such as `maximum`. Anything but a finite number counts as absent, so that it cannot become code."""
    found = schema.get(key)
    if isinstance(found, bool) or not isinstance(found, int | float) or not abs(found) < float("inf"):
        return None
    return int(found) if found == int(found) and abs(found) < 2**63 else found


def description_of(schema: Obj) -> list[str]:
    """The lines of a schema's description, without the characters that no source file may hold."""
    text = schema.get("description")
    lines = text.strip().splitlines() if isinstance(text, str) else []
    return [
        line.rstrip() if line.isprintable() else "".join(c if c.isprintable() else " " for c in line).rstrip()
        for line in lines
    ]
