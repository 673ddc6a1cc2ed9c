"""How the providers that use no Terraform plugin report whether a resource holds data, and who owns it."""

import pytest

from sailplane.api.safety.data import HOLDS_DATA, categories_of
from sailplane.builtin.providers.kubernetes import ownership
from sailplane.builtin.providers.kubernetes.external import ObjectExternal
from sailplane.builtin.providers.owner_labels import owner_labels
from sailplane.builtin.table import Builtins, provider_package_for
from sailplane.formats.patches import patched
from sailplane.managed.contract import Account, CreateFailed, OwnerTagState
from sailplane.managed.provider import ProviderSettings
from tests.support import objects as k
from tests.support.externals import desired
from tests.support.packages import contrib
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
    found = k.make("v1", "Namespace", "n", annotations=by and owner_labels(by))
    found["metadata"]["managedFields"] = [{"manager": each} for each in managers]
    return found


@pytest.mark.parametrize(
    ("found", "mark", "written"),
    [
        (live(maker()), OwnerTagState.OWN, maker()),
        (live(maker(uid="before-a-restore")), OwnerTagState.SAME_NAME, maker(uid="before-a-restore")),
        (live(maker("b", "uid-2"), "provider-kubernetes/data"), OwnerTagState.OTHER, maker()),
        (live(None, "kubectl"), OwnerTagState.MISSING, None),
        (live(None, "provider-kubernetes/x", "provider-kubernetes/y"), OwnerTagState.MISSING, None),
        (live(None, "provider-kubernetes/data", "kubectl"), OwnerTagState.SAME_NAME, None),
    ],
)
def test_whose_an_object_is(found, mark, written):
    assert ownership.owner_tag_on(found, maker()) is mark
    sent = ownership.with_owner_tag(k.make("v1", "Namespace", "n"), found, maker())
    assert sent["metadata"].get("annotations") == (written and owner_labels(written))


@pytest.mark.parametrize(
    ("by", "uid", "mark", "is_successor"),
    [
        (None, "seen", OwnerTagState.UNSUPPORTED, False),
        (None, "later", OwnerTagState.MISSING, True),
        (maker("b", "uid-2"), "later", OwnerTagState.OTHER, True),
        (maker(uid="before-a-restore"), "later", OwnerTagState.SAME_NAME, False),
    ],
)
def test_the_status_tells_an_object_from_its_successor(by, uid, mark, is_successor):
    found, obj = live(by), maker() | {"status": {"atProvider": {"manifest": {"metadata": {"uid": "seen"}}}}}
    found["metadata"]["uid"] = uid
    assert (ownership.owner_tag_on(found, obj), ownership.is_successor(found, obj)) == (mark, is_successor)


SEEN = {"atProvider": {"manifest": {"metadata": {"uid": "seen"}}}}
RESTORED = {"metadata": {"annotations": {"sailplane.dev/uid": "before-a-restore"}}}


@pytest.mark.parametrize(
    ("changes", "by", "is_remembered", "goes_on"),
    [
        ({"status": SEEN}, None, False, True),
        (RESTORED, None, True, True),
        (RESTORED, None, False, False),
        ({}, None, True, False),
        ({"status": SEEN}, maker("b"), True, False),
        ({"status": SEEN, "spec": {"managementPolicies": ["Observe"]}}, None, True, False),
        (
            {"status": SEEN | {"conditions": [{"type": "Owned", "status": "False", "reason": "Observing"}]}},
            None,
            True,
            False,
        ),
        ({"status": {"atProvider": {"manifest": {"metadata": {"uid": "earlier"}}}}}, None, True, False),
    ],
)
def test_objects_that_have_been_sharing_a_namespace_go_on(changes, by, is_remembered, goes_on):
    found = patched(live(by), {"metadata": {"uid": "seen"}})
    assert (
        ownership.predates_ownership(found, patched(maker(), changes), is_remembered=is_remembered) == goes_on
    )


async def test_only_an_object_with_data_has_an_owner(kube, unique):
    external = ObjectExternal(kube, Snapshot(), None, Account())
    theirs, ours = (k.make("v1", "Namespace", f"{unique}-{end}") for end in "ab")
    settings = k.make("v1", "ConfigMap", unique, "default")
    await k.apply(kube, theirs, settings)

    async def seen(manifest):
        return await external.observe(desired(*OBJECT, unique, "default", manifest=manifest))

    assert not (await seen(settings)).state.identity
    foreign = (await seen(theirs)).state
    assert foreign.identity
    assert foreign.owner_tag is OwnerTagState.MISSING
    with pytest.raises(CreateFailed, match="exists already"):
        await external.create(desired(*OBJECT, unique, "default", manifest=theirs))
    made = await external.create(desired(*OBJECT, unique, "default", manifest=ours))
    own = await seen(ours)
    assert (own.state.owner_tag, own.state.identity, own.changes) == (OwnerTagState.OWN, made.identity, [])
    assert made.identity != foreign.identity
