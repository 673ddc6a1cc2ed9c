"""CompositionRevisions: one for each state that a Composition has had, the current one numbered highest."""

import hashlib
import re
from collections.abc import Mapping

import msgspec

from sailplane import clock
from sailplane.api.conditions import RECONCILE_SUCCESS, with_conditions
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.objects import (
    Key,
    Obj,
    annotations_of,
    controller_of,
    controller_reference,
    dig,
    is_deleting,
    labels_of,
    name_of,
    uid_of,
)
from sailplane.api.ownership import controls
from sailplane.api.reads import Index, Reader
from sailplane.api.tracking import is_tracking
from sailplane.api.writes import Create, Patch, SetStatus
from sailplane.builtin.function_lookup import pipeline_validity
from sailplane.composition.rollouts import policy
from sailplane.composition.rollouts.release import (
    gate_annotations,
    is_gated,
    is_undone,
    number_of,
    released_as,
)
from sailplane.engine.contract import DONE, ReconcileContext, Result
from sailplane.formats.patches import merged
from sailplane.pipeline.steps import FunctionSource

NAME_LABEL = "crossplane.io/composition-name"
_HASH_LABEL = "crossplane.io/composition-hash"
_MANAGER = "apiextensions.crossplane.io/revision"
_LONGEST_LABEL = 63
_LONGEST_STEM = 245


def what_is_selected_by(revision: Obj) -> object:
    """All but the status, which a rollout writes often. Each such write would otherwise wake every XR."""
    gate = is_gated(revision), released_as(revision), is_undone(revision)
    metadata = uid_of(revision), dig(revision, "metadata", "generation"), controller_of(revision)
    return metadata, labels_of(revision), gate


BY_COMPOSITION = Index("composition", lambda each: [labels_of(each).get(NAME_LABEL, "")], what_is_selected_by)


def is_revision_of(composition_name: str, name: str) -> bool:
    """Whether a revision's name is that of one of the Composition's, which need not be stored."""
    stem, _, digest = name.rpartition("-")
    return stem == composition_name[:_LONGEST_STEM] and bool(re.fullmatch("[0-9a-f]{7}", digest))


def own_labels(revision: Obj) -> dict[str, str]:
    """The labels that the revision took from its Composition."""
    return {key: value for key, value in labels_of(revision).items() if key not in (NAME_LABEL, _HASH_LABEL)}


def label_for(composition_name: str) -> str:
    if len(composition_name) <= _LONGEST_LABEL:
        return composition_name
    return f"{composition_name[:50]}-{hashlib.sha256(composition_name.encode()).hexdigest()[:12]}"


async def history_of(composition: Obj, reader: Reader) -> tuple[list[Obj], Obj]:
    """The stored revisions, oldest first, and the revision for the current content, which may not be stored yet."""
    label = label_for(name_of(composition))
    stored = sorted(await reader.lookup(COMPOSITION_REVISION, BY_COMPOSITION, label), key=number_of)
    labels = _without_tooling_keys(labels_of(composition))
    annotations = _without_tooling_keys(annotations_of(composition))
    # These say how revisions reach the XRs, and not what a revision is.
    annotations = {key: value for key, value in annotations.items() if not key.startswith(policy.PREFIX)}
    content = msgspec.json.encode([labels, annotations, composition["spec"]], order="sorted")
    digest = hashlib.sha256(content).hexdigest()[:_LONGEST_LABEL]
    is_latest = bool(stored) and labels_of(stored[-1]).get(_HASH_LABEL) == digest
    number = (number_of(stored[-1]) if stored else 0) + (not is_latest)
    metadata = {
        "name": f"{name_of(composition)[:_LONGEST_STEM]}-{digest[:7]}",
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
    # The gate is written with the number, so that no XR ever sees the latest revision without it.
    gate = gate_annotations(composition, stored, current)
    gating = {"metadata": {"annotations": gate}} if gate else {}
    for revision in stored:
        changes: Obj = {}
        if not controls(composition, revision):  # A restore from backup gave the Composition a new UID.
            changes["metadata"] = {"ownerReferences": [controller_reference(composition)]}
        if name_of(revision) == name_of(current):
            changes = merged(changes, gating)
            if number_of(revision) != number_of(current):
                changes["spec"] = {"revision": number_of(current)}
        writes += [Patch(revision, changes, _MANAGER)] if changes else []
    if name_of(current) in map(name_of, stored):
        return writes
    return [*writes, Create(merged(current, gating), _MANAGER)]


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
