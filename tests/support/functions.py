"""Functions to call in tests: the built-in ones, and others in processes of their own."""

from contextlib import contextmanager

from typer.testing import CliRunner

from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.table import COMPOSITION
from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import read_documents
from tests.support.registry import free_port, listening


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
    port = free_port()
    with listening([*map(str, argv), *flags, f"--address=127.0.0.1:{port}"], port):
        yield f"127.0.0.1:{port}"


def rendered(*arguments, command=("render",)):
    """The documents that the command prints. Its error is raised."""
    result = CliRunner().invoke(app, [*command, *map(str, arguments)], catch_exceptions=False)
    if result.exit_code:
        raise SailplaneError(result.output)
    return [document.value for document in read_documents(result.stdout_bytes, "output")]
