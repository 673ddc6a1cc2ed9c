import signal
import sys

import psutil
import pytest
import uvloop

from sailplane.programs import children

pytestmark = pytest.mark.integration


def test_a_child_that_has_ended_leaves_no_pipe_open(no_automatic_collection):
    def descriptors():
        return psutil.Process().num_fds()

    async def growth(runs):
        before = descriptors()
        for _ in range(runs):
            await children.run(["/bin/sh", "-c", "echo a"], env={}, timeout=60)
        return descriptors() - before

    assert uvloop.run(growth(runs=20)) < 20


async def test_without_a_shell_the_guard_still_kills_its_group(monkeypatch):
    monkeypatch.setattr(children, "_GUARD", ("/no/sh",))
    child = await children.spawn([sys.executable, "-c", "import signal; signal.pause()"], env={})
    child._guard.stdin.close()  # The kernel does this when we exit.
    child._guard.stdin = None
    assert await child.wait() == -signal.SIGKILL
