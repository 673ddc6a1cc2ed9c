"""A plugin's panic: what is logged, who is blamed, and what becomes of the others."""

import asyncio

import pytest
from structlog.testing import capture_logs

from sailplane.formats.redaction import Redactor
from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.panic_reports import PanicReader
from sailplane.terraform.plugin.pool import PluginConfig
from sailplane.terraform.plugin.process import PluginGone, PluginPanicked
from sailplane.terraform.plugin.values import PluginError, ResourcePlan, State
from tests.terraform.fake_process import BLOCK, REPORT, FakePlugins, Panicking, on_wire

pytestmark = pytest.mark.looptime

CONFIG = PluginConfig({"password": "provider-key"})
NIL = "runtime error: invalid memory address or nil pointer dereference"


class World:
    """Each call takes two seconds. A call about a name in `bad` panics after one second."""

    def __init__(self, monkeypatch):
        self.bad, self.message = {}, NIL
        self.plugins = FakePlugins(monkeypatch, self._answer)
        self.pool = self.plugins.pool()
        self.most_running = 0

    async def _answer(self, name, request):
        values = cty.decode((request.planned if name == "apply" else request.state).msgpack, BLOCK.type)
        self.most_running = max(self.most_running, self.plugins.running)
        await asyncio.sleep(1)
        if self.bad.get(values["name"]) == name:
            raise Panicking(self.message)
        await asyncio.sleep(1)
        return {"state": on_wire(values)}

    async def read(self, name, type_name="x_ecs_service", **more):
        async with self.pool.lease("default", CONFIG, name) as plugin:
            return (await plugin.read(type_name, State({"name": name, **more}))).values["name"]

    async def create(self, name, type_name="x_ecs_service", **options):
        async with self.pool.lease("default", CONFIG, name, **options) as plugin:
            return (await plugin.apply(type_name, ResourcePlan(None, {}, State({"name": name}), ()))).values[
                "name"
            ]

    async def process_of(self, call):
        await call
        return self.plugins.calls[-1][0]


@pytest.fixture
async def world(monkeypatch):
    world = World(monkeypatch)
    yield world
    await world.pool.close()


def together(*calls):
    return asyncio.gather(*calls, return_exceptions=True)


def test_a_report_is_read_in_any_pieces_and_keeps_no_arguments():
    text = REPORT.format(message=NIL, method="ReadResource").encode()
    for size in (1, 7, len(text)):
        reader = PanicReader()
        for start in range(0, len(text), size):
            reader.feed(text[start : start + size])
        panic = reader.panic(Redactor())
        assert panic.message == f"panic: {NIL}"
        assert panic.frames == (
            "ecs.flattenService (ecs/service.go:28)",
            "tf5server.(*server).ReadResource (tf5server/server.go:86)",
            "grpc.(*Server).serveStreams.func2 (grpc/server.go:10)",
        )


async def test_a_panic_is_logged_with_its_object_and_without_a_secret(world):
    world.bad = {"web": "read"}
    world.message = 'cannot use swordfish or provider-key: got "from the cloud" and wJalrXUtnFEMI/K7MDENG'
    with capture_logs() as logged, pytest.raises(PluginPanicked, match="tried in a process apart") as raised:
        await world.read("web", password="swordfish")
    [line] = logged
    assert line["error"] == "panic: cannot use (redacted) or (redacted): got (redacted) and (redacted)"
    assert line["object"] == "web" and line["stack"].startswith("ecs.flattenService (ecs/service.go:28) < ")
    assert line["error"] in str(raised.value) and "hunter2" not in str(logged)


async def test_the_others_reads_succeed_and_the_culprit_never_ends_their_process_again(world):
    world.bad = {"web": "read"}
    others = [f"vpc-{number}" for number in range(26)]
    for _ in range(3):
        failure, *found = await together(world.read("web"), *(world.read(each, "x_vpc") for each in others))
        assert isinstance(failure, PluginPanicked) and found == others
    assert (
        len(
            {
                number
                for number, name, asked in world.plugins.calls
                if name == "read" and asked.type_name == "x_vpc"
            }
        )
        == 2
    )


async def test_suspects_of_one_type_are_told_apart_within_the_bound_and_cleared(world):
    names = [f"service-{number}" for number in range(12)]
    world.bad = dict.fromkeys(names[:4], "read")
    results = await together(*map(world.read, names))
    assert all(isinstance(each, PluginPanicked) for each in results[:4]) and results[4:] == names[4:]
    assert world.most_running == 1
    assert [each for each in names if world.pool.quarantine.is_suspect(each)] == names[:4]


async def test_a_culprit_returns_after_three_good_reconciles(world):
    world.bad = {"web": "read"}
    await together(world.read("web"))
    world.bad = {}
    shared = await world.process_of(world.read("other"))
    assert [await world.process_of(world.read("web")) == shared for _ in range(4)] == [False] * 3 + [True]
    await asyncio.sleep(60)
    assert world.plugins.running == 1


async def test_a_create_that_broke_off_is_in_doubt_and_is_not_sent_again(world):
    world.bad = {"web": "read"}
    _, failure = await together(world.read("web"), world.create("db", "x_db"))
    assert type(failure) is PluginGone and "another object" in str(failure) and "web" not in str(failure)
    assert [name for _, name, _ in world.plugins.calls].count("apply") == 1
    assert not world.pool.quarantine.is_suspect("db")


async def test_a_create_that_was_not_sent_yet_goes_to_the_next_process(world):
    world.bad = {"web": "read"}
    async with world.pool.lease("default", CONFIG, "db") as plugin:
        await together(world.read("web"))
        assert await plugin.apply("x_db", ResourcePlan(None, {}, State({"name": "db"}), ()))


async def test_good_reads_do_not_clear_an_object_whose_create_panics(world):
    names = [f"service-{number}" for number in range(6)]
    world.bad = {names[0]: "apply"}
    assert all(isinstance(each, PluginGone) for each in await together(*map(world.create, names)))
    for _ in range(5):
        shared = await world.process_of(world.read(names[0]))
    failure, *made = await together(*map(world.create, names))
    assert isinstance(failure, PluginPanicked) and made == names[1:]
    assert world.most_running == 1 + 3 and await world.process_of(world.read("other")) == shared


async def test_the_read_after_a_create_that_panicked_is_apart_too(world):
    world.bad = {"web": "apply"}
    await together(world.create("web"))
    world.bad = {"web": "read"}
    shared = await world.process_of(world.read("other"))
    assert await world.process_of(together(world.read("web"))) != shared
    assert await world.process_of(world.read("other")) == shared


async def test_a_create_for_which_no_process_starts_is_not_in_doubt(world):
    await world.read("other")
    world.plugins.refuses_to_start = True
    with pytest.raises(PluginError, match="no memory") as raised:
        await world.create("zone", apply_config=PluginConfig({"name": "eu-west-1"}))
    assert not ErrorPatterns().may_have_acted(str(raised.value))
