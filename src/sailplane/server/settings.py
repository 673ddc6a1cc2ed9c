"""What `core start` is told."""

from dataclasses import dataclass
from pathlib import Path

from sailplane.builtin.installed import FunctionSettings
from sailplane.composition.settings import CompositionSettings
from sailplane.managed.provider import ProviderSettings
from sailplane.packages.settings import PackageSettings


@dataclass(frozen=True, slots=True, kw_only=True)
class CoreSettings:
    kubeconfig: Path | None
    rbac_kubeconfig: Path | None
    """Where it is set, the RBAC manager shares the process."""
    namespace: str
    listen_address: str
    health_probe_port: int
    webhook_port: int
    webhook_url: str | None
    certificates: Path
    sync_interval: float
    concurrency: int
    providers: ProviderSettings
    composition: CompositionSettings
    functions: FunctionSettings
    operations: bool
    packages: PackageSettings
