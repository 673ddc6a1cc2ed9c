"""The login to Artifact Registry, whose password is an access token of the controller's own identity."""

import re

from sailplane.builtin.providers.gcp.auth.credentials import Login
from sailplane.builtin.providers.gcp.auth.gcloud import read_profile
from sailplane.builtin.providers.gcp.auth.tokens import Tokens
from sailplane.managed.provider import ProviderSettings
from sailplane.oci import logins

_HOST = re.compile(r"([a-z0-9-]+\.)?gcr\.io|[a-z0-9-]+-docker\.pkg\.dev|docker\.[a-z0-9-]+\.rep\.pkg\.dev")


class ArtifactRegistryLogin:
    def __init__(self, settings: ProviderSettings) -> None:
        self._profile = settings.cloud("gcp").profile

    def serves(self, host: str) -> bool:
        return bool(_HOST.fullmatch(host))

    async def login(self, host: str) -> tuple[logins.Login, float]:
        tokens = Tokens(read_profile(self._profile).login if self._profile else Login())
        return logins.Login("oauth2accesstoken", await tokens.get()), tokens.seconds_left

    async def close(self) -> None:
        """Nothing stays open between logins."""
