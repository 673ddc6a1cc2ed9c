"""`sailplane env`: the lines that point a POSIX shell at the embedded control plane."""

import os
import shlex

from sailplane.builtin.table import emulator_of, emulator_variables
from sailplane.errors import SailplaneError
from sailplane.local.launch import emulator_name, url
from sailplane.local.state import Folder, State


def emulator_urls(state: State) -> dict[str, str]:
    return {cloud: url(state.ports, emulator_name(cloud, emulator_of(cloud))) for cloud in state.emulated}


def shell_lines(folder: Folder) -> list[str]:
    state = folder.read_state()
    if state is None or folder.read_run() is None:
        raise SailplaneError(f"no control plane is running in {folder.path}; start one with `sailplane up`")
    first, last = str(folder.bin), str(folder.fallback_bin)
    others = [entry for entry in os.get_exec_path() if entry not in (first, last)]
    variables = {"KUBECONFIG": str(folder.kubeconfig), "PATH": os.pathsep.join([first, *others, last])}
    variables |= emulator_variables(emulator_urls(state))
    return [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
