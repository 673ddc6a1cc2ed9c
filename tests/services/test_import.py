import json

import pytest

from sailplane.formats.yaml import read_documents
from tests.support import objects as k
from tests.support.aws import last_call, with_aws
from tests.support.planning import planned
from tests.support.tofu import Tofu

pytestmark = [pytest.mark.service, pytest.mark.timeout(900)]
PASSWORD = "made-by-opentofu"
RESOURCES = {
    "aws_vpc": {"main": {"cidr_block": "10.7.0.0/16", "tags": {"Name": "Main Net"}}},
    "aws_subnet": {
        "private": {
            "count": 2,
            "vpc_id": "${aws_vpc.main.id}",
            "cidr_block": "10.7.${count.index}.0/24",
            "availability_zone": '${element(["us-east-1a", "us-east-1b"], count.index)}',
        }
    },
    "aws_route_table": {"main": {"vpc_id": "${aws_vpc.main.id}"}},
    "aws_route_table_association": {
        "main": {"route_table_id": "${aws_route_table.main.id}", "subnet_id": "${aws_subnet.private[0].id}"}
    },
    "aws_db_subnet_group": {"main": {"name": "shop", "subnet_ids": "${aws_subnet.private[*].id}"}},
    "aws_db_instance": {
        "shop": {
            "identifier": "shop",
            "engine": "postgres",
            "instance_class": "db.t3.micro",
            "allocated_storage": 20,
            "username": "shop",
            "password": PASSWORD,
            "db_subnet_group_name": "${aws_db_subnet_group.main.name}",
            "skip_final_snapshot": True,
        }
    },
}


async def test_what_opentofu_has_made_is_imported_and_managed(own_plane, tmp_path):
    plane = own_plane
    plane.up()
    Tofu(tmp_path, plane.emulator_url, RESOURCES)("apply", "-auto-approve")
    with_aws(plane, "ec2", "rds")

    def imported(*arguments):
        text = plane.sailplane("import", *arguments).stdout
        assert PASSWORD not in text
        return [each.value for each in read_documents(text.encode(), "the output")]

    objects, start = imported("--state", tmp_path / "terraform.tfstate"), last_call(plane)
    assert len(objects) == 7 and all(each["spec"]["managementPolicies"] == ["Observe"] for each in objects)
    assert {each["metadata"]["annotations"]["sailplane.dev/account"] for each in objects} == {"123456789012"}
    parameters = {(each["kind"], each["metadata"]["name"]): each["spec"]["forProvider"] for each in objects}
    assert (
        parameters["Subnet", "private-1"]["vpcIdRef"] == {"name": "main"}
        and "vpcId" not in parameters["Subnet", "private-1"]
    )
    assert parameters["Instance", "shop"]["dbSubnetGroupNameRef"] == {"name": "main"}
    vpc = next(each for each in objects if each["kind"] == "VPC")
    (by_id,) = imported("VPC.ec2", k.external_name(vpc), "--region", "us-east-1")
    assert (
        by_id["metadata"]["name"] == "main-net" and by_id["spec"]["forProvider"]["cidrBlock"] == "10.7.0.0/16"
    )
    assert by_id in imported("VPC.ec2", "--all", "--region", "us-east-1")

    changes = (await planned(plane, *objects))["changes"]
    assert len(changes) == 7 and not any(
        each["inCloud"] or each["fields"] or each["drift"] for each in changes
    )
    plane.apply(objects, "--wait")
    await planned(plane, *objects, flags=["--detailed-exitcode"], code=0)
    for each in objects:
        del each["spec"]["managementPolicies"]
    taking = await planned(plane, *objects)
    paths = {field["path"].partition("[")[0] for each in taking["changes"] for field in each["fields"]}
    assert paths == {"spec.managementPolicies", "spec.forProvider.tags"}, json.dumps(taking)
    plane.apply(objects, "--wait")
    written = {call["action"] for call in plane.aws_calls(start) if call["write"]}
    assert written and written <= {"CreateTags", "AddTagsToResource"}
