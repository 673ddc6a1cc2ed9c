"""The annotation that records where each value of `spec.forProvider` came from.

It holds digests of the values. A value that no longer matches its digest has been edited, and so is the user's.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, Self

import msgspec

from sailplane.api.objects import Obj, annotations_of
from sailplane.managed.annotations import FIELDS, annotated
from sailplane.managed.contract import FieldPattern


class InList(msgspec.Struct, frozen=True, rename="camel"):
    """The fields that a reference adds to a list item. `references/in_lists.py` says why they are stored here."""

    ref_field: str
    selector_field: str
    fields: Obj


class Resolved(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    """A value that came from a reference. Every string but `newest` is a digest."""

    value: str
    ref: str = ""
    selector: str = ""
    targets: str = ""
    """Changes when a target's external resource is recreated. Empty until the targets have been read."""
    is_selected: bool = False
    """Whether the reference was written by the selector, and not by the user."""
    newest: str = ""
    """The creation time of the selector's newest match. Only a later object can replace a target that is gone."""
    is_outdated: bool = False
    """True if the value already differed from its target when tracking began. That is only reported."""
    in_list: InList | None = None


class FieldRecord(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    """Paths are dotted, and begin below `spec.forProvider`."""

    given: set[str] = set()
    """Fields that the user or a Composition has set. A field listed here but missing from the spec awaits its reset."""
    filled: dict[str, str] = {}
    """Late-initialized fields, with the digest of each value."""
    released: set[str] = set()
    """Fields that were removed from the spec, and need no further reset in the cloud.

    They are not late-initialized, since a stale read could put the old value back into the spec.
    """
    resolved: dict[str, Resolved] = {}
    """Resolved references, by full path, as they can be in `spec.initProvider`. List items use `in_lists.key_of`."""

    approved_resets: int = 0
    """The number of approved resets so far. An approval token includes it, and so works only once."""
    is_inherited: bool = False
    """True for a record from `first_record`, until no immutable field differs. Replacements then need approval."""
    connection_secret: str = ""
    """The Secret that the connection details were last written to."""

    @classmethod
    def of(cls, obj: Obj) -> Self:
        """The object's record. A damaged annotation gives an empty record, so every value counts as the user's."""
        try:
            return msgspec.json.decode(annotations_of(obj).get(FIELDS, "{}"), type=cls)
        except msgspec.DecodeError:
            return cls()

    def edited(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    @property
    def text(self) -> str:
        return msgspec.json.encode(self, order="deterministic").decode()

    def onto(self, obj: Obj) -> Obj:
        return annotated(obj, {FIELDS: self.text})


def digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:12]


def dotted(paths: Iterable[FieldPattern]) -> set[str]:
    return {".".join(path) for path in paths}


def split(paths: Iterable[str]) -> list[FieldPattern]:
    return sorted(tuple(path.split(".")) for path in paths)
