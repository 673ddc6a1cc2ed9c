"""The commands that write, against an API server that is too busy."""

import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from sailplane.api.objects import GVK
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import read_documents
from sailplane.kube.client import Client
from sailplane.kube.config import ClusterConfig
from sailplane.kube.status import failure_of_answer
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects import overload
from sailplane.workflows.objects.apply import apply
from sailplane.workflows.objects.delete import delete
from sailplane.workflows.xpkg.install import install, update
from tests.support import objects as k
from tests.support.serving import serving

THING = GVK("example.org", "v1", "Thing")
SLOW = "Timeout: request did not complete within the allotted timeout"
# This is what kube-apiserver sends when it gives up on a request. Unlike its other errors, it has no kind.
TIMED_OUT = 504, {"metadata": {}, "status": "Failure", "message": SLOW, "reason": "Timeout", "code": 504}
PAGE = 504, b"<html>\r\n<head><title>504 Gateway Time-out</title></head>\r\n</html>"


def status(code, message, **more):
    return code, {"kind": "Status", "status": "Failure", "message": message, **more}


class Server:
    """It does what each request asks, but answers all except every `period`th with `failure`."""

    def __init__(self, failure, period=2):
        self.failure, self.period, self.calls, self.stored = failure, period, 0, {}
        self.fail_once = False

    def __call__(self, call):
        self.calls += 1
        answer = self.perform(call.method, call.path[4:], call.body)
        if len(call.path) == 3:
            answer = 200, {"resources": [{"kind": "Thing", "name": "things", "namespaced": False}]}
        fails, self.fail_once = self.fail_once or self.calls % self.period, False
        return self.failure if fails else answer

    def perform(self, method, names, body):
        name = names[0] if names else (body or {}).get("metadata", {}).get("name")
        if method == "POST" and name in self.stored:
            return status(409, "exists", reason="AlreadyExists")
        if method in ("POST", "PATCH"):
            self.stored[name] = body
        if name not in self.stored:
            return status(404, "gone", details={"name": name})
        return 200, self.stored.pop(name) if method == "DELETE" else self.stored[name]


@pytest.fixture
def display(monkeypatch):
    monkeypatch.setattr(overload, "_FIRST_PAUSE", 0.001)
    said, results = [], []
    return SimpleNamespace(said=said, say=said.append, results=results, result=results.append)


@asynccontextmanager
async def client_of(server):
    with serving(server) as url:
        async with Client(ClusterConfig(url)) as client:
            yield client


def things():
    (document,) = read_documents(json.dumps(k.make(THING.api_version, "Thing", "a")).encode(), "a.json")
    return [Manifest(document.value, document)]


@pytest.mark.parametrize(
    ("failure", "shown"),
    [
        (TIMED_OUT, SLOW),
        (PAGE, "the server answered 504: Gateway Timeout"),
        ((503, b"upstream connect\nerror"), "the server answered 503: upstream connect error"),
        (status(500, "etcdserver: request timed out"), "etcdserver: request timed out"),
    ],
)
async def test_apply_and_delete_go_on_and_say_why_they_wait(display, failure, shown):
    async with client_of(server := Server(failure)) as client:
        await apply(client, things(), "", 60, False, display)
        assert list(server.stored) == ["a"] and display.results == ["Thing a applied"]
        assert display.said == [f"The API server is busy ({shown}). Trying again for up to 1m0s."]
        await delete(client, things(), "", 60, False, display)
    assert not server.stored


async def test_apply_gives_up_at_its_timeout(display):
    async with client_of(Server(TIMED_OUT, period=10**6)) as client:
        with pytest.raises(SailplaneError, match=r"the API server is still too busy \(Timeout: request did"):
            await apply(client, things(), "", 0.05, False, display)


async def test_an_error_that_will_not_pass_is_reported_at_once(display):
    server = Server(status(500, "the conversion webhook is misconfigured"), period=1)
    async with client_of(server) as client:
        await client.resource(THING)
        server.fail_once = True
        with pytest.raises(SailplaneError, match=r"a\.json:1: Thing a: the conversion webhook"):
            await apply(client, things(), "", 60, False, display)
    assert server.calls == 2


async def test_a_package_that_a_timed_out_request_has_created_counts_as_installed(display):
    async with client_of(server := Server(TIMED_OUT, period=1)) as client:
        await client.resource(THING)
        server.fail_once = True
        await install(client, THING, "a", {"package": "example.org/a:v1"}, 0, display)
        server.fail_once = True
        with pytest.raises(SailplaneError, match="the Thing a exists"):
            await install(client, THING, "a", {"package": "example.org/a:v2"}, 0, display)
        server.fail_once = True
        await update(client, THING, "a", "example.org/a:v2", display)
    assert display.results == ["thing/a created", "thing/a updated"]


@pytest.mark.parametrize("body", [b"", b'{"error": 1}', b"[" * 100_000])
def test_a_body_that_is_no_message_is_not_shown(body):
    assert str(failure_of_answer(502, body)) == "the server answered 502: Bad Gateway"
