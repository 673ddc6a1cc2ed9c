"""Typed models take their defaults from the CRD, so ClusterAuth's has the one that Crossplane's has."""

import pytest

from sailplane.builtin.table import catalog_provider
from sailplane.terraform.catalog import crds
from sailplane.workflows.explain.from_crd import schema_at


@pytest.mark.parametrize("group", ["eks.aws.upbound.io", "eks.aws.m.upbound.io"])
def test_the_refresh_period_is_ten_minutes_unless_it_is_set(group):
    crd = crds.definition(catalog_provider("aws").family.catalog.find(group, "ClusterAuth"), ())
    assert schema_at(crd, "spec", "forProvider", "refreshPeriod") == {"type": "string", "default": "10m0s"}
    assert schema_at(crd, "spec", "initProvider", "refreshPeriod") == {"type": "string"}
