"""Checks the files' objects, writes them to the simulated cluster, and follows their packages and definitions."""

import asyncio
from collections.abc import Sequence

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import COMPOSITION, PROVIDER, SERVICE_ACCOUNT
from sailplane.api.objects import NAMESPACE, SECRET, Identity, Key, Ref, name_of
from sailplane.api.refusals import missing_namespace
from sailplane.errors import SailplaneError
from sailplane.formats.unknown import is_unknown
from sailplane.kube.client import Client
from sailplane.packages.types import MANAGER as PACKAGE_MANAGER
from sailplane.workflows.manifests import Manifest, of_kind
from sailplane.workflows.objects import apply, apply_errors
from sailplane.workflows.objects.field_managers import GITOPS, KUBECTL
from sailplane.workflows.objects.readiness import RECONCILED
from sailplane.workflows.plan import deletion
from sailplane.workflows.plan.definitions import Definitions, is_definition
from sailplane.workflows.plan.findings import Findings
from sailplane.workflows.plan.packages.follow import Packages
from sailplane.workflows.plan.results import Caveat, Prediction
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.plan.stored_objects import StoredObjects
from sailplane.workflows.plan.validation import refusals_of
from sailplane.workflows.schemas.checking import Problem, problems_in
from sailplane.workflows.schemas.object_names import faults_in_names

_READ_BY_PACKAGES = (SECRET, SERVICE_ACCOUNT, COMPOSITION)


class Inputs:
    def __init__(
        self, cluster: SimulatedCluster, client: Client, settings: PlanSettings, caveats: list[Caveat]
    ) -> None:
        self._cluster = cluster
        self._client = client
        self._settings = settings
        self._caveats = caveats
        self._findings = Findings()
        self._stored = StoredObjects(cluster, self._findings)
        self._definitions = Definitions(cluster, self._findings, self._stored)
        self._packages = Packages(cluster, settings, self._findings, self._stored)
        self._manifests: dict[Entry, Manifest] = {}
        self._new_namespaces: set[str] = set()

    async def apply(self, manifests: Sequence[Manifest]) -> list[Entry]:
        """Return the entries that the plan starts from."""
        self._new_namespaces = {name_of(each.obj) for each in of_kind(manifests, NAMESPACE)}
        providers = [each.obj for each in of_kind(manifests, PROVIDER)]
        await self._cluster.learn_providers(providers, runs_any=self._settings.trusts_files)
        if self._settings.delete:
            deleted = await self._apply_all(manifests)
            await self._packages.note_needed(deleted)
            return deleted
        entries = await self._apply_all([each for each in manifests if _comes_first(each)])
        entries += await self._packages.follow(entries)
        for entry in filter(is_definition, dict.fromkeys(entries)):
            entries += await self._follow_definition(entry)
        entries += await self._apply_all([each for each in manifests if not _comes_first(each)])
        return list(dict.fromkeys(entries))

    async def amend(self, predictions: dict[Identity, Prediction]) -> None:
        """Add what is known of the files' packages and definitions to the finished predictions."""
        self._stored.judge_misfits()
        self._definitions.note_connection_keys()
        self._packages.note_waiting(predictions)
        await self._note_missing_namespaces()
        self._findings.add_to(predictions)

    async def _note_missing_namespaces(self) -> None:
        """This comes last, since any pipeline of the plan may compose the namespace that another one needs."""
        for entry in list(self._cluster.entries.values()):
            is_new = entry.written and not entry.live
            if is_new and entry.is_shown and await self._lacks_namespace(entry.ref):
                self._findings[entry].notes.append(
                    f"It has to wait: {missing_namespace(entry.ref.namespace)}"
                )

    async def _lacks_namespace(self, ref: Ref) -> bool:
        if not ref.namespace or ref.namespace in self._new_namespaces or is_unknown(ref.namespace):
            return False
        try:
            return await self._cluster.get(NAMESPACE, Key("", ref.namespace)) is None
        except Forbidden:  # Someone who plans within a namespace often may not read the Namespace itself.
            return False

    async def _follow_definition(self, entry: Entry) -> list[Entry]:
        try:
            return await self._definitions.follow(entry)
        except SailplaneError as error:
            if manifest := self._manifests.get(entry):
                raise manifest.error(str(error), "spec") from None
            raise

    async def _apply_all(self, manifests: Sequence[Manifest]) -> list[Entry]:
        taken = await asyncio.gather(*map(self._apply_manifest, manifests), return_exceptions=True)
        if errors := [each for each in taken if isinstance(each, BaseException)]:
            if unexpected := [each for each in errors if not isinstance(each, SailplaneError)]:
                raise unexpected[0]
            raise SailplaneError("\nerror: ".join(dict.fromkeys(map(str, errors))))
        return [each for each in taken if isinstance(each, Entry)]

    async def _apply_manifest(self, manifest: Manifest) -> Entry | None:
        cluster = self._cluster
        try:
            resource = await cluster.resource(manifest.gvk)
            ref = apply.ref_for(manifest, resource, self._settings.namespace)
            if self._settings.delete:
                await deletion.delete(cluster, ref)
                return await cluster.entry(ref)
            await self._check(manifest, ref)
            appliers = KUBECTL if self._settings.is_for_apply else (*KUBECTL, *GITOPS)
            other_appliers: Sequence[str] = appliers if RECONCILED.intersection(resource.categories) else ()
            if Identity.of(ref) in self._settings.project_objects and ref.gvk.group != PROVIDER.group:
                other_appliers = (PACKAGE_MANAGER,)
            entry = await cluster.apply(
                apply.as_sent(manifest.obj, ref), apply.MANAGER, other_appliers=other_appliers
            )
            if entry.live:
                _raise_for(manifest, await refusals_of(cluster, entry, manifest.gvk))
            elif await self._lacks_namespace(ref):
                raise manifest.error(missing_namespace(ref.namespace), "metadata", "namespace")
            self._manifests[entry] = manifest
            return entry
        except KindNotServed as error:
            if self._settings.delete:
                return None
            if self._cluster.defines(manifest.gvk):
                raise manifest.error(str(error), "apiVersion") from None
            if self._packages.are_known:
                raise await apply_errors.unknown_kind(manifest, self._client) from None
            problem = "Its kind may come with a package that is not installed yet."
        except Forbidden as error:
            problem = str(error)
            self._packages.are_known &= manifest.gvk.group != PROVIDER.group
        self._caveats.append(Caveat(str(Ref.of(manifest.obj)), problem))
        return None

    async def _check(self, manifest: Manifest, ref: Ref) -> None:
        _raise_for(manifest, [Problem(*each) for each in faults_in_names(manifest.obj)])
        schema = await self._cluster.schema(manifest.gvk)
        is_custom = await self._cluster.crd(manifest.gvk) is not None
        stored = await self._cluster.stored(ref) if is_custom else None
        # A partial check skips required fields: a live object may have them from other managers, and the schemas of
        # Kubernetes' own kinds require more than the API server does.
        is_partial = bool(stored) or not is_custom
        if schema:
            _raise_for(manifest, problems_in(manifest.obj, schema, is_partial=is_partial, old=stored))


def _comes_first(manifest: Manifest) -> bool:
    """Whether the object defines kinds, or may be read or written by a package that does."""
    return apply.defines_kinds(manifest.gvk) or manifest.gvk in _READ_BY_PACKAGES


def _raise_for(manifest: Manifest, problems: list[Problem]) -> None:
    if errors := [str(manifest.error(each.message, *each.path)) for each in problems if not each.is_warning]:
        raise SailplaneError("\nerror: ".join(errors))
