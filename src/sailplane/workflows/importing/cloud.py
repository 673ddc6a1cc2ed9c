"""Reads the resources of one kind from their cloud or service: by their IDs, or all that the plugin lists."""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from sailplane.api.objects import Obj
from sailplane.api.reads import Reader
from sailplane.builtin.providers.catalog.provider import CatalogProvider
from sailplane.builtin.providers.import_rules import IMPORT_RULES, ImportRule
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.kube.config import ClusterConfig
from sailplane.managed.contract import Desired, ManagedKind, SavedState
from sailplane.managed.provider import ProviderSettings
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.plugin.values import Values
from sailplane.workflows.cluster import cloud_access
from sailplane.workflows.explain.from_crd import example_of, schema_at
from sailplane.workflows.importing.manifests import Found
from sailplane.workflows.importing.names import own_name
from sailplane.workflows.kind_search import BuiltinKind
from sailplane.workflows.live_reader import LiveReader
from sailplane.workflows.render.offline import OfflineReader

_WHOLE_ID = "Give the whole ID, with all of its path"
_SET_LOCATION = re.compile(r"Set spec\.forProvider\.(region|zone)$")


@asynccontextmanager
async def access(
    kind: BuiltinKind, profiles: Mapping[str, str | None], choose_cluster: Callable[[], ClusterConfig]
) -> AsyncIterator[tuple[Reader, ProviderSettings]]:
    """Yield a Reader for ProviderConfigs, and the provider's settings. With a profile, no cluster is needed."""
    if profiles.get(kind.family.cloud):
        yield OfflineReader([]), cloud_access(None, profiles)
        return
    if kind.family.cloud and (other := next((name for name in profiles if profiles[name]), None)):
        raise SailplaneError(
            f"--{other}-profile cannot read a {kind.gvk}. For that cloud's kind, write {kind.gvk.kind}.{other}"
        )
    cluster = choose_cluster()
    async with Client(cluster) as client:
        # With these settings, the source InjectedIdentity means the user's own access to the cluster.
        yield LiveReader(client), replace(cloud_access(cluster, {}), home=client, has_own_pod=True)


async def _fetch(external: TerraformExternal, desired: Desired) -> Values | None:
    try:
        return await external.fetch(desired)
    except SailplaneError as error:
        # A family's cures are for manifests, and an import has none in which to set a location.
        problem, found = _SET_LOCATION.subn(_WHOLE_ID, str(error))
        if found:
            raise SailplaneError(f"{desired.external_name}: {problem}") from None
        raise


@dataclass(frozen=True, slots=True)
class CloudImport:
    kind: BuiltinKind
    ids: Sequence[str]
    """Empty to import every resource of the kind."""
    namespace: str
    location: str
    provider_config: str
    skip: Callable[[str], None]

    @property
    def rule(self) -> ImportRule:
        return IMPORT_RULES.get(self.kind.family.name, ImportRule())

    def check(self) -> None:
        """Raise if the import cannot work. This needs neither a cluster nor credentials."""
        kind, row, cloud = self.kind.gvk.kind, self.kind.row, self.kind.cloud
        refusal = self.rule.refusal if self.kind.offer.is_managed else "it is not a managed resource"
        if cloud and row and not row.row.terraform_type:
            refusal = f"it has nothing in {cloud.title}"
        if refusal:
            hint = f"Write its manifest instead; see `sailplane explain {self.kind.gvk}`"
            raise SailplaneError(f"a {kind} cannot be imported: {refusal}. {hint}")
        is_namespaced = self.kind.offer.summary["spec"]["scope"] == "Namespaced"
        if self.namespace and not is_namespaced:
            raise SailplaneError(f"there is no namespaced {kind}. Leave out --namespace")
        if is_namespaced and not self.namespace:
            raise SailplaneError(f"{self.kind.gvk} is namespaced. Say where its objects go, with --namespace")
        if not (self.ids or row):
            raise SailplaneError(f"the provider cannot list each {kind}. Give the IDs in place of --all")
        if cloud and cloud.location and row and cloud.needs_location(row) and not self.location:
            raise SailplaneError(f"say where to look for each {kind}, with --{cloud.location.field}")
        if self.location and cloud and self.kind.family.cloud and not cloud.location:
            raise SailplaneError(f"--region has no effect in {cloud.title}. Leave it out. {_WHOLE_ID}")

    async def read(self, reader: Reader, settings: ProviderSettings) -> list[Found]:
        builtins, gvk = Builtins(settings), self.kind.gvk
        try:
            provider = builtins.provider(self.kind.family)
            if isinstance(provider, CatalogProvider) and self.kind.row:
                return [each async for each in self._through_plugin(provider, self.kind.row, reader)]
            managed = await provider.managed_kind(gvk.group, gvk.kind)
            assert managed
            return [each for id_ in self.ids if (each := await self._observe(managed, id_, reader))]
        finally:
            await builtins.close()

    def _desired(self, parameters: Obj) -> Desired:
        """Return a stand-in for the managed resource, since a provider reads only on behalf of an object."""
        gvk, metadata = self.kind.gvk, {"name": "import", "namespace": self.namespace, "uid": ""}
        spec = {"forProvider": parameters, "providerConfigRef": {"name": self.provider_config}}
        obj = {"apiVersion": gvk.api_version, "kind": gvk.kind, "metadata": metadata, "spec": spec}
        return Desired(obj, parameters, "", SavedState())

    async def _through_plugin(
        self, provider: CatalogProvider, kind: Kind, reader: Reader
    ) -> AsyncIterator[Found]:
        cloud, ids = provider.family, self.ids
        desired = self._desired(
            {cloud.location.field: self.location} if cloud.location and cloud.needs_location(kind) else {}
        )
        async with provider.connect(kind, desired.obj, reader, to_list=not ids) as external:
            assert isinstance(external, TerraformExternal)
            states = [await _fetch(external, replace(desired, external_name=each)) for each in ids]
            for index, values in enumerate(states if ids else await external.list_all(desired)):
                if values is None:
                    self.skip(f"{ids[index]}: there is no such {kind.kind}")
                elif not ids and (owner := cloud.owner_name(values)):
                    self.skip(f"{values.get('id')}: its tags say that the object {owner} manages it already")
                else:
                    state, parameters = await external.describe(desired, values)
                    described = replace(desired, parameters=parameters, external_name=state.external_name)
                    parameters |= await external.zeros_to_keep(described, values)
                    name, more = cloud.imported(values)
                    yield Found.of_row(kind, cloud, name or own_name(kind, state), state, parameters | more)

    async def _observe(self, managed: ManagedKind, id_: str, reader: Reader) -> Found | None:
        name, given = self.rule.parse_id(id_)
        schema = schema_at(self.kind.offer.summary, "spec", "forProvider")
        # A provider decodes the whole spec even to observe, so the required fields get placeholders.
        desired = replace(self._desired(example_of(schema) | given), external_name=name, compare=False)
        async with managed.connector.connect(desired.obj, reader) as external:
            found = await external.observe(desired) if name else None
        if found is None:
            self.skip(f"{id_}: there is no such {managed.gvk.kind}")
            return None
        observed = given | self.rule.parameters(found.state.at_provider)
        parameters = {key: value for key, value in observed.items() if key in schema["properties"]}
        return Found(managed.gvk, managed.references, name, found.state, parameters)
