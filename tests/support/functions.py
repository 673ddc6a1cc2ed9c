"""Functions to call in tests: the built-in ones, and others in processes of their own."""

import socket
import subprocess
import time
from contextlib import contextmanager

from typer.testing import CliRunner

from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.table import COMPOSITION
from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import read_documents


def builtin(name, tag="latest", **settings):
    """Each call has workers of its own, if it needs any."""

    async def call(request):
        functions = Functions(FunctionSettings(**settings))
        try:
            return await functions.builtin(f"crossplane-contrib/function-{name}:{tag}", COMPOSITION)(request)
        finally:
            await functions.close()

    return call


@contextmanager
def serving(*argv, flags=("--insecure",)):
    """Runs a program that takes the SDKs' flags, and yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*map(str, argv), *flags, f"--address=127.0.0.1:{port}"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not _listens(port):
            assert process.poll() is None, f"{command} ended"
            time.sleep(0.05)
        yield f"127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def rendered(*arguments, command=("render",)):
    """The documents that the command prints. Its error is raised."""
    result = CliRunner().invoke(app, [*command, *map(str, arguments)], catch_exceptions=False)
    if result.exit_code:
        raise SailplaneError(result.output)
    return [document.value for document in read_documents(result.stdout_bytes, "output")]
