import pytest

from sailplane.api.objects import GVK, controller_reference
from sailplane.protection import definition_webhooks
from sailplane.protection.definition_webhooks import admit_deletion, admit_holder_deletion
from tests.composition.widgets import stored
from tests.support import objects as k
from tests.support.definitions import (
    DEFINITIONS,
    ESTABLISHED,
    PACKAGE,
    VOLUME_CRD,
    XR_CRD,
    XRD,
    approved,
    changed,
    family,
    thing,
)
from tests.support.reader import Snapshot

CLUSTER = Snapshot([*DEFINITIONS, *family("a")])


async def refusal(judge, obj, cluster=CLUSTER, **options):
    return (await judge(lambda: cluster, {"oldObject": obj, "options": options})).refusal


@pytest.mark.parametrize(("door", "is_refused"), [(PACKAGE, False), (XRD, False), (XR_CRD, True)])
async def test_orphaning_keeps_the_xrs_of_all_but_a_crd(door, is_refused):
    assert "Widget a" in await refusal(admit_deletion, door, propagationPolicy="Foreground")
    assert bool(await refusal(admit_deletion, door, propagationPolicy="Orphan")) is is_refused


async def test_objects_that_cannot_be_read_may_hold_data(monkeypatch):
    monkeypatch.setattr(definition_webhooks, "_PAUSE", 0)
    cluster = Snapshot(DEFINITIONS, forbidden=[GVK.of(thing("Volume", "v"))])
    said = await refusal(admit_deletion, VOLUME_CRD, cluster)
    assert "It is not known what would go" in said
    assert not await refusal(admit_deletion, approved(VOLUME_CRD, said), cluster)
    assert await refusal(
        admit_deletion, changed(VOLUME_CRD, annotations={"sailplane.dev/provider": "p"}), cluster
    )
    assert not await refusal(admit_deletion, changed(VOLUME_CRD, annotations={}), cluster)


async def test_a_managed_resource_definition_answers_for_the_crd_that_it_owns():
    name = VOLUME_CRD["metadata"]["name"]
    mrd = stored(k.make("apiextensions.crossplane.io/v1alpha1", "ManagedResourceDefinition", name), "mrd")
    assert not await refusal(admit_holder_deletion, mrd)
    crd = changed(VOLUME_CRD, ownerReferences=[controller_reference(mrd)])
    said = await refusal(admit_holder_deletion, mrd, Snapshot([crd, thing("Volume", "v")]))
    assert "Volume v" in said
    assert not await refusal(
        admit_holder_deletion, mrd, Snapshot([approved(crd, said), thing("Volume", "v")])
    )


async def test_the_crd_of_xrds_answers_for_each_xrd():
    spec = {
        "group": "apiextensions.crossplane.io",
        "names": {"kind": XRD["kind"]},
        "versions": [{"name": "v1", "served": True, "storage": True}],
    }
    crd = k.make(XR_CRD["apiVersion"], XR_CRD["kind"], "xrds", spec=spec) | ESTABLISHED
    assert "Widget a" in await refusal(admit_holder_deletion, crd)
    assert not await refusal(admit_holder_deletion, crd, Snapshot(DEFINITIONS))
