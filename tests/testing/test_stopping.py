"""`sailplane test` leaves no control plane behind."""

import asyncio
import os
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sailplane.api.kinds import XRD
from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.kube.config import load_kubeconfig
from sailplane.local.state import Folder
from sailplane.testing import live
from tests.support.providers import EXAMPLES
from tests.support.waiting import eventually


@pytest.mark.parametrize("is_starting", [True, False])
def test_sigterm_stops_the_control_plane_even_if_it_comes_twice(is_starting, monkeypatch):
    stopped = []

    def terminate():
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    async def until_terminated(*_):
        terminate()
        await asyncio.Event().wait()

    async def up(folder, options, *, detach, apply, say):
        try:
            await (until_terminated if is_starting else apply)(folder.kubeconfig)
        finally:
            terminate()
            await asyncio.to_thread(int)
            await asyncio.to_thread(int)
            stopped.append(folder.path)

    monkeypatch.setattr(live, "up", up)
    monkeypatch.setattr(live, "run_live", until_terminated)
    assert CliRunner().invoke(app, ["test", str(EXAMPLES / "network-tests")]).exit_code == 143
    assert [each.exists() for each in stopped] == [False]


@pytest.mark.service
async def test_the_control_plane_stops_even_if_the_command_is_killed():
    async def has_the_setup():
        for each in Path(temporary).glob("sailplane-test-*"):
            with suppress(SailplaneError):
                async with Client(load_kubeconfig(Folder(each).kubeconfig)) as client:
                    return (await client.list(XRD)).items and Folder(each)
        return None

    # The path of tmp_path is too long for the control plane's sockets.
    with tempfile.TemporaryDirectory() as temporary:
        argv = [sys.executable, "-m", "sailplane", "test", str(EXAMPLES / "network-tests")]
        command = await asyncio.create_subprocess_exec(*argv, env=os.environ | {"TMPDIR": temporary})
        try:
            folder = await eventually(has_the_setup)
        finally:
            command.kill()
            await command.wait()
        try:
            await eventually(lambda: not folder.is_running())
        finally:
            folder.ask_to_stop()
