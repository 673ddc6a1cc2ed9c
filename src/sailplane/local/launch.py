"""Everything that is settled before a control plane starts, as the value that its supervisor is given."""

from pathlib import Path

import msgspec

from sailplane.local.ports import HOST
from sailplane.local.state import Folder

CONTROLLER = "crossplane"
RBAC_MANAGER = "rbac-manager"
PORTS = (
    "etcd",
    "etcd-peer",
    "kube-apiserver",
    "kube-controller-manager",
    "emulator",
    "webhook",
    "health-probe",
)
_PLAIN_HTTP = ("emulator", "health-probe")


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """What the user asked of `up`."""

    emulate: str | None = None
    audit: bool = False
    controller: bool = True
    controller_flags: tuple[str, ...] = ()
    namespace: str = "crossplane-system"
    aws_profile: str | None = None
    aws_plugin_version: str | None = None
    ports: dict[str, int] = {}
    """Those that flags name; in a Launch, all of them."""


class Launch(Options, frozen=True, kw_only=True):
    path: str
    programs: dict[str, str]

    @property
    def folder(self) -> Folder:
        return Folder(Path(self.path))

    def url(self, port_name: str) -> str:
        return url(self.ports, port_name)

    def user(self, service_account: str) -> str:
        return f"system:serviceaccount:{self.namespace}:{service_account}"


def url(ports: dict[str, int], name: str) -> str:
    return f"{'http' if name in _PLAIN_HTTP else 'https'}://{HOST}:{ports[name]}"
