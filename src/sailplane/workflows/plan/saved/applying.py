"""`sailplane apply --plan`."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sailplane.api.errors import ApiError
from sailplane.api.objects import GVK, NAMESPACE, Identity, Obj, Ref, annotations_of
from sailplane.api.safety.cascades import is_definition
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.managed.annotations import CREATE_SUCCEEDED
from sailplane.managed.provider import ProviderSettings
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects.apply import apply
from sailplane.workflows.objects.delete import delete
from sailplane.workflows.objects.tree import get_if_exists
from sailplane.workflows.objects.wait import Deadline, Display, until_ready
from sailplane.workflows.plan.results import Action, Approval, Change, Plan, Saved
from sailplane.workflows.plan.saved import approvals, comparison, file, withholding
from sailplane.workflows.plan.saved.digests import Hasher, cluster_uid, identity_of
from sailplane.workflows.plan.settings import PlanSettings

_MOST_DIFFERENCES = 20


@dataclass(frozen=True, slots=True)
class Access:
    """What the plan may use on this machine. It comes from the command line, and never from the file."""

    providers: ProviderSettings
    source_dir: Path | None = None
    trusts_files: bool = False
    say: Callable[[str], None] | None = None


def load(path: Path) -> file.SavedPlan:
    """Read a saved plan that can be applied."""
    saved = file.read(path)
    if unknown := saved.plan.unknown:
        raise SailplaneError(
            f"the saved plan {path} is incomplete, so it is not applied. {unknown[0].subject}: {unknown[0].reason}"
        )
    try:
        for each in saved.inputs:
            withholding.manifest_of(each)
    except (SailplaneError, LookupError, TypeError, ValueError) as error:
        raise file.damaged(path, f"one of its objects is not valid ({error})") from None
    return saved


async def verified(
    client: Client, saved: file.SavedPlan, given: Sequence[Manifest], access: Access, display: Display
) -> list[Manifest]:
    """Plan again, and return the manifests to apply. Raise if the result would not be the saved one."""
    uid = await cluster_uid(client)
    if identity_of(uid) != saved.cluster.identity:
        raise SailplaneError(
            f"nothing was applied. The saved plan is of another cluster: it was made for {saved.cluster.name}, "
            f"and {client.config.origin} is not that cluster. Choose the other one, or plan for this one."
        )
    settings, hasher = _settings(saved.settings, access), Hasher(saved.salt, uid)
    manifests = await withholding.restored(saved, given, client, hasher, display.say)
    plan, last = await approvals.Planning(client, manifests, settings).with_approvals()
    unstable = set(saved.unstable)
    found = list(_obstacles(saved.plan, plan))
    if not found and settings.refresh and last.inspection.read_cloud == {False}:
        found = [
            "The plan was compared with the cloud, which cannot be read from here. Give this job the same access."
        ]
    found = found or list(_differences(saved.plan, plan, unstable))
    if not found:
        groups = hasher.mismatches(saved.hidden_values, comparison.without(last.inspection.hidden, unstable))
        found = [
            f"{'one of ' if each[1:] else ''}{some_of(each)}: a value that the plan does not show has changed, "
            "or the object has been made anew"
            for each in groups
        ]
    if found:
        more = [f"and {len(found) - _MOST_DIFFERENCES} more"] if found[_MOST_DIFFERENCES:] else []
        listed = "".join(f"  {line}\n" for line in (*found[:_MOST_DIFFERENCES], *more))
        raise SailplaneError(
            f"nothing was applied, because the result would differ from the saved plan:\n{listed}{file.PLAN_AGAIN}"
        )
    return manifests


def _settings(saved: file.Settings, access: Access) -> PlanSettings:
    for flag, was_given, is_given in (
        ("--trust-files", saved.trusted_files, access.trusts_files),
        ("--source-dir", saved.had_source_dir, access.source_dir is not None),
    ):
        if was_given and not is_given:
            raise SailplaneError(
                f"nothing was applied. The plan was made with {flag}, and applying it plans again. "
                f"A file cannot grant that to itself, so pass {flag} here too."
            )
    functions = FunctionSettings(access.source_dir, namespace=saved.crossplane_namespace, say=access.say)
    return PlanSettings(
        access.providers,
        functions,
        namespace=saved.namespace,
        home=saved.crossplane_namespace,
        refresh=saved.refresh,
        delete=saved.delete,
        trusts_files=saved.trusted_files and access.trusts_files,
    )


def _obstacles(planned: Plan, current: Plan) -> Iterator[str]:
    """Why it cannot be told whether the result would be the same."""
    yield from (f"{each.subject}: it can no longer be planned. {each.reason}" for each in current.unknown)
    checked = {each.title for each in planned.changes} - {each.subject for each in planned.drift_unchecked}
    for each in current.drift_unchecked:
        if each.subject in checked:
            yield f"{each.subject}: it was compared with the cloud, and now cannot be: {each.reason}"


def _differences(planned: Plan, current: Plan, unstable: comparison.Unstable) -> Iterator[str]:
    if found := list(comparison.what_differs(planned.changes, current.changes, unstable)):
        yield from found
        return
    before, now = planned.saved or Saved(), current.saved or Saved()
    for each in sorted(set(before.approvals) ^ set(now.approvals), key=repr):
        state = "no longer fits" if each in before.approvals else "was not in the plan"
        yield f"{each.on}: the approval {each.annotation}={each.value} {state}"
    yield from comparison.what_differs(before.changes, now.changes, unstable)


async def apply_saved(
    client: Client,
    saved: file.SavedPlan,
    given: Sequence[Manifest],
    access: Access,
    timeout: float,
    wait: bool,
    display: Display,
) -> None:
    """`given` are the files in which to look for the secret values that the saved plan lacks."""
    manifests = await verified(client, saved, given, access, display)
    carried, namespace = saved.plan.saved or Saved(), saved.settings.namespace
    by_object = approvals.by_target(carried.approvals)
    if saved.settings.delete:
        await _approve(client, by_object, display)
        # A complete plan has shown all that a namespace takes along, and a namespace has no annotation for that.
        namespaces = [Ref.of(each.obj) for each in manifests if each.gvk == NAMESPACE]
        approved = set(map(Identity.of, (*by_object, *namespaces)))
        await delete(client, manifests, namespace, timeout, wait, display, _refuse_cascade, approved)
        return
    deadline = Deadline.starting_now(timeout)
    # A new schema does not change an XR's generation, so nothing tells when what follows from it is done.
    edited = [ref for ref in _refs_of(saved.plan.changes, "update", "blocked") if is_definition(ref.gvk)]
    certain = [*carried.changes, *(() if edited else saved.plan.changes)] if wait else []
    going = {ref: await get_if_exists(client, ref) for ref in _refs_of(certain, "delete", "orphan")}
    # The edit of a definition is refused unless its approval is there already. The other approvals come last, so that
    # nothing is destroyed if an object of the files is refused.
    early = {ref: each for ref, each in by_object.items() if is_definition(ref.gvk)}
    await _approve(client, early, display)
    applied = await apply(client, manifests, namespace, timeout, False, display)
    if late := {ref: each for ref, each in by_object.items() if ref not in early}:
        await until_ready(client, edited, deadline, display)  # An approval is for the new schema.
        await _approve(client, late, display)
    if wait:
        await _until_destroyed(client, going, deadline)
        remaining = [ref for ref in by_object if await get_if_exists(client, ref)]
        await until_ready(client, list(dict.fromkeys([*applied, *remaining])), deadline, display)


async def _approve(client: Client, by_object: dict[Ref, list[Approval]], display: Display) -> None:
    for ref, given in by_object.items():
        said = " ".join(f"{each.annotation}={each.value}" for each in given)
        try:
            await approvals.give(client, ref, given)
        except ApiError as error:
            raise SailplaneError(f"cannot set {said} on {ref}, so its change still waits: {error}") from None
        display.result(f"{ref} approved: {said}")


def _refuse_cascade() -> bool:
    raise SailplaneError("nothing was deleted: the saved plan does not approve the deletion of these")


def _refs_of(changes: Sequence[Change], *actions: Action) -> list[Ref]:
    found = (each for each in changes if each.action in actions)
    return [Ref(GVK.parse(each.api_version, each.kind), each.namespace, each.name) for each in found]


async def _until_destroyed(client: Client, going: dict[Ref, Obj | None], deadline: Deadline) -> None:
    """Wait until each object is gone or has a new resource. Until its controller acts, it still shows as Ready."""
    for ref, before in going.items():
        created = annotations_of(before or {}).get(CREATE_SUCCEEDED)
        while (obj := await get_if_exists(client, ref)) and annotations_of(obj).get(
            CREATE_SUCCEEDED
        ) == created:
            if deadline.has_passed:
                raise SailplaneError(
                    f"after {deadline}, {ref} is not yet deleted or replaced. `sailplane why` says why"
                )
            await asyncio.sleep(deadline.interval)
