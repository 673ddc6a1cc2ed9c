"""The catalog provider, with a made-up cloud that supplies only what a family must."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import msgspec
import pytest

from sailplane.builtin import table
from sailplane.builtin.providers.catalog import provider as provider_module
from sailplane.builtin.providers.catalog.family import CatalogFamily, PluginFile, PluginRequest
from sailplane.builtin.providers.catalog.kinds import FileCatalog
from sailplane.errors import SailplaneError
from sailplane.managed.provider import CloudSettings, ProviderSettings
from sailplane.managed.provider_configs.configs import Groups
from sailplane.terraform.catalog.behaviour import Behaviour
from sailplane.terraform.catalog.rows import Kind, ReferenceSpec, Row, Version
from sailplane.terraform.plugin.pool import PluginConfig
from tests.support.reader import Snapshot

GROUPS = Groups("acme.upbound.io", "acme.m.upbound.io", "v1beta1")
DISK = {"metadata": {"name": "scratch"}, "spec": {}}


class AcmeFamily(CatalogFamily):
    name, title = "acme", "Acme"

    def __init__(self, settings, schemas):
        super().__init__(settings, schemas)
        self.forgotten = []

    async def fetch_plugin(self):
        await asyncio.sleep(0)
        return PluginFile(Path("plugin"), "terraform-provider-acme 1.0.0", "acme-1.0.0")

    def config_crds(self):
        return GROUPS.definitions({"type": "object"}, self.name)

    @asynccontextmanager
    async def connect(self, kind, obj, reader, *, to_list):
        yield PluginRequest(
            GROUPS.config_ref(obj),
            PluginConfig({"project": "kiln"}),
            lambda plugin: f"the external of a {kind.kind}",
            on_failure=lambda error: SailplaneError(f"{error}. Log in again"),
        )

    def forget(self, provider_config):
        self.forgotten.append(provider_config)


class Pool:
    def __init__(self, *_, **__):
        self.leases, self.forgotten, self.failure = [], [], None
        self.rehearse, self.close = AsyncMock(), AsyncMock()

    @asynccontextmanager
    async def lease(self, owner, config, subject, **_):
        if self.failure:
            raise self.failure
        self.leases.append((owner.name, config.values, subject))
        yield Mock()

    def forget(self, owner):
        self.forgotten.append(owner)


def write_service(folder, service, *kinds):
    lines = []
    for name, links in kinds:
        row = Row(f"acme_{name.lower()}", {})
        kind = Kind(name, GROUPS.of(False, service), f"{name.lower()}s", "v1", (Version("v1"),), row, links)
        lines += [kind, {"group": GROUPS.of(True, service), "namespaced": True}]
    (folder / f"{service}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))


@pytest.fixture(autouse=True)
def catalog(tmp_path, monkeypatch):
    to_disk = ReferenceSpec(
        "disk", "diskRef", "diskSelector", "compute.acme.upbound.io/v1", "Disk", "status.atProvider.id"
    )
    write_service(tmp_path, "compute", ("Machine", (to_disk,)), ("Disk", ()))
    write_service(tmp_path, "dns", ("Zone", ()))
    catalog = FileCatalog(GROUPS, tmp_path, lambda: {"acme_disk": Behaviour(read_seconds=300)})
    monkeypatch.setattr(AcmeFamily, "catalog", catalog, raising=False)
    row = table.Family("acme", f"{__name__}:AcmeFamily", is_catalog=True, is_upbound=True)
    monkeypatch.setattr(table, "FAMILIES", (*table.FAMILIES, row))
    return catalog


@pytest.fixture
def pools(monkeypatch):
    made = []
    monkeypatch.setattr(provider_module.SchemaCache, "open", AsyncMock())
    monkeypatch.setattr(provider_module, "PluginPool", lambda *_, **__: made.append(Pool()) or made[-1])
    return made


@pytest.fixture
async def provider(pools):
    provider = table.catalog_provider("acme")
    yield provider
    await provider.close()


def test_a_kind_is_not_confused_with_an_earlier_kind_that_refers_to_it(catalog):
    assert catalog.find("compute.acme.upbound.io", "Disk").kind == "Disk"


def test_a_namespaced_kind_inherits_the_row_and_the_behaviour_of_its_twin(catalog):
    disk = catalog.kind_for("acme_disk", namespaced=True)
    assert (disk.group, disk.row.behaviour.read_seconds) == ("compute.acme.m.upbound.io", 300)
    assert catalog.twin(disk) == catalog.find("compute.acme.upbound.io", "Disk")


@pytest.mark.parametrize(
    "group", ["dns.acme.upbound.io", "compute.other.upbound.io", "../compute.acme.upbound.io"]
)
def test_a_kind_is_found_only_in_its_own_group(catalog, group):
    assert catalog.find(group, "Disk") is None


@pytest.mark.parametrize(
    ("image", "kinds"),
    [
        ("upbound/provider-family-acme:v1", {"ProviderConfig", "ClusterProviderConfig"}),
        ("xpkg.upbound.io/upbound/provider-acme-dns:v1", {"Zone"}),
        ("upbound/provider-acme:v1", {"ProviderConfig", "ClusterProviderConfig", "Disk", "Machine", "Zone"}),
    ],
)
async def test_one_row_of_the_table_serves_all_packages_without_the_plugin(pools, image, kinds):
    package = table.provider_package_for(image)
    offers = await table.Builtins(ProviderSettings()).provider(package.family).offers(package.name)
    assert {offer.summary["spec"]["names"]["kind"] for offer in offers} == kinds
    assert package.family.package == "provider-family-acme"
    assert not pools


@pytest.mark.parametrize(
    ("group", "image"),
    [
        ("dns.acme.m.upbound.io", "upbound/provider-acme-dns"),
        ("acme.upbound.io", "upbound/provider-family-acme"),
        ("projects.gitlab.m.crossplane.io", "crossplane-contrib/provider-gitlab"),
        ("helm.crossplane.io", "crossplane-contrib/provider-helm"),
        ("dns.acme.crossplane.io", None),
        ("gitlab.upbound.io", None),
        ("pkg.crossplane.io", None),
        ("", None),
    ],
)
def test_an_api_group_leads_to_the_package_that_serves_it(group, image):
    assert table.image_for_group(group) == image


async def test_an_unknown_service_gets_a_suggestion(provider):
    with pytest.raises(SailplaneError, match=r"Acme has no service comput\..*compute"):
        await provider.offers("provider-acme-comput")


@pytest.mark.parametrize(
    ("settings", "seconds"),
    [
        (ProviderSettings(), 600),
        (ProviderSettings(clouds={"acme": CloudSettings("http://127.0.0.1:1")}), 10),
        (ProviderSettings(clouds={"aws": CloudSettings("http://127.0.0.1:1")}), 600),
        (ProviderSettings(42, {"acme": CloudSettings("http://127.0.0.1:1")}), 42),
    ],
)
def test_only_the_familys_own_emulator_shortens_the_default_poll_interval(settings, seconds):
    assert table.catalog_provider("acme", settings).poll_interval == seconds


async def test_concurrent_users_open_the_plugin_once(provider, pools):
    assert (
        await asyncio.gather(provider.prepare(), provider.prepare()) == ["terraform-provider-acme 1.0.0"] * 2
    )
    assert len(pools) == 1


async def test_a_connection_leases_the_plugin_with_the_familys_configuration(provider, pools, catalog):
    async with provider.connect(catalog.kind_for("acme_disk", False), DISK, Snapshot()) as external:
        assert external == "the external of a Disk"
    assert pools[0].leases == [("default", {"project": "kiln"}, "Disk.compute.acme.upbound.io scratch")]


async def test_the_family_words_a_failed_lease_but_not_the_callers_error(provider, pools, catalog):
    disk = catalog.kind_for("acme_disk", False)
    with pytest.raises(SailplaneError, match=r"^no such disk$"):
        async with provider.connect(disk, DISK, Snapshot()):
            raise SailplaneError("no such disk")
    pools[0].failure = SailplaneError("expired")
    with pytest.raises(SailplaneError, match=r"^expired\. Log in again$"):
        async with provider.connect(disk, DISK, Snapshot()):
            pass


async def test_a_recreated_provider_config_loses_its_credentials_and_its_plugins(provider, pools, catalog):
    ref = GROUPS.config_ref(DISK)
    for uid in ("first", "first", "second"):
        config = {
            "apiVersion": ref.gvk.api_version,
            "kind": ref.gvk.kind,
            "metadata": {"name": "default", "uid": uid},
        }
        async with provider.connect(catalog.kind_for("acme_disk", False), DISK, Snapshot([config])):
            pass
    assert provider.family.forgotten == pools[0].forgotten == [ref]
