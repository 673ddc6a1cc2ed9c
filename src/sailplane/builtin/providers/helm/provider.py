"""provider-helm's kinds."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sailplane.api.objects import GVK, Obj
from sailplane.api.reads import Reader
from sailplane.api.schemas.crds import column
from sailplane.builtin.providers.clusters import CONFIG, DETAIL, Clusters
from sailplane.builtin.providers.helm.chart_login import ChartLogins
from sailplane.builtin.providers.helm.cli import HELM
from sailplane.builtin.providers.helm.external import ReleaseExternal
from sailplane.builtin.providers.helm.values import VALUE_SOURCES
from sailplane.builtin.registry_logins import RegistryLogins
from sailplane.managed import crd_parts as parts
from sailplane.managed.contract import External, ManagedKind, SecretInput
from sailplane.managed.crd_parts import BOOLEAN, INTEGER, STRING, list_of, record
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import Groups
from sailplane.managed.static_provider import FunctionConnector, StaticProvider, anonymous_account
from sailplane.programs import downloads

_GROUPS = Groups("helm.crossplane.io", "helm.m.crossplane.io", "v1beta1")
_SWITCHES = (
    "insecureSkipTLSVerify",
    "plainHTTP",
    "skipCRDs",
    "skipCreateNamespace",
    "ssaForceConflicts",
    "takeOwnership",
    "wait",
)


class HelmProvider(StaticProvider):
    def __init__(self, settings: ProviderSettings) -> None:
        super().__init__(settings)
        self._clusters = Clusters("provider-helm", _GROUPS, settings)
        self._cloud_logins = RegistryLogins(settings)
        self.crds = [*_GROUPS.definitions(CONFIG, "helm"), *map(_definition, _GROUPS.scopes)]
        gvks = [GVK(_GROUPS.of(namespaced), _GROUPS.version, "Release") for namespaced in _GROUPS.scopes]
        self.kinds = [
            ManagedKind(
                gvk,
                FunctionConnector(self._connect),
                secret_inputs=[SecretInput(("chart", "pullSecretRef"))],
                sensitive=[("values",), ("set", "*", "value")],
                value_sources=VALUE_SOURCES,
                blocks=[("chart",)],
                named_by_user=True,
                equivalent_kinds=[twin],
                parameters=list(_parameters(False)),
            )
            for gvk, twin in (gvks, gvks[::-1])
        ]

    async def prepare(self) -> str:
        await downloads.fetch(HELM)
        return f"helm {HELM.version}"

    async def close(self) -> None:
        await self._clusters.close()
        await self._cloud_logins.close()

    @asynccontextmanager
    async def _connect(self, obj: Obj, reader: Reader) -> AsyncIterator[External]:
        async with self._clusters.client(obj, reader) as client:
            namespace = _GROUPS.config_ref(obj).namespace
            is_trusted = namespace in self.settings.trusted_namespaces
            logins = ChartLogins(self._cloud_logins, "" if is_trusted else namespace)
            yield ReleaseExternal(client, reader, anonymous_account(self.settings), logins)


def _parameters(namespaced: bool) -> Obj:
    named = parts.secret(namespaced)
    key = named | {"properties": named["properties"] | {"key": STRING, "optional": BOOLEAN}}
    source = record({"configMapKeyRef": key, "secretKeyRef": key})
    chart = dict.fromkeys(("name", "repository", "version", "url", "digest"), STRING) | {
        "pullSecretRef": named
    }
    return {
        "chart": record(chart),
        "namespace": STRING,
        "values": parts.ANY_OBJECT,
        "valuesFrom": list_of(source),
        "set": list_of(record({"name": STRING, "value": STRING, "valueFrom": source}, "name")),
        "patchesFrom": list_of(source),
        "waitTimeout": STRING,
        "maxHistory": INTEGER | {"default": 20},
        **dict.fromkeys(_SWITCHES, BOOLEAN),
    }


def _definition(namespaced: bool) -> Obj:
    spec = {
        "forProvider": record(_parameters(namespaced), "chart", *(() if namespaced else ("namespace",))),
        "connectionDetails": list_of(record(DETAIL | {"skipPartOfReleaseCheck": BOOLEAN})),
        "rollbackLimit": INTEGER,
    }
    texts = ("state", "releaseDescription", "version", "digest", "firstDeployed")
    observed = record({"revision": INTEGER, "ownershipTaken": BOOLEAN, **dict.fromkeys(texts, STRING)})
    synced, ready, _, age = parts.MANAGED_COLUMNS
    columns = [
        column("CHART", ".spec.forProvider.chart.name"),
        column("VERSION", ".status.atProvider.version"),
        synced,
        ready,
        column("STATE", ".status.atProvider.state"),
        column("REVISION", ".status.atProvider.revision"),
        column("DESCRIPTION", ".status.atProvider.releaseDescription"),
        age,
    ]
    gvk = GVK(_GROUPS.of(namespaced), _GROUPS.version, "Release")
    return parts.managed_crd(gvk, "helm", spec, observed, columns, namespaced=namespaced, holds_data=True)
