"""Terraform plugins with no code written for them, against real servers."""

import asyncio
import json

import pytest

from sailplane.api.objects import GVK, annotations_of
from sailplane.workflows.objects.listing import ObjectLister
from tests.support import objects as k
from tests.support.postgres import open_postgres
from tests.support.providers import EXAMPLES, keeps_contract, managed, provide
from tests.support.reconciles import assert_no_writes
from tests.support.vault import open_vault
from tests.support.waiting import eventually

pytestmark = [pytest.mark.service, pytest.mark.timeout(900)]
EXAMPLE = EXAMPLES / "database"
POSTGRES, VAULT, TLS = (f"{name}.tf.m.sailplane.dev/v1alpha1" for name in ("postgresql", "vault", "tls"))


@pytest.fixture
def servers(tmp_path):
    with open_vault(tmp_path) as vault, open_postgres(tmp_path) as postgres:
        vault("secrets", "enable", "-path=secret", "-version=2", "kv")
        text = (EXAMPLE / "platform/servers.yaml").read_text().replace("vault: root", f"vault: {vault.token}")
        (file := tmp_path / "servers.yaml").write_text(
            text.replace("5432", str(postgres.port)).replace("8200", str(vault.port))
        )
        yield vault, postgres, file


async def test_the_database_example(own_plane, servers):
    (vault, postgres, configs), plane = servers, own_plane
    packages = configs.with_name("packages.yaml")
    packages.write_text(
        (EXAMPLE / "platform/packages.yaml").read_text().replace("random:3.9.0", "random:3.1.0")
    )
    files = (packages, configs, EXAMPLE / "platform/api.yaml", EXAMPLE / "database.yaml")
    plane.up(*(f"--filename={each}" for each in files))
    entry = vault.entry("secret/default_shop")
    assert postgres("select 1", entry["username"], entry["password"], entry["database"]) == "1"
    assert (
        postgres("select datdba::regrole from pg_database where datname = 'default_shop'") == "default_shop"
    )

    postgres("alter role default_shop connection limit 1; alter database default_shop owner to postgres")
    vault("kv", "put", "secret/default_shop", "password=drift")
    await eventually(
        lambda: postgres("select rolconnlimit from pg_roles where rolname = 'default_shop'") == "10"
    )
    await eventually(
        lambda: (
            postgres("select datdba::regrole from pg_database where datname = 'default_shop'")
            == "default_shop"
        )
    )
    await eventually(lambda: vault.entry("secret/default_shop") == entry)

    async with plane.client() as kube:
        others = await asyncio.gather(_a_certificate(kube), _a_namesake(kube, postgres), _an_upgrade(kube))
    assert vault.entry("secret/default_shop") == entry
    plane.down()
    plane.up()
    async with plane.client() as kube:
        resources = await ObjectLister(kube).of_category("managed")
        for each in resources:
            await k.ready(kube, each)
        await assert_no_writes(plane, kube, *resources)
        after = await ObjectLister(kube).of_category("managed")
        assert [each["status"]["atProvider"] for each in after] == [
            each["status"]["atProvider"] for each in resources
        ]
        log = plane.sailplane("logs", "controller").stdout
        assert "Writing to the cloud" not in log.rpartition("event=Started")[2]
        assert entry["password"] not in log + json.dumps(after) and vault.token not in log
        plane.sailplane("delete", "-f", EXAMPLE / "database.yaml", "--wait")
        await k.delete(kube, *(each for listed in others for each in listed))
        await k.gone(kube, *resources)
    assert postgres("select count(*) from pg_roles where rolname = 'default_shop'") == "0"
    assert vault.entry("secret/default_shop") == {}


async def _a_certificate(kube):
    await provide(kube, "tls", "terraform://hashicorp/tls:4.3.0")
    key = managed(
        TLS,
        "PrivateKey",
        "key",
        "default",
        spec={"writeConnectionSecretToRef": {"name": "key"}},
        algorithm="ED25519",
    )
    pem = {"name": "key", "key": "attribute.private_key_pem"}
    certificate = managed(
        TLS,
        "SelfSignedCert",
        "cert",
        "default",
        privateKeyPemSecretRef=pem,
        allowedUses=["server_auth"],
        validityPeriodHours=12,
        subject=[{"commonName": "a"}],
    )
    await k.apply(kube, certificate, key)
    assert (await k.ready(kube, certificate))["status"]["atProvider"]["certPem"].startswith(
        "-----BEGIN CERTIFICATE"
    )
    return key, certificate


async def _a_namesake(kube, postgres):
    postgres("create role older connection limit 3")
    role = await k.apply(kube, managed(POSTGRES, "Role", "older", "default", name="older"))
    await k.condition(kube, role, "Synced", "False", 'sailplane.dev/adopt: "true"')
    adopting = {"crossplane.io/external-name": "older", "sailplane.dev/adopt": "true"}
    await k.patch(kube, role, metadata={"annotations": adopting})
    await k.condition(kube, role, "Synced", "False", "sailplane.dev/allow-adoption")
    config = k.make(POSTGRES, "ClusterProviderConfig", "default")
    await k.patch(kube, config, metadata={"annotations": {"sailplane.dev/allow-adoption": "default"}})
    assert (await k.ready(kube, role))["spec"]["forProvider"]["connectionLimit"] == 3
    return (role,)


async def _an_upgrade(kube):
    """Upgrade the `random` plugin. The plane started with an older one, whose password schema has a lower version."""

    def version(live):
        return json.loads(annotations_of(live)["sailplane.dev/memory"])["public"].get("schema", 0)

    (password,) = (await kube.list(GVK("random.tf.m.sailplane.dev", "v1alpha1", "Password"))).items
    assert version(password) < 3
    provider = k.make("pkg.crossplane.io/v1", "Provider", "random")
    await k.patch(kube, provider, spec={"package": "terraform://hashicorp/random:3.99.0"})
    await k.condition(kube, provider, "Installed", "False", "does not list terraform-provider-random 3.99.0")
    await k.ready(kube, password)
    await k.patch(kube, provider, spec={"package": "terraform://hashicorp/random:3.9.0"})
    await k.holds(
        kube, password, lambda live: version(live) == 3 and live["status"]["atProvider"].get("numeric")
    )
    await k.ready(kube, password)
    return ()


async def test_the_contract(servers):
    _, _, file = servers
    objects, edit = k.documents(file), {"policy": 'path "b" { capabilities = ["read"] }'}
    role = managed(POSTGRES, "Role", "a", "default", name="a")
    await keeps_contract(
        "terraform://cyrilgdn/postgresql:1.26.0", role, edit={"login": True}, objects=objects
    )
    policy = managed(VAULT, "Policy", "a", "default", name="a", policy='path "a" { capabilities = ["read"] }')
    await keeps_contract("terraform://hashicorp/vault:5.9.0", policy, edit=edit, objects=objects)
