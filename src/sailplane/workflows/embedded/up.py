"""`sailplane up`: start or resume the embedded control plane."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path

from sailplane.builtin.table import catalog_provider, emulators
from sailplane.errors import SailplaneError
from sailplane.local import daemon
from sailplane.local.environment import Emulator
from sailplane.local.launch import Launch, Options
from sailplane.local.prepare import prepare
from sailplane.local.prerequisites import check_prerequisites
from sailplane.local.state import POLL, Folder

_SUPERVISOR = "sailplane.workflows.embedded.supervise"

Say = Callable[[str], None]


async def up(
    folder: Folder,
    options: Options,
    *,
    detach: bool,
    apply: Callable[[Path], Awaitable[None]] | None,
    say: Say,
) -> None:
    """Start the control plane and call `apply` with its kubeconfig. With `detach`, it runs on even if `apply` fails."""
    known = emulators() if options.emulate else {}
    check_prerequisites(options.emulate, known)
    for family, profile in options.profiles.items():
        say(await _check_login(family, profile))
    async with AsyncExitStack() as stack:
        async with folder.claim() as lock:
            launch = await _prepare_unless_stopped(folder, options, known, say)
            say(f"Starting the control plane in {folder.path}")
            plane = await stack.enter_async_context(daemon.started(_SUPERVISOR, launch, lock, say))
        await plane.until_ready()
        _announce(launch, say)
        if detach:
            plane.detach()
        if apply:
            try:
                await apply(folder.kubeconfig)
            except BaseException:
                if detach:
                    say("The control plane keeps running; `sailplane down` stops it.")
                raise
        if not detach:
            await _run_in_foreground(folder, plane, say)


async def _check_login(family: str, profile: str) -> str:
    from sailplane.managed.provider import CloudSettings, ProviderSettings

    settings = ProviderSettings(clouds={family: CloudSettings(profile=profile)})
    return await catalog_provider(family, settings).family.check_login()


async def _prepare_unless_stopped(
    folder: Folder, options: Options, known: dict[str, Emulator], say: Say
) -> Launch:
    """Prepare the launch, but give up if `sailplane down` is run meanwhile, since downloads can take minutes."""
    preparing = asyncio.create_task(prepare(folder, options, known, say))
    try:
        while folder.should_run():
            if (await asyncio.wait([preparing], timeout=POLL))[0]:
                return preparing.result()
        raise SailplaneError("the control plane was told to stop while it was starting")
    finally:
        preparing.cancel()
        await asyncio.wait([preparing])


def _announce(launch: Launch, say: Say) -> None:
    say(f"Kubernetes is ready at {launch.url('kube-apiserver')}; `sailplane env` points your shell at it.")
    for cloud, url in launch.emulator_urls.items():
        say(
            f"{launch.emulators[cloud].title} is emulated at {url}. It forgets its resources when it stops; "
            "those that objects describe are then created again."
        )


async def _run_in_foreground(folder: Folder, plane: daemon.Daemon, say: Say) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, folder.ask_to_stop)
    say("Press Ctrl-C to stop.")
    await plane.until_stopped()
    say("Stopping. The objects are kept for the next `sailplane up`.")
