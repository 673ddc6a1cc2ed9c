"""An AWS on loopback that records who called which region, with STS and a node's metadata service.

It is also the proxy of whatever uses it, and forwards nothing: a call to a real host ends here, as a CONNECT.
"""

import base64
import json
import os
import re
import threading
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qsl

from sailplane import clock
from sailplane.api.objects import GVK, Ref
from sailplane.builtin.providers.aws.auth.access import read_access
from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.managed.contract import Desired, SavedState
from sailplane.managed.provider import CloudSettings, ProviderSettings
from tests.support.aws import NAMESPACE
from tests.support.objects import make

ACCOUNT = "123456789012"
ROLE = f"arn:aws:iam::{ACCOUNT}:role/sailplane"
DEFAULT = Ref(GVK("aws.upbound.io", "v1beta1", "ProviderConfig"), "", "default")
SECRET_REF = {"namespace": NAMESPACE, "name": "login", "key": "text"}
FROM_SECRET = {"source": "Secret", "secretRef": SECRET_REF}
WEB_IDENTITY = {
    "source": "WebIdentity",
    "webIdentity": {"roleARN": ROLE, "tokenConfig": {"source": "Secret", "secretRef": SECRET_REF}},
}
_SCOPE = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/")
_REFUSAL = "<ErrorResponse><Error><Code>{}</Code><Message>by the mock</Message></Error></ErrorResponse>"


class MockAws:
    def __init__(self):
        self.url = ""
        self.calls = []
        self.hosts = []
        self.answers = {}
        """By action: a function from the call to a status and a body. Any other action is refused."""
        self.session_seconds = 3600
        self.valid_token = "first"
        self.has_instance_profile = True
        self._numbers = count(1)

    def of(self, service):
        return [call for call in self.calls if call.service == service]

    def answer(self, call):
        self.calls.append(call)
        if call.action in self.answers:
            return self.answers[call.action](call)
        if call.path.startswith("/latest/"):
            return self._metadata(call.path)
        if call.action == "GetCallerIdentity":
            account = "999999999999" if call.key == "STRANGER" else ACCOUNT
            return _result(call, f"<Account>{account}</Account><Arn>arn:aws:iam::{account}:root</Arn>")
        if call.action.startswith("AssumeRole"):
            if call.form.get("WebIdentityToken", self.valid_token) != self.valid_token:
                return 400, _REFUSAL.format("ExpiredTokenException")
            keys = self._keys(f"ROLE{next(self._numbers)}", "SessionToken")
            return _result(
                call, f"<Credentials>{''.join(f'<{k}>{v}</{k}>' for k, v in keys.items())}</Credentials>"
            )
        return 400, _REFUSAL.format("AccessDenied")

    def _metadata(self, path):
        if not self.has_instance_profile:
            return 404, ""
        if path.endswith("/node-role"):
            return 200, json.dumps({"Code": "Success", **self._keys("NODE", "Token")})
        return 200, "node-role" if "security-credentials" in path else "a-token"

    def _keys(self, name, token_field):
        expiry = clock.timestamp(clock.now() + timedelta(seconds=self.session_seconds))
        return {"AccessKeyId": name, "SecretAccessKey": "s", token_field: "t", "Expiration": expiry}


def _result(call, inner):
    return (
        200,
        f"<{call.action}Response><{call.action}Result>{inner}</{call.action}Result></{call.action}Response>",
    )


@contextmanager
def mock_aws(monkeypatch):
    """It replaces all of this process's AWS variables, so that nothing else can be reached."""
    aws = MockAws()

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode()
            scope = _SCOPE.search(self.headers.get("Authorization", ""))
            key, region, service = scope.groups() if scope else ("", "", "")
            form = dict(parse_qsl(body))
            target = self.headers.get("X-Amz-Target", "").rpartition(".")[2]
            action = form.get("Action") or target or f"{self.command} {self.path.partition('?')[0]}"
            call = SimpleNamespace(
                key=key, region=region, service=service, action=action, path=self.path, form=form, body=body
            )
            self.reply(*aws.answer(call))

        def do_CONNECT(self):
            aws.hosts.append(self.path.partition(":")[0])
            self.reply(403, "")

        def reply(self, status, text):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        do_GET = do_POST = do_PUT = do_DELETE = handle_any

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # A plugin that panics leaves in the middle of a request.
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        aws.url = f"http://127.0.0.1:{server.server_port}"
        for name in list(os.environ):
            if name.startswith("AWS_") or name.upper().endswith("_PROXY"):
                monkeypatch.delenv(name)
        for name in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, aws.url)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
            monkeypatch.setenv(name, os.devnull)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        try:
            yield aws
        finally:
            server.shutdown()


def keys_file(access_key="LASTING", token=""):
    return f"[default]\naws_access_key_id={access_key}\naws_secret_access_key=s\naws_session_token={token}\n"


def secret(text):
    return make("v1", "Secret", "login", NAMESPACE, data={"text": base64.b64encode(text.encode()).decode()})


def provider_config(credentials=FROM_SECRET, name="default", annotations=None, **spec):
    spec = {"credentials": credentials, **spec}
    config = make("aws.upbound.io/v1beta1", "ProviderConfig", name, annotations=annotations, spec=spec)
    config["metadata"]["uid"] = f"uid-of-{name}"
    return config


async def access_for(reader, region="", ref=DEFAULT, profile=None, emulator=None, **settings):
    clouds = {"aws": CloudSettings(emulator, profile)}
    return await read_access(ref, region, reader, ProviderSettings(clouds=clouds, **settings))


def kind_of(obj):
    return catalog.find(obj["apiVersion"].partition("/")[0], obj["kind"])


@asynccontextmanager
async def connected(provider, obj, reader, external_name=""):
    obj["metadata"].setdefault("uid", f"uid-of-{obj['metadata']['name']}")
    async with provider.connect(kind_of(obj), obj, reader) as external:
        yield external, Desired(obj, obj["spec"]["forProvider"], external_name, SavedState())
