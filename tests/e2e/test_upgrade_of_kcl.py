"""The release's KCL engine stripped white space. An upgrade to today's must not act on the new results unasked."""

import asyncio
import json
from textwrap import dedent

import pytest

from sailplane.api.conditions import READY, SYNCED, is_true
from sailplane.api.objects import Ref, annotations_of, is_deleting, uid_of
from sailplane.composition.composites.naming import RESULTS
from sailplane.composition.composites.removal.kcl_upgrade import APPROVE_RESULTS
from sailplane.workflows.objects.listing import ObjectLister
from tests.composition import widgets
from tests.e2e.test_upgrade import reconciled
from tests.support import objects as k
from tests.support.aws import last_call, with_aws, writes_about
from tests.support.packages import install
from tests.support.released import WORKING_TREE, add_released_dependency, released_source, upgradable_plane
from tests.support.waiting import eventually

pytestmark = [pytest.mark.upgrade, pytest.mark.integration, pytest.mark.timeout(1800)]

# The release made `_name` of `roles` "rolesone", where function-kcl makes it "roles-one".
PRELUDE = '''
import json
_xr = option("params").oxr.metadata.name
_name = (_xr + """ one""").replace(" ", "-")
_trust = json.encode({Version = "2012-10-17", Statement = [
    {Effect = "Allow", Principal.Service = "ec2.amazonaws.com", Action = "sts:AssumeRole"}
]})
_part = lambda key: str, notes: {str:}, fields: {str:} {
    _notes = {"krm.kcl.dev/composition-resource-name" = key, "krm.kcl.dev/ready" = "True", **notes}
    {metadata.annotations = _notes} | fields
}
_role = lambda key: str, name: str, more: {str:} {
    _part(key, {"crossplane.io/external-name" = name}, {
        apiVersion = "iam.aws.upbound.io/v1beta1"
        kind = "Role"
        spec.forProvider = {assumeRolePolicy = _trust, **more}
    })
}
_bucket = lambda key: str {
    _part(key, {}, {apiVersion = "s3.aws.upbound.io/v1beta1", kind = "Bucket", spec.forProvider.region = "us-east-1"})
}
_map = lambda key: str, text: str {
    _part(key, {}, {apiVersion = "v1", kind = "ConfigMap", metadata.namespace = "default", data.text = text})
}
_deployment = _part("app", {}, {apiVersion = "apps/v1", kind = "Deployment", metadata.namespace = "default", spec = {
    replicas = 0
    selector.matchLabels.app = "a"
    template.metadata.labels.app = "a"
    template.spec.containers = [
        {name = "a", image = "a", ports = [{containerPort = 80}], resources.limits.cpu = "1000m"}
    ]
}})
_secret = _part("secret", {}, {apiVersion = "v1", kind = "Secret", metadata.namespace = "default", stringData.a = "b"})
'''
PROGRAMS = {
    "roles": ("[_role(_name, _name, {})]", "rolesone (Role"),
    "maps": ('[_map(_name, "a")]', "New: maps-one."),
    "buckets": ("[_bucket(_name)]", "bucketsone (Bucket"),
    "names": ('[_role("role", _name, {})]', "metadata.annotations[crossplane.io/external-name]"),
    "values": ('[_role("role", _xr, {path = "/" + _name + "/"})]', "spec.forProvider.path"),
    "newlines": ('[_map("map", "a\\n")]', "data.text"),
    "status": ('[_map("map", "a"), {**option("params").dxr, status.id = _name}]', "status.id"),
    "edited": ('[_map("map", option("params").oxr.spec?.note or "a")]', ""),
    "moves": ("[_role(_name, _xr, {})]", ""),
    "steady": ('[_role("role", _xr, {}), _bucket("bucket"), _map("map", "a"), _deployment, _secret]', ""),
}
"""For each XR, its items and what its condition says after the upgrade, if it is stopped."""
PAUSED = "crossplane.io/paused"
XRS = {
    name: k.make(f"{widgets.GROUP}/v1", "Widget", name, spec={"compositionRef": {"name": name}})
    for name in PROGRAMS
}


def composition(name):
    source = f"{dedent(PRELUDE)}items = {PROGRAMS[name][0]}\n"
    given = {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": source}}
    step = {"step": "a", "functionRef": {"name": "function-kcl"}, "input": given}
    return widgets.composition(name, mode="Pipeline", pipeline=[step])


async def composed(kube, *names):
    """What the XRs have composed: each object's UID, external name and contents."""
    found = {}
    for name in names:
        for ref in (await k.read(kube, XRS[name]))["spec"]["resourceRefs"]:
            namespace = "" if "upbound" in ref["apiVersion"] else "default"
            obj = await k.read(kube, k.make(ref["apiVersion"], ref["kind"], ref["name"], namespace))
            assert not is_deleting(obj)
            found[Ref.of(obj)] = uid_of(obj), k.external_name(obj), obj.get("spec"), obj.get("data")
    return found


async def reconcile_the_cloud(kube):
    for each in await ObjectLister(kube).of_category("managed"):
        await k.ready(kube, await reconciled(kube, each))


def in_the_cloud(plane):
    roles = {each["RoleName"]: each["RoleId"] for each in plane.aws("iam").list_roles()["Roles"]}
    return roles, {each["Name"] for each in plane.aws("s3").list_buckets()["Buckets"]}


async def test_an_upgrade_applies_other_kcl_results_only_when_asked(tmp_path):
    release = released_source(tmp_path / "release")
    add_released_dependency(release, "kcl-lib")
    with upgradable_plane(tmp_path / "plane") as plane:
        await asyncio.to_thread(plane.up_from, release)
        async with plane.client() as kube:
            await asyncio.to_thread(with_aws, plane, "s3", "iam")
            await install(kube, "function-kcl")
            await k.apply(kube, widgets.definition(), *map(composition, PROGRAMS), *XRS.values())
            for each in XRS.values():
                await k.ready(kube, each)
            await reconcile_the_cloud(kube)
            before, cloud = await composed(kube, *XRS), in_the_cloud(plane)
            assert "rolesone" in cloud[0]
            # Today's plan tells beforehand which XRs will stop.
            (files := tmp_path / "xrs.json").write_text(
                json.dumps(k.make("v1", "List", "", items=[*XRS.values()]))
            )
            plane.source = WORKING_TREE
            planned = await asyncio.to_thread(
                plane.sailplane, "plan", "--no-refresh", "-f", str(files), "-o", "json", check=False
            )
            unknown = json.loads(planned.stdout)["unknown"]
            stops = {each["subject"] for each in unknown if APPROVE_RESULTS in each["reason"]}
            assert stops == {f"Widget {name}" for name, (_, said) in PROGRAMS.items() if said}
            await k.patch(kube, XRS["edited"], metadata={"annotations": {PAUSED: "true"}}, spec={"note": "b"})
        await asyncio.to_thread(plane.down)
        start = last_call(plane)

        await asyncio.to_thread(plane.up_from, WORKING_TREE)
        async with plane.client() as kube:
            await k.patch(kube, XRS["edited"], metadata={"annotations": {PAUSED: None}})
            next(data for ref, (*_, data) in before.items() if ref.name.startswith("edited"))["text"] = "b"
            for name, (_, said) in PROGRAMS.items():
                xr = await reconciled(kube, await k.read(kube, XRS[name]))
                assert (RESULTS in annotations_of(xr)) == (not said), k.message(xr, SYNCED)
                await k.condition(kube, xr, SYNCED, "False" if said else "True", said)
                assert is_true(xr, READY)
            await reconcile_the_cloud(kube)
            assert (await composed(kube, *XRS), in_the_cloud(plane)) == (before, cloud)
            assert not writes_about(plane.aws_calls(start), "")

            approval = {"annotations": {APPROVE_RESULTS: "true"}}
            await k.patch(kube, XRS["roles"], metadata=approval)
            await eventually(
                lambda: in_the_cloud(plane)[0].keys() ^ cloud[0] == {"rolesone", "roles-one"}, 120, 0.5
            )
            # An approval of the results is none to delete data.
            await k.patch(kube, composition("buckets"), metadata=approval)
            await k.condition(kube, XRS["buckets"], "Held", "True", "bucketsone")
            assert in_the_cloud(plane)[1] == cloud[1]
