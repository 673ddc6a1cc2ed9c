"""The environment variables that keep the processes of an emulated control plane away from the real cloud."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from sailplane.local.ports import HOST
from sailplane.programs.pins import PluginRelease


@dataclass(frozen=True)
class Emulator:
    """How to start a cloud's emulator, and how to confine clients to it. Each family declares its own."""

    title: str
    """The cloud's name in messages."""
    module: str
    """Run as `python -m <module> <port>`."""
    requires: tuple[str, ...]
    """The modules that the emulator needs from the optional install `sailplane[emulate]`."""
    plugin: PluginRelease
    """The cloud's Terraform plugin. `up` downloads it, since the controller's environment is stripped of proxies."""
    client_variables: dict[str, str]
    """The variables that point a client at the emulator. `{url}` stands for its address."""
    credential_prefixes: tuple[str, ...]
    """The prefixes of the variables that can hold credentials for the real cloud."""
    credential_files: tuple[str, ...]
    """The variables that name files in which the cloud's libraries look for credentials."""

    def variables(self, url: str) -> dict[str, str]:
        return {name: value.format(url=url) for name, value in self.client_variables.items()}

    def isolate(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """The environment without credentials and proxies, and with every credential file set to /dev/null."""
        kept = {
            name: value
            for name, value in inherited.items()
            if not name.upper().startswith(self.credential_prefixes) and not name.upper().endswith("_PROXY")
        }
        return kept | dict.fromkeys(self.credential_files, os.devnull)


def controller_environment(
    inherited: Mapping[str, str], emulator: Emulator | None, url: str
) -> dict[str, str]:
    if emulator:
        return emulator.isolate(inherited) | emulator.variables(url)
    exempt = ",".join(filter(None, [inherited.get("no_proxy") or inherited.get("NO_PROXY"), HOST]))
    return {**inherited, "no_proxy": exempt, "NO_PROXY": exempt}
