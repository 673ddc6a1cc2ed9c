"""A plugin's process in memory, which speaks the real messages and can panic."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

from sailplane.terraform.plugin import cty, wire
from sailplane.terraform.plugin.pool import PluginPool
from sailplane.terraform.plugin.process import PluginProcess
from sailplane.terraform.plugin.schema import Attribute, Block, TypeSchema
from sailplane.terraform.plugin.schema_cache import Capabilities

BLOCK = Block({name: Attribute("string", optional=True) for name in ("id", "name", "password")})
REPORT = """\
2026/01/01 [DEBUG] a line of the log, with hunter2
panic: {message}
[signal SIGSEGV: segmentation violation code=0x1 addr=0x10 pc=0x1]

goroutine 7 [running]:
example.test/plugin/internal/ecs.flattenService(0x0, {{0xc000, 0x7}})
\t/src/plugin/internal/ecs/service.go:28 +0x1d
example.test/sdk/tf5server.(*server).{method}(0xc0, {{0x1?, 0x2?}})
\t/src/sdk/tf5server/server.go:86 +0x2
created by example.test/grpc.(*Server).serveStreams.func2 in goroutine 1
\t/src/grpc/server.go:10 +0x3

goroutine 1 [select]:
main.main()
\t/src/plugin/main.go:5 +0x1
"""


def on_wire(values):
    return {"msgpack": cty.encode(values, BLOCK.type)}


def schemas(**capabilities):
    able = Capabilities(**{"schema_is_optional": True} | capabilities)
    return SimpleNamespace(provider=BLOCK, resource=lambda _: TypeSchema(BLOCK), capabilities=able)


class _Child:
    pid = 0

    def __init__(self):
        self.stderr = asyncio.StreamReader()
        self.returncode = None
        self.ended = asyncio.Event()

    def end(self, code, report=""):
        if self.returncode is None:
            self.returncode = code
            self.stderr.feed_data(report.encode())
            self.stderr.feed_eof()
            self.ended.set()

    async def wait(self):
        await self.ended.wait()
        return self.returncode

    async def stop(self, _):
        self.end(-15)


class Panicking(Exception):
    pass


class FakePlugins:
    """`answer(name, request)` gives the fields of a reply, or raises `Panicking`. It may wait."""

    def __init__(self, monkeypatch, answer):
        self.children = []
        self.calls = []
        """Each is the number of its process, its name and its request."""
        self.refuses_to_start = False
        self._answer = answer
        self._names = {call.route: name for name, call in wire.calls(5).items()}

        async def connect(process, *_):
            if self.refuses_to_start:
                raise OSError("no memory")
            process._calls, process._channel = (
                wire.calls(5),
                SimpleNamespace(close=lambda: None, child=process._child),
            )

        monkeypatch.setattr("sailplane.terraform.plugin.process.children.spawn", self._spawn)
        monkeypatch.setattr("sailplane.terraform.plugin.process.UnaryUnaryMethod", self._method)
        monkeypatch.setattr(PluginProcess, "_connect", connect)

    def pool(self, **capabilities):
        return PluginPool(Path("fake"), schemas(**capabilities))

    @property
    def running(self):
        return sum(child.returncode is None for child in self.children)

    async def _spawn(self, *_, **__):
        self.children.append(_Child())
        return self.children[-1]

    def _method(self, channel, route, _, reply):
        child, name = channel.child, self._names[route]

        async def answer(request):
            try:
                return (
                    {} if name in ("prepare", "configure", "schemas") else await self._answer(name, request)
                )
            except Panicking as panic:
                child.end(2, REPORT.format(message=panic, method=route.rpartition("/")[2]))

        async def call(request):
            if child.returncode is None:
                self.calls.append((self.children.index(child), name, request))
                tasks = asyncio.create_task(answer(request)), asyncio.create_task(child.ended.wait())
                try:
                    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                finally:
                    for task in tasks:
                        task.cancel()
                if child.returncode is None:
                    return reply(**tasks[0].result())
            raise ConnectionResetError

        return call
