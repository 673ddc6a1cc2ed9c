"""Compares many managed resources with the cloud, and adds what it finds to a report."""

from collections.abc import Callable, Sequence
from typing import Any

from sailplane.api.errors import ApiError
from sailplane.api.objects import GVK, Obj, Ref, dig, is_deleting
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.kube.client import Client
from sailplane.managed.contract import ManagedKind
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle.stages import StageFailed
from sailplane.managed.provider_configs.reference import config_of
from sailplane.workflows.concurrency import for_each
from sailplane.workflows.drift.inspection import Inspector
from sailplane.workflows.drift.reader import ObjectReader
from sailplane.workflows.drift.results import Finding, Repair, Report
from sailplane.workflows.drift.verdicts import judge
from sailplane.workflows.objects.tree import get_if_exists
from sailplane.workflows.plan.results import Caveat
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster

_FOREIGN = "Its provider is not built in, so only that provider can read it."
_PROGRESS_STEP = 500


class Comparison:
    def __init__(self, client: Client, cluster: SimulatedCluster, home: str, report: Report) -> None:
        self._client = client
        self._cluster = cluster
        self._home = home
        self._report = report
        self._kinds = ManagedKinds()
        self._known: dict[GVK, ManagedKind | None] = {}

    async def run(self, objects: Sequence[Obj], say: Callable[[str], None]) -> None:
        for gvk in {GVK.of(each) for each in objects}:
            provider = self._cluster.catalog.provider(str(gvk))
            kind = self._known[gvk] = await provider.managed_kind(gvk.group, gvk.kind) if provider else None
            if kind:
                self._kinds.add(kind)
        done = 0

        async def compare(obj: Obj) -> None:
            nonlocal done
            await self._compare(obj)
            if (done := done + 1) % _PROGRESS_STEP == 0:
                say(f"Read {done:,} of {len(objects):,} managed resources.")

        # Each ProviderConfig may need its own plugin process. In this order, only a few are in use at a time.
        await for_each(sorted(objects, key=config_of), compare)
        self._report.resources.sort(key=lambda each: (each.kind, each.namespace, each.name, each.api_version))
        self._report.deleting.sort()

    async def _compare(self, listed: Obj) -> None:
        ref, report = Ref.of(listed), self._report
        if (kind := self._known[ref.gvk]) is None:
            report.unknown.append(Caveat(str(ref), _FOREIGN))
            return
        ref = ref._replace(gvk=kind.gvk)
        try:
            obj = await self._cluster.stored(ref)
            verdict = obj and await self._verdict(obj, kind)
            # The listing may be minutes old by now. An object that was edited or deleted since would look like drift.
            if verdict and _version(latest := await get_if_exists(self._client, ref)) != _version(obj):
                verdict = (obj := latest) and await self._verdict(obj, kind)
        except ApiError as error:
            report.unknown.append(Caveat(str(ref), str(error)))
            return
        if obj and is_deleting(obj):
            report.deleting.append(str(ref))
        elif isinstance(verdict, Caveat):
            report.unknown.append(verdict)
        elif obj:
            report.checked += 1
            report.resources += [verdict] if isinstance(verdict, Finding) else []

    async def _verdict(self, obj: Obj, kind: ManagedKind) -> Finding | Caveat | None:
        if is_deleting(obj):
            return None
        reader = ObjectReader(self._cluster)
        try:
            verdict = judge(await Inspector(kind, self._kinds, reader, self._home).inspect(obj))
        except (StageFailed, SailplaneError) as error:
            verdict = Caveat(str(Ref.of(obj)), str(error))
        if isinstance(verdict, Caveat):
            return Caveat(verdict.subject, reader.redactor(verdict.reason))
        return verdict and _redacted(verdict, reader.redactor)


def _version(obj: Obj | None) -> object:
    return obj and (dig(obj, "metadata", "uid"), dig(obj, "metadata", "resourceVersion"))


def _redacted(finding: Finding, redact: Redactor) -> Finding:
    def value(given: Any) -> Any:
        if isinstance(given, dict):
            return {key: value(item) for key, item in given.items()}
        if isinstance(given, list):
            return list(map(value, given))
        return redact(given) if isinstance(given, str) else given

    def repair(given: Repair) -> Repair:
        return Repair(given.expected, given.reason, redact(given.message))

    finding.repair = finding.repair and repair(finding.repair)
    for each in finding.fields:
        each.actual, each.wanted, each.repair = value(each.actual), value(each.wanted), repair(each.repair)
    return finding
