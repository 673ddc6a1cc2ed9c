"""The package manager's settings."""

import base64
from dataclasses import dataclass

from sailplane.api.objects import Obj


@dataclass(frozen=True, slots=True)
class PackageSettings:
    namespace: str
    webhook_url: str
    """The base URL at which the API server reaches this process."""
    ca_bundle: bytes
    """The PEM certificates that vouch for that URL."""
    settling: float = 120
    """Seconds until a search by tag that finds nothing is believed. A look by name takes a quarter."""

    protect_providers: bool = False
    usage_interval: float = 1
    """Seconds between counts of a ProviderConfig's users."""

    concurrent_crd_writes: int = 8
    prepare_patience: float = 2
    """Seconds that a turn waits for a provider's download before it reports the wait."""
    restart_patience: float = 20
    """The same for a revision that is healthy, so that a restart does not make it look ill."""
    prepare_poll: float = 0.1
    """Seconds between such turns."""

    @property
    def conversion_client(self) -> Obj:
        url = f"{self.webhook_url.rstrip('/')}/convert"
        return {"url": url, "caBundle": base64.b64encode(self.ca_bundle).decode()}
