"""Decides whether a chart may be pulled with the controller's own cloud identity."""

from dataclasses import dataclass

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.oci.logins import CloudLogins, Login


@dataclass(frozen=True, slots=True)
class ChartLogins:
    clouds: CloudLogins
    untrusted_namespace: str = ""
    """The namespace of the Release's ProviderConfig, if that may not use the controller's identity."""

    async def login(self, host: str, parameters: Obj) -> Login:
        if self.untrusted_namespace:
            raise SailplaneError(
                f"the controller's own identity is not lent to the namespace {self.untrusted_namespace}. Set "
                "spec.forProvider.chart.pullSecretRef, use a ClusterProviderConfig, or have the controller started "
                f"with --trusted-namespace {self.untrusted_namespace}"
            )
        for switch in ("insecureSkipTLSVerify", "plainHTTP"):
            if parameters.get(switch):
                raise SailplaneError(
                    f"a cloud's login is sent only over verified TLS. Remove spec.forProvider.{switch}"
                )
        return await self.clouds.login(host)
