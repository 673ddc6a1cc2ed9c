"""Deleting or editing an XRD, a CRD or a Configuration destroys no data without approval."""

import json

import pytest

from sailplane.api.composites import children_of
from sailplane.api.errors import Forbidden
from sailplane.api.kinds import MRD
from sailplane.api.objects import CRD, Ref, annotations_of, is_deleting, name_of, uid_of
from sailplane.api.safety.cascades import is_deleted_with_package
from sailplane.api.safety.data import HOLDS_DATA
from sailplane.api.safety.destruction import APPROVE_DELETION
from tests.composition.widgets import composition, definition, version
from tests.packages.lab import Lab
from tests.support import objects as k
from tests.support.aws import resource
from tests.support.definitions import approval_in
from tests.support.guards import bypass_the_guards, delete_past_the_guards
from tests.support.kinds import grant
from tests.support.packages import install
from tests.support.planning import actions, change_of, planned
from tests.support.registry import crd
from tests.support.waiting import eventually

NARROW = version(schema={"type": "object"})


def precious(group, **spec):
    """An XRD whose XRs hold data by themselves, so that a test needs no cloud."""
    return definition(group=group, metadata={"annotations": {HOLDS_DATA: "true"}}, **spec)


def widget(group, name="team-a", **spec):
    return k.make(f"{group}/v1", "Widget", name, spec=spec)


def crd_named(name):
    return k.make(CRD.api_version, CRD.kind, name)


async def refused(kube, obj, saying):
    with pytest.raises(Forbidden, match=saying) as refusal:
        await k.delete(kube, obj)
    return str(refusal.value)


async def approve(kube, obj, message):
    await k.patch(kube, obj, metadata={"annotations": {APPROVE_DELETION: approval_in(message)}})


async def test_a_volume_outlasts_the_deletion_of_its_xrd_and_crds_until_someone_says_yes(
    aws_plane, kube, unique
):
    group, plane = f"{unique}.example.org", aws_plane
    await install(kube, "function-patch-and-transform")
    base = resource("EBSVolume.ec2", unique, availabilityZone="us-east-1a", size=7)
    given = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources"}
    step = {"step": "s", "functionRef": {"name": "function-patch-and-transform"}}
    pipeline = [step | {"input": given | {"resources": [{"name": "data", "base": base}]}}]
    xrd, xr = definition("Cluster", group), widget(group)
    await k.apply(kube, xrd, composition(unique, group, pipeline=pipeline), xr)
    volume = await k.read(kube, children_of(await k.ready(kube, xr))[0])
    volumes = crd_named("ebsvolumes.ec2.aws.upbound.io")
    assert annotations_of(await k.read(kube, volumes))[HOLDS_DATA] == "true"

    for door in (xrd, crd_named(name_of(xrd))):
        await refused(kube, door, f"Widget team-a .with the data of EBSVolume {name_of(volume)}")
    # Other tests have volumes too, so this deletion is only a dry run.
    rehearsal = plane.kubectl("delete", "crd", name_of(volumes), "--dry-run=server", check=False)
    assert "would delete EBSVolume" in rehearsal.stderr
    plan = await planned(plane, xrd, flags=["--delete"])
    assert actions(plan) == [(xrd["kind"], "blocked"), ("EBSVolume", "delete"), ("Widget", "delete")]
    assert approval_in(change_of(plan, xrd["kind"])["notes"][0]) == approval_in(
        await refused(kube, xrd, "Widget")
    )
    assert (xrd["kind"], "delete") in actions(await planned(plane, xrd, xr, flags=["--delete"]))
    declined = plane.sailplane("delete", "-f", "-", stdin=json.dumps(xrd), check=False)
    assert declined.returncode == 1
    assert name_of(volume) in declined.stderr and "--yes" in declined.stderr

    await k.patch(kube, xr, metadata={"annotations": {"sailplane.dev/protect": "true"}})
    await refused(kube, crd_named(name_of(xrd)), "sailplane.dev/protect")
    protected = plane.sailplane("delete", "-f", "-", "--yes", stdin=json.dumps(xrd), check=False)
    assert "nothing was deleted" in protected.stderr
    assert not is_deleting(await k.read(kube, volume))

    await k.patch(kube, xr, metadata={"annotations": {"sailplane.dev/protect": None}})
    await k.holds(kube, volume, lambda live: "sailplane.dev/protected-by" not in annotations_of(live))
    plane.sailplane("delete", "-f", "-", "--yes", "--wait", stdin=json.dumps(xrd))
    await k.gone(kube, xrd, xr, volume)


@pytest.mark.parametrize("propagation", ["Background", "Foreground"])
async def test_past_the_guards_an_xrd_still_costs_no_value_and_no_xr(kube, unique, propagation):
    group = f"{unique}.example.org"
    xrd, xr = await k.apply(kube, precious(group), widget(group, note="keep"))
    await bypass_the_guards(kube, xrd)
    await eventually(lambda: k.patch(kube, xrd, spec={"versions": [NARROW]}))
    await k.condition(kube, xrd, "Established", "False", "Widget team-a (spec.note)")
    await delete_past_the_guards(kube, xrd, propagation)
    held = await k.condition(kube, xrd, "Established", "False", "Nothing is deleted")
    live = await k.read(kube, xr)
    assert (live["spec"]["note"], is_deleting(live)) == ("keep", False)
    await approve(kube, xrd, k.message(held, "Established"))
    await k.gone(kube, xr, xrd)


async def test_an_edit_that_prunes_and_the_deletion_of_a_collection_need_approvals(plane, kube, unique):
    group = f"{unique}.example.org"
    xrd = precious(group)
    xrd["metadata"]["labels"] = {"test": unique}
    plane.apply(xrd)
    xr = await k.apply(kube, widget(group, note="keep"))
    collection = f"/apis/{xrd['apiVersion']}/compositeresourcedefinitions?labelSelector=test%3D{unique}"
    assert "Widget team-a" in plane.kubectl("delete", "--raw", collection, check=False).stderr

    narrowed = xrd | {"spec": xrd["spec"] | {"versions": [NARROW]}}
    note, *_ = change_of(await planned(plane, narrowed, code=1), xrd["kind"])["notes"]
    with pytest.raises(Forbidden, match=r"Widget team-a \(spec.note\)") as refusal:
        await kube.apply(narrowed, "test")
    assert approval_in(refusal.value) == approval_in(note)
    await approve(kube, xrd, note)
    await kube.apply(narrowed, "test")
    await k.holds(kube, xr, lambda live: "note" not in live["spec"])
    plane.sailplane(
        "delete", "-f", "-", "--wait", stdin=f"{json.dumps(xrd)}\n---\n{json.dumps(widget(group))}"
    )


async def test_a_configuration_costs_no_data_by_an_upgrade_or_its_deletion(kube, registry, unique):
    lab = Lab(kube, registry, unique)
    claims = {"claimNames": {"kind": "Request", "plural": "requests"}}
    xrd = precious(lab.group, **claims)
    package = await lab.healthy(await lab.install("app", await lab.configuration("app:v1", xrd)))
    claim = await k.apply(
        kube, k.make(f"{lab.group}/v1", "Request", unique, "default", spec={"note": "keep"})
    )
    (xr,) = children_of(await k.holds(kube, claim, children_of))
    await k.holds(kube, xr, lambda live: live["spec"]["note"])

    await lab.install(
        "app", await lab.configuration("app:v2", precious(lab.group, versions=[NARROW], **claims))
    )
    said = await lab.fails(package, f"Request default/{unique} (spec.note)")
    assert (await k.read(kube, claim))["spec"]["note"] == "keep"
    await approve(kube, xrd, said)
    await k.holds(kube, claim, lambda live: "note" not in live["spec"])

    # The XRD stays when a version drops it, and when the revisions go.
    await lab.healthy(await lab.install("app", await lab.configuration("app:v3", lab.composition("only"))))
    await k.delete(kube, *await lab.revisions(package))
    await refused(kube, package, str(xr))
    await delete_past_the_guards(kube, package)
    held = await k.condition(kube, package, "Installed", "False", "Nothing is deleted")
    assert not is_deleting(await k.read(kube, xrd))
    await approve(kube, package, k.message(held, "Installed"))
    await k.gone(kube, package, xrd, claim, k.make(xr.gvk.api_version, xr.gvk.kind, xr.name))


async def test_a_managed_resource_definition_marks_its_crd_and_does_not_take_it_along(kube, unique):
    things = crd(f"{unique}.example.org")
    mrd = k.make(
        MRD.api_version,
        MRD.kind,
        name_of(things),
        annotations={HOLDS_DATA: "true"},
        spec=things["spec"] | {"state": "Active"},
    )
    await grant(kube, name_of(things), things["spec"]["group"], "things")
    _, thing = await k.apply(kube, mrd, k.make(f"{unique}.example.org/v1", "Thing", "kept"))
    assert annotations_of(await k.read(kube, things))[HOLDS_DATA] == "true"
    await approve(kube, things, await refused(kube, mrd, str(Ref.of(thing))))
    await k.delete(kube, mrd)
    await k.gone(kube, mrd, things)


async def test_delete_asks_about_the_data_in_a_namespace_that_its_files_do_not_name(plane, kube, unique):
    namespace, group = k.make("v1", "Namespace", unique), f"{unique}.example.org"
    xr = k.make(f"{group}/v1", "Widget", "theirs", unique, spec={})
    await k.apply(kube, namespace, precious(group, scope="Namespaced"), xr)
    declined = plane.sailplane("delete", "-f", "-", stdin=json.dumps(namespace), check=False)
    assert f"Widget {unique}/theirs" in declined.stderr
    assert not is_deleting(await k.read(kube, namespace))
    plane.sailplane("delete", "-f", "-", "--yes", stdin=json.dumps(namespace))
    assert is_deleting(await k.read(kube, namespace))


async def test_a_configuration_that_was_deleted_by_mistake_can_be_installed_again(kube, registry, unique):
    lab = Lab(kube, registry, unique)
    xrd = precious(lab.group)
    image = await lab.configuration("app:v1", xrd)
    package = await lab.healthy(await lab.install("app", image))
    xr = await k.apply(kube, widget(lab.group))
    await delete_past_the_guards(kube, package)
    await k.condition(kube, package, "Installed", "False", "--cascade=orphan")
    await k.delete(kube, package, propagation="Orphan")
    await k.gone(kube, package)
    package = await lab.healthy(await lab.install("app", image))
    await k.holds(kube, xrd, lambda live: is_deleted_with_package(live, package, revisions=[]))
    assert uid_of(await k.read(kube, xr)) == uid_of(xr)
    await approve(kube, package, await refused(kube, package, "Widget team-a"))
    await k.delete(kube, package, propagation="Foreground")
    await k.gone(kube, xr, xrd, package)
