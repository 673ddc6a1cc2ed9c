import pytest

from sailplane.api.objects import GVK, Ref
from sailplane.builtin.providers.aws.auth.access import read_access
from sailplane.errors import SailplaneError
from tests.support.reader import Snapshot


@pytest.mark.parametrize("region", ["a.example.org/", "eu-west-1#", "x@y", "eu-west-1\n"])
async def test_a_region_cannot_change_the_host_that_gets_signed_requests(region):
    config = Ref(GVK("aws.upbound.io", "v1beta1", "ProviderConfig"), "", "default")
    with pytest.raises(SailplaneError, match="only letters, digits and hyphens"):
        await read_access(config, region, Snapshot(), None)
