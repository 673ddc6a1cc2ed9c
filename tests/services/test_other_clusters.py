"""Object and Release, against a second API server whose kubeconfig is a connection secret."""

import asyncio
import base64
import subprocess

import pytest

from sailplane.api.objects import GVK
from sailplane.managed.fields.ignored import IGNORE_FIELDS
from tests.support import objects as k
from tests.support.packages import contrib, install
from tests.support.programs import program
from tests.support.providers import HOME, configured, keeps_contract, managed, provide
from tests.support.serving import serving

pytestmark = pytest.mark.service
HELM, KUBERNETES = "helm.crossplane.io/v1beta1", "kubernetes.crossplane.io/v1alpha1"
LOGIN = "Basic " + base64.b64encode(b"user:chart-password").decode()
TEMPLATE = """apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {chart: "{{ .Chart.Version }}", word: {{ .Values.word | quote }}, "{{ .Values.key }}": x}
"""


@pytest.fixture
def charts(tmp_path, registry):
    def helm(*arguments):
        subprocess.run(
            [program("helm"), *arguments],
            cwd=tmp_path,
            env={"HOME": tmp_path},
            check=True,
            capture_output=True,
        )

    (tmp_path / "app/templates").mkdir(parents=True)
    (tmp_path / "app/Chart.yaml").write_text("{apiVersion: v2, name: app, version: 0.0.0}")
    (tmp_path / "app/values.yaml").write_text("{word: default, key: extra}")
    (tmp_path / "app/templates/map.yaml").write_text(TEMPLATE)
    for version in ("1.0.0", "1.1.0"):
        helm("package", "app", "--version", version, "-d", "repository")
    helm("repo", "index", "repository")
    helm("push", "repository/app-1.0.0.tgz", f"oci://{registry.host}/charts", "--plain-http")

    def answer(call):
        file = tmp_path / "repository" / call.path[-1]
        return (
            (200, file.read_bytes())
            if call.headers.get("Authorization") == LOGIN and file.is_file()
            else (401, None)
        )

    with serving(answer) as url:
        yield url


async def test_a_second_cluster(plane, kube, own_plane, charts, registry, unique):
    await asyncio.to_thread(own_plane.up, bare=True)
    kubeconfig = own_plane.kubectl("config", "view", "--flatten").stdout
    await install(kube, "provider-nop")
    for name in ("provider-helm", "provider-kubernetes"):
        await provide(kube, name, contrib(name))
    where = {"namespace": HOME, "name": unique}
    cluster = managed(
        "nop.crossplane.io/v1alpha1",
        "NopResource",
        unique,
        spec={"writeConnectionSecretToRef": where},
        connectionDetails=[{"name": "kubeconfig", "value": kubeconfig}],
    )
    access = {"credentials": {"source": "Secret", "secretRef": where | {"key": "kubeconfig"}}}
    login = k.make(
        "v1", "Secret", f"{unique}-login", HOME, stringData={"username": "user", "password": "chart-password"}
    )
    await k.apply(
        kube,
        login,
        *(k.make(each, "ProviderConfig", unique, spec=access) for each in (HELM, KUBERNETES)),
        cluster,
    )
    pulling = {"pullSecretRef": {"namespace": HOME, "name": f"{unique}-login"}}
    chart = {"name": "app", "repository": charts, "version": "1.0.0", **pulling}

    async def contract(name, **parameters):
        manifest = managed(HELM, "Release", name, namespace="contract", **parameters)
        objects = [*configured(HELM, "default", kubeconfig), login]
        await keeps_contract(
            contrib("provider-helm"), manifest, edit={"values": {"word": "new"}}, objects=objects
        )

    async with own_plane.client() as other:
        await asyncio.gather(
            _an_object(kube, other, unique),
            _a_release(plane, kube, other, unique, chart),
            _a_failing_release(kube, other, unique, chart),
            contract("by-url", chart={"url": f"{charts}/app-1.1.0.tgz", **pulling}),
            contract(
                "by-oci", chart={"name": "app", "repository": f"oci://{registry.host}/charts"}, plainHTTP=True
            ),
        )


async def _an_object(kube, other, name):
    manifest = k.make("v1", "ConfigMap", "by-object", "default", data={"a": "1"})
    obj = await k.apply(kube, managed(KUBERNETES, "Object", name, config=name, manifest=manifest))
    await k.ready(kube, obj)
    await k.patch(other, manifest, data={"a": "drift"})
    await k.holds(other, manifest, lambda live: live["data"] == {"a": "1"})
    edit = {"forProvider": {"manifest": {"data": {"a": "ignored", "b": "2"}}}}
    await k.patch(kube, obj, metadata={"annotations": {IGNORE_FIELDS: "manifest.data.a"}}, spec=edit)
    await k.holds(other, manifest, lambda live: live["data"] == {"a": "1", "b": "2"})
    await k.delete(kube, obj)
    await k.gone(other, manifest)
    await k.gone(kube, obj)


async def _a_release(plane, kube, other, name, chart):
    patch = "patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /data/patched, value: here}'}]"
    inputs = k.make(
        "v1", "Secret", f"{name}-in", HOME, stringData={"word": "first-secret", "patch.yaml": patch}
    )
    ref = {"namespace": HOME, "name": f"{name}-in"}
    detail = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "name": "shop",
        "namespace": "apps",
        "fieldPath": "data.word",
    }
    spec = {
        "connectionDetails": [detail | {"toConnectionSecretKey": "word"}],
        "writeConnectionSecretToRef": {"namespace": HOME, "name": f"{name}-out"},
    }
    release = managed(
        HELM,
        "Release",
        "shop",
        config=name,
        spec=spec,
        namespace="apps",
        chart=chart,
        patchesFrom=[{"secretKeyRef": ref}],
        set=[{"name": "word", "valueFrom": {"secretKeyRef": ref | {"key": "word"}}}],
    )
    await k.apply(kube, inputs, release)
    await k.ready(kube, release)
    made = k.make("v1", "ConfigMap", "shop", "apps")
    assert (await k.read(other, made))["data"] == {
        "chart": "1.0.0",
        "word": "first-secret",
        "patched": "here",
        "extra": "x",
    }
    await k.patch(kube, inputs, stringData={"word": "second-secret"})
    await k.holds(
        kube,
        k.make("v1", "Secret", f"{name}-out", HOME),
        lambda live: base64.b64decode(live["data"]["word"]) == b"second-secret",
    )
    await k.patch(kube, release, spec={"forProvider": {"chart": {"version": "1.1.0"}}})
    await k.holds(other, made, lambda live: live["data"]["chart"] == "1.1.0")
    assert (await k.ready(kube, release))["status"]["atProvider"]["revision"] == 3
    await k.patch(kube, release, spec={"forProvider": {"chart": {"version": "9.0.0"}}})
    await k.condition(kube, release, "Synced", "False", "helm pull failed")
    await k.delete(kube, release)
    await k.gone(kube, release)
    await k.gone(other, made)


async def _a_failing_release(kube, other, name, chart):
    release = managed(
        HELM,
        "Release",
        "bad",
        config=name,
        spec={"rollbackLimit": 1},
        namespace="default",
        chart=chart,
        values={"key": "no key"},
    )
    await k.apply(kube, release)
    await k.holds(kube, release, lambda live: live["status"]["atProvider"]["revision"] == 2)
    await k.condition(kube, release, "Ready", "False", "a valid config key")
    await k.patch(kube, release, metadata={"annotations": {IGNORE_FIELDS: "values"}})
    await k.condition(kube, release, "Synced", "False", "a Release cannot ignore fields")
    good = {"forProvider": {"values": {"key": "good"}}}
    await k.patch(kube, release, metadata={"annotations": {IGNORE_FIELDS: None}}, spec=good)
    assert (await k.ready(kube, release))["status"]["atProvider"]["revision"] == 3
    await k.delete(kube, release)
    await k.gone(kube, release)
    assert not (await other.list(GVK("", "v1", "Secret"), "default", "owner=helm")).items
