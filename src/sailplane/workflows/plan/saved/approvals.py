"""Decides which approvals a saved plan carries, and gives them.

An approval is carried only if a plan with it is complete, and shows its change going ahead. What else that plan shows,
such as the update of a resource that refers to a replaced one, becomes part of the saved plan.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

from sailplane.api.errors import KindNotServed
from sailplane.api.objects import (
    GVK,
    SECRET,
    Identity,
    Obj,
    Ref,
    annotations_of,
    clone,
    dig,
    name_of,
    namespace_of,
)
from sailplane.api.safety.destruction import APPROVED_BY_PLAN, values_in
from sailplane.formats.patches import merged
from sailplane.kube.client import Client, Listing
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects.tree import get_if_exists
from sailplane.workflows.plan import planner
from sailplane.workflows.plan.results import Approval, Caveat, Change, Plan, Saved
from sailplane.workflows.plan.saved.comparison import subject_of, values_of
from sailplane.workflows.plan.saved.secret_values import Inspection
from sailplane.workflows.plan.settings import PlanSettings

MANAGER = "sailplane-approvals"
"""Not the manager of `apply`, whose next run would otherwise withdraw an approval that is still at work."""

_WAITING = ("blocked", "hold")


@dataclass(frozen=True, slots=True)
class Run:
    plan: Plan
    inspection: Inspection


@dataclass(frozen=True, slots=True)
class Planning:
    client: Client
    manifests: Sequence[Manifest]
    settings: PlanSettings

    async def run(self, approvals: Sequence[Approval] = ()) -> Run:
        """Plan as if the approvals had been given."""
        by_object, inspection = by_target(approvals), Inspection()
        live = {Identity.of(ref): each for ref, each in by_object.items() if await self._exists(ref)}
        new = {ref: each for ref, each in by_object.items() if Identity.of(ref) not in live}
        manifests = list(self.manifests)
        for ref, given in new.items():
            if (at := self._index_of(ref)) is not None:
                obj = manifests[at].obj
                manifests[at] = replace(manifests[at], obj=merged(obj, approving(obj, given)))
        client = cast(Client, _Reader(self.client, live, inspection.secrets))
        settings = replace(self.settings, is_for_apply=True)
        return Run(await planner.plan(client, manifests, settings, inspect=inspection), inspection)

    async def with_approvals(self) -> tuple[Plan, Run]:
        """The plan, with `saved` filled in, and the run that has its approvals."""
        first = await self.run()
        # A resource that an earlier change left held has the action "none", and is not this plan's to destroy.
        waiting = [each for each in first.plan.changes if each.approvals and each.action in _WAITING]
        last, saved = first, Saved()
        while waiting and not first.plan.unknown:
            approvals = list(dict.fromkeys(approval for each in waiting for approval in each.approvals))
            attempt = await self.run(approvals)
            reasons = await self._obstacles(waiting, attempt.plan)
            if not any(reasons):
                last, saved.approvals = attempt, approvals
                break
            saved.left_out += [
                Caveat(each.title, why) for each, why in zip(waiting, reasons, strict=True) if why
            ]
            waiting = [each for each, why in zip(waiting, reasons, strict=True) if not why]
        before, after = values_of(first.plan.changes), values_of(last.plan.changes)
        saved.changes = [
            each for each in last.plan.changes if after.get(subject_of(each)) != before.get(subject_of(each))
        ]
        saved.left_out += [
            Caveat(
                each.title,
                "It waits only once the others are approved. Plan again after this plan is applied.",
            )
            for each in saved.changes
            if each.approvals and each.action in _WAITING
        ]
        saved.left_out += [
            Caveat(each.title, "It was held before this plan.")
            for each in first.plan.changes
            if each.approvals and each.action == "none"
        ]
        first.plan.saved = saved
        return first.plan, last

    async def _obstacles(self, waiting: Sequence[Change], attempt: Plan) -> list[str]:
        """For each waiting change, why its approval is not carried, or ""."""
        if attempt.unknown:
            part = attempt.unknown[0]
            return [f"What would follow cannot be planned. {part.subject}: {part.reason}"] * len(waiting)
        stuck = {(each.api_version, each.title): each for each in attempt.changes if each.action in _WAITING}
        reasons = []
        for change in waiting:
            if (still := stuck.get((change.api_version, change.title))) is None:
                reasons.append("")
            elif all(
                [await self._exists(it.on) or self._index_of(it.on) is not None for it in change.approvals]
            ):
                reasons.append(f"It would wait all the same. {' '.join(still.notes)}".strip())
            else:
                reasons.append("Its object does not exist yet. Plan again after this plan is applied.")
        return reasons

    async def _exists(self, ref: Ref) -> bool:
        with suppress(KindNotServed):
            return await get_if_exists(self.client, ref) is not None
        return False

    def _index_of(self, ref: Ref) -> int | None:
        for index, each in enumerate(self.manifests):
            is_there = ref.namespace in ("", namespace_of(each.obj) or self.settings.namespace)
            if name_of(each.obj) == ref.name and str(each.gvk) == str(ref.gvk) and is_there:
                return index
        return None


@dataclass(frozen=True, slots=True)
class _Reader:
    """A client whose reads show the approvals on their objects. It adds the Secrets that it reads to `secrets`."""

    client: Client
    approvals: Mapping[Identity, Sequence[Approval]]
    secrets: list[Obj] = field(repr=False)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.client, name)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj:
        return self._seen(gvk, await self.client.get(gvk, name, namespace))

    async def list(self, gvk: GVK, *arguments: Any, **options: Any) -> Listing:
        found = await self.client.list(gvk, *arguments, **options)
        return Listing([self._seen(gvk, each) for each in found.items], "")

    def _seen(self, gvk: GVK, obj: Obj) -> Obj:
        if gvk == SECRET:
            self.secrets.append(obj)
        if not (given := self.approvals.get(Identity(str(gvk), namespace_of(obj), name_of(obj)))):
            return obj
        obj = clone(merged(obj, approving(obj, given)))
        # Whoever changes a field becomes its only owner, so its former owner's apply no longer removes it.
        for entry in obj["metadata"].get("managedFields") or ():
            for each in given:
                (dig(entry, "fieldsV1", "f:metadata", "f:annotations") or {}).pop(
                    f"f:{each.annotation}", None
                )
        return obj


def by_target(approvals: Iterable[Approval]) -> dict[Ref, list[Approval]]:
    found = defaultdict(list)
    for each in approvals:
        found[each.on].append(each)
    return found


def approving(obj: Obj, approvals: Iterable[Approval]) -> Obj:
    """A merge patch that adds the approvals to those that the object has."""
    changes: dict[str, str] = {}
    for each in approvals:
        for name in (each.annotation, APPROVED_BY_PLAN):
            present = values_in(changes.get(name) or annotations_of(obj).get(name) or "")
            changes[name] = ",".join(dict.fromkeys([*present, each.value]))
    return {"metadata": {"annotations": changes}}


async def give(client: Client, on: Ref, approvals: Sequence[Approval]) -> None:
    obj = await client.get(on.gvk, on.name, on.namespace)
    await client.patch(on.gvk, on.name, on.namespace, approving(obj, approvals), MANAGER)
