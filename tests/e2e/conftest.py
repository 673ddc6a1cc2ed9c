"""Fixtures for tests that reach the emulated cloud."""

import pytest

from tests.support.aws import with_aws


@pytest.fixture(scope="session")
def aws_plane(plane):
    """The shared plane with provider-aws-ec2 and the ProviderConfig `default`. `with_aws` adds services."""
    return with_aws(plane, "ec2")
