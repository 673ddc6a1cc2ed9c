"""What `Plugin` makes of each reply, and what it tells a rate limiter."""

from types import SimpleNamespace

import pytest

from sailplane.terraform.plugin import cty, wire
from sailplane.terraform.plugin.client import MOST_LISTED, Plugin
from sailplane.terraform.plugin.process import PluginGone
from sailplane.terraform.plugin.schema import TypeSchema
from sailplane.terraform.plugin.values import PluginError, ResourcePlan, State
from tests.terraform.acme import Acme
from tests.terraform.fake_process import BLOCK, on_wire, schemas

STATE = State({"id": "a", "name": None, "password": None})
CREATE = ResourcePlan(None, {}, State({}), ())


class Replies:
    """Answers each call with the fields given under its name. A list of them is a stream."""

    def __init__(self, listing=BLOCK, **replies):
        self.replies, self.requests = replies, []
        known = schemas()
        known.resource = lambda _: TypeSchema(BLOCK, listing=listing)
        self.plugin = Plugin(self, known, 1)

    async def send(self, request):
        self.requests.append(request)
        message, fields = wire.calls(5)[request.name].reply, self.replies[request.name]
        return [message(**each) for each in fields] if isinstance(fields, list) else message(**fields)


async def test_the_defaults_that_protocol_5_fills_in_are_configured():
    replies = Replies(prepare={"config": on_wire({"name": "default"})}, configure={})
    await replies.plugin.configure({})
    assert replies.requests[-1].fields["config"] == on_wire({"name": "default"})


async def test_a_state_is_upgraded_and_a_resource_is_listed():
    state = {"state": on_wire(STATE.values)}
    plugin = Replies(upgrade=state, list=[state, {}]).plugin
    assert await plugin.upgrade("x", {"old_id": "a"}, 0) == STATE.values
    assert await plugin.list_all("x", {}) == [STATE.values]


@pytest.mark.parametrize(
    ("replies", "call", "error", "message"),
    [
        (
            {"upgrade": {}},
            lambda p: p.upgrade("x", {}, 3),
            PluginError,
            "cannot upgrade a state of version 3",
        ),
        ({"listing": None}, lambda p: p.list_all("x", {}), PluginError, "cannot list this kind"),
        ({"list": [{}] * (MOST_LISTED + 1)}, lambda p: p.list_all("x", {}), PluginError, "more than 5,000"),
        ({"plan": {}}, lambda p: p.plan("x", None, {}, {}), PluginError, "planned nothing"),
        ({}, lambda p: p.validate("x", {"name": []}), PluginError, "expected a string"),
        ({}, lambda p: p.apply("x", ResourcePlan(STATE, {}, STATE, [("name",)])), PluginError, "in place"),
        ({"apply": {}}, lambda p: p.apply("x", CREATE), PluginGone, "could not find the resource"),
        ({"read": {"state": {"json": b"{}"}}}, lambda p: p.read("x", STATE), PluginGone, "only msgpack"),
        (
            {"read": {"state": on_wire(cty.UNKNOWN)}},
            lambda p: p.read("x", STATE),
            PluginGone,
            "does not know whether the resource exists",
        ),
    ],
)
async def test_an_unusable_request_or_reply_is_an_error(replies, call, error, message):
    with pytest.raises(error, match=message):
        await call(Replies(**replies).plugin)


@pytest.mark.parametrize(("text", "throttled"), [("QuotaWindow", True), ("acme error 400", False)])
async def test_the_rate_limiter_is_charged_and_hears_of_throttling_in_the_clouds_words(text, throttled):
    events = []

    async def spend():
        events.append("spent")

    limiter = SimpleNamespace(spend=spend, report=lambda throttled: events.append(throttled))
    plugin = Replies(read={"diagnostics": [{"severity": 1, "summary": text}]}).plugin
    with pytest.raises(PluginError):
        await plugin.within(limiter, Acme.errors).read("x", STATE)
    assert events == ["spent", throttled]
