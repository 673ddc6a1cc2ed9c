"""`sailplane restart`: give the embedded control plane new controllers, while Kubernetes and the emulators run on."""

from collections.abc import Callable

from msgspec.structs import replace

from sailplane.builtin.table import emulators
from sailplane.errors import SailplaneError
from sailplane.local import restarts
from sailplane.local.launch import Options
from sailplane.local.prepare import fetch_programs
from sailplane.local.state import Folder


async def restart(folder: Folder, options: Options, say: Callable[[str], None]) -> None:
    state = folder.read_state()
    if state is None or folder.read_run() is None:
        raise SailplaneError(f"no control plane is running in {folder.path}; `sailplane up` starts one")
    if (
        state.emulate
    ):  # A controller beside an emulator has no proxy, through which it could download its plugins.
        await fetch_programs(replace(options, emulate=tuple(state.emulated)), emulators())
    await restarts.request(folder, options)
    say(
        "The controller is running with the new flags."
        if options.controller
        else "The controller is stopped."
    )
