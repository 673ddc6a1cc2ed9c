"""`sailplane apply`: server-side apply in dependency order, waiting for kinds that are still being installed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sailplane.api.activation import ACTIVE, KIND_LABEL, is_activated
from sailplane.api.conditions import find_condition
from sailplane.api.errors import (
    ApiError,
    Conflict,
    Forbidden,
    Invalid,
    KindNotServed,
    NotFound,
    Unreachable,
)
from sailplane.api.kinds import MRD, PROVIDER, XRD
from sailplane.api.objects import (
    CRD,
    GVK,
    NAMESPACE,
    SET_BY_SERVER,
    Obj,
    Ref,
    Resource,
    is_deleting,
    name_of,
    namespace_of,
    served_versions,
)
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects import apply_errors
from sailplane.workflows.objects.field_managers import KUBECTL, with_spec_handed_over
from sailplane.workflows.objects.overload import Retrier, is_overload
from sailplane.workflows.objects.readiness import INVALID, RECONCILED, progress_of
from sailplane.workflows.objects.wait import Deadline, Display, until_ready

MANAGER = "sailplane"

_AT_ONCE = 8


def defines_kinds(gvk: GVK) -> bool:
    return str(gvk) in (str(CRD), str(XRD)) or gvk.group == PROVIDER.group


def ref_for(manifest: Manifest, resource: Resource, namespace: str) -> Ref:
    own = (namespace_of(manifest.obj) or namespace) if resource.namespaced else ""
    return Ref(manifest.gvk, own, name_of(manifest.obj))


async def apply(
    client: Client,
    manifests: Sequence[Manifest],
    namespace: str,
    timeout: float,
    wait: bool,
    display: Display,
) -> list[Ref]:
    """Apply every manifest. A rejected object does not stop the others, but `wait` is then skipped."""
    deadline = Deadline.starting_now(timeout)
    run = _Applier(client, manifests, namespace, deadline, Retrier(deadline, display.say), display, [], [])
    await run.send([each for each in manifests if each.gvk == NAMESPACE])
    await run.send([each for each in manifests if defines_kinds(each.gvk)])
    await run.send_when_served([m for m in manifests if m.gvk != NAMESPACE and not defines_kinds(m.gvk)])
    if run.errors:
        raise SailplaneError("\nerror: ".join(map(str, run.errors)))
    if wait:
        await until_ready(client, run.applied, run.deadline, display)
    return run.applied


@dataclass(frozen=True, slots=True)
class _Applier:
    client: Client
    manifests: Sequence[Manifest]
    namespace: str
    deadline: Deadline
    retry: Retrier
    display: Display
    applied: list[Ref]
    errors: list[SailplaneError]

    async def send_when_served(self, manifests: list[Manifest]) -> None:
        announced = False
        while manifests:
            # Discovery is read again after the pending definitions. In the other order, a kind installed between the
            # two reads would look neither served nor pending, and be reported as unknown.
            coming = {
                gvk: await self.retry(partial(self._pending_definition, gvk))
                for gvk in await self._unserved(manifests)
            }
            unserved = await self._unserved(manifests)
            served = [each for each in manifests if each.gvk not in unserved]
            # Dependencies such as ProviderConfigs are applied before claims, XRs and managed resources.
            later = {m.gvk for m in served if RECONCILED & {*(await self._resource(m.gvk)).categories}}
            await self.send([each for each in served if each.gvk not in later])
            await self.send([each for each in served if each.gvk in later])
            waiting = []
            for manifest in (each for each in manifests if each.gvk in unserved):
                if not (cause := coming.get(manifest.gvk, "its kind")):
                    self.errors.append(
                        await self.retry(partial(apply_errors.unknown_kind, manifest, self.client))
                    )
                elif self.deadline.has_passed:
                    self.errors.append(manifest.error(f"after {self.deadline}, it still waits for {cause}"))
                else:
                    waiting.append(manifest)
            if manifests := waiting:
                if not announced:
                    kinds = sorted({each.gvk.kind for each in waiting})
                    self.display.say(f"Waiting for the kinds {', '.join(kinds)}.")
                announced = True
                await asyncio.sleep(self.deadline.interval)

    async def send(self, manifests: Sequence[Manifest]) -> None:
        for start in range(0, len(manifests), _AT_ONCE):
            batch = (
                self.retry(partial(self._send_one, each)) for each in manifests[start : start + _AT_ONCE]
            )
            for outcome in await asyncio.gather(*batch):
                if isinstance(outcome, SailplaneError):
                    self.errors.append(outcome)
                else:
                    self.applied.append(outcome)
                    self.display.result(f"{outcome} applied")

    async def _take_over_from_kubectl(self, live: Obj, manifest: Obj) -> None:
        """Take ownership of the fields that kubectl applied, then apply again to prune those the manifest lacks."""
        ref = Ref.of(live)
        while (entries := with_spec_handed_over(live, KUBECTL, MANAGER)) != live["metadata"].get(
            "managedFields", []
        ):
            changes = {"managedFields": entries, "resourceVersion": live["metadata"]["resourceVersion"]}
            with suppress(Conflict):  # The controller may have written the object meanwhile.
                await self.client.patch(ref.gvk, ref.name, ref.namespace, {"metadata": changes}, MANAGER)
                await self.client.apply(manifest, MANAGER)
                return
            live = await self.client.get(ref.gvk, ref.name, ref.namespace)

    async def _send_one(self, manifest: Manifest) -> Ref | SailplaneError:
        try:
            resource = await self.client.resource(manifest.gvk)
            ref = ref_for(manifest, resource, self.namespace)
            applied = await self.client.apply(as_sent(manifest.obj, ref), MANAGER)
            if RECONCILED.intersection(resource.categories):
                await self._take_over_from_kubectl(applied, as_sent(manifest.obj, ref))
        except KindNotServed:
            return await apply_errors.unknown_kind(manifest, self.client)
        except ApiError as error:
            if isinstance(error, Unreachable) or is_overload(error):
                raise
            return await apply_errors.refused(manifest, error, self.client)
        return ref

    async def _resource(self, gvk: GVK) -> Resource:
        return await self.retry(partial(self.client.resource, gvk))

    async def _unserved(self, manifests: Sequence[Manifest]) -> set[GVK]:
        unserved = set()
        for gvk in {each.gvk for each in manifests}:
            try:
                await self._resource(gvk)
            except KindNotServed:
                unserved.add(gvk)
        return unserved

    async def _activate_definition(self, gvk: GVK) -> Obj | None:
        """Return the kind's ManagedResourceDefinition, if there is one, after activating it if it is inactive."""
        with suppress(KindNotServed, Forbidden, Invalid):
            for mrd in (await self.client.list(MRD, label_selector=f"{KIND_LABEL}={gvk.kind}")).items:
                if apply_errors.defines(mrd, gvk) and _serves(mrd, gvk):
                    if is_activated(mrd):
                        return mrd
                    return await self.client.patch(MRD, name_of(mrd), "", ACTIVE, MANAGER)
        return None

    async def _pending_definition(self, gvk: GVK) -> str:
        """Name the definition or package that may still install the kind, or return "". Raise if that one has failed.

        An inactive ManagedResourceDefinition of the kind is activated on the way.
        """
        if mrd := await self._activate_definition(gvk):
            return str(Ref.of(mrd))
        definitions = [Ref.of(each.obj) for each in self.manifests if apply_errors.defines(each.obj, gvk)]
        for ref in self.applied:
            if ref in definitions or (not definitions and ref.gvk.group == PROVIDER.group):
                try:
                    obj = await self.client.get(ref.gvk, ref.name)
                except NotFound:
                    continue
                progress = progress_of(obj, await self.client.resource(ref.gvk))
                if _is_invalid(obj):
                    raise SailplaneError(f"{ref}, which {gvk.kind} may need, has failed: {progress.message}")
                if not progress.ready or (ref in definitions and _serves(obj, gvk)):
                    return f"{ref}: {progress.message or progress.state}"
        # An XRD exists a moment before its kinds are served. A Configuration or an earlier command may have made it.
        with suppress(KindNotServed, Forbidden):
            for xrd in (await self.client.list(XRD)).items:
                if (
                    apply_errors.defines(xrd, gvk)
                    and _serves(xrd, gvk)
                    and not (_is_invalid(xrd) or is_deleting(xrd))
                ):
                    progress = progress_of(xrd, await self.client.resource(XRD))
                    return f"{Ref.of(xrd)}: {progress.message or progress.state}"
        # A provider that became healthy during the loop above has created its definitions by now.
        return str(Ref.of(mrd)) if (mrd := await self._activate_definition(gvk)) else ""


def _serves(definition: Obj, gvk: GVK) -> bool:
    return gvk.version in served_versions(definition)


def _is_invalid(obj: Obj) -> bool:
    conditions = [find_condition(obj, type_) or {} for type_ in ("Established", "Installed")]
    return any(
        each.get("reason") in INVALID and each.get("observedGeneration") == obj["metadata"]["generation"]
        for each in conditions
    )


def as_sent(obj: Obj, ref: Ref) -> Obj:
    """Return the object without the metadata that the server sets, so that `kubectl get` output can be applied."""
    dropped = (*SET_BY_SERVER, "namespace")
    metadata = {key: value for key, value in obj["metadata"].items() if key not in dropped}
    return obj | {"metadata": metadata | ({"namespace": ref.namespace} if ref.namespace else {})}
