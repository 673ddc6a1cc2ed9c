"""The package manager's settings. Times are in seconds."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path


class Runtime(StrEnum):
    """What runs the program of a package that is pulled."""

    DEPLOYMENT = "Deployment"
    PROCESS = "Process"
    EXTERNAL = "External"


@dataclass(frozen=True, slots=True)
class ProcessSettings:
    folder: Path = Path()
    """For their logs, and the files that they are given."""
    environment: dict[str, str] = field(default_factory=dict)
    is_offline: bool = False
    first_grace: float = 3
    """How long a provider that listens on no port must run to count as started. It doubles with each crash."""
    longest_grace: float = 60
    starting_poll: float = 0.2
    running_poll: float = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class PackageSettings:
    namespace: str
    service_account: str = "crossplane"
    own_deployment: str = ""
    """That of the controllers, where they have one. Built-in providers can then get one of their own."""
    pool: str = ""
    """Set in such a Deployment, which then runs nothing but the kinds of its providers."""
    builtins: bool = True
    upgrades: bool = False
    downgrades: bool = False
    runtime: Runtime = Runtime.DEPLOYMENT
    processes: ProcessSettings = field(default_factory=ProcessSettings)
    settling: float = 120
    """Until a search by tag that finds nothing is believed. A look by name takes a quarter."""

    protect_providers: bool = False
    usage_interval: float = 1
    """Between counts of a ProviderConfig's users."""

    concurrent_writes: int = 8
    pull_interval: float = 60
    """Between looks at the tag of a package whose pull policy is Always."""
    tag_cache_ttl: float = 10
    pod_poll: float = 3
    """Between looks at the pods of a Deployment that is not available."""
    prepare_timeout: float = 2
    """How long a turn waits for a provider's download before it reports the wait."""
    restart_timeout: float = 20
    """The same for a revision that is healthy, so that a restart does not make it look ill."""
    prepare_poll: float = 0.1
    """Between such turns."""
