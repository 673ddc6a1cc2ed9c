"""The committed AWS catalog is what `scripts.catalog` makes from the checkout in SAILPLANE_UPJET_AWS."""

import os

import pytest

from sailplane.builtin.providers.aws.catalog import catalog
from scripts.catalog.__main__ import main
from tests.support.sampling import sampled

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(3600)]


def test_the_aws_catalog_is_reproduced():
    if not (checkout := os.environ.get("SAILPLANE_UPJET_AWS")):
        pytest.skip("SAILPLANE_UPJET_AWS names no checkout of provider-upjet-aws")
    services = sampled(catalog.services())
    # Without --service, the check also finds a service that only upstream has.
    only = [] if len(services) == len(catalog.services()) else [f"--service={name}" for name in services]
    assert main(["aws", f"--checkout={checkout}", "--check", *only]) == 0
