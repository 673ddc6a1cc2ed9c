"""Objects come back into an empty cluster as Velero restores them, while the cloud has gone on."""

import asyncio
import random
from contextlib import suppress

import pytest

from sailplane.api.conditions import SYNCED, find_condition
from sailplane.api.errors import AlreadyExists
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION, XRD
from sailplane.api.objects import CRD, SECRET, Ref, dig
from sailplane.workflows.objects.listing import ObjectLister
from tests.composition import widgets
from tests.support import objects as k
from tests.support.aws import last_call, resource, with_aws, writes_about
from tests.support.lab import lab_on
from tests.support.packages import install
from tests.support.plane import Plane
from tests.support.sampling import sampled
from tests.support.waiting import eventually

pytestmark = [pytest.mark.fault, pytest.mark.timeout(1500)]

HOME = "crossplane-system"
# This template depends on the XR's earlier state: the Alias is composed only while the XR's status has the Key's ID,
# and the connection detail `word` is generated only once.
TEMPLATE = """
apiVersion: kms.aws.upbound.io/v1beta1
kind: Key
metadata: {annotations: { {{ setResourceNameAnnotation "key" }} }}
spec: {forProvider: {region: us-east-1}}
{{ with dig "key" "resource" "status" "atProvider" "id" "" (.observed.resources | default dict) }}
---
apiVersion: lab.example.org/v1
kind: Widget
status: {id: {{ quote . }} }
{{ end }}
{{ with dig "status" "id" "" .observed.composite.resource }}
---
apiVersion: kms.aws.upbound.io/v1beta1
kind: Alias
metadata: {annotations: { {{ setResourceNameAnnotation "alias" }} }}
spec: {forProvider: {region: us-east-1, targetKeyId: {{ quote . }} }}
{{ end }}
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: CompositeConnectionDetails
data: {word: {{ dig "word" (randAlpha 9 | b64enc) (.observed.composite.connectionDetails | default dict) }} }
"""


def as_restored(obj):
    kept = {
        key: value
        for key, value in obj["metadata"].items()
        if key in ("name", "namespace", "labels", "annotations", "finalizers")
    }
    kept["labels"] = kept.get("labels", {}) | {"velero.io/restore-name": "test"}
    return {key: value for key, value in obj.items() if key != "status"} | {"metadata": kept}


async def with_packages(plane, kube):
    await asyncio.to_thread(with_aws, plane, "kms", "rds")
    await install(kube, "function-go-templating", "function-auto-ready")


async def fill(kube):
    steps = [
        {
            "step": "a",
            "functionRef": {"name": "function-go-templating"},
            "input": {
                "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
                "kind": "GoTemplate",
                "source": "Inline",
                "inline": {"template": TEMPLATE},
            },
        },
        {"step": "b", "functionRef": {"name": "function-auto-ready"}},
    ]
    database = resource(
        "Cluster.rds",
        "db",
        engine="aurora-postgresql",
        masterUsername="ada",
        autoGeneratePassword=True,
        masterPasswordSecretRef={"namespace": HOME, "name": "db", "key": "word"},
        spec={"writeConnectionSecretToRef": {"namespace": HOME, "name": "db-connection"}},
    )
    claim = k.make(
        f"{widgets.GROUP}/v1",
        "Gadget",
        "mine",
        "default",
        spec={"writeConnectionSecretToRef": {"name": "mine"}},
    )
    definition = widgets.definition(claimNames={"kind": "Gadget", "plural": "gadgets"})
    await k.apply(
        kube,
        database,
        definition,
        widgets.composition(pipeline=steps, writeConnectionSecretsToNamespace=HOME),
        claim,
    )
    await k.ready(kube, database)
    await k.ready(kube, claim)
    await eventually(lambda: has_all(kube), 120, 2)


async def resources(kube):
    lister = ObjectLister(kube)
    return [
        obj for category in ("claim", "composite", "managed") for obj in await lister.of_category(category)
    ]


async def has_all(kube):
    found = await resources(kube)
    assert [(each["kind"], dig(find_condition(each, SYNCED), "status")) for each in found] == [
        (kind, "True") for kind in ("Gadget", "Widget", "Alias", "Cluster", "Key")
    ], [(each["kind"], k.message(each, SYNCED)) for each in found]
    return True


async def secrets(kube):
    return {
        Ref.of(each): each
        for each in (await kube.list(SECRET)).items
        if "aws-secret" not in str(Ref.of(each))
    }


def orders(objects):
    """The orders to restore in: owners first, and two shuffles.

    An owner that is restored early could recreate an object that has yet to be restored.
    """
    return sampled([objects, *(random.Random(seed).sample(objects, len(objects)) for seed in (1, 2))])


async def test_a_restore_in_any_order_changes_nothing(own_plane, tmp_path):
    async with lab_on(own_plane) as lab, own_plane.client() as kube:
        await with_packages(own_plane, kube)
        await fill(kube)
        crds = [await kube.get(CRD, f"{plural}.{widgets.GROUP}") for plural in ("widgets", "gadgets")]
        definitions = await ObjectLister(kube).of_kinds(XRD, COMPOSITION, COMPOSITION_REVISION)
        saved, objects = await secrets(kube), await resources(kube)
        lab.stop()
        start = last_call(own_plane)
        for number, order in enumerate(orders([*objects, *saved.values()])):
            empty = Plane(tmp_path / f"empty-{number}")
            try:
                async with lab_on(empty, "--aws-emulator", own_plane.emulator_url), empty.client() as new:
                    await with_packages(empty, new)
                    for obj in (*crds, *definitions, *order):
                        await restore(new, obj)
                    await eventually(lambda new=new: has_all(new), 120, 2)
                    await asyncio.gather(*(k.ready(new, each) for each in objects))
                    assert {Ref.of(each) for each in await resources(new)} == set(map(Ref.of, objects))
                    assert {ref: each["data"] for ref, each in (await secrets(new)).items()} == {
                        ref: each["data"] for ref, each in saved.items()
                    }
            finally:
                await asyncio.to_thread(empty.down)
        assert not writes_about(own_plane.aws_calls(start), "")


async def restore(kube, obj):
    """Restore an object unless it exists, as Velero does, and wait until it has been reconciled."""

    async def create():
        with suppress(AlreadyExists):
            await kube.create(as_restored(obj))
        return True

    await eventually(create)
    if obj["kind"] != "Composition" and "spec" in obj:
        await k.holds(kube, obj, lambda live: live.get("status"))
