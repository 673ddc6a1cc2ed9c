"""The four rules for a field, as pure functions. They hold for every provider.

1. A field that the user or a Composition sets is enforced. When it is removed again, it is reset in the cloud.
   If it cannot be, it stays, and an event says so. A reset that would lose data or lift a protection waits for an
   approval, because a patch can be skipped by accident.
2. A field that late initialization filled in follows the cloud if the cloud chooses it, and is otherwise enforced.
   It is never carried into a create.
3. Any other field is left as the cloud has it.
4. Nothing is sent that was not shown as a `Change`.

This module decides which rule a field falls under, and records that on the object. A provider is told through
`Desired.filled`, `Desired.removed` and `Desired.ignored`, and answers with the changes that it would make.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sailplane.api.objects import Obj, clone, finalizers_of, uid_of
from sailplane.api.safety.destruction import (
    Approval,
    AwaitedApproval,
    Cause,
    Destruction,
    approvals_on,
    objection,
    token,
)
from sailplane.formats import fieldpath
from sailplane.formats.patches import patched
from sailplane.managed.annotations import FIELDS, annotated
from sailplane.managed.contract import Change, FieldPattern, Location, ManagedKind, Observation
from sailplane.managed.fields.paths import fields_in, overlap, value_at, without
from sailplane.managed.fields.record import FieldRecord, digest, dotted, split
from sailplane.managed.fields.risky_resets import loses_something, whole_field
from sailplane.managed.parameters import parameters_of, with_parameters


@dataclass(frozen=True, slots=True)
class HeldResets:
    """Resets that wait for an approval, and the message that says how to give it."""

    changes: Sequence[Change] = ()
    objection: str = ""
    awaited: AwaitedApproval | None = None


def tracked(
    obj: Obj, requested: Obj, kind: ManagedKind, ignored: Collection[Location], *, enforces: bool
) -> Obj:
    """The object with its `FieldRecord` updated for the edits and removals since the record was last written.

    `requested` is `spec.forProvider` plus the values from links. `enforces` is False if the policies forbid updates. A
    field that is removed during that time is not reset later.
    """
    record = FieldRecord.of(obj)
    digests = {path: record.filled[".".join(path)] for path in split(record.filled)}
    filled = {path for path, old in digests.items() if old == digest(value_at(requested, path))}
    before = split(record.given) if enforces else []
    present = fields_in(requested, kind)
    own = {*present, *(path for path in before if value_at(requested, path) is not None)} - filled
    initial = parameters_of(obj, "initProvider")
    removed = {
        _outermost_removed(path, own)
        for path in before
        if value_at(requested, path) is None and value_at(initial, path) is None
    }
    removed = {path for path in removed if not fieldpath.lies_in(path, ignored)}
    # Late-initialized fields are removed along with their block. Otherwise the block could never be removed.
    orphans = [path for path in filled if fieldpath.lies_in(path, removed)]
    given = [path for path in own | removed if enforces and not fieldpath.lies_in(path, ignored)]
    record = record.edited(
        given=dotted(given),
        filled={path: record.filled[path] for path in dotted(filled.difference(orphans))},
        released=dotted(path for path in split(record.released) if not fieldpath.lies_in(path, present)),
    )
    return record.onto(with_parameters(obj, without(parameters_of(obj), orphans)) if orphans else obj)


def _outermost_removed(path: FieldPattern, own: Collection[FieldPattern]) -> FieldPattern:
    """The outermost block around `path` that has none of the user's fields left, or else `path` itself."""
    blocks = (path[:end] for end in range(1, len(path)))
    return next((block for block in blocks if not any(each[: len(block)] == block for each in own)), path)


def filled_in(obj: Obj) -> list[FieldPattern]:
    return split(FieldRecord.of(obj).filled)


def removed_from(obj: Obj, requested: Obj) -> list[FieldPattern]:
    return [path for path in split(FieldRecord.of(obj).given) if value_at(requested, path) is None]


def claimed_by_user(obj: Obj, paths: Collection[FieldPattern]) -> Obj:
    """Record these late-initialized fields as the user's, since the manifest now sets them too."""
    record, names = FieldRecord.of(obj), dotted(paths)
    filled = {path: value for path, value in record.filled.items() if path not in names}
    return record.edited(given=record.given | names, filled=filled).onto(obj) if paths else obj


def overwritten(obj: Obj, patch: Obj, kind: ManagedKind) -> list[FieldPattern]:
    """The late-initialized fields that the provider's new late-init `patch` would change or remove."""
    patched_paths = fields_in(patch, kind)
    return [path for path in filled_in(obj) if any(overlap(path, each) for each in patched_paths)]


def late_initialized(obj: Obj, patch: Obj, kind: ManagedKind) -> Obj:
    """Apply late initialization to the fields that are unset or were filled before, but not to removed ones."""
    record, parameters = FieldRecord.of(obj), parameters_of(obj)
    given = split(record.given)
    closed = [*split(record.released), *(path for path in given if value_at(parameters, path) is None)]
    values = {
        path: value
        for path, value in fields_in(patch, kind).items()
        if not fieldpath.lies_in(path, closed)
        and (".".join(path) in record.filled or value_at(parameters, path) is None)
    }
    if not values:
        return obj
    # Old values are removed first, because merging would keep the map keys that the cloud has dropped.
    parameters = without(parameters, values, keep=given)
    for path, value in values.items():
        if value is not None:
            fieldpath.put(parameters, path, patched({}, value) if isinstance(value, dict) else value)
    filled = record.filled | {".".join(path): digest(value_at(parameters, path)) for path in values}
    gone = dotted(path for path, value in values.items() if value is None)
    record = record.edited(filled={path: value for path, value in filled.items() if path not in gone})
    return record.onto(with_parameters(obj, parameters))


def without_filled(obj: Obj) -> Obj:
    """Remove the late-initialized values. Before a create or after a rename, they describe a former resource."""
    record = FieldRecord.of(obj)
    parameters = without(parameters_of(obj), split(record.filled), keep=split(record.given))
    return record.edited(filled={}).onto(with_parameters(obj, parameters))


def for_create(obj: Obj, requested: Obj) -> Obj:
    """Clear the record's pending resets, released fields and inherited flag, which do not apply to a new resource."""
    removed, record = dotted(removed_from(obj, requested)), FieldRecord.of(obj)
    return record.edited(given=record.given - removed, released=set(), is_inherited=False).onto(obj)


def without_given(obj: Obj) -> Obj:
    """Forget which fields the user set, so that an object without a resource resets none in one that it adopts."""
    record = FieldRecord.of(obj).edited(given=set())
    is_unneeded = record == FieldRecord() and not finalizers_of(obj)
    return annotated(obj, {FIELDS: None}) if is_unneeded else record.onto(obj)


def location_of(change: Change) -> Location:
    """The change's path below `spec.forProvider`. Empty for other changes, such as a certificate's renewal."""
    prefix = "spec.forProvider."
    try:
        return fieldpath.parse(change.path.removeprefix(prefix)) if change.path.startswith(prefix) else ()
    except fieldpath.FieldPathError:  # The key of a map can hold brackets.
        return (change.path.removeprefix(prefix).partition("[")[0], "*")


def irreversible(observation: Observation, removed: Collection[FieldPattern]) -> list[FieldPattern]:
    """The removed fields that could be reset only by replacing the resource. They keep their value in the cloud."""
    forced = [location_of(each) for each in observation.changes if each.immutable]
    return [path for path in removed if any(each and overlap(path, each) for each in forced)]


def guarded(observation: Observation, parameters: Obj, kind: ManagedKind) -> list[Change]:
    """The changes that would lose data or lift a protection, although no value in the manifest asks for that.

    A list counts as one value: if one change in a list is risky, all of that list's changes are returned.
    """
    by_field: dict[FieldPattern, list[Change]] = {}
    for each in observation.changes:
        if not (each.immutable or each.is_incidental) and (at := location_of(each)):
            by_field.setdefault(whole_field(at, kind), []).append(each)
    found = []
    for path, changes in by_field.items():
        before, after = _before_and_after(path, changes, observation)
        if loses_something(before, after, value_at(parameters, path), path, kind):
            found += changes
    return found


def _before_and_after(path: FieldPattern, changes: list[Change], observation: Observation) -> tuple[Any, Any]:
    """Return the values of the field at `path` before and after `changes`, each of which may cover only part of it."""
    if location_of(changes[0]) == path:
        return changes[0].before, changes[0].after
    if not isinstance(before := value_at(observation.state.at_provider, path), list):
        return None, None  # Users choose the keys of a map, so a key's name implies no protection.
    before, after = clone(before), clone(before)
    for each in changes:
        with suppress(fieldpath.FieldPathError):
            fieldpath.put(before, location_of(each)[len(path) :], each.before)
            fieldpath.put(after, location_of(each)[len(path) :], each.after)
    return before, after


def held(obj: Obj, changes: Sequence[Change]) -> HeldResets:
    """Hold back the risky `changes`, unless the object has the approval token for exactly this set of changes."""
    if not changes:
        return HeldResets()
    needed = token("f", uid_of(obj), FieldRecord.of(obj).approved_resets, changes)
    objected = objection(Destruction(obj, Cause.RESET, approval=Approval(needed, approvals_on(obj))))
    return HeldResets(changes, objected.message, objected.awaited) if objected else HeldResets()


def without_change(observation: Observation, removed: Collection[FieldPattern]) -> list[FieldPattern]:
    """The removed fields for which the provider reports no change."""
    changed = [location_of(each) for each in observation.changes]
    return [path for path in removed if not any(each and overlap(path, each) for each in changed)]


def released(obj: Obj, paths: Collection[FieldPattern], *, used_approval: bool = False) -> Obj:
    """Record that the removal of these fields is done. From now on they are left as the cloud has them."""
    record, names = FieldRecord.of(obj), dotted(paths)
    count = record.approved_resets + 1 if used_approval else record.approved_resets
    given, done = record.given - names, record.released | names
    return record.edited(given=given, released=done, approved_resets=count).onto(obj)


def replaces_freely(obj: Obj, changes: Sequence[Change], kind: ManagedKind) -> bool:
    """Whether a replacement needs no approval: all changed fields are `replaceable`, and `is_inherited` is unset."""
    places = [location_of(each) for each in changes]
    is_harmless = all(
        fieldpath.lies_in([step for step in at if isinstance(step, str)], kind.replaceable) for at in places
    )
    return is_harmless and not FieldRecord.of(obj).is_inherited
