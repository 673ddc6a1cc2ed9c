"""`spec.identity` for EKS, which takes a presigned call to STS that names the cluster."""

import re
import time
from dataclasses import dataclass, field, replace
from uuid import uuid4

from sailplane.api.objects import Ref
from sailplane.builtin.providers.aws.auth.access import Access, own_access
from sailplane.builtin.providers.aws.regions import is_region
from sailplane.builtin.providers.aws.sdk.client import Sdk
from sailplane.builtin.providers.cluster_identity import ClusterLogin, IdentityRequest
from sailplane.errors import SailplaneError
from sailplane.kube.config import LoginHints
from sailplane.managed.provider import ProviderSettings

# A token is renewed this many seconds before it expires, but not more often than the pause allows.
_MARGIN = 240.0
_SHORTEST_PAUSE = 30.0
_NAME = re.compile(r"[0-9A-Za-z][\w-]{0,99}", re.ASCII)
# How the AWS CLI and eksctl name a cluster in a kubeconfig.
_ARN = re.compile(r"arn:[\w-]+:eks:(?P<region>[\w-]*):\d*:cluster/(?P<name>.+)")
_EKSCTL = re.compile(r"(?P<name>[^.]+)\.(?P<region>[\w-]+)\.eksctl\.io")
_ADVICE = "Check that the cluster is called {} in EKS, and has an access entry for the controller's IAM role"


class EksIdentity:
    def __init__(self, settings: ProviderSettings) -> None:
        self._settings = settings
        self._sdk = Sdk()

    async def login(self, request: IdentityRequest) -> ClusterLogin:
        if request.source != "InjectedIdentity":
            raise SailplaneError(
                f"spec.identity.source must be InjectedIdentity for the type {request.type}. For other credentials, "
                "remove spec.identity and use the kubeconfig that a ClusterAuth writes"
            )
        key = name, region = cluster_of(request.hints, request.server)
        ref = request.config.ref
        return ClusterLogin(
            key, lambda: _Tokens(self._sdk, self._settings, ref, name, region).get, _ADVICE.format(name)
        )

    async def close(self) -> None:
        await self._sdk.aclose()


def cluster_of(hints: LoginHints, server: str) -> tuple[str, str]:
    """The cluster's name in EKS, and its region if the kubeconfig shows it."""
    entry = _ARN.fullmatch(hints.cluster) or _EKSCTL.fullmatch(hints.cluster)
    name = hints.option("--cluster-name", "--cluster-id", "-i") or (entry["name"] if entry else hints.cluster)
    if not _NAME.fullmatch(name):
        raise SailplaneError(
            "spec.identity needs the name of the EKS cluster. Give the kubeconfig's cluster that name or its ARN, "
            "as `aws eks update-kubeconfig` does"
        )
    regions = (entry["region"] if entry else "", hints.option("--region"), *server.split("."))
    return name, next(filter(is_region, regions), "")


@dataclass(slots=True)
class _Tokens:
    sdk: Sdk
    settings: ProviderSettings
    config: Ref
    cluster: str
    region: str
    _token: str = field(default="", repr=False)
    _renew_at: float = 0.0
    _session: str = field(default_factory=lambda: uuid4().hex)
    """It sets this login apart in the SDK worker, which would otherwise sign again with keys that were refused."""

    async def get(self) -> str:
        if time.time() >= self._renew_at:
            access = self._access()
            try:
                signed = await self.sdk.ask(
                    access, "cluster_token", self.region or access.region, name=self.cluster
                )
            except SailplaneError as error:
                raise SailplaneError(f"cannot log in to AWS: {error}") from None
            self._token = signed["token"]
            self._renew_at = max(signed["expires_at"] - _MARGIN, time.time() + _SHORTEST_PAUSE)
        return self._token

    def _access(self) -> Access:
        access = own_access(self.settings, self.region, self.config)
        return replace(
            access, login=replace(access.login, values=access.login.values | {"session": self._session})
        )
