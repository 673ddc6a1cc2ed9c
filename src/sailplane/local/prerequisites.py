"""Checks that this machine and this installation can run the embedded control plane, before anything is downloaded."""

import importlib.util
from collections.abc import Iterable, Mapping

from sailplane.errors import SailplaneError
from sailplane.local.environment import Emulator
from sailplane.programs import downloads, pins, platforms


def check_prerequisites(clouds: Iterable[str], emulators: Mapping[str, Emulator]) -> None:
    machine = platforms.this_machine()
    problem = platforms.why_no_control_plane(machine)
    if problem and not all(map(downloads.users_copy, (pins.KUBE_APISERVER, pins.KUBE_CONTROLLER_MANAGER))):
        raise SailplaneError(problem)
    for cloud in clouds:
        emulator = emulators[cloud]
        if machine.system == "darwin" and not emulator.runs_on_macos:
            raise SailplaneError(
                f"--emulate {cloud} needs Linux, because on macOS its plugin trusts only the Keychain's "
                "certificates; run Sailplane in a container or a virtual machine"
            )
        if not all(map(importlib.util.find_spec, emulator.requires)):
            from sailplane.local.extras import how_to_add

            raise SailplaneError(
                f"emulating {emulator.title} needs the extra `{emulator.extra}`, which is not installed. "
                f"To add it, run:\n  {how_to_add(emulator.extra)}"
            )
