"""Accidents to a composed resource's claim, XR, Composition or CRD, each of which once destroyed or lost it."""

import asyncio
import base64
import json
import re
from pathlib import Path

import pytest

from sailplane.api.composites import children_of
from sailplane.api.errors import Forbidden
from sailplane.api.objects import CRD, GVK, Ref, annotations_of, controller_of, is_deleting, name_of, uid_of
from sailplane.api.safety.data import HOLDS_DATA
from sailplane.api.safety.destruction import APPROVE_DELETION, token
from sailplane.api.safety.protection import PROTECT, PROTECTED_BY
from sailplane.formats.yaml import read_documents
from tests.e2e.test_composing import Api
from tests.support import objects as k
from tests.support.aws import last_call, polls, with_aws, writes_about
from tests.support.guards import delete_past_the_guards
from tests.support.kinds import define
from tests.support.packages import install
from tests.support.planning import actions, change_of, planned
from tests.support.waiting import eventually


@pytest.fixture
def case(unique):
    """Reads a file, with names that this test owns."""

    def read(name, *own):
        text = (Path(__file__).parent / "accidents" / name).read_text()
        text = text.replace("example.org", f"{unique}.example.org")
        for word in own:
            text = re.sub(rf"(?<=[nN]ame: ){word}\b(?!\.)", f"{word}-{unique}", text)
        return [each.value for each in read_documents(text.encode(), name)]

    return read


async def annotate(kube, obj, key, value):
    await k.patch(kube, obj, metadata={"annotations": {key: value}})


async def only_child(kube, parent):
    (ref,) = children_of(await k.holds(kube, parent, children_of))
    return await eventually(lambda: k.read(kube, ref))


async def approval(kube, obj, type_="Held", status="True"):
    live = await k.condition(kube, obj, type_, status, f"{APPROVE_DELETION}=")
    return re.search(rf"{APPROVE_DELETION}=(\w+)", k.message(live, type_))[1]


async def has_event(kube, obj, reason):
    return reason in [each["reason"] for each in await k.events(kube, obj)]


async def test_a_volume_outlasts_a_missing_config_map(aws_plane, kube, case):
    await install(kube, "function-go-templating")
    settings, *api, xr = case("required-missing.yaml", "disk-settings", "disks", "d1")
    *_, xr = await k.apply(kube, settings, *api, xr)
    volume = await k.ready(kube, await only_child(kube, xr))
    start = last_call(aws_plane)
    with pytest.raises(Forbidden, match=f"protect of Disk {name_of(xr)}"):
        await k.delete(kube, volume)

    plan = await planned(aws_plane, settings, flags=["--delete"])
    assert actions(plan) == [("ConfigMap", "delete"), ("EBSVolume", "hold")]
    await k.delete(kube, settings)
    await k.condition(kube, xr, "Held", containing="protected")
    await eventually(lambda: has_event(kube, xr, "Held"))
    await annotate(kube, xr, PROTECT, None)
    first = await approval(kube, xr)
    bare = json.dumps(k.make(xr["apiVersion"], xr["kind"], name_of(xr), spec={}))
    await asyncio.to_thread(aws_plane.kubectl, "replace", "--validate=false", "-f", "-", stdin=bare)
    assert await approval(kube, xr) == first and uid_of(await only_child(kube, xr)) == uid_of(volume)
    await k.apply(kube, settings)
    await k.condition(kube, xr, "Held", "False")

    await annotate(kube, xr, APPROVE_DELETION, first)
    await k.delete(kube, settings)
    await k.condition(kube, xr, "Synced", "False", "approves another change")
    assert uid_of(await only_child(kube, xr)) == uid_of(volume)
    assert writes_about(aws_plane.aws_calls(start), k.external_name(volume)) == []
    await annotate(kube, xr, APPROVE_DELETION, await approval(kube, xr))
    await k.gone(kube, volume)
    await k.condition(kube, xr, "Held", "False")


async def test_a_renamed_bucket_goes_on_as_the_plan_says(plane, kube, case):
    await asyncio.to_thread(with_aws, plane, "s3")
    await install(kube, "function-patch-and-transform")
    xrd, composition, xr = case("renamed.yaml", "archives", "arch0")
    *_, xr = await k.apply(kube, xrd, composition, xr)
    bucket = await k.ready(kube, await only_child(kube, await k.ready(kube, xr)))
    await polls(plane, 1, name_of(xr))
    start, (template,) = last_call(plane), composition["spec"]["pipeline"][0]["input"]["resources"]

    template["name"] = "storage"
    assert actions(await planned(plane, composition)) == [("Bucket", "move"), ("Composition", "update")]
    await k.apply(kube, composition)
    moved = await k.holds(kube, bucket, lambda live: "storage" in annotations_of(live).values())
    await eventually(lambda: has_event(kube, xr, "Moved"))
    await polls(plane, 1, name_of(xr))
    assert uid_of(await only_child(kube, xr)) == uid_of(moved) == uid_of(bucket)
    assert writes_about(plane.aws_calls(start), name_of(xr)) == []

    template.update(name="note", base=k.make("v1", "ConfigMap", name_of(xr), "default"))
    change = change_of(await planned(plane, composition), "Bucket")
    await k.apply(kube, composition)
    assert change["action"] == "hold" and await approval(kube, xr) in change["notes"][0]
    await k.delete(kube, xr)
    await k.gone(kube, xr, bucket)


async def test_a_claim_protects_tells_and_approves_through_a_nested_composite(kube, unique):
    api = Api(kube, unique)
    await api.define()
    kind = await define(kube, unique, "Volume")
    await annotate(kube, Ref(CRD, "", f"volumes.{kind.group}"), HOLDS_DATA, "true")
    volume = k.make(kind.api_version, kind.kind, "data")
    await api.compose({"data": volume}, "-inner")
    await api.compose({"inner": api.xr("-inner", compositionRef={"name": f"{unique}-inner"})})
    claim = await k.apply(kube, api.claim(annotations={PROTECT: "true"}, compositionRef={"name": unique}))
    xr = await api.child(await k.ready(kube, claim))
    for obj in (xr, await k.ready(kube, api.xr("-inner")), volume):
        with pytest.raises(Forbidden, match=f"protect of Request {unique}/w"):
            await k.delete(kube, obj)
    await annotate(kube, claim, PROTECT, None)
    await k.holds(kube, volume, lambda live: PROTECTED_BY not in annotations_of(live))

    await api.compose({"note": api.config_map("note")}, "-inner")
    needed = await approval(kube, claim)
    await eventually(lambda: has_event(kube, claim, "Held"))
    assert not is_deleting(await k.read(kube, volume))
    await annotate(kube, claim, APPROVE_DELETION, needed)
    await k.condition(kube, claim, "Held", "False")
    await k.gone(kube, volume)


async def test_a_composite_whose_crd_is_deleted_keeps_its_volume(aws_plane, kube, case):
    await install(kube, "function-patch-and-transform")
    xrd, composition, xr, _ = case("crd-deleted.yaml", "vaults", "precious")
    *_, xr = await k.apply(kube, xrd, composition, xr)
    volume = await k.ready(kube, await only_child(kube, xr))
    crd = await k.read(kube, Ref(CRD, "", name_of(xrd)))

    with pytest.raises(Forbidden, match=f"would delete Vault {name_of(xr)}"):
        await k.delete(kube, crd)
    await delete_past_the_guards(kube, crd)
    await k.condition(kube, xr, "Synced", "False", "protected")
    await annotate(kube, xr, PROTECT, None)
    assert await approval(kube, xr, "Synced", "False") == token("k", uid_of(crd))
    assert not is_deleting(await k.read(kube, volume))

    await k.delete(kube, xr, propagation="Orphan")
    await k.gone(kube, xr)
    kept = await k.read(kube, volume)
    assert not (is_deleting(kept) or controller_of(kept) or PROTECTED_BY in annotations_of(kept))
    await k.delete(kube, volume)


async def test_a_restored_composite_keeps_track_of_what_was_dropped(kube, case):
    await install(kube, "function-go-templating")
    api, (xr,), dropping, (restored,) = (
        case(f"restored-xr/{name}.yaml", "back", "rest-a", "rest-b")
        for name in ("1-api", "2-xr", "3-drop-b", "4-restored-xr")
    )
    await k.apply(kube, *api, xr)
    kept, dropped = [await k.read(kube, ref) for ref in children_of(await k.ready(kube, xr))]
    await k.delete(kube, xr, propagation="Orphan")
    await k.gone(kube, xr)
    await k.apply(kube, *dropping, restored)
    await k.gone(kube, dropped)
    assert uid_of(
        await only_child(kube, await k.holds(kube, xr, lambda live: len(children_of(live)) == 1))
    ) == uid_of(kept)


async def test_a_claim_that_is_applied_again_binds_its_old_composite(kube, case):
    await install(kube, "function-go-templating")
    api, (claim,), (again,) = (
        case(f"claim-again/{name}.yaml", "again", "two") for name in ("1-api", "2-claim", "3-claim-again")
    )
    await k.apply(kube, *api, claim)
    xr = await only_child(kube, await k.ready(kube, claim))
    # The claim is also paused, or the controller would put the finalizer back at once.
    await k.patch(kube, claim, metadata={"finalizers": None, "annotations": {"crossplane.io/paused": "true"}})
    await k.delete(kube, claim)
    await k.gone(kube, claim)
    assert uid_of(await only_child(kube, await k.ready(kube, await k.apply(kube, again)))) == uid_of(xr)
    assert len((await kube.list(GVK.of(xr))).items) == 1


@pytest.mark.parametrize("secret", ['pass"word\\9', "password9\n"])
async def test_a_secret_that_an_error_quotes_reaches_no_condition_or_event(kube, unique, secret):
    api = Api(kube, unique)
    await api.define()
    labelled = k.make("v1", "ConfigMap", "m", unique, labels={"word": secret})
    details = {"connectionDetails": {"word": base64.b64encode(secret.encode()).decode()}}
    await api.compose({"m": labelled}, response={"desired": {"composite": details}})
    claim = await k.condition(
        kube, await k.apply(kube, api.claim()), "Synced", "False", "metadata.labels[word]"
    )
    xr = await api.child(claim)
    said = repr([claim["status"], xr["status"], await eventually(lambda: k.events(kube, xr))])
    assert not re.search(r"word\\*9", said)


async def test_a_plan_sees_that_protection_is_lifted_before_a_drop(plane, kube, unique):
    api = Api(kube, unique)
    await api.define()
    await api.compose({"note": api.config_map("note")})
    await api.compose({"other": api.config_map("other")}, "-next")
    claim = await k.apply(kube, api.claim(annotations={PROTECT: "true"}, compositionRef={"name": unique}))
    await k.ready(kube, claim)
    for value, action in (("true", "hold"), ("false", "delete")):
        edited = api.claim(annotations={PROTECT: value}, compositionRef={"name": f"{unique}-next"})
        assert ("ConfigMap", action) in actions(await planned(plane, edited))
