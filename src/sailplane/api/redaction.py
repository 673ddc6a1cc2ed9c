"""Masks and collects the secret values in Kubernetes objects. `formats.redaction` removes them from text."""

import base64
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from sailplane.api.objects import SECRET, Obj, clone
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.credentials import Holder, holders_in

HIDDEN = "(sensitive)"
# Without this, a text in which only a credential changes would read the same before and after.
HIDDEN_AND_NEW = "(new sensitive value)"
# The mask in what may be copied into a spec, such as a status. Unlike `HIDDEN`, it occurs in nobody's own text.
WITHHELD = "(credential withheld)"
HAS_MASK = (
    f"has the mask {WITHHELD}, which a status shows in place of a credential. Take the value from the connection "
    "detail atProvider.<path> of the resource that it came from."
)
# This annotation holds a copy of the whole manifest, secret values included.
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_LAST_KEY = re.compile(r"(?:\[(?!\d+\])([^\[\]]+)\]|(?:^|\.)([^.\[\]]+))(?:\[\d+\])*$")


def without_secret_data(value: Any) -> Any:
    """A copy for display: the values of Secrets, nested ones too, are masked, and managedFields is dropped."""
    if isinstance(value, list):
        return list(map(without_secret_data, value))
    if not isinstance(value, dict):
        return value
    hidden = ("data", "stringData") if value.get("kind") == "Secret" else ()
    return {
        key: _hidden_data(item) if key in hidden else without_secret_data(item)
        for key, item in value.items()
        if key not in (LAST_APPLIED, "managedFields")
    }


def _hidden_data(data: Any) -> Any:
    """No schema checks a Secret that lies inside another object, so its data may be a text or a list by mistake."""
    return dict.fromkeys(data, HIDDEN) if isinstance(data, dict) else data and HIDDEN


def without_credentials(value: Any, mask: str = HIDDEN) -> Any:
    """`value` with `mask` in place of each credential that `formats.credentials` recognizes."""
    return _masked(value, list(holders_in(value)), lambda _: mask)


def hidden_change(path: str, before: Any, after: Any, known: Collection[str] = ()) -> tuple[Any, Any]:
    """The two sides of a change to the field at `path`, without credentials.

    `known` are the credentials of the whole object, since a path such as `env[0].value` does not tell what it holds.
    """
    name = (found[1] or found[2]) if (found := _LAST_KEY.search(path)) else ""

    def holders(value: Any) -> list[Holder]:
        is_known = isinstance(value, str) and value in known
        return [Holder((), value, [(0, len(value))])] if is_known else list(holders_in(value, name))

    old, new = holders(before), holders(after)
    former = {each for holder in old for each in holder.credentials}

    def new_mask(credential: str) -> str:
        return HIDDEN_AND_NEW if former and credential not in former and credential != after else HIDDEN

    return _masked(before, old, lambda _: HIDDEN), _masked(after, new, new_mask)


def _masked(value: Any, holders: list[Holder], mask: Callable[[str], str]) -> Any:
    if not holders:
        return value
    box = [clone(value)]
    for each in holders:
        fieldpath.put(box, (0, *each.path), each.masked(mask))
    return box[0]


def secrets_within(value: Any) -> Iterator[Obj]:
    """The Secrets at any depth of an object, such as the one that an `Object` of provider-kubernetes makes."""
    if isinstance(value, dict) and value.get("kind") == SECRET.kind:
        yield value | {"apiVersion": SECRET.version}
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from secrets_within(item)


def secrets_in_objects(objects: Iterable[Obj]) -> Iterator[str | bytes]:
    """The values of the Secrets among `objects`, as written and decoded, for a `Redactor` to learn."""
    for obj in objects:
        if (obj.get("apiVersion"), obj.get("kind")) != (SECRET.version, SECRET.kind):
            continue
        for data in (obj.get("data"), obj.get("stringData")):
            for text in map(str, data.values() if isinstance(data, dict) else ()):
                yield text
                with suppress(ValueError):
                    yield base64.b64decode(text, validate=True)


def refuse_masks_in_details(details: Mapping[str, bytes]) -> None:
    for key, value in details.items():
        if WITHHELD.encode() in value:
            raise SailplaneError(f"the connection detail {key} {HAS_MASK}")
