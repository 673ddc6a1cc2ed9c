import pytest

from sailplane.builtin.providers.aws.conventions import IDS
from sailplane.terraform.finding.matching import matches_id
from sailplane.terraform.plugin.schema import Attribute, Block

DATABASE = {
    "id": "db-BBBB",
    "identifier": "billing",
    "arn": "arn:aws:rds:eu-central-1:1:db:billing",
    "replicate_source_db": "orders",
}
ROUTE = {"id": "r-rtb-11080289494", "route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0"}
RULE = {"id": "nacl-77", "network_acl_id": "acl-1", "rule_number": 100, "protocol": "6", "egress": False}


def matches(asked, values):
    block = Block({name: Attribute("string", computed=True) for name in values})
    return matches_id(asked, [values["id"]], values, "aws_db_instance", block, IDS)


@pytest.mark.parametrize(
    ("asked", "values"),
    [
        ("db-BBBB", DATABASE),
        ("billing", DATABASE),
        ("Billing", DATABASE),
        (DATABASE["arn"], DATABASE),
        ("/hostedzone/Z1", {"id": "Z1"}),
        ("api-1/route-1", {"id": "route-1"}),
        ("key-1", {"id": "arn:aws:kms:eu-central-1:1:key/key-1"}),
        ("example.com.", {"id": "example.com"}),
        ("logs", {"id": "logs,private"}),
        ("logs,private", {"id": "logs"}),
        ("function:live", {"id": "function,live"}),
        ("rtb-1_0.0.0.0/0", ROUTE),
        ("acl-1:100:tcp:false", RULE),
    ],
)
def test_another_spelling_of_the_same_id(asked, values):
    assert matches(asked, values)


@pytest.mark.parametrize(
    ("asked", "values"),
    [
        ("db-AAAA", DATABASE),
        ("db", DATABASE),
        ("bill", DATABASE),
        ("billing_db", DATABASE),
        ("orders", DATABASE),
        ("arn:aws:rds:us-east-1:1:db:billing", DATABASE),
        ("api-1/route-2", {"id": "route-1", "api_id": "api-1"}),
        ("logs,1", {"id": "logs,2"}),
        ("rtb-1_10.0.0.0/8", ROUTE),
        ("acl-1:200:6:false", RULE),
        ("/", DATABASE),
    ],
)
def test_another_resource(asked, values):
    assert not matches(asked, values)
