"""The emulator's process: a WSGI application in front of moto's."""

import io
import json
import logging
import os
import sys
import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.serving import make_server
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

from sailplane.local.emulator.calls import Journal, describe_call
from sailplane.local.emulator.control import ControlError, bring_about
from sailplane.local.ports import HOST

# moto reads some of these as it is imported.
_MOTO_SETTINGS = {
    "MOTO_IAM_LOAD_MANAGED_POLICIES": "true",  # Loaded by the first call to IAM.
    "MOTO_EC2_LOAD_DEFAULT_AMIS": "false",  # They cost seconds in each region, and any AMI is accepted.
    "MOTO_DISABLE_GLOBAL_CORS": "true",  # Web pages have no business here.
}
# These wait for another call, which the lock would keep out.
_LONG_POLLS = {"ReceiveMessage", "GetActivityTask", "PollForActivityTask", "PollForDecisionTask"}
_WAYS_OUT = {
    "socket.connect",
    "socket.sendto",
    "socket.getaddrinfo",
    "socket.gethostbyname",
    "socket.gethostbyaddr",
}


class Emulator:
    """Answers the paths under `/_sailplane` itself; no bucket can have that name."""

    def __init__(self) -> None:
        self._journal = Journal()
        # moto's models are not safe across threads, and its services reach into one another.
        self._lock = threading.Lock()
        self._moto: WSGIApplication | None = None

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._answer(Request(environ))(environ, start_response)

    def warm_up(self) -> None:
        """Load EC2, the slowest service to load, while the rest of the control plane starts."""
        signature = "AWS4-HMAC-SHA256 Credential=warm-up/20200101/us-east-1/ec2/aws4_request, Signature=0"
        call = {"Action": "DescribeVpcs", "Version": "2016-11-15"}
        with self._lock:
            Client(self._application()).post("/", data=call, headers={"Authorization": signature})

    def _answer(self, request: Request) -> Response:
        if request.path == "/_sailplane/health":
            return Response("ok")
        if request.path == "/_sailplane/calls":
            calls = self._journal.since(request.args.get("after", 0, type=int))
            return Response(json.dumps(calls), mimetype="application/json")
        if request.path.startswith("/_sailplane/aws/") and request.method == "POST":
            return self._control(request)
        body = request.get_data()  # Before the lock, so that a slow client holds up nobody.
        request.environ.update({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))})
        call = describe_call(request)
        with self._lock:
            moto = self._application()
            self._journal.add(call)
            if call.action not in _LONG_POLLS:
                return _forward(moto, request)
        return _forward(moto, request)

    def _control(self, request: Request) -> Response:
        # Only application/json is read, which a web page cannot send to another origin unasked.
        fields = request.get_json(silent=True)
        try:
            with self._lock:
                bring_about(request.path.removeprefix("/_sailplane/aws/"), fields)
        except ControlError as error:
            return Response(f"{error}\n", status=400)
        return Response(status=204)

    def _application(self) -> WSGIApplication:
        if self._moto is None:
            from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

            from sailplane.local.emulator.moto_fixes import mend
            from sailplane.local.emulator.shortcuts import take_shortcuts

            take_shortcuts()

            def create_app(service: Any) -> Any:
                mend(service)
                return create_backend_app(service)

            self._moto = DomainDispatcherApplication(create_app)
        return self._moto


def _forward(moto: WSGIApplication, request: Request) -> Response:
    return Response.from_app(moto, request.environ, buffered=True)


def refuse_ways_out(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook. moto would deliver to HTTP subscribers, and run Lambda functions in Docker."""
    if event in _WAYS_OUT:
        raise ConnectionRefusedError("the AWS emulator makes no connections")


def serve(port: int) -> None:
    for name in [name for name in os.environ if name.startswith("MOTO_")]:
        del os.environ[name]
    os.environ.update(_MOTO_SETTINGS, MOTO_PORT=str(port))
    logging.getLogger("werkzeug").setLevel(logging.WARNING)

    from moto.moto_server.werkzeug_app import MotoRequestHandler

    emulator = Emulator()
    server = make_server(HOST, port, emulator, threaded=True, request_handler=MotoRequestHandler)
    sys.addaudithook(refuse_ways_out)
    threading.Thread(target=emulator.warm_up, daemon=True).start()
    server.serve_forever()
