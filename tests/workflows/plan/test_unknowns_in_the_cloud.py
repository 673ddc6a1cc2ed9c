"""Values that are known only after an apply, as a real plugin gives and takes them."""

import asyncio
from pathlib import Path

from sailplane.formats.unknown import SHOWN
from sailplane.formats.yaml import read_documents
from tests.support.aws import with_aws
from tests.support.packages import install
from tests.support.planning import actions, fields, planned


def mailbox(unique):
    text = (Path(__file__).parent / "known-later.yaml").read_text()
    text = text.replace("demo.example.org", f"{unique}.example.org").replace("crossplane-contrib-", "")
    return [each.value for each in read_documents(text.encode(), "known-later.yaml")]


def taking(kind, version, parameters, **sources):
    patches = [
        {"fromFieldPath": f"status.{source}", "toFieldPath": f"spec.forProvider.{field}"}
        for field, source in sources.items()
    ]
    base = {
        "apiVersion": version,
        "kind": kind,
        "spec": {"forProvider": {"region": "us-east-1"} | parameters},
    }
    return {"name": f"taking-{kind.lower()}", "base": base, "patches": patches}


async def test_a_transform_of_an_arn_and_unknown_values_of_other_types(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "sqs", "ec2")
    await install(kube, "function-patch-and-transform")
    xrd, composition, xr = mailbox(unique)
    assert ("Queue", "create") in actions(await planned(plane, xrd, composition, xr))

    status = xrd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]
    status["x-kubernetes-preserve-unknown-fields"] = True
    resources = composition["spec"]["pipeline"][0]["input"]["resources"]
    resources[0]["patches"] += [
        {
            "type": "ToCompositeFieldPath",
            "fromFieldPath": f"status.atProvider.{field}",
            "toFieldPath": f"status.{to}",
        }
        for field, to in (("sqsManagedSseEnabled", "flag"), ("kmsDataKeyReusePeriodSeconds", "number"))
    ]
    sources = {"tags.account": "account", "sqsManagedSseEnabled": "flag", "delaySeconds": "number"}
    resources.append(taking("Queue", "sqs.aws.m.upbound.io/v1beta1", {"name": unique}, **sources))
    # No kind gives these types, but the plugin gets the same marker for each.
    others = dict.fromkeys(("tags", "vpcSecurityGroupIds", "rootBlockDevice", "ebsBlockDevice"), "flag")
    given = {"ami": "ami-12345678", "instanceType": "t3.micro"}
    resources.append(taking("Instance", "ec2.aws.m.upbound.io/v1beta1", given, **others))

    plan = await planned(plane, xrd, composition, xr)
    made = {each["parent"].rpartition(" ")[2]: each for each in plan["changes"] if each["inCloud"]}
    assert [each["action"] for each in made.values()] == ["create"] * 3
    for name, paths in (("taking-queue", sources), ("taking-instance", others)):
        assert {path: fields(made[name])[path][1] for path in paths} == dict.fromkeys(paths, SHOWN)
