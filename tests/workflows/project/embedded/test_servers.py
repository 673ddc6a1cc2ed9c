"""A script stands in for a compiled function."""

import sys

import psutil
import pytest

from sailplane.builtin.functions.embedded.servers import Ended, Servers
from sailplane.pipeline.contract import Request, State
from tests.support.waiting import eventually

pytestmark = pytest.mark.integration

SERVER = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fn, run_function_pb2_grpc as service

class Runner(service.FunctionRunnerServiceServicer):
    def RunFunction(self, req, _):
        print(req.input["say"], os.environ.get("PASSWORD"), flush=True)
        if req.input["say"] == "bye":
            os._exit(2)
        return fn.RunFunctionResponse(context={"pid": os.getpid()})

server = grpc.server(ThreadPoolExecutor(1))
service.add_FunctionRunnerServiceServicer_to_server(Runner(), server)
server.add_insecure_port(sys.argv[2].partition("=")[2])
server.start()
server.wait_for_termination()
"""


async def test_a_process_serves_until_it_ends_is_idle_or_is_closed(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter2")
    (binary := tmp_path / "function").write_text(f"#!{sys.executable}{SERVER}")
    binary.chmod(0o700)

    async def call(servers, word):
        response, printed = await servers.call(binary, Request(State(), State(), {"say": word}))
        assert printed == f"{word} None\n"
        return int(response.context["pid"])

    servers = Servers()
    try:
        first = await call(servers, "a")
        assert await call(servers, "b") == first
        with pytest.raises(Ended, match="exited with status 2"):
            await call(servers, "bye")
        second = await call(servers, "c")
    finally:
        await servers.close()
    assert not psutil.pid_exists(second)
    idle = await call(Servers(idle_seconds=0), "d")
    await eventually(lambda: not psutil.pid_exists(idle))
