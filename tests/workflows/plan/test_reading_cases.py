"""How real plans read, and whether real controllers end a deletion as its plan has said."""

import asyncio
import re
import shlex
from functools import partial
from pathlib import Path

import pytest

from sailplane.api.objects import dig
from sailplane.api.usages import IN_USE
from sailplane.formats.patches import merged
from sailplane.workflows.plan import planner, printing
from tests.support import objects as k
from tests.support.aws import resource, with_aws
from tests.support.packages import install
from tests.support.planning import actions, planned
from tests.support.registry import crd, installing
from tests.workflows.plan.platform import Platform

EDITS = ["- delaySeconds: 30", "- tags: {team: a, old: x}", "+ tags: {team: a}"]
DATABASE = Path(__file__).parent / "cases" / "database"


def case(name, unique):
    """The file, with a group, a namespace and names of this test's own."""
    text = (DATABASE / name).read_text().replace("crossplane-contrib-function", "function")
    text = text.replace("demo.example.org", f"{unique}.example.org")
    text = text.replace("namespace: default", f"namespace: {unique}").replace(
        "{name: db}", f"{{name: {unique}}}"
    )
    return re.sub(r"name: (orders|users)\b", rf"name: {unique}-\1", text)


def edits_in(output):
    return [" ".join(each.split()) for each in output.splitlines() if each.lstrip()[:1] in ("-", "+")]


@pytest.fixture
async def databases(monkeypatch):
    """The case's XRs and what they compose, in memory. The provider is not built in there."""
    cluster = Platform(monkeypatch)
    cluster.define(*k.documents(DATABASE / "platform/xrd.yaml"))
    cluster.add(*k.documents(DATABASE / "platform/composition.yaml"))
    for name in ("go-templating", "auto-ready"):
        function = f"crossplane-contrib/function-{name}"
        cluster.add(installing("Function", function.replace("/", "-"), f"{function}:v0.9.2"))
    for service, kind in (("rds", "Instance"), ("sqs", "Queue")):
        foreign = crd(f"{service}.aws.m.upbound.io", kind, name="v1beta1")
        cluster.add(merged(foreign, {"spec": {"scope": "Namespaced"}}))
    made = []

    def keep(simulated, *_):
        made.extend(each.current for each in simulated.entries.values() if each.live is None)

    monkeypatch.setattr(planner, "plan", partial(planner.plan, inspect=keep))
    await cluster.plan(*k.documents(DATABASE / "xrs.yaml"))
    cluster.add(*made)
    return cluster


async def test_an_edited_template_is_compared_by_lines(databases):
    plan = await databases.plan(*k.documents(DATABASE / "field-removed.yaml"))
    for output in ("\n".join(text for _, text in printing.lines(plan)), printing.markdown(plan)):
        assert edits_in(output) == EDITS


async def test_renamed_resources_move(databases):
    plan = await databases.plan(*k.documents(DATABASE / "renamed.yaml"))
    assert [each.action for each in plan.changes] == ["update", *["move"] * 4] and not plan.unknown


@pytest.mark.sweep
async def test_an_edited_template_and_renamed_resources(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "rds", "sqs")
    await asyncio.gather(install(kube, "function-go-templating"), install(kube, "function-auto-ready"))
    await k.apply(kube, namespace := k.make("v1", "Namespace", unique))
    files = [case(each, unique) for each in ("platform/xrd.yaml", "platform/composition.yaml", "xrs.yaml")]
    await asyncio.to_thread(plane.apply, "\n---\n".join(files), "--wait")

    async def printed(name, *flags):
        done = await asyncio.to_thread(plane.sailplane, "plan", "-f", "-", *flags, stdin=case(name, unique))
        return done.stdout

    text, markdown, renamed, going, no_definition = await asyncio.gather(
        printed("field-removed.yaml"),
        printed("field-removed.yaml", "-o", "markdown"),
        printed("renamed.yaml"),
        planned(plane, namespace, flags=["--delete"]),
        printed("platform/xrd.yaml", "--delete"),
    )
    for output in (text, markdown):
        assert edits_in(output) == EDITS
        assert "~ 2 x Queue: update" in output and output.count("spec.forProvider.delaySeconds: 30 => 0") == 1
    assert "> 2 x Instance: move" in renamed and "> 2 x Queue: move" in renamed
    assert renamed.endswith("\nIn Kubernetes only: 1 to update, 4 to move.\n")
    assert [each["kind"] for each in going["changes"] if each["inCloud"]] == ["Instance"] * 2 + ["Queue"] * 2

    (command,) = re.findall(r"^ +kubectl (.*)", no_definition, re.MULTILINE)
    await asyncio.to_thread(plane.kubectl, *shlex.split(command))
    await asyncio.to_thread(plane.kubectl, "delete", "--wait=false", "xrd", f"dbs.{unique}.example.org")
    await asyncio.to_thread(plane.kubectl, "delete", "composition", unique)


async def test_deletions_that_the_controller_does_not_carry_out(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "ec2")
    idle, blind, used = vpcs = [
        resource("VPC.ec2", f"{unique}-{each}", cidrBlock="10.77.0.0/16") for each in "abc"
    ]
    of = {"apiVersion": used["apiVersion"], "kind": "VPC", "resourceRef": {"name": f"{unique}-c"}}
    spec = {"of": of, "reason": "kept", "replayDeletion": True}
    usage = k.make("protection.crossplane.io/v1beta1", "ClusterUsage", unique, spec=spec)
    await asyncio.to_thread(plane.apply, [*vpcs, usage], "--wait")
    await k.holds(kube, used, lambda live: dig(live, "metadata", "labels", IN_USE))
    for vpc, policies in ((idle, []), (blind, ["Delete"])):
        await k.patch(kube, vpc, spec={"managementPolicies": policies})

    plan = await planned(plane, *vpcs, flags=["--delete"])
    assert actions(plan) == [("VPC", "blocked")] * 3
    notes = [each["notes"][0] for each in plan["changes"]]
    refused = await asyncio.to_thread(
        plane.kubectl, "delete", "vpc.ec2.aws.upbound.io", f"{unique}-c", check=False
    )
    assert notes[2] in refused.stderr
    for vpc, note in zip((idle, blind), notes, strict=False):
        await k.delete(kube, vpc)
        await k.condition(kube, vpc, "Synced", "False", note)
        name = k.external_name(await k.read(kube, vpc))
        assert plane.aws("ec2").describe_vpcs(VpcIds=[name])["Vpcs"]
        await k.patch(kube, vpc, spec={"managementPolicies": ["*"]})

    assert actions(await planned(plane, usage, flags=["--delete"])) == [
        ("ClusterUsage", "delete"),
        ("VPC", "delete"),
    ]
    await k.delete(kube, usage)
    await k.gone(kube, *vpcs)
