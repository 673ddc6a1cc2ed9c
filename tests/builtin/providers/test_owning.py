"""What the providers that are not Terraform's say of data, and of whose a resource is."""

import pytest

from sailplane.api.data import HOLDS_DATA, categories_of
from sailplane.builtin.providers.kubernetes import owning
from sailplane.builtin.providers.kubernetes.external import ObjectExternal
from sailplane.builtin.providers.makers import maker_labels
from sailplane.builtin.table import Builtins, provider_package_for
from sailplane.managed.contract import Account, CreateFailed, Mark
from sailplane.managed.provider import ProviderSettings
from tests.support import objects as k
from tests.support.externals import desired
from tests.support.providers import contrib
from tests.support.reader import Snapshot

OBJECT = "kubernetes.m.crossplane.io/v1alpha1", "Object"


@pytest.mark.parametrize(
    ("package", "expected"),
    [
        ("provider-helm", {"Release": True}),
        ("provider-kubernetes", {"Object": True}),
        ("provider-kafka", {"Topic": True, "AccessControlList": False}),
        ("provider-confluent", {"KafkaTopic": True}),
        ("provider-nop", {"NopResource": False, "ClusterNopResource": False}),
    ],
)
def test_each_kind_and_its_crd_say_whether_it_holds_data(package, expected):
    provider = Builtins(ProviderSettings()).provider(provider_package_for(contrib(package)).family)
    assert {(kind.gvk.kind, kind.holds_data) for kind in provider.kinds} == set(expected.items())
    assert {
        (crd["spec"]["names"]["kind"], crd["metadata"]["annotations"][HOLDS_DATA] == "true")
        for crd in provider.crds
        if "managed" in categories_of(crd)
    } == set(expected.items())


def maker(namespace="a", uid="uid-1"):
    return desired(*OBJECT, "data", namespace, uid=uid).obj


def live(by=None, *managers):
    found = k.make("v1", "Namespace", "n", annotations=by and maker_labels(by))
    found["metadata"]["managedFields"] = [{"manager": each} for each in managers]
    return found


@pytest.mark.parametrize(
    ("found", "mark", "written", "is_shared"),
    [
        (live(maker()), Mark.OWN, maker(), False),
        (live(maker(uid="before-a-restore")), Mark.NAMESAKE, maker(uid="before-a-restore"), False),
        (live(maker("b", "uid-2"), "provider-kubernetes/data"), Mark.OTHER, maker(), False),
        (live(None, "kubectl"), Mark.MISSING, None, False),
        (live(None, "provider-kubernetes/x", "provider-kubernetes/y"), Mark.MISSING, None, False),
        (live(None, "provider-kubernetes/data", "kubectl"), Mark.NAMESAKE, None, False),
        (live(None, "provider-kubernetes/data", "provider-kubernetes/x"), Mark.NAMESAKE, None, True),
    ],
)
def test_whose_an_object_is(found, mark, written, is_shared):
    assert (owning.mark_on(found, maker()), owning.is_shared(found, maker())) == (mark, is_shared)
    sent = owning.marked(k.make("v1", "Namespace", "n"), found, maker())
    assert sent["metadata"].get("annotations") == (written and maker_labels(written))


@pytest.mark.parametrize(
    ("by", "uid", "mark", "is_successor"),
    [
        (None, "seen", Mark.IMPOSSIBLE, False),
        (None, "later", Mark.MISSING, True),
        (maker("b", "uid-2"), "later", Mark.OTHER, True),
        (maker(uid="before-a-restore"), "later", Mark.NAMESAKE, False),
    ],
)
def test_the_status_tells_an_object_from_its_successor(by, uid, mark, is_successor):
    found, obj = live(by), maker() | {"status": {"atProvider": {"manifest": {"metadata": {"uid": "seen"}}}}}
    found["metadata"]["uid"] = uid
    assert (owning.mark_on(found, obj), owning.is_successor(found, obj)) == (mark, is_successor)


async def test_only_an_object_with_data_has_an_owner(kube, unique):
    external = ObjectExternal(kube, Snapshot(), None, Account())
    theirs, ours = (k.make("v1", "Namespace", f"{unique}-{end}") for end in "ab")
    settings = k.make("v1", "ConfigMap", unique, "default")
    await k.apply(kube, theirs, settings)

    async def seen(manifest):
        return await external.observe(desired(*OBJECT, unique, "default", manifest=manifest))

    assert not (await seen(settings)).facts.identity
    foreign = (await seen(theirs)).facts
    assert foreign.identity
    assert foreign.mark is Mark.MISSING
    with pytest.raises(CreateFailed, match="exists already"):
        await external.create(desired(*OBJECT, unique, "default", manifest=theirs))
    made = await external.create(desired(*OBJECT, unique, "default", manifest=ours))
    own = await seen(ours)
    assert (own.facts.mark, own.facts.identity, own.changes) == (Mark.OWN, made.identity, [])
    assert made.identity != foreign.identity
