"""What `plan` predicts is what `apply` does: random edits, against the emulator."""

import asyncio
import json
import random

import pytest

from sailplane.api.objects import Ref, dig, name_of
from sailplane.formats import fieldpath
from sailplane.workflows.objects.listing import ObjectLister
from tests.support import objects as k
from tests.support.aws import last_call, resource, with_aws
from tests.support.planning import actions, change_of, planned
from tests.support.providers import EXAMPLES
from tests.support.sampling import sample_step
from tests.support.shared import shared_path
from tests.support.waiting import eventually

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(3000)]
ROUNDS = 40


class Files:
    """The example's Composition, two XRs of it and some resources of their own, as a user edits them."""

    def __init__(self):
        (self.composition,) = k.documents(EXAMPLES / "network/platform/composition.yaml")
        self.templates = self.composition["spec"]["pipeline"][0]["input"]["resources"]
        self.spare = self.templates[2:5]
        del self.templates[2:]
        self.objects = {
            name: k.make("example.org/v1", "Network", name, spec={"region": "us-east-1", "range": n})
            for n, name in enumerate("ab", 1)
        }

    def edit(self, chance, number):
        own = [each for each in self.objects.values() if each["kind"] == "VPC"]
        match chance.choice(
            ["template-tag", "template-switch", "template", "new", "new", "tags", "switch", "name"]
        ):
            case "template-tag":
                self._retag(
                    chance.choice(self.templates)["base"]
                    .setdefault("spec", {})
                    .setdefault("forProvider", {}),
                    chance,
                )
            case "template-switch":
                self.templates[1]["base"]["spec"]["forProvider"]["mapPublicIpOnLaunch"] = (
                    chance.random() < 0.5
                )
            case "template":
                each = chance.choice(self.spare)
                self.templates.remove(each) if each in self.templates else self.templates.append(each)
            case "tags" if own:
                self._retag(chance.choice(own)["spec"]["forProvider"], chance)
            case "switch" if own:
                chance.choice(own)["spec"]["forProvider"]["enableDnsHostnames"] = chance.random() < 0.5
            case _:
                vpc, subnet = f"v{number}", f"s{number}"
                self.objects[vpc] = resource("VPC.ec2", vpc, cidrBlock=f"10.{100 + number}.0.0/16")
                self.objects[subnet] = resource(
                    "Subnet.ec2", subnet, cidrBlock=f"10.{100 + number}.1.0/24", vpcIdRef={"name": vpc}
                )

    def _retag(self, parameters, chance):
        parameters["tags"] = {
            key: chance.choice("xyz") for key in chance.sample("abcd", chance.randrange(1, 4))
        }

    @property
    def all(self):
        return [self.composition, *self.objects.values()]


def identity(obj):
    """A key for the object. A composed resource has no name until it exists, so its XR and resource name are used."""
    role = dig(obj, "metadata", "annotations", "crossplane.io/composition-resource-name")
    return f"Network {obj['metadata']['ownerReferences'][0]['name']}, as {role}" if role else name_of(obj)


async def test_plans_come_true(own_plane):
    plane, chance, files = own_plane, random.Random(9), Files()
    plane.up(
        "--poll-interval",
        "1h",
        *(
            f"--filename={each}"
            for each in (EXAMPLES / "network/platform").iterdir()
            if each.stem != "composition"
        ),
    )
    async with plane.client() as kube:

        async def resources():
            return {identity(each): each for each in await ObjectLister(kube).of_category("managed")}

        for number in range(max(ROUNDS // sample_step(), 3)):
            for _ in range(chance.randrange(1, 4) * bool(number)):
                files.edit(chance, number)
            before, start, counted = await resources(), last_call(plane), _requests(plane)
            plan = await planned(plane, *files.all)
            assert (
                not [call for call in plane.aws_calls(start) if call["write"]] and _requests(plane) == counted
            )
            predicted = {
                each["parent"] or each["name"]: each
                for each in plan["changes"]
                if each["inCloud"] and each["action"] != "none"
            }
            logged = len(_cloud_writes(plane))
            plane.apply(files.all, "--wait")

            async def has_come_true(before=before, predicted=predicted):
                after = await resources()
                assert after.keys() ^ before.keys() == {
                    key for key, each in predicted.items() if each["action"] != "update"
                }
                for key, change in predicted.items():
                    for field in change["fields"] if key in after else ():
                        seen = fieldpath.lookup(
                            after[key], field["path"].replace("spec.forProvider", "status.atProvider")
                        )
                        assert (
                            seen
                            if field["after"] == "(known after apply)"
                            else (seen or None) == (field["after"] or None)
                        ), (key, field)
                return await asyncio.gather(*(k.ready(kube, each) for each in after.values()))

            after = await eventually(has_come_true, 120, 0.5)
            assert not actions(await planned(plane, *files.all, flags=["--detailed-exitcode"]))
            keys = {str(Ref.of(each)): identity(each) for each in (*before.values(), *after)}
            done = {(keys[title], action) for action, title in _cloud_writes(plane)[logged:]}
            assert done == {(key, each["action"]) for key, each in predicted.items()}


def _cloud_writes(plane):
    lines = [
        line
        for line in plane.sailplane("logs", "controller").stdout.splitlines()
        if "Writing to the cloud" in line
    ]
    return [
        (line.partition("action=")[2].split()[0], line.partition('object="')[2].partition('"')[0])
        for line in lines
    ]


def _requests(plane):
    """The API server's own count of writes, dry runs too, to the kinds that a plan is about."""
    lines = plane.kubectl("get", "--raw", "/metrics").stdout.splitlines()
    writes = (
        each
        for each in lines
        if each.startswith("apiserver_request_total")
        and not any(f'verb="{verb}"' in each for verb in ("GET", "LIST", "WATCH"))
    )
    return [
        each
        for each in writes
        if 'resource="secrets"' in each
        or "upbound.io" in each
        or "apiextensions" in each
        or 'dry_run="All"' in each
    ]


async def test_plans_of_the_add_on_scenario(own_plane):
    folder = shared_path("scenarios/eks-addon")
    own_plane.up()
    with_aws(own_plane, "eks", "iam", "ec2")
    cluster, (addon,), (wrong,) = (
        k.documents(folder / f"{name}.yaml") for name in ("cluster", "addon", "addon-wrong")
    )
    for is_there in (False, True):
        start = last_call(own_plane)
        (effect,) = change_of(await planned(own_plane, *cluster, addon), "Addon")["effects"]
        assert effect == k.make(
            "crd.k8s.amazonaws.com/v1alpha1",
            "ENIConfig",
            "ap-northeast-1a",
            spec={"subnet": "subnet-0a1", "securityGroups": ["sg-0b2"]},
        )
        refused = change_of(await planned(own_plane, *cluster, wrong), "Addon")
        assert (
            refused["action"] == "blocked"
            and "eniConfig.subnets is a list and must be a map" in refused["notes"][0]
        )
        assert (
            json.dumps({"<key>": {"id": "<string>", "securityGroups": ["<string>"]}}) in refused["notes"][0]
        )
        assert not [call for call in own_plane.aws_calls(start) if call["write"]]
        if not is_there:
            own_plane.apply(cluster, "--wait")
