"""Plans of XRD edits and package upgrades, against a real API server and registry."""

import asyncio
import json
import shutil
import uuid
from pathlib import Path

import pytest

from sailplane.api.objects import GVK
from tests.support import objects as k
from tests.support.aws import with_aws
from tests.support.definitions import changed
from tests.support.packages import package
from tests.support.planning import actions, change_of, fields, planned
from tests.support.registry import crd
from tests.support.waiting import eventually

CASES = Path(__file__).parent / "plan/cases"
XRD = "CompositeResourceDefinition"


@pytest.fixture(scope="module")
def cases(plane, registry, tmp_path_factory):
    """A folder with both cases under names of their own. They are applied together, since a queue is slow to create."""
    folder, own = tmp_path_factory.mktemp("cases"), f"t{uuid.uuid4().hex[:7]}"
    replacements = {
        "crossplane-contrib-function-": "function-",
        "127.0.0.1:5999/me": f"{registry.host}/{own}",
    }
    replacements |= {
        f"name: {each}}}": f"name: {own}-{each}}}" for each in ("inbox", "mail", "mailbox", "mailbox2")
    }
    for case in ("narrowed-xrd", "package"):
        for path in shutil.copytree(CASES / case, folder / case).rglob("*.yaml"):
            text = path.read_text().replace("demo.", f"{own}.")
            for old, new in replacements.items():
                text = text.replace(old, new)
            path.write_text(text)
    for version in ("v1", "v2"):
        built = folder / f"{version}.xpkg"
        plane.sailplane("xpkg", "build", "-f", folder / "package" / version, "-o", built)
        plane.sailplane("xpkg", "push", "-f", built, f"{registry.host}/{own}/mail:{version}.0.0")
    with_aws(plane, "sqs")
    functions = [
        package("Function", f"function-{each}")
        for each in ("go-templating", "auto-ready", "patch-and-transform")
    ]
    files = ("narrowed-xrd/xrd", "narrowed-xrd/rest", "package/install-v1", "package/xr")
    objects = k.documents(*(folder / f"{each}.yaml" for each in files))
    xrs = [each for each in objects if own in each["apiVersion"]]
    plane.apply([*functions, *(each for each in objects if each not in xrs)], "--wait")
    plane.kubectl("wait", "--for=condition=Established", f"xrd/mailboxes.{own}.example.org")
    plane.apply(xrs, "--wait")
    yield folder
    plane.kubectl("delete", "--wait=false", "-f", "-", stdin="\n".join(map(json.dumps, xrs)))


async def test_a_narrowed_xrd_names_the_xr_and_its_queue(plane, kube, cases):
    (narrowed,) = k.documents(cases / "narrowed-xrd/xrd-field-dropped.yaml")
    plan = await planned(plane, narrowed)
    assert actions(plan) == [(XRD, "blocked"), ("Inbox", "update"), ("Queue", "hold")]
    assert fields(change_of(plan, "Inbox")) == {"spec.queue": (True, None)}

    (approval,) = change_of(plan, XRD)["approvals"]
    await k.apply(kube, changed(narrowed, annotations={approval["annotation"]: approval["value"]}))
    inbox = GVK.of(change_of(plan, "Inbox"))

    async def is_pruned():
        return "queue" not in (await kube.get(inbox, "i", "default"))["spec"]

    async def is_held():
        xr = await kube.get(inbox, "i", "default")
        return change_of(plan, "Queue")["approvals"][0]["value"] in json.dumps(xr["status"])

    await eventually(is_pruned)
    await kube.patch(inbox, "i", "default", {"metadata": {"labels": {"written": "again"}}})
    await eventually(is_held)


async def test_an_upgrade_is_planned_as_the_files_of_its_package(plane, registry, cases):
    (upgrade,) = k.documents(cases / "package/install-v2.yaml")
    files = k.documents(cases / "package/v2/api.yaml")
    plan, of_files = await asyncio.gather(planned(plane, upgrade), planned(plane, *files))
    assert actions(plan) == sorted([("Configuration", "update"), *actions(of_files)])
    assert actions(of_files) == [("Composition", "update"), ("Queue", "blocked"), ("Queue", "hold")]
    image = upgrade["spec"]["package"].removeprefix(f"{registry.host}/")
    digests = [await registry.digest(each) for each in (image.replace(":v2", ":v1"), image)]
    assert fields(change_of(plan, "Configuration"))["digest"] == tuple(digests)


async def test_a_narrowed_crd_names_the_objects_that_lose_a_value(plane, kube, unique):
    def definition(*names):
        spec = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        return crd(f"{unique}.example.org", categories=(), schema=schema)

    thing = k.make(f"{unique}.example.org/v1", "Thing", "t", spec={"a": "1", "b": "2"})
    await asyncio.to_thread(plane.apply, [definition("a", "b"), thing])
    plan = await planned(plane, definition("a"))
    assert actions(plan) == [("CustomResourceDefinition", "update"), ("Thing", "update")]
    assert fields(change_of(plan, "Thing")) == {"spec.b": ("2", None)}
    await k.delete(kube, definition())
