"""`sailplane down`: stop the embedded control plane, and keep its objects."""

from collections.abc import Callable

from sailplane.local.state import Folder


async def down(folder: Folder, say: Callable[[str], None]) -> None:
    if not folder.is_running():
        say(f"No control plane is running in {folder.path}.")
        return
    state = folder.read_state()
    folder.ask_to_stop()
    await folder.until_stopped()
    say(f"Stopped. The objects are kept in {folder.path} for the next `sailplane up`.")
    if state and not state.emulate:
        say("Their cloud resources still exist, and nothing looks after them until then.")
