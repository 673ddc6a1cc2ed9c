"""`sailplane up`: start or resume the embedded control plane."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.local import daemon
from sailplane.local.launch import Launch, Options
from sailplane.local.prepare import check_emulator_installed, prepare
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
    """Start the control plane, then call `apply` with its kubeconfig. If that fails, a detached plane keeps running."""
    check_emulator_installed(options)
    if options.aws_profile:
        await _announce_account(options.aws_profile, say)
    async with AsyncExitStack() as stack:
        async with folder.claim() as lock:
            launch = await _prepare_unless_stopped(folder, options, say)
            say(f"Starting the control plane in {folder.path}")
            plane = await stack.enter_async_context(daemon.started(_SUPERVISOR, launch, lock, say))
        await plane.until_ready()
        _announce(launch, say)
        if detach:
            plane.let_go()
        if apply:
            try:
                await apply(folder.kubeconfig)
            except BaseException:
                if detach:
                    say("The control plane keeps running; `sailplane down` stops it.")
                raise
        if not detach:
            await _run_in_foreground(folder, plane, say)


async def _announce_account(profile: str, say: Say) -> None:
    from sailplane.builtin.providers.aws.access import profile_access
    from sailplane.builtin.providers.aws.sdk import Sdk

    async with aclosing(Sdk()) as sdk:
        account = await sdk.account(profile_access(profile))
    say(
        f"The profile {profile} leads to the AWS account {account}. Resources there are real, and cost money."
    )


async def _prepare_unless_stopped(folder: Folder, options: Options, say: Say) -> Launch:
    """Prepare the launch, but give up if `sailplane down` is run meanwhile, since downloads can take minutes."""
    preparing = asyncio.create_task(prepare(folder, options, say))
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
    if launch.emulate:
        say(
            f"AWS is emulated at {launch.url('emulator')}. It forgets its resources when it stops; "
            "those that objects describe are then created again."
        )


async def _run_in_foreground(folder: Folder, plane: daemon.Daemon, say: Say) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, folder.ask_to_stop)
    say("Press Ctrl-C to stop.")
    await plane.until_stopped()
    say("Stopping. The objects are kept for the next `sailplane up`.")
