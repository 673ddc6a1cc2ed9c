"""A kind is served a moment after its XRD is stored, and commands must bridge that moment."""

import json
from types import SimpleNamespace

import pytest

from sailplane.api.errors import KindNotServed
from sailplane.api.kinds import CONFIGURATION, XRD
from sailplane.api.objects import GVK, name_of
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import read_documents
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects.apply import apply
from sailplane.workflows.xpkg.install import install
from tests.support import objects as k

THING = GVK("example.org", "v1", "Thing")


def condition(type_, status="True", **more):
    return {"type": type_, "status": status, **more}


class Cluster:
    """A healthy Configuration has made an XRD, which is established once someone has been told to wait."""

    def __init__(self):
        spec = {
            "group": THING.group,
            "names": {"kind": THING.kind},
            "versions": [{"name": THING.version, "served": True}],
        }
        self.xrd = k.make(XRD.api_version, XRD.kind, "things.example.org", spec=spec)
        owners = [{"kind": CONFIGURATION.kind, "name": "mine"}]
        self.xrd["metadata"] |= {"generation": 1, "ownerReferences": owners}
        self.is_served, self.applied, self.said = False, [], []

    def establish(self):
        self.is_served = True
        self.xrd["status"] = {"conditions": [condition("Established")]}

    def say(self, text):
        self.said.append(text)
        self.establish()

    def show(self, trees):
        if not all(tree.progress.ready for tree in trees):
            self.establish()

    def result(self, text):
        pass

    async def resource(self, gvk):
        if gvk == THING and not self.is_served:
            raise KindNotServed(str(gvk))
        return SimpleNamespace(gvk=gvk, namespaced=False, categories=["pkg"] if gvk == CONFIGURATION else [])

    async def resources(self):
        return []

    async def list(self, gvk, namespace=None, **_):
        return SimpleNamespace(items=[self.xrd] if gvk == XRD else [])

    async def get(self, gvk, name, namespace=""):
        status = {"conditions": [condition("Installed"), condition("Healthy")]}
        return self.xrd if gvk == XRD else k.make(gvk.api_version, gvk.kind, name, status=status)

    async def apply(self, obj, manager):
        self.applied.append(name_of(obj))
        return obj

    create = apply


async def apply_a_thing(cluster):
    (document,) = read_documents(json.dumps(k.make(THING.api_version, "Thing", "a")).encode(), "a.json")
    await apply(cluster, [Manifest(document.value, document)], "", 60, False, cluster)


async def test_apply_waits_for_an_xrd_that_an_earlier_command_made():
    await apply_a_thing(cluster := Cluster())
    assert cluster.said == ["Waiting for the kinds Thing."] and cluster.applied == ["a"]


@pytest.mark.parametrize("fault", ["invalid", "deleted", "another version"])
async def test_apply_does_not_wait_for_an_xrd_that_will_never_serve_the_kind(fault):
    cluster = Cluster()
    if fault == "invalid":
        refused = condition("Established", "False", reason="InvalidDefinition", observedGeneration=1)
        cluster.xrd["status"] = {"conditions": [refused]}
    elif fault == "deleted":
        cluster.xrd["metadata"]["deletionTimestamp"] = "2027-01-01T00:00:00Z"
    else:
        cluster.xrd["spec"]["versions"][0]["name"] = "v2"
    with pytest.raises(SailplaneError, match="has no kind Thing"):
        await apply_a_thing(cluster)
    assert not cluster.said


async def test_an_installed_configurations_kinds_are_served():
    cluster = Cluster()
    await install(cluster, CONFIGURATION, "mine", {"package": "example.org/team/mine:v1"}, 60, cluster)
    assert cluster.is_served
