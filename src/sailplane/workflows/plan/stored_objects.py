"""What a changed CRD does to the objects that are stored already.

The API server rewrites none of them. It prunes and defaults each whenever it is read, and validates it only when it is
written.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sailplane.api.activation import is_placeholder
from sailplane.api.composites import storage_gvk
from sailplane.api.errors import KindNotServed
from sailplane.api.objects import GVK, Obj, Ref, controller_of, dig, is_deleting, served_versions
from sailplane.api.schemas import structural
from sailplane.api.xrd.schema_edits import pruned_fields, schemas_of
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.formats.text import some_of
from sailplane.workflows.plan.affected import parents_of
from sailplane.workflows.plan.findings import Finding, Findings
from sailplane.workflows.plan.results import differences
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.schemas.checking import Problem, as_stored, misfits_in, problems_in

_MOST_NAMED = 10


def crd_refusal(before: Obj | None, after: Obj) -> str:
    """Why the API server would refuse to change a CRD so, or ""."""
    if before is None:
        return ""
    for path in (("scope",), ("names", "kind")):
        if dig(before, "spec", *path) != dig(after, "spec", *path):
            return f"spec.{format_path(path)} of a CRD cannot be changed."
    stored = dig(before, "status", "storedVersions") or [storage_gvk(before).version]
    if dropped := [each for each in stored if each not in schemas_of(after)]:
        return (
            f"Objects may be stored in {some_of(dropped)}, so the CRD must keep that version. Set served: false on "
            "it, or rewrite the objects and take it out of the CRD's status.storedVersions first."
        )
    return ""


async def objects_under(cluster: SimulatedCluster, crd: Obj) -> list[Obj]:
    """The live objects of a live CRD."""
    served, gvk = served_versions(crd), storage_gvk(crd)
    if served and not is_placeholder(crd):
        with suppress(KindNotServed):
            readable = gvk if gvk.version in served else gvk._replace(version=served[0])
            return await cluster.without_changes().objects(readable)
    return []


@dataclass(slots=True)
class StoredObjects:
    _cluster: SimulatedCluster
    _findings: Findings
    _misfits: dict[Entry, "_Schemas"] = field(default_factory=dict)

    async def redefine(self, source: Entry, before: Obj | None, after: Obj) -> list[Entry]:
        """Put a CRD in place, and return the objects that this changes or concerns. `source` brings the CRD."""
        self._cluster.define(after, before)
        if before is None or _versions(before) == _versions(after) or is_placeholder(before):
            return []
        finding, kind = self._findings[source], after["spec"]["names"]["kind"]
        finding.notes += _version_notes(before, after)
        try:
            objects = [each for each in await objects_under(self._cluster, before) if not is_deleting(each)]
            if objects and _needs_webhook(before, after):
                raise SailplaneError("only its conversion webhook knows them in the new storage version")
            return [entry for obj in objects for entry in await self._follow(obj, before, after)]
        except SailplaneError as error:
            finding.unknown.append(f"What it does to the objects of the kind {kind} is not known: {error}")
            return []

    async def _follow(self, obj: Obj, before: Obj, after: Obj) -> list[Entry]:
        cluster = self._cluster
        entry, was = await cluster.entry(Ref.of(obj)), GVK.of(obj).version
        old, new = schemas_of(before), schemas_of(after)
        schemas = _Schemas(old[was], new[entry.ref.gvk.version])
        live = served = entry.live or obj
        # The version in etcd prunes first, unless a webhook has converted the object from it.
        passed = [new[was]] if was in new and not _has_webhook(after) else []
        lost = set[str]()
        for schema in (*passed, schemas.new):
            lost |= pruned_fields(served, schema)
            served = as_stored(served, schema)
        gained = [each.path for each in differences(live, served) if each.before is None]
        notes = [f"The new schema prunes {some_of(sorted(lost), _MOST_NAMED)}."] if lost else []
        notes += [f"The new schema has a default for {some_of(gained, _MOST_NAMED)}."] if gained else []
        if _may_be_unwritten(live, before) and (paths := list(_old_defaults(live, *schemas.both, ()))):
            notes.append(
                f"It has the old default of {some_of(paths, _MOST_NAMED)}, and the plan assumes that it keeps that. "
                "It does not if it has not been written since that default was added. To be sure, label it first."
            )
        if served != live and entry.written == entry.live:
            cluster.change(entry, written=served)
        if notes:
            self._findings[entry].notes += notes
        if schemas.new_misfits(served, live):
            self._misfits[entry] = schemas
        found = [entry] if notes or served != live or entry in self._misfits else []
        if controller_of(live) and set(served_versions(before)) - set(served_versions(after)):
            # Its XR may compose it in the version that goes.
            found += [await cluster.entry(ref) for ref in await parents_of(cluster, entry)]
        return found

    def judge_misfits(self) -> None:
        """Say what follows for each object that does not fit, once the files and the controllers have written it."""
        for entry, schemas in self._misfits.items():
            if entry.written and entry.live and (misfits := schemas.new_misfits(entry.written, entry.live)):
                _judge(entry, misfits, schemas.new, self._findings[entry])


@dataclass(frozen=True, slots=True)
class _Schemas:
    old: Obj
    new: Obj

    @property
    def both(self) -> tuple[Obj, Obj]:
        return self.old, self.new

    def new_misfits(self, obj: Obj, live: Obj) -> list[Problem]:
        found = misfits_in(obj, self.new)
        known = misfits_in(live, self.old) if found else []
        return [each for each in found if each not in known]


def _judge(entry: Entry, misfits: list[Problem], schema: Obj, finding: Finding) -> None:
    written, desired = entry.written or {}, entry.desired or {}
    if unchecked := [each for each in misfits if each.is_warning]:
        finding.unknown.append(f"Whether it fits the new schema is not known: {_listed(unchecked)}.")
    if not (misfits := [each for each in misfits if not each.is_warning]):
        return
    problem = f"It no longer fits the schema: {_listed(misfits)}."
    if _refusals(written, schema, written):
        finding.block(f"{problem} The API server refuses every apply to it until that is put right.")
        return
    places = some_of(dict.fromkeys(format_path(each.path) or "the object" for each in misfits), _MOST_NAMED)
    finding.notes.append(
        f"{problem} It stays as it is, but a write that changes {places} is refused unless it puts that right, and "
        "the object could not be created again."
    )
    if refused := _refusals(desired, schema, written):
        finding.unknown.append(f"Its controller has to write it, and would be refused: {_listed(refused)}.")


def _refusals(obj: Obj, schema: Obj, old: Obj) -> list[Problem]:
    return [each for each in problems_in(as_stored(obj, schema), schema, old=old) if not each.is_warning]


def _listed(problems: list[Problem]) -> str:
    return some_of((each.message.rstrip(".") for each in problems), _MOST_NAMED)


def _versions(crd: Obj) -> object:
    return schemas_of(crd), served_versions(crd), storage_gvk(crd)


def _has_webhook(crd: Obj) -> bool:
    return bool(dig(crd, "spec", "conversion", "strategy") == "Webhook")


def _needs_webhook(before: Obj, after: Obj) -> bool:
    """Whether the objects would be converted in a way that the live cluster cannot show."""
    version = storage_gvk(after).version
    can_show = _has_webhook(before) and version in served_versions(before)
    return _has_webhook(after) and version != storage_gvk(before).version and not can_show


def _version_notes(before: Obj, after: Obj) -> Iterator[str]:
    old, new, stored = served_versions(before), served_versions(after), storage_gvk(after)
    if added := [each for each in new if each not in old]:
        yield f"{stored.kind} is now also served in {some_of(added)}."
    if dropped := [each for each in old if each not in new]:
        yield f"{stored.kind} is no longer served in {some_of(dropped)}. Manifests of that version are refused."
    if stored.version != storage_gvk(before).version:
        yield f"{stored.kind} is now stored in {stored.version}, and no longer in {storage_gvk(before).version}."


def _may_be_unwritten(obj: Obj, crd: Obj) -> bool:
    """Whether the CRD was written after the object was. A default that it added then may be served, but not stored."""

    def last_write(written: Obj) -> str:
        times = [each.get("time") or "" for each in dig(written, "metadata", "managedFields") or ()]
        return str(max([dig(written, "metadata", "creationTimestamp") or "", *times]))

    return last_write(obj) < last_write(crd)


def _old_defaults(value: Any, old: Obj, new: Obj, at: tuple[Segment, ...]) -> Iterator[str]:
    """The paths that have a default of the old schema which the new one changes or drops."""
    if "default" in old and value == old["default"] != new.get("default"):
        yield format_path(at)
    newer = {step: inner for step, _, inner in structural.children(value, new)}
    for step, item, inner in structural.children(value, old):
        if inner is not None and (counterpart := newer.get(step)) is not None:
            yield from _old_defaults(item, inner, counterpart, (*at, step))
