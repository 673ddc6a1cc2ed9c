import pytest

from sailplane.api.objects import GVK, Ref
from sailplane.builtin.providers.aws import hints
from sailplane.terraform.cures import cure_for

PARAMETERS = {
    "region": "eu-west-1",
    "vpcId": "vpc-1",
    "vpcIdRef": {"name": "vpc-1"},
    "rule": [{"toPort": 70000, "type": "odd"}],
    "tags": {"a": "odd"},
}


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        ("creating: InvalidVpcID.NotFound: no 'vpc-1'", "Set spec.forProvider.vpcId to one that exists"),
        ("creating: Invalid value odd in eu-west-1", "Set spec.forProvider.rule[0].type to a value"),
        (
            "creating: 'projects/a/networks/vpc-1' was not found",
            "Set spec.forProvider.vpcId to one that exists",
        ),
        ("creating: invalid ToPort", "Set spec.forProvider.rule[0].toPort to a value"),
        ("spec.forProvider.size: Missing required argument", "Set spec.forProvider.size"),
    ],
)
def test_a_refused_value_is_traced_to_its_field(error, cure):
    assert cure_for(error, PARAMETERS, ["region"]).startswith(cure)


@pytest.mark.parametrize(
    "error",
    ["reading vpc-1: timeout at vpc-1", "creating: invalid type of vpc-12", "a: odd is invalid. Use b"],
)
def test_no_field_is_blamed_without_cause(error):
    assert not cure_for(error, PARAMETERS)


def test_a_subnet_is_told_the_ranges_of_its_vpc_only_if_it_is_outside_them():
    ranges = ["10.0.0.0/16", "10.1.0.0/16"]
    assert "cidrBlock to a range within 10.0.0.0/16 or 10.1.0.0/16" in hints.subnet_cure(
        "10.9.0.0/24", "v", ranges
    )
    assert not hints.subnet_cure("10.1.0.0/30", "v", ranges)


def test_a_denied_action_is_named():
    config = Ref(GVK("aws.upbound.io", "v1beta1", "ProviderConfig"), "", "prod")
    hinted = hints.with_hint("AccessDenied: a is not authorized to perform: iam:CreateRole on b.", config)
    assert hinted.endswith("on b. Grant iam:CreateRole to the identity of the ProviderConfig prod")
