"""CompositionRevisions: one for each state that a Composition has had, the current one numbered highest."""

import hashlib
from collections.abc import Mapping

import msgspec

from sailplane import clock
from sailplane.api.conditions import RECONCILE_SUCCESS, with_conditions
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.objects import (
    Key,
    Obj,
    annotations_of,
    controller_reference,
    dig,
    is_deleting,
    labels_of,
    name_of,
)
from sailplane.api.ownership import controls
from sailplane.api.reads import Reader
from sailplane.api.tracking import is_tracking
from sailplane.api.writes import Create, Patch, SetStatus
from sailplane.builtin.function_lookup import pipeline_validity
from sailplane.engine.contract import DONE, ReconcileContext, Result
from sailplane.pipeline.steps import FunctionSource

NAME_LABEL = "crossplane.io/composition-name"
_HASH_LABEL = "crossplane.io/composition-hash"
_MANAGER = "apiextensions.crossplane.io/revision"
_LONGEST_LABEL = 63


def number_of(revision: Obj) -> int:
    return dig(revision, "spec", "revision") or 0


def label_for(composition_name: str) -> str:
    if len(composition_name) <= _LONGEST_LABEL:
        return composition_name
    return f"{composition_name[:50]}-{hashlib.sha256(composition_name.encode()).hexdigest()[:12]}"


async def history_of(composition: Obj, reader: Reader) -> tuple[list[Obj], Obj]:
    """The stored revisions, oldest first, and the revision for the current content, which may not be stored yet."""
    label = label_for(name_of(composition))
    stored = sorted(await reader.select(COMPOSITION_REVISION, {NAME_LABEL: label}), key=number_of)
    labels = _without_tooling_keys(labels_of(composition))
    annotations = _without_tooling_keys(annotations_of(composition))
    content = msgspec.json.encode([labels, annotations, composition["spec"]], order="sorted")
    digest = hashlib.sha256(content).hexdigest()[:_LONGEST_LABEL]
    is_latest = bool(stored) and labels_of(stored[-1]).get(_HASH_LABEL) == digest
    number = (number_of(stored[-1]) if stored else 0) + (not is_latest)
    metadata = {
        "name": f"{name_of(composition)[:245]}-{digest[:7]}",
        "labels": labels | {NAME_LABEL: label, _HASH_LABEL: digest},
        "annotations": annotations,
        "ownerReferences": [controller_reference(composition)],
    }
    header = {"apiVersion": COMPOSITION_REVISION.api_version, "kind": COMPOSITION_REVISION.kind}
    return stored, header | {"metadata": metadata, "spec": composition["spec"] | {"revision": number}}


def _without_tooling_keys(entries: Mapping[str, str]) -> dict[str, str]:
    tooling = ("app.kubernetes.io/instance", "kubectl.kubernetes.io/last-applied-configuration")
    return {key: value for key, value in entries.items() if not (is_tracking(key) or key in tooling)}


async def decide(composition: Obj, reader: Reader) -> list[Create | Patch]:
    stored, current = await history_of(composition, reader)
    writes: list[Create | Patch] = []
    for revision in stored:
        changes: Obj = {}
        if not controls(composition, revision):  # A restore from backup gave the Composition a new UID.
            changes["metadata"] = {"ownerReferences": [controller_reference(composition)]}
        if name_of(revision) == name_of(current) and number_of(revision) != number_of(current):
            changes["spec"] = {"revision": number_of(current)}
        writes += [Patch(revision, changes, _MANAGER)] if changes else []
    return writes if name_of(current) in map(name_of, stored) else [*writes, Create(current, _MANAGER)]


async def reconcile_composition(key: Key, ctx: ReconcileContext) -> Result:
    composition = await ctx.get(COMPOSITION, key.name)
    if composition and composition.get("spec") and not is_deleting(composition):
        for write in await decide(composition, ctx):
            await ctx.perform(write)
    return DONE


async def reconcile_revision(key: Key, ctx: ReconcileContext, functions: FunctionSource) -> Result:
    if revision := await ctx.get(COMPOSITION_REVISION, key.name):
        validity = await pipeline_validity(dig(revision, "spec", "pipeline") or (), ctx, functions)
        status = with_conditions(revision, [validity, RECONCILE_SUCCESS], clock.now())
        await ctx.perform(SetStatus(revision, status, _MANAGER))
    return DONE
