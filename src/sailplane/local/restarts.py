"""How `sailplane restart` asks the supervisor for new controllers, and gets its answer.

Each request is a file in the control plane's folder, and its answer is a file beside it. A socket would need a path
that is shorter than many a folder's.
"""

import asyncio
import shutil
import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec

from sailplane.errors import SailplaneError
from sailplane.local.launch import Launch, Options
from sailplane.local.state import POLL, Folder
from sailplane.programs.folders import write_private


def relaunch(running: Launch, wanted: Options) -> Launch:
    """Return the launch with the controllers' new flags. Refuse those that `up` has settled for the whole run."""
    settled = {
        **{f"--{cloud}-profile": running.profiles.get(cloud) for cloud in wanted.profiles | running.profiles},
        **{f"--{name}-port": running.ports[name] for name in wanted.ports},
    }
    given = {
        **{f"--{cloud}-profile": profile for cloud, profile in wanted.profiles.items()},
        **{f"--{name}-port": port for name, port in wanted.ports.items()},
    }
    if wanted.namespace not in (running.namespace, Options().namespace):
        settled["--namespace"], given["--namespace"] = running.namespace, wanted.namespace
    for flag, value in settled.items():
        # A profile that is left out is refused too, since the controller would then use other credentials.
        if wanted.controller and given.get(flag) != value:
            state, cure = (
                (f"with {flag} {value}", "give the same") if value else (f"without {flag}", "leave it out")
            )
            raise SailplaneError(
                f"the control plane was started {state}, which a restart cannot change; "
                f"{cure}, or run `sailplane down` and `sailplane up`"
            )
    return msgspec.structs.replace(
        running, controller=wanted.controller, controller_flags=wanted.controller_flags
    )


async def request(folder: Folder, wanted: Options) -> None:
    """Return once the new controllers are healthy."""
    asked = _requests(folder) / f"{uuid.uuid4()}.request"
    answer = asked.with_suffix(".answer")
    with folder.explaining_errors():
        try:
            write_private(asked, msgspec.json.encode(wanted))
            while not answer.exists():
                if not folder.is_running():
                    raise SailplaneError("the control plane stopped during the restart")
                await asyncio.sleep(POLL)
            failure = answer.read_text()
        finally:
            asked.unlink(missing_ok=True)
            answer.unlink(missing_ok=True)
    if failure:
        raise SailplaneError(failure)


def forget_requests(folder: Folder) -> None:
    """Drop what was asked of an earlier run, whose flags must not replace those of this `up`."""
    with folder.explaining_errors():
        shutil.rmtree(_requests(folder), ignore_errors=True)
        _requests(folder).mkdir(0o700, exist_ok=True)


async def answer_requests(folder: Folder, restart: Callable[[Options], Awaitable[None]]) -> None:
    """Carry out the requests that are waiting, one at a time."""
    for asked in _requests(folder).glob("*.request"):
        failure = ""
        try:
            wanted = msgspec.json.decode(asked.read_bytes(), type=Options)
            asked.unlink()
            await restart(wanted)
        except FileNotFoundError:  # Its sender has given up.
            continue
        except (SailplaneError, msgspec.DecodeError) as error:
            failure = str(error)
        with folder.explaining_errors():
            asked.unlink(missing_ok=True)
            write_private(asked.with_suffix(".answer"), failure.encode())


def _requests(folder: Folder) -> Path:
    return folder.path / "restarts"
