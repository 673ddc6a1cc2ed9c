"""`sailplane test` leaves no control plane behind."""

import asyncio
import signal

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.testing import live
from tests.support.providers import EXAMPLES


@pytest.mark.parametrize("interrupted", ["up", "run_live"])
def test_sigterm_stops_the_control_plane_even_if_it_comes_twice(interrupted, monkeypatch):
    stopped = []

    def terminate():
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    async def up(*_, **__):
        pass

    async def until_terminated(*_, **__):
        terminate()
        await asyncio.Event().wait()

    async def down(folder, say):
        terminate()
        await asyncio.to_thread(int)
        await asyncio.to_thread(int)
        stopped.append(folder.path)

    monkeypatch.setattr(live, "up", up)
    monkeypatch.setattr(live, "down", down)
    monkeypatch.setattr(live, interrupted, until_terminated)
    assert CliRunner().invoke(app, ["test", str(EXAMPLES / "network-tests")]).exit_code == 143
    assert [each.exists() for each in stopped] == [False]
