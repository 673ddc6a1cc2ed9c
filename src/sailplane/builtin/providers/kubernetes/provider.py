"""provider-kubernetes' kinds."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from sailplane.api.objects import Obj
from sailplane.api.reads import Reader
from sailplane.builtin.providers.clusters import CONFIG, Clusters
from sailplane.builtin.providers.kubernetes import api
from sailplane.builtin.providers.kubernetes.external import ObjectExternal
from sailplane.builtin.providers.kubernetes.reference_finalizers import finalizer_removals
from sailplane.managed.contract import External, ManagedKind
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.static_provider import FunctionConnector, StaticProvider, anonymous_account
from sailplane.sandbox.pool import Limits, Sandbox


class KubernetesProvider(StaticProvider):
    def __init__(self, settings: ProviderSettings) -> None:
        super().__init__(settings)
        self._clusters = Clusters("provider-kubernetes", api.GROUPS, settings)
        self._sandbox = Sandbox(Limits(), lambda: Path(__file__).parent)
        self.crds = [*api.GROUPS.definitions(CONFIG, "kubernetes"), *map(api.definition, api.KINDS)]
        self.kinds = [
            ManagedKind(
                gvk,
                FunctionConnector(self._connect),
                named_by_user=True,
                parameters=["manifest"],
                own_links=api.links,
                release_writes=finalizer_removals,
            )
            for gvk in api.KINDS.values()
        ]

    def convert(self, obj: Obj, api_version: str) -> Obj:
        return api.convert(obj, api_version)

    async def close(self) -> None:
        await self._clusters.close()
        await self._sandbox.close()

    @asynccontextmanager
    async def _connect(self, obj: Obj, reader: Reader) -> AsyncIterator[External]:
        async with self._clusters.client(obj, reader) as client:
            yield ObjectExternal(client, reader, self._sandbox, anonymous_account(self.settings))
