"""How calls reach Vault: through a proxy, and past a standby."""

import aiohttp
import pytest
from aiohttp import web

from sailplane.errors import SailplaneError
from sailplane.secret_stores.contract import Entry
from sailplane.secret_stores.vault import Access, VaultStore
from tests.support.serving import serving
from tests.support.tunnel import tunnelled

STANDBY, ACTIVE = "vault-1.example.org", "vault-0.example.org"


class Nodes:
    def __init__(self):
        self.redirects, self.stored, self.tokens = {STANDBY: (307, f"https://{ACTIVE}")}, {}, []

    async def answer(self, request):
        self.tokens.append((request.host, request.headers.get("X-Vault-Token")))
        if request.host in self.redirects:
            status, origin = self.redirects[request.host]
            page = "<a>Temporary Redirect</a>."
            return web.Response(status=status, text=page, headers={"Location": origin + request.raw_path})
        assert request.headers["X-Vault-Namespace"] == "team"
        if request.path == "/v1/auth/kubernetes/login":
            assert await request.json() == {"role": "crossplane", "jwt": "pod-token"}
            return web.json_response({"auth": {"client_token": "granted"}})
        assert request.headers["X-Vault-Token"] == "granted"
        if request.method == "POST":
            self.stored[request.path] = await request.json()
        return web.json_response({"data": self.stored.get(request.path)})


@pytest.fixture
async def nodes(tmp_path, monkeypatch):
    nodes = Nodes()
    async with (
        tunnelled(nodes.answer, [STANDBY, ACTIVE], tmp_path, monkeypatch) as nodes.tunnel,
        aiohttp.ClientSession() as session,
    ):

        def store(server=f"https://{STANDBY}", token="granted", role=""):
            trust = nodes.tunnel.trust.read_bytes()
            return VaultStore(Access(server, "kv", False, "team", trust, token, role), session)

        nodes.store = store
        yield nodes


async def test_a_login_a_write_and_a_read_go_through_the_proxy_to_the_active_node(nodes):
    store = nodes.store(token="pod-token", role="crossplane")
    await store.write("apps", "db", Entry({"user": b"ada"}, {}))
    assert (await store.read("apps", "db")).data == {"user": b"ada"}
    assert nodes.stored == {"/v1/kv/apps/db": {"user": "ada"}}
    assert set(nodes.tunnel.asked) == {STANDBY, ACTIVE}


@pytest.mark.parametrize(
    ("redirects", "message", "reached"),
    [
        ({STANDBY: (307, f"http://{ACTIVE}")}, "an address without TLS", [STANDBY]),
        ({STANDBY: (308, f"https://{ACTIVE}")}, "gives no usable answer", [STANDBY]),
        ({ACTIVE: (307, f"https://{STANDBY}")}, "a redirect that is not followed", [STANDBY, ACTIVE]),
        ({STANDBY: (307, "https://uncertified.example.org")}, "uncertified.example.org, to which", [STANDBY]),
    ],
)
async def test_the_token_goes_no_further_than_vaults_client_would_send_it(nodes, redirects, message, reached):
    nodes.redirects |= redirects
    with pytest.raises(SailplaneError, match=message):
        await nodes.store().read("apps", "db")
    assert [host for host, _ in nodes.tokens] == reached
    assert ACTIVE not in nodes.tunnel.asked or ACTIVE in reached


async def test_loopback_is_reached_directly(nodes, monkeypatch):
    monkeypatch.delenv("NO_PROXY")
    with serving(lambda _: (200, {"data": {"user": "ada"}})) as url:
        assert (await nodes.store(url).read("apps", "db")).data == {"user": b"ada"}
    assert not nodes.tunnel.asked


async def test_a_proxy_that_refuses_is_named_without_its_password(nodes, monkeypatch):
    with serving(lambda _: (200, {})) as url:
        monkeypatch.setenv("HTTPS_PROXY", url.replace("//", "//ada:hunter2@"))
        with pytest.raises(SailplaneError, match=r"gives no usable answer: the proxy answered 501$"):
            await nodes.store().read("apps", "db")
