"""AWS resources of one kind, by their IDs or as the plugin lists them."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from sailplane.api.objects import dig
from sailplane.api.reads import Reader
from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.table import Builtins, catalog_provider
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.managed.contract import Desired, SavedState
from sailplane.managed.provider import ProviderSettings
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.external import TerraformExternal
from sailplane.workflows.cluster import choose_cluster, cloud_access
from sailplane.workflows.explain import find_kind
from sailplane.workflows.importing.manifests import Found
from sailplane.workflows.plan.live import LiveCluster
from sailplane.workflows.plan.simulated_cluster import ClusterView, SimulatedCluster
from sailplane.workflows.render.offline import OfflineReader

_OUR_TAGS = ("crossplane-kind", "crossplane-name", "crossplane-providerconfig", "sailplane-uid")


def kind_called(subject: str, namespaced: bool) -> Kind:
    found = find_kind(subject)
    return found if found.namespaced == namespaced else catalog.twin(found) or found


@asynccontextmanager
async def access(
    aws_profile: str | None, kubeconfig: Path | None, context: str | None, folder: Path | None
) -> AsyncIterator[tuple[Reader, ProviderSettings]]:
    """With a profile, no cluster is needed. Without, the cluster's ProviderConfig says how to log in."""
    if aws_profile:
        yield OfflineReader([]), cloud_access(None, {"aws": aws_profile})
        return
    cluster = choose_cluster(kubeconfig, context, folder)
    settings = cloud_access(cluster, {})
    async with Client(cluster) as client:
        yield ClusterView(SimulatedCluster(LiveCluster(client), Builtins(settings))), settings


async def from_cloud(
    kind: Kind,
    ids: Sequence[str],
    region: str,
    config: str,
    reader: Reader,
    settings: ProviderSettings,
    skip: Callable[[str], None],
) -> AsyncIterator[Found]:
    """With no IDs, all of them."""
    is_regional = bool(kind.row.fields["region"].terraform)
    if is_regional and not region:
        raise SailplaneError(f"say where to look for each {kind.kind}, with --region")
    given = {"region": region} if is_regional else {}
    metadata = {"name": "import", "namespace": "default" * kind.namespaced}
    probe = {"metadata": metadata, "spec": {"forProvider": given, "providerConfigRef": {"name": config}}}
    desired, provider = Desired(probe, given, "", SavedState()), catalog_provider("aws", settings)
    try:
        async with provider.connect(kind, probe, reader, to_list=not ids) as external:
            if not isinstance(external, TerraformExternal):
                raise SailplaneError(f"a {kind.kind} has nothing in AWS")
            states = (
                [await external.fetch(replace(desired, external_name=each)) for each in ids]
                if ids
                else [*await external.list_all(desired)]
            )
            for index, values in enumerate(states):
                if values is None:
                    skip(f"{ids[index]}: there is no such {kind.kind}")
                elif not ids and (owner := dig(values, "tags", "crossplane-name")):
                    skip(f"{values.get('id')}: its tags say that the object {owner} manages it already")
                else:
                    facts, parameters = await external.describe(desired, values)
                    tags = {
                        key: value
                        for key, value in (values.get("tags") or {}).items()
                        if key not in _OUR_TAGS
                    }
                    yield Found(
                        kind,
                        tags.get("Name") or facts.external_name,
                        facts,
                        parameters | ({"tags": tags} if tags else {}),
                    )
    finally:
        await provider.close()
