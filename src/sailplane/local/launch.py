"""The options of `up`, and the `Launch` that the supervisor gets once the ports and programs are known."""

from pathlib import Path

import msgspec

from sailplane.local.environment import Emulator
from sailplane.local.ports import HOST
from sailplane.local.state import Folder

CONTROLLER = "crossplane"
RBAC_MANAGER = "rbac-manager"
DISCOVERY_FILTER = "discovery-filter"
PORTS = (
    "etcd",
    "etcd-peer",
    "kube-apiserver",
    "kube-controller-manager",
    DISCOVERY_FILTER,
    "webhook",
    "health-probe",
    "metrics",
)
EMULATOR = "emulator"
"""The name of each emulator's component starts with this."""
_PLAIN_HTTP = (EMULATOR, "health-probe", "metrics")


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """What the user asked of `up`."""

    emulate: tuple[str, ...] = ()
    """The clouds to emulate."""
    audit: bool = False
    controller: bool = True
    workers: int = 1
    controller_flags: tuple[str, ...] = ()
    namespace: str = "crossplane-system"
    profiles: dict[str, str] = {}
    plugin_versions: dict[str, str] = {}
    """`profiles` and `plugin_versions` are keyed by the name of a cloud's family."""
    ports: dict[str, int] = {}
    """Port numbers by name. In `Options`, only those that the user's flags set; in a `Launch`, all of them."""

    @property
    def controllers(self) -> list[str]:
        if not self.controller:
            return []
        if self.workers == 1:
            return ["controller"]
        return [f"controller-{number}" for number in range(1, self.workers + 1)]

    @property
    def port_names(self) -> list[str]:
        own = (port_of(each, purpose) for each in self.controllers for purpose in ("health-probe", "metrics"))
        return [*dict.fromkeys([*PORTS, *own])]


class Launch(Options, frozen=True, kw_only=True):
    path: str
    programs: dict[str, str]
    emulators: dict[str, Emulator] = {}
    """Under `--emulate`, those of all clouds, since the credentials of the others are hidden too."""

    @property
    def folder(self) -> Folder:
        return Folder(Path(self.path))

    def url(self, port_name: str) -> str:
        return url(self.ports, port_name)

    @property
    def emulator_urls(self) -> dict[str, str]:
        return {cloud: self.url(emulator_name(cloud, self.emulators[cloud])) for cloud in self.emulate}

    def user(self, service_account: str) -> str:
        return f"system:serviceaccount:{self.namespace}:{service_account}"


def url(ports: dict[str, int], name: str) -> str:
    return f"{'http' if name.startswith(_PLAIN_HTTP) else 'https'}://{HOST}:{ports[name]}"


def emulator_name(cloud: str, emulator: Emulator) -> str:
    return emulator.component or f"{EMULATOR}-{cloud}"


def port_of(controller: str, purpose: str) -> str:
    """The name of a controller's port: `metrics-2` for `controller-2`, but `metrics` for the first or only one."""
    return purpose + controller.removeprefix("controller").removesuffix("-1")
