"""The login to ECR, which GetAuthorizationToken gives to the controller's own identity."""

import re
import time

from sailplane.builtin.providers.aws.auth.access import own_access
from sailplane.builtin.providers.aws.regions import is_region, partition_of
from sailplane.builtin.providers.aws.sdk.client import Sdk
from sailplane.managed.provider import ProviderSettings
from sailplane.oci.logins import Login

# Anyone can have a bucket or a load balancer under these domains, so every label before them is checked too.
_HOST = re.compile(
    r"[0-9]{12}\.dkr(?P<stack>[.-])ecr(?P<fips>-fips)?\.(?P<region>[a-z0-9-]+)\.(?P<domain>[a-z0-9.-]+)"
)
# By partition: the domain of `dkr.ecr`, and that of the dual-stack `dkr-ecr`.
_DOMAINS = {
    "aws": ("amazonaws.com", "on.aws"),
    "aws-us-gov": ("amazonaws.com", "on.aws"),
    "aws-cn": ("amazonaws.com.cn", "on.amazonwebservices.com.cn"),
    "aws-eusc": ("amazonaws.eu", None),
    "aws-iso": ("c2s.ic.gov", None),
    "aws-iso-b": ("sc2s.sgov.gov", None),
    "aws-iso-e": ("cloud.adc-e.uk", None),
    "aws-iso-f": ("csp.hci.ic.gov", None),
}


class EcrLogin:
    def __init__(self, settings: ProviderSettings) -> None:
        self._settings = settings
        self._sdk = Sdk()

    def serves(self, host: str) -> bool:
        if not ((parts := _HOST.fullmatch(host)) and is_region(parts["region"])):
            return False
        usual, dual_stack = _DOMAINS[partition_of(parts["region"])]
        return parts["domain"] == (usual if parts["stack"] == "." else dual_stack)

    async def login(self, host: str) -> tuple[Login, float]:
        parts = _HOST.fullmatch(host)
        assert parts
        found = await self._sdk.ask(
            own_access(self._settings, parts["region"]),
            "registry_login",
            parts["region"],
            fips=bool(parts["fips"]),
            dual_stack=parts["stack"] == "-",
        )
        return Login(found["username"], found["password"]), found["expires_at"] - time.time()

    async def close(self) -> None:
        await self._sdk.aclose()
