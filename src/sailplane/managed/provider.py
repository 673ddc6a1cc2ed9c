"""What the package manager and the server need from a built-in provider."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sailplane.api.objects import Obj
from sailplane.managed.contract import ManagedKind


@dataclass(frozen=True, slots=True)
class ProviderSettings:
    poll_interval: float | None = None
    """Seconds between looks at the cloud; None leaves it to the provider."""
    aws_emulator: str | None = None
    """The URL of the AWS emulator. When it is set, no call may go anywhere else."""


class Provider(Protocol):
    """One implementation behind a family of packages, such as every `provider-aws-<service>`.

    `package` is the last part of a package's repository: `provider-aws-ec2`.
    """

    @property
    def poll_interval(self) -> float: ...

    async def prepare(self) -> str:
        """Fetch what the provider needs to run, and describe the versions in use. Cheap when repeated."""

    async def definitions(self, package: str) -> Sequence[Obj]:
        """The CRDs of a package. One with several versions lacks only the address of its webhook."""

    async def managed_kind(self, group: str, kind: str) -> ManagedKind | None:
        """None for a kind that is not a managed resource, such as a ProviderConfig."""

    def convert(self, obj: Obj, api_version: str) -> Obj:
        """The same object in another served version. It needs neither `prepare` nor a cluster."""

    async def close(self) -> None: ...
