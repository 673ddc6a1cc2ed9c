"""A cure for any plugin's or cloud's refusal of a value, which names the field of the manifest that has that value."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from sailplane.api.objects import Obj
from sailplane.formats.text import cause_and_cure, some_of

_FIELD = re.compile(r"(?:^|; )(spec\.forProvider\.[^\s:]+): (Missing required argument)?")
_MISSING = re.compile(r"(?i)not ?found|does not exist|NoSuch")
_REFUSED = re.compile(
    r"(?i)invalid|malformed|not (a )?valid|not of the form|unsupported|not supported|expected|must |bad ?request"
)


def cure_for(error: str, parameters: Obj, places: Collection[str] = ()) -> str:
    """Nearly every error quotes the `places`, as part of an address, so such a field counts only if it is named."""
    if cause_and_cure(error)[1]:
        return ""
    if placed := dict(_FIELD.findall(error)):
        # The plugin has named the field, and said what it expects there.
        return f"Set {some_of(placed)}" if all(placed.values()) else ""
    # What stands before the first colon only says which resource was being written.
    said = error.partition(": ")[2]
    fields = some_of(
        dict.fromkeys(path for path, value in _strings(parameters) if _has(said, path, value, places))
    )
    if fields and _MISSING.search(said):
        return f"Set {fields} to one that exists, in the same account and place"
    return f"Set {fields} to a value that the cloud accepts" if fields and _REFUSED.search(said) else ""


def _has(said: str, path: str, value: str, places: Collection[str]) -> bool:
    name = path.rpartition(".")[2]
    # A cloud may quote a name as the end of its resource's path.
    is_quoted = (
        len(value) > 2 and value in said and re.search(rf"(?<![\w.-]){re.escape(value)}(?![\w/-]|\.\w)", said)
    )
    # A name of one word, such as `type`, may be plain English.
    is_named = not name.islower() and re.search(rf"(?i)\b{re.escape(name)}\b", said)
    return bool(is_named or is_quoted) and (
        name.lower() not in {each.replace("_", "") for each in places}
        or bool(re.search(rf"(?i)\b{name}\b", said))
    )


def _strings(value: Any, path: str = "spec.forProvider") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in ("tags", "labels") and not key.endswith(("Ref", "Refs", "Selector")):
                yield from _strings(item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, f"{path}[{index}]")
    else:
        yield path, "" if isinstance(value, bool) or value is None else str(value)
