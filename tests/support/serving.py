"""A test's own HTTP server on loopback, in a thread."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit


@contextmanager
def serving(answer):
    """Yields the URL. `answer(call)` returns a status, a body (bytes, or JSON) and optionally headers."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            url, content = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length") or 0))
            call = SimpleNamespace(
                method=self.command,
                path=[unquote(each) for each in url.path.strip("/").split("/")],
                query=dict(parse_qsl(url.query)),
                headers=self.headers,
                body=json.loads(content or "null"),
            )
            with lock:
                status, body, *headers = answer(call)
                data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **(headers[0] if headers else {})}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data * (self.command != "HEAD"))

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
