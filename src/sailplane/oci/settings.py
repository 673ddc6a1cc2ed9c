"""How registries are reached. Times are in seconds."""

from dataclasses import dataclass
from pathlib import Path

from sailplane.formats.images import DEFAULT_REGISTRY
from sailplane.programs.folders import cache_folder


@dataclass(frozen=True, slots=True)
class RegistrySettings:
    default_registry: str = DEFAULT_REGISTRY
    ca_bundle: Path | None = None
    verifies_tls: bool = True
    user_agent: str = "sailplane"
    cache: Path | None = None
    """None stands for the user's cache folder."""
    idle_timeout: float = 30.0
    total_timeout: float = 1800.0

    @property
    def cache_root(self) -> Path:
        return self.cache or cache_folder() / "packages"

    def section(self, name: str) -> Path:
        (folder := self.cache_root / name).mkdir(0o700, parents=True, exist_ok=True)
        return folder
