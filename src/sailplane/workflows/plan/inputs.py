"""Checks the files' objects, and writes them to the simulated cluster."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import CONFIGURATION, PROVIDER
from sailplane.api.objects import Identity, Ref
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects import apply, apply_errors
from sailplane.workflows.objects.field_managers import GITOPS, KUBECTL
from sailplane.workflows.objects.readiness import RECONCILED
from sailplane.workflows.plan import deletion, trust
from sailplane.workflows.plan.results import Caveat, Prediction
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.schemas.catalog import crds_from
from sailplane.workflows.schemas.checking import problems_in


@dataclass(slots=True)
class Inputs:
    _cluster: SimulatedCluster
    _client: Client
    _settings: PlanSettings
    _caveats: list[Caveat]

    async def apply(self, manifests: Sequence[Manifest]) -> list[Entry]:
        """Return the entries that the plan starts from."""
        cluster = self._cluster
        providers = [each.obj for each in manifests if str(each.gvk) == str(PROVIDER)]
        left_out = await cluster.learn_providers(providers, runs_any=self._settings.trusts_files)
        reason = f"Only the files install it, so it is not run, and its kinds are not known. {trust.HINT}."
        if not self._settings.delete:
            self._caveats += [Caveat(str(Ref.of(each)), reason) for each in left_out]
        entries = await self._apply_manifests(manifests)
        for entry in entries:
            if str(entry.ref.gvk) == str(CONFIGURATION) and entry.written not in (None, entry.live):
                reason = "What the package holds is not followed. Plan its files."
                self._caveats.append(Caveat(str(entry.ref), reason))
        return entries

    async def amend(self, predictions: dict[Identity, Prediction]) -> None:
        """Add what is known of the files' packages and definitions to the finished predictions."""

    async def _apply_manifests(self, manifests: Sequence[Manifest]) -> list[Entry]:
        for manifest in () if self._settings.delete else manifests:
            if apply.defines_kinds(manifest.gvk):
                await self._check(manifest)
                try:
                    self._cluster.catalog.add(crds_from(manifest.obj))
                except SailplaneError as error:
                    raise manifest.error(str(error), "spec") from None
        has_packages = any(each.gvk.group == PROVIDER.group for each in manifests)
        taken = await asyncio.gather(
            *(self._apply_manifest(each, has_packages) for each in manifests), return_exceptions=True
        )
        if errors := [each for each in taken if isinstance(each, BaseException)]:
            if unexpected := [each for each in errors if not isinstance(each, SailplaneError)]:
                raise unexpected[0]
            raise SailplaneError("\nerror: ".join(dict.fromkeys(map(str, errors))))
        return [each for each in taken if isinstance(each, Entry)]

    async def _apply_manifest(self, manifest: Manifest, has_packages: bool) -> Entry | None:
        cluster = self._cluster
        try:
            ref = apply.ref_for(manifest, await cluster.resource(manifest.gvk), self._settings.namespace)
            if self._settings.delete:
                await deletion.delete(cluster, ref)
                return await cluster.entry(ref)
            await self._check(manifest)
            is_reconciled = RECONCILED.intersection((await cluster.resource(manifest.gvk)).categories)
            other_appliers = (*KUBECTL, *GITOPS) if is_reconciled else ()
            sent = apply.as_sent(manifest.obj, ref)
            return await cluster.apply(sent, apply.MANAGER, other_appliers=other_appliers)
        except KindNotServed:
            if self._settings.delete:
                return None
            if not has_packages:
                raise await apply_errors.unknown_kind(manifest, self._client) from None
            problem = "Its kind may come with a package that is not installed yet."
        except Forbidden as error:
            problem = str(error)
        self._caveats += [Caveat(str(Ref.of(manifest.obj)), problem)] if problem else []
        return None

    async def _check(self, manifest: Manifest) -> None:
        schema = await self._cluster.schema(manifest.gvk)
        is_custom = await self._cluster.crd(manifest.gvk) is not None
        stored = is_custom and await self._cluster.stored(
            apply.ref_for(manifest, await self._cluster.resource(manifest.gvk), self._settings.namespace)
        )
        # A partial check skips required fields: a live object may have them from other managers, and the schemas of
        # Kubernetes' own kinds require more than the API server does.
        found = problems_in(manifest.obj, schema, is_partial=bool(stored) or not is_custom) if schema else []
        if errors := [str(manifest.error(each.message, *each.path)) for each in found if not each.is_warning]:
            raise SailplaneError("\nerror: ".join(errors))
