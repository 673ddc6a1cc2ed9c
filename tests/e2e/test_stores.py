import asyncio
import base64

import pytest

from tests.composition import widgets
from tests.support import objects as k
from tests.support.aws import resource, with_aws
from tests.support.packages import install
from tests.support.vault import open_vault
from tests.support.waiting import eventually

HOME = "crossplane-system"


def store_config(name, **spec):
    return k.make(
        "secrets.crossplane.io/v1alpha1", "StoreConfig", name, spec={"defaultScope": "apps", **spec}
    )


def nop(name, store, entry, word="one"):
    ready = [{"conditionType": "Ready", "conditionStatus": "True", "time": "0s"}]
    spec = {
        "forProvider": {"conditionAfter": ready, "connectionDetails": [{"name": "word", "value": word}]},
        "publishConnectionDetailsTo": {
            "name": entry,
            "configRef": {"name": store},
            "metadata": {"labels": {"a": "b"}},
        },
    }
    return k.make("nop.crossplane.io/v1alpha1", "NopResource", name, spec=spec)


async def test_a_kubernetes_store_leaves_anothers_secret_alone(kube, unique):
    await install(kube, "provider-nop")
    first, second = await k.apply(kube, nop(unique, "default", unique), nop(f"{unique}-2", "missing", unique))
    await k.ready(kube, first)
    await k.condition(kube, second, "Synced", "False", "In the StoreConfig missing: it does not exist")
    await k.apply(kube, nop(f"{unique}-2", "default", unique, "two"))
    await k.condition(kube, second, "Synced", "False", "is another's")
    await k.delete(kube, second)
    await k.gone(kube, second)
    secret = await k.read(kube, k.make("v1", "Secret", unique, HOME))
    assert base64.b64decode(secret["data"]["word"]) == b"one" and secret["metadata"]["labels"]["a"] == "b"
    await k.delete(kube, first)
    await k.gone(kube, first, secret)


@pytest.fixture
def vault(tmp_path):
    with open_vault(tmp_path) as running:
        yield running


def from_secret(name):
    return {"source": "Secret", "secretRef": {"namespace": HOME, "name": name, "key": "token"}}


@pytest.mark.service
@pytest.mark.timeout(900)
async def test_vault(own_plane, vault, tmp_path):
    own_plane.up("--enable-external-secret-stores")
    with_aws(own_plane, "rds")
    by_token = {
        "server": vault.url,
        "mountPath": "kv2",
        "auth": {"method": "Token", "token": from_secret("vault")},
    }
    async with own_plane.client() as kube:
        await k.apply(
            kube,
            k.make("v1", "Secret", "vault", HOME, stringData={"token": vault.token}),
            store_config("vault", type="Vault", vault=by_token),
        )
        await install(kube, "provider-nop")
        await asyncio.gather(
            _a_database(kube, vault),
            _kubernetes_login(kube, vault, own_plane, tmp_path),
            _a_claim(kube, vault),
            _refusals(kube, vault, by_token),
        )

        resting = await k.ready(kube, await k.apply(kube, nop("sealed", "vault", "sealed")))
        vault("operator", "seal")
        await k.apply(kube, nop("sealed", "vault", "sealed", "two"))
        await k.condition(kube, resting, "Synced", "False", "Vault is sealed")
        vault("operator", "unseal", vault.key)
        await eventually(lambda: vault.entry("kv2/apps/sealed") == {"word": "two"}, 120, 1)
    log = own_plane.sailplane("logs").stdout
    assert vault.token not in log and "-password" not in log


async def _refusals(kube, vault, by_token):
    vault("kv", "put", "kv2/apps/recoverable", "word=theirs")
    vault("kv", "delete", "kv2/apps/recoverable")
    _, taking, misled = await k.apply(
        kube,
        store_config("misled", type="Vault", vault=by_token | {"mountPath": "kv1"}),
        nop("taking", "vault", "recoverable"),
        nop("misled", "misled", "misled"),
    )
    await k.condition(kube, taking, "Synced", "False", "is another's")
    await k.condition(kube, misled, "Synced", "False", "Set version: v1")
    await k.delete(kube, taking)
    await k.gone(kube, taking)
    vault("kv", "undelete", "-versions=1", "kv2/apps/recoverable")
    assert vault.entry("kv2/apps/recoverable") == {"word": "theirs"}


async def _a_database(kube, vault):
    def password(text):
        return k.make("v1", "Secret", "db", HOME, stringData={"word": text})

    cluster = resource(
        "Cluster.rds",
        "db",
        engine="aurora-postgresql",
        masterUsername="ada",
        masterPasswordSecretRef={"namespace": HOME, "name": "db", "key": "word"},
        skipFinalSnapshot=True,
        applyImmediately=True,
        spec={"publishConnectionDetailsTo": {"name": "db", "configRef": {"name": "vault"}}},
    )
    await k.apply(kube, password("first-password"), cluster)
    await k.ready(kube, cluster, timeout=300)
    entry = await eventually(lambda: vault.entry("kv2/apps/db"), 120, 2)
    assert entry["endpoint"] and entry["attribute.master_password"] == "first-password"
    await k.apply(kube, password("second-password"))
    await eventually(
        lambda: vault.entry("kv2/apps/db")["attribute.master_password"] == "second-password", 200, 3
    )
    await k.delete(kube, cluster)
    await k.gone(kube, cluster, timeout=300)
    assert not vault.entry("kv2/apps/db")


async def _kubernetes_login(kube, vault, plane, folder):
    (folder / "policy").write_text('path "kv1/*" { capabilities = ["create", "read", "update", "delete"] }')
    plane.kubectl("create", "serviceaccount", "writer")
    plane.kubectl(
        "create",
        "clusterrolebinding",
        "writer",
        "--clusterrole=system:auth-delegator",
        "--serviceaccount=default:writer",
    )
    vault("auth", "enable", "kubernetes")
    vault("policy", "write", "writer", folder / "policy")
    vault(
        "write",
        "auth/kubernetes/config",
        f"kubernetes_host={kube.config.server}",
        f"kubernetes_ca_cert=@{plane.folder.pki / 'ca.crt'}",
        "disable_local_ca_jwt=true",
    )
    vault(
        "write",
        "auth/kubernetes/role/writer",
        "bound_service_account_names=writer",
        "bound_service_account_namespaces=default",
        "policies=writer",
    )
    login = {
        "method": "Kubernetes",
        "kubernetes": {"role": "writer", "serviceAccountTokenSource": from_secret("writer")},
    }
    await k.apply(
        kube,
        k.make(
            "v1",
            "Secret",
            "writer",
            HOME,
            stringData={"token": plane.kubectl("create", "token", "writer").stdout},
        ),
        store_config(
            "old",
            type="Vault",
            vault={"server": vault.url, "mountPath": "kv1", "version": "v1", "auth": login},
        ),
    )
    made = await k.ready(kube, await k.apply(kube, nop("old", "old", "old")))
    assert vault.entry("kv1/apps/old").items() >= {"word": "one", "metadata:a": "b"}.items()
    vault("token", "revoke", "-mode=path", "auth/kubernetes")
    await k.delete(kube, made)
    await k.gone(kube, made)
    assert not vault.entry("kv1/apps/old")


async def _a_claim(kube, vault):
    base = nop("part", "vault", "part")
    part = {
        "name": "part",
        "base": {key: base[key] for key in ("apiVersion", "kind", "spec")},
        "patches": [
            {"fromFieldPath": "spec.note", "toFieldPath": "spec.forProvider.connectionDetails[0].value"}
        ],
        "connectionDetails": [{"fromConnectionSecretKey": "word"}],
    }
    composition = widgets.composition(
        resources=[part], publishConnectionDetailsWithStoreConfigRef={"name": "vault"}
    )
    del composition["spec"]["pipeline"]
    await k.apply(kube, widgets.definition(claimNames={"kind": "Gadget", "plural": "gadgets"}), composition)
    for word in ("one", "two"):
        spec = {"note": word, "publishConnectionDetailsTo": {"name": "mine", "configRef": {"name": "vault"}}}
        claim = await k.apply(kube, k.make(f"{widgets.GROUP}/v1", "Gadget", "mine", "default", spec=spec))
        await eventually(lambda word=word: vault.entry("kv2/default/mine") == {"word": word}, 120, 2)
    await k.delete(kube, claim)
    await eventually(
        lambda: not any(vault.entry(f"kv2/{each}") for each in ("default/mine", "apps/part")), 120, 2
    )
