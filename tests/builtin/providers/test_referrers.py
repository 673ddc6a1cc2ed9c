"""The finalizers that Crossplane's provider-kubernetes leaves on what an Object refers to."""

import pytest

from sailplane.api.objects import GVK
from sailplane.builtin.providers.kubernetes.reference_finalizers import PREFIX, finalizer_removals
from tests.support import objects as k
from tests.support.packages import contrib
from tests.support.providers import configured, managed, provide
from tests.support.reader import Snapshot

OBJECT = "kubernetes.crossplane.io/v1alpha2"


def held(obj, *finalizers):
    obj["metadata"]["finalizers"] = list(finalizers)
    return obj


def settings(name="settings"):
    return k.make("v1", "ConfigMap", name, "default")


def referring(name, *targets, **more):
    references = [
        {"dependsOn": {key: each[key] for key in ("apiVersion", "kind")} | each["metadata"]}
        for each in targets
    ]
    return managed(OBJECT, "Object", name, spec={"references": references}, **more)


def stored(obj):
    obj["metadata"]["uid"] = obj["metadata"]["name"]
    return obj


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["example.org/theirs"], None),
        ([PREFIX + "going", "example.org/theirs"], ["example.org/theirs"]),
        ([PREFIX + "going", PREFIX + "staying"], [PREFIX + "staying"]),
        ([PREFIX + "before-a-restore"], []),
        ([PREFIX + "edited"], []),
    ],
)
async def test_a_finalizer_stays_only_while_its_object_refers(before, after):
    going, staying = (stored(referring(name, settings(), settings())) for name in ("going", "staying"))
    others = [going, staying, stored(referring("edited", settings("another"))), held(settings(), *before)]
    removals = await finalizer_removals(going, Snapshot(others))
    assert [each.changes["metadata"]["finalizers"] for each in removals] == ([] if after is None else [after])


async def test_an_object_sheds_those_of_objects_that_have_gone():
    going = held(stored(referring("going", settings())), PREFIX + "gone")
    (removal,) = await finalizer_removals(going, Snapshot([going], forbidden=[GVK.of(settings())]))
    assert (removal.obj, removal.changes) == (going, {"metadata": {"finalizers": []}})


async def test_what_was_referred_to_goes_after_a_takeover(plane, kube, unique):
    await provide(kube, "provider-kubernetes", contrib("provider-kubernetes"))
    kubeconfig = plane.kubectl("config", "view", "--flatten").stdout
    target = settings(unique)
    await k.apply(kube, target, *configured("kubernetes.crossplane.io/v1alpha1", unique, kubeconfig))
    obj = referring(unique, target, config=unique, manifest=settings(f"{unique}-made"))
    await k.apply(kube, held(obj, PREFIX + "gone"))
    uid = (await k.ready(kube, obj))["metadata"]["uid"]
    await k.patch(kube, target, metadata={"finalizers": [PREFIX + uid]})
    await k.delete(kube, target, obj)
    await k.gone(kube, target, obj)
