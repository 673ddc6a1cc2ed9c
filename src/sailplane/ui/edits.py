"""Who changed an object, and what they changed.

Kubernetes keeps no history. It records, for each field manager, the fields that it has set and the time of its last
write. The values before and after an edit are known only if the edit is made while `sailplane ui` runs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import msgspec

from sailplane import clock
from sailplane.api.objects import Obj, annotations_of, dig, labels_of, uid_of
from sailplane.api.redaction import HIDDEN, HIDDEN_AND_NEW
from sailplane.composition.claims.decide import MANAGER as CLAIM_MANAGER
from sailplane.composition.composites.naming import MANAGER as COMPOSITE_MANAGER
from sailplane.formats import fieldpath
from sailplane.managed import annotations
from sailplane.workflows.objects.apply import MANAGER as APPLY_MANAGER
from sailplane.workflows.plan.results import Field, differences

# These bound the memory that one edit takes.
MOST_FIELDS, LONGEST_VALUE = 12, 1000
_AUTHORS = {
    APPLY_MANAGER: "sailplane apply",
    annotations.MANAGER: "Its provider",
    COMPOSITE_MANAGER: "The composite controller",
    CLAIM_MANAGER: "The claim controller",
    "kubectl": "kubectl apply",
    "kubectl-client-side-apply": "kubectl apply",
}
# Controllers keep their own state in these, which says nothing to a reader.
_BOOKKEEPING = (
    "crossplane.io/external-create-",
    "kubectl.kubernetes.io/",
    "sailplane.dev/uid",
    annotations.SAVED_STATE,
    annotations.FIELDS,
    annotations.IDENTITY,
    annotations.ACCOUNT,
)


class Write(msgspec.Struct):
    """A field manager's last write, with all the fields that it has set."""

    time: str
    manager: str
    author: str
    fields: list[str]


class Edit(msgspec.Struct):
    time: str
    manager: str
    author: str
    count: int
    fields: list[Field]
    """The first of the `count` fields that it has changed."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """What an edit can change. It is kept for every object, so it is kept encoded."""

    uid: str
    content: bytes
    hidden: dict[str, int]
    """A hash of each value that is masked in `content`, so that its change is noticed all the same."""
    write_times: dict[str, str]

    @classmethod
    def of(cls, obj: Obj, shown: Obj) -> Self:
        """`shown` is the masked copy of `obj`, which has no managedFields."""
        content = _content(shown)
        hidden = {
            each.path: hash(repr(each.before)) for each in differences(_content(obj), content) if each.after
        }
        times = {each.get("manager", ""): each.get("time", "") for each in _entries(obj)}
        return cls(uid_of(obj), msgspec.json.encode(content), hidden, times)


def edits_between(before: Snapshot, after: Snapshot, obj: Obj) -> list[Edit]:
    """One edit for each manager whose fields differ. `obj` is the object that `after` was taken of."""
    if before.uid != after.uid or (before.content, before.hidden) == (after.content, after.hidden):
        return []
    writers = [name for name, time in after.write_times.items() if before.write_times.get(name) != time]
    owners = {path: each.manager for each in reversed(writes_of(obj)) for path in each.fields}
    contents = (msgspec.json.decode(each.content) for each in (before, after))
    changed = {each.path: each for each in differences(*contents)}
    for path, digest in after.hidden.items():
        if before.hidden.get(path, digest) != digest:
            changed.setdefault(path, Field(path, HIDDEN, HIDDEN_AND_NEW))
    by_manager: dict[str, list[Field]] = {}
    for field in changed.values():
        # A removed field has no owner. If only one manager has written since, it was that one.
        manager = _owner(field.path, owners) or (writers[0] if len(writers) == 1 else "")
        by_manager.setdefault(manager, []).append(field)
    now = clock.timestamp(clock.now())
    return [
        Edit(now, manager, _author(manager), len(fields), list(map(_shortened, fields[:MOST_FIELDS])))
        for manager, fields in by_manager.items()
    ]


def _content(obj: Obj) -> Obj:
    notes = {key: text for key, text in annotations_of(obj).items() if not key.startswith(_BOOKKEEPING)}
    content = {key: value for key, value in obj.items() if key != "status"}
    return content | {"metadata": {"labels": labels_of(obj), "annotations": notes}}


def _shortened(field: Field) -> Field:
    """A long value is cut to the part where the two sides begin to differ."""
    sides = (field.before, field.after)
    texts = [each if isinstance(each, str) else msgspec.json.encode(each).decode() for each in sides]
    alike = next(
        (at for at, (old, new) in enumerate(zip(*texts, strict=False)) if old != new), min(map(len, texts))
    )
    start = max(alike - LONGEST_VALUE // 10, 0)
    end = start + LONGEST_VALUE
    before, after = (
        f"{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}"
        if len(text) > LONGEST_VALUE
        else value
        for value, text in zip(sides, texts, strict=True)
    )
    return Field(field.path, before, after)


def writes_of(obj: Obj) -> list[Write]:
    """The latest first."""
    writes = []
    for entry in _entries(obj):
        manager, paths = entry.get("manager", ""), _paths(entry.get("fieldsV1") or {}, ())
        if fields := list(dict.fromkeys(fieldpath.format_path(each) for each in paths if _is_telling(each))):
            fields.sort(key=lambda each: each.startswith("metadata"))
            writes.append(Write(entry.get("time", ""), manager, _author(manager), fields))
    return sorted(writes, key=lambda each: each.time, reverse=True)


def _entries(obj: Obj) -> list[Obj]:
    return [each for each in dig(obj, "metadata", "managedFields") or () if not each.get("subresource")]


def _author(manager: str) -> str:
    if manager.startswith("apiextensions.crossplane.io/composed/"):
        return "Its Composition"
    return _AUTHORS.get(manager) or manager.replace("kubectl-", "kubectl ")


def _owner(path: str, owners: dict[str, str]) -> str:
    """A list or a block may be owned as a whole, so the nearest owned field above the path counts."""
    above = (path[:end] for end in range(len(path), 0, -1) if path[end : end + 1] in ("", ".", "["))
    return next((owners[each] for each in above if each in owners), "")


def _paths(fields: Obj, at: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The leaves of a set in the format FieldsV1. A list counts as one field."""
    names = [key for key in fields if key.startswith("f:")]
    for key in names:
        yield from _paths(fields[key], (*at, key[2:]))
    if at and not names and set(fields) != {"."}:
        yield at


def _is_telling(path: tuple[str, ...]) -> bool:
    if path[0] != "metadata":
        return path[0] != "status"
    return len(path) == 3 and path[1] in ("labels", "annotations") and not path[2].startswith(_BOOKKEEPING)
