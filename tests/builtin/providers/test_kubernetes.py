import base64
import json

import pytest

from sailplane.api.objects import dig
from sailplane.builtin.providers.helm.values import set_path, set_value
from sailplane.builtin.providers.kubernetes.api import convert
from sailplane.errors import SailplaneError
from sailplane.kube.config import parse_kubeconfig
from tests.support import objects as k
from tests.support.packages import contrib
from tests.support.providers import configured, keeps_contract, managed, provide
from tests.support.reconciles import assert_no_writes, reconcile_managed

PACKAGE = contrib("provider-kubernetes")
OLDER, NEWER = "kubernetes.crossplane.io/v1alpha1", "kubernetes.crossplane.io/v1alpha2"


@pytest.mark.parametrize(
    "policies", [["*"], ["Observe"], [], ["Observe", "Create"], ["Observe", "Update", "Delete"]]
)
def test_policies_survive_the_older_version(policies):
    obj = k.make(NEWER, "Object", "a", spec={"managementPolicies": policies})
    assert convert(convert(obj, OLDER), NEWER)["spec"] == obj["spec"]


@pytest.mark.parametrize(
    "user",
    [
        {"exec": {"command": "x", "apiVersion": "client.authentication.k8s.io/v1"}},
        {"tokenFile": "/t"},
        {"client-key": "k"},
    ],
)
def test_a_kubeconfig_from_a_secret_reaches_no_file(user):
    config = {
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "a", "user": user}],
    }
    with pytest.raises(SailplaneError, match="runs a program or reads a file"):
        parse_kubeconfig(json.dumps(config).encode())


def test_helms_set():
    assert set_path(r"a.b[1].c\.d") == ["a", "b", 1, "c.d"]
    assert list(map(set_value, ["1", "007", "1.5", "True", "null", "{a,2}"])) == [
        1,
        "007",
        "1.5",
        True,
        None,
        ["a", 2],
    ]


async def test_the_contract(plane, unique):
    kubeconfig = plane.kubectl("config", "view", "--flatten").stdout
    manifest = managed(
        NEWER,
        "Object",
        unique,
        manifest=k.make("v1", "ConfigMap", unique, "default", data={"a": "1", "b": "2"}),
    )
    edit = {"manifest": {"data": {"b": None}}}
    await keeps_contract(PACKAGE, manifest, edit=edit, objects=configured(OLDER, "default", kubeconfig))


async def test_objects_as_the_packages_own_account(plane, kube, unique):
    provider = await provide(kube, "provider-kubernetes", PACKAGE)
    secret = k.make("v1", "Secret", unique, "default", stringData={"word": "hush-hush"})
    detail = {
        "apiVersion": "v1",
        "kind": "Secret",
        "name": unique,
        "namespace": "default",
        "fieldPath": "data.word",
    }
    publishing = {
        "connectionDetails": [detail | {"toConnectionSecretKey": "word"}],
        "writeConnectionSecretToRef": {"namespace": "default", "name": f"{unique}-out"},
    }
    first = managed(OLDER, "Object", unique, config=unique, spec=publishing, manifest=secret)
    copy = k.make("v1", "ConfigMap", f"{unique}-copy", "default", data={"a": "1"})
    following = {
        "references": [
            {
                "patchesFrom": {"name": unique, "fieldPath": "status.atProvider.manifest.type"},
                "toFieldPath": "data.type",
            }
        ],
        "readiness": {"policy": "DeriveFromCelQuery", "celQuery": "object.data.exists(key, key == 'go')"},
    }
    second = managed(NEWER, "Object", f"{unique}-2", config=unique, spec=following, manifest=copy)
    denied = managed(
        NEWER, "Object", f"{unique}-3", config=unique, manifest=k.make("v1", "Namespace", unique)
    )
    config = k.make(OLDER, "ProviderConfig", unique, spec={"credentials": {"source": "InjectedIdentity"}})
    await k.apply(kube, config, second, first, denied)

    assert dig(await k.ready(kube, first), "status", "atProvider", "manifest", "data") == {
        "word": "(sensitive)"
    }
    published = await k.read(kube, k.make("v1", "Secret", f"{unique}-out", "default"))
    assert base64.b64decode(published["data"]["word"]) == b"hush-hush"
    await k.condition(
        kube, denied, "Synced", "False", f"crossplane-system:{provider['status']['currentRevision']}"
    )
    await k.condition(kube, second, "Ready", "False", "celQuery")
    await k.patch(kube, copy, data={"a": "drift", "go": "theirs"})
    await k.holds(kube, copy, lambda live: live["data"] == {"a": "1", "go": "theirs", "type": "Opaque"})
    await k.ready(kube, second)
    # The retries of `denied` count as polls of the kind, so only a request ensures a reconcile after the repair.
    await reconcile_managed(kube, second)
    await assert_no_writes(plane, kube, second, also_named=[f"{unique}-out"])

    await k.patch(kube, second, spec={"forProvider": {"manifest": {"metadata": {"name": "renamed"}}}})
    await k.condition(kube, second, "Synced", "False", "that would replace the resource")
    await k.delete(kube, first, second, denied)
    await k.gone(kube, first, second, denied, secret, copy)


async def test_anothers_claim_is_left_alone_until_it_is_adopted(plane, kube, unique):
    await provide(kube, "provider-kubernetes", PACKAGE)
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = k.make("v1", "PersistentVolumeClaim", unique, "default", spec=spec)
    await k.apply(
        kube, claim, *configured(OLDER, unique, plane.kubectl("config", "view", "--flatten").stdout)
    )
    labelled = k.make("v1", "PersistentVolumeClaim", unique, "default", labels={"team": "b"}, spec=spec)
    obj = await k.apply(kube, managed(NEWER, "Object", unique, config=unique, manifest=labelled))
    await k.condition(kube, obj, "Synced", "False", "sailplane.dev/adopt")
    await k.delete(kube, obj)
    await k.gone(kube, obj)
    assert {"labels", "deletionTimestamp"}.isdisjoint((await k.read(kube, claim))["metadata"])
    adopting = {"sailplane.dev/adopt": "true"}
    await k.apply(
        kube, managed(NEWER, "Object", unique, config=unique, annotations=adopting, manifest=labelled)
    )
    await k.holds(kube, claim, lambda live: live["metadata"].get("labels") == {"team": "b"})
    await k.delete(kube, obj)
