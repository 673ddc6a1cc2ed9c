"""What unknown values mean for the preview of a managed resource."""

from collections.abc import Iterator
from typing import Any

from sailplane.api.objects import annotations_of
from sailplane.api.policies import Policies
from sailplane.formats.unknown import SHOWN, holds_unknown, is_unknown
from sailplane.managed.annotations import ADOPT, EXTERNAL_NAME, external_name_of
from sailplane.managed.contract import ManagedKind
from sailplane.managed.lifecycle.resource import exists
from sailplane.managed.parameters import all_parameters, shown_parameters
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.outcomes import assume_ready
from sailplane.workflows.plan.results import Change, Field, Prediction, change_of, differences
from sailplane.workflows.plan.simulated_cluster import Entry
from sailplane.workflows.plan.unknowns.hints import mentions


async def by_unknown_name(entry: Entry, kind: ManagedKind, view: ClusterView) -> Prediction | None:
    """The prediction for an object whose resource cannot be looked up yet. None for any other."""
    obj = entry.desired or {}
    if not is_unknown(external_name_of(obj)):
        return None
    if entry.live and exists(entry.live):
        return Prediction(
            unknown="Its external name is known only after an apply, and may name another resource."
        )
    policies = Policies.of(obj)
    if kind.named_by_user and policies.create and ADOPT not in annotations_of(obj):
        return None
    await assume_ready(view, entry)
    notes = ["Which resource it takes up is known only after an apply, so its fields are not compared."]
    if not policies.changes_cloud:
        return Prediction([change_of(entry.ref, "none", notes=notes)])
    name = Field(f"metadata.annotations[{EXTERNAL_NAME}]", None, SHOWN)
    fields = [name, *differences(None, shown_parameters(obj, kind), ("spec", "forProvider"))]
    return Prediction([change_of(entry.ref, "adopt", in_cloud=True, fields=fields, notes=notes)])


def failed_on_unknown(message: str, entry: Entry) -> str:
    """If the provider has failed only because it was given a marker: why it cannot be asked. Otherwise ""."""
    names = set(_unknown_fields(all_parameters(entry.desired or {}), ""))
    is_crash = message.startswith("Unexpected ")
    if is_unknown(message) or any(is_crash or mentions(message, each) for each in names):
        return "it needs values that are known only after an apply"
    return ""


def asked_too_early(message: str, entry: Entry, kind: ManagedKind, view: ClusterView) -> str:
    """The same, for a failed read of a new resource that refers to one which does not exist yet."""
    targets = {str(each.target) for each in kind.references}
    changed_at = view.cluster.changed_at
    is_early = any(isinstance(key, tuple) and key[0] in targets and changed_at[key] for key in view.reads)
    return f"what it refers to is not there yet ({message})" if entry.live is None and is_early else ""


def note_possible_replacement(change: Change) -> None:
    """An unknown value may turn out to be the present one. An approval is for known values, so none fits yet."""
    forcing = [each for each in change.fields if each.needs_replacement]
    paths = [each.path for each in forcing if holds_unknown(each.after) or SHOWN in str(each.after)]
    if not paths:
        return
    verb = "may have" if len(paths) == len(forcing) else "has"
    note = (
        f"It {verb} to be replaced. {', '.join(paths)} cannot be updated, and is known only after an apply."
    )
    if change.action == "blocked":
        note += " Only then can the object say how to approve a replacement."
        # The first note is the controller's refusal, which quotes an approval for the marker.
        change.approvals, change.notes = [], change.notes[1:]
    change.notes = [note, *change.notes]


def _unknown_fields(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, each) for each in value):
            yield from _unknown_fields(item, key)
    elif is_unknown(value):
        yield name
