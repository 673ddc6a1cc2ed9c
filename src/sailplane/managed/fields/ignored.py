"""The parameters that are sent only in a create: those set only in `initProvider`, or listed in an annotation."""

import re
from collections.abc import Iterator

from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.engine.contract import ReconcileReader
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.text import did_you_mean
from sailplane.managed.contract import Location, ManagedKind
from sailplane.managed.parameters import only_initial

IGNORE_FIELDS = "sailplane.dev/ignore-fields"

_LISTED_PATH = re.compile(r"(?:\[[^\]]*\]|[^\s,])+")
_MOST_PLACES = 2000


class _NoField(Exception):
    """A pattern can match no field. The message says why."""


async def ignored_fields(obj: Obj, kind: ManagedKind, reader: ReconcileReader) -> list[Location]:
    """The paths below `spec.forProvider` that are set at creation and never compared.

    Wildcards in field names are expanded. Only a list index or a map key can still be `*`.
    """
    schema = await reader.untracked.schema(kind.gvk) if IGNORE_FIELDS in annotations_of(obj) else None
    return [*only_initial(obj), *annotated_places(obj, schema or {})]


def annotated_places(obj: Obj, schema: Obj) -> list[Location]:
    """The paths that the ignore-fields annotation matches. `schema` is the whole object's."""
    parameters, places = dig(schema, "properties", "spec", "properties", "forProvider") or {}, []
    for text in _LISTED_PATH.findall(annotations_of(obj).get(IGNORE_FIELDS, "")):
        try:
            places += places_of(text, parameters)
        except SailplaneError as error:
            ending = "" if str(error).endswith((".", "?")) else "."
            raise SailplaneError(f"The annotation {IGNORE_FIELDS}: {error}{ending}") from None
        if len(places) > _MOST_PLACES:
            raise SailplaneError(
                f"The annotation {IGNORE_FIELDS} matches over {_MOST_PLACES:,} fields. Name their blocks."
            )
    return places


def places_of(text: str, schema: Obj) -> list[Location]:
    """The paths that one pattern matches in the schema of `spec.forProvider`. Raises if there are none."""
    pattern = fieldpath.parse(text.removeprefix("spec.").removeprefix("forProvider."))
    try:
        return list(dict.fromkeys(_places(pattern, schema, ())))
    except _NoField as why:
        raise SailplaneError(f"cannot ignore {text}: {why}") from None


def _places(pattern: Location, schema: Obj, at: Location) -> Iterator[Location]:
    if not pattern:
        yield at
        return
    step, rest = pattern[0], pattern[1:]
    is_index, where = isinstance(step, int) or step == fieldpath.WILDCARD, fieldpath.format_path(at)
    if schema.get("type") == "array":
        # A path may leave the index out, and then means every item.
        remaining, index = (rest, step) if is_index else (pattern, "*")
        yield from _places(remaining, schema.get("items") or {}, (*at, index))
    elif isinstance(values := schema.get("additionalProperties"), dict):
        yield from _places(rest, values, (*at, str(step)))
    elif schema.get("x-kubernetes-preserve-unknown-fields") or not schema.get("type"):
        yield (*at, *pattern)
    elif schema["type"] != "object":
        raise _NoField(f"{where} is a single value, and has no {step} in it.")
    else:
        yield from _in_block(pattern, schema, at)


def _in_block(pattern: Location, schema: Obj, at: Location) -> list[Location]:
    step, fields = pattern[0], schema.get("properties") or {}
    options = [(pattern[1:], fields[name], (*at, name)) for name in fields if fieldpath.fits(name, step)]
    if at and step in (0, fieldpath.WILDCARD):
        # An older API version holds this block as a list of one item, so `block[0].field` is accepted too.
        options.append((pattern[1:], schema, at))
    found: list[Location] = []
    problems = [_NoField(f"there is no field {step}.{did_you_mean(str(step), fields)}")]
    for option in options:
        try:
            found += _places(*option)
        except _NoField as problem:
            problems.append(problem)
    if not found:
        raise problems[-1]
    return found
