"""What the real Helm makes of a Release. No controller runs, so each step is the test's own."""

import asyncio
import base64
import subprocess

import pytest

from sailplane.api.objects import SECRET, dig, is_deleting
from sailplane.builtin.providers.helm.cli import helm_for
from sailplane.builtin.providers.helm.external import ReleaseExternal
from sailplane.errors import SailplaneError
from sailplane.managed.contract import Account, CreateFailed, OwnerTagState
from tests.support import objects as k
from tests.support.cluster_identities import Aks, Eks, Gke, behind, open_clusters
from tests.support.externals import desired
from tests.support.packages import contrib
from tests.support.programs import program
from tests.support.providers import configured, managed, provide
from tests.support.reader import Snapshot
from tests.support.released import WORKING_TREE, released_source, upgradable_plane
from tests.support.serving import serving

pytestmark = pytest.mark.service
ACCOUNT = "123456789012"
TEMPLATE = """apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  chart: "{{ .Chart.Version }}"
  word: {{ .Values.word | toString | quote }}
  type: {{ kindOf .Values.word }}
  text: "{{ .Values.text | default "" | b64enc }}"
  odd: "{{ index .Values "a.b,c" }}"
"""


@pytest.fixture
def repository(tmp_path):
    def helm(*arguments):
        command = [program("helm"), *arguments]
        subprocess.run(command, cwd=tmp_path, env={"HOME": tmp_path}, check=True, capture_output=True)

    (tmp_path / "app/templates").mkdir(parents=True)
    (tmp_path / "app/Chart.yaml").write_text("{apiVersion: v2, name: app, version: 0.0.0}")
    (tmp_path / "app/values.yaml").write_text("word: default")
    (tmp_path / "app/templates/map.yaml").write_text(TEMPLATE)
    for version in ("1.0.0", "1.1.0"):
        helm("package", "app", "--version", version, "-d", "repository")
    helm("repo", "index", "repository")
    with serving(lambda call: (200, (tmp_path / "repository" / call.path[-1]).read_bytes())) as url:
        yield url


@pytest.fixture
def release(repository, unique):
    def of(version="", **more):
        chart = {"name": "app", "repository": repository} | ({"version": version} if version else {})
        return desired(
            "helm.crossplane.io/v1beta1", "Release", unique, namespace="default", chart=chart, **more
        )

    return of


@pytest.fixture
def external(kube):
    return ReleaseExternal(kube, Snapshot(), Account())


async def rendered(kube, name):
    return (await k.read(kube, k.make("v1", "ConfigMap", name, "default")))["data"]


async def test_an_integer_of_set_stays_an_integer(kube, external, release, unique):
    wanted = release(set=[{"name": name, "value": ACCOUNT} for name in ("word", r"a\.b,c")])
    await external.create(wanted)
    assert await rendered(kube, unique) == {
        "chart": "1.1.0",
        "word": ACCOUNT,
        "type": "int64",
        "text": "",
        "odd": ACCOUNT,
    }
    seen = await external.observe(wanted)
    assert (seen.changes, seen.state.owner_tag) == ([], OwnerTagState.OWN)
    assert (await external.observe(release(uid="restored"))).state.owner_tag is OwnerTagState.SAME_NAME


async def test_values_of_any_length_and_any_character_arrive(kube, external, release, unique):
    lengths = (size - len('{"text":""}') for size in (4095, 4096, 8192))
    for text in (*("x" * length for length in lengths), "a\x85\x7f\u2028\U0001f600"):
        await external.update(wanted := release(values={"text": text}))
        assert base64.b64decode((await rendered(kube, unique))["text"]).decode() == text
        assert not (await external.observe(wanted)).changes


@pytest.mark.parametrize("version", ["", "^1.0"])
async def test_an_edit_of_the_values_keeps_the_chart(kube, external, release, unique, version):
    made = await external.create(release("1.0.0"))
    updated = await external.update(release(version, values={"word": "new"}))
    assert made.at_provider["firstDeployed"] == updated.at_provider["firstDeployed"]
    assert (await rendered(kube, unique)).items() >= {"chart": "1.0.0", "word": "new"}.items()


async def test_a_release_with_no_mark_is_left_as_it_is(kube, external, release, unique):
    """The release is installed as a user or an earlier Sailplane would: no labels, and the integer in a values file."""
    wanted = release(set=[{"name": "word", "value": ACCOUNT}])
    async with helm_for(kube.config, unique, "default", wanted.parameters) as helm:
        await helm.upgrade({"word": int(ACCOUNT)}, [], "1.0.0", {})
    seen = await external.observe(wanted)
    assert (seen.changes, seen.state.owner_tag) == ([], OwnerTagState.UNSUPPORTED)
    assert seen.late_init == {"chart": {"version": "1.0.0"}}
    for first_deployed, is_successor in (
        (seen.state.at_provider["firstDeployed"], False),
        ("2020-01-01T00:00:00Z", True),
    ):
        wanted.obj["status"] = {"atProvider": {"firstDeployed": first_deployed}}
        assert (await external.observe(wanted)).is_successor == is_successor
    with pytest.raises(CreateFailed, match="exists already"):
        await external.create(wanted)


async def test_with_wait_a_release_lasts_as_long_as_its_objects(kube, external, release, unique):
    await external.create(release())
    held = k.make("v1", "ConfigMap", unique, "default")
    await k.patch(kube, held, metadata={"finalizers": ["example.org/load-balancer"]})
    leaving = release(leaving=True, wait=True, waitTimeout="1s")
    for cause in ("helm uninstall failed", f"waits for these objects to go: ConfigMap.*{unique}"):
        with pytest.raises(SailplaneError, match=cause):
            await external.delete(leaving)
        assert await external.observe(leaving)
    await k.patch(kube, held, metadata={"finalizers": None})
    await external.delete(leaving)
    assert await external.observe(leaving) is None
    assert not (await kube.list(SECRET, "default", f"owner=helm,name={unique}")).items


async def test_an_upgrade_of_sailplane_rewrites_no_release_and_no_object(tmp_path, repository):
    """The objects are namespaced and use a ClusterProviderConfig, where adopting would need an administrator."""
    helm, kubernetes = "helm.m.crossplane.io/v1beta1", "kubernetes.m.crossplane.io/v1alpha1"
    chart = {"name": "app", "repository": repository}
    app = managed(helm, "Release", "app", "default", chart=chart, set=[{"name": "word", "value": ACCOUNT}])
    made, shared, found = (k.make("v1", "Namespace", name) for name in ("made", "shared", "found"))
    objects = [
        managed(kubernetes, "Object", f"object-{number}", "default", manifest=manifest)
        for number, manifest in enumerate((made, shared, shared, found))
    ]

    async def versions(kube):
        records = (await kube.list(SECRET, "default", "owner=helm")).items
        namespaces = [await k.read(kube, each) for each in (made, shared, found)]
        return [each["metadata"]["resourceVersion"] for each in (*records, *namespaces)]

    async def all_work(kube, token):
        for each in (app, *objects):
            await k.patch(
                kube, each, metadata={"annotations": {"crossplane.io/reconcile-requested-at": token}}
            )
            await k.holds(
                kube, each, lambda live: dig(live, "status", "lastHandledReconcileAt") == token, 180
            )
            await k.ready(kube, each)

    with upgradable_plane(tmp_path / "plane") as plane:
        await asyncio.to_thread(plane.up_from, released_source(tmp_path / "release"))
        kubeconfig = plane.kubectl("config", "view", "--flatten").stdout
        async with plane.client() as kube:
            for name, group in (("provider-helm", helm), ("provider-kubernetes", kubernetes)):
                await provide(kube, name, contrib(name))
                await k.apply(kube, *configured(group, "default", kubeconfig, "ClusterProviderConfig"))
            await k.apply(kube, found, app, *objects)
            await all_work(kube, "before")
            before = await versions(kube)
        await asyncio.to_thread(plane.down)
        await asyncio.to_thread(plane.up_from, WORKING_TREE)
        async with plane.client() as kube:
            for token in ("after", "again"):
                await all_work(kube, token)
            assert await versions(kube) == before
            await k.patch(kube, app, spec={"forProvider": {"values": {"text": "edited"}}})
            await k.holds(
                kube,
                k.make("v1", "ConfigMap", "app", "default"),
                lambda live: live["data"]["word"] == ACCOUNT,
            )
            await k.delete(kube, objects[0])
            await k.holds(kube, made, is_deleting)


@pytest.mark.parametrize("cloud_type", [Eks, Gke, Aks])
async def test_a_release_is_installed_with_a_clouds_token(
    cloud_type, kube, release, unique, tmp_path, monkeypatch
):
    async with (
        behind(cloud := cloud_type(), kube.config, tmp_path, monkeypatch) as (obj, reader),
        open_clusters() as clusters,
        clusters.client(obj, reader) as client,
    ):
        await ReleaseExternal(client, reader, Account()).create(release())
    assert (await rendered(kube, unique))["chart"] == "1.1.0"
    assert cloud.logins == 1
