import asyncio
import socket

import pytest

from sailplane.sandbox.pool import Limits, Sandbox


async def test_a_job_ends_without_a_half_close(monkeypatch, tmp_path):
    """macOS reports a half-close as a hang-up, on which the fork server kills the worker."""
    ours, worker = socket.socketpair()
    worker.setblocking(False)

    async def fork(module):
        return ours

    sandbox = Sandbox(Limits(), lambda: tmp_path)
    monkeypatch.setattr(sandbox, "_fork", fork)
    running = asyncio.create_task(sandbox.run("module", "two\nlines"))
    with worker:
        assert await asyncio.get_running_loop().sock_recv(worker, 100) == b'"two\\nlines"\n'
        with pytest.raises(BlockingIOError):
            worker.recv(1)
        worker.sendall(b'{"result": 1}')
    assert await running == 1
